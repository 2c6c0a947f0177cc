"""The model's answer for one image, in a form small enough to keep."""

import hashlib
import zlib
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from mammoreader import __version__
from mammoreader.engines.bac.corrections import image_key
from mammoreader.engines.bac.finding import Declined, find_bac, measure_bac
from mammoreader.engines.bac.grading import Burden
from mammoreader.engines.bac.model import model_folder
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import Shape
from mammoreader.worklist import store

_NO_SPACING = "its pixel spacing is unknown"
NOTHING = Shape.mask(np.zeros((1, 1), bool))


class Measured(Struct, frozen=True, kw_only=True):
    """It names no patient."""

    key: str
    stated_mm: tuple[float, float] | None
    spacing_mm: tuple[float, float] | None
    refusal: str = ""
    is_a_view: bool = True
    mask: Shape = NOTHING
    burden: Burden = Burden()
    doubts: tuple[Shape, ...] = ()
    """Pieces that continue each other are one doubt, and take one decision."""
    grid: tuple[int, int] = (0, 0)
    chances: bytes = b""

    def probability(self) -> NDArray[np.uint8] | None:
        if not self.chances:
            return None
        return np.frombuffer(zlib.decompress(self.chances), np.uint8).reshape(self.grid)

    def is_at_spacing(self, fallback_mm: float | None) -> bool:
        return self.spacing_mm == _spacing(self.key, self.stated_mm, fallback_mm)


def measure_image(mammogram: Mammogram, model: Path | None, fallback_mm: float | None) -> Measured:
    key, stated = image_key(mammogram), mammogram.spacing_mm
    spacing = _spacing(key, stated, fallback_mm)
    try:
        found = find_bac(replace(mammogram, spacing_mm=spacing), model=model)
    except Declined as declined:
        is_a_view = not mammogram.unsuitable
        refusal = _NO_SPACING if is_a_view and not spacing else declined.reason
        return Measured(
            key=key, stated_mm=stated, spacing_mm=spacing, refusal=refusal, is_a_view=is_a_view
        )
    doubtful = NOTHING if found.doubtful is None else Shape.mask(found.doubtful)
    chances = np.zeros((1, 1)) if found.probability is None else found.probability
    return Measured(
        key=key,
        stated_mm=stated,
        spacing_mm=spacing,
        mask=Shape.mask(found.mask),
        burden=found.burden,
        doubts=tuple(mask for mask, _, _ in vessels_in(doubtful, found.spacing_mm)),
        grid=(chances.shape[0], chances.shape[1]),
        chances=zlib.compress((chances * 255).astype(np.uint8).tobytes(), 1),
    )


def model_mark(model: Path | None) -> str:
    """Changes whenever the same image might get another answer."""
    folder = model_folder(model)
    told = ascii((__version__, folder.card.files, folder.as_written["rule"]))
    return hashlib.sha256(told.encode()).hexdigest()[:24]


@lru_cache(maxsize=256)
def vessels_in(mask: Shape, spacing_mm: tuple[float, float]) -> list[tuple[Shape, float, float]]:
    """The mask, area and length of each, the largest first."""
    if mask.is_empty:
        return []
    found, (left, top, _, _) = measure_bac(mask.crop(), spacing_mm), mask.pixel_box
    vessels = []
    for number in set(found.vessels):
        own = [it for it, on in zip(found.segments, found.vessels, strict=True) if on == number]
        pixels = np.zeros_like(found.mask)
        for segment in own:
            pixels[segment.box] |= segment.pixels
        area, length = sum(it.area_mm2 for it in own), sum(it.length_mm for it in own)
        vessels.append((Shape.mask(pixels, left, top), area, length))
    return sorted(vessels, key=lambda vessel: -vessel[1])


def _spacing(
    key: str, stated: tuple[float, float] | None, fallback_mm: float | None
) -> tuple[float, float] | None:
    """What a clinician entered for this image outranks its header."""
    fallback = (fallback_mm, fallback_mm) if fallback_mm else None
    return store.image_notes(key).spacing_mm or stated or fallback
