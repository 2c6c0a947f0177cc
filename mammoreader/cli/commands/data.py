"""`mammoreader data`."""

import argparse
from pathlib import Path

from mammoreader.cli.terminal import Commands, add_command, add_group, progress_bar


def register(commands: Commands) -> None:
    group = add_group(commands, "data", "fetch openly licensed mammograms")
    get = add_command(group, "get", "download mammograms from the Imaging Data Commons", _get)
    get.add_argument("collection", choices=("cmmd", "cbis-ddsm"), help="digital, or scanned film")
    get.add_argument("--count", type=int, default=40, metavar="N", help="patients (default: 40)")
    get.add_argument(
        "--out", type=Path, metavar="DIR", help="where (default: the collection's name)"
    )
    get.add_argument("--seed", type=int, default=0, metavar="N", help="picks other patients")


def _get(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.public_data import get_public_images

    with progress_bar() as progress:
        download = get_public_images(
            arguments.collection, arguments.out, arguments.count, arguments.seed, progress
        )
    files = sum(series.files for series in download.series)
    print(f"{download.folder} has {files} images of {len(download.series)} patients.")
    print(f"Cite: {download.citation}")
