"""The experiments on offer. Each is a module here with a `run` function."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from mammoreader.errors import UserError
from mammoreader.progress import Progress, silent

if TYPE_CHECKING:
    from mammoreader.papers.results import Reproduction

PAPERS = ("cheat-sheet", "double-distilled", "dcnn", "dcgan", "dense-kunet", "synthetic-training")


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
    name = next((name for name in PAPERS if asked.startswith(name)), None)
    if name is None:
        raise UserError(f"There is no experiment {paper!r}. Choose from {', '.join(PAPERS)}.")
    if not 0 <= seed < 2**32:
        raise UserError(f"The seed must be a whole number from 0 to 2^32 - 1, not {seed}.")
    from mammoreader.papers.experiment import Experiment
    from mammoreader.papers.results import write_results

    module = importlib.import_module(f"{__package__}.{name.replace('-', '_')}")
    experiment = Experiment(name, Path(data), Path(out), seed, quick, force, progress)
    return write_results(experiment.out, module.run(experiment))
