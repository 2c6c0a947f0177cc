"""What the audit is told about each image."""

from dataclasses import dataclass

import numpy as np

from mammoreader.imaging.breast import Picture, shrink
from mammoreader.imaging.redaction import TextQuery
from mammoreader.study.audit_record import ImageFacts

REAL = "real"
THUMBNAIL_SIZE = 256


@dataclass(frozen=True)
class AuditImage:
    """One image as readers will see it, with its `ImageFacts`.

    `shown` holds the harmonised uint8 or uint16 pixels, and `original` a `thumbnail` of the source.
    """

    name: str
    arm: str
    shown: Picture
    original: Picture | None = None
    scale: float = 1.0
    seen_in_training: bool = False
    generated: bool = False

    @classmethod
    def stored(cls, shown: Picture, facts: ImageFacts) -> "AuditImage":
        seen, generated = facts.seen_in_training, facts.generated
        return cls(facts.name, facts.arm, shown, None, facts.scale, seen, generated)

    def facts(self, text_queries: tuple[TextQuery, ...] = ()) -> ImageFacts:
        seen, generated = self.seen_in_training, self.generated
        return ImageFacts(self.name, self.arm, self.scale, seen, generated, (), text_queries)

    def display(self) -> Picture:
        return np.asarray(self.shown / np.float32(np.iinfo(self.shown.dtype).max), np.float32)


def thumbnail(display: Picture) -> Picture:
    """A small 8-bit copy of display values in 0..1."""
    return np.asarray(np.rint(np.clip(shrink(display, THUMBNAIL_SIZE), 0, 1) * 255), np.uint8)
