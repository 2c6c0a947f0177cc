"""From the pool of images to the reads analysed: the numbers, and their diagram."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from mammoreader.analysis.results import Analysis
from mammoreader.phrases import counted
from mammoreader.report.document import Block, FigureBlock, table
from mammoreader.report.style import INK, styled_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from mammoreader.study.results import StudyResults

_MOST_MODALITIES_SHOWN = 3
# In inches.
_WIDTH, _LINE, _PADDING, _ARROW = 6.5, 0.135, 0.06, 0.17
_LETTERS_AN_INCH = 17.5


@dataclass(frozen=True)
class FlowBox:
    """A box of the diagram, and what fell away between it and the next."""

    lines: Sequence[str]
    lost: Sequence[str] = ()


def flow_figure(analysis: Analysis) -> list[Block]:
    study = analysis.data.study
    if study is None:
        return []
    draw = partial(_diagram, flow_steps(analysis, study), _outcomes(analysis))
    return [FigureBlock("flow", "Flow of cases, readers and reads.", draw)]


def flow(analysis: Analysis) -> list[Block]:
    """The diagram's numbers as a table, which authors can edit."""
    study = analysis.data.study
    if study is None:
        return []
    analysed = "Analysed" + ", by breast" * (analysis.data.unit == "breast")
    cases = {
        "In the pool": study.build.pool_cases,
        **{f"Left out: {words}": count for words, count in _exclusions(study)},
        "In the study": len(study.cases),
        "Withdrawn": sum(case.withdrawn for case in study.cases),
        analysed: analysis.counts.cases,
    }
    stages: dict[str, dict[str, int | None]] = {
        "Images": {
            "Found": study.build.images_found,
            "Unusable": study.build.images_unusable,
        },
        "Cases": cases,
        "Readers": {
            "Enrolled": len(study.readers),
            "Withdrawn": sum(reader.withdrawn for reader in study.readers),
            "Unfinished": len(analysis.unfinished),
            "Analysed": analysis.counts.readers,
        },
        "Reads": {
            "Recorded": len(study.reads),
            **{why: count for why, count in _lost_reads(analysis, study).items() if count},
            analysed: analysis.counts.reads,
        },
    }
    rows = []
    for stage, numbers in stages.items():
        known = [(name, number) for name, number in numbers.items() if number is not None]
        rows += [
            ["" if at else stage, name, f"{number:,}"] for at, (name, number) in enumerate(known)
        ]
    caption = "Flow of cases, readers and reads, in numbers"
    return table(caption, ["Stage", "Step", "Number"], rows, name="flow-numbers")


def flow_steps(analysis: Analysis, study: "StudyResults") -> list[FlowBox]:
    counts, design = analysis.counts, study.protocol.study_design
    withdrawn = sum(case.withdrawn for case in study.cases)
    left = sum(reader.withdrawn for reader in study.readers)
    absent = [f"{counted(withdrawn, 'case')} withdrawn"] * bool(withdrawn)
    absent += [f"{counted(left, 'reader')} withdrawn"] * bool(left)
    read_so_far = [reader for reader in study.readers if not reader.withdrawn]
    if unread := sum(reader.total - reader.done for reader in read_so_far):
        absent.append(f"{counted(unread, 'read')} not yet done")
    lost = _lost_reads(analysis, study)
    unit = analysis.data.unit
    analysed = [f"{counted(counts.reads, 'read')}{' of a breast' * (unit == 'breast')} analysed"]
    dropped = [f"{count:,} {why.lower()}" for why, count in lost.items() if count]
    sideless = sum(it.truth == 1 and not (it.breasts or it.withdrawn) for it in study.cases)
    if unit == "breast" and sideless:
        dropped.append(f"{counted(sideless, 'positive case')} with no side to the cancer")
    analysed.append(f"{counted(counts.readers, 'reader')}, {counted(counts.cases, unit)}")
    if design.has_classes and counts.positive + counts.negative:
        analysed[-1] += f" ({_classes(analysis, counts.positive, counts.negative)})"
    modalities = [f"{counts.modalities} modalities"] * (counts.modalities > 1)
    enrolled = ", ".join([f"{counted(len(study.readers), 'reader')} enrolled", *modalities])
    return [
        *_pool_steps(study),
        FlowBox([f"{counted(len(study.cases), 'case')} in the study", enrolled], absent),
        FlowBox([f"{counted(len(study.reads), 'read')} recorded"], dropped),
        FlowBox(analysed),
    ]


def _pool_steps(study: "StudyResults") -> list[FlowBox]:
    build, protocol, steps = study.build, study.protocol, []
    if (found := build.images_found) is not None:
        unusable = build.images_unusable or 0
        reasons = {reason.words: count for reason, count in build.left_out.items()}
        reasons = reasons or {"unusable": unusable}
        lost = [f"{count:,} {reason}" for reason, count in reasons.items() if count]
        lines = [f"{counted(found, 'image')} found"]
        if protocol.study_design.has_arms:
            real, synthetic = protocol.arm_counts
            drawn = f"{real:,} real and {synthetic:,} synthetic images taken"
            spare = found - unusable - real
            lines = [f"{counted(found, 'real image')} found"]
            lost += [f"{spare:,} not drawn"] * (spare > 0)
            return [FlowBox(lines, lost), FlowBox([drawn], _warm_up(protocol.reading.warm_up))]
        steps.append(FlowBox(lines, lost))
    if (pool := build.pool_cases) is not None:
        patients = counted(build.pool_patients or pool, "patient")
        lost = [f"{count:,} {words}" for words, count in _exclusions(study)]
        steps.append(FlowBox([f"{counted(pool, 'case')} in the pool, of {patients}"], lost))
    return steps


