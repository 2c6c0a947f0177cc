"""A built study's protocol, with what its authors have written for the report since."""

from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from mammoreader.errors import UserError
from mammoreader.study.acts import Described, acts_of
from mammoreader.study.protocol import Protocol
from mammoreader.study.questions import MAX_TEXT
from mammoreader.study.recording import log
from mammoreader.study.report_topics import TOPICS
from mammoreader.study.reporting import Reporting
from mammoreader.study.status import has_opened
from mammoreader.study.study_file import StudyFile


def described_protocol(study: StudyFile) -> Protocol:
    protocol = study.protocol()
    texts = msgspec.structs.asdict(protocol.reporting)
    for act in sorted(acts_of(study, Described), key=lambda act: act.version):
        texts |= dict(zip(act.topics, act.texts, strict=False))
    return replace(protocol, reporting=Reporting(**{topic: texts[topic] for topic in TOPICS}))


def describe(study: StudyFile, texts: Mapping[str, str]) -> None:
    """Log the texts that differ from those in force. An empty text takes one back."""
    for topic, text in texts.items():
        if topic not in TOPICS:
            raise UserError(f"A report has no topic {topic!r}. Choose from: {', '.join(TOPICS)}.")
        if not isinstance(text, str) or len(text) > MAX_TEXT:
            raise UserError(f"{topic} must be a text of at most {MAX_TEXT:,} characters.")
    current = described_protocol(study).reporting
    new = {
        topic: text.strip()
        for topic, text in texts.items()
        if text.strip() != getattr(current, topic).strip()
    }
    if new:
        version = 1 + max((act.version for act in acts_of(study, Described)), default=0)
        log(study, Described(tuple(new), has_opened(study), tuple(new.values()), version))


def topics_of(protocol: Protocol) -> list[str]:
    """The topics that a report of this design has a place for."""
    design = protocol.study_design
    has_truth = not design.has_arms and protocol.endpoint.needs_truth
    aided = any(modality.findings != "none" for modality in protocol.modalities)
    applies = {
        "reference_standard": has_truth,
        "positive_means": has_truth,
        "hit_rule": has_truth and protocol.takes_marks,
        "model": design.has_arms or aided or "model" in protocol.endpoint.compare,
    }
    return [topic for topic in TOPICS if applies.get(topic, True)]
