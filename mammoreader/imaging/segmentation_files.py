"""A DICOM Segmentation's segments, as what is drawn over one image (PS3.3 C.8.20)."""

import math
from pathlib import Path

import numpy as np
from pydicom.dataset import Dataset

from mammoreader.imaging import dicom_facts as facts
from mammoreader.imaging.annotations import Annotation, Drawable, HeatMap
from mammoreader.imaging.dicom_file import DicomFile
from mammoreader.imaging.file_kinds import reading
from mammoreader.imaging.mammogram import Unreadable
from mammoreader.imaging.shapes import Shape
from mammoreader.imaging.sources import ImageSource

ARTERIAL_LABEL = "Breast arterial calcification"
_COLOURS = ("#7ee0a0", "#e79bf0", "#8fd3ff", "#ffd479", "#ff9d8a")


def read_segments(path: Path, image: ImageSource) -> list[Drawable]:
    """Each segment on each frame of the image that has any of it, or an `ImageError`.

    Probabilities are a heat map over a 2D image, and are outlined at one half in a stack.
    """
    with reading(path):
        file = DicomFile(path)
        header, drawn = file.header, list[Drawable]()
        if file.shape != image.shape:
            theirs, ours = (f"{columns} x {rows}" for rows, columns in (file.shape, image.shape))
            raise Unreadable(f"it is {theirs} pixels, but its image is {ours}")
        labels = {
            int(each.SegmentNumber): _label(each) for each in header.get("SegmentSequence") or []
        }
        full = int(header.get("MaximumFractionalValue") or 1)
        for index, frame in _frames_on(image, header, file.frames):
            pixels = file.frame(index)
            if facts.text(header, "SegmentationType") == "LABELMAP":
                masks = {number: pixels == number for number in labels if number}
            else:
                identity = facts.frame_macro(header, index, "SegmentIdentificationSequence")
                number = int(identity.get("ReferencedSegmentNumber") or 1)
                if image.frames == 1 and ((pixels > 0) & (pixels < full)).any():
                    drawn.append(HeatMap(pixels / np.float32(full), labels.get(number, "")))
                    continue
                masks = {number: pixels > full // 2}
            for number, mask in masks.items():
                if not (shape := Shape.mask(mask, frame=frame)).is_empty:
                    colour = _COLOURS[(number - 1) % len(_COLOURS)]
                    drawn.append(Annotation(shape, labels.get(number, ""), colour))
        return drawn


def _label(segment: Dataset) -> str:
    """A confirmation of ours that comes back from an archive may since have been withdrawn."""
    label = facts.text(segment, "SegmentLabel")
    return "Arterial, as filed" if label == f"{ARTERIAL_LABEL}, confirmed" else label


def _frames_on(image: ImageSource, header: Dataset, count: int) -> list[tuple[int, int]]:
    """The segmentation's frames that lie on this image, each with the image's frame."""
    stack = DicomFile(image.path).header if image.frames > 1 else None
    has_one_source = len(facts.referenced_images(header)) == 1
    pairs = []
    for index in range(count):
        derivation = facts.frame_macro(header, index, "DerivationImageSequence")
        named = {
            facts.text(each, "ReferencedSOPInstanceUID"): each
            for each in derivation.get("SourceImageSequence") or []
        }
        if not has_one_source and (not named or (derivation is header and len(named) > 1)):
            raise Unreadable("it does not say which image each of its frames belongs to")
        if named and image.instance_uid not in named:
            continue
        numbers = facts.numbers(
            named.get(image.instance_uid or "", header), "ReferencedFrameNumber"
        )
        if stack is None:
            pairs.append((index, 0))
        elif len(numbers) == 1 and 1 <= numbers[0] <= image.frames:
            pairs.append((index, int(numbers[0]) - 1))
        else:
            pairs.append((index, _frame_at(facts.frame_position(header, index), stack, image)))
    return pairs


def _frame_at(place: list[float], stack: Dataset, image: ImageSource) -> int:
    for frame in range(image.frames):
        own = facts.frame_position(stack, frame)
        if place and own and math.dist(place, own) < (image.frame_mm or 0) / 2:
            return frame
    raise Unreadable("its frames do not lie on the frames of the stack")
