"""The `study` commands for disputes: a further round, and the truth that comes of it."""

import argparse
from pathlib import Path

from mammoreader.cli.study_output import add_study_command
from mammoreader.cli.terminal import Commands, add_force, add_unblind, warn
from mammoreader.errors import UserError
from mammoreader.phrases import counted

_MODALITY = "whose answers count (default: the last)"


def register(group: Commands) -> None:
    parser = add_study_command(
        group, "round", "give the disputed cases to an arbiter or a consensus", _round
    )
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--arbiter", metavar="A,B", help="who decides; of several, the majority")
    who.add_argument("--consensus", metavar="A,B", help="who must agree; one name for a meeting")
    parser.add_argument(
        "--cases", type=int, nargs="+", metavar="NUMBER", help="these, in place of the disputed"
    )
    parser.add_argument("--modality", metavar="NAME", help=_MODALITY)

    truth = add_study_command(
        group, "truth", "write the readers' verdicts as a new study's case table", _truth
    )
    truth.add_argument("out", type=Path, metavar="OUT.csv", help="the table to write")
    truth.add_argument("--modality", metavar="NAME", help=_MODALITY)
    add_unblind(truth)
    add_force(truth)


def _round(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.rounds import add_round, disputed_cases

    names = arguments.consensus if arguments.arbiter is None else arguments.arbiter
    if names is None:
        if arguments.cases:
            raise UserError("Name who is to read these cases, with --arbiter or --consensus.")
        numbers = disputed_cases(arguments.study, arguments.modality)
        print(f"In dispute: {', '.join(map(str, numbers)) or 'no case'}.")
        return
    added = add_round(
        arguments.study,
        names,
        "consensus" if arguments.arbiter is None else "arbitration",
        cases=arguments.cases,
        modality=arguments.modality,
    )
    if not added.cases:
        print("The readers agreed on every case, so there is nothing to read. That is logged.")
        return
    print(
        f"Round {added.round} ({added.purpose}) has {counted(added.cases, 'case')} for "
        f"{', '.join(added.readers)}. Write each a new packet, or let them read here."
    )


def _truth(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.rounds import write_truth_table

    options = {name: getattr(arguments, name) for name in ("modality", "unblind", "force")}
    table = write_truth_table(arguments.study, arguments.out, **options)
    written, *cautions = table.lines
    print(written)
    for caution in cautions:
        warn(caution)
