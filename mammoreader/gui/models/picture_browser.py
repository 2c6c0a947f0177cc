"""A job's pictures, one at a time. It follows the latest until the user chooses an earlier one."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap, QResizeEvent
from PySide6.QtWidgets import QComboBox, QLabel, QSizePolicy, QWidget

from mammoreader.gui.widgets import stacked

_TITLES = {
    "losses": "The losses during training",
    "examples": "Real and synthetic examples",
    "similarity": "How like its class each image is",
    "clusters": "The classes, with and without outliers",
    "features": "Real and synthetic images by their features",
    "copying": "The samples nearest to a training image",
}


class PictureBrowser(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.choice, self.view = QComboBox(), QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.picture = QPixmap()
        self._files: list[Path] = []
        self.choice.activated.connect(self._load)
        self.setLayout(stacked([[self.choice], [self.view]], self.view, margin=8))

    def offer(self, files: Sequence[Path]) -> None:
        if list(files) != self._files:
            place = self.choice.currentIndex()
            follows = place == self.choice.count() - 1 or place >= len(files)
            self._files = list(files)
            self.choice.clear()
            self.choice.addItems([_title(file) for file in files])
            self.choice.setCurrentIndex(len(files) - 1 if follows else place)
            self._load()
        elif self.picture.isNull():  # It was still being written.
            self._load()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _load(self) -> None:
        self.picture = QPixmap()
        if self._files:
            self.picture.load(str(self._files[self.choice.currentIndex()]))
        self._fit()

    def _fit(self) -> None:
        if self.picture.isNull():
            self.view.clear()
            return
        fitted = self.picture.scaled(
            self.view.size() * self.devicePixelRatioF(),
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        fitted.setDevicePixelRatio(self.devicePixelRatioF())
        self.view.setPixmap(fitted)


def _title(file: Path) -> str:
    if (passes := file.stem.removeprefix("epoch-")).isdecimal():
        return f"Samples after pass {int(passes):,} through the images"
    return _TITLES.get(file.stem, file.stem)
