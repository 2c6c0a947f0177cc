"""The `bac` commands: breast arterial calcification."""

import argparse
from pathlib import Path
from typing import Any

from mammoreader.cli.terminal import (
    Commands,
    add_command,
    add_force,
    add_group,
    add_json,
    print_json,
    print_table,
    run_workflow,
    warn,
    warn_of,
)
from mammoreader.phrases import counted


def register(commands: Commands) -> None:
    group = add_group(commands, "bac", "find and measure breast arterial calcification")
    run = add_command(group, "run", "write a mask for each image, and bac.csv", _run)
    run.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="images or folders")
    run.add_argument("--out", type=Path, required=True, metavar="DIR", help="the output folder")
    run.add_argument(
        "--dicom-seg", action="store_true", help="also a DICOM Segmentation for each DICOM image"
    )
    run.add_argument(
        "--dicom-sr", action="store_true", help="also a structured report for each DICOM image"
    )
    run.add_argument(
        "--model-only", action="store_true", help="ignore what clinicians corrected or confirmed"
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

    worklist = add_command(group, "list", "measure exams once, and list their grades", _list)
    worklist.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="images or folders")
    confirm = add_command(group, "confirm", "record a clinician's grade for an exam", _confirm)
    report = add_command(group, "report", "write an exam's page for the record", _report)
    for parser in (confirm, report):
        parser.add_argument("exam", type=Path, metavar="EXAM", help="its folder, or an image")
        parser.add_argument("--patient", metavar="ID", help="of several: an ID or accession number")
        parser.add_argument("--date", metavar="YYYY-MM-DD", help="default: her current exam")
    confirm.add_argument("--grade", type=int, required=True, help="0, 1, 2 or 3")
    confirm.add_argument("--by", required=True, metavar="NAME", help="the clinician")
    report.add_argument("out", type=Path, metavar="OUT.pdf", help="the page")
    report.add_argument(
        "--dicom", type=Path, metavar="DIR", help="also its structured report and Segmentations"
    )
    table = add_command(group, "table", "write a table of all confirmed exams", _table)
    table.add_argument("out", type=Path, metavar="OUT", help="a .csv or .xlsx file")
    add_command(group, "template", "show where the sentence's template is, to edit it", _template)

    for parser in (run, worklist, confirm, report):
        parser.add_argument("--model", type=Path, metavar="DIR", help="default: the shipped model")
    for parser in (run, train, report, table):
        add_force(parser)
    for parser in (run, train, worklist, confirm, report):
        parser.add_argument(
            "--spacing",
            dest="spacing_mm",
            type=float,
            metavar="MM",
            help="pixel spacing of images that state none",
        )
        add_json(parser)


def _run(arguments: argparse.Namespace) -> int:
    from mammoreader.workflows.bac.cohort import run_bac

    result = run_workflow(run_bac, arguments)
    measured = sum(bool(row["mask"]) for row in result.rows)
    warn_of([f"{row['file']}: {row['error']}" for row in result.failures])
    if arguments.json:
        print_json(result.rows)
    else:
        resumed = f" ({result.resumed} from the earlier run)" if result.resumed else ""
        found = sum(bool(row["present"]) for row in result.rows)
        images = f"{measured} of {len(result.rows)} images{resumed}"
        print(f"Measured {images}; arterial calcification in {found}.")
        if doubts := sum(bool(row["doubtful"]) for row in result.rows):
            print(f"Doubtful segments, which are not counted, await a clinician in {doubts}.")
        confirmed = sum(row["status"] == "confirmed" for row in result.rows)
        print(f"Confirmed by a clinician: {confirmed}. Unconfirmed: {measured - confirmed}.")
        print(f"See {result.table}.")
    bare = [
        row for row in result.rows if not (row["segmentation"] or row["report"] or row["error"])
    ]
    if bare and (arguments.dicom_seg or arguments.dicom_sr):
        warn("Images that are not DICOM got a mask but no segmentation or structured report.")
    return int(bool(result.failures))


def _list(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.bac.exams import bac_worklist

    rows = run_workflow(bac_worklist, arguments)
    if arguments.json:
        print_json(rows)
        return
    whose = ("patient", "name", "date", "accession")
    columns = (*whose, "views", "grade", "area_mm2", "doubtful", "status")
    print_table(columns, [["" if row[it] is None else row[it] for it in columns] for row in rows])
    warn_of([f"{row['patient']}: {row['sentence']}" for row in rows if row["grade"] is None])


def _confirm(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.bac.exams import confirm_bac

    _print_exam(run_workflow(confirm_bac, arguments), arguments.json)


def _report(arguments: argparse.Namespace) -> int:
    from mammoreader.workflows.bac.exams import write_bac_report

    row = run_workflow(write_bac_report, arguments)
    _print_exam(row, arguments.json)
    if not arguments.json:
        print(f"See {arguments.out}.")
    return int(row["grade"] is None)


def _print_exam(row: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(row)
    else:
        print(", ".join(filter(None, (row["name"], row["patient"], row["date"]))))
        print(row["sentence"])


def _table(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.bac.exams import write_bac_table

    rows = run_workflow(write_bac_table, arguments)
    print(f"Wrote {counted(len(rows), 'confirmed exam')} to {arguments.out}. It names patients.")


def _template(arguments: argparse.Namespace) -> None:
    from mammoreader.worklist.wording import ReportPhrases, sentence_template

    print(sentence_template())
    ReportPhrases()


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
