"""Where the report meets each item of STARD 2015. The short wording of the items is ours."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from mammoreader.report.content.authors import applies, given
from mammoreader.report.document import Block, Paragraph, Section, gap, has_gap, prose, table
from mammoreader.report.numbering import cite, see

if TYPE_CHECKING:
    from mammoreader.study.protocol import Protocol


class Item(NamedTuple):
    """Met in a section, and in `blocks` by their names.

    It is met once the authors have given `topic`; with `paragraph`, once that with this lead is
    there and has no gap. One that is `clinical` does not apply without a reference standard.
    """

    number: str
    wording: str
    section: str
    blocks: str = ""
    topic: str = ""
    paragraph: str | None = None
    clinical: bool = False


_STATISTICS, _PARTICIPANTS, _OTHER = "Statistical analysis", "Cases and readers", "Declarations"
ITEMS = (
    Item("1", "Named as a study of accuracy", "Abstract"),
    Item("2", "Abstract in parts", "Abstract"),
    Item("3", "Why, and the test’s role", "Introduction", topic="background"),
    Item("4", "Aim and hypothesis", "Introduction"),
    Item("5", "Prospective or retrospective", "Cases", topic="data_source"),
    Item("6", "Who was eligible", "Cases", topic="selection"),
    Item("7", "How they were found", "Cases", topic="selection"),
    Item("8", "Place and period", "Cases", topic="data_source dates"),
    Item("9", "Kind of series", "Cases", topic="selection"),
    Item("10a", "The reading, repeatably", "Reading", "questions", paragraph="Answers"),
    Item("10b", "The truth, repeatably", "Truth", topic="reference_standard", clinical=True),
    Item("11", "Why that truth", "Truth", topic="reference_standard", clinical=True),
    Item("12a", "When a read is positive", "Reading", "questions", paragraph="Answers"),
    Item("12b", "When a case is positive", "Truth", topic="positive_means", clinical=True),
    Item("13a", "What readers knew", "Reading", paragraph="Procedure"),
    Item(
        "13b", "What the truth’s assessors knew", "Truth", topic="reference_standard", clinical=True
    ),
    Item("14", "Estimates and comparisons", _STATISTICS),
    Item("15", "Reads without a verdict", _STATISTICS, "missing"),
    Item("16", "Missing data", _STATISTICS, "missing"),
    Item("17", "Subgroups, planned or not", _STATISTICS, "subgroups"),
    Item("18", "Sample size", _STATISTICS, topic="sample_size"),
    Item("19", "Flow diagram", _PARTICIPANTS, "flow"),
    Item("20", "The patients described", _PARTICIPANTS, "cases", paragraph="", clinical=True),
    Item("21a", "Severity in the positives", _PARTICIPANTS, paragraph="", clinical=True),
    Item("21b", "Diagnoses in the negatives", _PARTICIPANTS, paragraph="", clinical=True),
    Item("22", "Time from exam to truth", "Truth", topic="reference_standard", clinical=True),
    Item("23", "Reads against the truth", "Main results", "decisions confusion reader-by-case"),
    Item("24", "Accuracy with intervals", "Main results", "overall"),
    Item("25", "Harms", _OTHER, paragraph="Harms", clinical=True),
    Item("26", "Limitations", "Discussion", paragraph="Limitations"),
    Item("27", "Meaning for practice", "Discussion", paragraph=""),
    Item("28", "Registration", _OTHER, topic="registration"),
    Item("29", "Where the protocol is", _OTHER, paragraph="Protocol"),
    Item("30", "Funding", _OTHER, topic="funding"),
)


def checklist(sections: Sequence[Section], protocol: "Protocol | None") -> list[Block]:
    """`sections` are those of the main text."""
    places = {
        inner.title: (outer, inner)
        for outer in sections
        for _, inner in outer.walk()
        if any(inner.all_blocks())
    }
    clinical = applies(protocol, "reference_standard")
    rows = []
    for item in ITEMS:
        if item.clinical and not clinical:
            rows.append([item.number, item.wording, "", "Does not apply"])
        elif item.section not in places:
            rows.append([item.number, item.wording, "", gap("to write")])
        else:
            outer, inner = places[item.section]
            where = inner.title if inner is outer else f"{outer.title}: {inner.title}"
            where += see(*item.blocks.split()) if item.blocks else ""
            state = "Written" if _is_met(item, inner, protocol) else gap("to complete")
            rows.append([item.number, item.wording, where, state])
    return [
        *prose(
            f"The items are numbered as in STARD 2015{cite('bossuyt')}, which has their full "
            "wording. “Written” says that the draft has text in that place; whether it is enough "
            "is for the authors to judge."
        ),
        *table("STARD 2015 items", ["Item", "In short", "Where", "State"], rows, name="stard"),
    ]


def _is_met(item: Item, section: Section, protocol: "Protocol | None") -> bool:
    if item.blocks == "flow":
        return protocol is not None
    if item.paragraph is not None:
        paragraphs = (block for block in section.blocks if isinstance(block, Paragraph))
        text = next((block.text for block in paragraphs if block.lead == item.paragraph), "")
        return bool(text) and not has_gap(text)
    return all(given(protocol, topic) for topic in item.topic.split())
