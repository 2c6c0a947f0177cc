"""`bac run`: masks and measurements for every image of a cohort."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from mammoreader.engines.bac.grading import Burden, greatest
from mammoreader.engines.bac.model import model_folder
from mammoreader.errors import UserError
from mammoreader.imaging.loading import load
from mammoreader.imaging.sources import ImageSource, Paths, find_images
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.progress import Progress, silent
from mammoreader.tables_out import write_csv
from mammoreader.workflows.bac.corrections import write_mask
from mammoreader.workflows.bac.finding import SPACINGS_MM, Declined, find_bac
from mammoreader.workflows.cohort import Outcome, Record, run_cohort

JOURNAL = ".bac-run.jsonl"
_FIGURES = ("present", "area_mm2", "length_mm", "vessels", "grade")
COLUMNS = (
    "file",
    *_FIGURES,
    "breast_grade",
    "exam_grade",
    "exam",
    "laterality",
    "view",
    "spacing_mm",
    "mask",
    "segmentation",
    "error",
)


@dataclass(frozen=True)
class BacRun:
    """`rows` are those of `table`, keyed by `COLUMNS`; a failed image has only file and error."""

    table: Path
    rows: list[dict[str, Any]]
    resumed: int

    @property
    def failures(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row["error"]]


def run_bac(
    paths: Paths,
    out: str | Path,
    *,
    spacing_mm: float | None = None,
    model: str | Path | None = None,
    dicom_seg: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> BacRun:
    """Write `<stem>.png` masks, mirroring the input folders, and `bac.csv` into the folder `out`.

    Running it again goes on where it stopped. `spacing_mm` serves images that state none.
    """
    given = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    out = Path(out)
    if spacing_mm is not None and not SPACINGS_MM[0] <= spacing_mm <= SPACINGS_MM[1]:
        raise UserError(f"The spacing must be {SPACINGS_MM[0]} to {SPACINGS_MM[1]} mm a pixel.")
    folder = model_folder(model)
    folder.arrays()
    sources, problems = _cohort(given, out, progress)
    if not (out / JOURNAL).exists():
        refuse_existing(out, force)
    job = _Job(out.resolve(), spacing_mm, folder.path.resolve(), dicom_seg)
    stems = _mask_stems(sources, given)
    settings = [folder.card["files"], folder.card["rule"], spacing_mm, dicom_seg]
    outcomes = run_cohort(
        [
            _Item(**{**vars(each), "path": _absolute(each.path)}, stem=stems[each])
            for each in sources
        ],
        job,
        journal=out / JOURNAL,
        settings=json.dumps(settings),
        force=force,
        still_valid=job.is_on_disk,
        workers=workers,
        cluster=cluster,
        stage="Finding calcification",
        progress=progress,
    )
    outcomes = [
        replace(each, source=source) for each, source in zip(outcomes, sources, strict=True)
    ]
    rows = _rows(outcomes) + [{"file": str(path), "error": cause} for path, cause in problems]
    rows = [{column: row.get(column) for column in COLUMNS} for row in rows]
    with new_file(out / "bac.csv", force=True) as scratch:
        write_csv(scratch, COLUMNS, [list(row.values()) for row in rows])
    return BacRun(out / "bac.csv", rows, sum(outcome.resumed for outcome in outcomes))


@dataclass(frozen=True)
class _Item(ImageSource):
    stem: str = ""
    """Where its outputs go under the output folder, less their suffix."""


@dataclass(frozen=True)
class _Job:
    out: Path
    spacing_mm: float | None
    model: Path
    dicom_seg: bool

    def __call__(self, source: ImageSource) -> Record:
        assert isinstance(source, _Item)
        mask, segmentation = f"{source.stem}.png", f"{source.stem}.seg.dcm"
        for stale in (mask, segmentation):
            (self.out / stale).unlink(missing_ok=True)
        try:
            found = find_bac(load(source), spacing_mm=self.spacing_mm, model=self.model)
        except Declined as declined:
            raise UserError(f"not measured, because {declined.reason}") from None
        write_mask(self.out / mask, found.mask)
        record = {"burden": asdict(found.burden), "spacing_mm": max(found.spacing_mm), "mask": mask}
        if self.dicom_seg and source.instance_uid:
            from mammoreader.imaging.dicom_segmentation import write_segmentation

            write_segmentation(self.out / segmentation, source.path, found.mask)
            record["segmentation"] = segmentation
        return record

    def is_on_disk(self, source: ImageSource, record: Record) -> bool:
        assert isinstance(source, _Item)
        written = [record[kind] for kind in ("mask", "segmentation") if kind in record]
        same_place = record["mask"] == f"{source.stem}.png"
        return same_place and all((self.out / name).is_file() for name in written)


def _cohort(
    given: list[Path], out: Path, progress: Progress
) -> tuple[list[ImageSource], list[tuple[Path, str]]]:
    if out.is_file():
        raise UserError(f"{out} is a file. Give a folder for the masks and bac.csv.")
    for path in given:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        if path.resolve().is_relative_to(out.resolve()):
            raise UserError(f"{out} holds the images themselves. Choose another output folder.")
    listing = find_images(given, progress)
    sources = [
        source
        for source in listing.sources
        if not source.path.resolve().is_relative_to(out.resolve())
    ]
    problems = [
        (p, cause) for p, cause in listing.problems if out.resolve() not in p.resolve().parents
    ]
    if not sources and not problems:
        raise UserError(f"There are no images in {', '.join(map(str, given))}.")
    return sources, problems


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _mask_stems(sources: Sequence[ImageSource], given: list[Path]) -> dict[ImageSource, str]:
    """Paths below the inputs' common folder. Namesakes, such as a.png and a.dcm, keep a suffix."""
    root = os.path.commonpath([_absolute(p if p.is_dir() else p.parent) for p in given])
    relative = [_absolute(source.path).relative_to(root) for source in sources]
    stems = [path.with_suffix("").as_posix() for path in relative]
    uses = Counter(stem.casefold() for stem in stems)
    taken: set[str] = set()
    result = {}
    for source, path, stem in zip(sources, relative, stems, strict=True):
        name = stem if uses[stem.casefold()] == 1 else path.as_posix()
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        result[source] = name
    return result


