"""`classify`: score mammograms, train a classifier, or measure one."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mammoreader.cli.terminal import (
    Commands,
    add_command,
    add_force,
    add_group,
    add_json,
    print_json,
    print_table,
    run_workflow,
    warn_of,
)

if TYPE_CHECKING:
    from mammoreader.workflows.classify.scoring import Scored
    from mammoreader.workflows.classify.training import CheckedData

_MODEL = "a model folder, or malignancy (default), cheat-sheet, double-distilled, shallow-dcnn, sae"
_METHOD = (
    "lesion-attention (default), lesion-regions (needs masks), cheat-sheet, double-distilled, "
    "shallow-dcnn, alexnet or sae"
)
_DATA = "a folder by class, a label table, mini-MIAS or CBIS-DDSM"
_PROBLEMS_SHOWN = 20


def register(commands: Commands) -> None:
    group = add_group(commands, "classify", "score mammograms, or train a classifier")

    run = add_command(group, "run", "score every image, or say why not", _run)
    run.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="images or folders")
    run.add_argument("--out", type=Path, metavar="FILE.csv", help="the table (default: print it)")
    run.add_argument("--model", help=_MODEL)
    run.add_argument(
        "--unproven", action="store_true", help="score with a model not shown to beat chance"
    )
    add_force(run)
    add_json(run)

    train = add_command(group, "train", "train a classifier on labelled images", _train)
    train.add_argument("data", nargs="+", type=Path, metavar="DATA", help=_DATA)
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model folder")
    train.add_argument("--method", default="lesion-attention", help=_METHOD)
    train.add_argument("--target", help="the class to detect, or abnormal for all but normal")
    train.add_argument("--epochs", type=int, help="passes over the data (default: by method)")
    train.add_argument("--seed", type=int, default=0, help="seeds the split and the training")
    train.add_argument(
        "--weights", type=Path, metavar="FILE", help="pretrained AlexNet or DINOv2-small weights"
    )
    train.add_argument(
        "--no-test",
        dest="test",
        action="store_false",
        help="keep the test patients unscored, while choosing",
    )
    add_force(train)
    add_json(train)

    check = add_command(group, "check", "summarise labelled images and their problems", _check)
    check.add_argument("data", nargs="+", type=Path, metavar="DATA", help=_DATA)
    check.add_argument("--target", default="malignant", help="the class to detect")

    evaluate = add_command(group, "evaluate", "measure a model on labelled images", _evaluate)
    evaluate.add_argument("data", nargs="+", type=Path, metavar="DATA", help=_DATA)
    evaluate.add_argument("--model", help=_MODEL)
    evaluate.add_argument(
        "--record", action="store_true", help="put the results on the model's card as its test"
    )
    add_json(evaluate)


def _run(arguments: argparse.Namespace) -> int:
    from mammoreader.workflows.classify.scoring import classify_images

    rows = run_workflow(classify_images, arguments)
    if arguments.json:
        print_json([asdict(row) for row in rows])
    elif arguments.out:
        scored = sum(row.score is not None for row in rows)
        print(f"Scored {scored} of {len(rows)} images. The table is {arguments.out}.")
        warn_of([f"{row.file}: no score: {row.reason}" for row in rows if row.score is None])
    else:
        cells = [
            (row.file, _number(row.score), row.reason or "", _number(row.breast_score), _found(row))
            for row in rows
        ]
        print_table(("file", "score", "reason", "breast", "regions"), cells)
    return int(any(row.failed for row in rows))


def _found(row: "Scored") -> str:
    if row.regions is None:
        return ""
    return ", ".join(f"{each.score:.2f}" for each in row.regions) or "no region found"


def _train(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.classify.training import train_classifier

    tell = (lambda data: warn_of(data.problems)) if arguments.json else _summarise
    classifier = run_workflow(train_classifier, arguments, before_training=tell)
    card = classifier.folder.as_written
    if arguments.json:
        print_json(card)
        return
    for split in ("validation", "test"):
        if split in card["results"]:
            print()
            _print_results(f"On the {split} patients", card["results"][split])
    print(f"\nThe model is in {arguments.out}.")
    if arguments.method == "alexnet" and not arguments.weights:
        print("It was trained from scratch; --weights starts it from ImageNet weights.")
    if classifier.why_unproven:
        print(
            f"It gives no scores unless asked with --unproven, because {classifier.why_unproven}."
        )


def _check(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.classify.training import check_training_data

    data = run_workflow(check_training_data, arguments)
    _summarise(data, most_problems=len(data.problems))


def _evaluate(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.classify.training import evaluate_classifier

    results, notes = run_workflow(evaluate_classifier, arguments)
    warn_of(notes)
    if arguments.json:
        print_json(results)
    else:
        _print_results("Results", results)


def _summarise(data: "CheckedData", most_problems: int = _PROBLEMS_SHOWN) -> None:
    from mammoreader.cli.blocks import print_blocks
    from mammoreader.report import model_results

    print_blocks(model_results.labelled_images(data.classes, data.positive, data.splits))
    print(end="", flush=True)
    warn_of(data.problems, most_problems)


def _print_results(caption: str, results: Sequence[Mapping[str, Any]]) -> None:
    from mammoreader.cli.blocks import print_blocks
    from mammoreader.report import model_results

    print_blocks(model_results.classifier(caption, results))


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
