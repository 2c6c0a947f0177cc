"""Setting the answers beside the truth."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from mammoreader.study.audit_record import stored_audit
from mammoreader.study.events import read_events
from mammoreader.study.protocol import Protocol
from mammoreader.study.responses import FinalAnswer, final_answers
from mammoreader.study.results import CaseFacts, Read, ScoredMark, StudyResults
from mammoreader.study.status import coordinator_log, reader_statuses
from mammoreader.study.study_file import StudyFile

_CASES = """
SELECT case_id, number, truth, patient, covariates, model_scores, seen_in_training,
       case_id IN (SELECT case_id FROM withdrawn_cases)
FROM truth WHERE NOT warm_up ORDER BY number
"""
_SCORED_PRESENTATIONS = """
SELECT presentations.id, reader, modality, case_id, repeat, position
FROM presentations JOIN readers ON name = reader
WHERE NOT warm_up AND case_id NOT IN (SELECT case_id FROM withdrawn_cases)
  AND reader NOT IN (SELECT reader FROM withdrawn_readers)
ORDER BY readers.rowid, position
"""


class _Lesion:
    def __init__(
        self, number: int, slot: int, x: float, y: float, radius: float | None, mask: bytes | None
    ) -> None:
        self.number, self.slot, self.radius = number, slot, radius
        self.corner = self.centre = (x, y)
        self.mask = None
        if mask is not None:
            from mammoreader.imaging.pixel_storage import decode_pixels

            self.mask = decode_pixels(mask)
            self.centre = (x + self.mask.shape[1] / 2, y + self.mask.shape[0] / 2)

    def holds(self, mark: Mapping[str, Any]) -> bool:
        if mark["slot"] != self.slot:
            return False
        if self.mask is None:
            return self.distance(mark) <= (self.radius or 0)
        column, row = round(mark["x"] - self.corner[0]), round(mark["y"] - self.corner[1])
        rows, columns = self.mask.shape
        return 0 <= row < rows and 0 <= column < columns and bool(self.mask[row, column])

    def distance(self, mark: Mapping[str, Any]) -> float:
        return math.dist((mark["x"], mark["y"]), self.centre)


def collect_results(study: StudyFile) -> StudyResults:
    """The caller has passed the unblinding step."""
    protocol = study.protocol()
    lesions = defaultdict(list)
    for case_id, *lesion in study.rows("SELECT * FROM lesions"):
        lesions[case_id].append(_Lesion(*lesion))
    cases = {
        case_id: CaseFacts(
            number=number,
            truth=truth,
            patient=patient,
            covariates=json.loads(covariates),
            lesions=len({lesion.number for lesion in lesions[case_id]}),
            model_scores=json.loads(scores),
            seen_in_training=bool(seen),
            withdrawn=bool(withdrawn),
        )
        for case_id, number, truth, patient, covariates, scores, seen, withdrawn in study.rows(
            _CASES
        )
    }
    answers = read_events(study, "kind = 'answer'")
    log = coordinator_log(study)
    image_hashes = study.rows("SELECT sha256 FROM case_images")
    return StudyResults(
        protocol=protocol,
        cases=tuple(cases.values()),
        readers=tuple(reader_statuses(study)),
        reads=_reads(study, protocol, final_answers(answers), cases, lesions),
        log=tuple(log),
        build=study.secret("build") or {},
        audit=stored_audit(study),
        hashes={
            "study": study.id,
            "protocol and truth": log[0].detail.get("fingerprint", "") if log else "",
            "images": _combined([sha256 for (sha256,) in image_hashes]),
            "answers": _combined([event.hash for event in answers]),
        },
    )


def _reads(
    study: StudyFile,
    protocol: Protocol,
    standing: Mapping[str, FinalAnswer],
    cases: Mapping[str, CaseFacts],
    lesions: Mapping[str, Sequence[_Lesion]],
) -> tuple[Read, ...]:
    marking = next((question.id for question in protocol.questions if question.kind == "marks"), "")
    reads = []
    for presentation, reader, modality, case_id, repeat, position in study.rows(
        _SCORED_PRESENTATIONS
    ):
        if (answer := standing.get(presentation)) is None:
            continue
        response = answer.response
        reads.append(
            Read(
                reader=reader,
                modality=modality,
                case=cases[case_id].number,
                repeat=repeat,
                position=position,
                answers=response.answers,
                rating=protocol.rating(response.answers),
                decision=protocol.decision(response.answers),
                marks=_scored_marks(response.answers.get(marking, ()), lesions[case_id]),
                cannot_assess=response.cannot_assess,
                recognised=response.recognised,
                seconds=answer.seconds,
                versions=answer.versions,
                conflicting=answer.conflicting,
                recorded_at=answer.first_at,
            )
        )
    return tuple(reads)


def _scored_marks(
    marks: Sequence[Mapping[str, Any]], lesions: Sequence[_Lesion]
) -> tuple[ScoredMark, ...]:
    """A lesion keeps its highest-rated mark; further marks on it are neither hits nor false."""
    false_marks, hits = [], dict[int, float]()
    for mark in marks:
        holding = [lesion for lesion in lesions if lesion.holds(mark)]
        if holding:
            number = min(holding, key=lambda lesion: lesion.distance(mark)).number
            hits[number] = max(mark["rating"], hits.get(number, -math.inf))
        else:
            false_marks.append(ScoredMark(0, mark["rating"]))
    return (*false_marks, *(ScoredMark(*hit) for hit in sorted(hits.items())))


def _combined(hashes: list[str]) -> str:
    return hashlib.sha256("".join(sorted(hashes)).encode()).hexdigest()
