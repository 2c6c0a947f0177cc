"""Running the audit."""

from collections.abc import Sequence
from statistics import median

from msgspec.structs import replace

from mammoreader.cases.audit.examining import examine
from mammoreader.cases.audit.inputs import REAL, AuditImage
from mammoreader.cases.audit.pictures import pictures_of
from mammoreader.cases.audit.separation import detectable_auc
from mammoreader.cases.audit.verdicts import (
    ExaminedImage,
    alpha_for,
    compare_arms,
    repeats,
    trained_on,
)
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import DEFAULT, Harmonising
from mammoreader.study.audit_record import Audit, Examinations


def run_audit(
    images: Sequence[AuditImage],
    options: Harmonising = DEFAULT,
    *,
    samples_dropped: int = 0,
    known: Examinations | None = None,
) -> Audit:
    """Compare each generator's images with the real ones. The result names arms: keep it secret."""
    audit = judge([examine(image, options, known) for image in images])
    wanted = {name for cue in audit.cues for name in cue.examples}
    examples = [image for image in images if image.name in wanted]
    return replace(
        audit,
        notes=tuple(_notes(images, samples_dropped)),
        arm_of={image.name: image.arm for image in examples},
        pictures={image.name: pictures_of(image, options) for image in examples},
    )


def judge(examined: Sequence[ExaminedImage]) -> Audit:
    arms: dict[str, list[ExaminedImage]] = {}
    for each in examined:
        arms.setdefault(each.image.arm, []).append(each)
    real = arms.pop(REAL, [])
    if not real or not arms:
        raise UserError("The fairness audit needs at least one real and one synthetic image.")

    alpha = alpha_for(len(arms))
    verdicts = [verdict for arm in arms.values() for verdict in compare_arms(real, arm, alpha)]
    verdicts += [*repeats(examined), trained_on(real)]
    # Cues that were not found share one pair of pictures, which keeps the stored result small.
    usual = real[0].image.name, next(iter(arms.values()))[0].image.name
    verdicts = [each if each.found else replace(each, examples=usual) for each in verdicts]
    counts = {REAL: len(real)} | {name: len(arm) for name, arm in arms.items()}
    least_auc = detectable_auc(len(real), min(map(len, arms.values())), alpha)
    return Audit(alpha, counts, least_auc, tuple(verdicts))


def _notes(images: Sequence[AuditImage], samples_dropped: int) -> list[str]:
    notes = []
    shrunk = 1 / median(image.scale for image in images if image.arm == REAL)
    if shrunk > 1.05:
        notes.append(
            f"The real images were shrunk {shrunk:.1f} times. That hides their finest detail, "
            "which flatters the generator."
        )
    if samples_dropped:
        notes.append(
            f"Samples filtered out before the study was built: {samples_dropped}. "
            "Filtering flatters the generator."
        )
    return notes
