"""A study's results as the tables of a data-sharing bundle, and back.

Only what is listed here is shared: no free text, no time of day, and no mark's coordinates.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from mammoreader.analysis.formats.read_rows import UNSEEN_MEANING
from mammoreader.analysis.study_data import rating_of
from mammoreader.study.notes import Experience
from mammoreader.study.protocol import Protocol
from mammoreader.study.questions import BREASTS, Question
from mammoreader.study.results import CaseFacts, Read, ReaderStatus, ScoredMark, StudyResults

Row = Mapping[str, str]
_ASKED, _COVARIATE, _SCORE, _BREAST = "question_", "case_", "model_score_", "truth_"


class BundleTable(NamedTuple):
    """`columns` gives each column's meaning."""

    columns: Mapping[str, str]
    rows: Sequence[Mapping[str, object]]


_WHICH_READ = {
    "reader": "The reader’s pseudonym",
    "modality": "The reading condition",
    "case": "The case’s number",
}
_WHICH_SHOWING = {
    "round": "0 for the main reading; from 1, a round of arbitration or consensus",
    "repeat": "1 for a hidden second showing",
}
_PATIENT = {"patient": "Cases with the same number come from one patient"}
_OF_READ = {
    "seconds": "Time on this look at the case, without pauses",
    "position": "The read’s place in the reader’s order",
    "cannot_assess": "1 if the reader could not assess the case",
    "recognised": "1 if the reader recognised the image",
    "versions": "How many times the answer was recorded",
    "revised": "1 if the reader corrected the answer",
    "conflicting": "1 if it was answered in two copies; the earlier answer counts",
}
_OF_CASE = {
    "lesions": "How many located lesions the case has",
    "seen_in_training": "1 if the generator, or the model that aids, was trained on the case",
    "has_priors": "1 if earlier exams were shown with the case",
    "text_blacked_out": "1 if burned-in text over a breast was blacked out",
    "withdrawn": "1 if the case was withdrawn, with its reads",
}
_OF_READER = {
    "done": "Cases read",
    "total": "Cases to read",
    "seconds": "Total reading time",
    "withdrawn": "1 if the reader was withdrawn, with their reads",
    "display_check": "The result of the display check",
}
_EXPERIENCE = {
    "years": "Years of reading mammograms",
    "mammograms_a_year": "Mammograms read in a year",
    "role": "The reader’s role",
}


def to_tables(study: StudyResults) -> dict[str, BundleTable]:
    reads = [(0, read) for read in study.reads]
    reads += [(each.number, read) for each in study.rounds for read in each.reads]
    first = [pair for pair in reads if not (pair[0] or pair[1].repeat)]
    later = [pair for pair in reads if pair[0] or pair[1].repeat]
    return {
        "reads": _reads(study, first, {}),
        "later_reads": _reads(study, later, _WHICH_SHOWING),
        "marks": _marks(reads),
        "cases": _cases(study),
        "readers": _readers(study),
    }


def _reads(
    study: StudyResults, reads: Sequence[tuple[int, Read]], showing: Mapping[str, str]
) -> BundleTable:
    protocol, cases = study.protocol, {case.number: case for case in study.cases}
    columns = {
        **_WHICH_READ,
        "truth": f"{protocol.study_design.truth_meaning}; as in cases.csv",
        "rating": "The score that is analysed; higher is nearer truth 1",
        **(
            {"answer": "The yes-or-no decision, coded as truth is"}
            if protocol.endpoint.decision
            else {}
        ),
        **showing,
        **_PATIENT,
        **_OF_READ,
        "unseen_steps": UNSEEN_MEANING,
        "day": "When the answer was recorded (UTC)",
        **{_ASKED + each.id: _meaning(each) for each in _shared(protocol)},
    }
    rows = [
        {
            **{name: getattr(read, name) for name in (*_WHICH_READ, *_OF_READ, "repeat")},
            "truth": cases[read.case].truth,
            "rating": rating_of(read, protocol),
            "answer": read.decision,
            "round": in_round,
            "patient": cases[read.case].patient,
            "unseen_steps": "; ".join(read.unseen_steps),
            "day": read.recorded_at[:10],
            **{
                _ASKED + name: json.dumps(given, ensure_ascii=False)
                if isinstance(given, list)
                else given
                for name, given in read.answers.items()
            },
        }
        for in_round, read in reads
    ]
    return BundleTable(columns, rows)


