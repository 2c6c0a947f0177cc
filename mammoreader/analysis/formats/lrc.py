"""The .lrc files of OR-DBM MRMC and LABMRMC.

After a title, each reader has a name, a line for each negative case, a star, a line for each
positive case and a star. The first reader's name is followed by the modalities' names, in quotes,
and by L or S for each: whether large or small ratings mean positive. A # ends the file.
"""

import re
from pathlib import Path

import numpy as np

from mammoreader.analysis.data import ReaderData
from mammoreader.errors import UserError
from mammoreader.stats.ratings import Ratings, checked_shape

Line = tuple[int, str]


def read_lrc(path: Path, text: str) -> ReaderData:
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)][1:]
    blocks: list[list[Line]] = [[]]
    for number, line in (each for each in lines if each[1]):
        if line.startswith("#"):
            break
        if line.startswith("*"):
            blocks.append([])
        else:
            blocks[-1].append((number, line))
    if blocks.pop() or not blocks or len(blocks) % 2 or len(blocks[0]) < 4 or not all(blocks):
        raise UserError(
            f"{path} is not a whole .lrc file: each reader needs a name, the negative cases, a "
            "line with *, the positive cases and another *."
        )
    (_, names), (number, directions) = blocks[0].pop(1), blocks[0].pop(1)
    modalities = [name.strip() for name in re.findall(r'"([^"]*)"', names) or names.split()]
    signs = [{"L": 1, "S": -1}.get(word.strip('"')[:1].upper()) for word in directions.split()]
    if len(signs) != len(modalities) or None in signs:
        raise UserError(f"{path}, line {number}: give L or S for each of {', '.join(modalities)}.")
    readers = [block.pop(0)[1].strip('"') for block in blocks[::2]]
    for kind, named in (("readers", readers), ("modalities", modalities)):
        if len(set(named)) < len(named):
            raise UserError(f"{path}: two {kind} have the same name.")
    sizes = [len(block) for block in blocks]
    if odd := [place for place, size in enumerate(sizes) if size != sizes[place % 2]]:
        raise UserError(
            f"{path}: reader {readers[odd[0] // 2]} has {sizes[odd[0]]} "
            f"{'positive' if odd[0] % 2 else 'negative'} cases, and {readers[0]} has "
            f"{sizes[odd[0] % 2]}. In this format every reader reads every case."
        )
    count = sizes[0] + sizes[1]
    checked_shape(len(modalities), len(readers), count)
    rows = [_ratings(path, line, len(modalities)) for block in blocks for line in block]
    values = (np.array(rows) * np.array(signs)).reshape(len(readers), count, -1).transpose(2, 0, 1)
    cases, truth = tuple(map(str, range(1, count + 1))), np.arange(count) >= sizes[0]
    ratings = Ratings(tuple(modalities), tuple(readers), cases, truth, values.copy())
    return ReaderData(path.stem, ratings, np.ones(count, dtype=bool))


def _ratings(path: Path, line: Line, count: int) -> list[float]:
    """A comment may follow them."""
    number, text = line
    try:
        ratings = [float(word) for word in text.split()[:count]]
    except ValueError:
        ratings = []
    if len(ratings) < count or not np.isfinite(ratings).all():
        raise UserError(
            f"{path}, line {number}: expected {count} ratings, and found {text[:40]!r}."
        )
    return ratings
