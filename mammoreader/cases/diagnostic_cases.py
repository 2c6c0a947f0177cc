"""The cases of a diagnostic study: what the headers and the table tell of them, then the draft."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from mammoreader.cases.case_content import case_content
from mammoreader.cases.exam_cases import (
    ExamCase,
    Meanings,
    check_set_aside,
    covariates_of,
    group_cases,
    names_modalities,
    read_truth,
    unit_of,
)
from mammoreader.cases.model_aids import aid_weights, with_findings_settled
from mammoreader.collection.account import Account
from mammoreader.collection.reading import read_collection
from mammoreader.errors import UserError
from mammoreader.progress import Progress
from mammoreader.study.build_record import Build
from mammoreader.study.drafts import DraftCase, DraftStudy
from mammoreader.study.protocol import MAX_CASES, Protocol
from mammoreader.study.schedule import draw

_TRUTHS_NEEDED = {"sensitivity": {1}, "specificity": {0}, "auc": {0, 1}, "wafroc": {0, 1}}


@dataclass(frozen=True)
class ExamCases:
    """`protocol` says where each modality's findings will come from."""

    protocol: Protocol
    cases: Sequence[ExamCase]
    meanings: Meanings
    account: Account

    @property
    def unlocated(self) -> list[ExamCase]:
        """The positive cases in which no mark could be a hit."""
        return [case for case in self.cases if case.truth and not case.is_located]


def read_exam_cases(protocol: Protocol, progress: Progress) -> ExamCases:
    settings = protocol.cases
    if not settings.source:
        raise UserError("cases.source: name a case table, or a folder of images.")
    collection = read_collection(
        settings.source,
        class_folders=bool(settings.positive),
        covariates=settings.covariates,
        progress=progress,
    )
    protocol = with_findings_settled(protocol, collection)
    collection.require("file", "mask", "truth", "x", "frame", "spacing")
    meanings = read_truth(collection.images, protocol)
    cases = group_cases(collection.images, meanings, protocol)
    check_set_aside(collection.set_aside, cases, protocol)
    if not 0 < len(cases) <= MAX_CASES:
        raise UserError(
            f"{settings.source} gives {len(cases):,} cases; a study has 1 to {MAX_CASES:,}."
        )
    in_use = {
        "findings": protocol.shows_own_findings,
        "score": protocol.shows_own_findings,
        "modality": names_modalities(collection.images, protocol),
        "truth": bool(meanings),
        "split": False,
        "made from": False,
    }
    account = collection.account
    idle = [column for column in account.columns if not in_use.get(column, True)]
    account = replace(account, unused_columns=(*idle, *account.unused_columns))
    found = ExamCases(protocol, _with_warm_up(cases, protocol), meanings, account)
    _check_endpoint(found)
    return found


def draft_diagnostic_study(found: ExamCases) -> DraftStudy:
    protocol, left_out = found.protocol, found.account.left_out
    build = Build(
        weights=aid_weights(protocol),
        images_found=found.account.images + len(left_out),
        images_unusable=len(left_out),
        unit=unit_of(found.cases),
        cases_with_priors=sum(case.has_priors for case in found.cases),
    )
    return DraftStudy([_draft(case, found) for case in found.cases], build, left_out=left_out)


def _draft(case: ExamCase, found: ExamCases) -> DraftCase:
    names = found.protocol.study_design.class_names
    sources = [image.source for image in case.images]
    return DraftCase(
        key=case.key,
        content=partial(case_content, case, found.meanings, found.protocol),
        truth=case.truth,
        patient=case.patient,
        name=case.name,
        covariates=covariates_of(case, found.meanings),
        warm_up=case.warm_up,
        feedback="" if case.truth is None else f"That case was {names[case.truth]}.",
        pixel_count=sum(each.shape[0] * each.shape[1] * each.frames for each in sources),
    )


def _with_warm_up(cases: list[ExamCase], protocol: Protocol) -> list[ExamCase]:
    """Unless the table names the warm-up cases, draw them from each truth in turn."""
    count = protocol.reading.warm_up
    if not count or any(case.warm_up for case in cases):
        return cases
    if count >= len(cases):
        raise UserError(f"reading.warm_up: {count} would leave none of the {len(cases)} cases.")
    turns: Counter[int | None] = Counter()
    ranked = []
    for case in sorted(cases, key=lambda case: draw(protocol.seed, "warm-up", case.key)):
        turns[case.truth] += 1
        ranked.append((turns[case.truth], case))
    ranked.sort(key=lambda entry: entry[0])
    return [replace(case, warm_up=place < count) for place, (_, case) in enumerate(ranked)]


def _check_endpoint(found: ExamCases) -> None:
    """Fail now, rather than after the readers have given their time."""
    measure, source = found.protocol.endpoint.measure, found.protocol.cases.source
    present = {case.truth for case in found.cases if not case.warm_up}
    if missing := _TRUTHS_NEEDED.get(measure, set()) - present:
        kind = found.protocol.study_design.class_names[min(missing)]
        raise UserError(f"{source} has no {kind} case, so {measure} cannot be measured.")
    if measure == "wafroc" and (unlocated := found.unlocated):
        raise UserError(f"{source}: wafroc needs a mask or circle in case {unlocated[0].name}.")
