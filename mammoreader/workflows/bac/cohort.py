"""`bac run`: masks and measurements for every image of a cohort."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mammoreader.collection.files import Paths, absolute, as_paths
from mammoreader.engines.bac.model import model_folder
from mammoreader.engines.cohort import run_cohort
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.progress import Progress, silent
from mammoreader.tables.writing import write_csv
from mammoreader.worklist.cohort_files import CohortFiles
from mammoreader.worklist.cohort_run import JOURNAL, CohortImage, MaskJob, list_cohort, mask_stems
from mammoreader.worklist.cohort_table import COLUMNS
from mammoreader.worklist.worklist import check_spacing


@dataclass(frozen=True)
class BacRun:
    """`rows` are those of `table`, keyed by `COLUMNS`. One with no mask was not measured."""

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
    dicom_sr: bool = False,
    model_only: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> BacRun:
    """Write `<stem>.png` masks, mirroring the input folders, and `bac.csv` into the folder `out`.

    What a clinician has corrected or confirmed takes the model's place, unless `model_only`.
    Running it again goes on where it stopped. `spacing_mm` serves images that state none.
    """
    given = as_paths(paths)
    out = Path(out)
    check_spacing(spacing_mm)
    folder = model_folder(model)
    folder.checked()
    listing, sources = list_cohort(given, out, progress)
    if not (out / JOURNAL).exists():
        refuse_existing(out, force)
    job = MaskJob(out.resolve(), spacing_mm, folder.path.resolve())
    stems = mask_stems(sources, given)
    outcomes = run_cohort(
        [
            CohortImage(**{**vars(each), "path": absolute(each.path)}, stem=stems[each])
            for each in sources
        ],
        job,
        journal=out / JOURNAL,
        settings=json.dumps([folder.card.files, folder.as_written["rule"]]),
        force=force,
        still_valid=job.still_holds,
        workers=workers,
        cluster=cluster,
        stage="Finding arterial calcification",
        progress=progress,
    )
    files = CohortFiles(out, stems, dicom_seg, dicom_sr, model_only)
    rows = files.finish(listing, dict(zip(sources, outcomes, strict=True)), progress)
    with new_file(out / "bac.csv", force=True) as scratch:
        write_csv(scratch, COLUMNS, [list(row.values()) for row in rows])
    return BacRun(out / "bac.csv", rows, sum(outcome.resumed for outcome in outcomes))
