"""What a row of the viewer's list says, what finds it, and where it sorts."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mammoreader.collection.account import LeftOut
from mammoreader.collection.assembly import Collection
from mammoreader.collection.patients import Exam, Patient


class Cell(NamedTuple):
    """What a panel adds to a patient's row. The list sorts by `order`, the least first."""

    text: str
    order: Any = 0
    tone: Literal["", "done", "alert"] = ""


Cells = Callable[[Exam], Sequence[Cell]]


@dataclass(frozen=True, eq=False)
class PatientRow:
    """A patient, or a file that cannot be shown, so that none is skipped in silence."""

    patient: Patient | None = None
    failure: LeftOut | None = None

    @cached_property
    def files(self) -> list[Path]:
        if self.patient:
            return [image.path for image in self.patient.images]
        return [self.failure.path] if self.failure else []

    @cached_property
    def identifier(self) -> str:
        """Her id, or else the folder or file that stands for her."""
        key, path = self.patient.current.patient_key if self.patient else None, self.files[0]
        if key and Path(key) in (path.parent, path.parent / Path(key).name, *path.parents):
            return Path(key).name or path.name
        return key or path.name

    @cached_property
    def name(self) -> str:
        return self._latest("patient_name")

    @property
    def birth_date(self) -> str:
        return self._latest("birth_date")

    @property
    def title(self) -> str:
        return self.name or self.identifier

    @property
    def date(self) -> str:
        return (self.patient.current.sources[0].date or "") if self.patient else ""

    @property
    def has_several_names(self) -> bool:
        """She may have married, or an exam may be filed under the wrong id."""
        sources = [image.source for image in self.patient.images] if self.patient else []
        names = {frozenset(_plain(each.patient_name).split()) for each in sources} - {frozenset()}
        return len(names) > 1

    def matches(self, search: str) -> bool:
        """Whether each word is in her names, her id, an accession number or a file's name."""
        return all(word in self._searchable for word in _plain(search).split())

    @cached_property
    def _searchable(self) -> str:
        sources = [image.source for image in self.patient.images] if self.patient else []
        facts = {fact for each in sources for fact in (each.patient_name, each.accession)}
        return _plain(" ".join([self.identifier, *facts, *(path.name for path in self.files)]))

    def _latest(self, fact: str) -> str:
        images = self.patient.images if self.patient else ()
        return next(filter(None, (getattr(image.source, fact) for image in images)), "")


def rows_of(collection: Collection, ranks: dict[Path, int]) -> list[PatientRow]:
    """`ranks` remembers the order in which files turned up, so that new rows go at the end."""
    rows = [
        *map(PatientRow, collection.patients),
        *(PatientRow(failure=it) for it in collection.unreadable),
    ]
    for path in sorted(path for row in rows for path in row.files if path not in ranks):
        ranks.setdefault(path, len(ranks))
    return sorted(rows, key=lambda row: min(ranks[path] for path in row.files))


def by_name(rows: Sequence[PatientRow]) -> list[PatientRow]:
    return sorted(rows, key=lambda row: (not row.patient, _plain(row.title)))


def by_date(rows: Sequence[PatientRow]) -> list[PatientRow]:
    return sorted(rows, key=lambda row: row.date, reverse=True)


def by_cell(cells: Cells, column: int, rows: Sequence[PatientRow]) -> list[PatientRow]:
    orders = {row: cells(row.patient.current)[column].order for row in rows if row.patient}
    return [*sorted(orders, key=orders.__getitem__), *(row for row in rows if row not in orders)]


def _plain(text: str) -> str:
    """Without case, accents or the signs between the parts of a name."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace(",", " ").replace("^", " "))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
