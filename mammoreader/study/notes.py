"""What a sitting records beside the answers. A note's tag is its `kind` in the events table."""

from typing import Literal

from msgspec import Struct


class Screen(Struct, frozen=True, omit_defaults=True):
    """In device pixels."""

    width: int = 0
    height: int = 0
    scaling: float = 0
    width_mm: int = 0
    height_mm: int = 0


class Note(Struct, frozen=True, omit_defaults=True, tag_field="kind"):
    """Fields may be added, with defaults. None may be renamed: study files hold them."""


class SittingStarted(Note, frozen=True, tag="sitting"):
    screen: Screen = Screen()


class Experience(Note, frozen=True, tag="experience"):
    years: int | None = None
    mammograms_a_year: int | None = None
    role: str = ""


class DisplayChecked(Note, frozen=True, tag="display check"):
    result: Literal["passed", "failed", "skipped"]
    attempts: int = 0
    screen: Screen = Screen()


class CaseLeft(Note, frozen=True, tag="left"):
    """The time spent so far on a case that the reader left unanswered."""

    seconds: float
