"""`synth assess`: any generator's folder against a folder of real images."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from mammoreader.collection.reading import read_collection
from mammoreader.collection.screening import require_real
from mammoreader.engines.synthesis.assessment import Assessment, assess
from mammoreader.engines.synthesis.settings import require_seed
from mammoreader.engines.synthesis.validity import REFERENCES
from mammoreader.errors import UserError
from mammoreader.outputs import new_file, refuse_existing, write_file
from mammoreader.progress import Progress, silent
from mammoreader.report.style import save_figure
from mammoreader.report.synthesis_figures import assessment_figures
from mammoreader.tables.writing import write_csv


def assess_generator(
    real: str | Path,
    synthetic: str | Path,
    *,
    training: str | Path | None = None,
    model: str | Path | None = None,
    out: str | Path | None = None,
    size: int | None = None,
    reference: str = "class-mean",
    patches: bool = False,
    seed: int = 0,
    force: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """All measures as plain values. With `out`, also figures and tables in that folder.

    All images are harmonised and compared at `size`: by default 256, or the smaller set's own.
    Sets of 512 pixels or more are also compared at their own size, up to 1024, in `full_size`.
    Without `training`, real images that the shipped generator, or `model`, learnt are still noted.
    """
    if reference not in REFERENCES:
        raise UserError(f"The reference must be {' or '.join(REFERENCES)}, not {reference}.")
    if size is not None and not 32 <= size <= 1024:
        raise UserError(f"The size must be from 32 to 1024 pixels, not {size}.")
    require_seed(seed)
    if out is not None:
        refuse_existing(Path(out), force)
    require_real_set(real, progress)
    assessment = assess(
        real,
        synthetic,
        training,
        model=model,
        size=size,
        reference=reference,
        patches=patches,
        seed=seed,
        progress=progress,
    )
    if out is not None:
        _write_tables(Path(out), assessment)
        (Path(out) / "copying.png").unlink(missing_ok=True)
        for name, figure in assessment_figures(assessment).items():
            save_figure(figure, Path(out) / f"{name}.png", force=True)
    return assessment.summary


def require_real_set(real: str | Path, progress: Progress) -> None:
    require_real(real, (image.source for image in read_collection(real, progress=progress).images))


def _write_tables(out: Path, assessment: Assessment) -> None:
    write_file(out / "assessment.json", json.dumps(assessment.summary, indent=2), force=True)
    copying = assessment.copying
    rows = [
        (
            str(assessment.sample_files[index]),
            validity.label,
            float(validity.similarities[place]),
            float(validity.distances[place]),
            bool(validity.kept[place]),
            float(copying.likeness[index]) if copying else None,
            float(copying.part_likeness[index]) if copying else None,
        )
        for validity in assessment.classes
        for index, place in zip(validity.members, np.flatnonzero(validity.synthetic), strict=True)
    ]
    header = (
        "file",
        "class",
        "similarity",
        "distance",
        "kept",
        "likeness_to_training",
        "part_likeness",
    )
    with new_file(out / "samples.csv", force=True) as scratch:
        write_csv(scratch, header, sorted(rows, key=lambda row: row[0]))
