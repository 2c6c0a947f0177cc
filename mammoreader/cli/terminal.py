"""What all commands share: common options, the progress bar, tables and JSON."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias, TypeVar

from mammoreader.phrases import first_few
from mammoreader.progress import Progress

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Run = Callable[[argparse.Namespace], int | None]
Returned = TypeVar("Returned")


def add_command(commands: Commands, name: str, summary: str, run: Run) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    return parser


def add_group(commands: Commands, name: str, summary: str) -> Commands:
    parser = commands.add_parser(name, help=summary, description=summary)
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace existing output")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON and nothing else")


def add_unblind(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--unblind",
        action="store_true",
        help="show truth or results although a reader is unfinished; this is logged in the study",
    )


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())


def warn(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback that draws on standard error, when that is a terminal."""
    from tqdm import tqdm

    with tqdm(disable=None, leave=False, delay=0.3) as bar:

        def report(stage: str, done: int, total: int) -> None:
            if bar.disable:
                return
            if (bar.desc, bar.total) != (stage, total):
                bar.desc = stage
                bar.reset(total)
            bar.update(done - bar.n)

        yield report


def run_workflow(
    workflow: Callable[..., Returned], arguments: argparse.Namespace, **more: object
) -> Returned:
    """Call it with a progress bar, and with the command's arguments under their own names."""
    given = {name: value for name, value in vars(arguments).items() if name not in ("run", "json")}
    with progress_bar() as progress:
        return workflow(**given, **more, progress=progress)


def warn_of(problems: Sequence[str], most: int = 20) -> None:
    for line in first_few(problems, most, "... and {} more."):
        warn(line)
