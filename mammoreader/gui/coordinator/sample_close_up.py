"""One sample as large as the screen allows, with its mass outlined on request."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QCheckBox, QDialog, QVBoxLayout, QWidget

from mammoreader.engines.synthesis.model import Sample
from mammoreader.gui.coordinator.sample_details import pixmap


class SampleCloseUp(QDialog):
    def __init__(self, sample: Sample, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"Synthetic image {sample.index + 1}: {sample.condition.label}")
        self.outline = QCheckBox("Outline the &mass")
        self.outline.setEnabled(sample.lesion is not None)
        self.picture = _Picture(sample, self.outline)
        self.outline.toggled.connect(self.picture.update)
        column = QVBoxLayout(self)
        column.addWidget(self.picture, 1)
        column.addWidget(self.outline)
        self.resize(len(sample.image) + 24, len(sample.image) + 56)


class _Picture(QWidget):
    def __init__(self, sample: Sample, outline: QCheckBox) -> None:
        super().__init__()
        self._sample, self._outline = sample, outline

    def paintEvent(self, event: QPaintEvent) -> None:
        sample, side = self._sample, min(self.width(), self.height())
        painter = QPainter(self)
        painter.fillRect(QRectF(self.rect()), Qt.GlobalColor.black)
        painter.translate((self.width() - side) // 2, 0)
        painter.drawPixmap(0, 0, pixmap(sample.image, side, self.devicePixelRatioF()))
        if sample.lesion and self._outline.isChecked():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor("gold"), 1.5))
            for path in sample.lesion.paths():
                corners = (path + 0.5) * side / len(sample.image)
                painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in corners]))
        painter.end()
