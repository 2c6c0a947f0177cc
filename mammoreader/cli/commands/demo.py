"""`mammoreader demo`."""

import argparse
from pathlib import Path

from mammoreader.cli.study_output import print_created
from mammoreader.cli.terminal import Commands, add_command, add_force, progress_bar


def register(commands: Commands) -> None:
    parser = add_command(commands, "demo", "build the 80-image study and start reading it", _run)
    parser.add_argument(
        "images",
        nargs="?",
        type=Path,
        metavar="IMAGES",
        help="a folder of real mammograms; without one, phantoms stand in and it is practice",
    )
    parser.add_argument("--study", type=Path, help="where to keep it (default: your data folder)")
    add_force(parser)


def _run(arguments: argparse.Namespace) -> int:
    from mammoreader.gui.application import require_screen, run_window
    from mammoreader.gui.opening import reading_window, window_for
    from mammoreader.workflows.study.demo import create_demo

    require_screen()
    with progress_bar() as progress:
        created = create_demo(
            arguments.images, arguments.study, force=arguments.force, progress=progress
        )
    print_created(created)
    if created.blocked_by:
        return run_window(lambda: window_for(created.path))
    return run_window(lambda: reading_window(created.path))
