"""mini-MIAS, CBIS-DDSM, INbreast and VinDr-Mammo, as their makers publish them."""

import plistlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.parsers.expat import ExpatError

from mammoreader.collection.account import LeftOut, Reason
from mammoreader.collection.files import names_a_mask, parts_within, walk
from mammoreader.collection.identity import grouped
from mammoreader.collection.label_tables import COLUMNS, read_label_table
from mammoreader.collection.patients import TruthLesion
from mammoreader.collection.rows import LabelRow, Told
from mammoreader.collection.screening import by_pixels
from mammoreader.errors import UserError
from mammoreader.imaging.file_kinds import IMAGE_SUFFIXES, ImageError
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.names import read_name
from mammoreader.imaging.shapes import Shape
from mammoreader.imaging.sources import read_source
from mammoreader.tables.reading import read_table, read_text
from mammoreader.tables.words import class_name, known_values

_MIAS_ROW = re.compile(
    r"\s*(?P<name>mdb\d{3})\s+[FGD]\s+(?P<finding>[A-Z]{4})"
    r"(?:\s+(?P<severity>[BM])(?:\s+(?P<x>\d+)\s+(?P<y>\d+)\s+(?P<radius>\d+))?)?",
    re.IGNORECASE,
)
_CBIS_CASE = re.compile(r"(mass|calc)-(training|test)_P_\d+_(left|right)_(cc|mlo)(_\d+)?", re.I)
_CBIS_COLUMNS = ["patient_id", "pathology", "image file path"]
_CBIS_OPTIONAL = {
    "ROI mask file path": [],
    "abnormality id": [],
    "density": ["breast density"],
    "lesion type": ["abnormality type"],
}
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_mias(info: Path) -> Told:
    """A row for each line of `Info.txt`; its prose is passed over."""
    files = {path.stem.casefold(): path for path in _images_under(info.parent)}
    told = Told(info.parent, columns=("truth", "x", "y", "radius"))
    for number, line in enumerate(read_text(info).splitlines(), 1):
        row, where = _MIAS_ROW.match(line), f"{info}, line {number}"
        if not row or not (row["severity"] or row["finding"].upper() == "NORM"):
            if re.match(r"\s*mdb\d{3}\s+\w\s", line, re.IGNORECASE):
                told.notes.append(f"{where}: no class in {line.strip()!r}; left out")
        elif path := files.get(row["name"].casefold()):
            truth = class_name(row["severity"] or "normal")
            lesions = [TruthLesion(each, truth=truth, where=where) for each in _circle(row, path)]
            told.rows.append(LabelRow(path, where=where, truth=truth, lesions=tuple(lesions)))
        else:
            cause = f"no image is named {row['name']}"
            told.left_out.append(LeftOut(Path(row["name"]), Reason.MISSING, cause, where))
    if not told.rows and not told.left_out and not told.notes:
        raise UserError(f"{info} has no lines like 'mdb001 G CIRC B 535 425 197'.")
    return _as_downloaded(told, told.rows, info)


def with_mias_circles(told: Told) -> Told:
    """A table beside mini-MIAS's own truth file keeps that file's lesion circles."""
    info = told.root / "Info.txt"
    plain = all(row.path and row.path.name[:3] == "mdb" and not row.lesions for row in told.rows)
    if plain and info.is_file():
        circles: dict[Path | None, tuple[TruthLesion, ...]] = defaultdict(tuple)
        for row in read_mias(info).rows:
            circles[row.path] += row.lesions
        told.rows = [replace(row, lesions=circles.pop(row.path, ())) for row in told.rows]
    return told


def _circle(row: re.Match[str], path: Path) -> list[Shape]:
    """MIAS counts y from the bottom edge."""
    try:
        bottom = read_source(path).shape[0] - 1
    except ImageError:
        return []  # The image is named among those left out.
    if not row["x"]:
        return []
    return [Shape.circle(int(row["x"]), bottom - int(row["y"]), int(row["radius"]))]


def read_cbis(tables: Sequence[Path], root: Path, covariates: Sequence[str]) -> Told:
    """A row for each lesion.

    The folders of a download do not match the paths in the tables beyond their first part, so a
    case is found by that name, as a folder or a file name anywhere under `root`.
    """
    films, masks = _cbis_files(root)
    told = Told(root, columns=("patient", "truth", "side", "view", "split", "mask", "lesion"))
    for path in tables:
        table = read_table(path, _CBIS_COLUMNS, dict.fromkeys(covariates, ()) | _CBIS_OPTIONAL)
        missing = set()
        for number, cells in zip(table.row_numbers, table.records(), strict=True):
            case, where = _first_part(cells["image file path"]), f"{path}, row {number}"
            if case not in films:
                missing.add(case)
                continue
            name, truth = read_name(case), class_name(cells["pathology"])
            lesion = _first_part(cells.get("ROI mask file path", ""))
            tie = f"{name.laterality} {case[:4]} {cells.get('abnormality id', '')}"
            drawn = _without_crops(masks.get(lesion) or masks.get(case, []))
            row = LabelRow(
                films[case],
                cells["patient_id"],
                name.laterality,
                name.view,
                where=where,
                truth=truth,
                lesions=tuple(TruthLesion(None, mask, 0, tie, truth, where) for mask in drawn),
                split="test" if "-test_" in case else "train",
                covariates={each: cells[each] for each in covariates if cells.get(each)},
            )
            told.rows.append(row)
        if missing:
            told.notes.append(f"{path.name}: {len(missing)} of its images are not under {root}")
    return told


