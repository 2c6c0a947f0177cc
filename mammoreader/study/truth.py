"""Each case's truth and lesions: as built, as mended before opening, and as corrected since.

The tables keep what was built, under the study's fingerprint. The changes are acts.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from mammoreader.errors import UserError
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.pixel_storage import decode_pixels
from mammoreader.imaging.shapes import Shape
from mammoreader.study.acts import LesionsMended, TruthCorrected, dated_acts
from mammoreader.study.amendments import grounds
from mammoreader.study.drafts import Lesion
from mammoreader.study.pictures import case_images, case_numbered, require_frames
from mammoreader.study.recording import log
from mammoreader.study.status import has_opened, opened_at
from mammoreader.study.study_file import StudyFile

IN_THE_AIR = (
    "lies in the air, clear of the breast. "
    "x is the column and y the row, from the top left of the image as it is stored."
)
_SKIN_MARGIN = 3  # working pixels
_ABOVE_THE_AIR = 0.05
_LESIONS = """
SELECT number, lesion, slot, x, y, radius, mask, shape FROM lesions JOIN truth USING (case_id)
ORDER BY lesions.rowid
"""
_SIDES = """
SELECT number, slot, json_extract(description, '$.laterality')
FROM case_images JOIN truth USING (case_id)
"""


class CaseTruth(NamedTuple):
    truth: int | None
    lesions: tuple[Lesion, ...]


def case_truths(study: StudyFile, as_opened: bool = False) -> dict[int, CaseTruth]:
    """By case number. `as_opened` leaves out what was changed once readers had the study."""
    lesions = _built_lesions(study)
    truths = {
        number: CaseTruth(truth, tuple(lesions[number]))
        for number, truth in study.rows("SELECT number, truth FROM truth ORDER BY number")
    }
    opened = opened_at(study) if as_opened else None
    for at, act in sorted(_changes(study), key=lambda change: (change[1].version, change[0])):
        known_late = isinstance(act, TruthCorrected) and act.opened  # whatever the clock said
        if opened is None or (at <= opened and not known_late):
            truth = act.truth if isinstance(act, TruthCorrected) else truths[act.case].truth
            truths[act.case] = CaseTruth(truth, act.lesions)
    return truths


def breast_truths(study: StudyFile, as_opened: bool = False) -> dict[int, dict[str, int]]:
    """By case number, then by side, L or R. A breast whose truth is not known is absent."""
    built = study.secret("breast truth") or {}
    built_lesions, found = _built_lesions(study), {}
    side_of = {(number, slot): side for number, slot, side in study.rows(_SIDES) if side}
    for number, (truth, lesions) in case_truths(study, as_opened).items():
        sides = dict(built.get(str(number), {}))
        if truth == 0:
            sides = {"L": 0, "R": 0}
        elif lesions and list(lesions) != built_lesions[number]:
            # A cancer's first lesion gives it a side, and one that is moved takes the side along.
            sides = {"L": 0, "R": 0} | sides
            for value, own in enumerate((built_lesions[number], lesions)):
                places = side_of.keys() & {(number, lesion.shape.slot) for lesion in own}
                sides |= {side_of[place]: value for place in places}
        # Corrected to positive, a case no longer says which breast is.
        found[number] = sides if truth == 0 or any(sides.values()) else {}
    return found


def mend_lesions(study: StudyFile, number: int, lesions: Sequence[Lesion]) -> None:
    """Replace all of a case's lesions, before any reader has the study."""
    if has_opened(study):
        raise UserError("The study has opened, so its truth is corrected only with a reason.")
    _check(study, number, lesions)
    if lesions and case_truths(study)[number].truth == 0:
        raise UserError(f"Case {number} is negative, so it can have no lesion.")
    log(study, LesionsMended(int(number), tuple(lesions), _next_version(study, number)))


def correct_truth(
    study: StudyFile, number: int, truth: int, reason: str, lesions: Sequence[Lesion] | None = None
) -> None:
    """Without `lesions`, a positive case keeps those that it has."""
    if truth not in (0, 1):
        raise UserError("A case's truth is 1 (positive) or 0 (negative).")
    if lesions and not truth:
        raise UserError("A negative case can have no lesion.")
    _check(study, number, lesions or ())
    if lesions is None:
        lesions = case_truths(study)[number].lesions if truth else ()
    version, why = _next_version(study, number), grounds(study, reason)
    opened = has_opened(study)
    log(study, TruthCorrected(int(number), int(truth), tuple(lesions), version, opened, **why))


def _check(study: StudyFile, number: int, lesions: Sequence[Lesion]) -> None:
    protocol = study.protocol()
    if protocol.study_design.has_arms:
        raise UserError("In this study the truth is where an image came from, which cannot change.")
    case_id = case_numbered(study, number)
    images = {image.slot: image for image in case_images(study, case_id)} if lesions else {}
    for lesion in lesions:
        shape = lesion.shape
        require_frames(study, number, shape.slot, [shape.frame])
        (rows, columns), (x, y) = images[shape.slot].mammogram.shape, shape.centre
        if lesion.number < 1 or shape.kind in ("point", "line") or shape.is_empty:
            raise UserError("A lesion needs a number from 1, and an area that a mark can hit.")
        if images[shape.slot].prior:
            raise UserError(f"Image {shape.slot} of case {number} is a prior, where nobody marks.")
        if not (-0.5 <= x < columns and -0.5 <= y < rows):
            raise UserError(f"Lesion {lesion.number} of case {number} lies outside its image.")
        if protocol.takes_marks and clear_of_the_breast(images[shape.slot].mammogram, [shape]):
            raise UserError(f"Lesion {lesion.number} of case {number} {IN_THE_AIR}")


def clear_of_the_breast(mammogram: Mammogram, shapes: Sequence[Shape]) -> list[Shape]:
    """The outline of a breast can be wrong, so what lies beyond it must be as dark as air too."""
    from mammoreader.imaging.breast import enlarge_mask, find_breast, grow
    from mammoreader.imaging.display import display_values

    display = display_values(mammogram)
    breast = find_breast(display)
    near = enlarge_mask(grow(breast.mask, _SKIN_MARGIN), display.shape)
    covered = ((shape, shape.pixels(mammogram.shape)) for shape in shapes)
    return [
        shape
        for shape, pixels in covered
        if not near[pixels].any() and display[pixels].mean() < breast.air + _ABOVE_THE_AIR
    ]


def _built_lesions(study: StudyFile) -> defaultdict[int, list[Lesion]]:
    lesions = defaultdict[int, list[Lesion]](list)
    for number, lesion, *stored in study.rows(_LESIONS):
        lesions[number].append(Lesion(lesion, _shape(*stored)))
    return lesions


def _changes(study: StudyFile) -> list[tuple[str, LesionsMended | TruthCorrected]]:
    return [*dated_acts(study, LesionsMended), *dated_acts(study, TruthCorrected)]


def _next_version(study: StudyFile, number: int) -> int:
    return 1 + max((act.version for _, act in _changes(study) if act.case == number), default=0)


def _shape(
    slot: int, x: float, y: float, radius: float | None, mask: bytes | None, shape: str | None
) -> Shape:
    if shape:
        try:
            return msgspec.json.decode(shape, type=Shape)
        except msgspec.DecodeError as error:
            raise UserError("A stored lesion is damaged. Use another copy.") from error
    # Format 1 kept a circle, or a mask with its corner at (x, y).
    if mask is None:
        return Shape.circle(x, y, radius or 0, slot=slot)
    return Shape.mask(decode_pixels(mask), int(x), int(y), slot=slot)
