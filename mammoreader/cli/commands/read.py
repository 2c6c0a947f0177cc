"""`mammoreader read`."""

import argparse
from pathlib import Path

from mammoreader.cli.terminal import Commands, add_command


def register(commands: Commands) -> None:
    parser = add_command(commands, "read", "read a study or a packet", _run)
    parser.add_argument("file", type=Path, metavar="FILE", help="the study or packet")
    parser.add_argument(
        "--reader", metavar="NAME", help="who is reading; otherwise the window asks"
    )
    parser.add_argument(
        "--trial", action="store_true", help="try a study as a reader would, and record nothing"
    )


def _run(arguments: argparse.Namespace) -> int:
    from mammoreader.gui.application import run_window
    from mammoreader.gui.opening import reading_window
    from mammoreader.study.study_file import open_study_file

    study = open_study_file(arguments.file, "study", "packet")
    reader = arguments.reader and study.reader_named(arguments.reader)
    return run_window(lambda: reading_window(study.path, reader, arguments.trial))
