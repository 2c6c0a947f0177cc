"""`reproduce`: a paper's experiment, with its table beside ours."""

import argparse
from dataclasses import asdict
from pathlib import Path

from mammoreader.cli.terminal import (
    Commands,
    add_command,
    add_force,
    add_json,
    print_json,
    print_table,
    run_workflow,
)
from mammoreader.papers.papers import PAPERS, reproduce


def register(commands: Commands) -> None:
    parser = add_command(
        commands, "reproduce", "run a paper's experiment, with its table beside ours", _run
    )
    parser.add_argument("paper", metavar="PAPER", help=", ".join(PAPERS))
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        metavar="DIR",
        help="labelled images, or a folder of sets",
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="for tables and plots (default: reproduce-PAPER)"
    )
    parser.add_argument("--seed", type=int, default=0, help="seeds the splits and the training")
    parser.add_argument("--quick", action="store_true", help="fewer and shorter runs, as a trial")
    add_force(parser)
    add_json(parser)


def _run(arguments: argparse.Namespace) -> None:
    from mammoreader.papers.results import cell_text

    arguments.out = arguments.out or Path(f"reproduce-{arguments.paper}")
    result = run_workflow(reproduce, arguments)
    if arguments.json:
        print_json(asdict(result))
        return
    print(result.title, *result.notes, sep="\n")
    for table in result.tables:
        print(f"\n{table.title}")
        print_table(table.header, [list(map(cell_text, row)) for row in table.rows])
        if table.note:
            print(table.note)
    print(f"\nTables and plots are in {arguments.out}.")
