"""Reads as rows to export, with a dictionary of their columns."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mammoreader.analysis.data import ReaderData
from mammoreader.stats.ratings import whole

if TYPE_CHECKING:
    from mammoreader.study.questions import Question
    from mammoreader.study.results import Read, StudyResults


@dataclass(frozen=True)
class ReadRows:
    """`columns` gives each column's meaning. `unscored` are the repeats and unrated reads."""

    columns: Mapping[str, str]
    scored: Sequence[Sequence[object]]
    unscored: Sequence[Sequence[object]] = ()


def read_rows(data: ReaderData) -> ReadRows:
    columns = {
        "reader": "The reader",
        "modality": "The reading condition",
        "case": "The case",
        "truth": data.design.truth_meaning,
        "rating": "The score that is analysed; higher is nearer truth 1",
    }
    return _study_rows(data, data.study, columns) if data.study else _table_rows(data, columns)


def _table_rows(data: ReaderData, columns: dict[str, str]) -> ReadRows:
    ratings = data.ratings.finite()
    beside = {"answer": data.decisions, "seconds": data.seconds, "localised": data.localised}
    extras = {name: part.values[ratings.read].tolist() for name, part in beside.items() if part}
    if ratings.patients is not None:
        extras["patient"] = (ratings.patients[ratings.read.nonzero()[2]] + 1).tolist()
    for scores in data.model_scores.values():  # A table has one model at most.
        extras["model_score"] = scores[ratings.read.nonzero()[2]].tolist()
    columns |= {name: _MEANINGS[name] for name in extras}
    truth = dict(zip(ratings.cases, map(int, ratings.truth), strict=True))
    rows = [
        [reader, modality, case, truth[case], rating]
        + [None if math.isnan(value) else whole(value) for value in more]
        for (modality, reader, case, rating), *more in zip(
            ratings.entries(), *extras.values(), strict=True
        )
    ]
    return ReadRows(columns, rows)


UNSEEN_MEANING = "The hanging steps that the reader had not seen in full, parted by semicolons"
_MEANINGS = {
    "answer": "The yes-or-no decision, coded as truth is",
    "seconds": "Reading time, without pauses",
    "patient": "Cases with the same number come from one patient",
    "localised": "1 if the read points to the lesion",
    "model_score": "The model’s score for the case",
}


