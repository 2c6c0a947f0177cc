"""The server's address, with its rarer settings folded away. It remembers the last that worked."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from mammoreader.collection.pacs.server import OUR_TITLE, TIMEOUT_S, Server
from mammoreader.errors import UserError
from mammoreader.gui.widgets import button
from mammoreader.locations import user_data_folder

_FILE = "pacs.json"
_CERTIFICATES = {
    "authority": ("Trust", "This computer's authorities"),
    "certificate": ("Our certificate", "None"),
    "key": ("Its key", "In the certificate's file"),
}


class ServerForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.address = QLineEdit(placeholderText="AET@HOST:PORT, from the PACS administrator")
        self.our_title = QLineEdit(OUR_TITLE, maxLength=16)
        self.move_port = QLineEdit(placeholderText="None: retrieve with C-GET")
        self.move_port.setValidator(QRegularExpressionValidator("[0-9]{0,5}", self))
        self.timeout = QSpinBox(minimum=1, maximum=3_600, suffix=" s", value=int(TIMEOUT_S))
        self.tls = QCheckBox("Encrypt with TLS")
        self.files = {
            name: QLineEdit(placeholderText=hint) for name, (_, hint) in _CERTIFICATES.items()
        }
        self.options = self._options_dialog()
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.address, 1)
        row.addWidget(more := button("Connection…", self._open_options))
        more.setAutoDefault(False)
        with suppress(OSError, msgspec.DecodeError, UserError):
            self._show(msgspec.json.decode(_settings_file().read_bytes(), type=Server))

    def server(self) -> Server:
        encrypted = self.tls.isChecked()
        authority, certificate, key = (
            line.text().strip() * encrypted for line in self.files.values()
        )
        return Server(
            self.address.text().strip(),
            our_title=self.our_title.text().strip(),
            move_port=int(self.move_port.text()) if self.move_port.text() else None,
            timeout_s=self.timeout.value(),
            tls=encrypted,
            authority=authority,
            certificate=certificate,
            key=key,
        )

    def remember(self) -> None:
        with suppress(OSError, UserError):  # a convenience only
            user_data_folder().joinpath(_FILE).write_bytes(msgspec.json.encode(self.server()))

    def _open_options(self) -> None:
        # Given its parent any earlier, it would cut the window's Tab order in two.
        self.options.setParent(self.window(), Qt.WindowType.Dialog)
        self.options.open()

    def _show(self, server: Server) -> None:
        self.address.setText(server.address)
        self.our_title.setText(server.our_title)
        self.move_port.setText(str(server.move_port or ""))
        self.timeout.setValue(int(server.timeout_s))
        self.tls.setChecked(server.is_encrypted)
        for name, line in self.files.items():
            line.setText(getattr(server, name))

    def _options_dialog(self) -> QDialog:
        dialog = QDialog()
        dialog.setWindowTitle("Connection")
        dialog.setMinimumWidth(520)
        form = QFormLayout(dialog)
        form.addRow("Our AE title", self.our_title)
        form.addRow("Port for C-MOVE", self.move_port)
        form.addRow("Time-out", self.timeout)
        form.addRow("", self.tls)
        for name, line in self.files.items():
            row = file_row(
                line, lambda: QFileDialog.getOpenFileName(dialog, "Choose a PEM file")[0]
            )
            row.setEnabled(False)
            self.tls.toggled.connect(row.setEnabled)
            form.addRow(_CERTIFICATES[name][0], row)
        done = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok)
        done.accepted.connect(dialog.accept)
        form.addRow(done)
        return dialog


def file_row(line: QLineEdit, choose: Callable[[], str]) -> QWidget:
    holder = QWidget()
    row = QHBoxLayout(holder)
    row.setContentsMargins(0, 0, 0, 0)
    row.addWidget(line, 1)
    row.addWidget(chooser := button("Choose…", lambda: line.setText(choose() or line.text())))
    chooser.setAutoDefault(False)
    return holder


def _settings_file() -> Path:
    return user_data_folder(writable=False) / _FILE
