"""What a generator is asked for: a class, a view, film or digital, and one image set's look."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import numpy.typing as npt

from mammoreader.errors import UserError

UNKNOWN = "unknown"
_WORDS = {"label": "class", "view": "view", "technology": "technology", "source": "source"}


@dataclass(frozen=True, order=True)
class SampleCondition:
    """Naming the source keeps the generator from learning a scanner's look as a class's."""

    label: str = UNKNOWN
    view: str = UNKNOWN
    technology: str = UNKNOWN
    source: str = UNKNOWN

    def terms(self) -> list[str]:
        return [f"{_WORDS[name]}={value}" for name, value in asdict(self).items()]


def vocabulary(conditions: Sequence[SampleCondition]) -> list[str]:
    return sorted({term for condition in set(conditions) for term in condition.terms()})


def in_every_class(learnt: Sequence[SampleCondition]) -> list[SampleCondition]:
    """The classes that each look lacks. A generator that draws its own masses offers those too."""
    known = set(learnt)
    labels = {condition.label for condition in known} - {UNKNOWN}
    return sorted({replace(c, label=label) for c in known for label in labels} - known)


def one_hot(conditions: Sequence[SampleCondition], terms: Sequence[str]) -> npt.NDArray[np.float32]:
    rows = {condition: np.isin(terms, condition.terms()) for condition in set(conditions)}
    return np.array([rows[condition] for condition in conditions], np.float32)


def drawing_chances(conditions: Sequence[SampleCondition]) -> npt.NDArray[np.float64]:
    """Each source is drawn by the root of its size, so that a large one does not drown the rest."""
    sizes = Counter(condition.source for condition in conditions)
    weights = np.array([sizes[condition.source] ** -0.5 for condition in conditions])
    return np.asarray(weights / weights.sum())


def matching(conditions: Sequence[SampleCondition], **wanted: str | None) -> list[SampleCondition]:
    """Those with the wanted values, in any letter case. None means any value."""
    found = list(conditions)
    so_far = ""
    for name, value in wanted.items():
        if value is None:
            continue
        offered = sorted({getattr(condition, name) for condition in found})
        found = [c for c in found if getattr(c, name).casefold() == value.casefold()]
        if not found:
            raise UserError(
                f"The generator learnt no images of {_WORDS[name]} {value!r}{so_far}. "
                f"It offers: {', '.join(offered)}."
            )
        so_far += f" {'and' if so_far else 'with'} {_WORDS[name]} {value}"
    return found
