"""A clinician's own hanging protocol: which steps, in which order, kept between runs."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from mammoreader.gui.help import HelpButton
from mammoreader.gui.widgets import button, label
from mammoreader.imaging.hanging_steps import DEFAULT_STEPS, STEP_KINDS, StepKind
from mammoreader.locations import user_data_folder
from mammoreader.outputs import write_file

_KINDS_BY_NAME = {name: kind for kind, name in STEP_KINDS.items()}
_ADVICE = (
    "Tick the steps that you want, and drag them into your order. A step with nothing to show is "
    "passed over. An image that no step shows gets a step at the end, so that none is missed."
)


def own_steps() -> Sequence[StepKind]:
    try:
        return msgspec.json.decode(_file().read_bytes(), type=tuple[StepKind, ...])
    except (OSError, msgspec.DecodeError):
        return DEFAULT_STEPS


def keep_steps(steps: Sequence[StepKind]) -> None:
    write_file(_file(), msgspec.json.encode(steps), force=True)


def _file() -> Path:
    return user_data_folder() / "hanging-steps.json"


class StepEditor(QDialog):
    def __init__(self, parent: QWidget, steps: Sequence[StepKind]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Your hanging steps")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.list = QListWidget()
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.list.setObjectName("own-steps")
        self.list.setSpacing(4)
        self._fill(steps)
        moves = QHBoxLayout()
        for control in (
            button("Earlier", lambda: self.move_step(-1)),
            button("Later", lambda: self.move_step(1)),
            button("The usual steps", lambda: self._fill(DEFAULT_STEPS), "quiet"),
        ):
            control.setAutoDefault(False)
            moves.addWidget(control)
        moves.addWidget(HelpButton(self, "viewer#hanging-steps"))
        choices = QDialogButtonBox.StandardButton
        ending = QDialogButtonBox(choices.Save | choices.Cancel)
        ending.accepted.connect(self.accept)
        ending.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.setSpacing(10)
        column.addWidget(label(_ADVICE, "muted"))
        column.addWidget(self.list, 1)
        column.addLayout(moves)
        column.addWidget(ending)
        self.resize(420, 420)

    @property
    def steps(self) -> list[StepKind]:
        items = map(self.list.item, range(self.list.count()))
        ticked = (item for item in items if item.checkState() == Qt.CheckState.Checked)
        return [_KINDS_BY_NAME[item.text()] for item in ticked]

    def move_step(self, by: int) -> None:
        place = self.list.currentRow()
        if 0 <= place + by < self.list.count():
            self.list.insertItem(place + by, self.list.takeItem(place))
            self.list.setCurrentRow(place + by)

    def _fill(self, steps: Sequence[StepKind]) -> None:
        self.list.clear()
        for kind in dict.fromkeys((*steps, *STEP_KINDS)):
            item = QListWidgetItem(STEP_KINDS[kind], self.list)
            item.setCheckState(Qt.CheckState.Checked if kind in steps else Qt.CheckState.Unchecked)
        self.list.setCurrentRow(0)
