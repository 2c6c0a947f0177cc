"""The authors' own texts in their places, or a gap where they have yet to write."""

from typing import TYPE_CHECKING

from mammoreader.phrases import sentence
from mammoreader.report.document import Block, Paragraph, gap
from mammoreader.study.report_topics import TOPICS

if TYPE_CHECKING:
    from mammoreader.study.protocol import Protocol

# A table of reads has no protocol, and says nothing of lesions' places or of a model's origin.
_FOR_TABLES = [name for name in TOPICS if name not in ("hit_rule", "model")]


def given(protocol: "Protocol | None", topic: str) -> str:
    return sentence(getattr(protocol.reporting, topic)) if protocol else ""


def given_or_gap(protocol: "Protocol | None", topic: str) -> str:
    return given(protocol, topic) or gap(TOPICS[topic].asks)


def applies(protocol: "Protocol | None", topic: str) -> bool:
    if protocol is None:
        return topic in _FOR_TABLES
    from mammoreader.study.description import topics_of

    return topic in topics_of(protocol) or bool(given(protocol, topic))


def topic(protocol: "Protocol | None", name: str, *known: str) -> list[Block]:
    """A paragraph under the topic's title: the authors' text, then what the record knows."""
    sentences = [given_or_gap(protocol, name)] if applies(protocol, name) else []
    text = " ".join(filter(None, (*sentences, *known)))
    return [Paragraph(text, lead=TOPICS[name].title)] if text else []
