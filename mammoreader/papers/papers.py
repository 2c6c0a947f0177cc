"""The experiments on offer. Each is a module here with a `run` function."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from mammoreader.errors import UserError
from mammoreader.progress import Progress, silent

if TYPE_CHECKING:
    from mammoreader.papers.results import Reproduction

PAPERS = {
    "cheat-sheet": "cheat_sheet",
    "double-distilled": "double_distilled",
    "dcnn": "dcnn",
    "dcgan": "dcgan",
    "dense-kunet": "dense_kunet",
    "synthetic-training": "synthetic_training",
}


def reproduce(
    paper: str,
    data: str | Path,
    out: str | Path,
    *,
    seed: int = 0,
    quick: bool = False,
    force: bool = False,
    progress: Progress = silent,
) -> "Reproduction":
    """Run a paper's experiment on `data`, and write its tables and plots into the folder `out`.

    `quick` makes fewer and shorter runs: enough to see that it works, not to quote.
    """
    # "cheat-sheet-cnn" and "dcnn-alexnet-sae" are understood too.
    asked = paper.casefold().replace("_", "-")
    module = next((module for name, module in PAPERS.items() if asked.startswith(name)), None)
    if module is None:
        raise UserError(f"There is no experiment {paper!r}. Choose from {', '.join(PAPERS)}.")
    if not 0 <= seed < 2**32:
        raise UserError(f"The seed must be a whole number from 0 to 2^32 - 1, not {seed}.")
    run = importlib.import_module(f"{__package__}.{module}").run
    result: Reproduction = run(
        Path(data), Path(out), seed=seed, quick=quick, force=force, progress=progress
    )
    return result


def data_set(data: Path, usual: str) -> Path:
    """`data` itself, or the experiment's usual set if `data` is a folder of several sets."""
    return data / usual if (data / usual).is_dir() else data
