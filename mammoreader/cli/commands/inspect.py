"""`mammoreader inspect`."""

import argparse
from pathlib import Path
from typing import Any

from mammoreader.cli.terminal import (
    Commands,
    add_command,
    add_json,
    print_json,
    progress_bar,
    warn,
)
from mammoreader.errors import UserError


def register(commands: Commands) -> None:
    summary = "list each image's size, spacing, laterality, view and display transforms"
    parser = add_command(commands, "inspect", summary, run)
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="files or folders")
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from mammoreader.workflows.images import inspect_images

    with progress_bar() as progress:
        records = inspect_images(arguments.paths, progress=progress)
    if not records:
        raise UserError(f"There are no images in {', '.join(map(str, arguments.paths))}.")
    images = [record for record in records if "error" not in record]
    if arguments.json and images:
        print_json(images)
    for record in records:
        if "error" in record:
            warn(f"mammoreader: {record['file']}: {record['error']}.")
        elif not arguments.json:
            print(_summary(record))
    return int(len(images) < len(records))


def _summary(record: dict[str, Any]) -> str:
    frames = f", {record['frames']} frames" if record["frames"] > 1 else ""
    spacing = "unknown"
    if record["spacing_mm"]:
        row_mm, column_mm = record["spacing_mm"]
        spacing = f"{column_mm:.4g} x {row_mm:.4g} mm ({record['spacing_basis']})"
    facts = {
        "size": f"{record['columns']} wide, {record['rows']} high{frames}",
        "spacing": spacing,
        "laterality": record["laterality"] or "unknown",
        "view": record["view"] or "unknown",
        "transforms": ", ".join(each["name"] for each in record["transforms"]),
        "compression": "lossy" if record["lossy"] else None,
        "origin": "synthetic" if record["synthetic"] else None,
        "note": record["unsuitable"],
    }
    lines = [f"  {name:<12}{value}" for name, value in facts.items() if value]
    return "\n".join([record["file"], *lines])
