"""`bac run`: masks and measurements for every image of a cohort."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from mammoreader.collection.account import LeftOut
from mammoreader.collection.files import Paths, absolute, folders_of, mirrored
from mammoreader.collection.reading import browse_collection
from mammoreader.engines.bac.cohort_table import COLUMNS, table_rows
from mammoreader.engines.bac.corrections import write_mask
from mammoreader.engines.bac.finding import SPACINGS_MM, Declined, find_bac
from mammoreader.engines.bac.model import model_folder
from mammoreader.engines.cohort import Record, run_cohort
from mammoreader.errors import UserError
from mammoreader.imaging.loading import load
from mammoreader.imaging.sources import ImageSource
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.progress import Progress, silent
from mammoreader.tables.writing import write_csv

JOURNAL = ".bac-run.jsonl"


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
    folder.checked()
    sources, problems = _cohort(given, out, progress)
    if not (out / JOURNAL).exists():
        refuse_existing(out, force)
    job = _Job(out.resolve(), spacing_mm, folder.path.resolve(), dicom_seg)
    stems = _mask_stems(sources, given)
    settings = [folder.card.files, folder.as_written["rule"], dicom_seg]
    outcomes = run_cohort(
        [
            _Item(**{**vars(each), "path": absolute(each.path)}, stem=stems[each])
            for each in sources
        ],
        job,
        journal=out / JOURNAL,
        settings=json.dumps(settings),
        force=force,
        still_valid=job.still_holds,
        workers=workers,
        cluster=cluster,
        stage="Finding calcification",
        progress=progress,
    )
    outcomes = [
        replace(each, source=source, failure=each.failure.removeprefix(f"{each.source.path}: "))
        for each, source in zip(outcomes, sources, strict=True)
    ]
    rows = table_rows(outcomes, problems)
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
        mammogram = load(source)
        try:
            found = find_bac(mammogram, spacing_mm=self.spacing_mm, model=self.model)
        except Declined as declined:
            cause = f"not measured, because {declined.reason}"
            if mammogram.unsuitable and source.instance_uid:
                return {"error": cause}  # It is no view, so its exam is whole without it.
            raise UserError(cause) from None
        write_mask(self.out / mask, found.mask)
        record = {"burden": asdict(found.burden), "spacing_mm": max(found.spacing_mm), "mask": mask}
        if not mammogram.spacing_mm:
            record["given_mm"] = self.spacing_mm
        if self.dicom_seg and source.instance_uid:
            from mammoreader.imaging.dicom_segmentation import write_segmentation

            write_segmentation(self.out / segmentation, source.path, found.mask)
            record["segmentation"] = segmentation
        return record

    def still_holds(self, source: ImageSource, record: Record) -> bool:
        assert isinstance(source, _Item)
        if self.spacing_mm and (earlier := record.get("given_mm")) not in (None, self.spacing_mm):
            raise UserError(
                f"{self.out} holds results made with --spacing {earlier:g}. "
                "Choose another output, or start again with --force."
            )
        written = [record[kind] for kind in ("mask", "segmentation") if kind in record]
        same_place = record.get("mask") == f"{source.stem}.png"
        return same_place and all((self.out / name).is_file() for name in written)


def _cohort(
    given: list[Path], out: Path, progress: Progress
) -> tuple[list[ImageSource], list[LeftOut]]:
    if out.is_file():
        raise UserError(f"{out} is a file. Give a folder for the masks and bac.csv.")
    for path in given:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        if path.resolve().is_relative_to(out.resolve()):
            raise UserError(f"{out} holds the images themselves. Choose another output folder.")
    listing = browse_collection(given, progress)

    @cache
    def is_output(folder: Path) -> bool:
        """This run's output or an earlier one's: masks are not mammograms."""
        if folder.resolve().is_relative_to(out.resolve()):
            return True
        below = any(path in folder.parents for path in given)
        return below and (os.access(folder / JOURNAL, os.F_OK) or is_output(folder.parent))

    sources = [source for source in listing.sources if not is_output(source.path.parent)]
    problems = [problem for problem in listing.unreadable if not is_output(problem.path.parent)]
    if not sources and not problems:
        raise UserError(f"There are no images in {', '.join(map(str, given))}.")
    return sources, problems


def _mask_stems(sources: Sequence[ImageSource], given: list[Path]) -> dict[ImageSource, str]:
    """Paths below the inputs' common folder. Namesakes, such as a.png and a.dcm, keep a suffix."""
    folders = folders_of(given)
    relative = [mirrored(absolute(source.path), folders) for source in sources]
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
