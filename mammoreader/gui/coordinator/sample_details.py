"""One sample above the real image nearest to it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from mammoreader.engines.fingerprints import Image
from mammoreader.engines.synthesis.conditions import UNKNOWN
from mammoreader.engines.synthesis.gallery import GalleryItem
from mammoreader.gui.widgets import label

_SIDE = 232


def pixmap(image: Image, side: int, pixel_ratio: float) -> QPixmap:
    rows, columns = image.shape
    grey = QImage(image.tobytes(), columns, rows, columns, QImage.Format.Format_Grayscale8)
    smooth = Qt.TransformationMode.SmoothTransformation
    picture = QPixmap.fromImage(grey.scaledToWidth(round(side * pixel_ratio), smooth))
    picture.setDevicePixelRatio(pixel_ratio)
    return picture


class SampleDetails(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(_SIDE + 8)
        self._sample, self._neighbour = QLabel(), QLabel()
        self.sample_text, self.neighbour_text = label(role="muted"), label(role="muted")
        column = QVBoxLayout(self)
        column.setContentsMargins(8, 0, 0, 0)
        for widget in (self._sample, self.sample_text, self._neighbour, self.neighbour_text):
            column.addWidget(widget)
        column.addStretch()

    def clear(self) -> None:
        for each in self.findChildren(QLabel):
            each.clear()

    def show_item(self, item: GalleryItem) -> None:
        ratio, condition = self.devicePixelRatioF(), item.sample.condition
        self._sample.setPixmap(pixmap(item.sample.image, _SIDE, ratio))
        facts = [f for f in (condition.label, condition.view, condition.technology) if f != UNKNOWN]
        verdict = f"Similarity to its class {item.similarity:.3f}"
        if item.copies_training:
            verdict = "A near copy of a training image"
        if item.sample.spacing_mm:
            verdict += f"\n{item.sample.spacing_mm:.2f} mm a pixel"
        self.sample_text.setText(f"{', '.join(['Synthetic', *facts])}\n{verdict}")

        neighbour = item.neighbour
        if neighbour is None:
            self._neighbour.clear()
            self.neighbour_text.setText("\nCompare with real images to see the nearest one here.")
            return
        self._neighbour.setPixmap(pixmap(neighbour.image, _SIDE, ratio))
        verdict = f"Similarity {neighbour.similarity:.3f}; other tissue"
        if neighbour.copied:
            verdict = "The same tissue: a near copy"
        self.neighbour_text.setText(f"Nearest real: {neighbour.name}\n{verdict}")
