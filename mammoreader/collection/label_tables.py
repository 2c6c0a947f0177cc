"""The user's own table: of files, or of patients and their breasts."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from mammoreader.collection.account import LeftOut, Reason
from mammoreader.collection.files import FileFinder
from mammoreader.collection.patients import ModelFinding, TruthLesion
from mammoreader.collection.rows import SPLITS, LabelRow, Told
from mammoreader.errors import UserError
from mammoreader.imaging.names import NameFacts, known_patient, read_name
from mammoreader.imaging.shapes import Shape
from mammoreader.tables.dates import read_dates
from mammoreader.tables.reading import InputTable, header_key, read_table
from mammoreader.tables.words import known_values, word_key

Value = TypeVar("Value")

COLUMNS: Mapping[str, Sequence[str]] = {
    "file": ["file name", "image", "path", "image path", "file path", "image file", "image name"],
    "case": ["case id"],
    "patient": ["patient id", "subject", "subject id", "mrn", "patient number", "id1"],
    "truth": ["class", "label", "pathology", "diagnosis", "classification", "ground truth"],
    "side": ["laterality", "image laterality", "left right", "left or right breast"],
    "view": ["image view", "view position"],
    "exam": ["exam id", "accession", "accession number", "study instance uid", "study uid"],
    "date": ["exam date", "study date", "acquisition date"],
    "prior": ["is prior", "prior exam", "prior flag", "previous", "is previous", "is prior exam"],
    "current": ["is current", "current exam", "is current exam"],
    "split": ["set", "subset"],
    "modality": [],
    "spacing": ["spacing mm", "pixel spacing"],
    "lesion": ["lesion id"],
    "mask": ["mask file", "mask path", "truth mask", "lesion mask"],
    "x": [],
    "y": [],
    "radius": [],
    "frame": ["slice"],
    "findings": ["findings mask", "model mask"],
    **{f"finding {part}": [] for part in ("x", "y", "radius", "frame", "score")},
    "score": ["model score"],
    "warm up": ["is warm up"],
    "made from": ["source", "source image", "source file", "real image"],
}
_COVARIATES = {
    "age": ["patient age", "age at exam", "age at study"],
    "vendor": ["manufacturer"],
    "density": ["breast density", "acr"],
    "lesion type": ["abnormality", "abnormality type"],
}
_BY_HEADER = {header_key(each): name for name, rest in COLUMNS.items() for each in (name, *rest)}
_YES_OR_NO = {
    **dict.fromkeys(("1", "yes", "y", "true", "x"), True),
    **dict.fromkeys(("0", "no", "n", "false"), False),
}
_TIMES = {"prior": True, "previous": True, "current": False}
_SIDES = {"l": "L", "left": "L", "lt": "L", "r": "R", "right": "R", "rt": "R"}
_VIEW_WORDS = {"cranio.?caudal": "cc", "(medio.?lateral.)?oblique": "mlo", "medio.?lateral": "ml"}
_RARE_VIEWS = frozenset({"FB", "SIO", "ISO", "AT", "CV", "TAN"})
_NOT_OURS = "if the findings column is not of your model's masks, rename it"
_BOTH_SIDES = dict.fromkeys(("b", "both", "bilateral"))


def known_column(header: str) -> str | None:
    return _BY_HEADER.get(header_key(header))


def read_label_table(
    path: Path, covariates: Sequence[str], columns: Mapping[str, Sequence[str]] = COLUMNS
) -> Told:
    extra = {
        name: _COVARIATES.get(name.casefold(), ()) for name in covariates if not known_column(name)
    }
    table = _with_time_column(_table(path, {**columns, **extra}))
    told = Told(path.parent, names_files="file" in table)
    reader = _ColumnReader(table, told)
    told.rows = [row for row in reader.rows(covariates) if row.path or not told.names_files]
    if not told.names_files and "date" in told.faults:  # It says which exam a row labels.
        raise UserError(told.faults["date"])
    told.columns = tuple(name for name in table.columns if name in columns and reader.uses(name))
    told.unused_columns = tuple(
        name for name in table.columns if name not in (*told.columns, *covariates)
    )
    return told


def _table(path: Path, columns: Mapping[str, Sequence[str]]) -> InputTable:
    """With a column of files if it has one, else with one of patients or of exams."""
    try:
        return read_table(path, {"file": columns["file"]}, columns)
    except UserError as without_files:
        table = _table_by(path, "patient", columns) or _table_by(path, "exam", columns)
        if table is None or "file" in table:
            raise
        if "truth" not in table:
            raise UserError(f"{without_files} A table of patients needs a truth column.") from None
        return table


def _table_by(path: Path, name: str, columns: Mapping[str, Sequence[str]]) -> InputTable | None:
    try:
        return read_table(path, {name: columns[name]}, columns) if name in columns else None
    except UserError:
        return None


def _with_time_column(table: InputTable) -> InputTable:
    """A column of the words "current" and "prior" says which is which, whatever its header."""
    for name, cells in table.columns.items():
        words = set(map(word_key, set(cells))) - {""}
        if "prior" not in table and words <= _TIMES.keys() and words - {"current"}:
            renamed = {"prior" if key == name else key: each for key, each in table.columns.items()}
            return replace(table, columns=renamed)
    return table


class _ColumnReader:
    """A fault in a column that only some jobs use is kept in `told`, for those jobs to raise."""

    def __init__(self, table: InputTable, told: Told) -> None:
        self._table, self._told, self._finder = table, told, FileFinder(told.root)
        self._places = [f"{table.source}, row {number}" for number in table.row_numbers]
        self._foreign: set[str] = set()

    def uses(self, name: str) -> bool:
        return name not in self._foreign

    def rows(self, covariates: Sequence[str]) -> list[LabelRow]:
        table, known = self._table, self._known
        files = self._files() if self._told.names_files else [None] * len(table)
        truths = [word_key(cell) for cell in table.texts("truth")]
        views = [each or NameFacts() for each in self._optional("view", self._views)]
        columns = {
            "where": self._places,
            "path": files,
            "patient": [known_patient(cell) or "" for cell in known("patient")],
            "side": [
                side or view.laterality for side, view in zip(self._sides(), views, strict=True)
            ],
            "view": [view.view for view in views],
            "kinds": [view.kinds for view in views],
            "prior": self._priors(),
            "date": self._optional("date", lambda: read_dates(table, "date")),
            "exam": known("exam" if "exam" in table else "date"),
            "truth": truths,
            "lesions": self._lesions(files, truths),
            "split": self._optional("split", lambda: self._one_of("split", SPLITS)),
            "case": known("case"),
            "modality": table.texts("modality"),
            "spacing_mm": self._optional("spacing", self._spacings),
            "findings": [each or () for each in self._optional("findings", self._findings)],
            "score": self._optional("score", lambda: self._numbers("score")),
            "warm_up": map(bool, self._one_of("warm up", _YES_OR_NO)),
            "made_from": known("made from"),
            "covariates": self._covariates(covariates),
        }
        cells = zip(*columns.values(), strict=True)
        return [LabelRow(**dict(zip(columns, row, strict=True))) for row in cells]

    def _known(self, name: str) -> list[str]:
        return known_values(self._table.texts(name))

    def _optional(self, name: str, read: Callable[[], list[Value]]) -> Sequence[Value | None]:
        try:
            return read()
        except UserError as error:
            self._told.faults[name] = str(error)
            self._foreign.add(name)
            return [None] * len(self._table)

    def _one_of(self, name: str, meanings: Mapping[str, Value]) -> list[Value | None]:
        cells = self._known(name)
        found = {cell: word_key(cell) for cell in dict.fromkeys(cells)}
        for cell, word in found.items():
            if word and word not in meanings:
                problem = f"{name} is {cell!r}; write one of {', '.join(meanings)}"
                raise self._table.error(cells.index(cell), problem)
        return [meanings.get(found[cell]) for cell in cells]

    def _numbers(self, name: str) -> list[float | None]:
        return [None if math.isnan(value) else value for value in self._table.numbers(name)]

    def _sides(self) -> list[str | None]:
        return self._one_of("side", _SIDES if self._told.names_files else _SIDES | _BOTH_SIDES)

    def _views(self) -> list[NameFacts]:
        """Readers see the view, so it is never free text."""
        cells, views = self._known("view"), {}
        for cell in dict.fromkeys(cells):
            text = word_key(cell)
            for words, short in _VIEW_WORDS.items():
                text = re.sub(words, short, text)
            view = views[cell] = read_name(text, describes_view=True)
            if view.rest.upper() in _RARE_VIEWS and not view.view:
                views[cell] = replace(view, view=view.rest.upper())
            elif view.rest and not (view.view or view.kinds):
                problem = f"view is {cell!r}; write CC, MLO or another standard abbreviation"
                raise self._table.error(cells.index(cell), problem)
        return [views[cell] for cell in cells]

    def _priors(self) -> list[bool | None]:
        if "prior" in self._table:
            return [bool(each) for each in self._one_of("prior", _YES_OR_NO | _TIMES)]
        flags = self._one_of("current", _YES_OR_NO)
        return [not flag if "current" in self._table else None for flag in flags]

    def _spacings(self) -> list[float | None]:
        spacings = self._numbers("spacing")
        for index, spacing in enumerate(spacings):
            if spacing is not None and spacing <= 0:
                raise self._table.error(index, "spacing must be above 0")
        return spacings

    def _files(self) -> list[Path | None]:
        files = [self._finder.find(cell) for cell in self._table.texts("file")]
        for cell, file, place in zip(self._table.texts("file"), files, self._places, strict=True):
            if file is None:
                cause = f"no single image is named {cell!r}" if cell else "file is empty"
                self._told.left_out.append(LeftOut(Path(cell), Reason.MISSING, cause, place))
        return files

    def _findings(self) -> list[tuple[ModelFinding, ...]]:
        findings = []
        columns = self._known("findings"), self._circles("finding"), self._numbers("finding score")
        cells = zip(*columns, self._frames("finding frame"), strict=True)
        for index, (cell, circle, score, frame) in enumerate(cells):
            file = self._finder.find(cell) if cell else None
            if cell and file is None:
                raise self._table.error(index, f"no single file is named {cell!r}; {_NOT_OURS}")
            if score is not None and not (file or circle):
                raise self._table.error(index, "a finding's score needs its circle or its mask")
            regions = [each for each in (file, circle) if each]
            findings.append(tuple(ModelFinding(each, score, frame) for each in regions))
        return findings

    def _lesions(
        self, files: Sequence[Path | None], truths: Sequence[str]
    ) -> list[tuple[TruthLesion, ...]]:
        circles = self._optional("x", self._circles)
        frames = self._optional("frame", self._frames)
        lesions: list[tuple[TruthLesion, ...]] = []
        named = zip(self._known("mask"), self._known("lesion"), self._places, strict=True)
        for index, (cell, name, place) in enumerate(named):
            given = cell and word_key(cell) != "none"
            mask = self._finder.find(cell) if given else None
            if given and mask in (None, files[index]):  # A bare name finds the image itself.
                mask, fault = None, f"{place}: its mask {cell!r} is missing"
                self._told.faults.setdefault("mask", f"{fault}.")
                self._told.notes.append(fault)
            shape = circles[index]
            lesion = TruthLesion(
                shape, None if shape else mask, frames[index], name, truths[index], place
            )
            lesions.append((lesion,) if shape or mask else ())
        return lesions

    def _circles(self, of: str = "") -> list[Shape | None]:
        circles: list[Shape | None] = []
        names = (f"{of} {part}".strip() for part in ("x", "y", "radius"))
        columns = zip(*map(self._numbers, names), strict=True)
        for index, (x, y, radius) in enumerate(columns):
            if x is not None and y is not None and radius is not None and radius > 0:
                circles.append(Shape.circle(x, y, radius))
            elif (x, y, radius) == (None, None, None):
                circles.append(None)
            else:
                problem = f"a {of or 'lesion'}'s circle needs x, y and a radius above 0"
                raise self._table.error(index, problem)
        return circles

    def _frames(self, name: str = "frame") -> list[int | None]:
        """Tables count frames from 1, as workstations do."""
        frames = self._numbers(name)
        for index, frame in enumerate(frames):
            if frame is not None and (frame < 1 or frame % 1):
                raise self._table.error(index, f"{name} must be a whole number, counted from 1")
        return [None if frame is None else int(frame) - 1 for frame in frames]

    def _covariates(self, names: Sequence[str]) -> list[dict[str, str]]:
        cells = {name: self._known(known_column(name) or name) for name in names}
        return [
            {name: column[index] for name, column in cells.items() if column[index]}
            for index in range(len(self._table))
        ]
