"""The `study` commands about single cases: the list, a figure, lesions, feedback and labels."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from mammoreader.cli.study_exchange import add_lesion, typed_lesion
from mammoreader.cli.study_output import add_study_command
from mammoreader.cli.terminal import (
    Commands,
    add_force,
    add_json,
    add_unblind,
    print_json,
    print_table,
    progress_bar,
    warn,
)

if TYPE_CHECKING:
    from mammoreader.study.review import ReviewedCase, StudyReview

_FILTERS = "missed, false-alarm, disputed, changed, positive, negative, no-lesion or corrected"


def register(group: Commands) -> None:
    cases = add_study_command(group, "cases", "list cases with their truth and answers", _cases)
    cases.add_argument("number", type=int, nargs="?", metavar="CASE", help="this one, in full")
    cases.add_argument("--only", metavar="WORD", help=_FILTERS)
    cases.add_argument("--reader", metavar="NAME", help="go by this reader's answers alone")
    add_json(cases)

    figure = add_study_command(group, "figure", "save a de-identified figure of a case", _figure)
    figure.add_argument("number", type=int, metavar="CASE", help="the case's number")
    figure.add_argument("out", type=Path, metavar="OUT", help="a .png, .svg or .pdf")
    figure.add_argument("--readers", metavar="A,B", help="whose marks to draw (default: all)")
    figure.add_argument("--slots", type=int, nargs="+", metavar="N", help="only these images")
    add_force(figure)
    for parser in (cases, figure):
        parser.add_argument("--modality", metavar="NAME", help="this one alone (default: all)")
        parser.add_argument("--no-answers", action="store_true", help="leave the readers out")
        add_unblind(parser)

    lesions = add_study_command(
        group, "lesions", "replace a case's lesions, before the study opens", _lesions
    )
    lesions.add_argument("number", type=int, metavar="CASE", help="the case's number")
    given = lesions.add_mutually_exclusive_group(required=True)
    add_lesion(given, "once for each lesion in each image")
    given.add_argument("--none", action="store_true", help="leave the case with no lesion")
    add_unblind(lesions)

    feedback = add_study_command(
        group, "feedback", "write a reader's own answers beside the truth", _feedback
    )
    feedback.add_argument("out", type=Path, metavar="OUT", help="a .pdf, .docx or .html")
    feedback.add_argument("--reader", required=True, metavar="NAME", help="whose feedback it is")
    add_force(feedback)

    labels = add_study_command(
        group, "labels", "write the readers' labels as a training set, and as COCO", _labels
    )
    labels.add_argument("out", type=Path, metavar="DIR", help="the folder to write")
    labels.add_argument(
        "--by",
        choices=("majority", "arbiter"),
        help="default: the arbiter where there was a round, and elsewhere the majority",
    )
    labels.add_argument("--modality", metavar="NAME", help="whose answers (default: the last)")
    labels.add_argument("--classes", metavar="NO,YES", help="their names, such as normal,malignant")
    labels.add_argument(
        "--both-breasts",
        action="store_true",
        help="give both breasts a positive case's class, where nothing says which one it is in",
    )
    for parser in (cases, labels):
        parser.add_argument(
            "--threshold", type=float, metavar="N", help="the lowest rating that counts as positive"
        )
    add_unblind(labels)
    add_force(labels)


def _review(arguments: argparse.Namespace, answers: bool) -> "StudyReview":
    from mammoreader.workflows.study.review import review_cases

    return review_cases(arguments.study, answers=answers, unblind=arguments.unblind)


def _cases(arguments: argparse.Namespace) -> None:
    review = _review(arguments, not arguments.no_answers).decided_at(arguments.threshold)
    cases = review.select(arguments.only, arguments.reader, arguments.modality)
    if arguments.number is not None:
        cases = [case for case in cases if case.number == review.case(arguments.number).number]
    if arguments.json:
        print_json(list(map(_case_json, cases)))
    elif not cases:
        print("There is no such case.")
    elif arguments.number is not None:
        _print_case(review, cases[0], arguments.modality)
    else:
        header = ("case", "truth", "lesions", "missed by", "false alarm by", "changed", "disputed")
        print_table(header, list(map(_row, cases)))


def _row(case: "ReviewedCase") -> list[object]:
    who = (", ".join(case.readers_who(each)) for each in ("missed", "false-alarm", "changed"))
    return [case.number, case.truth_word, case.facts.lesions, *who, "yes" * bool(case.disputed_in)]


def _case_json(case: "ReviewedCase") -> dict[str, object]:
    import msgspec

    reads = [
        {**asdict(each.read), "stage": each.stage, "remarks": each.remarks} for each in case.reads
    ]
    more = {"disputed_in": case.disputed_in, "corrected": case.corrected, "reads": reads}
    return {**asdict(case.facts), "lesions": msgspec.to_builtins(case.lesions), **more}


def _print_case(review: "StudyReview", case: "ReviewedCase", modality: str | None) -> None:
    from mammoreader.imaging.annotations import Annotation
    from mammoreader.study.review_layers import case_layers, reviewed_images

    for image in reviewed_images(review, case.number, modality):
        rows, columns = image.mammogram.shape
        name = " ".join(filter(None, (image.caption, image.mammogram.view_label))) or "an image"
        print(f"Slot {image.slot}: {name}, {columns} x {rows} pixels")
    for layer in case_layers(review, case, modality):
        print(f"{layer.title}: {layer.words}{f' ({layer.outcome})' * bool(layer.outcome)}")
        for slot, drawn in layer.drawn:
            if isinstance(drawn, Annotation):
                shape, (x, y) = drawn.shape, drawn.shape.centre
                place = f"{shape.kind} in slot {slot}, frame {shape.frame + 1}, at {x:g}, {y:g}"
                size = f", radius {shape.radius:g}" if shape.kind == "circle" else ""
                print(f"  {drawn.caption or 'Drawn'}: {place}{size}")


def _figure(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.review import write_case_figure

    options = {name: getattr(arguments, name) for name in ("modality", "slots", "force")}
    readers = arguments.readers.split(",") if arguments.readers else None
    review = _review(arguments, not arguments.no_answers)
    out = write_case_figure(review, arguments.number, arguments.out, readers=readers, **options)
    print(f"Wrote {out}.")


def _lesions(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.review import mend_lesions

    lesions = list(map(typed_lesion, arguments.lesion or ()))
    mend_lesions(_review(arguments, False), arguments.number, lesions)
    print("Mended, and logged.")


def _feedback(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.review import write_feedback

    with progress_bar() as progress:
        write_feedback(arguments.study, arguments.out, arguments.reader, arguments.force, progress)
    print(f"Send {arguments.out} to {arguments.reader}, and to nobody else.")


def _labels(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.rounds import write_labels

    names = ("by", "modality", "classes", "both_breasts", "threshold", "unblind", "force")
    options = {name: getattr(arguments, name) for name in names}
    with progress_bar() as progress:
        labels = write_labels(arguments.study, arguments.out, **options, progress=progress)
    written, *cautions = labels.lines
    print(written)
    for caution in cautions:
        warn(caution)
