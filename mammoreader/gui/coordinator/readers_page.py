"""Each reader's progress, and the ways answers go out and come back."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit, QProgressBar, QVBoxLayout, QWidget

from mammoreader.gui.coordinator.dialogs import Prompt, free_path
from mammoreader.gui.coordinator.study_page import Listing, StudyPage, button_row, local_time
from mammoreader.gui.jobs import run_with_progress
from mammoreader.gui.widgets import button, label
from mammoreader.progress import Progress, tracked
from mammoreader.study.acts import PacketWritten
from mammoreader.study.merge import MergedFile
from mammoreader.study.results import ReaderStatus
from mammoreader.workflows.study import management as study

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


class ReadersPage(StudyPage):
    read_asked = Signal(str)

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.table = Listing(_HEADERS, stretch=1)
        self.table.verticalHeader().setDefaultSectionSize(42)
        self.outcome = QPlainTextEdit(readOnly=True)
        self.outcome.setFixedHeight(130)
        self.outcome.hide()
        self.packets = button("Write packets…", self.write_packets)
        self.withdraw = button("Withdraw reader…", self.withdraw_reader, "quiet")
        self.note = label("", "muted")
        self._readers: Sequence[ReaderStatus] = ()
        self._active: list[str] = []
        self.table.setSelectionMode(Listing.SelectionMode.MultiSelection)
        self.table.itemSelectionChanged.connect(self._follow_selection)

        column = QVBoxLayout(self)
        column.addWidget(self.table, 1)
        column.addWidget(self.outcome)
        column.addWidget(self.note)
        merge = button("Merge answers…", self.choose_answers)
        add = button("Add reader…", self.add_reader, "quiet")
        column.addLayout(button_row(self.packets, merge, None, add, self.withdraw))

    def show_status(self, status: study.StudyStatus) -> None:
        self._readers = status.readers
        self._active = [reader.name for reader in status.readers if not reader.withdrawn]
        sent = {each.act.reader for each in status.log if isinstance(each.act, PacketWritten)}
        self.table.fill([_cells(reader, reader.name in sent) for reader in status.readers])
        for row, reader in enumerate(status.readers):
            bar = QProgressBar(maximum=max(reader.total, 1), textVisible=False)
            bar.setValue(reader.done)
            bar.setFixedHeight(8)
            read = button("Read here", partial(self.read_asked.emit, reader.name))
            read.setEnabled(not (status.blocked_by or reader.withdrawn or reader.finished))
            self.table.setCellWidget(row, 1, _centred(bar))
            self.table.setCellWidget(row, len(_HEADERS) - 1, _centred(read))
        self.table.setColumnWidth(0, min(max(self.table.columnWidth(0), 140), 260))
        self.table.setColumnWidth(len(_HEADERS) - 1, 130)
        self.packets.setEnabled(not status.blocked_by)
        freeze = " The first packet or read freezes the images, so look through them first."
        self.note.setText(
            "A packet is one file for a reader elsewhere, with no truth in it. Drop the files that "
            "come back on this window to merge them." + ("" if status.opened else freeze)
        )
        self._follow_selection()

    def write_packets(self) -> None:
        names, path = self._selected() or self._active, self.path
        folder = QFileDialog.getExistingDirectory(self, "Folder for the packets", str(path.parent))

        def write(progress: Progress) -> list[Path]:
            files = []
            for name in tracked(names, "Writing packets", progress):
                packet = free_path(Path(folder), f"{path.stem} - {name}", ".mrpacket")
                files += study.write_packet(path, packet, name, progress=progress)
            return list(dict.fromkeys(files))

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

    def _selected(self) -> list[str]:
        rows = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        return [self._readers[row].name for row in rows if not self._readers[row].withdrawn]

    def _follow_selection(self) -> None:
        chosen = len(self._selected())
        self.withdraw.setEnabled(chosen == 1)
        whom = f"the {chosen} selected" if chosen else "all"
        self.packets.setText(f"Write packets for {whom}…")

    def _written(self, files: list[Path]) -> None:
        packets = [str(file) for file in files if file.suffix == ".mrpacket"]
        shared = [
            f"Send this with every packet: {file}" for file in files if str(file) not in packets
        ]
        self._report(["Send each reader their own packet:", *packets, *shared])

    def _merged(self, files: list[MergedFile]) -> None:
        refused = [f"NOT MERGED: {file.refusal}" for file in files if file.refusal]
        merged = [
            f"{file.path.name}: {file.summary} ({', '.join(file.readers) or 'no reader yet'})"
            for file in files
            if not file.refusal
        ]
        self._report([*refused, *(words for file in files for words in file.cautions), *merged])

    def _report(self, lines: list[str]) -> None:
        self.outcome.setPlainText("\n".join(lines))
        self.outcome.show()
        self.changed.emit()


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
