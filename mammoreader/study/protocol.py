"""A study's design, as plain frozen values. docs/protocol.md explains every key."""

from typing import Annotated, Any, Literal

from msgspec import Meta, convert, structs

from mammoreader.imaging.hanging_steps import DEFAULT_STEPS, StepKind
from mammoreader.imaging.harmonise_options import Harmonising
from mammoreader.study.designs import DESIGNS, Design, DesignName
from mammoreader.study.endpoint import Endpoint
from mammoreader.study.instructions import without_file_names
from mammoreader.study.marks import Mark, marks_of
from mammoreader.study.questions import Answers, ProtocolPart, Question
from mammoreader.study.reporting import Reporting
from mammoreader.tables.reading import header_key

MAX_CASES = 100_000
MAX_READERS = 1_000
MAX_IMAGES_A_CASE = 8
NAME_AGAIN = "GIVE THIS PATH AGAIN"
"""Stands for a path that a study did not keep, so that the next study cannot go without it."""

Count = Annotated[int, Meta(ge=0, le=MAX_CASES)]
Name = Annotated[str, Meta(min_length=1, max_length=80)]


class Cases(ProtocolPart, frozen=True, kw_only=True):
    """Where the cases come from. `design` decides which keys apply."""

    real: str = ""
    real_count: Count = 40
    synthetic: dict[Name, str] = {}  # noqa: RUF012  (msgspec copies it)
    synthetic_count: Count = 40
    match: tuple[Literal["view", "class"], ...] = ("view",)
    disclose_mix: bool = False
    references: Annotated[int, Meta(ge=1, lt=MAX_IMAGES_A_CASE)] = 1

    source: str = ""
    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    unit: Literal["patient", "breast", "image"] = "patient"
    covariates: tuple[str, ...] = ("age", "density", "vendor", "lesion type")
    remove_text: bool = True
    clinical: Annotated[tuple[Name, ...], Meta(max_length=20)] = ()
    priors: Count | None = None
    special_views: bool = True

    without: tuple[str, ...] = ()
    include: Annotated[tuple[str, ...], Meta(max_length=100)] = ()
    sample: dict[Name, Count] = {}  # noqa: RUF012  (msgspec copies it)
    stratify: tuple[Name, ...] = ()
    match_by: tuple[Name, ...] = ()
    bands: dict[Name, Annotated[float, Meta(gt=0)]] = {}  # noqa: RUF012

    @property
    def drawn_by(self) -> tuple[str, ...]:
        return *self.stratify, *self.match_by

    def band(self, name: str) -> float | None:
        """The width of a number's strata, if it has bands."""
        given = {header_key(fact): width for fact, width in self.bands.items()}
        return {"age": 5, **given}.get(header_key(name))


class Modality(ProtocolPart, frozen=True, kw_only=True):
    name: Name
    findings: Literal["none", "auto", "table", "bac", "classifier"] = "none"
    """The build makes "auto" the table's findings, if it has any, or else the classifier's."""
    model: str = ""
    follows: str = ""
    tomosynthesis: bool = True


class ReadingRules(ProtocolPart, frozen=True, kw_only=True):
    blank_ms: Annotated[int, Meta(ge=0, le=10_000)] = 300
    go_back: Literal["no", "last", "any"] = "last"
    time_limit_s: Annotated[float, Meta(ge=0, le=86_400)] = 0
    break_every: Count = 0
    washout_days: Annotated[float, Meta(ge=0, le=3_650)] = 0
    warm_up: Count = 0
    warm_up_feedback: bool = False
    repeats: Count = 0
    groups: Annotated[int, Meta(ge=1, le=MAX_READERS)] = 1
    ask_recognised: bool = False
    ask_experience: bool = True
    display_check: Literal["off", "offered", "required"] = "offered"
    query_contradictions: bool = True
    steps: Annotated[tuple[StepKind, ...], Meta(min_length=1)] = DEFAULT_STEPS
    require_steps: bool = False


class ReaderProtocol(ProtocolPart, frozen=True, kw_only=True):
    """The part of a protocol that readers may know, and so all of it that a packet holds."""

    title: Annotated[str, Meta(min_length=1, max_length=200)]
    instructions: str = ""
    practice: bool = False
    questions: Annotated[tuple[Question, ...], Meta(max_length=100)]
    reading: ReadingRules = ReadingRules()

    def question(self, identifier: str) -> Question:
        """Of a question that is asked about each breast, the right breast's."""
        return next(each for each in self.questions if identifier in (each.id, each.stem))

    def marks(self, answers: Answers) -> list[Mark]:
        asking = (each for each in self.questions if each.kind == "marks")
        return [mark for question in asking for mark in marks_of(answers.get(question.id))]


