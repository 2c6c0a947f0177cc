"""Bringing both arms to one size and one look."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mammoreader.cases.arm_images import ArmImage
from mammoreader.cases.audit.inputs import AuditImage, thumbnail
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import FramedPicture, Harmonising, common_size, framing, render
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress

_UNLIKE_FILL = 0.05  # between the arms' means; chance alone gives 40 films about 0.015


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
    pairs = list(zip(images, framings, strict=True))
    sides = [_in_own_pixels(image, framed.side) for image, framed in pairs]
    limits = [_in_own_pixels(image, framed.largest_size) for image, framed in pairs]
    size = options.size or common_size(sides, limits)
    if not 16 <= size <= min(limits):
        smallest = images[limits.index(min(limits))]
        raise UserError(
            f"{smallest.path} fills only {min(limits)} pixels, and images are never enlarged to "
            f"{max(size, 16)}. Lower harmonise.size, or use larger images."
        )
    fills = matched_fills([image.arm for image in images], sides, limits, size)

    def finish(index: int) -> HarmonisedImage:
        image = images[index]
        display = image.display(size)
        framed = framings[index] if display is image.preview else framing(display, options)
        framed = replace(framed, side=round(framed.side / fills[index]))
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


def matched_fills(
    arms: Sequence[str], sides: Sequence[int], limits: Sequence[int], size: int
) -> list[float]:
    """The most of the frame that each breast may span, so that empty frame marks neither arm.

    Small breasts are never enlarged. The other arms therefore give up as much room as the arm with
    the loosest framing has, their smallest breasts the most. An image that is already of the
    study's size keeps its pixels, unless the arms are plainly framed otherwise.
    """
    names, spans = np.array(arms), np.array(sides)
    own = np.minimum(spans / size, 1)
    loosest = min((own[names == arm] for arm in sorted(set(arms))), key=np.mean)
    fills = np.ones(len(own))
    for arm in set(arms):
        members = np.flatnonzero(names == arm)
        members = members[np.argsort(spans[members], kind="stable")]
        places = (np.arange(len(members)) + 0.5) / len(members)
        wanted = np.quantile(loosest, places, method="inverted_cdf")
        free = np.array(limits)[members] > size
        if own[members].mean() - loosest.mean() > _UNLIKE_FILL:
            free[:] = True
        fills[members] = np.where(free & (wanted < own[members]), wanted, 1)
    return [float(fill) for fill in fills]


def _in_own_pixels(image: ArmImage, preview_pixels: int) -> int:
    return int(preview_pixels * image.side / max(image.preview.shape))