def _rows(outcomes: list[Outcome]) -> list[dict[str, Any]]:
    exams: dict[str, list[tuple[str | None, Burden]]] = {}
    for outcome in outcomes:
        views = exams.setdefault(outcome.source.exam_key, [])
        if outcome.record:
            views.append((outcome.source.laterality, Burden(**outcome.record["burden"])))
    # A grade over views is left empty if one that might have raised it could not be measured.
    missing = {
        (each.source.exam_key, each.source.laterality)
        for each in outcomes
        if each.failure and each.source.frames == 1 and not each.source.for_processing
    }
    incomplete = {exam for exam, _ in missing}
    numbers = {key: number for number, key in enumerate(exams, 1)}
    rows = []
    for outcome in outcomes:
        source = outcome.source
        row: dict[str, Any] = {
            "file": str(source.path),
            "exam": numbers[source.exam_key],
            "laterality": source.laterality,
            "view": source.view,
            "error": outcome.failure.removeprefix(f"{_absolute(source.path)}: ") or None,
        }
        if outcome.record:
            burden, views = Burden(**outcome.record["burden"]), exams[source.exam_key]
            row |= outcome.record | {name: getattr(burden, name) for name in _FIGURES}
            if source.exam_key not in incomplete:
                row["exam_grade"] = greatest(each for _, each in views).grade
            if source.laterality and (source.exam_key, source.laterality) not in missing:
                same_side = (each for side, each in views if side == source.laterality)
                row["breast_grade"] = greatest(same_side).grade
        rows.append(row)
    return rows
