"""The only changes to a built study. Each is logged."""

from collections.abc import Sequence

from mammoreader.errors import UserError
from mammoreader.imaging.display import display_values
from mammoreader.imaging.pixel_storage import encode_pixels
from mammoreader.imaging.redaction import black_out
from mammoreader.imaging.shapes import Shape
from mammoreader.study.blinding import unfinished_readers
from mammoreader.study.connection import connect
from mammoreader.study.enrolment import enrol
from mammoreader.study.events import log, new_identifier
from mammoreader.study.pictures import case_images, pixel_hash
from mammoreader.study.protocol import MAX_READERS
from mammoreader.study.status import has_opened
from mammoreader.study.study_file import StudyFile


def add_reader(study: StudyFile, name: str, reason: str) -> None:
    name, readers, protocol = name.strip(), study.readers(), study.protocol()
    if not 0 < len(name) <= 80:
        raise UserError("A reader's name needs 1 to 80 characters.")
    if name.casefold() in map(str.casefold, readers):
        raise UserError(f"{study.path} already has a reader {name!r}.")
    if len(readers) >= MAX_READERS:
        raise UserError(f"A study has at most {MAX_READERS:,} readers.")
    grounds = _grounds(study, reason)
    with study.writing() as connection:
        enrol(connection, protocol, [name])
        log(connection, study, "amended", change="reader added", reader=name, **grounds)


def withdraw_reader(study: StudyFile, name: str, reason: str) -> None:
    """Their answers stay in the file, but are not analysed and no longer hold up the results."""
    name, grounds = study.reader_named(name), _grounds(study, reason)
    with study.writing() as connection:
        statement = "INSERT OR IGNORE INTO withdrawn_readers VALUES (?)"
        if not connection.execute(statement, (name,)).rowcount:
            raise UserError(f"{name} has already been withdrawn.")
        log(connection, study, "amended", change="reader withdrawn", reader=name, **grounds)


def withdraw_case(study: StudyFile, number: int, reason: str) -> None:
    case_id, grounds = case_numbered(study, number), _grounds(study, reason)
    with study.writing() as connection:
        statement = "INSERT OR IGNORE INTO withdrawn_cases VALUES (?)"
        if not connection.execute(statement, (case_id,)).rowcount:
            raise UserError(f"Case {number} has already been withdrawn.")
        log(connection, study, "amended", change="case withdrawn", case=number, **grounds)


def black_out_regions(study: StudyFile, number: int, slot: int, shapes: Sequence[Shape]) -> None:
    """Paint shapes black for good; the old pixels leave the file."""
    if has_opened(study):
        raise UserError(
            "The study has opened, so its images are frozen. Withdraw the case instead."
        )
    case_id = case_numbered(study, number)
    image = next((each for each in case_images(study, case_id) if each.slot == slot), None)
    if image is None:
        raise UserError(f"Case {number} has no image {slot}.")
    mammogram = image.mammogram
    pixels = black_out(mammogram.pixels, display_values(mammogram), shapes)
    encoded = encode_pixels(pixels)
    query = "SELECT image_id FROM case_images WHERE case_id = ? AND slot = ?"
    old_id, new_id = study.rows(query, case_id, slot)[0][0], new_identifier()
    # The pixels may be in a side file, so each step leaves the study whole on its own.
    with connect(study.image_path) as connection:
        connection.execute("INSERT INTO images VALUES (?, ?)", (new_id, encoded))
    with study.writing() as connection:
        connection.execute(
            "UPDATE case_images SET image_id = ?, sha256 = ? WHERE image_id = ?",
            (new_id, pixel_hash(encoded), old_id),
        )
        log(connection, study, "blacked out", case=number, slot=slot, regions=len(shapes))
    with connect(study.image_path) as connection:
        connection.execute("DELETE FROM images WHERE id = ?", (old_id,))


def case_numbered(study: StudyFile, number: int) -> str:
    found = study.rows("SELECT case_id FROM truth WHERE number = ?", int(number))
    if not found:
        raise UserError(f"{study.path} has no case {number}.")
    return str(found[0][0])


def _grounds(study: StudyFile, reason: str) -> dict[str, object]:
    """Once all have finished, a look at the results is not logged, and may prompt a change."""
    if not reason.strip():
        raise UserError("Give a reason for the amendment. It appears in the report.")
    late = has_opened(study) and not unfinished_readers(study)
    return {"reason": reason.strip(), **({"results_open": True} if late else {})}
