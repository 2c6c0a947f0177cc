"""The truth files of mini-MIAS and CBIS-DDSM, as their makers publish them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mammoreader.collection.records import LabelledImage, Records, class_name, patient_in_name
from mammoreader.errors import UserError
from mammoreader.tables.reading import read_table, read_text

CBIS_TABLES = re.compile(r"(mass|calc)_case_description_(train|test)_set.*\.csv", re.IGNORECASE)

_IMAGE_SUFFIXES = (".dcm", ".pgm", ".png", ".tif", ".tiff", ".jpg", ".jpeg")
_MIAS_ROW = re.compile(
    r"\s*(?P<name>mdb\d{3})\s+[FGD]\s+(?P<finding>[A-Z]{4})"
    r"(?:\s+(?P<severity>[BM])(?:\s+(?P<x>\d+)\s+(?P<y>\d+)\s+(?P<radius>\d+))?)?",
    re.IGNORECASE,
)
_CBIS_CASE = re.compile(r"(mass|calc)-(training|test)_P_\d+_(left|right)_(cc|mlo)(_\d+)?", re.I)


def read_mias(info: Path) -> Records:
    """One record a line of `Info.txt`; its prose is passed over."""
    files = {path.stem.casefold(): path for path in _images_under(info.parent)}
    images, problems = [], []
    for number, line in enumerate(read_text(info).splitlines(), 1):
        row = _MIAS_ROW.match(line)
        if not row or not (row["severity"] or row["finding"].upper() == "NORM"):
            if re.match(r"\s*mdb\d{3}\s+\w\s", line, re.IGNORECASE):
                problems.append(f"{info}, line {number}: no class in {line.strip()!r}; left out")
            continue
        path = files.get(row["name"].casefold())
        if path is None:
            problems.append(f"{info}, line {number}: no image named {row['name']}")
            continue
        circle = (float(row["x"]), float(row["y"]), float(row["radius"])) if row["x"] else None
        images.append(
            LabelledImage(
                path,
                class_name(row["severity"] or "normal"),
                patient_in_name(path),
                view="MLO",
                circles=(circle,) if circle else (),
            )
        )
    if not images and not problems:
        raise UserError(f"{info} has no lines like 'mdb001 G CIRC B 535 425 197'.")
    return images, problems


def read_cbis(tables: Sequence[Path], root: Path) -> Records:
    """One record a lesion.

    The folders of a download do not match the paths in the tables beyond their first part, so a
    case is found by that name, as a folder or a file name anywhere under `root`.
    """
    films, masks = _cbis_files(root)
    images, problems = [], []
    for path in tables:
        table = read_table(
            path,
            ["patient_id", "pathology", "image file path"],
            ["left or right breast", "image view", "ROI mask file path"],
        )
        missing = set()
        for row in table.records():
            case = _first_part(row["image file path"])
            if case not in films:
                missing.add(case)
                continue
            lesion = _first_part(row.get("ROI mask file path", ""))
            images.append(
                LabelledImage(
                    films[case][0],
                    class_name(row["pathology"]),
                    row["patient_id"],
                    view=row.get("image view", "").upper() or None,
                    side=row.get("left or right breast", "")[:1].upper() or None,
                    split="test" if "-test_" in case else "train",
                    masks=tuple(films.get(lesion) or masks.get(lesion) or masks.get(case, ())),
                )
            )
        if missing:
            problems.append(f"{path.name}: {len(missing)} of its images are not under {root}")
    return images, problems


def _cbis_files(root: Path) -> tuple[dict[str, list[Path]], dict[str, list[Path]]]:
    """Files by case name: those outside and those inside a folder of masks."""
    films: dict[str, list[Path]] = defaultdict(list)
    masks: dict[str, list[Path]] = defaultdict(list)
    for path in _images_under(root):
        relative = path.relative_to(root)
        if case := _CBIS_CASE.search(relative.as_posix()):
            is_mask = "mask" in relative.as_posix().casefold()
            (masks if is_mask else films)[case[0].casefold()].append(path)
    return films, masks


def _first_part(path: str) -> str:
    return re.split(r"[/\\]", path)[0].casefold()


def _images_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in _IMAGE_SUFFIXES)
