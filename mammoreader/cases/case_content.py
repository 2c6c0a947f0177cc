"""Loading one diagnostic case: its images at their own depth, its lesions and its aids."""

from collections.abc import Sequence
from dataclasses import replace

from mammoreader.cases.case_truth import Meanings
from mammoreader.cases.exam_cases import ExamCase, place_in_case
from mammoreader.cases.lesions import numbered_lesions
from mammoreader.cases.model_aids import Examined, aids_for
from mammoreader.cases.text_screening import declared_text, screen_stack, screen_text
from mammoreader.collection.patients import CollectedImage
from mammoreader.collection.screening import pixel_fault
from mammoreader.errors import UserError
from mammoreader.imaging.display import display_values
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.sources import ImageSource
from mammoreader.study.audit_record import ImageFacts
from mammoreader.study.drafts import CaseContent, DraftImage, Stack
from mammoreader.study.linkage import Origin
from mammoreader.study.protocol import Protocol


def case_content(case: ExamCase, meanings: Meanings, protocol: Protocol) -> CaseContent:
    ordered = sorted(case.images, key=place_in_case)
    opened = [Examined(slot, image, _opened(image)) for slot, image in enumerate(ordered)]
    images = [_draft(each, ordered, protocol.cases.remove_text) for each in opened]
    current = [each for each in opened if not each.image.prior]
    aided = {
        modality.name: aids_for(
            modality, [each for each in current if each.image.modality in ("", modality.name)]
        )
        for modality in protocol.modalities
        if modality.findings != "none"
    }
    return CaseContent(
        images,
        lesions=numbered_lesions(current, meanings, protocol.takes_marks) if case.truth else [],
        aids=[aid for each in aided.values() for aid in each.aids],
        model_scores={name: each.score for name, each in aided.items() if each.score is not None},
        seen_in_training=any(each.seen_in_training for each in aided.values()),
    )


def _opened(image: CollectedImage) -> Mammogram:
    """Of a stack, the middle frame."""
    source = image.source
    return replace(
        load(replace(source, frame=source.frames // 2)),
        laterality=source.laterality,
        view=source.view,
        kinds=source.kinds,
    )


def _draft(opened: Examined, case: Sequence[CollectedImage], remove_text: bool) -> DraftImage:
    image, mammogram, facts = opened.image, opened.mammogram, None
    stack = _stack_of(image.source)
    if remove_text:
        if cause := pixel_fault(display_values(mammogram)):
            raise UserError(f"{image.where}: {cause}, and it may name the patient. Take it out.")
        screened, stack = (
            screen_stack(mammogram, stack) if stack else (screen_text(mammogram), None)
        )
        mammogram = screened.mammogram
        facts = ImageFacts(blacked_out=screened.blacked_out, text_queries=screened.queries)
    elif queries := declared_text(mammogram):
        facts = ImageFacts(text_queries=queries)
    prior, prior_days = _age(image, case)
    return DraftImage(
        mammogram,
        modality=image.modality or None,
        origin=Origin.of(image.source),
        facts=facts,
        prior=prior,
        prior_days=prior_days,
        stack=stack,
    )


def _stack_of(source: ImageSource) -> Stack | None:
    """Where the file gives no depths, all are 0 and no millimetres are shown."""
    if source.frames == 1:
        return None
    positions = tuple(frame * (source.frame_mm or 0.0) for frame in range(source.frames))
    return Stack(positions, lambda frame: load(replace(source, frame=frame)).pixels)


def _age(image: CollectedImage, case: Sequence[CollectedImage]) -> tuple[int, int | None]:
    """How many exams back it lies, and how many days before the current one."""
    if not image.prior:
        return 0, None
    exams = list(dict.fromkeys(each.source.exam_key for each in case if each.prior))
    today, then = case[0].source.day, image.source.day
    days = (today - then).days if today and then and then < today else None
    return exams.index(image.source.exam_key) + 1, days
