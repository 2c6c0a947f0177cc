"""`mammoreader view`."""

import argparse
from pathlib import Path

from mammoreader.cli.terminal import Commands, add_command
from mammoreader.errors import UserError


def register(commands: Commands) -> None:
    parser = add_command(commands, "view", "open images or folders in the viewer", run)
    parser.add_argument("paths", metavar="PATH", nargs="*", type=Path, help="files or folders")
    parser.add_argument(
        "--overlay",
        metavar="PATH",
        type=Path,
        help="the image's mask or heat map, or a folder of them laid out as the images are",
    )
    parser.add_argument(
        "--bac", action="store_true", help="open as a worklist of arterial calcification"
    )


def run(arguments: argparse.Namespace) -> int:
    paths, overlay = arguments.paths, arguments.overlay
    for path in [*paths, overlay] if overlay else paths:
        if not path.exists():
            raise UserError(f"{path}: there is no such file or folder.")
    if overlay and overlay.is_file() and not (len(paths) == 1 and paths[0].is_file()):
        raise UserError(f"{overlay} can lie over one image only. For several, give a folder.")

    from mammoreader.gui.application import run_window
    from mammoreader.gui.viewer.window import ViewerWindow

    def viewer() -> ViewerWindow:
        window = ViewerWindow(paths, overlay)
        if arguments.bac:
            window.open_panel("Calcification")
        return window

    return run_window(viewer)
