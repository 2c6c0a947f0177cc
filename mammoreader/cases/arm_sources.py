"""Listing the files that one arm of a study can be drawn from."""

from dataclasses import dataclass, replace
from pathlib import Path

from mammoreader.collection.file_finder import FileFinder
from mammoreader.collection.records import (
    CLASSES,
    FILE_COLUMN,
    LABEL_TABLES,
    MASK_FOLDERS,
    class_name,
)
from mammoreader.errors import UserError
from mammoreader.imaging.sources import find_images
from mammoreader.progress import Progress, silent
from mammoreader.tables.reading import read_table
from mammoreader.tables.words import known_values, word_key

_FACTS = {
    "patient": ["patient id", "subject", "subject id"],
    "class": ["label", "pathology", "diagnosis"],
    "view": ["image view"],
    "made from": ["source", "source image", "source file", "real image"],
}


@dataclass(frozen=True)
class Candidate:
    """`key` is the path within the arm's folder. `made_from` names a sample's real source."""

    path: Path
    key: str
    side: int
    patient: str | None = None
    view: str | None = None
    label: str | None = None
    made_from: str | None = None


def list_candidates(place: Path, progress: Progress = silent) -> tuple[list[Candidate], list[str]]:
    """The images of a folder or a label table, and a line for each file that cannot be used."""
    if not place.exists():
        raise UserError(f"{place} does not exist.")
    folder, table = place.parent, place
    if place.is_dir():
        tables = [path for path in place.iterdir() if path.name.casefold() in LABEL_TABLES]
        folder, table = place, min(tables, default=place)
    rows, problems = ({}, []) if table.is_dir() else _read_rows(table)
    listing = find_images(place if table.is_dir() else list(rows), progress)
    problems += [f"{path}: {cause}" for path, cause in listing.problems]
    candidates = []
    for source in listing.sources:
        inside = source.path.is_relative_to(folder)
        relative = source.path.relative_to(folder) if inside else source.path
        folders = [part.casefold() for part in relative.parts[:-1]]
        if table.is_dir() and MASK_FOLDERS.intersection(folders):
            problems.append(f"{source.path}: it is in a folder of masks")
            continue
        row = rows.get(source.path, {})
        # Any other folder name could be a patient's, and must not become a class in the study.
        label = next((name for name in folders if name in CLASSES), None)
        candidates.append(
            Candidate(
                source.path,
                relative.as_posix(),
                max(source.shape),
                patient=row.get("patient") or source.patient_key,
                view=word_key(row.get("view", "")).upper() or source.view,
                label=class_name(word_key(row["class"])) if row.get("class") else label,
                made_from=row.get("made from") or None,
            )
        )
    return candidates, problems


def _read_rows(path: Path) -> tuple[dict[Path, dict[str, str]], list[str]]:
    table = read_table(path, FILE_COLUMN, _FACTS)
    facts = {name: known_values(table.texts(name)) for name in _FACTS}
    table = replace(table, columns={**table.columns, **facts})
    finder = FileFinder(path.parent)
    rows, problems = {}, []
    for index, row in enumerate(table.records()):
        if file := finder.find(row["file"]):
            rows[file] = row
        else:
            problem = table.error(index, f"no single image is named {row['file']!r}")
            problems.append(str(problem).removesuffix("."))
    return rows, problems
