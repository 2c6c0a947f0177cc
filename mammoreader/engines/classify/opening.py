"""Opening labelled images as cases for a classifier to learn from or be measured on."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mammoreader.collection.labelled import LabelledImage
from mammoreader.collection.masks import read_mask
from mammoreader.engines.breast_view import WORKING_SIZE, breast_view
from mammoreader.engines.classify.cases import Case
from mammoreader.errors import UserError
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.loading import load
from mammoreader.imaging.shapes import BooleanImage
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent
from mammoreader.tables.words import CLASSES, class_name, truth_word_fault

MOST_IMAGES = 50_000
_CATEGORY = "bi-rads "
_NEGATIVE_NAMES = {"0": "1", "no": "yes", "false": "true", "negative": "positive"}


def positive_classes(images: Sequence[LabelledImage], target: str) -> set[str]:
    """The classes that count as `target`: one class, or "abnormal" for all but normal.

    A BI-RADS category stands for itself and those above it.
    """
    found = {image.label for image in images}
    target = class_name(target)
    if found <= {*CLASSES, "abnormal"}:
        positive = found - {"normal"} if target == "abnormal" else found & {target}
        if "abnormal" in found - positive:
            positive = set()  # An image known only as abnormal may be either.
    elif len(found) == 2 and _NEGATIVE_NAMES.get(min(found)) == max(found):
        positive = {target if target in found else max(found)}
    elif all(word.startswith(_CATEGORY) for word in (*found, target)):
        positive = {word for word in found if word >= target}
    else:
        positive = found & {target}
        # Beside the usual classes, a stray one is more likely a misspelling than a class.
        strays = sorted(
            word for word in found if truth_word_fault(word, positive, set(CLASSES) - positive)
        )
        if positive and strays and (target in CLASSES or len(found & set(CLASSES)) > 1):
            named = ", ".join(map(repr, strays))
            raise UserError(f"The class {named} is none of {', '.join(CLASSES)}. Correct it.")
    if not positive or positive == found:
        raise UserError(
            f"The classes {', '.join(sorted(found)[:12])} cannot be divided into {target} and the "
            "rest. Name the class to detect with --target."
        )
    return positive


def open_cases(
    images: Sequence[LabelledImage],
    positive: set[str],
    progress: Progress = silent,
    size: int = WORKING_SIZE,
) -> tuple[list[Case], list[str]]:
    """The cases, and what was wrong with the rest. Of identical images, one is kept."""
    if len(images) > MOST_IMAGES:
        raise UserError(f"{len(images):,} images are more than the {MOST_IMAGES:,} allowed.")
    cases: dict[int, tuple[LabelledImage, Case]] = {}
    problems: list[str] = []
    disputed = set()
    opened = in_parallel(
        lambda i: _open(i, i.label in positive, size), images, "Opening images", progress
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


def _open(image: LabelledImage, positive: bool, size: int) -> tuple[Case | None, str]:
    try:
        mammogram = load(image.path)
    except (UserError, OSError) as error:
        return None, f"{str(error).removesuffix('.')}; left out"
    if mammogram.unsuitable:
        return None, f"{image.path}: {mammogram.unsuitable}; left out"
    display = display_bytes(mammogram)
    view = breast_view(display, size)
    digest = hashlib.sha256(np.ascontiguousarray(display).data).digest()
    fingerprint = int.from_bytes(digest[:8], signed=True)
    case = Case(view, positive, image.group, image.source, image.split, None, fingerprint)
    case = replace(case, side=image.side, normal=image.label == "normal")
    try:
        lesion = view.from_stored(_lesions(image, mammogram.shape))
    except (UserError, OSError) as error:
        return case, f"{str(error).removesuffix('.')}; the image is used without its mask"
    return replace(case, lesion=lesion if lesion.any() else None), ""


def _lesions(image: LabelledImage, shape: tuple[int, int]) -> BooleanImage:
    marked = np.zeros(shape, bool)
    for lesion in image.lesions:
        if lesion.shape:
            marked |= lesion.shape.pixels(shape)
        elif lesion.mask:
            marked |= read_mask(lesion.mask, shape)
    return marked
