"""The figures of an analysis. Matplotlib is loaded only when one is drawn."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import numpy as np

from mammoreader.analysis.amounts import BOUNDED, PERCENTAGES, amount, with_interval
from mammoreader.analysis.measures import measure_values
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital
from mammoreader.report.content.labels import measure_label
from mammoreader.report.style import BLUE, COLOURS, GREY, INK, VERMILION, styled_figure
from mammoreader.stats.inference import Estimate
from mammoreader.stats.ratings import Floats
from mammoreader.stats.roc import roc_curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Past this many readers, a figure shows them without names, or only together.
_MOST_NAMED = 24
_WIDTH = 6.5


def forest(analysis: Analysis) -> "Figure":
    plan = analysis.plan
    measure, result = plan.measure, analysis.measures[plan.measure]
    several = len(result.per_modality) > 1
    rows: list[tuple[str, Estimate, str, bool]] = []
    for index, (modality, mean) in enumerate(result.per_modality.items()):
        colour = COLOURS[index % len(COLOURS)]
        readers = _reader_estimates(analysis, modality)
        if len(readers) > 1 and len(readers) * len(result.per_modality) <= 1.5 * _MOST_NAMED:
            rows += [(reader, estimate, colour, False) for reader, estimate in readers.items()]
        who = next(iter(readers)) if len(readers) == 1 else "All readers"
        rows.append((f"{who}, {modality}" if several else who, mean, colour, True))
    compared = 0.9 if plan.compare else 0
    height = 0.7 + 0.2 * len(rows)
    with _figure(analysis, height + compared) as figure:
        if plan.compare:
            axes, below = figure.subplots(2, height_ratios=[len(rows), 1.6])
            name = " − ".join(plan.compare)
            verdict = analysis.primary.verdict if analysis.primary else None
            _intervals(below, measure, [(name, result.difference(*plan.compare), INK, True)], True)
            _references(below, measure, 0, verdict.hypothesis if verdict else "", plan.margin)
            unit = " (points)" if measure in PERCENTAGES else ""
            below.set_xlabel(f"Difference{unit}")
        else:
            axes = figure.subplots()
        _intervals(axes, measure, rows, False)
        if not several and (null := plan.null_value) is not None:
            _references(axes, measure, null, plan.hypothesis, plan.margin)
        axes.set_xlabel(
            measure_label(analysis, measure) + (" (%)" if measure in PERCENTAGES else "")
        )
    return figure


def curves(analysis: Analysis, measure: str) -> "Figure":
    ratings, _ = measure_values(analysis.data.analysed(), analysis.plan.of_measure(measure))
    result, grid = analysis.measures[measure], np.linspace(0, 2, 401)
    named = len(ratings.modalities) == 1 and len(ratings.readers) <= len(COLOURS)
    with _figure(analysis, 3.5) as figure:
        axes, key = figure.subplots(1, 2, width_ratios=(1.1, 1))
        key.set_axis_off()
        if measure == "auc":
            axes.plot((0, 1), (0, 1), color=GREY, linewidth=0.7, linestyle=":")
        for index, modality in enumerate(ratings.modalities):
            colour, heights = COLOURS[index % len(COLOURS)], []
            for place, reader in enumerate(ratings.readers):
                if (own := result.per_reader[modality].get(reader)) is None:
                    continue
                read = ~np.isnan(ratings.values[index, place])
                weights = None if ratings.weights is None else ratings.weights[read]
                false, true = roc_curve(
                    ratings.truth[read], ratings.values[index, place, read], weights
                )
                # Averaging along the anti-diagonals keeps the area equal to the mean area.
                heights.append(np.interp(grid, false + true, true))
                label = f"{_short(reader)}: {amount(measure, own.estimate)}" if named else None
                tint, opacity = (COLOURS[place], 0.9) if named else (colour, 0.3)
                axes.plot(false, true, color=tint, alpha=opacity, linewidth=0.8, label=label)
            if heights:
                mean = np.mean(heights, axis=0)
                name = _short(modality) if len(ratings.modalities) > 1 else "Mean"
                label = f"{name}: {with_interval(measure, result.per_modality[modality])}"
                style = ("-", "--", "-.")[index % 3]
                axes.plot(
                    grid - mean,
                    mean,
                    style,
                    color=INK if named else colour,
                    linewidth=2,
                    label=label,
                    zorder=3,
                )
        axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), aspect="equal", xlabel="1 − specificity")
        axes.set_ylabel("Sensitivity" if measure == "auc" else "Weighted share of lesions marked")
        title = measure_label(analysis, measure)
        entries = axes.get_legend_handles_labels()
        key.legend(*entries, title=title, loc="lower left", alignment="left").set_in_layout(False)
    return figure


def confusion_matrices(analysis: Analysis) -> "Figure":
    several = len(analysis.confusion) > 1
    panels = [
        (result.reader, result.confusion)
        for result in analysis.per_reader
        if result.confusion and result.analysed and not several and analysis.counts.readers < 8
    ]
    panels += [
        (name if several else "All readers", counts) for name, counts in analysis.confusion.items()
    ]
    columns = 4
    lines = math.ceil(len(panels) / columns)
    names = [capital(name) for name in reversed(analysis.data.design.class_names)]
    with _figure(analysis, 1.95 * lines) as figure:
        grid = figure.subplots(lines, columns, squeeze=False)
        for axes in grid.flat:
            axes.set_axis_off()
        for index, (title, found) in enumerate(panels):
            axes = grid.flat[index]
            axes.set_axis_on()
            counts = np.reshape(list(vars(found).values()), (2, 2))
            shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
            for (row, column), count in np.ndenumerate(counts):
                share = shares[row, column]
                colour = "white" if share > 0.6 else INK
                axes.text(
                    column + 0.5,
                    row + 0.5,
                    f"{count}\n{share:.0%}",
                    ha="center",
                    va="center",
                    color=colour,
                )
            axes.set(title=_short(title), xlabel="Answer", ylim=(2, 0))
            axes.set_xticks((0.5, 1.5), names, fontsize=7.5)
            first = index % columns == 0
            axes.set_yticks(
                (0.5, 1.5), names if first else ("", ""), rotation=90, va="center", fontsize=7.5
            )
            axes.set_ylabel("Truth" if first else "")
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
    return figure


def reader_by_case(analysis: Analysis) -> "Figure":
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    data = analysis.data.analysed()
    decided = bool(analysis.confusion)
    ratings = (
        measure_values(data, analysis.plan.of_measure("accuracy"))[0]
        if decided
        else data.ratings.finite()
    )
    values = (
        np.where(ratings.read, ratings.values == ratings.truth, np.nan)
        if decided
        else ratings.values
    )
    cells: Floats = values.reshape(-1, len(ratings.cases))
    several = len(ratings.modalities) > 1
    names = [
        _short(f"{reader}, {modality}" if several else reader)
        for modality in ratings.modalities
        for reader in ratings.readers
    ]
    means = np.nansum(cells, axis=0) / np.maximum((~np.isnan(cells)).sum(axis=0), 1)
    by_class = (decided or data.truth_known.all()) and data.design.has_classes
    groups = {"": np.ones(len(means), dtype=bool)}
    if by_class:
        classes = zip(data.design.class_names, (~ratings.truth, ratings.truth), strict=True)
        groups = {capital(name): members for name, members in classes if members.any()}
    colours = ListedColormap([VERMILION, "#CFE6F5"]) if decided else "cividis"
    low, high = (0, 1) if decided else (np.nanmin(cells), np.nanmax(cells))
    with _figure(analysis, min(1.0 + 0.2 * len(cells), 5)) as figure:
        widths = [max(members.sum(), len(means) / 8) for members in groups.values()]
        panels = figure.subplots(1, len(groups), width_ratios=widths, sharey=True, squeeze=False)[0]
        for axes, (name, members) in zip(panels, groups.items(), strict=True):
            order = np.flatnonzero(members)[np.argsort(-means[members], kind="stable")]
            image = axes.imshow(
                cells[:, order],
                cmap=colours,
                vmin=low,
                vmax=high,
                aspect="auto",
                interpolation="nearest",
            )
            axes.set(xticks=[], xlabel=capital(f"{name} cases ({members.sum()})".strip()))
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
        _name_rows(panels[0], names)
        if decided:
            keys = {"Right": "#CFE6F5", "Wrong": VERMILION, "Not read": "white"}
            patches = [
                Patch(facecolor=colour, edgecolor=GREY, linewidth=0.5, label=name)
                for name, colour in keys.items()
            ]
            figure.legend(
                handles=patches[: 2 + bool(np.isnan(cells).any())],
                loc="outside upper right",
                ncols=3,
            )
        else:
            figure.colorbar(image, ax=panels, label="Rating", aspect=15, pad=0.02)
    return figure


def reading_times(analysis: Analysis) -> "Figure":
    seconds, _ = measure_values(analysis.data, analysis.plan.of_measure("seconds"))
    several = len(seconds.modalities) > 1
    rows = [
        (f"{reader}, {modality}" if several else reader, index, times[~np.isnan(times)])
        for place, reader in enumerate(seconds.readers)
        for index, modality in enumerate(seconds.modalities)
        if not np.isnan(times := seconds.values[index, place]).all()
    ]
    with _figure(analysis, min(0.8 + 0.22 * len(rows), 5)) as figure:
        axes = figure.subplots()
        marks = np.array([np.percentile(times, (5, 25, 50, 75, 95)) for *_, times in rows]).T
        colours = [COLOURS[index % len(COLOURS)] for _, index, _ in rows]
        places, thickness = np.arange(len(rows)), min(7, 200 / len(rows))
        axes.hlines(places, marks[0], marks[4], colours, linewidth=min(1, thickness / 2))
        axes.hlines(places, marks[1], marks[3], colours, linewidth=thickness)
        axes.plot(marks[2], places, "|", color=INK, markersize=1.6 * thickness, markeredgewidth=1.5)
        _name_rows(axes, [_short(name) for name, *_ in rows])
        axes.set(xlabel="Seconds a case", xlim=(0, None), ylim=(len(rows) - 0.4, -0.6))
    return figure


def fooled(analysis: Analysis, images: Mapping[str, Any]) -> "Figure":
    shown = [found for found in analysis.most_misjudged if found.case in images]
    lines = math.ceil(len(shown) / 4)
    with _figure(analysis, 1.8 * lines) as figure:
        for index, found in enumerate(shown):
            axes = figure.add_subplot(lines, 4, index + 1)
            axes.imshow(images[found.case], cmap="gray", vmin=0, vmax=255)
            axes.set_title(f"Case {found.case}: {found.wrong} of {found.reads}", fontsize=8)
            axes.set_axis_off()
    return figure


def _figure(analysis: Analysis, height: float) -> AbstractContextManager["Figure"]:
    ratings = analysis.data.ratings
    return styled_figure(_WIDTH, height, "".join((*ratings.readers, *ratings.modalities)))


def _reader_estimates(analysis: Analysis, modality: str) -> dict[str, Estimate]:
    """With the same intervals as the table of readers, where that table has the measure."""
    measure = analysis.plan.measure
    pooled = analysis.measures[measure].per_reader.get(modality, {})
    own = {
        r.reader: getattr(r, measure, None) for r in analysis.per_reader if r.modality == modality
    }
    return {reader: own.get(reader) or estimate for reader, estimate in pooled.items()}


def _intervals(
    axes: "Axes", measure: str, rows: Sequence[tuple[str, Estimate, str, bool]], difference: bool
) -> None:
    scale = 100 if measure in PERCENTAGES else 1
    limits = (-1 if difference else 0, 1) if measure in BOUNDED else (-np.inf, np.inf)
    for place, (_, result, colour, pooled) in enumerate(rows):
        if result.ci_lower is not None and result.ci_upper is not None:
            ends = scale * np.clip((result.ci_lower, result.ci_upper), *limits)
            axes.plot(ends, (place, place), color=colour, linewidth=2 if pooled else 1.1)
        if result.estimate is not None:
            axes.plot(
                scale * result.estimate,
                place,
                "D" if pooled else "o",
                color=colour,
                markersize=6 if pooled else 4,
            )
    axes.set_yticks(range(len(rows)), [_short(row[0], 30) for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    values = axes.secondary_yaxis("right")
    values.set_yticks(
        range(len(rows)), [with_interval(measure, row[1], difference) for row in rows]
    )
    for side in (axes, values):
        side.tick_params(axis="y", length=0)
        side.spines[["left", "right"]].set_visible(False)
        for label, row in zip(side.get_yticklabels(), rows, strict=True):
            label.set_fontweight("bold" if row[3] else "normal")


def _references(
    axes: "Axes", measure: str, null: float, hypothesis: str, margin: float | None
) -> None:
    scale = 100 if measure in PERCENTAGES else 1
    axes.axvline(scale * null, color=GREY, linewidth=0.9, zorder=0)
    for side in {"non-inferiority": (-1,), "equivalence": (-1, 1)}.get(hypothesis, ()):
        axes.axvline(
            scale * (null + side * (margin or 0)), color=BLUE, linewidth=0.9, linestyle="--"
        )


def _name_rows(axes: "Axes", names: Sequence[str]) -> None:
    if len(names) <= _MOST_NAMED:
        axes.set_yticks(range(len(names)), names)
    else:
        axes.set(yticks=[], ylabel="Readers")


def _short(text: str, width: int = 22) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"
