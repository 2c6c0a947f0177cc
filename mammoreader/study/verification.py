"""Checking that a file is whole. docs/study-file.md says what this does and does not prove."""

from dataclasses import dataclass
from itertools import pairwise

from mammoreader.errors import UserError
from mammoreader.progress import Progress, silent, tracked
from mammoreader.study.acts import Created, acts_of
from mammoreader.study.creation import fingerprint
from mammoreader.study.events import Event, chain_faults, read_events
from mammoreader.study.image_store import pixel_hash, stored_pixels
from mammoreader.study.ledger import WITHDRAWALS
from mammoreader.study.responses import final_answers
from mammoreader.study.study_file import StudyFile


@dataclass(frozen=True)
class Verification:
    """`faults` mean damage or editing. `notes` are oddities that lose nothing."""

    images: int
    sittings: int
    answers: int
    faults: tuple[str, ...]
    notes: tuple[str, ...]


def verify(study: StudyFile, progress: Progress = silent) -> Verification:
    """No step holds the file for longer than one image or table, so readers can go on meanwhile."""
    events = read_events(study)
    faults = [*_structure_faults(study), *chain_faults(study.id, events)]
    notes = [] if faults else _oddities(events)
    images = study.rows("SELECT * FROM used_images")
    if study.kind not in ("study", "packet"):
        images = []
    for image_id, sha256 in tracked(images, "Checking images", progress):
        try:
            if pixel_hash(stored_pixels(study, image_id)) != sha256:
                faults.append(f"image {image_id} has been changed")
        except UserError as error:
            faults.append(str(error))
    return Verification(
        images=len(images),
        sittings=len({event.sitting for event in events if event.reader}),
        answers=sum(event.kind == "answer" for event in events),
        faults=tuple(dict.fromkeys(faults)),
        notes=tuple(notes),
    )


def _structure_faults(study: StudyFile) -> list[str]:
    faults = []
    for table in ("events", "presentations", "case_images"):
        if study.rows_on_disk(f"PRAGMA integrity_check({table})") != [("ok",)]:
            faults.append(f"the {table} table is damaged")
    if study.kind != "answers" and study.rows("PRAGMA foreign_key_check"):
        faults.append("a row refers to a reader, case or presentation that is gone")
    if study.has_secrets:
        fingerprints = [act.fingerprint for act in acts_of(study, Created)]
        with study.reading() as connection:
            if fingerprints != [fingerprint(connection)]:
                faults.append("the protocol or the truth has been changed since the study was made")
        for table, query in WITHDRAWALS.items():
            if set(study.rows(f"SELECT * FROM {table}")) != set(study.rows(query)):
                faults.append(f"the {table} table has been changed: the log tells otherwise")
    return faults


def _oddities(events: list[Event]) -> list[str]:
    notes = [
        f"{later.reader}'s clock was set back at {earlier.at}; reading times do not depend on it"
        for earlier, later in pairwise(sorted(events, key=lambda event: event[:2]))
        if earlier.sitting == later.sitting and later.at < earlier.at
    ]
    if conflicts := sum(standing.conflicting for standing in final_answers(events).values()):
        notes.append(f"{conflicts} cases were answered in two copies; the earlier answer counts")
    return notes
