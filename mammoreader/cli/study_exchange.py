"""The `study` commands that follow a study once it is built: packets, merging and amendments."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from mammoreader.cli.study_output import add_study_command, print_second_copies
from mammoreader.cli.terminal import Commands, add_force, add_json, print_json, progress_bar, warn
from mammoreader.errors import UserError

if TYPE_CHECKING:
    from mammoreader.study.drafts import Lesion


def register(group: Commands) -> None:
    packet = add_study_command(
        group, "packet", "write the file that a remote reader opens", _packet
    )
    packet.add_argument("out", type=Path, metavar="OUT", help="the packet, such as ana.mrpacket")
    packet.add_argument("--reader", required=True, metavar="NAME", help="whose packet it is")
    add_force(packet)

    answers = add_study_command(
        group, "answers", "write a reader's answers, to send back", _answers
    )
    answers.add_argument("out", type=Path, metavar="OUT", help="such as ana.mranswers")
    answers.add_argument("--reader", metavar="NAME", help="needed only if the file has several")
    add_force(answers)

    merge = add_study_command(group, "merge", "bring in answers, packets or another copy", _merge)
    merge.add_argument("files", nargs="+", type=Path, metavar="FILE", help="files, or their folder")
    add_json(merge)

    restore = add_study_command(
        group, "restore", "bring back answers from this computer's second copies", _restore
    )
    offer = restore.add_mutually_exclusive_group()
    offer.add_argument("--decline", type=Path, metavar="COPY", help="stop offering this one")
    offer.add_argument(
        "--from",
        dest="offer",
        type=Path,
        metavar="COPY",
        help="also one that `study status` offers",
    )

    amend = add_study_command(group, "amend", "change a built study, on the record", _amend)
    change = amend.add_mutually_exclusive_group(required=True)
    change.add_argument("--add-reader", metavar="NAME", help="give a new reader a schedule")
    change.add_argument("--withdraw-reader", metavar="NAME", help="leave a reader out")
    change.add_argument("--withdraw-case", type=int, metavar="NUMBER", help="leave a case out")
    for truth in ("positive", "negative"):
        words = f"correct a case's truth to {truth}"
        change.add_argument(f"--{truth}-case", type=int, metavar="NUMBER", help=words)
    add_lesion(amend, "with --positive-case, once for each lesion in each image")
    amend.add_argument("--reason", required=True, help="why; it appears in the report")


def _packet(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.management import write_packet

    with progress_bar() as progress:
        files = write_packet(
            arguments.study, arguments.out, arguments.reader, arguments.force, progress
        )
    together = " They must stay in one folder." if len(files) > 1 else ""
    print(f"Send {' and '.join(map(str, files))} to {arguments.reader}.{together}")
    if arguments.out.suffix.lower() != ".mrpacket":
        warn("A double click opens a packet only if its name ends in .mrpacket.")


def _answers(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.management import write_answers

    count = write_answers(arguments.study, arguments.out, arguments.reader, arguments.force)
    print(f"Wrote {count} answers to {arguments.out}.")


def _merge(arguments: argparse.Namespace) -> int:
    from mammoreader.workflows.study.management import merge_answers

    with progress_bar() as progress:
        outcomes = merge_answers(arguments.study, arguments.files, progress)
    if arguments.json:
        print_json([{**asdict(outcome), "path": str(outcome.path)} for outcome in outcomes])
    for outcome in outcomes:
        if outcome.refusal:
            warn(f"mammoreader: not merged: {outcome.refusal}")
        elif not arguments.json:
            print(outcome.told_as(outcome.path))
        for caution in outcome.cautions:
            warn(caution)
    return int(any(outcome.refusal for outcome in outcomes))


def _restore(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.management import (
        decline_answers,
        restore_answers,
        study_status,
    )

    if arguments.decline:
        decline_answers(arguments.study, arguments.decline)
    else:
        print(f"Restored {restore_answers(arguments.study, arguments.offer)} answers.")
    print_second_copies(arguments.study, study_status(arguments.study))


def _amend(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study import management

    study, reason = arguments.study, arguments.reason
    lesions = list(map(typed_lesion, arguments.lesion)) if arguments.lesion else None
    if arguments.positive_case is not None:
        management.correct_truth(study, arguments.positive_case, True, reason, lesions)
    elif lesions:
        raise UserError("--lesion goes with --positive-case.")
    elif arguments.negative_case is not None:
        management.correct_truth(study, arguments.negative_case, False, reason)
    elif arguments.add_reader is not None:
        management.add_reader(study, arguments.add_reader, reason)
    elif arguments.withdraw_reader is not None:
        management.withdraw_reader(study, arguments.withdraw_reader, reason)
    else:
        management.withdraw_case(study, arguments.withdraw_case, reason)
    print("Amended, and logged.")


def add_lesion(options: argparse._ActionsContainer, when: str) -> None:
    options.add_argument(
        "--lesion",
        action="append",
        metavar="N,SLOT,X,Y,RADIUS[,FRAME]",
        help=f"{when}; these replace the old ones",
    )


def typed_lesion(typed: str) -> "Lesion":
    from mammoreader.imaging.shapes import Shape
    from mammoreader.study.drafts import Lesion

    try:
        number, slot, x, y, radius, *frame = typed.split(",")
        (frame_from_1,) = frame or ["1"]
        place = {"slot": int(slot), "frame": int(frame_from_1) - 1}
        return Lesion(int(number), Shape.circle(float(x), float(y), float(radius), **place))
    except ValueError:
        raise UserError(
            f"--lesion {typed}: give the lesion's number, its image's slot, x, y and a radius, as "
            "in 1,0,812,1440,60. In a stack, add its frame, counted from 1."
        ) from None
