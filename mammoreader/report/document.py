"""One model of a document, which the terminal, the window, HTML, PDF and Word each lay out.

All text in it is plain text. Escaping is the job of whatever lays it out.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from mammoreader.phrases import sentence

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Paragraph:
    """`lead` is a heading that runs into the text. An "item" is one of a list."""

    text: str
    role: Literal["body", "conclusion", "note", "item"] = "body"
    lead: str = ""


class About(NamedTuple):
    """What a row or a column of results is of, by identifiers, so that its cases can be found."""

    measure: str = ""
    reader: str = ""
    modality: str = ""
    case: str = ""
    subgroup: str = ""
    members: tuple[str, ...] = ()
    """The cases of the subgroup, which has only a title."""


@dataclass(frozen=True)
class TableBlock:
    """`name` is what the text refers to it by. `label` is given when the document is numbered."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    name: str = ""
    label: str = ""
    rows_about: Sequence[About] = ()
    columns_about: Sequence[About] = ()

    def about(self, row: int, column: int) -> About:
        """Of a cell. Rows past the last of `rows_about`, such as totals, are of everyone."""
        own = self.rows_about[row] if row < len(self.rows_about) else About()
        above = self.columns_about[column] if self.columns_about else About()
        return About._make(first or second for first, second in zip(above, own, strict=True))


@dataclass(frozen=True)
class FigureBlock:
    """Drawn only when it is needed. `name` is also the stem of its file when saved."""

    name: str
    caption: str
    draw: Callable[[], "Figure"]
    label: str = ""
    dpi: float = 300


Block = Paragraph | TableBlock | FigureBlock


@dataclass(frozen=True)
class Section:
    """A supplement starts a new page, and numbers its tables and figures S1, S2 and so on."""

    title: str
    blocks: Sequence[Block] = ()
    subsections: Sequence["Section"] = ()
    supplement: bool = False

    def walk(self, level: int = 1) -> Iterator[tuple[int, "Section"]]:
        """This section and those in it, each with the level of its heading."""
        yield level, self
        for subsection in self.subsections:
            yield from subsection.walk(level + 1)

    def all_blocks(self) -> Iterator[Block]:
        for _, section in self.walk():
            yield from section.blocks


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]

    def walk(self) -> Iterator[tuple[int, Section]]:
        for section in self.sections:
            yield from section.walk()

    def blocks(self) -> Iterator[Block]:
        for section in self.sections:
            yield from section.all_blocks()

    def pictures(self) -> list[FigureBlock]:
        return [block for block in self.blocks() if isinstance(block, FigureBlock)]

    def labels(self) -> set[str]:
        return {block.label for block in self.blocks() if not isinstance(block, Paragraph)} - {""}

    def texts(self) -> Iterator[str]:
        yield from (self.title, self.subtitle)
        yield from (section.title for _, section in self.walk())
        for block in self.blocks():
            if isinstance(block, TableBlock):
                yield from (block.caption, block.note, *block.header)
                yield from (cell for row in block.rows for cell in row)
            else:
                yield block.text if isinstance(block, Paragraph) else block.caption


def table(
    caption: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    note: str = "",
    name: str = "",
    rows_about: Sequence[About] = (),
    columns_about: Mapping[int, About] | None = None,
) -> list[Block]:
    """The table without its empty columns; nothing, if it has no rows."""
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    if not used:
        return []
    kept = [[row[index] for index in used] for row in rows]
    columns = [(columns_about or {}).get(index, About()) for index in used]
    heads = [header[index] for index in used]
    return [TableBlock(caption, heads, kept, note, name, "", rows_about, columns)]


def prose(*sentences: str, lead: str = "") -> list[Block]:
    """A paragraph of the sentences that are not empty; nothing, if all are."""
    text = " ".join(filter(None, sentences))
    return [Paragraph(text, lead=lead)] if text else []


def gap(what: str) -> str:
    """A place where the authors must write. It is plain text, so that they can search for it."""
    return f"[Authors: {sentence(what, start=False)}]"


RunKind = Literal["text", "gap", "label"]
_MARKED = re.compile(r"(\[Authors: [^\[\]]*\]|\b(?:Table|Figure) S?\d+\b)")


def runs(text: str, labels: set[str]) -> Iterator[tuple[RunKind, str]]:
    """The text in pieces: gaps to highlight, labels to link to their table or figure, the rest."""
    for index, piece in enumerate(_MARKED.split(text)):
        if index % 2 and piece.startswith("["):
            yield "gap", piece
        elif piece:
            yield ("label" if index % 2 and piece in labels else "text"), piece


def has_gap(text: str) -> bool:
    return any(kind == "gap" for kind, _ in runs(text, set()))
