"""`mammoreader share`."""

import argparse
from pathlib import Path

from mammoreader.cli.study_output import add_study_command
from mammoreader.cli.terminal import Commands, add_force, add_unblind


def register(commands: Commands) -> None:
    parser = add_study_command(
        commands, "share", "write a bundle of pseudonymous reads, dictionary and protocol", run
    )
    parser.add_argument("out", type=Path, metavar="OUT.zip", help="the bundle to write")
    add_unblind(parser)
    add_force(parser)


def run(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.report import share_data

    path = share_data(
        arguments.study, arguments.out, unblind=arguments.unblind, force=arguments.force
    )
    print(f"Wrote {path}. `mammoreader analyze` gives the same numbers from it.")
    print(
        "It holds each case's covariates and each reader's experience: check that you may share "
        "those."
    )
