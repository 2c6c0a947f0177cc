"""How a study's cases were made. It is kept among the secrets: counts and identifiers, no names."""

from typing import Literal

from msgspec import Struct, convert

from mammoreader.collection.account import Reason
from mammoreader.imaging.harmonise_options import Harmonising
from mammoreader.phrases import listed
from mammoreader.study.study_file import StudyFile

CaseUnit = Literal["patient", "breast", "image", "set of images"]
ExclusionStep = Literal[
    "earlier_study", "rule", "unknown_truth", "truth_word", "unmatched", "not_drawn"
]
_STEP_WORDS: dict[ExclusionStep, str] = {
    "earlier_study": "of patients in an earlier study",
    "rule": "did not meet the rule",
    "unknown_truth": "had no known truth",
    "truth_word": "had a truth that was not sampled",
    "unmatched": "could not be matched",
    "not_drawn": "not drawn in the random sample",
}


class Exclusion(Struct, frozen=True, omit_defaults=True):
    """The cases that fell away at one step. `detail` is an inclusion rule."""

    step: ExclusionStep
    cases: int
    detail: str = ""

    @property
    def words(self) -> str:
        """What follows the count."""
        return f"{_STEP_WORDS[self.step]} {self.detail}".strip()


class ArmMaker(Struct, frozen=True, omit_defaults=True):
    """An arm's generator, by the start of its weights' hash: its name could be a person's."""

    arm: str
    weights: str
    shipped: bool
    saved: bool
    """Whether its samples came as files, and were not drawn for this study."""


class Build(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A field that the study's design has no use for keeps its default."""

    software: str = ""
    weights: dict[str, str] = {}
    """Hashes, by the generator's or the modality's name, since a folder's could be a person's."""
    images_found: int | None = None
    images_unusable: int | None = None
    left_out: dict[Reason, int] = {}
    """The unusable images, by reason."""

    pool_cases: int | None = None
    pool_patients: int | None = None
    exclusions: tuple[Exclusion, ...] = ()
    """In order. The pool's cases less these are the study's, with those for warming up."""

    unit: CaseUnit | None = None
    """What a case turned out to be, which a case column or unknown patients can change."""
    cases_with_priors: int = 0

    image_size: int | None = None
    real_shrunk_by: float = 1.0
    synthetic_shrunk_by: float = 1.0
    synthetic_dropped: int = 0
    generators: tuple[str, ...] = ()
    makers: tuple[ArmMaker, ...] = ()
    unmatched: dict[str, int] = {}
    """How many film, CC, normal and other samples the saved sets were short of."""
    seen_in_training: int = 0
    harmonise: Harmonising | None = None

    @property
    def mismatch(self) -> str:
        if not self.unmatched:
            return ""
        lacking = listed([f"{count:,} {trait}" for trait, count in self.unmatched.items()])
        return (
            "The saved samples could not all be matched to the real images: they were short of "
            f"{lacking}."
        )


def stored_build(study: StudyFile) -> Build:
    return convert(study.secret("build") or {}, Build)
