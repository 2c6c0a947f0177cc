"""A study's results as arrays, and its protocol's endpoint as a plan."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mammoreader.analysis.breasts import by_breast
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.phrases import counted
from mammoreader.stats.marks import Mark, Marks
from mammoreader.stats.ratings import Ratings
from mammoreader.study.endpoint import EndpointQuestion
from mammoreader.study.protocol import Protocol
from mammoreader.study.results import CaseFacts, Read, StudyResults

_TRAITS = {"years": "years of experience", "mammograms_a_year": "mammograms a year", "role": "role"}


def study_data(study: StudyResults) -> ReaderData:
    protocol = study.protocol
    cases = sorted((case for case in study.cases if not case.withdrawn), key=lambda c: c.number)
    modalities = [modality.name for modality in protocol.modalities]
    readers = [reader.name for reader in study.readers if not reader.withdrawn]
    reads = [read for read in study.reads if not read.repeat]
    patients = np.array([case.patient for case in cases], dtype=np.intp)
    empty = Ratings(
        tuple(modalities),
        tuple(readers),
        tuple(str(case.number) for case in cases),
        np.array([case.truth == 1 for case in cases], dtype=bool),
        np.full((len(modalities), len(readers), len(cases)), np.nan),
        patients if len(set(patients)) < len(cases) else None,
    )
    cells = (
        _places(modalities, [read.modality for read in reads]),
        _places(readers, [read.reader for read in reads]),
        _places([case.number for case in cases], [read.case for read in reads]),
    )

    def filled(values: Sequence[float | None]) -> Ratings:
        array = empty.values.copy()
        array[cells] = np.array(values, dtype=float)
        return empty.with_values(array)

    def assessed(values: Sequence[float | None]) -> Ratings:
        pairs = zip(reads, values, strict=True)
        return filled([None if read.cannot_assess else value for read, value in pairs])

    covariates = dict.fromkeys(name for case in cases for name in case.covariates)
    models = dict.fromkeys(name for case in cases for name in case.model_scores)
    has_decision = bool(protocol.endpoint.decision)
    marks = _marks(protocol, cases, [read for read in reads if not read.cannot_assess], empty)
    seconds = whole_seconds(study)
    notes = []
    if marks and (unlocated := sum(case.truth == 1 and not case.lesions for case in cases)):
        notes.append(
            f"The analysis of marks leaves out {counted(unlocated, 'positive case')} whose "
            "lesions are not located."
        )
    if not protocol.study_design.has_arms and (
        seen := sum(case.seen_in_training for case in cases)
    ):
        notes.append(
            f"The model had been trained on {seen} of the {len(cases)} cases, which flatters it."
        )
    data = ReaderData(
        protocol.title,
        filled([rating_of(read, protocol) for read in reads]),
        np.array([case.truth is not None for case in cases], dtype=bool),
        decisions=assessed([read.decision for read in reads]) if has_decision else None,
        seconds=assessed([seconds[read.reader, read.modality, read.case, 0] for read in reads]),
        marks=marks,
        covariates={name: [_covariate(case, name) for case in cases] for name in covariates},
        model_scores={
            name: np.array([case.model_scores.get(name, np.nan) for case in cases])
            for name in models
        },
        design=protocol.study_design,
        study=study,
        hashes=study.hashes,
        notes=notes,
        declined=filled([read.cannot_assess for read in reads]),
        traits={
            trait: {each.name: _text(getattr(each.experience, key)) for each in study.readers}
            for key, trait in _TRAITS.items()
        },
        rated_by_marks=not (protocol.endpoint.rating or has_decision),
    )
    return replace(data, breasts=by_breast(data, study)) if protocol.rates_breasts else data


def study_plan(protocol: Protocol) -> AnalysisPlan:
    endpoint = protocol.endpoint
    shared = ("alpha", "test", "scale", "model_threshold", "prevalence", "double_reading")
    return AnalysisPlan(
        **_question(endpoint),
        **{
            name: getattr(endpoint, name)
            for name in (*shared, "triage", "experience_years", "unit")
        },
        also=tuple(map(_question, endpoint.also)),
        then=tuple(map(_question, endpoint.then)),
    )


def _question(asked: EndpointQuestion) -> dict[str, Any]:
    names = ("measure", "hypothesis", "specificity", "sensitivity", "fit")
    keys = {name: getattr(asked, name) for name in names}
    keys |= {"margin": asked.margin or None, "null": asked.stated_null}
    return keys | ({"compare": asked.compare} if asked.compare else {})


def whole_seconds(study: StudyResults) -> dict[tuple[str, str, int, int], float]:
    """By reader, modality, case and repeat. A second look counts with the look before it."""
    own = {
        (each.reader, each.modality, each.case, each.repeat): each.seconds for each in study.reads
    }
    for modality in (each for each in study.protocol.modalities if each.follows):
        for reader, name, case, repeat in own:
            if name == modality.name:
                own[reader, name, case, repeat] += own.get(
                    (reader, modality.follows, case, repeat), 0
                )
    return own


def rating_of(read: Read, protocol: Protocol) -> float | None:
    """The read's rating. A protocol that rates by marks alone uses the highest mark."""
    if read.cannot_assess:
        return None
    if protocol.endpoint.rating or protocol.endpoint.decision:
        return read.rating
    floors = [question.minimum - 1 for question in protocol.questions if question.kind == "marks"]
    return max((mark.rating for mark in read.marks), default=floors[0] if floors else None)


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _covariate(case: CaseFacts, name: str) -> str:
    text = case.covariates.get(name, "")
    return "" if (name, text) == ("generator", "real") else text


def _places(names: Sequence[object], wanted: Sequence[object]) -> list[int]:
    places = {name: place for place, name in enumerate(names)}
    return [places[name] for name in wanted]


def _marks(
    protocol: Protocol, cases: Sequence[CaseFacts], reads: Sequence[Read], axes: Ratings
) -> Marks | None:
    """A case with no truth, or a positive one whose lesions are not located, counts as unread."""
    asked = any(question.kind == "marks" for question in protocol.questions)
    located = {case.number for case in cases if case.truth == 0 or (case.truth and case.lesions)}
    reads = [read for read in reads if read.case in located]
    if not (asked and reads and any(case.truth and case.lesions for case in cases)):
        return None
    lesions = {
        str(case.number): {str(n + 1): 0.0 for n in range(case.lesions if case.truth else 0)}
        for case in cases
    }
    marks = []
    for read in reads:
        case = str(read.case)
        for mark in read.marks:
            lesion = str(mark.lesion) if str(mark.lesion) in lesions[case] else None
            marks.append(Mark(read.reader, read.modality, case, lesion, mark.rating))
    scored = Marks.from_marks(
        lesions,
        marks,
        [(read.reader, read.modality, str(read.case)) for read in reads],
        readers=axes.readers,
        modalities=axes.modalities,
    )
    return replace(scored, false_marks=replace(scored.false_marks, patients=axes.patients))
