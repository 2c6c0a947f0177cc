"""What the build could not settle about burned-in text. A study stays shut until a person has."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape
from mammoreader.phrases import counted
from mammoreader.study.acts import TextCleared, acts_of
from mammoreader.study.amendments import black_out_regions
from mammoreader.study.audit_record import noted_images
from mammoreader.study.pictures import case_numbered
from mammoreader.study.recording import log
from mammoreader.study.study_file import StudyFile


class QueuedText(Struct, frozen=True):
    """One item of the queue. Its `number`, from 1, stays the same as others are cleared.

    `shape` is the place in question, or None for the whole image. `index` counts within the image.
    """

    number: int
    case: int
    slot: int
    index: int
    reason: Literal["unsure", "declared"]
    shape: Shape | None

    @property
    def question(self) -> str:
        if self.reason == "declared":
            return "Its file declares burned-in text"
        return "This may be text" if self.shape else "It may have text on it"


def waiting(study: StudyFile) -> list[QueuedText]:
    asked = [
        (image, index, query)
        for image in noted_images(study)
        for index, query in enumerate(image.facts.text_queries)
    ]
    acts = acts_of(study, TextCleared) if asked else []
    cleared = {(act.case, act.slot, index) for act in acts for index in act.queries}
    return [
        QueuedText(number, image.case, image.slot, index, query.reason, query.shape)
        for number, (image, index, query) in enumerate(asked, 1)
        if not image.withdrawn and (image.case, image.slot, index) not in cleared
    ]


def require_cleared(study: StudyFile) -> None:
    if items := waiting(study):
        raise UserError(
            f"{study.path} cannot open: the text queue holds {counted(len(items), 'item')} that "
            "may name a patient.\nClear it under Text in the window, or with "
            "`mammoreader study text`."
        )


def numbered(study: StudyFile, numbers: Sequence[int]) -> list[QueuedText]:
    items = {item.number: item for item in waiting(study)}
    if unknown := [number for number in numbers if number not in items]:
        raise UserError(f"No item {unknown[0]} is waiting in the text queue of {study.path}.")
    return [items[number] for number in dict.fromkeys(numbers)]


def keep(study: StudyFile, items: Sequence[QueuedText]) -> None:
    log(study, *(TextCleared(item.case, item.slot, (item.index,), "not text") for item in items))


def black_out(study: StudyFile, item: QueuedText, shapes: Sequence[Shape]) -> None:
    cleared = TextCleared(item.case, item.slot, (item.index,), "blacked out")
    painted = on_every_frame(study, item.case, item.slot, shapes)
    black_out_regions(study, item.case, item.slot, painted, cleared)


def on_every_frame(study: StudyFile, case: int, slot: int, shapes: Sequence[Shape]) -> list[Shape]:
    """Text that is seen on one frame of a stack is most likely on all."""
    query = "SELECT count(*) FROM frames WHERE case_id = ? AND slot = ?"
    ((frames,),) = study.rows(query, case_numbered(study, case), int(slot))
    return [
        replace(shape, slot=int(slot), frame=frame)
        for frame in range(max(frames, 1))
        for shape in shapes
    ]