def _study_rows(data: ReaderData, study: "StudyResults", columns: dict[str, str]) -> ReadRows:
    from mammoreader.analysis.study_data import rating_of, whole_seconds

    protocol = study.protocol
    cases = {case.number: case for case in study.cases}
    finished = {reader.name: reader.finished for reader in study.readers}
    getters: list[Callable[[Read], object]] = []
    reserved = {*_MEANINGS, "position", "versions", "recorded_at", "reader_finished", "repeat"}
    reserved |= {"cannot_assess", "recognised", "conflicting", "seen_in_training"}
    reserved |= {"seconds_this_look", "localised", "milliseconds", "unseen_steps"}

    def add(name: str, meaning: str, getter: Callable[["Read"], object], prefix: str = "") -> None:
        while prefix and (
            name.casefold() in reserved or name.casefold() in map(str.casefold, columns)
        ):
            name = prefix + name
        columns[name] = meaning
        getters.append(getter)

    def answer_to(question: "Question") -> Callable[["Read"], object]:
        return lambda read: _answer(question, read)

    def geometry(question: "Question") -> Callable[["Read"], object]:
        return lambda read: json.dumps(marks) if (marks := read.answers.get(question.id)) else ""

    def breast_truth(side: str) -> Callable[["Read"], object]:
        return lambda read: cases[read.case].breasts.get(side)

    def covariate(name: str) -> Callable[["Read"], object]:
        return lambda read: cases[read.case].covariates.get(name)

    def model_score(name: str) -> Callable[["Read"], object]:
        return lambda read: cases[read.case].model_scores.get(name)

    if protocol.endpoint.decision:
        add("answer", _MEANINGS["answer"], lambda read: read.decision)
    if protocol.endpoint.confidence and not protocol.endpoint.rating:
        levels = len(protocol.question(protocol.endpoint.confidence).options)
        columns["rating"] += f": from 1 (surely truth 0) to {2 * levels} (surely truth 1)"
    for question in protocol.questions:
        add(question.id, _meaning(question), answer_to(question), "question_")
        if question.kind == "marks":
            meaning = "Each mark’s image (slot), frame, place and shape, as JSON"
            add(f"{question.id}_geometry", meaning, geometry(question), "question_")
    seconds = whole_seconds(study)

    def whole_time(read: "Read") -> float:
        return round(seconds[read.reader, read.modality, read.case, read.repeat], 3)

    if any(modality.follows for modality in protocol.modalities):
        add("seconds", f"{_MEANINGS['seconds']}; a second look’s includes the first", whole_time)
        add("seconds_this_look", "The time of this look alone", lambda read: round(read.seconds, 3))
    else:
        add("seconds", _MEANINGS["seconds"], whole_time)
    for side, name in (("R", "right"), ("L", "left")) if protocol.rates_breasts else ():
        add(f"truth_{name}", f"The truth of the {name} breast", breast_truth(side), "case_")
    add("patient", _MEANINGS["patient"], lambda read: cases[read.case].patient)
    for name in data.covariates:
        add(name, "A covariate of the case", covariate(name), "case_")
    for model in data.model_scores:
        name = "model_score" if len(data.model_scores) == 1 else f"model_score_{model}"
        add(name, f"The model’s score for the case, as shown in {model}", model_score(model))
    if protocol.study_design.has_arms or any(case.seen_in_training for case in cases.values()):
        meaning = "1 if the generator, or the model that aids, was trained on this case"
        add("seen_in_training", meaning, lambda read: cases[read.case].seen_in_training)
    add("position", "The read’s place in the reader’s order", lambda read: read.position)
    add("repeat", "1 for a hidden second showing", lambda read: read.repeat)
    add("cannot_assess", "1 if the reader could not assess it", lambda read: read.cannot_assess)
    add("recognised", "1 if the reader recognised the image", lambda read: read.recognised)
    add("unseen_steps", UNSEEN_MEANING, lambda read: "; ".join(read.unseen_steps))
    add("versions", "How many times the answer was recorded", lambda read: read.versions)
    add("conflicting", "1 if it was answered in two copies", lambda read: read.conflicting)
    add("reader_finished", "1 if the reader has finished", lambda read: finished[read.reader])
    add("recorded_at", "When the answer was recorded (UTC)", lambda read: read.recorded_at)

    readers = {name: place for place, name in enumerate(finished)}
    modalities = {modality.name: place for place, modality in enumerate(protocol.modalities)}
    scored: list[list[object]] = []
    unscored: list[list[object]] = []
    for read in sorted(
        study.reads, key=lambda read: (readers[read.reader], modalities[read.modality], read.case)
    ):
        rating = rating_of(read, protocol)
        row: list[object] = [read.reader, read.modality, read.case, cases[read.case].truth]
        row.append(None if rating is None else whole(rating))
        row += [int(cell) if isinstance(cell := get(read), bool) else cell for get in getters]
        (unscored if rating is None or read.repeat else scored).append(row)
    return ReadRows(columns, scored, unscored)


def _answer(question: "Question", read: "Read") -> Any:
    value = read.answers.get(question.id)
    if question.kind == "marks":
        return "; ".join(f"lesion {mark.lesion}: {mark.rating:g}" for mark in read.marks)
    if question.kind == "multiple":
        return "; ".join(value or ())
    if question.kind in ("scale", "number") and (score := question.score(value)) is not None:
        return whole(score)
    return value


def _meaning(question: "Question") -> str:
    if question.kind == "marks":
        return f"{question.text}: each mark’s lesion (0 for none) and rating"
    if question.kind == "number":
        return f"{question.text}: {question.minimum:g} to {question.maximum:g}"
    if question.kind == "scale":
        scores = ((question.score(label), label) for label in question.labels)
        codes = [label if score is None else f"{score:g} {label}" for score, label in scores]
        return f"{question.text}: {'; '.join(codes)}"
    return f"{question.text}: {'; '.join(question.labels) or 'free text'}"
