"""The images of a diagnostic study, one row each, from a case table or from folders."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from mammoreader.cases.case_screening import why_not_a_case
from mammoreader.collection.file_finder import FileFinder
from mammoreader.collection.records import FILE_COLUMN, LABEL_TABLES
from mammoreader.errors import UserError
from mammoreader.imaging.sources import ImageSource, find_images
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress
from mammoreader.study.protocol import Protocol
from mammoreader.tables.reading import InputTable, header_key, read_table
from mammoreader.tables.words import known_values, truth_word_fault, word_key

_TABLE_NAMES = ("cases.csv", "cases.xlsx", *LABEL_TABLES)
_COLUMNS = {
    "case": ["case id"],
    "patient": ["patient id", "subject", "subject id"],
    "truth": ["class", "label", "pathology", "diagnosis"],
    "side": ["laterality"],
    "view": ["image view"],
    "prior": [],
    "modality": [],
    "spacing": ["spacing mm", "pixel spacing"],
    "lesion": ["lesion id"],
    "mask": ["mask file", "truth mask", "lesion mask"],
    "x": [],
    "y": [],
    "radius": [],
    "findings": ["findings mask", "model mask"],
    "score": ["model score"],
    "warm up": [],
}
_YES, _NO = {"1", "yes", "y", "true", "x", "prior"}, {"", "0", "no", "n", "false", "current"}
_SIDES = {"l": "L", "left": "L", "r": "R", "right": "R", "": None}


@dataclass(frozen=True)
class CaseRow:
    """`where` names the row or the file, for messages."""

    source: ImageSource
    where: str
    key: str
    truth: int | None = None
    truth_word: str = ""
    case: str = ""
    patient: str | None = None
    side: str | None = None
    view: str | None = None
    prior: bool = False
    modality: str | None = None
    spacing_mm: float | None = None
    lesion: str = ""
    mask: Path | None = None
    circle: tuple[float, float, float] | None = None
    findings: Path | None = None
    score: float | None = None
    warm_up: bool = False
    covariates: Mapping[str, str] = field(default_factory=dict)


def read_case_rows(protocol: Protocol, progress: Progress) -> tuple[list[CaseRow], list[str]]:
    """The rows, and the files of a folder that were left out. A table's files must all open."""
    if not protocol.cases.source:
        raise UserError("cases.source: name a case table, or a folder of images.")
    place = Path(protocol.cases.source)
    if not place.exists():
        raise UserError(f"{place} does not exist.")
    if place.is_dir():
        tables = [path for path in place.iterdir() if path.name.casefold() in _TABLE_NAMES]
        if not tables:
            return _from_folders(place, protocol, progress)
        place = min(tables)
    return _from_table(place, protocol, progress), []


def _from_folders(
    folder: Path, protocol: Protocol, progress: Progress
) -> tuple[list[CaseRow], list[str]]:
    listing = find_images(folder, progress)
    left_out = [f"{path}: {cause}" for path, cause in listing.problems]
    rows = []
    sources = []
    screen = partial(why_not_a_case, folder=folder)
    causes = in_parallel(screen, listing.sources, "Checking images", progress)
    for source, cause in zip(listing.sources, causes, strict=True):
        if cause:
            left_out.append(f"{source.path}: {cause}")
        else:
            sources.append(source)
    places = [source.path.relative_to(folder) for source in sources]
    classes = [place.parts[0] if len(place.parts) > 1 else "" for place in places]
    has_truth = bool(protocol.cases.positive) or set(classes) == {"0", "1"}
    folders = [str(folder / name) for name in classes]
    truths = _truths(classes, protocol, folders) if has_truth else [None] * len(sources)
    latest: dict[str | None, str] = {}
    for source in sources:
        latest[source.patient_key] = max(latest.get(source.patient_key, ""), source.date or "")
    patients = _patients(sources, places) if has_truth else [each.patient_key for each in sources]
    for source, place, truth, patient in zip(sources, places, truths, patients, strict=True):
        dated = bool(source.patient_key and source.date)
        rows.append(
            CaseRow(
                source,
                where=str(source.path),
                key=place.as_posix(),
                truth=truth,
                truth_word=word_key(place.parts[0]),
                patient=patient,
                side=source.laterality,
                view=source.view,
                prior=dated and str(source.date) < latest[source.patient_key],
            )
        )
    return rows, left_out


def _patients(sources: Sequence[ImageSource], places: Sequence[Path]) -> list[str | None]:
    """A header knows best. A name such as 1_L_CC recurs, so a patient's folder outranks it.

    A folder that holds one view of one side twice is a batch, not a patient's.
    """
    views = Counter(
        (place.parent, source.view_label)
        for source, place in zip(sources, places, strict=True)
        if source.laterality and source.view
    )
    batches = {folder for (folder, _), count in views.items() if count > 1}
    patients = []
    for source, place in zip(sources, places, strict=True):
        own_folder = place.parent.as_posix() if len(place.parts) > 2 else None
        trusted = source.instance_uid or source.date or place.parent in batches
        patients.append(
            (source.patient_key if trusted else None) or own_folder or source.patient_key
        )
    return patients


