"""The changes that a coordinator can make to a built study's readers, cases and images."""

from collections.abc import Sequence
from typing import TypedDict

from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape
from mammoreader.study.acts import Act, BlackedOut, CaseWithdrawn, ReaderAdded, ReaderWithdrawn
from mammoreader.study.blinding import still_blind
from mammoreader.study.enrolment import identified, new_schedules
from mammoreader.study.pictures import case_numbered, require_frames
from mammoreader.study.protocol import MAX_READERS
from mammoreader.study.recording import log
from mammoreader.study.status import has_opened, kept_case_numbers
from mammoreader.study.study_file import StudyFile


class Grounds(TypedDict):
    reason: str
    results_open: bool


def grounds(study: StudyFile, reason: str) -> Grounds:
    if not reason.strip():
        raise UserError("Give a reason for the amendment. It appears in the report.")
    late = has_opened(study) and not still_blind(study)
    return Grounds(reason=reason.strip(), results_open=late)


def new_reader_name(study: StudyFile, name: str) -> str:
    name, readers = name.strip(), study.readers()
    if not 0 < len(name) <= 80:
        raise UserError("A reader's name needs 1 to 80 characters.")
    if name.casefold() in map(str.casefold, readers):
        raise UserError(f"{study.path} already has a reader {name!r}.")
    if len(readers) >= MAX_READERS:
        raise UserError(f"A study has at most {MAX_READERS:,} readers.")
    return name


def add_reader(study: StudyFile, name: str, reason: str) -> None:
    name, protocol = new_reader_name(study, name), study.protocol()
    with study.reading() as connection:
        schedule = identified(new_schedules(connection, protocol, [name]))
    log(study, ReaderAdded(name, schedule, **grounds(study, reason)))


def withdraw_reader(study: StudyFile, name: str, reason: str) -> None:
    """Their answers stay in the file, but are not analysed and no longer hold up the results."""
    act = ReaderWithdrawn(study.reader_named(name), **grounds(study, reason))
    if study.rows("SELECT 1 FROM withdrawn_readers WHERE reader = ?", act.reader):
        raise UserError(f"{act.reader} has already been withdrawn.")
    log(study, act)


def withdraw_case(study: StudyFile, number: int, reason: str) -> None:
    case_numbered(study, number)
    act = CaseWithdrawn(int(number), **grounds(study, reason))
    if act.case not in kept_case_numbers(study):
        raise UserError(f"Case {number} has already been withdrawn.")
    log(study, act)


def black_out_regions(
    study: StudyFile, number: int, slot: int, shapes: Sequence[Shape], *along_with: Act
) -> None:
    """Paint shapes black for good, each on its own frame; the old pixels leave the file."""
    if has_opened(study):
        raise UserError(
            "The study has opened, so its images are frozen. Withdraw the case instead."
        )
    require_frames(study, number, slot, [shape.frame for shape in shapes])
    log(study, BlackedOut(int(number), int(slot), len(shapes), tuple(shapes)), *along_with)
