"""An image of either arm of a study, and the checks that keep one out."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mammoreader.cases.audit.inputs import REAL
from mammoreader.cases.text_screening import declared_text
from mammoreader.collection.account import Reason
from mammoreader.collection.patients import CollectedImage
from mammoreader.collection.screening import pixel_fault
from mammoreader.engines.text.lines import find_text
from mammoreader.imaging.breast import Breast, Picture, extent, find_breast, grow, shrink
from mammoreader.imaging.display import display_values
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.harmonise import Harmonising
from mammoreader.imaging.loading import load
from mammoreader.imaging.redaction import TextQuery
from mammoreader.imaging.sources import ImageSource
from mammoreader.study.audit_record import CueKey
from mammoreader.tables.words import class_name

TECHNOLOGY = "technology"
_PREVIEW_SIDE = 1024
_FADE = 4  # working pixels beyond the skin that harmonising leaves visible
_LEAST_SPAN = 0.2  # of the picture; a small breast on a large detector spans twice that


class Unusable(Exception):
    """Why an image cannot enter an arm."""

    def __init__(self, reason: Reason, cause: str) -> None:
        super().__init__(cause)
        self.reason = reason


@dataclass(frozen=True)
class ArmImage:
    """`key` is its path within its set. A sample straight from a generator has no `source`."""

    key: str
    side: int
    arm: str = REAL
    source: ImageSource | None = None
    patient: str | None = None
    view: str | None = None
    label: str | None = None
    technology: str = ""
    """Film or digital, where a sample's table says."""
    made_from: str = ""
    """The real image that a sample was made from."""
    preview: Picture = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """Its display, reduced if it is large. Empty until it is opened."""
    breast: Breast | None = None
    seen_in_training: bool = False
    marks: frozenset[CueKey] = frozenset()
    """What the audit would find on it after harmonising: text, borders or markers."""
    text_queries: tuple[TextQuery, ...] = ()

    @classmethod
    def of(cls, image: CollectedImage, arm: str) -> "ArmImage":
        return cls(
            image.key,
            max(image.source.shape),
            arm,
            image.source,
            # Samples have no patients, whatever their names suggest.
            patient=image.patient if arm == REAL else None,
            view=image.source.view,
            label=class_name(image.truth) if image.truth else None,
            technology=image.covariates.get(TECHNOLOGY, "").casefold(),
            made_from=image.made_from,
        )

    @property
    def path(self) -> Path:
        return self.source.path if self.source else Path(self.key)

    @property
    def owner(self) -> str:
        """An arm takes one image of each owner."""
        return self.patient or self.key

    @property
    def drawbacks(self) -> tuple[bool, bool, bool]:
        """The gravest first."""
        return bool(self.marks - {"markers"}), self.seen_in_training, bool(self.marks)

    def display(self, size: int) -> Picture:
        """Display values with detail to spare for an output of this size."""
        if self.source is None or max(self.preview.shape) >= min(self.side, 3 * size):
            return self.preview
        return display_values(load(self.source))

    def closed(self) -> "ArmImage":
        return replace(self, preview=self.preview[:0, :0].copy(), breast=None)


def opened(image: ArmImage, whole_breast: bool) -> ArmImage:
    try:
        mammogram = load(image.path)
    except ImageError as error:
        raise Unusable(Reason.UNREADABLE, error.cause) from None
    display = display_values(mammogram)
    if max(display.shape) > _PREVIEW_SIDE:
        display = shrink(display, _PREVIEW_SIDE)
    if display.max() - display.min() < 0.01:
        raise Unusable(Reason.NOT_A_MAMMOGRAM, "it is blank")
    if whole_breast and (cause := mammogram.unsuitable or pixel_fault(display)):
        raise Unusable(Reason.NOT_A_MAMMOGRAM, cause)
    return replace(image, preview=display)


def with_breast(image: ArmImage) -> ArmImage:
    breast = find_breast(image.preview)
    top, bottom, left, right = extent(breast.mask)
    if max(bottom - top, right - left) < _LEAST_SPAN * max(breast.mask.shape):
        raise Unusable(Reason.NOT_A_MAMMOGRAM, "what it shows is too small to be a breast")
    return replace(image, breast=breast)


def free_of_text(image: ArmImage, options: Harmonising) -> ArmImage:
    """Looked for at full size: shrunk, text can escape the audit and yet be legible.

    A black-out would give the image away, so it is unusable. Doubts come back as its queries.
    """
    mammogram = load(image.path)
    breast = image.breast or find_breast(image.preview)
    shown = grow(breast.mask, _FADE) | options.patches
    lines = find_text(mammogram.pixels, shown)
    if any(line.sure for line in lines):
        raise Unusable(Reason.MARKED, "it has text over the breast")
    unsure = (TextQuery("unsure"),) if lines else ()
    return replace(image, text_queries=declared_text(mammogram) or unsure)
