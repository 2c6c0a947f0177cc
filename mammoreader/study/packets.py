"""The files that travel: a packet out to a reader, and an answers file back."""

from pathlib import Path

from mammoreader.databases import is_study_file
from mammoreader.errors import UserError
from mammoreader.outputs import new_file
from mammoreader.progress import Progress, silent, tracked
from mammoreader.study.audit_gate import require_fair
from mammoreader.study.connection import connect
from mammoreader.study.events import log, read_events
from mammoreader.study.pictures import copy_image
from mammoreader.study.safe_copy import add_to_answers_file
from mammoreader.study.study_file import StudyFile, open_study_file, start_file

_OWN = "SELECT case_id, modality FROM presentations WHERE reader = ?1"
_SHOWN = f"{_OWN} AND case_id NOT IN (SELECT case_id FROM withdrawn_cases)"

# A packet starts empty and receives only these rows, so that no secret ever touches its pages.
_ROWS = {
    "readers": "name = ?1",
    "cases": f"id IN (SELECT case_id FROM ({_OWN}))",
    "withdrawn_cases": f"case_id IN (SELECT case_id FROM ({_OWN}))",
    "case_images": f"""iif(modality IS NULL, case_id IN (SELECT case_id FROM ({_SHOWN})),
                           (case_id, modality) IN ({_SHOWN}))""",
    "aids": f"(case_id, modality) IN ({_SHOWN})",
    "presentations": "reader = ?1",
    "events": "reader = ?1",
}


def write_packet(
    study: StudyFile, path: Path, reader: str, force: bool = False, progress: Progress = silent
) -> list[Path]:
    """Gives the files to send: the packet and, for a large study, the shared image file."""
    reader = study.reader_named(reader)
    require_fair(study)
    _refuse_other_kinds(path, "packet")
    _refuse_unmerged(path, study)
    with new_file(path, force) as scratch:
        packet = start_file(scratch, study, "packet")
        with packet.writing() as target:
            for table, condition in _ROWS.items():
                if rows := study.rows(f"SELECT * FROM {table} WHERE {condition}", reader):
                    places = ", ".join("?" * len(rows[0]))
                    target.executemany(f"INSERT INTO {table} VALUES ({places})", rows)
            if not study.shared_images:
                needed = target.execute("SELECT DISTINCT image_id FROM case_images ORDER BY 1")
                for (image_id,) in tracked(needed.fetchall(), "Writing the packet", progress):
                    copy_image(study, target, image_id)
        with study.writing() as connection:
            log(connection, study, "packet written", reader=reader)
    return [path, study.image_path] if study.shared_images else [path]


def write_answers(study: StudyFile, path: Path, reader: str, force: bool = False) -> int:
    """Write all that one reader has recorded so far; gives the number of cases answered."""
    events = read_events(study, "reader = ?", study.reader_named(reader))
    _refuse_other_kinds(path, "answers")
    with new_file(path, force) as scratch:
        start_file(scratch, study, "answers")
        add_to_answers_file(scratch, events)
        with connect(scratch) as connection:
            connection.execute("VACUUM")
    return len({event.presentation_id for event in events if event.kind == "answer"})


def _refuse_unmerged(path: Path, study: StudyFile) -> None:
    """A packet that has come back may hold the only copy of its answers."""
    query = "SELECT hash FROM events WHERE kind = 'answer'"
    held = set(open_study_file(path).rows(query)) if is_study_file(path) else set()
    if held and (unmerged := held - set(study.rows(query))):
        raise UserError(
            f"{path} holds answers that are not in this study ({len(unmerged)}), and is not "
            "replaced. Merge it first, or choose another name."
        )


def _refuse_other_kinds(path: Path, kind: str) -> None:
    """A slip of the arguments, even with --force, must not replace the study itself."""
    if is_study_file(path) and (found := open_study_file(path).kind) != kind:
        raise UserError(f"{path} is a {found} file, and is not replaced. Choose another name.")
