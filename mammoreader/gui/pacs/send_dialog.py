"""Sending files to a PACS, which happens only at its button."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mammoreader.collection.pacs.sending import Sent
from mammoreader.gui.pacs.dialog import PacsDialog
from mammoreader.gui.widgets import label
from mammoreader.phrases import counted
from mammoreader.workflows.pacs import pacs_send


class SendDialog(PacsDialog):
    sent = Signal(object)
    """With each attempt's `Sent`."""

    def __init__(self, parent: QWidget, paths: Sequence[Path], what: str = "") -> None:
        super().__init__(parent, "Send to a PACS")
        self._waiting = list(paths)
        what = what or counted(len(paths), "file")
        warning = f"This stores {what} in the patient record. It cannot be taken back from here."
        self.column.insertWidget(0, label(warning))
        self.send_button = self.add_action("Send", self.send, "primary")
        self.setMinimumWidth(620)
        self.open()

    def send(self) -> None:
        paths = self._waiting
        self.run(
            "Sending",
            lambda server, progress: pacs_send(paths, server, progress=progress),
            self._show_sent,
        )

    def _show_sent(self, sent: Sent) -> None:
        self._waiting = list(sent.failed)
        failures = [f"{path.name} was not stored. {cause}" for path, cause in sent.failed.items()]
        stored = f"The server stored {counted(len(sent.stored), 'file')}."
        self.say("\n".join([stored, *failures]), is_problem=bool(failures))
        self.send_button.setEnabled(bool(failures))
        self.send_button.setText("Send the rest" if failures else "Sent")
        self.sent.emit(sent)
