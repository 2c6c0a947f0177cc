"""`bac run` and `bac train`: breast arterial calcification."""

import argparse
from pathlib import Path

from mammoreader.cli.terminal import (
    Commands,
    add_command,
    add_force,
    add_group,
    add_json,
    print_json,
    run_workflow,
    warn,
    warn_of,
)


def register(commands: Commands) -> None:
    group = add_group(commands, "bac", "find and measure breast arterial calcification")
    run = add_command(group, "run", "write a mask for each image, and bac.csv", _run)
    run.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="images or folders")
    run.add_argument("--out", type=Path, required=True, metavar="DIR", help="the output folder")
    run.add_argument("--model", type=Path, metavar="DIR", help="default: the shipped model")
    run.add_argument(
        "--dicom-seg", action="store_true", help="also a DICOM Segmentation for each DICOM image"
    )
    run.add_argument("--workers", type=int, metavar="N", help="images at a time (default: cores)")
    run.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, or 'local'")

    train = add_command(group, "train", "train a model on images and masks", _train)
    train.add_argument(
        "data",
        nargs="?",
        type=Path,
        metavar="DATA",
        help="a folder of images and masks (default: the corrections saved in the viewer)",
    )
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model folder")
    train.add_argument("--masks", type=Path, metavar="DIR", help="masks, if not inside DATA")
    train.add_argument(
        "--screening", type=Path, metavar="FILE", help="label the sets in DATA by this file"
    )
    train.add_argument(
        "--start", type=Path, metavar="DIR", help="the model to go on from (default: shipped)"
    )
    train.add_argument("--k", type=int, help="train a new Dense-kUNet of this many modules")
    train.add_argument("--steps", type=int, default=2000, metavar="N", help="default: 2000")
    train.add_argument("--minutes", type=float, help="finish within this time, if sooner")
    train.add_argument("--seed", type=int, default=0, help="seeds the split and the training")
    for parser in (run, train):
        parser.add_argument(
            "--spacing",
            dest="spacing_mm",
            type=float,
            metavar="MM",
            help="pixel spacing of images that state none",
        )
        add_force(parser)
        add_json(parser)


def _run(arguments: argparse.Namespace) -> int:
    from mammoreader.workflows.bac.cohort import run_bac

    result = run_workflow(run_bac, arguments)
    measured = len(result.rows) - len(result.failures)
    warn_of([f"{row['file']}: {row['error']}" for row in result.failures])
    if arguments.json:
        print_json(result.rows)
    else:
        resumed = f" ({result.resumed} from the earlier run)" if result.resumed else ""
        found = sum(bool(row["present"]) for row in result.rows)
        print(
            f"Measured {measured} of {len(result.rows)} images{resumed}; calcification in {found}."
        )
        print(f"See {result.table}.")
    if arguments.dicom_seg and any(row["mask"] and not row["segmentation"] for row in result.rows):
        warn("Images that are not DICOM got a mask but no segmentation.")
    return int(bool(result.failures))


def _train(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.bac.training import train_bac

    card = run_workflow(train_bac, arguments)
    warn_of([f"Skipped {problem}" for problem in card["skipped"]])
    if arguments.json:
        print_json(card)
        return
    print(card["summary"])
    checked = card["results"]["held-out patients"]
    for name, value in checked.get(f"by {card['rule']['score']}", {}).items():
        print(f"  {name}: {value:g}")
    print(f"The model is in {arguments.out}.")
