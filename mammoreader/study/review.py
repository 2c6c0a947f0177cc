"""A study case by case: the truth beside each read, and the cases that deserve a second look."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from mammoreader.errors import UserError
from mammoreader.study.answer_words import response_words
from mammoreader.study.drafts import Lesion
from mammoreader.study.protocol import Protocol
from mammoreader.study.responses import Response
from mammoreader.study.results import CaseFacts, Read, StudyResults
from mammoreader.study.scoring import collect_results
from mammoreader.study.study_file import StudyFile
from mammoreader.study.thresholds import decided_at
from mammoreader.study.truth import case_truths
from mammoreader.study.verdicts import case_verdicts, modality_named

Remark = Literal["missed", "false-alarm", "changed"]
FILTERS = {
    "missed": "Missed",
    "false-alarm": "False alarms",
    "disputed": "Disputed",
    "changed": "Changed after the model",
    "positive": "Positive",
    "negative": "Negative",
    "no-lesion": "Positive, with no lesion drawn",
    "corrected": "Truth corrected",
}
_REMARK_WORDS = {"false-alarm": "false alarm", "changed": "changed after the model"}


class ReviewedRead(NamedTuple):
    """`stage` is empty in the main reading, and otherwise names the round."""

    read: Read
    words: str
    remarks: tuple[Remark, ...] = ()
    stage: str = ""

    @property
    def outcome(self) -> str:
        return ", ".join(_REMARK_WORDS.get(each, each) for each in self.remarks)


@dataclass(frozen=True)
class ReviewedCase:
    facts: CaseFacts
    truth_word: str
    lesions: tuple[Lesion, ...]
    reads: tuple[ReviewedRead, ...]
    disputed_in: tuple[str, ...]
    """The modalities in which the readers of the main reading differed."""
    corrected: bool

    @property
    def number(self) -> int:
        return self.facts.number

    def readers_who(self, remark: str) -> list[str]:
        own = (each for each in self.reads if remark in each.remarks and not each.stage)
        return list(dict.fromkeys(each.read.reader for each in own))

    def narrowed(self, readers: Collection[str] | None, modality: str | None) -> "ReviewedCase":
        """With only these readers' reads in this modality. None stands for all."""
        reads = tuple(
            each
            for each in self.reads
            if (readers is None or each.read.reader in readers)
            and modality in (None, each.read.modality)
        )
        disputed = tuple(name for name in self.disputed_in if modality in (None, name))
        return replace(self, reads=reads, disputed_in=disputed)

    def passes(self, only: str) -> bool:
        truth = self.facts.truth
        holds = {
            "disputed": bool(self.disputed_in),
            "positive": truth == 1,
            "negative": truth == 0,
            "no-lesion": truth == 1 and not self.lesions,
            "corrected": self.corrected,
        }
        return holds[only] if only in holds else bool(self.readers_who(only))


@dataclass(frozen=True)
class StudyReview:
    """Whoever holds one has passed the unblinding step. Without `answers` it has no reads."""

    study: StudyFile
    results: StudyResults
    cases: Mapping[int, ReviewedCase]
    answers: bool

    @property
    def protocol(self) -> Protocol:
        return self.results.protocol

    @property
    def readers(self) -> list[str]:
        return [*(each.name for each in self.results.readers), *self.results.round_readers]

    def case(self, number: int) -> ReviewedCase:
        if number not in self.cases:
            raise UserError(
                f"{self.study.path} has no case {number} to review. "
                "Withdrawn and warm-up cases are left out."
            )
        return self.cases[number]

    def decided_at(self, threshold: float | None) -> "StudyReview":
        """With the ratings that reach a threshold as the positive decisions, if one is given."""
        if threshold is None:
            return self
        return _review(self.study, decided_at(self.results, threshold), self.answers)

    def select(
        self,
        only: str | None = None,
        reader: str | None = None,
        modality: str | None = None,
    ) -> list[ReviewedCase]:
        """Those that pass one of the `FILTERS`, with the reads of this reader and modality."""
        if only and only not in FILTERS:
            raise UserError(f"There is no filter {only!r}. Choose from {', '.join(FILTERS)}.")
        readers = [self.study.reader_named(reader)] if reader else None
        modality = modality_named(self.protocol, modality) if modality else None
        cases = (case.narrowed(readers, modality) for case in self.cases.values())
        return [
            case for case in cases if (case.reads or not reader) and (not only or case.passes(only))
        ]


