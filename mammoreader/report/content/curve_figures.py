"""ROC curves and their kin, from the points that the analysis worked out."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mammoreader.analysis.amounts import amount, with_interval
from mammoreader.analysis.curves import Curve
from mammoreader.analysis.endpoints import EndpointResult
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.analysis.results import Analysis
from mammoreader.report.content.figures import figure_for, short
from mammoreader.report.content.labels import interval_label, titled
from mammoreader.report.document import Block, FigureBlock
from mammoreader.report.style import COLOURS, GREY, INK
from mammoreader.stats.inference import Estimate
from mammoreader.stats.ratings import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Kind(NamedTuple):
    """`area` is the measure that the key gives for each curve."""

    title: str
    x_label: str
    y_label: str
    area: str = ""


class Areas(NamedTuple):
    per_reader: Mapping[str, Mapping[str, Estimate]]
    per_modality: Mapping[str, Estimate]


_FALSE, _MARKED = "1 − specificity", "Negative cases with a false mark"
_WEIGHTED, _ANY_CASE = "Weighted share of lesions marked", "Cases with a false mark"
KINDS = {
    "roc": Kind("Empirical ROC", _FALSE, "Sensitivity", "auc"),
    "binormal": Kind("Fitted binormal ROC", _FALSE, "Sensitivity", "auc"),
    "proproc": Kind("Fitted proper binormal ROC", _FALSE, "Sensitivity", "auc"),
    "wafroc": Kind("wAFROC", _MARKED, _WEIGHTED, "wafroc"),
    "afroc": Kind("AFROC", _MARKED, "Share of lesions marked", "afroc"),
    "wafroc1": Kind("wAFROC1", _ANY_CASE, _WEIGHTED, "wafroc1"),
    "afroc1": Kind("AFROC1", _ANY_CASE, "Share of lesions marked", "afroc1"),
    "froc": Kind("FROC", "False marks a case", "Share of lesions marked"),
    "lroc": Kind("LROC", _FALSE, "Positive cases correctly localised", "lroc"),
}
ROC_KINDS = ("roc", "binormal", "proproc")


def curve_figure(analysis: Analysis, kind: str) -> list[Block]:
    curves = analysis.curves.get(kind, ())
    people = [curve for curve in curves if not curve.is_model]
    if not curves:
        return []
    caption = f"{KINDS[kind].title} curves"
    if len(people) > len({curve.modality for curve in people}):
        caption += " of each reader (thin) and their average (thick)"
    caption += ", with the model’s among them." if len(people) < len(curves) else "."
    if any(curve.point for curve in people):
        caption += " Dots are the readers’ own decisions."
    if _places(analysis, kind):
        caption += " The shading or the line marks where the endpoint is measured."
    if _areas(analysis, kind):
        caption += f" The key gives the areas, with {interval_label(analysis)} for the averages."
    return [FigureBlock(kind, caption, partial(_draw, analysis, kind))]


def _draw(analysis: Analysis, kind: str) -> "Figure":
    curves, areas = analysis.curves[kind], _areas(analysis, kind)
    people = [curve for curve in curves if not curve.is_model]
    modalities = list(dict.fromkeys(curve.modality for curve in people))
    named = len(modalities) == 1 and len(people) <= len(COLOURS)
    with figure_for(analysis, 3.1) as figure:
        axes, key = figure.subplots(1, 2, width_ratios=(1, 1.05))
        key.set_axis_off()
        _background(axes, analysis, kind)
        for index, modality in enumerate(modalities):
            own = [curve for curve in people if curve.modality == modality]
            colour = COLOURS[index % len(COLOURS)]
            for place, curve in enumerate(own):
                label = (
                    short(titled("Reader", curve.reader)) + _own_area(analysis, kind, curve)
                    if named
                    else None
                )
                tint, opacity = (COLOURS[place], 0.9) if named else (colour, 0.3)
                axes.plot(curve.x, curve.y, color=tint, alpha=opacity, lw=0.8, label=label)
                if curve.point:
                    axes.plot(
                        *curve.point, "o", color=tint, markersize=3.5, zorder=4, clip_on=False
                    )
            if own[1:] or not named:
                name = short(titled("Modality", modality)) if len(modalities) > 1 else "Average"
                if mean := areas and areas.per_modality.get(modality):
                    name += f": {with_interval('auc', mean)}"
                style, tint = ("-", "--", "-.")[index % 3], INK if named else colour
                axes.plot(*_average(own, kind), style, color=tint, lw=2, label=name, zorder=3)
        for curve in (curve for curve in curves if curve.is_model):
            label = f"{short(curve.modality)} alone{_own_area(analysis, kind, curve)}"
            axes.plot(curve.x, curve.y, ":", color=INK, lw=1.8, label=label, zorder=3)
        axes.set(ylim=(0, 1.01), xlabel=KINDS[kind].x_label, ylabel=KINDS[kind].y_label)
        axes.set_xlim((0, None) if kind == "froc" else (-0.01, 1))
        axes.set_box_aspect(1)
        entries = axes.get_legend_handles_labels()
        key.legend(*entries, loc="lower left", alignment="left").set_in_layout(False)
    return figure


def _average(curves: Sequence[Curve], kind: str) -> tuple[Floats, Floats]:
    if kind in ("froc", "lroc"):
        # These end where a reader's marks do, and stay level from there.
        x = np.linspace(0, max(curve.x[-1] for curve in curves), 401)
        return x, np.mean([np.interp(x, curve.x, curve.y) for curve in curves], axis=0)
    # Averaging along the anti-diagonals keeps the area equal to the mean area.
    grid = np.linspace(0, 2, 401)
    y = np.mean([np.interp(grid, curve.x + curve.y, curve.y) for curve in curves], axis=0)
    return grid - y, y


def _background(axes: "Axes", analysis: Analysis, kind: str) -> None:
    if kind in ROC_KINDS:
        axes.plot((0, 1), (0, 1), color=GREY, linewidth=0.5)
    for plan in _places(analysis, kind):
        is_area = plan.measure in ("partial_auc", "lroc")
        if plan.specificity:
            edge = 1 - plan.specificity
            axes.axvspan(0 if is_area else edge, edge, fc="#EEF0F3", ec=GREY, lw=0.5, zorder=0)
        elif edge := plan.sensitivity or 0:
            axes.axhspan(edge, 1 if is_area else edge, fc="#EEF0F3", ec=GREY, lw=0.5, zorder=0)


def kind_of(plan: AnalysisPlan) -> str:
    """The kind of curve that shows this endpoint."""
    of_marks = {"pcl": "lroc", "lesion_sensitivity": "froc", "false_marks": "froc"}
    if plan.fit != "empirical":
        return plan.fit
    return of_marks.get(plan.measure, plan.measure if plan.measure in KINDS else "roc")


def _endpoints(analysis: Analysis, kind: str) -> list[EndpointResult]:
    later = analysis.post_hoc.endpoints if analysis.post_hoc else ()
    return [each for each in (*analysis.endpoints, *later) if kind_of(each.plan) == kind]


def _places(analysis: Analysis, kind: str) -> list[AnalysisPlan]:
    plans = (each.plan for each in _endpoints(analysis, kind))
    return [plan for plan in plans if plan.specificity or plan.sensitivity]


def _areas(analysis: Analysis, kind: str) -> Areas | None:
    """The whole areas under this kind of curve, if they were computed."""
    name = KINDS[kind].area
    for each in _endpoints(analysis, kind):
        if each.plan.measure == name and not (each.plan.specificity or each.plan.sensitivity):
            return Areas(each.measure.per_reader, each.headlines.per_modality)
    name = "empirical_auc" if kind == "roc" and "empirical_auc" in analysis.measures else name
    in_part = name == analysis.plan.measure and analysis.plan.on_curve
    if kind in ROC_KINDS[1:] or in_part or name not in analysis.measures:
        return None
    return Areas(analysis.measures[name].per_reader, analysis.headlines[name].per_modality)


def _own_area(analysis: Analysis, kind: str, curve: Curve) -> str:
    areas = _areas(analysis, kind)
    own = areas.per_reader.get(curve.modality, {}).get(curve.reader) if areas else None
    if kind == "roc" and curve.is_model and not own:
        own = next(
            (each.model_headline for each in analysis.models if each.model == curve.reader), None
        )
    return f": {amount('auc', own.estimate)}" if own else ""
