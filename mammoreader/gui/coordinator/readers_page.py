"""Each reader's progress, and the ways answers go out and come back."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit, QProgressBar, QVBoxLayout, QWidget

from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.labels_dialog import LabelsPrompt
from mammoreader.gui.coordinator.offer_bar import OfferBar
from mammoreader.gui.coordinator.round_dialog import RoundPrompt
from mammoreader.gui.coordinator.study_page import Listing, StudyPage, button_row, local_time
from mammoreader.gui.jobs import run_with_progress
from mammoreader.gui.saving import free_path
from mammoreader.gui.widgets import button, label
from mammoreader.progress import Progress, tracked
from mammoreader.study.acts import LogEntry, PacketWritten, RoundAdded
from mammoreader.study.blinding import listed
from mammoreader.study.merge import MergedFile
from mammoreader.study.results import ReaderStatus
from mammoreader.workflows.study import management as study
from mammoreader.workflows.study import rounds
from mammoreader.workflows.study.review import write_feedback

_HEADERS = (
    "Reader",
    "Progress",
    "Answered",
    "State",
    "Time",
    "A case",
    "Last answer",
    "Display check",
    "",
)
_ANSWERS = "Answers and packets (*.mranswers *.mrpacket);;All files (*)"

_UNWRITTEN = (
    "An older copy has been saved over this file. What it lost is shown here from this computer's "
    "second copy. Write it back before you move or send the file."
)


class ReadersPage(StudyPage):
    read_asked = Signal(str, bool)
    """The reader, and whether it is only a trial."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.table = Listing(_HEADERS, stretch=1)
        self.table.verticalHeader().setDefaultSectionSize(42)
        self.outcome = QPlainTextEdit(readOnly=True)
        self.outcome.setFixedHeight(130)
        self.outcome.hide()
        self.packets = button("Write packets…", self.write_packets)
        self.withdraw = button("Withdraw reader…", self.withdraw_reader, "quiet")
        self.trial = button("Try as a reader", self.try_reading)
        self.trial.setToolTip("Read as the selected reader would. Nothing is recorded.")
        self.settle = button("Settle disputes…", self.settle_disputes)
        self.verdicts = button("Save the verdicts…", self.save_verdicts)
        self.labels = button("Save labels…", self.save_labels)
        self.labels.setToolTip("The images with the readers’ classes and masks, to train a model")
        self.feedback = button("Write feedback…", self.write_feedback)
        self.feedback.setToolTip("For each reader, their own answers beside the truth")
        self.restore = button(
            "Write it back", partial(self.amend, "Restoring", study.restore_answers)
        )
        self.unwritten = label(_UNWRITTEN, "alert")
        self.offers = OfferBar(path)
        self.offers.settled.connect(self.changed)
        self.note = label("", "muted")
        self._planned_round, self._awaits_round = "", False
        self._readers: Sequence[ReaderStatus] = ()
        self._active: list[str] = []
        self.table.setSelectionMode(Listing.SelectionMode.MultiSelection)
        self.table.itemSelectionChanged.connect(self._follow_selection)

        column = QVBoxLayout(self)
        lost = button_row(self.unwritten, self.restore)
        lost.setStretch(0, 1)
        column.addLayout(lost)
        column.addWidget(self.offers)
        column.addWidget(self.table, 1)
        column.addWidget(self.outcome)
        column.addLayout(button_row(self.feedback, self.labels, self.verdicts, None))
        column.addWidget(self.note)
        merge = button("Merge answers…", self.choose_answers)
        add = button("Add reader…", self.add_reader, "quiet")
        steps = (self.packets, merge, self.trial, self.settle)
        column.addLayout(button_row(*steps, None, add, self.withdraw))

    def show_status(self, status: study.StudyStatus) -> None:
        self._readers = status.readers
        self._active = [reader.name for reader in status.readers if not reader.withdrawn]
        sent = _with_packets(status.log)
        self.table.fill([_cells(reader, reader.name in sent) for reader in status.readers])
        for row, reader in enumerate(status.readers):
            bar = QProgressBar(maximum=max(reader.total, 1), textVisible=False)
            bar.setValue(reader.done)
            bar.setFixedHeight(8)
            read = button("Read here", partial(self.read_asked.emit, reader.name, False))
            read.setEnabled(not (status.is_shut or reader.withdrawn or reader.finished))
            self.table.setCellWidget(row, 1, _centred(bar))
            self.table.setCellWidget(row, len(_HEADERS) - 1, _centred(read))
        self.table.setColumnWidth(0, min(max(self.table.columnWidth(0), 140), 260))
        self.table.setColumnWidth(len(_HEADERS) - 1, 130)
        self.packets.setEnabled(not status.is_shut)
        self.trial.setEnabled(bool(self._active) and not status.is_shut)
        self._planned_round, self._awaits_round = status.planned_round, status.awaits_round
        settles = status.gives_verdicts or bool(status.planned_round)
        self.settle.setVisible(settles and status.all_finished)
        for saving in (self.verdicts, self.labels):
            saving.setVisible(status.gives_verdicts and not status.still_blind)
        self.feedback.setVisible(not status.still_blind)
        for widget in (self.unwritten, self.restore):
            widget.setVisible(bool(status.unwritten))
        self.offers.offer(status.offers)
        self.note.setText(_next_step(status))
        self._follow_selection()

    def try_reading(self) -> None:
        self.read_asked.emit((self._selected() or self._active)[0], True)

    def settle_disputes(self) -> None:
        path = self.path
        run_with_progress(self, "Comparing", lambda _: rounds.disputed_cases(path), self._ask_round)

    def save_verdicts(self) -> None:
        path, offered = self.path, free_path(self.path.parent, f"{self.path.stem} truth", ".csv")
        out = QFileDialog.getSaveFileName(self, "Save the verdicts", str(offered), "CSV (*.csv)")[0]
        if out:
            work = partial(rounds.write_truth_table, path, out, force=True)
            run_with_progress(
                self, "Saving", lambda _: work(), lambda saved: self._report(saved.lines)
            )

    def save_labels(self) -> None:
        LabelsPrompt(self, self.path, self._report)

    def write_feedback(self) -> None:
        names, path = self._selected() or self._active, self.path

        def choose_folder() -> None:
            if folder := QFileDialog.getExistingDirectory(self, "Save it in", str(path.parent)):
                run_with_progress(self, "Writing feedback", partial(write, folder), self._report)

        def write(folder: str, progress: Progress) -> list[str]:
            lines = ["Send each reader their own feedback, and nobody else’s:"]
            for name in names:
                out = free_path(Path(folder), f"{path.stem} feedback - {name}", ".pdf")
                lines.append(str(write_feedback(path, out, name, progress=progress)))
            return lines

        words = (
            f"Each of these readers gets a PDF with their own answers beside the truth: "
            f"{listed(names)}. That is logged, and they can then read no further round."
        )
        Prompt(self, "Write feedback", words, [], choose_folder)

    def write_packets(self) -> None:
        names, path = self._selected() or self._unfinished() or self._active, self.path
        folder = QFileDialog.getExistingDirectory(self, "Folder for the packets", str(path.parent))

        def write(progress: Progress) -> list[list[Path]]:
            sendings = []
            for name in tracked(names, "Writing packets", progress):
                packet = free_path(Path(folder), f"{path.stem} - {name}", ".mrpacket")
                sendings.append(study.write_packet(path, packet, name, progress=progress))
            return sendings

        if folder:
            run_with_progress(self, "Writing packets", write, self._written)

    def choose_answers(self) -> None:
        files = QFileDialog.getOpenFileNames(self, "Merge", str(self.path.parent), _ANSWERS)[0]
        if files:
            self.merge(files)

    def merge(self, files: Sequence[str]) -> None:
        work = partial(study.merge_answers, self.path, files)
        run_with_progress(self, "Merging answers", work, self._merged)

    def add_reader(self) -> None:
        words = "The new reader gets an order of their own. The amendment appears in the report."
        act = partial(self.amend, "Adding the reader", study.add_reader)
        Prompt(self, "Add reader", words, ["Name", "Reason"], act)

    def withdraw_reader(self) -> None:
        (name,) = self._selected()
        words = (
            f"The answers of {name} stay in the file, but are not analysed and no longer hold up "
            "the results. This cannot be undone, and appears in the report."
        )
        act = partial(self.amend, "Withdrawing the reader", study.withdraw_reader, name)
        Prompt(self, "Withdraw reader", words, ["Reason"], act)

    def _ask_round(self, disputed: Sequence[int]) -> None:
        start = partial(self.amend, "Starting the round", rounds.add_round)
        if disputed:
            RoundPrompt(self, disputed, self._planned_round, start)
        elif self._awaits_round:
            words = "The readers agreed on every case. Noting that on the record opens the results."
            Prompt(self, "Note it", words, [], partial(start, ()))
        else:
            self._report(["No case is in dispute."])

    def _unfinished(self) -> list[str]:
        return [each.name for each in self._readers if not (each.finished or each.withdrawn)]

    def _selected(self) -> list[str]:
        rows = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        return [self._readers[row].name for row in rows if not self._readers[row].withdrawn]

    def _follow_selection(self) -> None:
        chosen = len(self._selected())
        self.withdraw.setEnabled(chosen == 1)
        left = len(self._unfinished())
        everyone = f"the {left} unfinished" if 0 < left < len(self._active) else "all"
        whom = f"the {chosen} selected" if chosen else everyone
        self.packets.setText(f"Write packets for {whom}…")

    def _written(self, sendings: list[list[Path]]) -> None:
        lines = [", and in the same folder ".join(map(str, files)) for files in sendings]
        self._report(["Send each reader their own packet:", *lines])

    def _merged(self, files: list[MergedFile]) -> None:
        refused = [f"NOT MERGED: {file.refusal}" for file in files if file.refusal]
        merged = [file.told_as(file.path.name) for file in files if not file.refusal]
        self._report([*refused, *(words for file in files for words in file.cautions), *merged])

    def _report(self, lines: list[str]) -> None:
        self.outcome.setPlainText("\n".join(lines))
        self.outcome.show()
        self.changed.emit()


