"""Writing events to a file and to its second copy, and bringing back what the file has lost."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mammoreader.errors import UserError
from mammoreader.study import second_copy
from mammoreader.study.acts import Act
from mammoreader.study.events import Event, chain_faults, next_event, read_events
from mammoreader.study.ledger import change_pixels, take_in
from mammoreader.study.snapshot import FileSnapshot
from mammoreader.study.study_file import Kind, StudyFile, open_study_file


def open_restored(path: str | Path, *kinds: Kind) -> StudyFile:
    """Open a file as it is once its second copy has restored it. Only a later write does that."""
    study = open_study_file(path, *kinds)
    if lost := second_copy.lost(study).events:
        snapshot = study.snapshot or FileSnapshot(study.path, study.has_secrets)
        with snapshot.connect() as memory:
            take_in(memory, study, lost)
        study.snapshot = snapshot
    return study


def unwritten_events(study: StudyFile) -> int:
    """How many of the events that `open_restored` shows are not in the file itself."""
    query = "SELECT count(*) FROM events"
    return (
        max(study.rows(query)[0][0] - study.rows_on_disk(query)[0][0], 0) if study.snapshot else 0
    )


def log(study: StudyFile, *acts: Act) -> None:
    """Record acts of the coordinator and carry them out: all of them, or none."""
    store(study, [next_event(study.id, None, None, act) for act in acts])


def restore(study: StudyFile) -> list[Event]:
    """Write back what was recorded at this path and has been saved over; gives those events."""
    lost = second_copy.lost(study)
    return _store(study, lost, []) if lost.events or lost.contested else []


def take_offer(study: StudyFile, path: Path) -> list[Event]:
    """Bring in a second copy that the user has chosen; gives the events that were new."""
    events = second_copy.offered_events(study, path)
    if fault := next(chain_faults(study.id, read_events(open_study_file(path))), None):
        raise UserError(f"{path} is damaged: {fault}.")
    return store(study, events) if events else []


def store(study: StudyFile, events: Sequence[Event]) -> list[Event]:
    """Restore the file and add these events, in one transaction; gives all that were new to it."""
    return _store(study, second_copy.lost(study), events)


def _store(study: StudyFile, lost: second_copy.Lost, events: Sequence[Event]) -> list[Event]:
    coming = [*lost.events, *events]
    with study.writing(with_images=change_pixels(coming)) as connection:
        taken = take_in(connection, study, coming)
    # They are safe in the file by now, so a second copy that fails is no reason to report failure.
    with suppress(UserError, OSError):
        if lost.contested:
            second_copy.set_aside(study)
        if kept := read_events(study) if lost.contested else _with_their_sittings(study, taken):
            second_copy.keep(study, kept)
    return taken


def _with_their_sittings(study: StudyFile, events: Sequence[Event]) -> list[Event]:
    """A second copy holds whole chains, since the file may lose their beginnings too."""
    sittings = json.dumps(list({event.sitting for event in events}))
    return read_events(study, "sitting IN (SELECT value FROM json_each(?))", sittings)
