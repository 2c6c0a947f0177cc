"""What stands around the methods and results: abstract, introduction, discussion, declarations."""

from mammoreader.analysis.results import Analysis
from mammoreader.analysis.statements import resolution
from mammoreader.phrases import counted, listed
from mammoreader.report.content.authors import applies, given, given_or_gap, topic
from mammoreader.report.content.findings import measure_sentence, secondary_measures
from mammoreader.report.content.methods import design_opening
from mammoreader.report.content.participants import reading_period, size
from mammoreader.report.content.procedure import quoted
from mammoreader.report.content.questions import PAST, endpoint_sentences, hypothesis
from mammoreader.report.content.screening import round_sentences
from mammoreader.report.content.statistics import questions_of
from mammoreader.report.document import Section, gap, prose
from mammoreader.report.numbering import see, without_pointers

_FEW_READERS = 5
# Past this share of positive cases, a set is plainly not a screening population.
_ENRICHED = 0.05


def subtitle(analysis: Analysis) -> str:
    design, counts = analysis.data.design, analysis.counts
    kind = "A reader study"
    if design.hides_arms:
        kind = f"A reader study of accuracy in {design.task}"
    elif design.has_classes and counts.positive + counts.negative:
        kind = "A reader study of diagnostic accuracy"
    return f"{kind}: {size_line(analysis)}"


def size_line(analysis: Analysis) -> str:
    counts = analysis.counts
    sizes = [counted(counts.readers, "reader"), counted(counts.cases, analysis.data.unit)]
    sizes += [f"{counts.modalities} modalities"] if counts.modalities > 1 else []
    return f"{', '.join(sizes)}, {counted(counts.reads, 'read')} analysed"


def abstract(analysis: Analysis) -> Section:
    study = analysis.data.study
    protocol = study.protocol if study else None
    methods = [design_opening(study)] if study else ["A table of reads was analysed."]
    methods += [given(protocol, "data_source")]
    if study and study.protocol.modalities[1:]:
        names = quoted([each.name for each in study.protocol.modalities])
        methods.append(f"The modalities were {names}.")
    if period := study and reading_period(study):
        methods.append(f"Reading took place {period}.")
    primary = [each for each in questions_of(analysis) if each.role != "ordered"]
    methods += map(without_pointers, endpoint_sentences(primary, PAST)[: len(primary)])
    others = secondary_measures(
        analysis, ("sensitivity", "specificity") * (not analysis.data.design.has_arms)
    )
    results = [f"{size(analysis)}.", analysis.conclusion]
    if analysis.primary and analysis.primary.modalities[2:]:
        others.insert(0, analysis.plan.measure)
    results += [measure_sentence(analysis, name) for name in others]
    results += map(without_pointers, round_sentences(analysis))
    return Section(
        "Abstract",
        [
            *prose(f"To {_aim(analysis)}.", lead="Purpose"),
            *prose(*methods, lead="Methods"),
            *prose(*results, lead="Results"),
            *prose(*_claims(analysis), lead="Conclusion"),
            *prose(given(protocol, "registration"), lead="Registration"),
        ],
    )


def introduction(analysis: Analysis) -> Section:
    study = analysis.data.study
    background = given_or_gap(study.protocol if study else None, "background")
    return Section(
        "Introduction", [*prose(background), *prose(f"The aim was to {_aim(analysis)}.")]
    )


def discussion(analysis: Analysis) -> Section:
    limits = [
        *_limitations(analysis),
        gap("other sources of bias, and how far the results carry over"),
    ]
    meaning = gap("how this compares with earlier work, and what it means for practice")
    return Section(
        "Discussion", [*prose(*_claims(analysis), meaning), *prose(*limits, lead="Limitations")]
    )


