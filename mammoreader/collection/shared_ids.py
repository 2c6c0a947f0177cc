"""What shows that images with one Patient ID are of two women, as when two hospitals pool exams."""

from collections.abc import Sequence
from typing import NamedTuple

from mammoreader.imaging.names import known_patient
from mammoreader.imaging.sources import ImageSource

_ROUNDED_TO_YEARS = 5  # Anonymisers round ages, and cap the highest.
_CAPPED_AGE = 89


class PatientDifference(NamedTuple):
    words: str
    """What follows "but"."""
    marks: list[str]
    """For each image, what sets its woman apart; empty where its header does not say."""
    is_sure: bool
    """Names alone stop a build, but the viewer keeps her exams together and points them out."""


def two_women(sources: Sequence[ImageSource]) -> PatientDifference | None:
    """One birth date on every image outweighs the rest: women move, and change their names."""
    births = [source.birth_date or "" for source in sources]
    if all(births) and len(set(births)) == 1:
        return None
    issuers = [source.id_issuer.upper() for source in sources]
    differences = (
        PatientDifference("two birth dates", births, True),
        PatientDifference("two issuers of that id", issuers, True),
        PatientDifference("ages that one woman cannot have had then", _birth_years(sources), True),
        PatientDifference("two names", _names(sources), False),
    )
    return next((each for each in differences if len(set(each.marks) - {""}) > 1), None)


def _birth_years(sources: Sequence[ImageSource]) -> list[str]:
    if len({source.date for source in sources}) == 1:  # The dates may have been wiped.
        return []
    years = [
        each.day.year - each.age if each.day and each.age and each.age < _CAPPED_AGE else None
        for each in sources
    ]
    marks: dict[int | None, str] = {}
    for year in sorted(set(filter(None, years))):
        near = (marks.get(year - gap) for gap in range(1, _ROUNDED_TO_YEARS + 1))
        marks[year] = next(filter(None, near), f"born about {year}")
    return [marks.get(year, "") for year in years]


def _names(sources: Sequence[ImageSource]) -> list[str]:
    """Names that share a word may be one woman's, and a code or a lone word says nothing."""
    marks: dict[str, str] = {}
    for name in dict.fromkeys(source.patient_name.upper() for source in sources):
        words = set(name.split())
        is_code = any(map(str.isdigit, name)) or not known_patient(name.replace(" ", ""))
        if len(words) > 1 and not is_code:
            kin = (mark for other, mark in marks.items() if words.intersection(other.split()))
            marks[name] = next(kin, name)
    return [marks.get(source.patient_name.upper(), "") for source in sources]
