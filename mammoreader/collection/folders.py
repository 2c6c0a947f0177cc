"""What a tree of folders says of its images: `[SPLIT/]CLASS/[PATIENT/][EXAM/]image`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from mammoreader.collection.rows import SPLITS
from mammoreader.imaging.names import read_name
from mammoreader.tables.dates import whole_date
from mammoreader.tables.words import CLASSES, class_name, word_key

_PLAIN_FOLDER = re.compile(
    r"(all)?[-_ ]?(images?|imgs?|dicoms?|dcm|pngs?|jpe?gs?|tiffs?|pgms?|data|files|mammograms)"
    r"|(series|se)[-_ ]?\d+|\d+(\.\d+){4,}|\.\.",
    re.IGNORECASE,
)
_VISIT = re.compile(r"(exam|visit|study|st|round|screen)[-_ ]?\d+", re.IGNORECASE)
_TIMES = re.compile(r"(?:(priors?|previous)|current)[-_ ]?\d*", re.IGNORECASE)
_DATE_IN_NAME = re.compile(r"(?<=.)_((?:19|20)\d\d(?:_\d\d_|\d\d)\d\d)(?=_|$)")
_OTHER_CLASSES = ({"0", "1"}, {"negative", "positive"}, {"normal", "abnormal"})


@dataclass(frozen=True)
class Place:
    """`owners` are the folders that might be a patient's, the outermost first."""

    split: str | None = None
    truth: str = ""
    owners: tuple[str, ...] = ()
    visit: str = ""
    """A folder that names one exam of several."""
    date: str | None = None
    prior: bool | None = None
    side: str | None = None
    view: str | None = None


def read_places(
    folders: Collection[tuple[str, ...]], by_class: bool
) -> dict[tuple[str, ...], Place]:
    """Unless `by_class`, the first folders count as classes only if some have a class's name."""
    stripped = {each: _without_split(each) for each in folders}
    by_class = by_class or _name_classes({names[0] for _, names in stripped.values() if names})
    return {each: _place(split, names, by_class) for each, (split, names) in stripped.items()}


@lru_cache(maxsize=1024)
def name_and_date(rest: str) -> tuple[str, str | None]:
    """`p7_2019_03_01` is p7 on that day."""
    found = _DATE_IN_NAME.search(rest)
    date = whole_date(found[1]) if found else None
    return (_DATE_IN_NAME.sub("", rest, 1), date) if date else (rest, None)


def _without_split(folders: Sequence[str]) -> tuple[str | None, list[str]]:
    """The split's folder may lie above the class's or just inside it."""
    names = [name for name in folders if not _PLAIN_FOLDER.fullmatch(name)]
    for place, name in enumerate(names[:2]):
        if split := SPLITS.get(name.casefold()):
            return split, names[:place] + names[place + 1 :]
    return None, names


def _name_classes(folders: set[str]) -> bool:
    """Other names may be patients', and the B among A to D is not benign."""
    classes = {name for name in folders if class_name(name) in CLASSES}
    named = any(len(name) > 1 or (classes == folders and len(classes) > 1) for name in classes)
    return named or set(map(word_key, folders)) in _OTHER_CLASSES


def _place(split: str | None, names: list[str], by_class: bool) -> Place:
    truth = word_key(names.pop(0)) if by_class and names else ""
    owners: list[str] = []
    visit, date, prior, side, view = "", None, None, None, None
    for name in names:
        facts = read_name(name)
        side, view = facts.laterality or side, facts.view or view
        owner, day = name_and_date(facts.rest)
        # A folder named 2019 or exam1 is a patient's, unless it lies within one.
        if time := _TIMES.fullmatch(name):
            visit, prior = name, bool(time[1])
        elif owners and (whole_date(name) or _VISIT.fullmatch(name)):
            visit, date = name, whole_date(name)
        elif facts.patient or owner:
            whole = name if not (day or facts.laterality or facts.view) else owner
            owners.append(name if facts.patient else whole)
            visit, date = day or visit, day or date
    return Place(split, truth, tuple(owners), visit, date, prior, side, view)
