"""The strip under the images: the hanging steps, which were seen, and a line of guidance."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QTabBar, QToolButton, QWidget

from mammoreader.imaging.hanging_steps import Step
from mammoreader.workstation.controls import Controls

_TELL_MS = 6000
_HEIGHT = 32
_MOST_TABS = 30
"""A tab bar lays all its tabs out again for each change."""
_MOST_FOR_WORDS = 0.6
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
        self.guidance = _Elided(textFormat=Qt.TextFormat.PlainText)
        self.guidance.setProperty("role", "muted")
        self.guidance.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._listed: list[Step] = []
        self._told = self._aside = ""
        self._telling = QTimer(self, singleShot=True, interval=_TELL_MS)
        self._telling.timeout.connect(lambda: self.tell(""))
        row = self._row = QHBoxLayout(self)
        row.setContentsMargins(4, 0, 10, 0)
        row.setSpacing(0)
        self._arrows = [self.add_button(action) for action in (following, previous)]
        row.addWidget(self.tabs)
        row.addWidget(self.guidance, 1)

    def add_button(self, action: QAction) -> QToolButton:
        """Before all else on the strip."""
        button = QToolButton()
        button.setDefaultAction(action)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._row.insertWidget(0, button)
        return button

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
        if len(steps) > _MOST_TABS:
            first = min(max(steps.index(box.step) - _MOST_TABS // 2, 0), len(steps) - _MOST_TABS)
            steps = steps[first : first + _MOST_TABS]
        self._listed = steps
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
        needed = min(self.guidance.sizeHint().width() + 12, round(_MOST_FOR_WORDS * self.width()))
        self.guidance.setMinimumWidth(needed if words else 0)

    def _choose(self, place: int) -> None:
        if place >= 0:
            self._controls.drawing.keep_draft()
            self._lightbox.go_to(self._listed[place])


class _Elided(QLabel):
    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.rect().adjusted(8, 0, 0, 0)
        words = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, room.width()
        )
        with QPainter(self) as painter:
            painter.drawText(
                room, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, words
            )
