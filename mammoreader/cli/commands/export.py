"""`mammoreader export`."""

import argparse
from pathlib import Path

from mammoreader.cli.analysis_options import LAYOUT, add_names, add_source
from mammoreader.cli.terminal import Commands, add_command, add_force, warn


def register(commands: Commands) -> None:
    parser = add_command(commands, "export", "write the reads as a table for other programs", run)
    add_source(parser)
    parser.add_argument("out", type=Path, metavar="OUT", help="a .csv, .xlsx, .json or .imrmc file")
    parser.add_argument(
        "--format",
        type=str.lower,
        help="marks for a .csv with a row a mark, or breasts for a row a breast; "
        "rjafroc or rjafroc-froc for an RJafroc .xlsx workbook; imrmc-rjafroc for the .imrmc "
        "dialect that RJafroc reads (default: by the suffix)",
    )
    add_names(parser)
    add_force(parser)


def run(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.export import export

    names = ("format", "names", "unblind", "force", *LAYOUT)
    done = export(
        arguments.source, arguments.out, **{name: getattr(arguments, name) for name in names}
    )
    print(f"Wrote {done.reads:,} {done.noun}s to {done.path}")
    if done.key:
        print("In the file: " + ", ".join(f"{old} is {new}" for old, new in done.key.items()))
    for note in done.notes:
        warn(note)