def _exclusions(study: "StudyResults") -> list[tuple[str, int]]:
    if (pool := study.build.pool_cases) is None:
        return []
    steps = study.build.exclusions
    warm_up = pool - sum(step.cases for step in steps) - len(study.cases)
    counts = [*((step.words, step.cases) for step in steps), ("used for warming up", warm_up)]
    return [(words, count) for words, count in counts if count]


def _warm_up(cases: int) -> list[str]:
    return [f"{counted(cases, 'case')} used for warming up"] * bool(cases)


def _lost_reads(analysis: Analysis, study: "StudyResults") -> dict[str, int]:
    first = [read for read in study.reads if not read.repeat]
    left_out = set(analysis.data.left_out)
    pooled = [read for read in first if read.reader not in left_out]
    unassessed = sum(read.cannot_assess for read in pooled)
    return {
        "Hidden repeats": len(study.reads) - len(first),
        "By readers left out": len(first) - len(pooled),
        "Could not be assessed": unassessed,
        # By breast, a read gives more than one rating.
        "With no rank": max(len(pooled) - unassessed - analysis.counts.reads, 0),
    }


def _outcomes(analysis: Analysis) -> list[list[str]]:
    """The last row of boxes: each modality's calls, by their truth."""
    design, several = analysis.data.design, len(analysis.confusion) > 1
    if not design.has_classes or len(analysis.confusion) > _MOST_MODALITIES_SHOWN:
        return []
    negative, positive = design.class_names
    boxes = []
    for modality, found in analysis.confusion.items():
        calls = {
            positive: (found.true_positive, found.false_positive),
            negative: (found.false_negative, found.true_negative),
        }
        texts = [
            [f"{sum(pair):,} called {call}", f"{pair[call == negative]:,} of them rightly"]
            for call, pair in calls.items()
        ]
        together = [
            modality,
            *(f"{first} ({second.replace(' of them', '')})" for first, second in texts),
        ]
        boxes += [together] if several else texts
    return boxes


def _classes(analysis: Analysis, positives: int, negatives: int) -> str:
    negative, positive = analysis.data.design.class_names
    return f"{positives:,} {positive}, {negatives:,} {negative}"


def _diagram(steps: Sequence[FlowBox], outcomes: Sequence[Sequence[str]]) -> "Figure":
    """Laid out in inches from the top left: the steps in a column, what they lose at its right."""
    boxes: list[tuple[float, float, float, list[str], bool]] = []
    arrows: list[tuple[tuple[float, float], tuple[float, float]]] = []

    def box(left: float, top: float, width: float, lines: Sequence[str], main: bool) -> float:
        letters = int((width - 2 * _PADDING) * _LETTERS_AN_INCH)
        wrapped = [part for line in lines for part in textwrap.wrap(line, letters, max_lines=3)]
        boxes.append((left, top, width, wrapped, main))
        return top + _height(wrapped)

    spine, top = 2.1, 0.02
    for step in steps:
        bottom = top = box(spine - 1.55, top, 3.1, step.lines, True)
        if step.lost:
            top = box(3.85, bottom + 0.03, 2.6, step.lost, False) + 0.03
            arrows.append(((spine, (bottom + top) / 2), (3.85, (bottom + top) / 2)))
        if step is not steps[-1]:
            top = max(top, bottom + _ARROW)
            arrows.append(((spine, bottom), (spine, top)))
    fork, width = top + _ARROW / 2, 2.05
    centres = [0.02 + width / 2 + place * (width + 0.1) for place in range(len(outcomes))]
    for centre, lines in zip(centres, outcomes, strict=True):
        arrows.append(((centre, fork), (centre, fork + _ARROW)))
        top = max(top, box(centre - width / 2, fork + _ARROW, width, lines, True))

    text = "".join(line for *_, lines, _ in boxes for line in lines)
    with styled_figure(_WIDTH, top + 0.03, text) as figure:
        from matplotlib.patches import Rectangle

        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(top + 0.03, 0))
        axes.set_axis_off()
        for left, top, width, lines, main in boxes:
            fill = "#EEF5FA" if main else "white"
            axes.add_patch(Rectangle((left, top), width, _height(lines), fc=fill, ec=INK, lw=0.6))
            start, align = (left + width / 2, "center") if main else (left + _PADDING, "left")
            for place, line in enumerate(lines):
                middle, bold = top + _PADDING + (place + 0.5) * _LINE, main and not place
                weight = "bold" if bold else "normal"
                axes.text(start, middle, line, ha=align, va="center", size=7.5, weight=weight)
        style = {"arrowstyle": "-|>", "color": INK, "lw": 0.7, "shrinkA": 0, "shrinkB": 0}
        for tail, head in arrows:
            axes.annotate("", head, tail, arrowprops=style)
        if centres:
            bar = [(spine, fork - _ARROW / 2), (spine, fork), (centres[0], fork)]
            axes.plot(*zip(*bar, (centres[-1], fork), strict=True), color=INK, lw=0.7)
    return figure


def _height(lines: Sequence[str]) -> float:
    return len(lines) * _LINE + 2 * _PADDING
