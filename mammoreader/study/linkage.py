"""The linkage file: where a study's images came from. It names patients, so it is a secret.

Where readers must tell real from synthetic, it is no answer key. It lists the real images alone,
by file, with no case number: only the study's own secrets tie an image's name to its case.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mammoreader.errors import UserError
from mammoreader.imaging.sources import ImageSource
from mammoreader.tables.reading import read_table
from mammoreader.tables.writing import write_csv


class Origin(NamedTuple):
    file: str
    patient: str = ""
    study_uid: str = ""
    series_uid: str = ""
    instance_uid: str = ""

    @classmethod
    def of(cls, source: ImageSource) -> "Origin":
        known = (source.patient_key, source.study_uid, source.series_uid, source.instance_uid)
        return cls(str(source.path.absolute()), *(value or "" for value in known))


class LinkageRow(NamedTuple):
    """`image` is the audit's name for it."""

    case: int
    slot: int
    image: str
    source_case: str
    origin: Origin


_PLACE = ("case", "slot")
_SOURCE = ("image", "source_case", "source_patient", "source_file")
_UIDS = ("study_instance_uid", "series_instance_uid", "sop_instance_uid")


def linkage_path(study_path: Path) -> Path:
    return study_path.with_suffix(".linkage.csv")


def write_linkage(path: Path, links: Sequence[LinkageRow], arms_hidden: bool) -> None:
    def row(link: LinkageRow) -> tuple[object, ...]:
        file, patient, *uids = link.origin
        place = () if arms_hidden else (link.case, link.slot)
        return *place, link.image, link.source_case, patient, file, *uids

    ordered = sorted(links, key=lambda link: link.origin) if arms_hidden else sorted(links)
    write_csv(path, (*(() if arms_hidden else _PLACE), *_SOURCE, *_UIDS), list(map(row, ordered)))


def source_files(study_path: Path) -> dict[str, str]:
    """The source of each named image, if the linkage file is beside the study."""
    if not linkage_path(study_path).is_file():
        return {}
    table = read_table(linkage_path(study_path), ("image", "source_file"))
    return dict(zip(table.texts("image"), table.texts("source_file"), strict=True))


def linked_images(study_path: Path) -> dict[tuple[int, int], Origin]:
    """By case number and slot, in a study that does not hide its arms."""
    path = linkage_path(study_path)
    if not path.is_file():
        raise UserError(f"{path} is missing. It says where the study's images came from.")
    columns = (*_PLACE, "source_file", "source_patient")
    table = read_table(path, columns)
    rows = zip(*map(table.texts, columns), strict=True)
    return {(int(case), int(slot)): Origin(file, patient) for case, slot, file, patient in rows}