def declarations(analysis: Analysis) -> Section:
    protocol = analysis.data.study.protocol if analysis.data.study else None
    frozen = (
        "Its fingerprint, and all that readers were told and asked, are in the "
        f"supplement{see('versions', 'questions')}."
    )
    harms = gap("any harm from the imaging or the reference standard, or that there was none")
    return Section(
        "Declarations",
        [
            *topic(protocol, "registration"),
            *prose(
                gap("where the full protocol can be found"),
                frozen * bool(protocol),
                lead="Protocol",
            ),
            *prose(gap("where the reads are shared, or why they are not"), lead="Data"),
            *prose(harms * applies(protocol, "reference_standard"), lead="Harms"),
            *topic(protocol, "funding"),
        ],
    )


def _aim(analysis: Analysis) -> str:
    asked = [each for each in questions_of(analysis) if each.role != "ordered"]
    claims = [f"whether {claim}" for each in asked if (claim := hypothesis(each))]
    task = analysis.data.design.task
    if not claims:
        after = "".join(f", and the outcome of {each.kind}" for each in analysis.rounds[:1])
        return f"estimate the readers’ {listed([each.name for each in asked])}{after}"
    return f"test{f', in {task},' * bool(task)} {listed(claims)}"


def _claims(analysis: Analysis) -> list[str]:
    """What was and was not shown, without its figures."""
    if not analysis.endpoints or analysis.unfinished:
        return ["No conclusion is drawn until every reader has finished."]
    sentences = ["This was practice, on phantoms."] * analysis.practice
    jointly = [each.claimed for each in analysis.endpoints if each.role != "ordered"]
    failed_jointly = len(jointly) > 1 and not all(jointly)
    claims: dict[bool, list[str]] = {True: [], False: []}
    for question, endpoint in zip(questions_of(analysis), analysis.endpoints, strict=True):
        finding = endpoint.finding
        if finding.verdict is None or not endpoint.reached or (failed_jointly and endpoint.claimed):
            continue
        higher = (finding.result.estimate or 0) > finding.verdict.null
        claim = hypothesis(question, higher if endpoint.claimed else None)
        if finding.permutation:
            claim = claim.replace("the readers’", "these readers’", 1)
        claims[endpoint.claimed].append(f"that {claim}")
    for shown, verb in ((True, "showed"), (False, "did not show")):
        if claims[shown]:
            *others, last = claims[shown]
            joint = "; ".join(others) + (f"; {'and' if shown else 'or'} " if others else "")
            sentences.append(f"The study {verb} {joint}{last}.")
    first = analysis.endpoints[0]
    if failed_jointly:
        sentences.append("All co-primary endpoints had to be met, so nothing is claimed for any.")
    elif (
        first.finding.verdict
        and not first.claimed
        and first.plan.hypothesis in ("difference", "superiority")
        and (first.finding.verdict.p or 1) >= first.plan.alpha
    ):
        sentences.append("That is not evidence that there is no difference.")
    return sentences or [gap("the conclusion")]


def _limitations(analysis: Analysis) -> list[str]:
    """Those that the record itself shows."""
    counts, design, study = analysis.counts, analysis.data.design, analysis.data.study
    sentences = []
    if 0 < counts.readers < _FEW_READERS:
        sentences.append(
            f"With {counted(counts.readers, 'reader')}, little can be said of readers in general."
        )
    known = counts.positive + counts.negative
    if study and not design.has_arms and known and counts.positive / known > _ENRICHED:
        sentences.append(
            f"The share of positive cases, {counts.positive / known:.0%}, is far above that in "
            "screening, which may have changed how readers called them."
        )
    if shown_at := resolution(analysis.data):
        sentences.append(f"Images were read at {shown_at}, and the results hold only at that size.")
    if study and any(modality.follows for modality in study.protocol.modalities):
        sentences.append("In sequential reading, the second look also gives readers more time.")
    if study and any(case.seen_in_training for case in study.cases):
        sentences.append(
            f"The {'generator' if design.has_arms else 'model'} had been trained on some of the "
            "cases."
        )
    if study and study.audit and study.audit.blocking:
        sentences.append("The audit found differences of format that readers could have used.")
    if analysis.missing:
        sentences.append("Some reads gave no result.")
    return sentences
