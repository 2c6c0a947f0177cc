"""Numbering a document's tables, figures and references, and the text that points to them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from mammoreader.phrases import listed
from mammoreader.report.document import Block, Document, Paragraph, Section, TableBlock
from mammoreader.report.references import REFERENCES

# Unicode reserves these noncharacters for a program's own use, so no user's text holds them.
_SEE, _NAMED, _CITE, _END = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_POINTER = re.compile(f"([{_SEE}{_NAMED}{_CITE}])([a-z0-9 -]+){_END}")


def see(*names: str) -> str:
    """Becomes " (Table 2 and Figure 1)", of those that the document has."""
    return f"{_SEE}{' '.join(names)}{_END}"


def named(name: str) -> str:
    """Becomes "Table 2"."""
    return f"{_NAMED}{name}{_END}"


def cite(*keys: str) -> str:
    """Becomes " [1, 2]"; references are numbered as they are first cited."""
    return f"{_CITE}{' '.join(keys)}{_END}" if all(REFERENCES[key] for key in keys) else ""


def without_pointers(text: str) -> str:
    """For an abstract, which stands alone."""
    return _POINTER.sub("", text)


def numbered(document: Document) -> Document:
    """Without its empty sections, and with the references before any supplement."""
    counts = Counter[str]()
    labels: dict[str, str] = {}
    cited: dict[str, int] = {}

    def labelled(block: Block, supplement: bool) -> Block:
        if isinstance(block, Paragraph):
            return block
        series = ("Table " if isinstance(block, TableBlock) else "Figure ") + "S" * supplement
        counts[series] += 1
        labels[block.name] = f"{series}{counts[series]}"
        return replace(block, label=labels[block.name])

    def pointed(found: re.Match[str]) -> str:
        keys = found[2].split()
        if found[1] == _NAMED:
            return labels.get(found[2], "")
        if found[1] == _SEE:
            there = [labels[name] for name in keys if name in labels]
            there.sort(key=lambda label: (" S" in label, "Figure" in label, len(label), label))
            return f" ({listed(there)})" if there else ""
        numbers = [cited.setdefault(key, len(cited) + 1) for key in keys if key in REFERENCES]
        return f" [{', '.join(map(str, sorted(numbers)))}]"

    def resolved(block: Block, supplement: bool) -> Block:
        if isinstance(block, Paragraph):
            return replace(block, text=_POINTER.sub(pointed, block.text))
        if isinstance(block, TableBlock) and block.name == "stard":
            rows = [[_POINTER.sub(pointed, cell) for cell in row] for row in block.rows]
            return replace(block, rows=rows)
        return block

    sections = _each_block(_each_block(document.sections, labelled), resolved)
    entries = [Paragraph(f"{number}. {REFERENCES[key]}", "item") for key, number in cited.items()]
    sections += [Section("References", entries)] if entries else []
    return replace(document, sections=sorted(sections, key=lambda section: section.supplement))


def _each_block(
    sections: Sequence[Section], change: Callable[[Block, bool], Block], supplement: bool = False
) -> list[Section]:
    changed = []
    for section in sections:
        inside = supplement or section.supplement
        blocks = [change(block, inside) for block in section.blocks]
        subsections = _each_block(section.subsections, change, inside)
        if blocks or subsections:
            changed.append(replace(section, blocks=blocks, subsections=subsections))
    return changed
