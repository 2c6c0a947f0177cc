"""`mammoreader power`."""

import argparse
from dataclasses import asdict
from pathlib import Path

from mammoreader.cli.analysis_options import HYPOTHESES, add_curve, add_layout, comma_list
from mammoreader.cli.terminal import (
    Commands,
    add_command,
    add_force,
    add_json,
    add_unblind,
    print_json,
)
from mammoreader.study.measures import TESTS


def register(commands: Commands) -> None:
    parser = add_command(commands, "power", "how many readers and cases a study needs", run)
    add = parser.add_argument
    add("pilot", nargs="?", type=Path, metavar="PILOT", help="a study or table; else assumptions")
    add("--study", type=Path, help="take the endpoint, readers, cases and prevalence from here")
    add("--readers", type=int, help="default: the pilot's number, or 3")
    add("--cases", type=int, help="default: the pilot's number, or 80")
    add("--effect", type=float, help="the true difference (default 0.05; 0.1 from chance)")
    add("--measure", help="auc, accuracy, sensitivity, specificity or, with a pilot, others")
    add_curve(parser)
    add("--compare", type=comma_list, metavar="NEW,REFERENCE", help="two of a pilot's modalities")
    add("--hypothesis", choices=HYPOTHESES, help="default: a two-sided difference")
    add("--margin", type=float, help="for non-inferiority or equivalence")
    add("--alpha", type=float, help="two-sided level (default 0.05)")
    add("--power", type=float, dest="target", help="the power to reach (default 0.8)")
    add("--fixed", choices=("readers", "cases"), help="default: both are random")
    add("--threshold", type=float, help="the pilot's lowest rating that counts as positive")
    add("--test", choices=TESTS, help="default: permutation for accuracy against chance")
    add("--plot", type=Path, metavar="OUT", help="draw power against cases, as .png or .svg")
    add_force(parser)
    add_layout(parser)
    add_unblind(parser)
    add_json(parser)
    add = parser.add_argument_group("assumptions, without a pilot").add_argument
    add("--modalities", type=int, choices=(1, 2), help="1: against chance (default); 2: compared")
    add("--reader-sd", type=float, help="spread of readers' true results (0.05) or gains (0.02)")
    add("--correlation", type=float, help="between two readers' errors (0.2)")
    add("--level", type=float, help="two modalities: the expected value of the measure (0.85)")
    add("--prevalence", type=float, help="the share of positive cases (0.5, or the pilot's)")
    add("--pairing", type=float, help="two modalities: correlation of a reader's results (0.45)")


def run(arguments: argparse.Namespace) -> None:
    from mammoreader.analysis.amounts import MEASURE_NAMES, gap
    from mammoreader.cli.blocks import print_blocks
    from mammoreader.report.document import Paragraph, TableBlock
    from mammoreader.workflows.power import plan_size

    given = {name: value for name, value in vars(arguments).items() if value is not None}
    plan = plan_size(**{name: given[name] for name in given.keys() - {"run", "json"}})
    if arguments.json:
        print_json(asdict(plan))
        return
    aim = (
        f"to show {plan.goal.hypothesis.replace('difference', 'a difference')} when the true "
        f"effect on {MEASURE_NAMES[plan.measure]} is {gap(plan.measure, plan.goal.effect)}"
    )
    rows = [[str(size.readers), str(size.cases or "no number is enough")] for size in plan.needed]
    print_blocks(
        [
            Paragraph(plan.sentence),
            Paragraph(plan.statement),
            TableBlock(f"For {plan.target:.0%} power {aim}:", ["Readers", "Cases"], rows),
            Paragraph(plan.basis),
        ]
    )
