"""The cases of a diagnostic study: what the headers and the table tell of them, then the draft."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mammoreader.cases.case_content import case_content
from mammoreader.cases.case_facts import fact_of, table_cell
from mammoreader.cases.case_truth import Meanings, breast_truths, check_set_aside
from mammoreader.cases.choosing import ChosenCases, choose_cases
from mammoreader.cases.clinical import check_clinical, clinical_of
from mammoreader.cases.exam_cases import (
    ExamCase,
    check_images,
    group_cases,
    names_modalities,
    unit_of,
    with_latest_priors,
    with_stacks_placed,
)
from mammoreader.cases.model_aids import aid_weights, with_findings_settled
from mammoreader.collection.account import Account
from mammoreader.collection.assembly import Collection
from mammoreader.collection.label_tables import COLUMNS
from mammoreader.collection.reading import read_collection
from mammoreader.errors import UserError
from mammoreader.imaging.image_kinds import WHOLE_BREAST
from mammoreader.progress import Progress
from mammoreader.study.build_record import Build
from mammoreader.study.drafts import DraftCase, DraftStudy
from mammoreader.study.inclusion import Rule
from mammoreader.study.protocol import MAX_CASES, Protocol
from mammoreader.tables.reading import header_key

_TRUTHS_NEEDED = {"sensitivity": {1}, "specificity": {0}, "auc": {0, 1}, "wafroc": {0, 1}}


@dataclass(frozen=True)
class ExamCases:
    """`protocol` says where each modality's findings will come from."""

    protocol: Protocol
    choice: ChosenCases
    account: Account

    @property
    def cases(self) -> list[ExamCase]:
        return self.choice.cases

    @property
    def meanings(self) -> Meanings:
        return self.choice.meanings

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
        covariates=_columns_wanted(protocol),
        progress=progress,
    )
    protocol = with_findings_settled(protocol, collection)
    collection.require("file", "mask", "truth", "x", "frame", "spacing", "view")
    if settings.unit == "patient":
        collection.require("side")
    if not all(patient.in_order for patient in collection.patients):
        collection.require("date")
    if not collection.images:
        causes = "".join(f"\n  left out: {each}" for each in collection.account.left_out[:5])
        raise UserError(f"{settings.source} gives no image that can be read.{causes}")
    if not settings.special_views:
        collection = collection.routine(but_for=WHOLE_BREAST)
    pool = group_cases(collection.images, protocol)
    choice = choose_cases(pool, protocol)
    if not 0 < len(choice.cases) <= MAX_CASES:
        raise UserError(
            f"{settings.source} gives {len(choice.cases):,} cases; a study has 1 to {MAX_CASES:,}."
        )
    cases = [with_latest_priors(case, settings.priors) for case in choice.cases]
    cases = [with_stacks_placed(case, protocol) for case in cases]
    for case in cases:
        check_images(case, protocol)
    _require_one_current_exam(collection, cases, protocol)
    check_set_aside(collection.set_aside, cases, protocol)
    check_clinical(cases, protocol)
    account = _with_idle_columns(collection, choice.meanings, protocol)
    found = ExamCases(protocol, replace(choice, cases=cases), account)
    _check_endpoint(found)
    return found


def _require_one_current_exam(
    collection: Collection, cases: Sequence[ExamCase], protocol: Protocol
) -> None:
    """Exams in no known order would all hang as today's."""
    if protocol.cases.unit == "image" or names_modalities(collection.images, protocol):
        return
    collection.require("prior")
    unordered = {patient.key for patient in collection.patients if not patient.in_order}
    for case in cases:
        if case.patient in unordered:
            raise UserError(
                f"{case.images[0].where}: the patient {case.patient} has several exams, and "
                "nothing says which is current. Give a table a date or a prior column, or name "
                "her folders by date."
            )


def _columns_wanted(protocol: Protocol) -> list[str]:
    """Each once, however the settings spell it."""
    settings = protocol.cases
    in_rules = [Rule.parse(text).fact for text in settings.include]
    names = (*settings.covariates, *settings.drawn_by, *settings.clinical, *in_rules)
    return list({header_key(name): name for name in reversed(names)}.values())


def _with_idle_columns(collection: Collection, meanings: Meanings, protocol: Protocol) -> Account:
    in_use = {
        **{name: protocol.shows_own_findings for name in COLUMNS if name.startswith("finding")},
        "score": protocol.shows_own_findings,
        "modality": names_modalities(collection.images, protocol),
        "truth": bool(meanings),
        "split": False,
        "made from": False,
    }
    account, wanted = collection.account, _columns_wanted(protocol)
    idle = [name for name in account.columns if not (in_use.get(name, True) or name in wanted)]
    return replace(account, unused_columns=(*idle, *account.unused_columns))


def draft_diagnostic_study(found: ExamCases) -> DraftStudy:
    protocol, choice, left_out = found.protocol, found.choice, found.account.left_out
    build = Build(
        weights=aid_weights(protocol),
        images_found=found.account.images + len(left_out),
        images_unusable=len(left_out),
        left_out=dict(Counter(each.reason for each in left_out)),
        pool_cases=choice.pool_cases,
        pool_patients=choice.pool_patients,
        exclusions=choice.exclusions,
        unit=unit_of(found.cases),
        cases_with_priors=sum(case.has_priors for case in found.cases),
    )
    breasts = breast_truths(found.cases, found.meanings)
    drafts = [_draft(*each, found) for each in zip(found.cases, breasts, strict=True)]
    return DraftStudy(drafts, build, left_out=left_out)


def _draft(case: ExamCase, breasts: Mapping[str, int], found: ExamCases) -> DraftCase:
    names = found.protocol.study_design.class_names
    sources = [image.source for image in case.images]
    return DraftCase(
        key=case.key,
        content=partial(case_content, case, found.meanings, found.protocol),
        truth=case.truth,
        breast_truth=breasts,
        patient=case.patient,
        name=case.name,
        covariates=_covariates(case, found.protocol),
        clinical=clinical_of(case, found.protocol),
        warm_up=case.warm_up,
        feedback="" if case.truth is None else f"That case was {names[case.truth]}.",
        pixel_count=sum(each.shape[0] * each.shape[1] * each.frames for each in sources),
    )


def _covariates(case: ExamCase, protocol: Protocol) -> dict[str, str]:
    """Nothing of a header enters a study, unless the cases were drawn by it."""
    settings = protocol.cases
    spelt = {header_key(name): name for name in settings.covariates}
    values = {name: table_cell(case, name) for name in settings.covariates}
    for name in settings.drawn_by:
        if header_key(name) != "date":  # An exam's day can identify her.
            values[spelt.get(header_key(name), name)] = fact_of(case, name)
    return {name: value for name, value in values.items() if value}


def _check_endpoint(found: ExamCases) -> None:
    """Fail now, rather than after the readers have given their time."""
    measure, source = found.protocol.endpoint.measure, found.protocol.cases.source
    present = {case.truth for case in found.cases if not case.warm_up}
    if missing := _TRUTHS_NEEDED.get(measure, set()) - present:
        kind = found.protocol.study_design.class_names[min(missing)]
        raise UserError(f"{source} has no {kind} case, so {measure} cannot be measured.")
    if measure == "wafroc" and (unlocated := found.unlocated):
        raise UserError(f"{source}: wafroc needs a mask or circle in case {unlocated[0].name}.")
