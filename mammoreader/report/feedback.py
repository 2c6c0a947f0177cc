"""One reader's answers beside the truth, case by case. It holds nothing of any other reader."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from mammoreader.errors import UserError
from mammoreader.phrases import capital, counted
from mammoreader.report.case_figure import case_figure, panels_of
from mammoreader.report.document import Block, Document, FigureBlock, Section, prose, table
from mammoreader.study.review import ReviewedCase, StudyReview
from mammoreader.study.review_layers import Layer, case_layers, reviewed_images

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DPI = 130  # Enough to find the place again, in a file that can be mailed.


def feedback_document(review: StudyReview, reader: str) -> Document:
    cases = review.select(reader=reader)
    if not cases:
        raise UserError(f"{reader} has no answers to give feedback on, or has been withdrawn.")
    several = len(review.protocol.modalities) > 1
    rows = [
        [
            *(str(case.number), capital(case.truth_word), each.stage),
            *(each.read.modality * several, each.words, capital(each.outcome)),
        ]
        for case in cases
        for each in case.reads
    ]
    header = ["Case", "Truth", "Round", "Modality", "Your answer", "Outcome"]
    pictured = [_pictured(review, case) for case in cases if _is_instructive(review, case)]
    sections = [
        Section("Summary", _summary(cases)),
        Section("Your answers", table("Every case that you read", header, rows)),
        *([Section("The cases in pictures", subsections=pictured)] if pictured else []),
    ]
    return Document(f"Feedback for {reader}", review.protocol.title, sections)


def _summary(cases: Sequence[ReviewedCase]) -> list[Block]:
    def named(remark: str, words: str) -> str:
        numbers = [str(case.number) for case in cases if case.passes(remark)]
        return f"{words}: {'case' if len(numbers) == 1 else 'cases'} {', '.join(numbers)}." * bool(
            numbers
        )

    return [
        *prose(
            f"You read {counted(len(cases), 'case')}.",
            named("missed", "Missed, in whole or in part"),
            named("false-alarm", "False alarms"),
        ),
        *prose(
            "The numbers are the study’s own, not the order in which you read. This gives away "
            "the truth, so show it to nobody who may yet read these cases."
        ),
    ]


def _is_instructive(review: StudyReview, case: ReviewedCase) -> bool:
    """A normal case that was called normal needs no picture."""
    is_cancer = case.facts.truth == 1 and not review.protocol.study_design.has_arms
    return is_cancer or any(each.remarks or each.read.hits for each in case.reads)


def _pictured(review: StudyReview, case: ReviewedCase) -> Section:
    read_in = {each.read.modality for each in case.reads}
    modality = min(read_in) if len(read_in) == 1 else None
    layers = case_layers(review, case, modality)
    told = [
        block
        for layer in layers
        for block in prose(
            layer.words, f"({layer.outcome})" * bool(layer.outcome), lead=layer.title
        )
    ]
    draw = partial(_figure, review, case.number, modality, layers)
    picture = FigureBlock(f"case-{case.number}", f"Case {case.number}", draw, dpi=_DPI)
    return Section(f"Case {case.number}", [picture, *told])


def _figure(
    review: StudyReview, number: int, modality: str | None, layers: list[Layer]
) -> "Figure":
    images = [each for each in reviewed_images(review, number, modality) if not each.prior]
    return case_figure(panels_of(images, layers), layers, _DPI)
