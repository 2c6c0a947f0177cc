"""One model of a document, which the terminal, the window, HTML and PDF each lay out.

All text in it is plain text. Escaping is the job of whatever lays it out.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Literal["body", "conclusion", "note"] = "body"


@dataclass(frozen=True)
class TableBlock:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


@dataclass(frozen=True)
class FigureBlock:
    """Drawn only when it is needed. `name` is the stem of its file when saved."""

    name: str
    caption: str
    draw: Callable[[], "Figure"]


Block = Paragraph | TableBlock | FigureBlock


@dataclass(frozen=True)
class Section:
    """`background` is set on a section that tells how the study went, not what it found."""

    title: str
    blocks: Sequence[Block]
    background: bool = False


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]

    def pictures(self) -> list[FigureBlock]:
        return [block for block in self.blocks() if isinstance(block, FigureBlock)]

    def blocks(self) -> Iterator[Block]:
        for section in self.sections:
            yield from section.blocks


def table(
    caption: str, header: Sequence[str], rows: Sequence[Sequence[str]], note: str = ""
) -> list[Block]:
    """The table without its empty columns; nothing, if it has no rows."""
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    if not used:
        return []
    kept = [[row[index] for index in used] for row in rows]
    return [TableBlock(caption, [header[index] for index in used], kept, note)]
