"""From single reads to a screening service: rounds, double reading and a stated prevalence."""

from mammoreader.analysis.amounts import MEASURE_NAMES, amount, level, with_interval
from mammoreader.analysis.double_reading import Strategy
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital, counted, listed
from mammoreader.report.content.findings import ResultTopic
from mammoreader.report.content.interval_figures import PlottedPoint, points_figure
from mammoreader.report.content.labels import (
    contrast,
    in_words,
    interval_label,
    modality_cell,
    modality_columns,
    modality_heads,
    within,
)
from mammoreader.report.document import About, Block, prose, table
from mammoreader.report.numbering import see
from mammoreader.stats.inference import Estimate


def rounds(analysis: Analysis) -> ResultTopic:
    points = []
    for found in analysis.rounds:
        for outcome in found.outcomes:
            if outcome.sensitivity and outcome.specificity:
                name = f"{found.name}: {outcome.name}" if analysis.rounds[1:] else outcome.name
                points.append(PlottedPoint(name, outcome.sensitivity, outcome.specificity))
    caption = f"The decisions with and without the round, with {interval_label(analysis)}."
    figure = points_figure(analysis, "round-points", caption, points)
    text = prose(*round_sentences(analysis))
    return ResultTopic("Arbitration and consensus", [*text, *rounds_table(analysis)], figure)


def round_sentences(analysis: Analysis) -> list[str]:
    sentences = [
        f"Of {counted(found.cases, 'case')}{within(analysis, found.modality)}, "
        f"{found.referred:,} went to {found.kind}, which settled {found.settled:,}."
        for found in analysis.rounds
    ]
    outcomes = analysis.rounds[-1].outcomes if analysis.rounds else ()
    figures = [
        f"{amount('sensitivity', each.sensitivity.estimate)} and "
        f"{amount('specificity', each.specificity.estimate)} for “{each.name}”"
        for each in outcomes
        if each.sensitivity and each.specificity
    ]
    if figures:
        sentences.append(
            f"Sensitivity and specificity were {listed(figures)}{see('rounds', 'round-points')}."
        )
    elif outcomes:
        shares = [
            f"{amount('positive_rate', each.recalled.estimate)} for “{each.name}”"
            for each in outcomes
        ]
        sentences.append(f"The share of cases called positive was {listed(shares)}{see('rounds')}.")
    return sentences


def rounds_table(analysis: Analysis) -> list[Block]:
    rows = [
        [
            found.name * bool(analysis.rounds[1:]),
            capital(outcome.name),
            with_interval("positive_rate", outcome.recalled),
            _cell("sensitivity", outcome.sensitivity),
            _cell("specificity", outcome.specificity),
        ]
        for found in analysis.rounds
        for outcome in found.outcomes
    ]
    header = ["Round", "Decided by", "Called positive", "Sensitivity", "Specificity"]
    caption = f"Decisions on the cases under each rule, with {interval_label(analysis)}"
    note = "The intervals allow for the sampling of cases, and hold for these readers."
    return table(caption, header, rows, note, "rounds")


def at_prevalence(analysis: Analysis) -> ResultTopic:
    found, sentences = analysis.at_prevalence, list[str]()
    if found:
        names = {"ppv": "positive predictive value", "recall_rate": "recall rate"}
        for measure, name in names.items():
            values = [
                in_words(analysis, measure, mean) + within(analysis, modality)
                for modality, mean in found.measures[measure].per_modality.items()
                if mean.estimate is not None
            ]
            opening = "The" if sentences else f"At a prevalence of {level(found.prevalence)}, the"
            sentences.append(f"{opening} {name} would be {listed(values) or 'not estimable'}.")
        sentences.append(
            "This supposes that readers would keep their sensitivity and specificity where "
            f"disease is so rare{see('prevalence')}."
        )
    return ResultTopic("At screening prevalence", prose(*sentences), prevalence_table(analysis))


def prevalence_table(analysis: Analysis) -> list[Block]:
    found = analysis.at_prevalence
    if found is None:
        return []
    rows = [
        [
            capital(MEASURE_NAMES[measure]),
            *(
                with_interval(measure, shown.per_modality.get(name))
                for name in analysis.data.ratings.modalities
            ),
            _cell(measure, shown.difference, True),
        ]
        for measure, shown in found.measures.items()
    ]
    header = [
        "Measure",
        *modality_heads(analysis, "Estimate"),
        contrast(analysis, analysis.plan.compare),
    ]
    caption = (
        f"Projected to a prevalence of {level(found.prevalence)}, with {interval_label(analysis)}"
    )
    about = list(map(About, found.measures))
    return table(caption, header, rows, "", "prevalence", about, modality_columns(analysis, 1))


def double_reading(analysis: Analysis) -> ResultTopic:
    ways = analysis.double_reading
    first = [way for way in ways if way.modality == ways[0].modality]
    others = [way for way in first if way.sensitivity_gain and way.specificity_gain]
    sentences = []
    if others:
        sentences.append(
            f"The simulation set {counted(len(others), 'way')} to read against "
            f"one reader{within(analysis, first[0].modality)}{see('double-reading', 'strategies')}."
        )
        for measure, other in (("sensitivity", "specificity"), ("specificity", "sensitivity")):
            best = max(others, key=lambda way: _gain(way, measure))
            sentences.append(
                f"The highest {measure} came from “{best.name}”: "
                f"{_signed(best, measure)} points, with {_signed(best, other)} points of {other} "
                f"and {best.reads_a_case:.2f} reads a case."
            )
        sentences.append("A simulated arbiter has not seen the first reads, as a real one would.")
    points = [PlottedPoint(capital(way.name), way.sensitivity, way.specificity) for way in first]
    where = within(analysis, first[0].modality) if first else ""
    caption = f"Simulated ways to read{where}, with {interval_label(analysis)}."
    more = [
        *double_reading_table(analysis),
        *points_figure(analysis, "strategies", caption, points),
    ]
    return ResultTopic("Simulated double reading", prose(*sentences), more)


def double_reading_table(analysis: Analysis) -> list[Block]:
    def with_gain(measure: str, result: Estimate, gain: Estimate | None) -> str:
        change = f"\n{with_interval(measure, gain, True)}" if gain else ""
        return with_interval(measure, result) + change

    rows = [
        [
            modality_cell(analysis, way.modality),
            capital(way.name),
            with_gain("sensitivity", way.sensitivity, way.sensitivity_gain),
            with_gain("specificity", way.specificity, way.specificity_gain),
            f"{way.reads_a_case:.2f}",
            "" if way.model_threshold is None else f"{way.model_threshold:.3g}".replace("-", "−"),
        ]
        for way in analysis.double_reading
    ]
    header = ["Modality", "Way to read", "Sensitivity", "Specificity", "Reads a case", "Threshold"]
    note = "Exploratory. Under each figure is its change from one reader, in points."
    if any(way.model_threshold is not None for way in analysis.double_reading):
        note += " A model’s threshold that was not stated beforehand was set on these same cases."
    caption = f"Simulated double reading, with {interval_label(analysis)}"
    return table(caption, header, rows, note, "double-reading")


def _gain(way: Strategy, measure: str) -> float:
    gain = way.sensitivity_gain if measure == "sensitivity" else way.specificity_gain
    return (gain.estimate or 0) if gain else 0


def _signed(way: Strategy, measure: str) -> str:
    return "+" * (_gain(way, measure) >= 0.0005) + amount(measure, _gain(way, measure), True)


def _cell(measure: str, result: Estimate | None, difference: bool = False) -> str:
    return with_interval(measure, result, difference) if result else ""