def _cbis_files(root: Path) -> tuple[dict[str, Path], dict[str, list[Path]]]:
    """By case name: the films, and the masks with their crops."""
    films: dict[str, Path] = {}
    masks: dict[str, list[Path]] = defaultdict(list)
    for path in _images_under(root):
        parts = parts_within(path, root)
        if case := _CBIS_CASE.search("/".join(parts)):
            if case[5] or names_a_mask(parts):
                masks[case[0].casefold()].append(path)
            else:
                films.setdefault(case[0].casefold(), path)
    return films, masks


def _without_crops(files: list[Path]) -> list[Path]:
    """A lesion's folder holds its crop and its mask, in either order and often as one series."""
    sources = []
    for path in files:
        try:
            sources.append(read_source(path))
        except ImageError:
            continue
    if len(sources) == 1 and not names_a_mask([sources[0].path.parent.name]):
        sources = [each for each in map(by_pixels, sources) if each.kind is ImageKind.MASK]
    return [max(sources, key=lambda source: source.shape).path] if sources else []


def read_inbreast(path: Path, covariates: Sequence[str]) -> Told:
    """Its truth is the BI-RADS category. The patient is in the files' names."""
    told = read_label_table(path, covariates, {**COLUMNS, "truth": ["bi-rads"]})
    outlines = {file.stem: file for file in walk(told.root) if file.suffix.lower() == ".xml"}
    rows = []
    for row in told.rows:
        truth = _category(row.truth)
        file = outlines.get(row.path.name[:8]) if row.path else None
        shapes = _inbreast_outlines(file) if file else []
        lesions = tuple(TruthLesion(shape, truth=truth, where=row.where) for shape in shapes)
        rows.append(replace(row, truth=truth, lesions=lesions))
    # A woman who was followed up has a category for each visit, so each is a case.
    visits = grouped(rows, lambda row: read_name(row.path.stem).patient if row.path else None)
    rows = [
        replace(row, case=f"{patient} {row.exam}") if len({each.exam for each in own}) > 1 else row
        for patient, own in visits.items()
        for row in own
    ]
    return _as_downloaded(told, rows, path)


def _inbreast_outlines(path: Path) -> list[Shape]:
    """Masses, clusters and distortions, without the single calcifications."""
    try:
        regions = plistlib.loads(path.read_bytes(), fmt=plistlib.FMT_XML)["Images"][0]["ROIs"]
        return [
            Shape.outline([*map(float, point.strip("()").split(","))] for point in each["Point_px"])
            for each in regions
            if len(each["Point_px"]) > 2 and not each.get("Name", "").casefold().startswith("calc")
        ]
    except (ValueError, LookupError, TypeError, ExpatError) as error:
        raise UserError(f"{path} is not one of INbreast's files of outlines.") from error


def read_vindr(path: Path, covariates: Sequence[str]) -> Told:
    """Its truth is each breast's BI-RADS category, and each exam is a patient of her own."""
    columns = {"file": ["image id"], "patient": ["study id"], "truth": ["breast birads"]}
    told = read_label_table(path, covariates, {**COLUMNS, **columns})
    boxes = defaultdict(list)
    if (findings := path.with_name("finding_annotations.csv")).is_file():
        table = read_table(findings, ["image_id", *_CORNERS], ["finding_birads"])
        cells = table.texts("image_id"), known_values(table.texts("finding_birads"))
        for number, image, category, *corners in zip(
            table.row_numbers, *cells, *map(table.numbers, _CORNERS), strict=True
        ):
            left, top, right, bottom = corners
            if right > left and bottom > top:  # Both are false of a row with no box.
                shape = Shape.box(left, top, right - left, bottom - top)
                where = f"{findings}, row {number}"
                # A finding with no category of its own is benign, or goes with one that has.
                boxes[image].append(
                    TruthLesion(shape, truth=_category(category or "2"), where=where)
                )
    rows = [
        replace(row, truth=_category(row.truth), lesions=tuple(boxes[row.path.stem]))
        for row in told.rows
        if row.path
    ]
    return _as_downloaded(told, rows, path)


def _as_downloaded(told: Told, rows: list[LabelRow], table: Path) -> Told:
    """People fetch a part of a large set, so its missing files are counted and are no fault."""
    if absent := sum(bool(each.path.name) for each in told.left_out):
        told.notes.append(f"{table.name}: {absent:,} of its images are not under {told.root}")
    return replace(told, rows=rows, left_out=[])


def _category(text: str) -> str:
    """4a, 4b and 4c are all BI-RADS 4."""
    digit = re.search(r"\d", text)
    return f"bi-rads {digit[0]}" if digit else text


def _first_part(path: str) -> str:
    return re.split(r"[/\\]", path)[0].casefold()


def _images_under(folder: Path) -> list[Path]:
    return [path for path in walk(folder) if path.suffix.lower() in IMAGE_SUFFIXES]