class Protocol(ReaderProtocol, frozen=True, kw_only=True):
    template: str = ""
    design: DesignName = "diagnostic"
    readers: Annotated[tuple[Name, ...], Meta(max_length=MAX_READERS)] = ()
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = None
    cases: Cases = Cases()
    harmonise: dict[str, Any] = {}  # noqa: RUF012  (msgspec copies it)
    modalities: Annotated[tuple[Modality, ...], Meta(min_length=1, max_length=12)] = (
        Modality(name="1"),
    )
    endpoint: Endpoint = Endpoint()
    disputes: Literal["stand", "arbitration", "consensus"] = "stand"
    reporting: Reporting = Reporting()

    @property
    def study_design(self) -> Design:
        return DESIGNS[self.design]

    @property
    def source(self) -> str:
        """The folder or table of real images."""
        return self.cases.real if self.study_design.has_arms else self.cases.source

    @property
    def arm_counts(self) -> tuple[int, int]:
        """How many real and synthetic images the study needs, with those for warming up."""
        real, synthetic = self.study_design.warm_up_images(self.reading.warm_up)
        return self.cases.real_count + real, self.cases.synthetic_count + synthetic

    @property
    def captions(self) -> tuple[str, ...]:
        """Of the images of a case that is made from arms."""
        design = self.study_design
        more = self.cases.references - 1 if design.has_references else 0
        return design.captions + design.captions[-1:] * more

    @property
    def takes_marks(self) -> bool:
        return any(question.kind == "marks" for question in self.questions)

    @property
    def shows_own_findings(self) -> bool:
        return any(modality.findings == "table" for modality in self.modalities)

    def harmonising(self) -> Harmonising:
        return convert(self.harmonise, Harmonising)

    @property
    def rates_breasts(self) -> bool:
        """Whether each breast has its own rating or decision."""
        return self.decides_breasts or self.asks_each_breast(self.endpoint.rating)

    @property
    def decides_breasts(self) -> bool:
        """Whether each breast has its own decision; in a study without one, its own rating."""
        return self.asks_each_breast(self.endpoint.decision or self.endpoint.rating)

    def asks_each_breast(self, stem: str) -> bool:
        return any(each.breast and each.stem == stem for each in self.questions)

    def script(self) -> ReaderProtocol:
        instructions = without_file_names(self.instructions).strip()
        if self.cases.disclose_mix and self.study_design.mixes_arms:
            real, synthetic = self.cases.real_count, self.cases.synthetic_count
            instructions += f"\n\n{real} of the images are real and {synthetic} are synthetic."
        shared = {name: getattr(self, name) for name in ReaderProtocol.__struct_fields__}
        analysed = (self.endpoint.rating, self.endpoint.decision)
        questions = tuple(
            structs.replace(each, ranks_suspicion=True) if each.stem in analysed else each
            for each in self.questions
        )
        return ReaderProtocol(**{**shared, "instructions": instructions, "questions": questions})

    def without_paths(self) -> "Protocol":
        """Paths hold names, so the study file keeps the protocol without them."""
        synthetic = dict.fromkeys(self.cases.synthetic, "")
        earlier = (NAME_AGAIN,) * len(self.cases.without)
        return structs.replace(
            self,
            instructions=without_file_names(self.instructions),
            cases=structs.replace(
                self.cases, real="", source="", synthetic=synthetic, without=earlier
            ),
            modalities=tuple(
                structs.replace(modality, model=modality.model and NAME_AGAIN)
                for modality in self.modalities
            ),
        )

    def asking_for_paths(self) -> "Protocol":
        """A stored protocol, as the start of another study."""
        synthetic = dict.fromkeys(self.cases.synthetic, NAME_AGAIN)
        return structs.replace(self, cases=structs.replace(self.cases, synthetic=synthetic))

    def decision(self, answers: Answers, breast: str = "") -> int | None:
        """1 if the reader called the case, or its breast "R" or "L", positive; 0 if negative."""
        score = self._score(self.endpoint.decision, answers, breast)
        return None if score is None else int(score > 0)

    def rating(self, answers: Answers, breast: str = "") -> float | None:
        """Higher is more positive. A decision with confidence 1-5 gives 1 (surely not) to 10.

        Where each breast is rated, the case has the higher of their ratings.
        """
        if self.endpoint.rating:
            return self._score(self.endpoint.rating, answers, breast)
        if not self.endpoint.confidence:
            decision = self.decision(answers, breast)
            return None if decision is None else float(decision)
        ratings = []
        for scale in self._questions(self.endpoint.confidence, breast):
            decision, confidence = self.decision(answers, scale.breast), answers.get(scale.id)
            if decision is not None and confidence is not None:
                levels, level = len(scale.labels), scale.labels.index(confidence) + 1
                ratings.append(float(levels + level if decision else levels + 1 - level))
        return max(ratings, default=None)

    def _questions(self, stem: str, breast: str) -> list[Question]:
        named = (each for each in self.questions if stem in (each.id, each.stem))
        return [each for each in named if breast in ("", each.breast)]

    def _score(self, stem: str, answers: Answers, breast: str) -> float | None:
        scores = (each.score(answers.get(each.id)) for each in self._questions(stem, breast))
        return max((score for score in scores if score is not None), default=None)
