"""Keeping burned-in text out of a study."""

from dataclasses import dataclass, replace

from mammoreader.engines.text.lines import TextLine, find_text, without_repeats
from mammoreader.engines.text.removal import Removal, plan_removal
from mammoreader.imaging.breast import Picture
from mammoreader.imaging.display import display_values
from mammoreader.imaging.mammogram import Mammogram, Pixels
from mammoreader.imaging.redaction import TextQuery, joined_areas, kept_area
from mammoreader.imaging.shapes import Shape
from mammoreader.parallel import in_parallel
from mammoreader.study.drafts import Stack

_OUTLINED_FRAMES = 5


@dataclass(frozen=True)
class ScreenedImage:
    mammogram: Mammogram
    blacked_out: tuple[Shape, ...]
    queries: tuple[TextQuery, ...]


def screen_text(mammogram: Mammogram, unattended: bool = False) -> ScreenedImage:
    """The image with the air blanked and text on the breast removed.

    `unattended` is for where nobody will look at the queries: what may be text is removed too.
    """
    display = display_values(mammogram)
    removal = plan_removal(mammogram.pixels, display, mammogram.kinds)
    if unattended:
        removal = replace(removal, on_breast=removal.on_breast + removal.doubtful, doubtful=())
    return _screened(mammogram, removal, removal.applied(mammogram.pixels, display))


def screen_stack(middle: Mammogram, stack: Stack) -> tuple[ScreenedImage, Stack]:
    """Every frame is searched, and all lose the same places, so that nothing flickers."""

    def shown(pixels: Pixels) -> tuple[Pixels, Picture]:
        return pixels, display_values(replace(middle, pixels=pixels))

    def lines_on(frame: int) -> list[TextLine]:
        return [line._replace(frame=frame) for line in find_text(stack.frame(frame), area.whole)]

    def cleaned(frame: int) -> Pixels:
        return removal.applied(*shown(stack.frame(frame)))

    frames = range(len(stack.positions_mm))
    outlined = {stack.middle, *frames[:: -(-len(frames) // _OUTLINED_FRAMES)], frames[-1]}
    area = joined_areas(kept_area(*shown(stack.frame(frame)), middle.kinds) for frame in outlined)
    lines = [line for found in in_parallel(lines_on, frames) for line in found]
    removal = Removal.of(area, without_repeats(lines), middle.shape)
    return _screened(middle, removal, cleaned(stack.middle)), replace(stack, frame=cleaned)


def declared_text(mammogram: Mammogram) -> tuple[TextQuery, ...]:
    return (TextQuery("declared"),) if mammogram.burned_in_text else ()


def _screened(mammogram: Mammogram, removal: Removal, pixels: Pixels) -> ScreenedImage:
    unsure = tuple(TextQuery("unsure", shape) for shape in removal.doubtful)
    queries = unsure + declared_text(mammogram)
    return ScreenedImage(replace(mammogram, pixels=pixels), removal.on_breast, queries)
