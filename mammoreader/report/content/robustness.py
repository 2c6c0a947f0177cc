"""The endpoints again under other assumptions: with lost reads wrong, and with the first truth."""

from typing import NamedTuple

from mammoreader.analysis.amounts import p_value, with_interval
from mammoreader.analysis.headline import Headlines
from mammoreader.analysis.hypotheses import HypothesisTest
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital, counted, listed
from mammoreader.report.content.findings import ResultTopic
from mammoreader.report.content.interval_figures import IntervalRow, intervals_figure
from mammoreader.report.content.labels import interval_label, modality_cell
from mammoreader.report.document import Block, prose, table
from mammoreader.report.numbering import see


class Variant(NamedTuple):
    title: str
    finding: HypothesisTest
    headlines: Headlines


def robustness(analysis: Analysis) -> ResultTopic:
    main = [*prose(*_lost_reads(analysis)), *prose(*_corrections(analysis)), *both_ways(analysis)]
    variants = _variants(analysis, 0) if analysis.endpoints else []
    rows = [
        IntervalRow(each.title, each.finding.headline, each is variants[0]) for each in variants
    ]
    caption = f"The primary endpoint under each assumption, with {interval_label(analysis)}."
    compared = bool(analysis.plan.compare)
    figure = intervals_figure(analysis, "robustness", caption, rows, compared) if rows[1:] else []
    return ResultTopic("Sensitivity analyses", main, [*missing_table(analysis), *figure])


def both_ways(analysis: Analysis) -> list[Block]:
    modalities, rows = analysis.data.ratings.modalities, []
    for index, endpoint in enumerate(analysis.endpoints):
        variants, measure = _variants(analysis, index), endpoint.plan.measure
        for place, (title, finding, found) in enumerate(variants if variants[1:] else ()):
            means = [found.per_modality.get(name) for name in modalities]
            p = finding.verdict.p if finding.verdict and endpoint.reached else None
            rows.append(
                [
                    "" if place else capital(endpoint.name),
                    title,
                    *(with_interval(measure, mean) for mean in means),
                    with_interval(measure, found.difference, True) if found.difference else "",
                    "" if p is None else p_value(p, analysis.plan.alpha),
                ]
            )
    columns = modalities if modalities[1:] else ["Estimate"]
    header = ["Endpoint", "Analysis", *columns, "Difference", "p"]
    caption = f"Each endpoint beside its sensitivity analyses, with {interval_label(analysis)}"
    return table(caption, header, rows, name="both-ways")


def missing_table(analysis: Analysis) -> list[Block]:
    names = analysis.data.design.class_names
    rows = [
        [
            modality_cell(analysis, each.modality),
            "" if each.truth is None else capital(names[each.truth]),
            *(f"{count:,}" for count in (each.reads, each.not_assessed, each.unscored, each.used)),
        ]
        for each in analysis.missing
    ]
    header = ["Modality", "Truth", "Reads", "Not assessed", "No score", "Used"]
    return table("Reads that gave the primary measure no result", header, rows, name="missing")


def _variants(analysis: Analysis, index: int) -> list[Variant]:
    endpoint = analysis.endpoints[index]
    variants = [Variant("As reported", endpoint.finding, endpoint.headlines)]
    if strict := endpoint.intention_to_diagnose:
        variants.append(Variant("Intention to diagnose", strict.finding, strict.headlines))
    if analysis.before_correction and analysis.before_correction.endpoints:
        first = analysis.before_correction.endpoints[index]
        variants.append(Variant("Truth before correction", first.finding, first.headlines))
    return variants


def _lost_reads(analysis: Analysis) -> list[str]:
    lost = sum(each.not_assessed + each.unscored for each in analysis.missing)
    reads = counted(sum(each.reads for each in analysis.missing), "read")
    sentences = [f"Of {reads}, {lost:,} gave no result{see('missing')}."] if lost else []
    again = [
        (each, strict) for each in analysis.endpoints if (strict := each.intention_to_diagnose)
    ]
    effect = "is shown beside the result"
    if overturned := [each.name for each, strict in again if strict.overturns]:
        effect = f"overturned the result for the {listed(overturned)}, so that is not claimed"
    elif any(each.claimed for each, _ in again):
        effect = "overturned no claim"
    if again:
        sentences.append(f"Counting those as wrong {effect}{see('both-ways', 'robustness')}.")
    return sentences


def _corrections(analysis: Analysis) -> list[str]:
    before = analysis.before_correction
    if before is None:
        return []
    return [
        f"After the study opened, the truth of {counted(len(before.cases), 'case')} was corrected "
        f"by amendment{see('log')}, and the results use the corrected truth.",
        f"The claims are {'the same' if before.same_claims else 'not the same'} both "
        f"ways{see('both-ways', 'robustness')}.",
    ]
