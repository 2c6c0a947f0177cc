"""The coordinator's small dialogs. None blocks the event loop."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import (
    QDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from mammoreader.gui.help import HelpButton
from mammoreader.gui.widgets import button, label


class Prompt(QDialog):
    """Explains an act, takes the words it needs, such as a reason, and then calls `act(*words)`."""

    def __init__(
        self,
        parent: QWidget,
        verb: str,
        explanation: str,
        fields: Sequence[str],
        act: Callable[..., object],
        details: Sequence[str] = (),
        can_cancel: bool = True,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(verb)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(720 if details else 520)
        self.lines = [QLineEdit(maxLength=500) for _ in fields]
        self.confirm = button(verb, self.accept, "primary")
        self.confirm.setDefault(True)
        self.accepted.connect(lambda: act(*(line.text().strip() for line in self.lines)))

        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.addWidget(label(explanation))
        if details:
            column.addWidget(QPlainTextEdit(plainText="\n".join(details), readOnly=True))
        form = self.form = QFormLayout()
        for title, line in zip(fields, self.lines, strict=True):
            form.addRow(title, line)
            line.textChanged.connect(self._check)
        column.addLayout(form)
        foot = QHBoxLayout()
        foot.addWidget(HelpButton(self))
        foot.addStretch()
        if can_cancel:
            foot.addWidget(button("Cancel", self.reject))
        foot.addWidget(self.confirm)
        column.addLayout(foot)
        self._check()
        self.open()

    def _check(self) -> None:
        self.confirm.setEnabled(all(line.text().strip() for line in self.lines))


def threshold_line(hint: str) -> QLineEdit:
    line = QLineEdit(placeholderText=hint)
    line.setToolTip("The lowest rating that counts as positive")
    line.setValidator(QRegularExpressionValidator(r"(-?[0-9]{1,9}([.,][0-9]{0,9})?)?", line))
    return line


def typed_threshold(line: QLineEdit) -> float | None:
    return float(line.text().replace(",", ".")) if line.text().strip("-") else None
