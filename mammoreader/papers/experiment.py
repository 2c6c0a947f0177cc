"""One paper's experiment as it was asked for: its data, and the runs that it has finished."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mammoreader.collection.labelled import LabelledImage
from mammoreader.engines.journal import ResultJournal
from mammoreader.outputs import refuse_existing
from mammoreader.progress import Progress


@dataclass(frozen=True)
class Experiment:
    paper: str
    data: Path
    out: Path
    seed: int
    quick: bool
    force: bool
    progress: Progress

    def data_set(self, usual: str) -> Path:
        """`data` itself, or the experiment's usual set if `data` is a folder of several sets."""
        return self.data / usual if (self.data / usual).is_dir() else self.data

    def open_journal(self, images: Sequence[LabelledImage], *further: str) -> ResultJournal:
        """This also claims the output folder: it must be empty, or hold this same experiment."""
        path = self.out / "runs.jsonl"
        if not path.exists():
            refuse_existing(self.out, self.force)
        settings = [self.paper, self.seed, self.quick, _identity(images), *further]
        return ResultJournal(
            path, settings, self.force, "another experiment, or this one on other data"
        )


def _identity(images: Sequence[LabelledImage]) -> str:
    """So that runs on other files or labels are not taken for these."""
    patients: dict[str, int] = {}  # By number: a group can be a path, and the set may have moved.
    facts = [
        (i.path.name, i.path.stat().st_size, i.label, i.split, len(i.masks), i.circles)
        for i in images
    ]
    groups = [patients.setdefault(image.group, len(patients)) for image in images]
    return hashlib.sha256(ascii((images[0].source, facts, groups)).encode()).hexdigest()
