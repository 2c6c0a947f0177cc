"""`mammoreader [FILE]`."""

import argparse
from pathlib import Path

from mammoreader.cli.terminal import Commands, add_command
from mammoreader.errors import UserError


def register(commands: Commands) -> None:
    summary = "open the home page, or a study, packet or image (the default command)"
    parser = add_command(commands, "open", summary, _run)
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="what to open")


def _run(arguments: argparse.Namespace) -> int:
    from mammoreader.gui.application import run_window
    from mammoreader.gui.home import HomeWindow
    from mammoreader.gui.opening import window_for

    if arguments.file is None:
        return run_window(HomeWindow)
    if not arguments.file.exists():
        raise UserError(f"{arguments.file} does not exist.")
    return run_window(lambda: window_for(arguments.file))
