"""Opening labelled images as cases for a classifier to learn from or be measured on."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from mammoreader.collection.records import CLASSES, LabelledImage, class_name
from mammoreader.engines.breast_view import breast_view
from mammoreader.engines.classify.cases import Case
from mammoreader.errors import UserError
from mammoreader.imaging.breast import Picture
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.loading import load
from mammoreader.imaging.shapes import BooleanImage
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent

MOST_IMAGES = 50_000
_NEGATIVE_NAMES = {"0": "1", "no": "yes", "false": "true", "negative": "positive"}


def positive_classes(images: Sequence[LabelledImage], target: str) -> set[str]:
    """The classes that count as `target`: one class, or "abnormal" for all but normal."""
    found = {image.label for image in images}
    target = class_name(target)
    if found <= {*CLASSES, "abnormal"}:
        positive = found - {"normal"} if target == "abnormal" else found & {target}
        if "abnormal" in found - positive:
            positive = set()  # An image known only as abnormal may be either.
    elif len(found) == 2 and _NEGATIVE_NAMES.get(min(found)) == max(found):
        positive = {target if target in found else max(found)}
    else:
        positive = found & {target}
        # Among the usual three, a stray class is more likely a misspelling than a fourth.
        if positive and len(found) > 2 and len(found & set(CLASSES)) > 1:
            strays = ", ".join(map(repr, sorted(found - set(CLASSES))))
            raise UserError(f"The class {strays} is none of {', '.join(CLASSES)}. Correct it.")
    if not positive or positive == found:
        raise UserError(
            f"The classes {', '.join(sorted(found)[:12])} cannot be divided into {target} and the "
            "rest. Name the class to detect with --target."
        )
    return positive


def open_cases(
    images: Sequence[LabelledImage], positive: set[str], progress: Progress = silent
) -> tuple[list[Case], list[str]]:
    """The cases, and what was wrong with the rest. Of identical images, one is kept."""
    if len(images) > MOST_IMAGES:
        raise UserError(f"{len(images):,} images are more than the {MOST_IMAGES:,} allowed.")
    cases: dict[int, tuple[LabelledImage, Case]] = {}
    problems: list[str] = []
    disputed = set()
    opened = in_parallel(
        lambda i: _open(i, i.label in positive), images, "Opening images", progress
    )
    for image, (case, problem) in zip(images, opened, strict=True):
        problems += [problem] if problem else []
        if case is None:
            continue
        first, twin = cases.setdefault(case.fingerprint, (image, case))
        if twin is not case:
            agree = twin.positive == case.positive
            verdict = "left out" if agree else "their classes differ, so both are left out"
            problems.append(f"{image.path}: the same image as {first.path}; {verdict}")
            disputed |= set() if agree else {case.fingerprint}
    return [case for key, (_, case) in cases.items() if key not in disputed], problems


def _open(image: LabelledImage, positive: bool) -> tuple[Case | None, str]:
    try:
        mammogram = load(image.path)
    except (UserError, OSError) as error:
        return None, f"{str(error).removesuffix('.')}; left out"
    if mammogram.unsuitable:
        return None, f"{image.path}: {mammogram.unsuitable}; left out"
    display = display_bytes(mammogram)
    view = breast_view(display)
    digest = hashlib.sha256(np.ascontiguousarray(display).data).digest()
    fingerprint = int.from_bytes(digest[:8], signed=True)
    case = Case(view, positive, image.group, image.source, image.split, None, fingerprint)
    try:
        lesion = view.from_stored(_lesions(image, display.shape))
    except (UserError, OSError) as error:
        return case, f"{str(error).removesuffix('.')}; the image is used without its mask"
    return replace(case, lesion=lesion if lesion.any() else None), ""


def _lesions(image: LabelledImage, shape: tuple[int, ...]) -> BooleanImage:
    marked = np.zeros(shape, np.uint8)
    for x, height, radius in image.circles:
        cv2.circle(marked, (round(x), shape[0] - 1 - round(height)), round(radius), 1, -1)
    # CBIS-DDSM keeps a crop of the lesion beside its mask, and a few masks at another scale.
    masks = [load(path).pixels for path in image.masks]
    fitting = [mask for mask in masks if _covers(mask, shape)]
    if masks and not fitting:
        raise UserError(f"{image.masks[0]} does not have the size of its image.")
    for mask in fitting:
        inside = (mask > mask.max() / 2).astype(np.uint8)
        marked |= cv2.resize(inside, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return marked > 0


def _covers(mask: Picture, shape: tuple[int, ...]) -> bool:
    down, across = mask.shape[0] / shape[0], mask.shape[1] / shape[1]
    return bool(abs(down / across - 1) < 0.01 and np.count_nonzero(mask) < 0.95 * mask.size)
