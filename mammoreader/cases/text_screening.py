"""Keeping burned-in text out of a study."""

from dataclasses import dataclass, replace

from mammoreader.imaging.breast import Breast, Picture
from mammoreader.imaging.display import display_values
from mammoreader.imaging.lettering import lettering_over
from mammoreader.imaging.mammogram import Mammogram, Pixels
from mammoreader.imaging.redaction import TextQuery, without_text
from mammoreader.imaging.shapes import Shape
from mammoreader.study.drafts import Stack


@dataclass(frozen=True)
class ScreenedImage:
    mammogram: Mammogram
    blacked_out: tuple[Shape, ...]
    queries: tuple[TextQuery, ...]


def screen_text(mammogram: Mammogram, frame: int = 0) -> ScreenedImage:
    """An image, or one frame of a stack, with the air blanked and text on the breast removed."""
    pixels, lines = without_text(mammogram.pixels, display_values(mammogram))
    return ScreenedImage(replace(mammogram, pixels=pixels), tuple(lines), ())


def screen_stack(middle: Mammogram, stack: Stack) -> tuple[ScreenedImage, Stack]:
    def screened(frame: int) -> Pixels:
        return screen_text(replace(middle, pixels=stack.frame(frame)), frame).mammogram.pixels

    return screen_text(middle, stack.middle), replace(stack, frame=screened)


def text_objection(mammogram: Mammogram, display: Picture, breast: Breast) -> str | None:
    """Why an arm must take another image. A black-out would give this one away."""
    return "it has text over the breast" if lettering_over(display, breast.mask) else None
