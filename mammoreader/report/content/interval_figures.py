"""Figures of estimates with their intervals: forest plots, and points of sensitivity."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mammoreader.analysis.amounts import BOUNDED, PERCENTAGES, natural, with_interval
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.results import Analysis
from mammoreader.report.content.figures import MOST_NAMED, figure_for, short
from mammoreader.report.content.labels import contrast, interval_label, measure_label, titled
from mammoreader.report.content.reader_tables import reader_differences, reader_estimates
from mammoreader.report.document import Block, FigureBlock
from mammoreader.report.style import BLUE, COLOURS, GREY, INK
from mammoreader.stats.inference import Estimate
from mammoreader.study.measures import LOWER_IS_BETTER

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_ROWS = 40


class IntervalRow(NamedTuple):
    label: str
    result: Estimate
    pooled: bool = False
    colour: str = INK


class PlottedPoint(NamedTuple):
    label: str
    sensitivity: Estimate
    specificity: Estimate


def forest_figure(analysis: Analysis) -> list[Block]:
    """Each reader's own result in each modality."""
    if analysis.primary is None or analysis.plan.measure == "agreement":
        return []
    means = analysis.headlines[analysis.plan.measure].per_modality
    rows = []
    for index, (modality, mean) in enumerate(means.items()):
        colour, readers = COLOURS[index % len(COLOURS)], reader_estimates(analysis, modality)
        if 1 < len(readers) <= 1.5 * MOST_NAMED / len(means):
            rows += [
                IntervalRow(titled("Reader", reader), own, False, colour)
                for reader, own in readers.items()
            ]
        who = next(iter(readers)) if len(readers) == 1 else "All readers"
        several = analysis.counts.modalities > 1 and index < analysis.counts.modalities
        label = f"{who}, {titled('modality', modality)}" if several else who
        rows.append(IntervalRow(label, mean, True, colour))
    caption = f"The primary measure for each reader and overall, with {interval_label(analysis)}."
    return intervals_figure(analysis, "forest", caption, rows, difference=False)


def differences_figure(analysis: Analysis) -> list[Block]:
    overall = analysis.primary and analysis.headlines[analysis.plan.measure].difference
    readers = reader_differences(analysis)
    if not (overall and readers):
        return []
    rows = [IntervalRow(titled("Reader", name), own, False, BLUE) for name, own in readers.items()]
    rows = [*(rows if len(rows) < _MOST_ROWS else ()), IntervalRow("All readers", overall, True)]
    caption = f"Each reader’s change in the primary measure, with {interval_label(analysis)}."
    return intervals_figure(analysis, "differences", caption, rows, difference=True)


def intervals_figure(
    analysis: Analysis,
    name: str,
    caption: str,
    rows: Sequence[IntervalRow],
    difference: bool,
    measure: str = "",
) -> list[Block]:
    """Of the primary measure, unless `measure` names another."""
    if len(rows) > _MOST_ROWS or all(row.result.estimate is None for row in rows):
        return []
    plan = analysis.plan
    if measure and measure != plan.measure:
        plan = plan.of_measure(measure)
    if _margins(plan, difference, analysis):
        caption += " A dashed line is the margin."
    return [FigureBlock(name, caption, partial(_intervals, analysis, plan, rows, difference))]


def points_figure(
    analysis: Analysis, name: str, caption: str, points: Sequence[PlottedPoint]
) -> list[Block]:
    known = [
        point
        for point in points
        if None not in (point.sensitivity.estimate, point.specificity.estimate)
    ]
    return [FigureBlock(name, caption, partial(_points, analysis, known))] if known[1:] else []


def _intervals(
    analysis: Analysis, plan: AnalysisPlan, rows: Sequence[IntervalRow], difference: bool
) -> "Figure":
    measure = plan.measure
    limits = (-1 if difference else 0, 1) if measure in BOUNDED else (-np.inf, np.inf)
    with figure_for(analysis, 0.65 + 0.2 * len(rows), "".join(row.label for row in rows)) as figure:
        axes = figure.subplots()
        for place, (_, result, pooled, colour) in enumerate(rows):
            if result.ci_lower is not None and result.ci_upper is not None:
                clipped = np.clip((result.ci_lower, result.ci_upper), *limits)
                ends = [natural(measure, end) for end in clipped]
                axes.plot(ends, (place, place), color=colour, linewidth=2 if pooled else 1.1)
            if result.estimate is not None:
                marker, size = ("D", 6) if pooled else ("o", 4)
                axes.plot(natural(measure, result.estimate), place, marker, color=colour, ms=size)
        _name_rows(axes, rows, [with_interval(measure, row.result, difference) for row in rows])
        if (null := _null(plan, difference, analysis)) is not None:
            axes.axvline(natural(measure, null), color=GREY, linewidth=0.9, zorder=0)
        for margin in _margins(plan, difference, analysis):
            axes.axvline(natural(measure, margin), color=BLUE, linewidth=0.9, linestyle="--")
        label = measure_label(analysis, measure).removesuffix(" (s)" if difference else "")
        unit = (" (points)" if difference else " (%)") * (measure in PERCENTAGES)
        compared = f": {contrast(analysis, plan.compare, measure)}" * difference
        axes.set_xlabel(f"{label}{compared}{unit}", wrap=True)
    return figure


def _name_rows(axes: "Axes", rows: Sequence[IntervalRow], figures: Sequence[str]) -> None:
    axes.set_yticks(range(len(rows)), [short(row.label, 34) for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    values = axes.secondary_yaxis("right")
    values.set_yticks(range(len(rows)), figures)
    for side in (axes, values):
        side.tick_params(axis="y", length=0)
        side.spines[["left", "right"]].set_visible(False)
        for label, row in zip(side.get_yticklabels(), rows, strict=True):
            label.set_fontweight("bold" if row.pooled else "normal")


def _null(plan: AnalysisPlan, difference: bool, analysis: Analysis) -> float | None:
    if difference:
        return 0.0
    return None if analysis.data.ratings.modalities[1:] else plan.null_value


def _margins(plan: AnalysisPlan, difference: bool, analysis: Analysis) -> list[float]:
    null, worse = _null(plan, difference, analysis), 1 if plan.measure in LOWER_IS_BETTER else -1
    sides = {"non-inferiority": (worse,), "equivalence": (-1, 1)}.get(plan.hypothesis, ())
    return [] if null is None else [null + side * (plan.margin_value or 0) for side in sides]


def _points(analysis: Analysis, points: Sequence[PlottedPoint]) -> "Figure":
    def percent(result: Estimate) -> tuple[float, list[float]]:
        middle = result.estimate or 0
        ends = [middle if end is None else end for end in (result.ci_lower, result.ci_upper)]
        return 100 * middle, [100 * min(max(end, 0), 1) for end in ends]

    with figure_for(analysis, 2.9, "".join(point.label for point in points)) as figure:
        axes, key = figure.subplots(1, 2, width_ratios=(1, 1.35))
        key.set_axis_off()
        for index, point in enumerate(points):
            (x, across), (y, up) = percent(point.specificity), percent(point.sensitivity)
            colour, marker = COLOURS[index % len(COLOURS)], "osD^v"[index % 5]
            axes.plot(across, (y, y), (x, x), up, color=colour, linewidth=0.7, alpha=0.6)
            axes.plot(x, y, marker, color=colour, label=short(point.label, 58), zorder=3)
        axes.set(xlabel="Specificity (%)", ylabel="Sensitivity (%)")
        entries = axes.get_legend_handles_labels()
        key.legend(*entries, loc="center left", fontsize=7.5).set_in_layout(False)
    return figure
