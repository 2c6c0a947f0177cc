"""Bringing both arms to one size and one look."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mammoreader.cases.arm_images import ArmImage
from mammoreader.cases.audit.inputs import REAL, AuditImage, thumbnail
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import FramedPicture, Harmonising, common_size, framing, render
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress

_SMALL_BREAST = 0.75  # of its arm's median


@dataclass(frozen=True)
class HarmonisedImage:
    original: ArmImage
    audited: AuditImage


def harmonise_arms(
    images: Sequence[ArmImage], options: Harmonising, progress: Progress
) -> list[HarmonisedImage]:
    def frame(image: ArmImage) -> FramedPicture:
        return framing(image.preview, options, image.breast)

    framings = list(in_parallel(frame, images, "Finding the breasts", progress))
    uncropped = _shown_at_own_scale(images, framings)
    sides, limits = [], []
    for image, framed, whole in zip(images, framings, uncropped, strict=True):
        sides.append(_in_own_pixels(image, framed.side))
        limits.append(image.side if whole else _in_own_pixels(image, framed.largest_size))
    size = options.size or _common_size(images, sides, limits, uncropped)
    if not 16 <= size <= min(limits):
        smallest = images[limits.index(min(limits))]
        raise UserError(
            f"{smallest.path} fills only {min(limits)} pixels, and images are never enlarged to "
            f"{max(size, 16)}. Lower harmonise.size, or use larger images."
        )

    def finish(index: int) -> HarmonisedImage:
        image = images[index]
        display = image.display(size)
        framed = framings[index] if display is image.preview else framing(display, options)
        if uncropped[index]:
            framed = replace(framed, largest_size=max(display.shape))
        audited = AuditImage(
            f"image {index + 1}",
            image.arm,
            render(framed, size, options),
            thumbnail(image.preview),
            scale=size / framed.side_at(size) * max(display.shape) / image.side,
            seen_in_training=image.seen_in_training,
            generated=image.source is None,
        )
        return HarmonisedImage(image, audited)

    return list(in_parallel(finish, range(len(images)), "Harmonising", progress))


def _shown_at_own_scale(
    images: Sequence[ArmImage], framings: Sequence[FramedPicture]
) -> list[bool]:
    """Which images may leave part of the frame empty, so that they never shrink the study."""
    sizes = [
        _in_own_pixels(image, framed.largest_size)
        for image, framed in zip(images, framings, strict=True)
    ]
    usual = {
        arm: statistics.median(
            s for s, image in zip(sizes, images, strict=True) if image.arm == arm
        )
        for arm in {image.arm for image in images}
    }
    return [
        _is_generated(image) or size < _SMALL_BREAST * usual[image.arm]
        for image, size in zip(images, sizes, strict=True)
    ]


def _common_size(
    images: Sequence[ArmImage], sides: list[int], limits: list[int], uncropped: list[bool]
) -> int:
    """A generator's samples all have a say in how well the frame is filled; a stray has none."""
    typical = [
        side
        for image, side, whole in zip(images, sides, uncropped, strict=True)
        if _is_generated(image) or not whole
    ]
    return common_size(typical, limits)


def _is_generated(image: ArmImage) -> bool:
    return image.source is None and image.arm != REAL


def _in_own_pixels(image: ArmImage, preview_pixels: int) -> int:
    return int(preview_pixels * image.side / max(image.preview.shape))
