"""What is drawn over a case under review: its lesions, each model's findings, each read's marks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mammoreader.imaging.annotations import AMBER, READER_COLOURS, Annotation, Drawable
from mammoreader.phrases import capital, counted
from mammoreader.study.answer_words import mark_words
from mammoreader.study.marks import marks_of
from mammoreader.study.pictures import (
    CaseImage,
    case_findings,
    case_images,
    case_note,
    case_numbered,
)
from mammoreader.study.protocol import Protocol
from mammoreader.study.results import Read
from mammoreader.study.review import ReviewedCase, ReviewedRead, StudyReview

TRUTH_COLOUR = "#6cd4ff"


@dataclass(frozen=True)
class Layer:
    """`name` is a reader's, "Truth" or "Model"; `occasion` tells the layers of one name apart."""

    kind: Literal["truth", "model", "reader"]
    name: str
    occasion: str
    words: str
    colour: str
    drawn: tuple[tuple[int, Drawable], ...]
    """Each with its image's slot."""
    outcome: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.occasion})" if self.occasion else self.name


def drawn_on(slot: int, layers: Sequence[Layer]) -> list[Drawable]:
    return [drawable for layer in layers for where, drawable in layer.drawn if where == slot]


def reviewed_images(
    review: StudyReview, number: int, modality: str | None = None
) -> list[CaseImage]:
    """Those of one modality, or of all. Their findings are left to the layers."""
    images = case_images(review.study, case_numbered(review.study, number), modality)
    return [replace(image, findings=()) for image in images]


def case_layers(
    review: StudyReview, case: ReviewedCase, modality: str | None = None
) -> list[Layer]:
    reads = (_read_layer(review, case, each) for each in case.reads)
    return [_truth_layer(case), *_model_layers(review, case, modality), *reads]


def _truth_layer(case: ReviewedCase) -> Layer:
    drawn = tuple(
        (each.shape.slot, Annotation(each.shape, f"Lesion {each.number}", TRUTH_COLOUR))
        for each in case.lesions
    )
    lesions = f", with {counted(case.facts.lesions, 'lesion')}" if drawn else ""
    words = capital(case.truth_word) + lesions + " (corrected)" * case.corrected
    return Layer("truth", "Truth", "", words, TRUTH_COLOUR, drawn)


def _model_layers(review: StudyReview, case: ReviewedCase, modality: str | None) -> Iterator[Layer]:
    study, case_id = review.study, case_numbered(review.study, case.number)
    aided = [each.name for each in review.protocol.modalities if each.findings != "none"]
    for name in aided:
        if modality in (None, name):
            note, drawn = case_note(study, case_id, name), case_findings(study, case_id, name)
            yield Layer("model", "Model", name * (len(aided) > 1), note, AMBER, tuple(drawn))


def _read_layer(review: StudyReview, case: ReviewedCase, reviewed: ReviewedRead) -> Layer:
    read, protocol = reviewed.read, review.protocol
    colour = READER_COLOURS[review.readers.index(read.reader) % len(READER_COLOURS)]
    # Readers mark the same place, where labels would bury each other and the lesion.
    marks = protocol.marks(read.answers)
    drawn = tuple((mark.shape.slot, Annotation(mark.shape, colour=colour)) for mark in marks)
    words = "\n".join([reviewed.words, *_marks_in_words(protocol, read, case)])
    occasion = reviewed.stage or read.modality * (len(protocol.modalities) > 1)
    return Layer("reader", read.reader, occasion, words, colour, drawn, reviewed.outcome)


def _marks_in_words(protocol: Protocol, read: Read, case: ReviewedCase) -> Iterator[str]:
    question = next((each for each in protocol.questions if each.kind == "marks"), None)
    if question is None:
        return
    for mark, lesion in zip(marks_of(read.answers.get(question.id)), read.hits, strict=True):
        place = f" on lesion {lesion}" if lesion else " on no lesion" * bool(case.lesions)
        yield ": ".join(filter(None, (f"Mark{place}", mark_words(question, mark))))