def _with_packets(log: Sequence[LogEntry]) -> set[str]:
    """A packet from before a reader's round does not hold it."""
    sent = set()
    for entry in log:
        match entry.act:
            case PacketWritten(reader=reader):
                sent.add(reader)
            case RoundAdded(readers=readers):
                sent.difference_update(readers)
    return sent


def _next_step(status: study.StudyStatus) -> str:
    if status.awaits_round:
        return f"Everyone has finished. The planned {status.planned_round} is next."
    freeze = " The first packet or read freezes the images, so look through them first."
    return (
        "A packet is one file for a reader elsewhere, with no truth in it. Drop the files that "
        "come back on this window to merge them." + ("" if status.opened else freeze)
    )


def _cells(reader: ReaderStatus, has_packet: bool) -> list[str]:
    states = {
        "Withdrawn": reader.withdrawn,
        "Finished": reader.finished,
        "Reading": reader.done,
        "Packet out": has_packet,
        "Not started": True,
    }
    minutes, seconds = divmod(round(reader.seconds), 60)
    return [
        reader.name,
        "",
        f"{reader.done:,} of {reader.total:,}",
        next(state for state, holds in states.items() if holds),
        f"{minutes} min {seconds} s" if reader.done else "",
        f"{reader.seconds / reader.done:.1f} s" if reader.done else "",
        local_time(reader.last_answer_at),
        reader.display_check.capitalize(),
    ]


def _centred(widget: QWidget) -> QWidget:
    holder = QWidget()
    column = QVBoxLayout(holder)
    column.setContentsMargins(4, 0, 4, 0)
    column.addWidget(widget)
    return holder
