"""The linkage file: where each stored image came from. It holds names, so it stays on site."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mammoreader.tables.reading import read_table
from mammoreader.tables.writing import write_csv


class Link(NamedTuple):
    case: int
    slot: int
    image: str
    source_case: str
    source_patient: str
    source_file: str


def linkage_path(study_path: Path) -> Path:
    return study_path.with_suffix(".linkage.csv")


def write_linkage(path: Path, links: Sequence[Link]) -> None:
    write_csv(path, Link._fields, sorted(links))


def source_files(study_path: Path) -> dict[str, str]:
    """The source of each named image, if the linkage file is beside the study."""
    if not linkage_path(study_path).is_file():
        return {}
    table = read_table(linkage_path(study_path), ("image", "source_file"))
    return dict(zip(table.texts("image"), table.texts("source_file"), strict=True))
