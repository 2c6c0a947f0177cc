"""One cue's examples, before and after harmonising."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from mammoreader.study.audit_record import Audit, CueVerdict, PictureStage

_STAGES: dict[PictureStage, str] = {
    "before": "Source",
    "after": "As readers see it",
    "detail": "Detail, contrast raised",
    "remedied": "With every step on",
}
_GAP, _LINE, _MARGIN = 6, 24, 92


class AuditPictures(QWidget):
    """A row for each example and a column for each stage, as large as there is room for."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[str, dict[PictureStage, QImage]]] = []
        self.stages: list[PictureStage] = []

    def show_cue(self, audit: Audit, cue: CueVerdict, cases: dict[str, int]) -> None:
        self.rows = [
            (
                f"{audit.arm_of[name]}\ncase {cases[name]}",
                {stage: QImage.fromData(data) for stage, data in audit.pictures[name].items()},
            )
            for name in cue.examples
        ]
        present = {stage for _, pictures in self.rows for stage in pictures}
        wanted = [stage for stage in _STAGES if stage != "detail" or cue.fine]
        self.stages = [stage for stage in wanted if stage in present]
        self.update()

    def clear(self) -> None:
        self.rows, self.stages = [], []
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.rows:
            return
        across = (self.width() - _MARGIN) / len(self.stages)
        side = min(across, (self.height() - _LINE) / max(len(self.rows), 2)) - _GAP
        with QPainter(self) as painter:
            for column, stage in enumerate(self.stages):
                left = _MARGIN + column * (side + _GAP)
                painter.drawText(QRectF(left, 0, side, _LINE), _STAGES[stage])
                for row, (_, pictures) in enumerate(self.rows):
                    if stage in pictures:
                        cell = QRectF(left, _LINE + row * (side + _GAP), side, side)
                        _paint(painter, cell, pictures[stage], smooth=stage != "detail")
            for row, (title, _) in enumerate(self.rows):
                beside = QRectF(0, _LINE + row * (side + _GAP), _MARGIN - _GAP, side)
                painter.drawText(
                    beside, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap, title
                )


def _paint(painter: QPainter, cell: QRectF, image: QImage, smooth: bool) -> None:
    fitted = QRectF(
        cell.topLeft(),
        image.size().toSizeF().scaled(cell.size(), Qt.AspectRatioMode.KeepAspectRatio),
    )
    fitted.moveCenter(cell.center())
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
    painter.drawImage(fitted, image)