def review_of(study: StudyFile, answers: bool = True) -> StudyReview:
    """The caller has passed the unblinding step."""
    results = collect_results(study)
    if not answers:
        results = replace(results, reads=(), rounds=(), before_correction=None)
    return _review(study, results, answers)


def _review(study: StudyFile, results: StudyResults, answers: bool) -> StudyReview:
    protocol, truths = results.protocol, case_truths(study)
    kept = {case.number: case for case in results.cases if not case.withdrawn}
    reads, disputed = defaultdict(list), defaultdict(list)
    for reviewed in _reviewed_reads(results, kept):
        reads[reviewed.read.case].append(reviewed)
    for modality in protocol.modalities:
        for number, verdict in case_verdicts(replace(results, rounds=()), modality.name).items():
            if verdict.value is None:
                disputed[number].append(modality.name)
    cases = {
        number: ReviewedCase(
            facts=facts,
            truth_word=_truth_word(protocol, facts.truth),
            lesions=truths[number].lesions,
            reads=tuple(reads[number]),
            disputed_in=tuple(disputed[number]),
            corrected=number in results.corrected_cases,
        )
        for number, facts in kept.items()
    }
    return StudyReview(study, results, cases, answers)


def _truth_word(protocol: Protocol, truth: int | None) -> str:
    design = protocol.study_design
    if truth is None:
        return "not known"
    if design.is_paired:
        return f"synthetic on the {design.class_names[truth]}"
    return design.class_names[truth] if design.hides_truth else "synthetic"


def _reviewed_reads(
    results: StudyResults, cases: Mapping[int, CaseFacts]
) -> Iterator[ReviewedRead]:
    protocol = results.protocol
    stages: list[tuple[str, Sequence[Read]]] = [("", results.reads)]
    stages += [(f"{each.purpose}, round {each.number}", each.reads) for each in results.rounds]
    for stage, reads in stages:
        first = {(it.reader, it.case, it.modality): it for it in reads if not it.repeat}
        for read in first.values():
            remarks = _errors(protocol, cases[read.case], read)
            unaided, at_once = _unaided(protocol, read.modality)
            before = first.get((read.reader, read.case, unaided))
            if before and _has_changed(before, read, at_once):
                remarks += ("changed",)
            response = Response(answers=dict(read.answers), cannot_assess=read.cannot_assess)
            yield ReviewedRead(read, response_words(protocol.questions, response), remarks, stage)


def _errors(protocol: Protocol, case: CaseFacts, read: Read) -> tuple[Remark, ...]:
    """By the decision, of each breast if they are rated apart, and by the marks."""
    design = protocol.study_design
    if case.truth is None or read.cannot_assess or not design.hides_truth:
        return ()
    if design.is_paired:
        return ("missed",) if read.decision not in (None, case.truth) else ()
    calls = {(case.truth, read.decision)}
    calls |= {
        (truth, protocol.decision(read.answers, side)) for side, truth in case.breasts.items()
    }
    missed, alarmed = (1, 0) in calls, (0, 1) in calls
    # Where marking is optional, to say yes and mark nothing misses no lesion.
    if read.hits or (protocol.takes_marks and not protocol.endpoint.decision):
        missed |= len(set(read.hits) - {0}) < case.lesions
    if read.hits and not protocol.endpoint.decision:
        alarmed |= case.truth == 0
    found: dict[Remark, bool] = {"missed": missed, "false-alarm": alarmed}
    return tuple(remark for remark, holds in found.items() if holds)


def _unaided(protocol: Protocol, name: str) -> tuple[str, bool]:
    """The modality that an aided one is set against, if any, and whether it is read just before."""
    modality = next(each for each in protocol.modalities if each.name == name)
    if modality.findings == "none":
        return "", False
    plain = (each.name for each in protocol.modalities if each.findings == "none")
    return modality.follows or next(plain, ""), bool(modality.follows)


def _has_changed(before: Read, after: Read, at_once: bool) -> bool:
    """Weeks apart, a rating nearly always differs, so it counts only for want of a decision."""
    if before.decision != after.decision or set(before.hits) != set(after.hits):
        return True
    return (at_once or after.decision is None) and before.rating != after.rating
