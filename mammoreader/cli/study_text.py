"""`mammoreader study text`: the queue of what may be burned-in text."""

import argparse
from pathlib import Path

from mammoreader.cli.study_output import add_study_command
from mammoreader.cli.terminal import (
    Commands,
    add_force,
    add_json,
    print_json,
    print_table,
    progress_bar,
)
from mammoreader.errors import UserError


def register(group: Commands) -> None:
    text = add_study_command(group, "text", "list and clear what may be burned-in text", _text)
    text.add_argument("--pictures", type=Path, metavar="DIR", help="write a picture of each item")
    text.add_argument("--black-out", metavar="N,N", help="black out these items, or all, for good")
    text.add_argument(
        "--box",
        action="append",
        metavar="X,Y,W,H",
        help="with --black-out: cover this and not the outlined place; may be repeated",
    )
    text.add_argument("--keep", metavar="N,N", help="these items, or all the rest, name nobody")
    add_force(text)
    add_json(text)


def _text(arguments: argparse.Namespace) -> None:
    from msgspec import to_builtins

    from mammoreader.workflows.study.text import text_queue, write_text_pictures

    _decide(arguments)
    if arguments.pictures:
        with progress_bar() as progress:
            write_text_pictures(arguments.study, arguments.pictures, arguments.force, progress)
    items = text_queue(arguments.study)
    if arguments.json:
        print_json(to_builtins(items))
    elif not items:
        print("The text queue is clear.")
    else:
        rows = [(item.number, item.case, item.slot, item.question) for item in items]
        print_table(("item", "case", "image", "why"), rows)
        if arguments.pictures:
            print(f"\nThe pictures in {arguments.pictures} may show names. Delete them when done.")
        else:
            print("\nLook at each with --pictures DIR.")
        print("The study stays shut until each has had --black-out or --keep.")


def _decide(arguments: argparse.Namespace) -> None:
    from mammoreader.workflows.study.text import black_out_queued, keep_queued, text_queue

    waiting = {item.number for item in text_queue(arguments.study)}
    hidden, kept = (_numbers(words) for words in (arguments.black_out, arguments.keep))
    if hidden is None and kept is None:
        raise UserError("Only one of --black-out and --keep can be all.")
    hidden = sorted(waiting.difference(kept or ())) if hidden is None else hidden
    kept = sorted(waiting.difference(hidden)) if kept is None else kept
    if both := set(hidden) & set(kept):
        raise UserError(f"Item {min(both)} is given to both --black-out and --keep.")
    if unknown := set(kept) - waiting:
        raise UserError(f"No item {min(unknown)} is waiting in the text queue.")
    boxes = [_box(words) for words in arguments.box or ()]
    if boxes and not hidden:
        raise UserError("Name the item that --box is for, with --black-out N.")
    if hidden:
        black_out_queued(arguments.study, hidden, boxes)
    if kept:
        keep_queued(arguments.study, kept)


def _numbers(words: str | None) -> list[int] | None:
    """None stands for all."""
    try:
        if words and words.strip().casefold() == "all":
            return None
        return [int(word) for word in (words or "").replace(",", " ").split()]
    except ValueError:
        raise UserError(f"{words!r} is neither all nor item numbers, such as 1,4.") from None


def _box(words: str) -> tuple[int, int, int, int]:
    try:
        x, y, width, height = map(int, words.split(","))
    except ValueError:
        raise UserError(f"--box takes four whole numbers, X,Y,W,H, and not {words!r}.") from None
    return x, y, width, height
