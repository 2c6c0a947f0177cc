"""The strip under the images: the hanging steps, which were seen, and a line of guidance."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QTabBar, QToolButton, QWidget

from mammoreader.gui.widgets import label
from mammoreader.workstation.controls import Controls

_TELL_MS = 6000
_HEIGHT = 32
_DRAFT_KEYS = "Arrows move it, Shift+arrows the handle. Enter keeps it, Esc discards it."


class StepBar(QWidget):
    """Its height never changes, so that nothing it says moves the images."""

    def __init__(self, controls: Controls, previous: QAction, following: QAction) -> None:
        super().__init__()
        self.setObjectName("steps")
        self.setFixedHeight(_HEIGHT)
        self._controls, self._lightbox = controls, controls.lightbox
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.tabBarClicked.connect(self._choose)
        self.guidance = label(role="muted")
        self.guidance.setWordWrap(False)
        self.guidance.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.guidance.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._told = self._aside = ""
        self._telling = QTimer(self, singleShot=True, interval=_TELL_MS)
        self._telling.timeout.connect(lambda: self.tell(""))
        self._arrows = [QToolButton(), QToolButton()]
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 0, 10, 0)
        row.setSpacing(0)
        for arrow, action in zip(self._arrows, (previous, following), strict=True):
            arrow.setDefaultAction(action)
            arrow.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            row.addWidget(arrow)
        row.addWidget(self.tabs)
        row.addWidget(self.guidance, 1)

    def tell(self, words: str) -> None:
        self._told = words
        self._telling.start() if words else self._telling.stop()
        self.refresh()

    def set_aside(self, words: str) -> None:
        """What to say when there is nothing more pressing."""
        if words != self._aside:
            self._aside = words
            self.refresh()

    def refresh(self) -> None:
        box = self._lightbox
        steps = box.steps if len(box.steps) > 1 else []
        while self.tabs.count() != len(steps):
            self.tabs.addTab("") if self.tabs.count() < len(steps) else self.tabs.removeTab(0)
        for place, step in enumerate(steps):
            # Both signs are as wide, so that the tabs stay where they are.
            text = f"{'●' if step.name in box.coverage.seen else '○'} {step.name}".replace(
                "&", "&&"
            )
            if text != self.tabs.tabText(place):
                self.tabs.setTabText(place, text)
                self.tabs.setTabToolTip(place, "Seen" if "●" in text else "Not seen yet")
        if steps:
            self.tabs.setCurrentIndex(steps.index(box.step))
        for arrow in self._arrows:
            arrow.setVisible(bool(steps))
        part = f"Part {box.tile[0] + 1} of {box.tile[1]} at full resolution" if box.tile else ""
        words = self._told or (_DRAFT_KEYS if self._controls.drawing.is_by_keys else part)
        self.guidance.setText(words or self._aside)
        self.guidance.setMinimumWidth(self.guidance.sizeHint().width() // 2 if words else 0)

    def _choose(self, place: int) -> None:
        if place >= 0:
            self._controls.drawing.keep_draft()
            self._lightbox.go_to(self._lightbox.steps[place])
