"""`mammoreader render`."""

import argparse
from pathlib import Path

from mammoreader.cli.terminal import Commands, add_command, add_force


def register(commands: Commands) -> None:
    summary = "write an image as an 8-bit PNG, at full size and in stored orientation"
    parser = add_command(commands, "render", summary, run)
    parser.add_argument("image", metavar="IMAGE", type=Path, help="a DICOM or picture file")
    parser.add_argument("out", metavar="OUT.png", type=Path, help="the file to write")
    parser.add_argument(
        "--transform", metavar="NAME", help="a window or table that `inspect` lists (the first)"
    )
    parser.add_argument("--frame", metavar="N", type=int, default=1, help="which frame (1)")
    add_force(parser)


def run(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.images import render_image

    render_image(
        arguments.image,
        arguments.out,
        transform=arguments.transform,
        frame=arguments.frame,
        force=arguments.force,
    )
