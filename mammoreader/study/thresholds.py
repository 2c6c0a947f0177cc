"""A rating read as a decision, for case review and labels."""

import math
from dataclasses import replace

from msgspec import structs

from mammoreader.errors import UserError
from mammoreader.study.protocol import Protocol
from mammoreader.study.questions import Option, Question, for_each_breast
from mammoreader.study.results import Read, StudyResults

_ID = "reached threshold"  # With its space, it is no id of the protocol's.
_OPTIONS = (Option(label="No", score=0), Option(label="Yes", score=1))


def needs_threshold(protocol: Protocol) -> bool:
    """Whether its readers rate, and nothing says which ratings are positive."""
    return bool(protocol.endpoint.rating) and not protocol.endpoint.decision


def decided_at(results: StudyResults, threshold: float | None) -> StudyResults:
    """As if the decision had been whether the rating reaches the threshold, if one is given."""
    if threshold is None:
        return results
    asked, endpoint = results.protocol, results.protocol.endpoint
    if not (endpoint.rating or endpoint.confidence) or not math.isfinite(threshold):
        raise UserError("A threshold is a number, and needs a study whose readers give a rating.")
    rated = endpoint.rating or endpoint.confidence
    question = Question(
        id=_ID,
        kind="choice",
        text=f"Rated {threshold:g} or more",
        options=_OPTIONS,
        breast="each" if asked.asks_each_breast(rated) else "",
    )
    added = for_each_breast([question])
    protocol = structs.replace(
        asked,
        questions=(*asked.questions, *added),
        endpoint=structs.replace(endpoint, decision=_ID),
    )

    def decided(read: Read) -> Read:
        answers = dict(read.answers)
        for each in added:
            if (rating := asked.rating(read.answers, each.breast)) is not None:
                answers[each.id] = _OPTIONS[rating >= threshold].label
        return replace(read, answers=answers, decision=protocol.decision(answers))

    rounds = tuple(replace(each, reads=tuple(map(decided, each.reads))) for each in results.rounds)
    reads = tuple(map(decided, results.reads))
    return replace(results, protocol=protocol, reads=reads, rounds=rounds)
