"""`bac train`: a calcification model from images and masks, with simulated vessels added."""

from pathlib import Path
from typing import Any

from mammoreader.engines.bac.building import build_bac_model
from mammoreader.engines.bac.corrections import corrections_folder
from mammoreader.engines.bac.examples import masked_examples, screened_examples
from mammoreader.engines.bac.model import model_folder
from mammoreader.engines.training import TrainingPlan
from mammoreader.engines.training_run import TrainingRun
from mammoreader.errors import UserError
from mammoreader.progress import Progress, silent
from mammoreader.worklist.examples import upgrade_examples


def train_bac(
    data: str | Path | None,
    out: str | Path,
    *,
    masks: str | Path | None = None,
    screening: str | Path | None = None,
    spacing_mm: float | None = None,
    start: str | Path | None = None,
    k: int | None = None,
    steps: int = 2000,
    minutes: float | None = None,
    seed: int = 0,
    force: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Train a model into the folder `out` and return its card. An interrupted run resumes.

    `data` of None means the corrections saved in the viewer. Training goes on from the model
    `start`, by default the shipped one; giving `k` trains a new network of that many modules.
    """
    if steps < 1 or seed < 0 or (minutes is not None and not minutes > 0):
        raise UserError("Steps and minutes must be above zero, and the seed not below it.")
    if k is not None and (start is not None or not 1 <= k <= 3):
        raise UserError("--k, from 1 to 3, trains a new network, so it cannot go with --start.")
    if data is None and not (corrections_folder() / "masks").is_dir():
        raise UserError("No corrections have been saved yet. Name a folder of images and masks.")
    run, parent = TrainingRun(Path(out), force), None if k else model_folder(start)
    folder = corrections_folder() if data is None else Path(data)
    if folder.resolve() == corrections_folder().resolve():
        upgrade_examples(progress)
    if screening:
        examples = screened_examples(folder, Path(screening), progress)
    else:
        examples = masked_examples(folder, Path(masks) if masks else None, spacing_mm, progress)
    plan = TrainingPlan(steps, seed, minutes)
    built = build_bac_model(run, examples, parent, k, plan, spacing_mm, progress)
    run.finish()
    return built.as_written | {"skipped": examples.skipped}
