"""Looking at a study's text queue, and clearing it."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from mammoreader.cases.audit.again import audit_again
from mammoreader.cases.text_pictures import pictures_of
from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Box, Shape
from mammoreader.outputs import write_file
from mammoreader.progress import Progress, silent, tracked
from mammoreader.study import text_queue as queue
from mammoreader.study.pictures import CaseImage, case_images, case_numbered
from mammoreader.study.recording import open_restored
from mammoreader.study.study_file import StudyFile
from mammoreader.study.text_queue import QueuedText


def text_queue(path: str | Path) -> list[QueuedText]:
    """What must be looked at before anyone reads."""
    return queue.waiting(open_restored(path, "study"))


def queued_image(path: str | Path, item: QueuedText) -> CaseImage:
    return _image_of(open_restored(path, "study"), item)


def write_text_pictures(
    path: str | Path, folder: str | Path, force: bool = False, progress: Progress = silent
) -> list[Path]:
    """A PNG file for each waiting item, by its number. They may show patients' names."""
    study, written = open_restored(path, "study"), []
    items = tracked(queue.waiting(study), "Drawing the queue", progress)
    for _, (*together,) in groupby(items, lambda item: (item.case, item.slot)):
        pictures = pictures_of(_image_of(study, together[0]), [item.shape for item in together])
        for item, picture in zip(together, pictures, strict=True):
            written.append(Path(folder, f"item-{item.number}.png"))
            write_file(written[-1], picture, force)
    return written


def keep_queued(path: str | Path, numbers: int | Iterable[int]) -> None:
    """Record that these items name nobody, and leave their pixels as they are."""
    study = open_restored(path, "study")
    queue.keep(study, queue.numbered(study, _listed(numbers)))


def black_out_queued(
    path: str | Path, numbers: int | Iterable[int], boxes: Sequence[Box] = ()
) -> None:
    """Black out each item's place for good, or else these (x, y, width, height) boxes in it."""
    study = open_restored(path, "study")
    items = queue.numbered(study, _listed(numbers))
    for item in items:
        if not (boxes or item.shape):
            raise UserError(f"Item {item.number} is a whole image. Give the box to black out.")
        for box in boxes:
            _require_inside(box, _image_of(study, item).mammogram.shape, item)
    for item in items:
        shapes = [Shape.box(*box) for box in boxes] or list(filter(None, [item.shape]))
        queue.black_out(study, item, shapes)
    audit_again(study)


def _require_inside(box: Box, image_shape: tuple[int, int], item: QueuedText) -> None:
    """A box that hides nothing must not clear an item."""
    (x, y, width, height), (rows, columns) = box, image_shape
    if min(x + width, columns) <= max(x, 0) or min(y + height, rows) <= max(y, 0):
        raise UserError(
            f"The box {x},{y},{width},{height} covers none of item {item.number}, which is "
            f"{columns} pixels wide and {rows} high."
        )


def _image_of(study: StudyFile, item: QueuedText) -> CaseImage:
    images = case_images(study, case_numbered(study, item.case))
    return next(image for image in images if image.slot == item.slot)


def _listed(numbers: int | Iterable[int]) -> list[int]:
    return list(numbers) if isinstance(numbers, Iterable) else [numbers]
