"""How far a long job has come, and how long its present stage will still take."""

import time

from PySide6.QtWidgets import QProgressBar, QWidget

from mammoreader.gui.widgets import label, stacked
from mammoreader.phrases import counted

_SECONDS_TO_JUDGE_BY = 3


class ProgressLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bar, self.words = QProgressBar(textVisible=False), label()
        self.bar.setFixedHeight(8)
        self.setLayout(stacked([[self.bar], [self.words]], self.words))
        self._stage = ("", 0)
        self._since = (0.0, 0)
        """When the stage was first seen, and how much was done then: a resumed one starts late."""
        self.rest()

    def advance(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if (stage, total) != self._stage or done <= self._since[1]:
            self._stage, self._since = (stage, total), (now, done)
        seconds, steps = now - self._since[0], done - self._since[1]
        words = f"{stage}: {done:,} of {total:,}." if total else f"{stage}…"
        if steps and seconds >= _SECONDS_TO_JUDGE_BY and done < total:
            words += f" {_duration(seconds / steps * (total - done))} left in this stage."
        self.bar.setRange(0, total)
        self.bar.setValue(done)
        self.words.setText(words)

    def rest(self, words: str = "") -> None:
        self._stage = ("", 0)
        self.bar.setRange(0, 1)
        self.bar.reset()
        self.words.setText(words)


def _duration(seconds: float) -> str:
    if seconds < 60:
        return "Less than a minute"
    hours, minutes = divmod(round(seconds / 60), 60)
    parts = [counted(n, unit) for n, unit in ((hours, "hour"), (minutes, "minute")) if n]
    return f"About {' '.join(parts)}"
