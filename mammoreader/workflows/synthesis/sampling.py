"""Drawing samples from a generator and saving them, marked as synthetic."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from mammoreader.engines.synthesis.conditions import SampleCondition, matching
from mammoreader.engines.synthesis.harmonised import MOST_IMAGES
from mammoreader.engines.synthesis.model import GeneratorModel, open_generator
from mammoreader.engines.synthesis.sample_files import save_lesion, save_sample
from mammoreader.engines.synthesis.settings import ANATOMICAL, fresh_seed, require_seed
from mammoreader.errors import UserError
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent
from mammoreader.tables.words import class_name
from mammoreader.tables.writing import write_csv

_OWN_FILE = re.compile(r"synthetic-\d+-\d+\.png")
_COLUMNS = ("file", "class", "view", "technology", "source", "seed", "index")
_ANATOMY_COLUMNS = ("spacing_mm", "mask_file")
_MASKS = "masks"


def sample_images(
    out: str | Path,
    count: int = 40,
    seed: int | None = None,
    *,
    model: str | Path | None = None,
    label: str | None = None,
    view: str | None = None,
    technology: str | None = None,
    source: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> list[Path]:
    """Write `count` PNGs, their labels.csv, and a mask of each mass that was drawn.

    What is not asked for follows the training mix. With no `seed` a fresh one is drawn, which the
    table and the files' names give. `force` replaces the samples, masks and table of an earlier
    run, and no other file.
    """
    out = Path(out)
    if not 1 <= count <= MOST_IMAGES:
        raise UserError(f"The count must be from 1 to {MOST_IMAGES:,}, not {count}.")
    seed = fresh_seed() if seed is None else seed
    require_seed(seed)
    generator = open_generator(model)
    among = choose_conditions(generator, label, view, technology, source)
    refuse_existing(out, force)
    out.mkdir(parents=True, exist_ok=True)
    earlier = _own_files(out)

    def draw(index: int) -> dict[str, object]:
        sample = generator.sample(seed, index, among)
        name = f"synthetic-{seed}-{index + 1:05d}.png"
        save_sample(sample, generator, out / name)
        mask = sample.lesion and f"{_MASKS}/{name}"
        if sample.lesion:
            save_lesion(sample.lesion, generator.size, out / _MASKS / name)
        values = (name, *astuple(sample.condition), seed, index, sample.spacing_mm, mask)
        return dict(zip(_COLUMNS + _ANATOMY_COLUMNS, values, strict=True))

    try:
        rows = list(in_parallel(draw, range(count), "Generating", progress))
    except BaseException:
        for file in _own_files(out) - earlier:
            file.unlink()
        with suppress(OSError):
            (out / _MASKS).rmdir()
        raise
    columns = _COLUMNS + (_ANATOMY_COLUMNS if generator.recipe is ANATOMICAL else ())
    with new_file(out / "labels.csv", force=True) as scratch:
        write_csv(scratch, columns, [[row[name] for name in columns] for row in rows])
    written = {out / str(row[name]) for row in rows for name in ("file", "mask_file")}
    for file in earlier - written:
        file.unlink()
    return [out / str(row["file"]) for row in rows]


def _own_files(out: Path) -> set[Path]:
    files = (*out.iterdir(), *out.glob(f"{_MASKS}/*"))
    return {file for file in files if _OWN_FILE.fullmatch(file.name)}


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
