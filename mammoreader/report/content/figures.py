"""The figures of single reads and cases. Matplotlib is loaded only when one is drawn."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mammoreader.analysis.measures import measure_values
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital
from mammoreader.report.document import Block, FigureBlock
from mammoreader.report.style import COLOURS, GREY, INK, VERMILION, styled_figure
from mammoreader.stats.ratings import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Past this many readers, a figure shows them without names, or only together.
MOST_NAMED = 24
_WIDTH = 6.5


def case_figures(analysis: Analysis, images: Mapping[str, Any]) -> dict[str, list[Block]]:
    """By name. `images` holds the synthetic image of each misjudged case."""
    read = analysis.primary is not None
    map_caption = (
        "Each reader’s decision on each case, from the case most often right to the least."
        if analysis.confusion
        else "Each reader’s rating of each case, in order of the mean rating."
    )
    candidates: dict[str, tuple[bool, str, Callable[..., Any]]] = {
        "confusion": (
            bool(analysis.confusion) and not analysis.data.design.is_paired,
            "Confusion matrices: numbers of reads, and shares of each true class.",
            confusion_matrices,
        ),
        "reader-by-case": (read, map_caption, reader_by_case),
        "fooled": (
            bool(images),
            "The synthetic images most often taken for real, as the readers saw them, with the "
            "number of reads that did so.",
            partial(fooled, images=images),
        ),
        "reading-time": (
            read and any(result.seconds for result in analysis.per_reader),
            "Seconds a case: median, quartiles, and 5th to 95th percentile.",
            reading_times,
        ),
    }
    return {
        name: [FigureBlock(name, caption, partial(draw, analysis))] if wanted else []
        for name, (wanted, caption, draw) in candidates.items()
    }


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
    with figure_for(analysis, 1.95 * lines) as figure:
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
            axes.set(title=short(title), xlabel="Answer", ylim=(2, 0))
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
    present = np.asarray(ratings.read.any(axis=2))
    cells: Floats = values[present]
    several = len(ratings.modalities) > 1
    names = [
        short(f"{reader}, {modality}" if several else reader)
        for row, modality in enumerate(ratings.modalities)
        for column, reader in enumerate(ratings.readers)
        if present[row, column]
    ]
    means = np.nansum(cells, axis=0) / np.maximum((~np.isnan(cells)).sum(axis=0), 1)
    by_class = (decided or data.truth_known.all()) and data.design.has_classes
    groups = {"": np.ones(len(means), dtype=bool)}
    if by_class:
        classes = zip(data.design.class_names, (~ratings.truth, ratings.truth), strict=True)
        groups = {capital(name): members for name, members in classes if members.any()}
    colours = ListedColormap([VERMILION, "#CFE6F5"]) if decided else "cividis"
    low, high = (0, 1) if decided else (np.nanmin(cells), np.nanmax(cells))
    with figure_for(analysis, min(1.0 + 0.2 * len(cells), 5)) as figure:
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
    with figure_for(analysis, min(0.8 + 0.22 * len(rows), 5)) as figure:
        axes = figure.subplots()
        marks = np.array([np.percentile(times, (5, 25, 50, 75, 95)) for *_, times in rows]).T
        colours = [COLOURS[index % len(COLOURS)] for _, index, _ in rows]
        places, thickness = np.arange(len(rows)), min(7, 200 / len(rows))
        axes.hlines(places, marks[0], marks[4], colours, linewidth=min(1, thickness / 2))
        axes.hlines(places, marks[1], marks[3], colours, linewidth=thickness)
        axes.plot(marks[2], places, "|", color=INK, markersize=1.6 * thickness, markeredgewidth=1.5)
        _name_rows(axes, [short(name) for name, *_ in rows])
        axes.set(xlabel="Seconds a case", xlim=(0, None), ylim=(len(rows) - 0.4, -0.6))
    return figure


def fooled(analysis: Analysis, images: Mapping[str, Any]) -> "Figure":
    shown = [found for found in analysis.most_misjudged if found.case in images]
    lines = math.ceil(len(shown) / 4)
    with figure_for(analysis, 1.8 * lines) as figure:
        for index, found in enumerate(shown):
            axes = figure.add_subplot(lines, 4, index + 1)
            axes.imshow(images[found.case], cmap="gray", vmin=0, vmax=255)
            axes.set_title(f"Case {found.case}: {found.wrong} of {found.reads}", fontsize=8)
            axes.set_axis_off()
    return figure


def figure_for(
    analysis: Analysis, height: float, text: str = ""
) -> AbstractContextManager["Figure"]:
    ratings = analysis.data.ratings
    return styled_figure(_WIDTH, height, "".join((*ratings.readers, *ratings.modalities, text)))


def _name_rows(axes: "Axes", names: Sequence[str]) -> None:
    if len(names) <= MOST_NAMED:
        axes.set_yticks(range(len(names)), names)
    else:
        axes.set(yticks=[], ylabel="Readers")


def short(text: str, width: int = 22) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"
