"""The second copy of every answer, in the user's data folder.

People save a mailed file over the one they were reading. Opening any copy of it afterwards brings
their answers back. The second copy is an ordinary answers file, so it can also be merged.
"""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from mammoreader.locations import user_data_folder
from mammoreader.outputs import new_file
from mammoreader.study.connection import connect, transaction
from mammoreader.study.events import Event, append, read_events
from mammoreader.study.study_file import Kind, StudyFile, open_study_file, start_file


def safe_copy_path(study: StudyFile) -> Path:
    # A packet's answers reach the study only by a merge, even where both are on one machine.
    return user_data_folder() / "answers" / f"{study.id}-{study.kind}.mranswers"


def keep(study: StudyFile, events: Sequence[Event]) -> None:
    path = safe_copy_path(study)
    if not path.exists():
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with new_file(path) as scratch:
                    start_file(scratch, study, "answers")
    add_to_answers_file(path, events)


def add_to_answers_file(path: Path, events: Sequence[Event]) -> None:
    with connect(path) as connection:
        connection.execute("PRAGMA foreign_keys = OFF")  # it holds no schedule to refer to
        with transaction(connection):
            append(connection, events)


def open_restored(path: str | Path, *kinds: Kind) -> StudyFile:
    """Open a file, with any answers that an older copy had displaced put back."""
    study = open_study_file(path, *kinds)
    restore(study)
    return study


def restore(study: StudyFile) -> int:
    """Bring back what this file's readers recorded on this machine; gives the answers restored."""
    if not safe_copy_path(study).exists():
        return 0
    readers = set(study.readers())
    present = set(study.rows("SELECT sitting, sequence FROM events"))
    lost = [
        event
        for event in read_events(open_study_file(safe_copy_path(study)))
        if event.reader in readers and (event.sitting, event.sequence) not in present
    ]
    if lost:
        with study.writing() as connection:
            append(connection, lost)
    return sum(event.kind == "answer" for event in lost)
