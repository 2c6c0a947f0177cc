"""The truth, the model and each read of a case, in words and in the colours of their marks."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from mammoreader.gui.widgets import button, label
from mammoreader.study.review_layers import Layer

_MOST_LISTED = 60


class LayerList(QScrollArea):
    """What is unticked stays so from case to case."""

    toggled = Signal()
    sought = Signal(object)
    """A layer whose shapes should be brought into view."""

    def __init__(self) -> None:
        super().__init__()
        self.boxes: dict[str, QCheckBox] = {}
        self._layers: Sequence[Layer] = ()
        self._hidden: set[str] = set()
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def ticked(self) -> list[Layer]:
        return [layer for layer in self._layers if layer.title not in self._hidden]

    def fill(self, layers: Sequence[Layer]) -> None:
        self._layers, self.boxes = layers[:_MOST_LISTED], {}
        content = QWidget()
        column = QVBoxLayout(content)
        column.setContentsMargins(0, 0, 6, 0)
        column.setSpacing(1)
        for layer in self._layers:
            column.addLayout(self._heading(layer))
            column.addWidget(label(layer.words))
            if layer.outcome:
                column.addWidget(label(layer.outcome.capitalize(), "alert"))
            column.addSpacing(9)
        if len(layers) > _MOST_LISTED:
            column.addWidget(label("There are more reads. Choose a reader to see them.", "muted"))
        column.addStretch()
        self.setWidget(content)

    def _heading(self, layer: Layer) -> QHBoxLayout:
        box = self.boxes[layer.title] = QCheckBox(layer.title.replace("&", "&&"))
        box.setStyleSheet(f"QCheckBox {{ color: {layer.colour}; font-weight: 600; }}")
        box.setMinimumWidth(60)
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.setChecked(layer.title not in self._hidden)
        box.toggled.connect(partial(self._toggle, layer.title))
        row = QHBoxLayout()
        row.addWidget(box, 1)
        if layer.drawn:
            find = button("Find", partial(self.sought.emit, layer), "quiet")
            find.setToolTip("Go to the image and frame of each of these shapes in turn")
            find.setStyleSheet("QPushButton { padding: 1px 6px; }")
            find.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            row.addWidget(find)
        return row

    def _toggle(self, title: str, shown: bool) -> None:
        self._hidden = self._hidden - {title} if shown else self._hidden | {title}
        self.toggled.emit()
