"""Grouping a diagnostic study's rows into cases, each with one truth."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from mammoreader.cases.case_content import case_content
from mammoreader.cases.case_rows import CaseRow, read_case_rows
from mammoreader.cases.model_aids import aid_makers
from mammoreader.errors import UserError
from mammoreader.progress import Progress
from mammoreader.study.drafts import DraftCase, DraftStudy
from mammoreader.study.protocol import MAX_CASES, MAX_IMAGES_A_CASE, Protocol
from mammoreader.study.schedule import draw
from mammoreader.tables.words import truth_note


def draft_diagnostic_study(protocol: Protocol, progress: Progress) -> DraftStudy:
    rows, left_out = read_case_rows(protocol, progress)
    groups = defaultdict(list)
    for row in rows:
        groups[_case_name(row, protocol)].append(row)
    if not 0 < len(groups) <= MAX_CASES:
        raise UserError(
            f"{protocol.cases.source} gives {len(groups):,} cases; a study has 1 to {MAX_CASES:,}."
        )
    makers = aid_makers(protocol, rows)
    cases = []
    for name, own in groups.items():
        _check_images(name, own, protocol)
        truth = _truth(name, own, protocol)
        covariates: dict[str, str] = {}
        for row in sorted(own, key=lambda row: (not row.prior, row.truth or 0)):
            covariates |= row.covariates
        cases.append(
            DraftCase(
                key=min(row.key for row in own),
                content=partial(case_content, own, truth, protocol, makers),
                truth=truth,
                patient=next((row.patient for row in own if row.patient), None),
                name=name,
                covariates=covariates,
                warm_up=any(row.warm_up for row in own),
                feedback=""
                if truth is None
                else f"That case was {('negative', 'positive')[truth]}.",
                pixel_count=sum(row.source.shape[0] * row.source.shape[1] for row in own),
            )
        )
    cases = _with_warm_up(cases, protocol)
    _check_endpoint(cases, rows, protocol)
    build = {
        "images_found": len({row.source.path for row in rows}) + len(left_out),
        "images_unusable": len(left_out),
        "unit": _unit(list(groups.values())),
        "cases_with_priors": sum(any(row.prior for row in own) for own in groups.values()),
    }
    return DraftStudy(cases, build, left_out=left_out, summary=_summary(cases, rows, protocol))


def _unit(groups: list[list[CaseRow]]) -> str:
    """What a case turned out to be, which a case column or unknown patients can change."""
    for unit, facts in {
        "patient": ["patient"],
        "breast": ["patient", "side"],
        "image": ["key"],
    }.items():
        found = [{tuple(getattr(row, fact) for fact in facts) for row in own} for own in groups]
        distinct = set().union(*found)
        if len(distinct) == len(groups) == sum(map(len, found)) and all(map(all, distinct)):
            return unit
    return "set of images"


def _summary(cases: list[DraftCase], rows: list[CaseRow], protocol: Protocol) -> str:
    """How the truth was read, for the coordinator to check before anyone reads."""
    truths = [case.truth for case in cases if not case.warm_up]
    if set(truths) == {None}:
        return ""
    counts = f"{truths.count(1):,} positive, {truths.count(0):,} negative."
    if not protocol.cases.positive:
        return counts
    words = {row.truth_word: row.truth for row in rows if row.truth is not None}
    return f"{counts} {truth_note(words, [word for word, truth in words.items() if truth])}"


def _case_name(row: CaseRow, protocol: Protocol) -> str:
    if row.case:
        return row.case
    if protocol.cases.unit == "image" or not row.patient:
        return row.key
    if protocol.cases.unit == "patient":
        return row.patient
    if not row.side:
        raise UserError(f"{row.where}: a study by breast needs each image's side, L or R.")
    return f"{row.patient} {row.side}"


def _check_images(name: str, rows: list[CaseRow], protocol: Protocol) -> None:
    if len({row.patient for row in rows if row.patient}) > 1:
        raise UserError(f"{rows[-1].where}: case {name} has images of more than one patient.")
    for modality in protocol.modalities:
        shown = {row.source.path for row in rows if row.modality in (None, modality.name)}
        if not 0 < len(shown) <= MAX_IMAGES_A_CASE:
            raise UserError(
                f"{rows[-1].where}: case {name} has {len(shown)} images in modality "
                f"{modality.name}, and needs 1 to {MAX_IMAGES_A_CASE}. A case column, or "
                "cases.unit, says which images belong together."
            )


def _truth(name: str, rows: list[CaseRow], protocol: Protocol) -> int | None:
    """A case is positive if either breast is. One breast cannot be both."""
    by_side: dict[str | None, CaseRow] = {}
    for row in rows:
        if row.truth is not None and not row.prior:
            first = by_side.setdefault(row.side, row)
            if first.truth != row.truth:
                raise UserError(f"{row.where}: the truth of case {name} contradicts {first.where}.")
    if by_side:
        return max(row.truth or 0 for row in by_side.values())
    if not protocol.endpoint.needs_truth:
        return None
    raise UserError(
        f"{rows[0].where}: case {name} has no truth. Give the table a truth column, or sort the "
        "images into a folder for each class and name the positive ones in cases.positive."
    )


def _with_warm_up(cases: list[DraftCase], protocol: Protocol) -> list[DraftCase]:
    """Unless the table names the warm-up cases, draw them from each truth in turn."""
    count = protocol.reading.warm_up
    if not count or any(case.warm_up for case in cases):
        return cases
    if count >= len(cases):
        raise UserError(f"reading.warm_up: {count} would leave none of the {len(cases)} cases.")
    turns: dict[int | None, int] = defaultdict(int)
    ranked = []
    for case in sorted(cases, key=lambda case: draw(protocol.seed, "warm-up", case.key)):
        turns[case.truth] += 1
        ranked.append((turns[case.truth], case))
    ranked.sort(key=lambda entry: entry[0])
    return [replace(case, warm_up=place < count) for place, (_, case) in enumerate(ranked)]


def _check_endpoint(cases: list[DraftCase], rows: list[CaseRow], protocol: Protocol) -> None:
    """Fail now, rather than after the readers have given their time."""
    measure, source = protocol.endpoint.measure, protocol.cases.source
    needed = {"sensitivity": {1}, "specificity": {0}, "auc": {0, 1}, "wafroc": {0, 1}}
    if missing := needed.get(measure, set()) - {case.truth for case in cases if not case.warm_up}:
        kind = ("negative", "positive")[min(missing)]
        raise UserError(f"{source} has no {kind} case, so {measure} cannot be measured.")
    if measure == "wafroc":
        outlined = {_case_name(row, protocol) for row in rows if row.mask or row.circle}
        for case in cases:
            if case.truth and case.name not in outlined:
                raise UserError(f"{source}: wafroc needs a mask or circle in case {case.name}.")
