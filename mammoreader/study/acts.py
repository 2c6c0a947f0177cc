"""The coordinator's acts. Each is one event, and holds all that another copy needs to repeat it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar, get_args

import msgspec

from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape
from mammoreader.study.drafts import Lesion
from mammoreader.study.events import Event, kind_and_detail, kind_of, read_events
from mammoreader.study.schedule import Presentation
from mammoreader.study.study_file import StudyFile

Purpose = Literal["arbitration", "consensus"]


class Act(msgspec.Struct, frozen=True, omit_defaults=True, tag_field="kind"):
    """Fields may be added, with defaults. None may be renamed: study files hold them."""

    unlisted: ClassVar[tuple[str, ...]] = ()
    """Fields that the log leaves out, for their bulk."""
    secret: ClassVar[tuple[str, ...]] = ()
    """Fields that the log shows only past the unblinding step."""

    def reworded(self, reword: Callable[[str], str]) -> Self:
        """With every name and free text passed through `reword`."""

        def changed(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(changed, value))
            return reword(value) if isinstance(value, str) else value

        fields = msgspec.structs.asdict(self)
        return type(self)(**{name: changed(value) for name, value in fields.items()})


class Created(Act, frozen=True, tag="created"):
    cases: int
    fingerprint: str


class PacketWritten(Act, frozen=True, tag="packet written"):
    reader: str


class FeedbackWritten(Act, frozen=True, tag="feedback written"):
    reader: str


class Merged(Act, frozen=True, tag="merged"):
    """`schedule` is of readers added to a copy in format 1, whose act did not hold it."""

    unlisted = ("schedule",)
    readers: tuple[str, ...]
    answers: int
    schedule: tuple[Presentation, ...] = ()


class Unblinded(Act, frozen=True, tag="unblinded"):
    what: str
    unfinished_readers: int
    reading_begun: bool


class AuditAccepted(Act, frozen=True, tag="audit accepted"):
    """`cues` are the titles that were shown. Format 1 has no `keys`."""

    cues: tuple[str, ...]
    reason: str
    keys: tuple[str, ...] = ()


class BlackedOut(Act, frozen=True, tag="blacked out"):
    """Format 1 counted the regions, and kept no `shapes`."""

    unlisted = ("shapes",)
    case: int
    slot: int
    regions: int
    shapes: tuple[Shape, ...] = ()


class TextCleared(Act, frozen=True, tag="text cleared"):
    case: int
    slot: int
    queries: tuple[int, ...]
    decision: Literal["blacked out", "not text"]


class LesionsMended(Act, frozen=True, tag="lesions mended"):
    """All of a case's lesions, drawn anew before the study opened. See `TruthCorrected`."""

    unlisted = ("lesions", "version")
    secret = ("case",)
    case: int = 0
    lesions: tuple[Lesion, ...] = ()
    version: int = 1


class Described(Act, frozen=True, tag="described"):
    """Texts for the report, by their keys in the protocol. The highest `version` stands."""

    unlisted = ("texts", "version")
    topics: tuple[str, ...]
    after_opening: bool
    texts: tuple[str, ...] = ()
    version: int = 1


class EarlierAnswer(NamedTuple):
    """A row of the earlier_answers table. `response` is JSON, as in an answer's event."""

    presentation_id: str
    pseudonym: str
    response: str


class RoundAdded(Act, frozen=True, tag="round added"):
    unlisted = ("schedule", "earlier")
    round: int
    purpose: Purpose
    readers: tuple[str, ...]
    cases: int
    schedule: tuple[Presentation, ...] = ()
    earlier: tuple[EarlierAnswer, ...] = ()


class Amendment(Act, frozen=True, kw_only=True, tag_field="change"):
    """`results_open`: all had finished, so an unlogged look at the results may have prompted it."""

    reason: str = ""
    results_open: bool = False


class ReaderAdded(Amendment, frozen=True, tag="reader added"):
    unlisted = ("schedule",)
    reader: str
    schedule: tuple[Presentation, ...] = ()


class ReaderWithdrawn(Amendment, frozen=True, tag="reader withdrawn"):
    reader: str


class CaseWithdrawn(Amendment, frozen=True, tag="case withdrawn"):
    case: int


class TruthCorrected(Amendment, frozen=True, tag="truth corrected"):
    """The case's truth and all its lesions from now on.

    `version` counts the changes to this case's truth, so that the last wins whatever the clock did.
    """

    unlisted = ("lesions", "version", "opened")
    secret = ("case", "truth", "reason")
    case: int = 0
    truth: int | None = None
    lesions: tuple[Lesion, ...] = ()
    version: int = 1
    opened: bool = False


_AnyAct = (
    Created | PacketWritten | Merged | Unblinded | AuditAccepted | BlackedOut | TextCleared
    | LesionsMended | RoundAdded | ReaderAdded | ReaderWithdrawn | CaseWithdrawn | TruthCorrected
    | Described | FeedbackWritten
)  # fmt: skip
_BY_TAG: dict[object, type[Act]] = {act.__struct_config__.tag: act for act in get_args(_AnyAct)}
SomeAct = TypeVar("SomeAct", bound=Act)


@dataclass(frozen=True)
class LogEntry:
    """`kind` and `detail` are the act as it is written out: for showing, never for deciding."""

    at: str
    act: Act

    @property
    def kind(self) -> str:
        return kind_of(type(self.act))

    @property
    def detail(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(kind_and_detail(self.act)[1])))


def act_of(event: Event, listed: bool = False, blinded: bool = False) -> Act:
    try:
        detail = json.loads(event.detail)
        act = _BY_TAG[detail.get("change", event.kind)]
        for name in (*(act.unlisted if listed else ()), *(act.secret if blinded else ())):
            detail.pop(name, None)
        return msgspec.convert(detail, act)
    except (ValueError, KeyError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise UserError(
            f"The coordinator's act of {event.at} is damaged, or is from a newer release of "
            "mammoreader. Update mammoreader, or use another copy."
        ) from error


def acts_of(study: StudyFile, act: type[SomeAct]) -> list[SomeAct]:
    """The acts of one type, whole, from the earliest."""
    return [found for _, found in dated_acts(study, act)]


def dated_acts(study: StudyFile, act: type[SomeAct]) -> list[tuple[str, SomeAct]]:
    dated = [(event.at, act_of(event)) for event in _in_order(study, "kind = ?", kind_of(act))]
    return [(at, found) for at, found in dated if isinstance(found, act)]


def coordinator_log(study: StudyFile, blinded: bool = True) -> list[LogEntry]:
    return [LogEntry(event.at, act_of(event, True, blinded)) for event in _in_order(study, "1")]


def _in_order(study: StudyFile, condition: str, *parameters: object) -> list[Event]:
    events = read_events(study, f"reader IS NULL AND {condition}", *parameters)
    return sorted(events, key=lambda event: (event.kind != kind_of(Created), event.at))
