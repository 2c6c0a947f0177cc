"""Taking burned-in text out of stored pixels, and changing nothing else on the breast."""

from collections.abc import Sequence
from dataclasses import dataclass

from mammoreader.engines.text.lines import TextLine, find_text
from mammoreader.imaging.breast import Picture
from mammoreader.imaging.image_kinds import Kinds
from mammoreader.imaging.redaction import KeptArea, black_out, blanked, kept_area
from mammoreader.imaging.shapes import Shape

_LABEL_HEIGHT = 0.07  # of the image


@dataclass(frozen=True)
class Removal:
    """What to take out of an image, or out of every frame of a stack.

    `on_breast` is blacked out. `in_air` lies by the skin, and is blanked with the rest of the air.
    `doubtful` is left for a person to judge.
    """

    area: KeptArea
    on_breast: tuple[Shape, ...]
    in_air: tuple[Shape, ...]
    doubtful: tuple[Shape, ...]

    @classmethod
    def of(cls, area: KeptArea, lines: Sequence[TextLine], shape: tuple[int, ...]) -> "Removal":
        on_breast: list[Shape] = []
        in_air: list[Shape] = []
        doubtful: list[Shape] = []
        for line in lines:
            cover, share = line.cover.outline(line.frame), line.strip.share_on(area.breast, shape)
            # The corners of a film's large label can reach over the skin where no letter does.
            is_label = line.strip.height > _LABEL_HEIGHT * max(shape) and share < 0.3
            if line.sure and share and not is_label:
                on_breast.append(cover)
            elif not (line.sure or is_label):
                doubtful.append(cover)
            else:
                in_air.append(cover)
                if line.strip.grown(-0.1, -0.1).share_on(area.breast, shape):
                    doubtful.append(line.strip.outline(line.frame))
        return cls(area, tuple(on_breast), tuple(in_air), tuple(doubtful))

    def applied(self, stored: Picture, display: Picture) -> Picture:
        """A copy of the stored pixels. `display` only says which of their values is black."""
        pixels = blanked(stored, self.area, self.in_air)
        return black_out(pixels, display, self.on_breast) if self.on_breast else pixels


def plan_removal(stored: Picture, display: Picture, kinds: Kinds = ()) -> Removal:
    """Text is sought in the stored values, since a reader's own window may show what this hides."""
    area = kept_area(stored, display, kinds)
    return Removal.of(area, find_text(stored, area.whole), stored.shape)
