"""Power against the number of cases."""

from typing import TYPE_CHECKING

from mammoreader.analysis.study_size import SizePlan
from mammoreader.phrases import counted
from mammoreader.report.style import BLUE, GREY, styled_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def power_figure(plan: SizePlan) -> "Figure":
    with styled_figure(5, 3.1) as figure:
        axes = figure.subplots()
        for readers, (cases, powers) in plan.curves().items():
            width = 2.2 if readers == plan.readers else 1.1
            axes.plot(cases, powers, linewidth=width, label=counted(readers, "reader"))
        axes.axhline(plan.target, color=GREY, linewidth=0.7, linestyle="--")
        axes.plot(plan.cases, plan.power, "o", color=BLUE, clip_on=False, label="This study")
        axes.set(xlabel="Cases", ylabel="Power", ylim=(0, 1.02))
        axes.set_xlim(left=0)
        axes.yaxis.set_major_formatter("{x:.0%}")
        figure.legend(loc="outside upper center", ncols=4)
    return figure
