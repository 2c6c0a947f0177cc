"""Paragraphs and tables in the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterable

from mammoreader.cli.terminal import print_table
from mammoreader.report.document import Block, Document, Paragraph, TableBlock

# Plain stand-ins, so that the output survives any console or pipe.
_PLAIN = str.maketrans(
    {"−": "-", "–": "-", "×": "x", "’": "'", "“": '"', "”": '"', "κ": "kappa", "χ": "chi", "²": "2"}
)


def print_document(document: Document) -> None:
    print(_plain(document.title), _plain(document.subtitle), sep="\n")
    for _, section in document.walk():
        print(f"\n{_plain(section.title)}\n{'-' * len(section.title)}")
        print_blocks(section.blocks)


def print_blocks(blocks: Iterable[Block]) -> None:
    for index, block in enumerate(blocks):
        if index:
            print()
        if isinstance(block, Paragraph):
            _print_wrapped(f"{block.lead}. {block.text}" if block.lead else block.text)
        elif isinstance(block, TableBlock):
            _print_wrapped(block.caption)
            rows = [[_plain(cell) for cell in row] for row in (block.header, *block.rows)]
            print_table(rows[0], rows[1:])
            _print_wrapped(block.note)


def _print_wrapped(text: str) -> None:
    if text and sys.stdout.isatty():
        print(textwrap.fill(_plain(text), min(shutil.get_terminal_size().columns, 100)))
    elif text:
        print(_plain(text))


def _plain(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text.translate(_PLAIN))
