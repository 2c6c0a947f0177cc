"""What a study keeps of its fairness audit, and of how each image was prepared.

Both name the arms, so both are among the study's secrets.
"""

from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from mammoreader.errors import UserError
from mammoreader.imaging.redaction import TextQuery
from mammoreader.imaging.shapes import Shape
from mammoreader.study.study_file import StudyFile

CueKey = Literal[
    "size", "framing", "orientation", "background", "grey_levels", "compression", "resampling",
    "window", "softness", "tone", "outline", "text", "borders", "markers", "duplicates", "source",
    "training", "blanking", "lines", "tartan",
]  # fmt: skip
CueKind = Literal["format", "content"]
PictureStage = Literal["before", "after", "detail", "remedied"]
_Record = TypeVar("_Record")


class CueVerdict(Struct, frozen=True):
    """`arm` is the generator compared with the real arm; None for a cue of the whole study.

    The wording is stored too, so that a report gives what the coordinator was shown.
    """

    key: CueKey
    title: str
    kind: CueKind
    remedy: str
    arm: str | None
    detail: str
    found: bool
    blocks: bool
    auc: float | None = None
    p: float | None = None
    fine: bool = False
    flagged: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()


class Audit(Struct, frozen=True):
    """`counts` are the images of each arm. `arm_of` and `pictures` are for the cues' examples."""

    alpha: float
    counts: dict[str, int]
    detectable_auc: float | None
    cues: tuple[CueVerdict, ...]
    notes: tuple[str, ...] = ()
    arm_of: dict[str, str] = {}
    pictures: dict[str, dict[PictureStage, bytes]] = {}

    @property
    def blocking(self) -> tuple[CueVerdict, ...]:
        return tuple(cue for cue in self.cues if cue.blocks)


class ImageFacts(Struct, frozen=True, omit_defaults=True):
    """How the build prepared one image. All but the last two are for an image of an arm.

    name              an identifier, never a path
    arm               "real", or the name of its generator
    scale             shown pixels for each of the source's
    seen_in_training  a real image that the generator was trained on
    generated         straight from a generator, so any grid in it is the generator's own
    blacked_out       the text that the build removed from the breast
    text_queries      what the coordinator must look at before the study opens
    """

    name: str = ""
    arm: str = ""
    scale: float = 1.0
    seen_in_training: bool = False
    generated: bool = False
    blacked_out: tuple[Shape, ...] = ()
    text_queries: tuple[TextQuery, ...] = ()


class Examination(Struct, frozen=True):
    """What the audit found in one image alone. `signature` holds little-endian 32-bit floats."""

    measures: dict[str, float]
    marks: tuple[CueKey, ...]
    signature: bytes


Examinations = dict[str, Examination]
"""By a hash of the image, so that after an amendment only what has changed is examined again."""


class NotedImage(NamedTuple):
    case_id: str
    case: int
    slot: int
    withdrawn: bool
    facts: ImageFacts


def stored_audit(study: StudyFile) -> Audit | None:
    """None for a study with no arms to tell apart, and for a file without secrets."""
    stored = study.secret("audit") if study.kind == "study" else None
    return _decoded(study, stored, Audit) if stored else None


def stored_examinations(study: StudyFile) -> Examinations:
    try:
        return msgspec.convert(study.secret("examinations") or {}, Examinations)
    except msgspec.ValidationError:
        return {}  # They only save time.


def replace_audit(study: StudyFile, audit: Audit, examinations: Examinations) -> None:
    with study.writing() as connection:
        for name, record in (("audit", audit), ("examinations", examinations)):
            text = msgspec.json.encode(record).decode()
            connection.execute("INSERT OR REPLACE INTO secrets VALUES (?, ?)", (name, text))


def noted_images(study: StudyFile) -> list[NotedImage]:
    """The images of which the build noted anything, by case number and slot."""
    if study.kind != "study":
        return []
    numbers = dict(study.rows("SELECT case_id, number FROM truth"))
    withdrawn = {case_id for (case_id,) in study.rows("SELECT case_id FROM withdrawn_cases")}
    images = []
    for place, stored in (study.secret("image facts") or {}).items():
        case_id, _, slot = place.rpartition("/")
        if boxes := stored.get("text blacked out"):  # As format 1 kept them.
            stored = {"blacked_out": msgspec.to_builtins([Shape.box(*box) for box in boxes])}
        facts = _decoded(study, stored, ImageFacts)
        images.append(NotedImage(case_id, numbers[case_id], int(slot), case_id in withdrawn, facts))
    return sorted(images, key=lambda image: (image.case, image.slot))


def _decoded(study: StudyFile, stored: Any, record: type[_Record]) -> _Record:
    try:
        return msgspec.convert(stored, record)
    except msgspec.ValidationError as error:
        raise UserError(f"{study.path} is damaged: its audit cannot be read ({error}).") from error
