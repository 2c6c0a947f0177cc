"""One image's calcification as a clinician corrects it. No Qt here."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.engines.bac import corrections
from mammoreader.engines.bac.finding import Calcification, find_bac, measure_bac
from mammoreader.engines.bac.segments import Segment
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import BooleanImage
from mammoreader.imaging.sources import ImageSource

Point = tuple[float, float]
_NEAR_MM = 2.0


class Review:
    """Every change is saved before it is shown. Building one runs the model."""

    def __init__(self, source: ImageSource, mammogram: Mammogram, model: Path | None) -> None:
        self._source, self._mammogram = source, mammogram
        self._proposed = self.current = find_bac(mammogram, model=model)
        self.key = corrections.image_key(mammogram)
        self._history: list[NDArray[np.intp]] = []
        saved = corrections.saved_correction(self.key)
        self.corrected = saved is not None
        if saved is not None:
            self.current = self._measured(saved)

    def segment_at(self, x: float, y: float) -> int | None:
        """The segment under a point in stored pixels, or the nearest if one is close."""
        row_mm, column_mm = self.current.spacing_mm
        distances = []
        for segment in self.current.segments:
            rows, columns = np.nonzero(segment.pixels)
            down, across = rows + segment.box[0].start - y, columns + segment.box[1].start - x
            distances.append(np.hypot(down * row_mm, across * column_mm).min())
        return int(np.argmin(distances)) if distances and min(distances) <= _NEAR_MM else None

    def delete(self, segment: Segment) -> None:
        mask = self.current.mask.copy()
        mask[segment.box] &= ~segment.pixels
        self._change(mask)

    def stroke(self, points: list[Point], width_mm: float, paint: bool) -> None:
        mask = self.current.mask.copy()
        draw_stroke(mask, points, width_mm / max(self.current.spacing_mm), paint)
        self._change(mask)

    def revert(self) -> None:
        """Go back to the model's own mask."""
        self._change(self._proposed.mask)

    def undo(self) -> None:
        mask = np.zeros_like(self.current.mask)
        mask.flat[self._history[-1]] = True
        self._adopt(mask)
        self._history.pop()

    def _change(self, mask: BooleanImage) -> None:
        before = self.current.mask
        if not np.array_equal(mask, before):
            self._adopt(mask)
            self._history.append(np.flatnonzero(before))

    def _adopt(self, mask: BooleanImage) -> None:
        measured = self._measured(mask)
        corrected = not np.array_equal(mask, self._proposed.mask)
        if corrected:
            corrections.save_correction(self.key, self._source, self._mammogram, measured)
        else:
            corrections.discard_correction(self.key)
        self.current, self.corrected = measured, corrected

    def _measured(self, mask: BooleanImage) -> Calcification:
        return measure_bac(mask, self._proposed.spacing_mm, self._proposed.probability)


def draw_stroke(mask: BooleanImage, points: list[Point], width: float, paint: bool) -> None:
    line = np.rint([points[0], *points]).astype(np.int32)
    cv2.polylines(mask.view(np.uint8), [line], False, (int(paint),), max(round(width), 1))
