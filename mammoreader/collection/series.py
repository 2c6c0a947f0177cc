"""What only an exam's other files reveal: that a file is one slice of a stack, or a screenshot."""

from collections.abc import Sequence
from dataclasses import replace

from mammoreader.collection.identity import grouped
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.sources import ImageSource

_FEWEST_UNDECLARED_SLICES = 10  # No view is retaken so often.
_SCREENSHOT = "it is a screenshot filed with the exam, which may show marks or a report"


def with_slices_stacked(sources: Sequence[ImageSource]) -> list[ImageSource]:
    """Some units write a file for each frame of a stack. The first stands for them all."""
    flat = (each for each in sources if each.series_uid and each.frames == 1)
    series = grouped(
        flat, lambda s: (s.patient_key, s.study_uid, s.series_uid, s.view_label, s.shape)
    )
    merged: dict[ImageSource, ImageSource | None] = {}
    for own in series.values():
        slices = list({each.instance_uid: each for each in own}.values())
        if _is_stack(slices):
            merged |= dict.fromkeys(own)
            merged[own[0]] = _stack(slices)
    if not merged:
        return list(sources)
    return list(filter(None, (merged.get(each, each) for each in sources)))


def _is_stack(slices: Sequence[ImageSource]) -> bool:
    first = slices[0]
    if len({(each.depth_mm, each.instance_number) for each in slices}) < max(len(slices), 2):
        return False
    if first.kinds:
        return first.kind is ImageKind.TOMOSYNTHESIS
    return bool(first.laterality and first.view) and len(slices) >= _FEWEST_UNDECLARED_SLICES


def _stack(slices: Sequence[ImageSource]) -> ImageSource:
    depths = {each.depth_mm for each in slices if each.depth_mm is not None}
    placed = len(depths) == len(slices)
    ordered = sorted(
        slices, key=lambda each: (each.depth_mm if placed else each.instance_number) or 0
    )
    if ordered[0].instance_number > ordered[-1].instance_number:
        ordered.reverse()  # A lesion's frame is counted as the unit numbered them.
    gap = (max(depths) - min(depths)) / (len(slices) - 1) if placed else None
    stack = ordered[0].also(ImageKind.TOMOSYNTHESIS)
    paths = tuple(each.path for each in ordered)
    return replace(stack, frames=len(paths), slices=paths, frame_mm=gap, has_preview=False)


def with_screenshots_known(sources: Sequence[ImageSource]) -> list[ImageSource]:
    """A scanned film is a secondary capture too, but its exam has nothing else."""
    exposed = {each.study_uid for each in sources if not (each.is_capture or each.kinds)} - {None}
    return [
        each.also(ImageKind.OTHER, cause=_SCREENSHOT)
        if each.is_capture and each.study_uid in exposed and not each.kinds
        else each
        for each in sources
    ]
