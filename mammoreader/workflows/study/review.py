"""Looking at single cases behind the unblinding step, and what is made of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mammoreader.errors import UserError
from mammoreader.outputs import refuse_existing, write_file
from mammoreader.progress import Progress, silent
from mammoreader.study import text_queue, truth
from mammoreader.study.acts import FeedbackWritten
from mammoreader.study.blinding import Blinded, listed, require_unblinded, still_blind
from mammoreader.study.drafts import Lesion, Stack
from mammoreader.study.pictures import CaseImage
from mammoreader.study.recording import log, open_restored
from mammoreader.study.review import StudyReview, review_of
from mammoreader.study.review_layers import Layer, case_layers, reviewed_images
from mammoreader.study.status import has_opened
from mammoreader.study.verdicts import modality_named

FIGURE_FORMATS = {"PNG, 300 dpi (*.png)": ".png", "SVG (*.svg)": ".svg", "PDF (*.pdf)": ".pdf"}


def review_cases(
    path: str | Path, *, answers: bool = True, unblind: bool = False, passphrase: str | None = None
) -> StudyReview:
    """Each case with its truth, and with `answers` its reads. While a reader is unfinished this
    raises `Blinded`, unless `unblind` or the passphrase is given, which is logged."""
    study = open_restored(path, "study")
    answers = answers and has_opened(study)
    require_unblinded(study, "truth and answers" if answers else "truth", unblind, passphrase)
    return review_of(study, answers)


def mend_lesions(review: StudyReview, number: int, lesions: Sequence[Lesion]) -> None:
    """Replace all of a case's lesions, before the study opens. Afterwards use `correct_truth`."""
    truth.mend_lesions(open_restored(review.study.path, "study"), number, lesions)


def write_case_figure(
    review: StudyReview,
    number: int,
    out: str | Path,
    *,
    readers: Sequence[str] | None = None,
    modality: str | None = None,
    slots: Sequence[int] | None = None,
    force: bool = False,
) -> Path:
    """The current views, or those in `slots`, with the lesions, the findings and the marks."""
    names = None if readers is None else [review.study.reader_named(name) for name in readers]
    modality = modality_named(review.protocol, modality) if modality else None
    case = review.case(number).narrowed(names, modality)
    images = {image.slot: image for image in reviewed_images(review, number, modality)}
    if absent := set(slots or ()) - images.keys():
        known = ", ".join(map(str, images))
        raise UserError(f"Case {number} has no image {min(absent)}. Its slots are {known}.")
    shown = [it for it in images.values() if (it.slot in slots if slots else not it.prior)]
    return save_views(review, shown, case_layers(review, case, modality), Path(out), force)


def save_views(
    review: StudyReview,
    images: Sequence[CaseImage],
    layers: Sequence[Layer],
    out: Path,
    force: bool = False,
    frames: Mapping[int, int] | None = None,
) -> Path:
    """Readers are R1, R2 and so on, as in the report. `frames` are of stacks, by slot."""
    from mammoreader.analysis.pseudonyms import roster_pseudonyms
    from mammoreader.report.case_figure import Panel, case_figure, panels_of
    from mammoreader.report.style import figure_bytes

    if (suffix := out.suffix.lower()) not in FIGURE_FORMATS.values():
        raise UserError(f"{out}: end the name with .png, .svg or .pdf.")
    refuse_existing(out, force)
    if text_queue.waiting(review.study):
        raise UserError("An image may still show text. Clear the queue first, under Text.")
    aliases = roster_pseudonyms(review.readers)
    layers = [replace(it, name=aliases[it.name]) if it.kind == "reader" else it for it in layers]
    panels = []
    for image, frame in panels_of(images, layers):
        frame = (frames or {}).get(image.slot, frame)
        panels.append(Panel(image if _was_screened(review) else _without_text(image, frame), frame))
    write_file(out, figure_bytes(case_figure(panels, layers), suffix[1:]), force)
    return out


def write_feedback(
    path: str | Path, out: str | Path, reader: str, force: bool = False, progress: Progress = silent
) -> Path:
    """A reader's own answers beside the truth, as .pdf, .docx or .html. Nobody may be unfinished.

    It is logged, and that reader can then be given no further round.
    """
    from mammoreader.report.feedback import feedback_document
    from mammoreader.report.writing import check_suffix, write_document

    study, out = open_restored(path, "study"), Path(out)
    reader = study.reader_named(reader)
    if waiting := still_blind(study):
        raise Blinded(
            f"Feedback gives away the truth, so it waits until everyone has finished. "
            f"Not finished: {listed(waiting)}."
        )
    check_suffix(out)
    write_document(feedback_document(review_of(study), reader), out, force, progress)
    try:
        log(study, FeedbackWritten(reader))
    except BaseException:
        out.unlink()  # Unlogged, it would leave its reader free to arbitrate.
        raise
    return out


def _was_screened(review: StudyReview) -> bool:
    protocol = review.protocol
    if protocol.study_design.has_arms:
        return protocol.harmonising().remove_labels
    return protocol.cases.remove_text


def _without_text(image: CaseImage, frame: int) -> CaseImage:
    from mammoreader.cases.text_screening import screen_text

    pixels = image.stack.frame(frame) if image.stack else image.mammogram.pixels
    clean = screen_text(replace(image.mammogram, pixels=pixels), unattended=True).mammogram
    stack = image.stack and Stack(image.stack.positions_mm, lambda _: clean.pixels)
    return replace(image, mammogram=clean, stack=stack)
