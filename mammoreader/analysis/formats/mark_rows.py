"""A study's marks as rows to export: each with its image, frame and geometry."""

from collections.abc import Iterator
from itertools import zip_longest

import msgspec

from mammoreader.analysis.formats.read_rows import ReadRows
from mammoreader.stats.ratings import whole
from mammoreader.study.marks import Mark, marks_of
from mammoreader.study.results import Read, StudyResults

_COLUMNS = {
    "reader": "The reader",
    "modality": "The reading condition",
    "case": "The case",
    "slot": "The image within the case, from 0",
    "frame": "The frame within a tomosynthesis stack, from 0",
    "x": "The column of the mark’s centre, in the stored image; 0 is the first pixel’s centre",
    "y": "The row of the mark’s centre",
    "rating": "The mark’s rating",
    "truth": "The case’s truth",
    "lesion": "The lesion that the mark hits, from 1; 0 for none",
    "link": "Marks of one read that share a number above 0 are one finding",
    "kind": "point, circle, box, line, outline or mask",
    "shape": "The whole geometry as JSON: its points as [x, y], and a circle’s radius",
    "repeat": "1 for a hidden second showing",
    "round": "0 for the main reading, or the round of arbitration or consensus",
}


def mark_rows(study: StudyResults) -> ReadRows:
    asked = {
        each.id: each
        for question in study.protocol.questions
        for each in question.questions
        if question.kind == "marks"
    }
    own = {f"mark_{name}" if name in _COLUMNS else name: each.text for name, each in asked.items()}
    truths = {case.number: case.truth for case in study.cases}
    rounds = [(0, study.reads), *((each.number, each.reads) for each in study.rounds)]
    rows = [
        [
            *(read.reader, read.modality, read.case, mark.shape.slot, mark.shape.frame),
            *mark.shape.centre,
            None if mark.rating is None else whole(mark.rating),
            *(truths[read.case], lesion, mark.link, mark.shape.kind),
            *(msgspec.json.encode(mark.shape).decode(), read.repeat, number),
            *(_cell(mark.answers.get(name)) for name in asked),
        ]
        for number, reads in rounds
        for read in sorted(reads, key=lambda read: read.case)
        for mark, lesion in _marks(study, read)
    ]
    return ReadRows({**_COLUMNS, **own}, rows)


def _marks(study: StudyResults, read: Read) -> Iterator[tuple[Mark, int | None]]:
    for question in study.protocol.questions:
        if question.kind == "marks" and (marks := marks_of(read.answers.get(question.id))):
            yield from zip_longest(marks, read.hits)


def _cell(answer: object) -> object:
    return "; ".join(answer) if isinstance(answer, list) else answer