def _marks(reads: Sequence[tuple[int, Read]]) -> BundleTable:
    columns = {
        **_WHICH_READ,
        **_WHICH_SHOWING,
        "lesion": "The lesion that the mark hit, from 1 within the case; 0 for a false mark",
        "rating": "The mark’s rating",
    }
    rows = [
        {
            **{name: getattr(read, name) for name in (*_WHICH_READ, "repeat")},
            **{"round": in_round, "lesion": mark.lesion, "rating": mark.rating},
        }
        for in_round, read in reads
        for mark in read.marks
    ]
    return BundleTable(columns, rows)


def _cases(study: StudyResults) -> BundleTable:
    columns = {"case": _WHICH_READ["case"], "truth": study.protocol.study_design.truth_meaning}
    columns |= _PATIENT | _OF_CASE
    if study.protocol.rates_breasts:
        columns |= {
            _BREAST + side: f"The truth of the {word} breast" for side, word in BREASTS.items()
        }
    rows = []
    for case in study.cases:
        columns |= {_COVARIATE + name: f"The case’s {name}" for name in case.covariates}
        columns |= {
            _SCORE + name: f"The score of the model of “{name}”" for name in case.model_scores
        }
        rows.append(
            {
                **vars(case),
                "case": case.number,
                **{_BREAST + side: truth for side, truth in case.breasts.items()},
                **{_COVARIATE + name: text for name, text in case.covariates.items()},
                **{_SCORE + name: score for name, score in case.model_scores.items()},
            }
        )
    return BundleTable(columns, rows)


def _readers(study: StudyResults) -> BundleTable:
    rows = [
        {**vars(each), "reader": each.name, **msgspec.structs.asdict(each.experience)}
        for each in study.readers
    ]
    return BundleTable({"reader": _WHICH_READ["reader"], **_OF_READER, **_EXPERIENCE}, rows)


def _shared(protocol: Protocol) -> list[Question]:
    return [question for question in protocol.questions if question.kind not in ("text", "marks")]


def _meaning(question: Question) -> str:
    if question.kind == "number":
        return f"{question.text}: {question.minimum:g} to {question.maximum:g}"
    some = "a JSON list of some of " * (question.kind == "multiple")
    return f"{question.text}: {some}{'; '.join(question.labels)}"


def reads_from(tables: Mapping[str, Sequence[Row]], protocol: Protocol) -> dict[int, list[Read]]:
    """By round, where 0 is the main reading."""

    def key(row: Row) -> tuple[str, ...]:
        return *(row[name] for name in _WHICH_READ), *(
            row.get(name, "0") for name in _WHICH_SHOWING
        )

    marks = defaultdict(list)
    for row in tables["marks"]:
        marks[key(row)].append(_record(ScoredMark, row, ("lesion", "rating")))
    rounds = defaultdict(list)
    for row in (*tables["reads"], *tables["later_reads"]):
        cells = ((each, row[_ASKED + each.id]) for each in _shared(protocol))
        read = _record(
            Read,
            row,
            (*_WHICH_READ, *_OF_READ),
            repeat=row.get("repeat", 0),
            rating=row["rating"] or None,
            decision=row.get("answer") or None,
            answers={question.id: _answer(question, cell) for question, cell in cells if cell},
            marks=marks[key(row)],
            recorded_at=row["day"],
            unseen_steps=[*filter(None, row.get("unseen_steps", "").split("; "))],
        )
        rounds[int(row.get("round", 0))].append(read)
    return rounds


def cases_from(rows: Sequence[Row]) -> tuple[CaseFacts, ...]:
    def under(prefix: str, row: Row) -> dict[str, str]:
        given = ((name, cell) for name, cell in row.items() if cell and name.startswith(prefix))
        return {name.removeprefix(prefix): cell for name, cell in given}

    return tuple(
        _record(
            CaseFacts,
            row,
            (*_PATIENT, *_OF_CASE),
            number=row["case"],
            truth=row["truth"] or None,
            breasts=under(_BREAST, row),
            covariates=under(_COVARIATE, row),
            model_scores=under(_SCORE, row),
        )
        for row in rows
    )


def readers_from(rows: Sequence[Row]) -> tuple[ReaderStatus, ...]:
    return tuple(
        _record(
            ReaderStatus,
            row,
            _OF_READER,
            name=row["reader"],
            experience=_record(Experience, row, _EXPERIENCE),
        )
        for row in rows
    )


def _answer(question: Question, cell: str) -> object:
    given = json.loads(cell) if question.kind in ("number", "multiple") else cell
    if not question.accepts(given):
        raise ValueError(f"{cell!r} is no answer to “{question.text}”")
    return given


def _record(kind: type, row: Row, names: Iterable[str], **more: object) -> Any:
    return msgspec.convert(
        {name: row[name] for name in names if row[name]} | more, kind, strict=False
    )
