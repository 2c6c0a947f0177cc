"""Asks for a pixel spacing. A spin box would drop the comma of 0,2, or the point, and take 2."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QWidget

_WIDEST_MM = 5


class SpacingDialog(QInputDialog):
    def __init__(
        self, parent: QWidget, images: int, now_mm: float | None, use: Callable[[float], object]
    ) -> None:
        super().__init__(parent)
        self._use = use
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Pixel spacing")
        which = f"these {images} images" if images > 1 else "this image"
        self._question = f"Millimetres from one pixel to the next in {which}:"
        self.setLabelText(self._question)
        # No usual value is offered: a hasty Enter would turn it into invented millimetres.
        self.setTextValue(f"{now_mm:g}" if now_mm else "")

    def done(self, result: int) -> None:
        if result == QInputDialog.DialogCode.Accepted:
            spacing = _millimetres(self.textValue())
            if not 0 < spacing <= _WIDEST_MM:
                advice = f"Type a number up to {_WIDEST_MM}. For 70 microns, type 0.07."
                self.setLabelText(f"{self._question}\n{advice}")
                return
            self._use(spacing)
        super().done(result)


def _millimetres(typed: str) -> float:
    try:
        return float(typed.replace(",", ".").strip().removesuffix("mm"))
    except ValueError:
        return 0.0
