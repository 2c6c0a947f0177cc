"""What a sitting can put before the reader in place of a case."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime

CHECK_DIGITS = 3


@dataclass(frozen=True)
class AskExperience:
    pass


@dataclass(frozen=True)
class CheckDisplay:
    """Faint digits to read off the screen. Each attempt has new ones."""

    required: bool
    attempts: int = 0
    digits: str = field(
        default_factory=lambda: "".join(secrets.choice("23456789") for _ in range(CHECK_DIGITS))
    )


@dataclass(frozen=True)
class Feedback:
    """The truth of the warm-up case just answered."""

    text: str


@dataclass(frozen=True)
class Break:
    pass


@dataclass(frozen=True)
class Paused:
    pass


@dataclass(frozen=True)
class Washout:
    until: datetime


@dataclass(frozen=True)
class Finished:
    pass


Interlude = AskExperience | CheckDisplay | Feedback | Break | Paused | Washout | Finished
