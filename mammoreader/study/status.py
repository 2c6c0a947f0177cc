"""How far a study and each of its readers have got. None of it shows the truth."""

from collections import defaultdict
from typing import NamedTuple

from mammoreader.study.acts import PacketWritten
from mammoreader.study.events import Record, kind_of, note_of, read_events
from mammoreader.study.notes import DisplayChecked, Experience, SittingStarted
from mammoreader.study.results import ReaderStatus
from mammoreader.study.study_file import StudyFile

_PROGRESS = """
SELECT reader, count(*), sum(answered_at IS NOT NULL), max(answered_at)
FROM (
    SELECT reader, (
        SELECT max(at) FROM events WHERE presentation_id = shown.id AND kind = 'answer'
    ) AS answered_at
    FROM kept_presentations AS shown WHERE NOT (? AND round)
) GROUP BY reader
"""
_SECONDS = """
SELECT reader, total(json_extract(detail, '$.seconds')) FROM events
WHERE kind = 'answer' AND presentation_id NOT IN (SELECT id FROM presentations WHERE ? AND round)
GROUP BY reader
"""


class CaseCounts(NamedTuple):
    built: int
    withdrawn: int


def reader_statuses(study: StudyFile, main_only: bool = False) -> list[ReaderStatus]:
    """`main_only` counts nothing of the rounds that followed the main reading."""
    progress = {reader: rest for reader, *rest in study.rows(_PROGRESS, main_only)}
    seconds = defaultdict(float, study.rows(_SECONDS, main_only))
    withdrawn = {reader for (reader,) in study.rows("SELECT reader FROM withdrawn_readers")}
    experiences, checks = _latest(study, Experience), _latest(study, DisplayChecked)
    sittings = _latest(study, SittingStarted)
    statuses = []
    for reader in study.readers():
        total, done, last_answer_at = progress.get(reader, (0, 0, ""))
        statuses.append(
            ReaderStatus(
                name=reader,
                done=done,
                total=total,
                seconds=seconds[reader],
                last_answer_at=last_answer_at or "",
                withdrawn=reader in withdrawn,
                experience=experiences.get(reader, Experience()),
                display_check=checks[reader].result if reader in checks else "not done",
                screen=sittings.get(reader, SittingStarted()).screen,
            )
        )
    return statuses


def case_counts(study: StudyFile) -> CaseCounts:
    query = "SELECT count(*), (SELECT count(*) FROM withdrawn_cases) FROM cases"
    return CaseCounts(*study.rows(query)[0])


def kept_case_numbers(study: StudyFile) -> list[int]:
    """The cases still in the study. Their numbers follow neither the truth nor any schedule."""
    query = "SELECT number FROM truth JOIN kept_cases USING (case_id) ORDER BY number"
    return [number for (number,) in study.rows(query)]


def has_opened(study: StudyFile) -> bool:
    """Whether any reader may have seen an image. From then on only amendments change the study."""
    return opened_at(study) is not None


def opened_at(study: StudyFile) -> str | None:
    query = "SELECT min(at) FROM events WHERE reader IS NOT NULL OR kind = ?"
    ((at,),) = study.rows(query, kind_of(PacketWritten))
    return None if at is None else str(at)


def _latest(study: StudyFile, note: type[Record]) -> dict[str | None, Record]:
    events = read_events(study, "kind = ?", kind_of(note))
    events.sort(key=lambda event: (event.at, event.sequence, event.hash))
    return {event.reader: found for event in events if (found := note_of(event, note))}
