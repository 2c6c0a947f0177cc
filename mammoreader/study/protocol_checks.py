"""The rules a protocol must keep beyond its types. Each problem names its key."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields

from msgspec import ValidationError

from mammoreader.errors import UserError
from mammoreader.imaging.harmonise_options import Harmonising
from mammoreader.study.endpoint import EndpointQuestion
from mammoreader.study.inclusion import Rule
from mammoreader.study.measures import CHANCE, MODEL, OF_MARKS, WITHOUT_TRUTH
from mammoreader.study.protocol import Protocol
from mammoreader.study.questions import Question
from mammoreader.tables.words import class_name, word_key

RESERVED_KEYS = {"X": "cannot assess", "P": "pause", "I": "invert", "F": "fit", "T": "type a note"}
RESERVED_KEYS |= {"K": "I recognise this image", "O": "show or hide findings"}


def problems(protocol: Protocol) -> Iterator[str]:
    if repeated := _repeated(reader.casefold() for reader in protocol.readers):
        yield f"readers: {repeated!r} is listed twice"
    if protocol.readers and protocol.reading.groups > len(protocol.readers):
        yield "reading.groups: there are more groups than readers"
    if protocol.reading.require_steps and protocol.reading.time_limit_s:
        yield "reading.require_steps: the time limit could hide a case before its steps are seen"
    design, cases = protocol.study_design, protocol.cases
    if design.has_arms and not (cases.real_count and cases.synthetic_count):
        yield "cases: real_count and synthetic_count must each be at least 1"
    if design.is_paired and cases.real_count != cases.synthetic_count:
        yield "cases: forced choice pairs the arms, so real_count must equal synthetic_count"
    if "real" in cases.synthetic:
        yield "cases.synthetic: a generator cannot be named 'real'"
    if both := set(map(word_key, cases.positive)) & set(map(word_key, cases.negative)):
        yield f"cases.negative: {min(both)!r} is in cases.positive too"
    if repeated := _repeated(question.id for question in protocol.questions):
        yield f"questions: the id {repeated!r} is used twice"
    if not any(question.required and not question.only_if for question in protocol.questions):
        yield "questions: one must always be required, or a stray Enter would pass a case"
    if sum(question.kind == "marks" for question in protocol.questions) > 1:
        yield "questions: only one question can take marks"
    yield from _list_problems(protocol.questions)
    yield from _breast_problems(protocol)
    yield from _choosing_problems(protocol)
    yield from _harmonising_problems(protocol)
    yield from _modality_problems(protocol)
    named = {name: each for each in protocol.questions for name in (each.id, each.stem)}
    yield from _endpoint_problems(protocol, named)


def _list_problems(questions: Sequence[Question], of_mark: bool = False) -> Iterator[str]:
    earlier: dict[str, Question] = {}
    for question in questions:
        found = (*_question_problems(question, earlier), *_mark_problems(question, of_mark))
        yield from (f"questions.{question.id}.{problem}" for problem in found)
        earlier[question.id] = question


def _mark_problems(question: Question, of_mark: bool) -> Iterator[str]:
    is_marks = question.kind == "marks"
    if question.breast and (is_marks or of_mark):
        yield "breast: a mark already lies in one breast"
    if is_marks and of_mark:
        yield "kind: a question about a mark cannot take marks"
    elif is_marks:
        if repeated := _repeated(["rating", *(own.id for own in question.questions)]):
            yield f"questions: the id {repeated!r} is taken"
        for own in question.questions:
            if unknown := set(own.shapes) - set(question.shapes or ["point"]):
                yield f"questions.{own.id}.shapes: readers are not offered {min(unknown)!r}"
        yield from _list_problems(question.questions, of_mark=True)
    elif question.questions or not question.rated or (question.shapes and not of_mark):
        yield "kind: only a marks question has shapes, rated and questions"


def _breast_problems(protocol: Protocol) -> Iterator[str]:
    endpoint, paired = protocol.endpoint, {each.stem for each in protocol.questions if each.breast}
    if paired and protocol.study_design.has_arms:
        yield f"questions.{min(paired)}.breast: only a diagnostic study has exams of two breasts"
    if endpoint.confidence and (endpoint.confidence in paired) != (endpoint.decision in paired):
        yield "endpoint.confidence: ask it and the decision both for each breast, or neither"
    if both := paired & {each.id for each in protocol.questions}:
        yield f"questions: the id {min(both)!r} is used twice"


def _question_problems(question: Question, earlier: dict[str, Question]) -> Iterator[str]:
    has_options = question.kind in ("choice", "multiple", "scale")
    if has_options and len(question.options) < 2:
        yield "options: give at least two"
    if question.options and not has_options:
        yield f"options: a {question.kind} question takes none"
    if repeated := _repeated(question.labels) or _repeated(filter(None, question.keys)):
        yield f"options: {repeated!r} is used twice"
    for key in RESERVED_KEYS.keys() & question.keys:
        yield f"options: the key {key} is taken by '{RESERVED_KEYS[key]}'"
    if not question.minimum < question.maximum:
        yield "maximum: must be above minimum"
    if question.kind == "marks" and question.required:
        yield "required: must be false, since a normal case has nothing to mark"
    if _ranks_birads_zero(question):
        yield (
            "options: BI-RADS 0 is not a level of suspicion and cannot be ranked. "
            "Leave it out, or give a score to every option but it"
        )
    if condition := question.only_if:
        parent = earlier.get(condition.question)
        if parent is None:
            yield f"only_if: {condition.question!r} is not an earlier question"
        elif unknown := set(condition.answers) - set(parent.labels):
            yield f"only_if: {min(unknown)!r} is not an option of {parent.id}"


def _ranks_birads_zero(question: Question) -> bool:
    if not re.search(r"bi.?rads", f"{question.id} {question.text}", re.IGNORECASE):
        return False
    if question.kind == "number":
        return question.minimum <= 0
    zeros = [label for label in question.labels if re.match(r"(bi.?rads\s*)?0\b", label, re.I)]
    return any(question.score(label) is not None for label in zeros)


def _choosing_problems(protocol: Protocol) -> Iterator[str]:
    cases = protocol.cases
    for key in ("stratify", "match_by", "clinical"):
        if protocol.study_design.has_arms and getattr(cases, key):
            yield f"cases.{key}: only a diagnostic study takes this"
    drawn = sum(cases.sample.values())
    if protocol.study_design.has_arms and cases.sample and drawn != cases.real_count:
        yield f"cases.sample: it adds up to {drawn}, but cases.real_count is {cases.real_count}"
    for key in ("stratify", "match_by"):
        if getattr(cases, key) and not cases.sample:
            yield f"cases.{key}: say in cases.sample how many cases to draw"
    if cases.match_by and cases.sample and sum(map(bool, cases.sample.values())) < 2:
        yield "cases.match_by: cases.sample needs two truth words to match"
    if repeated := _repeated(map(class_name, cases.sample)):
        yield f"cases.sample: {repeated!r} is given twice"
    for text in cases.include:
        try:
            Rule.parse(text)
        except UserError as error:
            yield f"cases.include: {error}"


def _harmonising_problems(protocol: Protocol) -> Iterator[str]:
    if unknown := protocol.harmonise.keys() - {field.name for field in fields(Harmonising)}:
        yield f"harmonise: unknown key `{min(unknown)}`"
    try:
        protocol.harmonising()
    except (ValidationError, UserError) as error:
        yield f"harmonise: {str(error).replace('$.', '').removesuffix('.')}"


def _modality_problems(protocol: Protocol) -> Iterator[str]:
    names = [modality.name for modality in protocol.modalities]
    if repeated := _repeated(name.casefold() for name in names):
        yield f"modalities: the name {repeated!r} is used twice"
    if protocol.study_design.has_arms and (
        len(names) > 1 or protocol.modalities[0].findings != "none"
    ):
        yield f"modalities: a {protocol.design} study has one modality, without findings"
    for index, modality in enumerate(protocol.modalities):
        if modality.follows and [modality.follows] != names[:index][-1:]:
            yield f"modalities.{modality.name}.follows: must name the modality listed just before"


def _endpoint_problems(protocol: Protocol, questions: dict[str, Question]) -> Iterator[str]:
    endpoint = protocol.endpoint
    kinds = {
        "rating": ("choice", "scale", "number"),
        "decision": ("choice",),
        "confidence": ("scale",),
    }
    for key, allowed in kinds.items():
        if not (identifier := getattr(endpoint, key)):
            continue
        question = questions.get(identifier)
        if question is None or question.kind not in allowed:
            yield f"endpoint.{key}: {identifier!r} is not a {' or '.join(allowed)} question"
        elif question.options and len(set(map(question.score, question.labels)) - {None}) < 2:
            yield f"endpoint.{key}: the options of {identifier} need at least two different scores"
        elif key == "decision" and {option.score for option in question.options} - {0, 1, None}:
            yield f"endpoint.decision: score the options of {identifier} 1 (positive) or 0"
    for place, asked in endpoint.questions():
        for key, fault in (*asked.faults(), *_measure_problems(protocol, asked)):
            own = place if hasattr(EndpointQuestion(), key) else "endpoint"
            yield f"{own}.{key}: {fault}"
    if (endpoint.prevalence or endpoint.double_reading) and not endpoint.decision:
        yield "endpoint.decision: a prevalence and double reading need a yes-or-no question"
    if (endpoint.prevalence or endpoint.double_reading) and protocol.study_design.has_arms:
        yield "endpoint: a prevalence and double reading are for a diagnostic design"


def _measure_problems(protocol: Protocol, asked: EndpointQuestion) -> Iterator[tuple[str, str]]:
    endpoint, design, measure = protocol.endpoint, protocol.study_design, asked.measure
    if asked.of_decisions and not endpoint.decision:
        yield "decision", f"{measure} needs a yes-or-no question"
    if measure in OF_MARKS:
        if not any(each.kind == "marks" and each.rated for each in protocol.questions):
            yield "measure", f"{measure} needs a question that takes marks, and rates them"
    elif not (endpoint.rating or endpoint.decision or endpoint.measure in OF_MARKS):
        yield "rating", "name the question that is analysed"
    if not design.hides_truth and measure not in WITHOUT_TRUTH:
        yield "measure", "a panel review has no truth, so choose mean or agreement"
    if design.has_arms and measure in OF_MARKS:
        yield "measure", f"{measure} needs the lesions of a diagnostic design"
    if asked.fit != "empirical" and not (endpoint.rating or endpoint.confidence):
        yield "fit", "a curve is fitted to a rating, and not to a yes-or-no decision alone"
    names = {modality.name for modality in protocol.modalities}
    aided = any(modality.findings != "none" for modality in protocol.modalities)
    known = names | {MODEL} if aided else names
    if (len(names) > 1 or asked.compare) and (
        len(asked.compare) != 2 or len(known.intersection(asked.compare)) != 2
    ):
        yield "compare", "name two of the modalities, the new one first"
    elif MODEL in set(asked.compare) - names:
        if measure in (*OF_MARKS, *WITHOUT_TRUTH):
            yield "compare", f"the model alone has a score for each case, and so no {measure}"
        if asked.of_decisions and endpoint.model_threshold is None:
            yield "model_threshold", "give the model's lowest score that counts as positive"
    untestable = asked.stated_null is None and measure not in CHANCE and not asked.compare
    if untestable and asked.hypothesis != "difference":
        yield "null", f"give the value that {measure} is tested against"


def _repeated(values: Iterable[str]) -> str | None:
    return next((value for value, count in Counter(values).items() if count > 1), None)
