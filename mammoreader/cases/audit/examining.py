"""The costly half of the audit: what it finds in each image alone, which a study keeps."""

import hashlib
from collections.abc import Sequence

import numpy as np

from mammoreader import __version__
from mammoreader.cases.audit.cues import MEASURED
from mammoreader.cases.audit.inputs import AuditImage
from mammoreader.cases.audit.likeness import signature
from mammoreader.cases.audit.marks import find_marks, has_lettering
from mammoreader.cases.audit.measures import measure
from mammoreader.cases.audit.verdicts import ExaminedImage
from mammoreader.imaging.breast import Breast, find_breast, shrink
from mammoreader.imaging.harmonise import DEFAULT, Harmonising
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent
from mammoreader.study.audit_record import Examination, Examinations


def examinations_of(
    images: Sequence[AuditImage],
    options: Harmonising,
    known: Examinations,
    progress: Progress = silent,
) -> Examinations:
    """Of these images and no others. One that is `known` is not looked at again."""

    def examination(image: AuditImage) -> tuple[str, Examination]:
        key = _key(image, options)
        return key, known.get(key) or _examination(image, options)

    return dict(in_parallel(examination, images, "Auditing fairness", progress))


def examine(
    image: AuditImage, options: Harmonising = DEFAULT, known: Examinations | None = None
) -> ExaminedImage:
    found = (known and known.get(_key(image, options))) or _examination(image, options)
    pattern = np.frombuffer(found.signature, "<f4")
    return ExaminedImage(image, found.measures, set(found.marks), pattern)


def _examination(image: AuditImage, options: Harmonising) -> Examination:
    display = image.display()
    if options.patches:
        breast = Breast(np.ones(shrink(display).shape, bool), 0.0, "left")
    else:
        breast = find_breast(display)
    measures = {name: float(value) for name, value in measure(image, display, breast).items()}
    marks = find_marks(display, breast)
    if "text" not in marks and has_lettering(display):
        marks.add("text")
    pattern = signature(display, breast).astype("<f4").tobytes()
    return Examination(measures, tuple(sorted(marks)), pattern)


def _key(image: AuditImage, options: Harmonising) -> str:
    """Of all that an examination depends on, so that another release makes its own."""
    shown = np.ascontiguousarray(image.shown)
    facts = __version__, MEASURED, options.patches, float(image.scale), shown.shape, shown.dtype.str
    return hashlib.sha256(ascii(facts).encode() + shown.tobytes()).hexdigest()
