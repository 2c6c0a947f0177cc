"""The menu that puts an exam's result into the record."""

import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMenu

from mammoreader.gui.jobs import Work, run_with_progress
from mammoreader.gui.viewer.bac_queue import ExamQueue
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.phrases import counted
from mammoreader.progress import Progress, tracked
from mammoreader.worklist.records import ExamResult
from mammoreader.worklist.wording import sentence_template


class FilingMenu(QMenu):
    """Each action takes the result as it stands when it is chosen, whatever is shown later."""

    def __init__(self, window: ViewerWindow, queue: ExamQueue) -> None:
        super().__init__(window)
        self._window, self._queue, self._folder = window, queue, Path()
        self.page = self.addAction("Save this exam's page as PDF…\tCtrl+P", self._choose_page)
        self.dicom = self.addAction("Save this exam's result as DICOM…", self._choose_dicom)
        self.send = self.addAction("Send this exam's result to a PACS…", self._send_exam)
        self.addSeparator()
        self.send_all = self.addAction("Send the list's confirmed results…", self._send_listed)
        self.table = self.addAction("Save the table of confirmed exams…", self._choose_table)
        self.addAction("Edit the sentence's template…", self._edit_template)
        self.aboutToShow.connect(lambda: self.send_all.setEnabled(bool(self._confirmed())))

    def refresh(self) -> None:
        result = self._result()
        self.page.setEnabled(result is not None)
        self.dicom.setEnabled(bool(result and result.is_dicom))
        self.send.setEnabled(bool(result and _may_be_sent(result)))

    def _result(self) -> ExamResult | None:
        result = self._queue.review.result if self._queue.review else None
        is_ready = result and result.marks and not (result.waiting or self._window.exams.scanning)
        return result if is_ready else None

    def _confirmed(self) -> list[ExamResult]:
        """Of the patients that the list now shows."""
        worklist = self._queue.worklist
        measured = (exam for exam in self._window.exams.in_order() if not worklist.waiting(exam))
        return list(filter(_may_be_sent, map(worklist.result, measured)))

    def _send_exam(self) -> None:
        if (result := self._result()) and _may_be_sent(result):
            self._offer([result], f"this exam's confirmed grade {result.grade} and its outlines")

    def _send_listed(self) -> None:
        if results := self._confirmed():
            self._offer(results, f"the confirmed results of {counted(len(results), 'exam')}")

    def _offer(self, results: list[ExamResult], what: str) -> None:
        """The files name patients, so they last no longer than the dialog."""
        from mammoreader.gui.pacs.send_dialog import SendDialog
        from mammoreader.worklist.dicom_files import write_exam

        folder = TemporaryDirectory(ignore_cleanup_errors=True)

        def write(progress: Progress) -> list[Path]:
            each = tracked(results, "Making the DICOM files", progress)
            return [path for result in each for path in write_exam(result, Path(folder.name))]

        def ask(paths: list[Path]) -> None:
            SendDialog(self._window, paths, what).destroyed.connect(lambda: folder.cleanup())

        run_with_progress(self._window, "Preparing", write, ask)

    def _choose_page(self) -> None:
        from mammoreader.worklist.page import write_page

        if result := self._result():
            prior, subject = self._queue.worklist.prior(result.exam), result.subject
            state = None if result.confirmation else "UNCONFIRMED"
            whose = () if self._window.flow.hides_details else (subject.patient, subject.date)
            words = " ".join(filter(None, (*whose, "BAC", state)))
            name = re.sub(r"[^\w-]+", "_", words) + ".pdf"
            self._ask(name, "PDF (*.pdf)", lambda path: write_page(result, prior, path, True))

    def _choose_dicom(self) -> None:
        from mammoreader.worklist.dicom_files import write_exam

        if result := self._result():
            self._ask("", "", lambda folder: write_exam(result, folder))

    def _choose_table(self) -> None:
        from mammoreader.workflows.bac.exams import write_bac_table

        kinds = "Tables (*.csv *.xlsx)"
        self._ask("confirmed-exams.csv", kinds, lambda path: write_bac_table(path, force=True))

    def _edit_template(self) -> None:
        path = sentence_template()
        QDesktopServices.openUrl(QUrl.fromLocalFile(path))
        self._window.stage.steps.tell(f"The template is {path}")

    def _ask(self, name: str, kinds: str, write: Callable[[Path], object]) -> None:
        """For a file of this name, or without one, for a folder."""
        dialog = QFileDialog(self._window, "Save", str(self._folder / name), kinds)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if name:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(Path(name).suffix)
        else:
            dialog.setFileMode(QFileDialog.FileMode.Directory)

        def save(chosen: str) -> None:
            path = Path(chosen)
            self._folder = path.parent if name else path
            self._run(lambda _: write(path), f"Saved {path.name if name else f'in {path}'}")

        dialog.fileSelected.connect(save)
        dialog.open()

    def _run(self, work: Work, done: str) -> None:
        run_with_progress(
            self._window, "Saving", work, lambda _: self._window.stage.steps.tell(done)
        )


def _may_be_sent(result: ExamResult) -> bool:
    return result.status == "confirmed" and result.is_dicom
