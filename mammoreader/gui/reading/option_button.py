"""An answer button whose label wraps, so that no option is ever cut off."""

import math

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPaintEvent, QTextLayout, QTextOption
from PySide6.QtWidgets import QPushButton, QSizePolicy, QStyle, QStyleOptionButton, QStylePainter

_PADDING = 10
_KEY_WIDTH = 21
_MARGIN = 7
_DEFINITION_PIXELS, _DEFINITION_OPACITY = 12, 0.8
_CHOSEN = QColor("#f2f5f8")


class OptionButton(QPushButton):
    """Shows its key, its label and any definition, and leaves the keyboard to the page."""

    def __init__(self, key: str, words: str, definition: str = "") -> None:
        super().__init__()
        self._key, self._words, self._definition = key, words, definition
        self._indent = _PADDING + (_KEY_WIDTH if key else 0)
        self._wrapping = QTextOption()
        self._wrapping.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setAccessibleName(f"{key} {words}".strip())
        self.setAccessibleDescription(definition)
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.ensurePolished()

    def set_words(self, words: str) -> None:
        if words != self._words:
            self._words = words
            self.setAccessibleName(words)
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        """The size that holds the label on one line."""
        metrics = self.fontMetrics()
        width = self._indent + metrics.horizontalAdvance(self._words) + _PADDING
        return QSize(width + 1, metrics.height() + 2 * _MARGIN)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        parts = ((self._words, self.font()), (self._definition, self._small_font()))
        return sum(self._height(text, font, width) for text, font in parts if text) + 2 * _MARGIN

    def paintEvent(self, event: QPaintEvent) -> None:
        face = QStyleOptionButton()
        self.initStyleOption(face)
        painter = QStylePainter(self)
        with painter:
            painter.drawControl(QStyle.ControlElement.CE_PushButton, face)
            painter.setPen(_CHOSEN if self.isChecked() else self.palette().buttonText().color())
            painter.drawText(QRectF(_PADDING, _MARGIN, _KEY_WIDTH, self.height()), self._key)
            place = QRectF(self._indent, _MARGIN, self._label_width(self.width()), self.height())
            painter.drawText(place, self._words, self._wrapping)
            if self._definition:
                below = place.translated(0, self._height(self._words, self.font(), self.width()))
                painter.setFont(self._small_font())
                painter.setOpacity(_DEFINITION_OPACITY)
                painter.drawText(below, self._definition, self._wrapping)

    def _small_font(self) -> QFont:
        font = QFont(self.font())
        font.setPixelSize(_DEFINITION_PIXELS)
        return font

    def _height(self, text: str, font: QFont, width: int) -> int:
        layout = QTextLayout(text.replace("\n", "\u2028"), font)
        layout.setTextOption(self._wrapping)
        layout.beginLayout()
        height = 0
        while (line := layout.createLine()).isValid():
            line.setLineWidth(self._label_width(width))
            height += math.ceil(line.height())
        layout.endLayout()
        return height

    def _label_width(self, width: int) -> int:
        return max(1, width - self._indent - _PADDING)
