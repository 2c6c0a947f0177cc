"""How far each reader has got, and what the coordinator has done. None of it shows the truth."""

import json
from collections import defaultdict
from typing import Any

from mammoreader.study.events import read_events
from mammoreader.study.results import LogEntry, ReaderStatus
from mammoreader.study.study_file import StudyFile

_PROGRESS = """
SELECT reader, count(*), sum(answered_at IS NOT NULL), max(answered_at)
FROM (
    SELECT reader, (
        SELECT max(at) FROM events WHERE presentation_id = presentations.id AND kind = 'answer'
    ) AS answered_at
    FROM presentations WHERE case_id NOT IN (SELECT case_id FROM withdrawn_cases)
) GROUP BY reader
"""
_SECONDS = """
SELECT reader, total(json_extract(detail, '$.seconds')) FROM events
WHERE kind = 'answer' GROUP BY reader
"""


def reader_statuses(study: StudyFile) -> list[ReaderStatus]:
    progress = {reader: rest for reader, *rest in study.rows(_PROGRESS)}
    seconds = dict(study.rows(_SECONDS))
    withdrawn = {reader for (reader,) in study.rows("SELECT reader FROM withdrawn_readers")}
    latest: dict[str | None, dict[str, Any]] = defaultdict(dict)
    introductions = read_events(study, "kind IN ('sitting', 'experience', 'display check')")
    for event in sorted(introductions, key=lambda event: (event.at, event.sequence, event.hash)):
        latest[event.reader][event.kind] = json.loads(event.detail)
    statuses = []
    for reader in study.readers():
        total, done, last_answer_at = progress.get(reader, (0, 0, ""))
        statuses.append(
            ReaderStatus(
                name=reader,
                done=done,
                total=total,
                seconds=seconds.get(reader, 0.0),
                last_answer_at=last_answer_at or "",
                withdrawn=reader in withdrawn,
                experience=latest[reader].get("experience", {}),
                display_check=latest[reader].get("display check", {}).get("result", "not done"),
                screen=latest[reader].get("sitting", {}).get("screen", {}),
            )
        )
    return statuses


def coordinator_log(study: StudyFile) -> list[LogEntry]:
    events = read_events(study, "reader IS NULL")
    return [LogEntry(event.at, event.kind, json.loads(event.detail)) for event in events]


def has_opened(study: StudyFile) -> bool:
    """Whether any reader may have seen an image. From then on only amendments change the study."""
    query = "SELECT 1 FROM events WHERE reader IS NOT NULL OR kind = 'packet written' LIMIT 1"
    return bool(study.rows(query))
