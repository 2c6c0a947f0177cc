"""Drawing samples from a generator and saving them, marked as synthetic."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from mammoreader.engines.synthesis.conditions import SampleCondition, matching
from mammoreader.engines.synthesis.harmonised import MOST_IMAGES
from mammoreader.engines.synthesis.model import GeneratorModel, open_generator
from mammoreader.engines.synthesis.sample_files import save_sample
from mammoreader.engines.synthesis.settings import require_seed
from mammoreader.errors import UserError
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent
from mammoreader.tables.words import class_name
from mammoreader.tables.writing import write_csv

_OWN_FILE = re.compile(r"synthetic-\d+-\d+\.png")
_COLUMNS = ("file", "class", "view", "technology", "source", "seed", "index")


def sample_images(
    out: str | Path,
    count: int = 40,
    seed: int = 0,
    *,
    model: str | Path | None = None,
    label: str | None = None,
    view: str | None = None,
    technology: str | None = None,
    source: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write `count` PNGs and their labels.csv. What is not asked for follows the training mix.

    `force` replaces the samples and the table of an earlier run, and no other file.
    """
    out = Path(out)
    if not 1 <= count <= MOST_IMAGES:
        raise UserError(f"The count must be from 1 to {MOST_IMAGES:,}, not {count}.")
    require_seed(seed)
    generator = open_generator(model)
    among = choose_conditions(generator, label, view, technology, source)
    refuse_existing(out, force)
    out.mkdir(parents=True, exist_ok=True)

    def draw(index: int) -> tuple[str, SampleCondition]:
        sample = generator.sample(seed, index, among)
        name = f"synthetic-{seed}-{index + 1:05d}.png"
        save_sample(sample, generator, out / name)
        return name, sample.condition

    drawn = list(in_parallel(draw, range(count), "Generating", progress))
    rows = [(name, *asdict(c).values(), seed, index) for index, (name, c) in enumerate(drawn)]
    with new_file(out / "labels.csv", force=True) as scratch:
        write_csv(scratch, _COLUMNS, rows)
    names = {name for name, _ in drawn}
    for file in out.iterdir():
        if _OWN_FILE.fullmatch(file.name) and file.name not in names:
            file.unlink()
    return [out / name for name, _ in drawn]


def choose_conditions(
    generator: GeneratorModel,
    label: str | None = None,
    view: str | None = None,
    technology: str | None = None,
    source: str | None = None,
) -> Sequence[SampleCondition]:
    label = class_name(label) if label else None
    return matching(
        generator.conditions, label=label, view=view, technology=technology, source=source
    )
