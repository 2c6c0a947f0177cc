"""What was understood of a study's source, for the coordinator to check before the build."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mammoreader.cases.arm_pools import Pool, Pools
from mammoreader.cases.case_truth import breast_truths
from mammoreader.cases.clinical import giveaways
from mammoreader.cases.diagnostic_cases import ExamCases
from mammoreader.phrases import counted, first_few, listed
from mammoreader.study.protocol import Protocol
from mammoreader.tables.words import truth_note

_MOST_NAMED = 10
_FINDINGS = {
    "table": "your own findings and scores, from the table",
    "classifier": "the classifier's findings",
    "bac": "the outlines of arterial calcification",
}


@dataclass(frozen=True, kw_only=True)
class Survey:
    """It names files and patients, so it is only ever shown. The counts omit warm-up cases."""

    headline: str
    patients: int
    exams: int
    images: int
    patients_with_priors: int
    cases: int
    positive: int
    negative: int
    truth: str = ""
    """How the truth words were read."""
    shortfall: str = ""
    """Why an arm cannot be filled."""
    details: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    unused_columns: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """Each file, and why. The build may find more, once it opens the pixels."""

    def lines(self) -> list[str]:
        return list(filter(None, (self.headline, self.shortfall, *self.details, *self.cautions)))


def survey_exams(found: ExamCases) -> Survey:
    protocol, account = found.protocol, found.account
    truths = [case.truth for case in found.cases if not case.warm_up]
    truth = ""
    if set(truths) != {None}:
        truth = f"{truths.count(1):,} positive, {truths.count(0):,} negative."
        if protocol.cases.positive:
            positive = [word for word, meaning in found.meanings.items() if meaning]
            truth += f" {truth_note(found.meanings, positive)}"
    aids = [
        f"“{modality.name}” shows {_FINDINGS[modality.findings]}."
        for modality in protocol.modalities
        if modality.findings != "none"
    ]
    choice, headline = found.choice, f"Found {counted(len(truths), 'case')}"
    if choice.exclusions:
        headline = f"Chose {len(truths):,} of {counted(choice.pool_cases, 'case')}"
    excluded = [f"{each.cases:,} {each.words}" for each in choice.exclusions]
    flow = [f"Cases excluded: {'; '.join(excluded)}."] if excluded else []
    if protocol.cases.sample and protocol.seed is None:
        flow.append("With no seed given, the build draws a sample of its own.")
    return Survey(
        headline=headline + (f": {truth}" if truth else "."),
        patients=account.patients,
        exams=account.exams,
        images=account.images,
        patients_with_priors=account.patients_with_priors,
        cases=len(truths),
        positive=truths.count(1),
        negative=truths.count(0),
        truth=truth,
        details=(*account.lines(), *flow, *aids),
        cautions=tuple(_exam_cautions(found)),
        unused_columns=account.unused_columns,
        left_out=tuple(map(str, account.left_out)),
    )


def survey_arms(protocol: Protocol, pools: Pools) -> Survey:
    account, counts = pools.real.account, protocol.cases
    found = counted(account.images, "image")
    if account.patients < account.images:
        found += f" of {counted(account.patients, 'patient')}"
    details = account.lines() if pools.real.place else []
    details += [
        f"“{pool.arm}” has {counted(len(pool.images), 'saved sample')}."
        for pool in pools.synthetic
        if pool.place
    ]
    cases = protocol.study_design.arm_cases(counts.real_count, counts.synthetic_count)
    return Survey(
        headline=f"Found {found}." if pools.real.place else "Phantoms stand in for real images.",
        patients=account.patients,
        exams=account.exams,
        images=account.images,
        patients_with_priors=account.patients_with_priors,
        cases=cases,
        positive=counts.synthetic_count,
        negative=cases - counts.synthetic_count,
        details=tuple(details),
        shortfall=" ".join(_shortfalls(protocol, pools)),
        cautions=tuple(_arm_cautions(protocol, pools)),
        unused_columns=account.unused_columns,
        left_out=tuple(
            str(each) for pool in (pools.real, *pools.synthetic) for each in pool.account.left_out
        ),
    )


def _saved_sets(protocol: Protocol, pools: Pools) -> Iterator[tuple[Pool, int]]:
    """Each with the number of samples that the study needs of it."""
    _, synthetic_count = protocol.arm_counts
    for index, pool in enumerate(pools.synthetic):
        if pool.place:
            yield pool, len(range(index, synthetic_count, len(pools.synthetic)))


def _arm_cautions(protocol: Protocol, pools: Pools) -> Iterator[str]:
    for pool, needed in _saved_sets(protocol, pools):
        if pool.named:
            yield (
                f"{pool.place} is given as synthetic images, but has a patient's name or birth "
                f"date in {counted(pool.named, 'file')}. Check that they are not real: the report "
                "prints synthetic images."
            )
        if pool.weights and len(pool.images) <= needed:
            yield (
                f"The study needs every sample in {pool.place}, so none can be chosen to match "
                "your images, and film or digital, or a mass, may give them away. Save a larger "
                "set; or name no synthetic images, and the generator draws a match for each real "
                "one."
            )


def _shortfalls(protocol: Protocol, pools: Pools) -> Iterator[str]:
    real_count, _ = protocol.arm_counts
    patients = len({image.owner for image in pools.real.images})
    if pools.real.place and patients < real_count:
        yield f"That gives {patients}, but the real arm needs {real_count}, one a patient."
    for pool, needed in _saved_sets(protocol, pools):
        if len(pool.images) < needed:
            yield f"“{pool.arm}” needs {needed} samples, and has {len(pool.images)}."


def _sideless(found: ExamCases) -> list[str]:
    if not (found.protocol.rates_breasts and found.protocol.endpoint.unit == "breast"):
        return []
    sides = zip(found.cases, breast_truths(found.cases, found.meanings), strict=True)
    return [case.name for case, own in sides if case.truth and not (own or case.warm_up)]


def _exam_cautions(found: ExamCases) -> Iterator[str]:
    yield from giveaways(found.cases, found.protocol)
    if any(each.step == "earlier_study" and not each.cases for each in found.choice.exclusions):
        yield "No patient of the earlier study is in this pool. Check that both use the same ids."
    if found.protocol.takes_marks and (unlocated := [case.name for case in found.unlocated]):
        yield (
            f"No lesion is located in {counted(len(unlocated), 'positive case')} "
            f"({_some(unlocated)}), so no mark there can be scored as a hit."
        )
    if sideless := _sideless(found):
        yield (
            f"Nothing says which breast is positive in {counted(len(sideless), 'positive case')} "
            f"({_some(sideless)}), so the analysis by breast leaves them out. Give their rows a "
            "side, or draw their lesions under Review."
        )
    lossy = [each.path.name for case in found.cases for each in case.images if each.source.lossy]
    if lossy:
        yield f"Lossy compression has altered {counted(len(lossy), 'image')} ({_some(lossy)})."


def _some(names: Sequence[str]) -> str:
    return listed(first_few(names, _MOST_NAMED))