def _from_table(path: Path, protocol: Protocol, progress: Progress) -> list[CaseRow]:
    named = [
        name
        for name in protocol.cases.covariates
        if header_key(name) not in map(header_key, _COLUMNS)
    ]
    table = _relevant(
        read_table(path, FILE_COLUMN, {**_COLUMNS, **dict.fromkeys(named, ())}), protocol
    )
    finder = FileFinder(path.parent)
    files, masks, findings = (_files(table, name, finder) for name in ("file", "mask", "findings"))
    table.filled("file")
    listing = find_images([file for file in files if file], progress)
    for file, cause in listing.problems:
        raise table.error(files.index(file), f"{file.name} cannot be used: {cause}")
    sources = {source.path.resolve(): source for source in listing.sources}
    places = [f"{path}, row {number}" for number in table.row_numbers]
    priors = [_flag(table, index, "prior") for index in range(len(table))]
    words = [
        "" if prior else cell for cell, prior in zip(table.texts("truth"), priors, strict=True)
    ]
    truths = _truths(words, protocol, places)
    numbers = {name: table.numbers(name) for name in ("x", "y", "radius", "score", "spacing")}
    modalities = {modality.name.casefold(): modality.name for modality in protocol.modalities}
    rows = []
    for index, cells in enumerate(table.records()):
        source = sources[Path(files[index] or "").resolve()]
        x, y, radius, score, spacing = (column[index] for column in numbers.values())
        if sum(map(math.isnan, (x, y, radius))) in (1, 2) or radius <= 0:
            raise table.error(index, "a lesion's circle needs x, y and a radius above 0")
        if spacing <= 0:
            raise table.error(index, "spacing must be above 0")
        rows.append(
            CaseRow(
                source,
                where=places[index],
                key=cells["file"].replace("\\", "/").casefold(),
                truth=truths[index],
                truth_word=word_key(words[index]),
                case=cells.get("case", ""),
                patient=cells.get("patient") or source.patient_key,
                side=_one_of(table, index, "side", _SIDES) or source.laterality,
                view=word_key(cells.get("view", "")).upper() or source.view,
                prior=priors[index],
                modality=_one_of(table, index, "modality", {**modalities, "": None}),
                spacing_mm=None if math.isnan(spacing) else spacing,
                lesion=cells.get("lesion", ""),
                mask=masks[index],
                circle=None if math.isnan(x) else (x, y, radius),
                findings=findings[index],
                score=None if math.isnan(score) else score,
                warm_up=_flag(table, index, "warm up"),
                covariates={
                    name: cells[name] for name in protocol.cases.covariates if cells.get(name)
                },
            )
        )
    return rows


def _truths(cells: Sequence[str], protocol: Protocol, places: Sequence[str]) -> list[int | None]:
    """Truth in words needs its positive named: a guess that is wrong reverses every result."""
    words = [word_key(cell) for cell in cells]
    present = sorted(set(words) - {""})
    positive = set(map(word_key, protocol.cases.positive))
    if not positive:
        if not set(present) <= {"0", "1"}:
            if not protocol.endpoint.needs_truth:
                return [None] * len(words)
            raise UserError(
                f"{protocol.cases.source}: truth is given in words ({', '.join(present[:8])}). "
                "Name those that mean positive in cases.positive."
            )
        positive = {"1"}
    elif unknown := positive - set(present):
        raise UserError(
            f"{protocol.cases.source}: cases.positive names {min(unknown)!r}, but the truth there "
            f"is {', '.join(present[:8]) or 'not given'}."
        )
    for word in present:
        if doubt := truth_word_fault(word, positive):
            raise UserError(f"{places[words.index(word)]}: {doubt}.")
    return [int(word in positive) if word else None for word in words]


def _relevant(table: InputTable, protocol: Protocol) -> InputTable:
    """Without the columns that only share a name with ours, such as a report's findings."""
    unused = set()
    if all(modality.findings != "table" for modality in protocol.modalities):
        unused |= {"findings", "score"}
    if len(protocol.modalities) == len(set(table.texts("modality"))) == 1:
        unused.add("modality")
    columns = {name: cells for name, cells in table.columns.items() if name not in unused}
    for name in ("case", "patient", "lesion", "view", *protocol.cases.covariates):
        if name in columns:
            columns[name] = known_values(columns[name])
    return replace(table, columns=columns)


def _files(table: InputTable, column: str, finder: FileFinder) -> list[Path | None]:
    found = [finder.find(cell) if cell else None for cell in table.texts(column)]
    for index, cell in enumerate(table.texts(column)):
        if cell and found[index] is None:
            raise table.error(index, f"no single file is named {cell!r}")
    return found


def _flag(table: InputTable, index: int, column: str) -> bool:
    meanings = dict.fromkeys(_NO) | dict.fromkeys(_YES, "yes")
    return bool(_one_of(table, index, column, meanings))


def _one_of(
    table: InputTable, index: int, column: str, meanings: Mapping[str, str | None]
) -> str | None:
    cell = table.columns[column][index] if column in table else ""
    if cell.casefold() not in meanings:
        allowed = ", ".join(sorted(filter(None, meanings)))
        raise table.error(index, f"{column} is {cell!r}; write one of {allowed}")
    return meanings[cell.casefold()]
