"""Drawing samples from a generator and saving them, marked as synthetic."""

import json
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from mammoreader import __version__
from mammoreader.collection.records import class_name
from mammoreader.engines.synthesis.conditions import Condition, matching
from mammoreader.engines.synthesis.model import GeneratorModel, Sample, open_generator
from mammoreader.engines.synthesis.settings import require_seed
from mammoreader.errors import UserError
from mammoreader.outputs import new_file, refuse_existing
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent
from mammoreader.tables.writing import write_csv
from mammoreader.workflows.synthesis.images import MOST_IMAGES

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

    def draw(index: int) -> tuple[str, Condition]:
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
) -> Sequence[Condition]:
    label = class_name(label) if label else None
    return matching(
        generator.conditions, label=label, view=view, technology=technology, source=source
    )


def save_sample(sample: Sample, generator: GeneratorModel, path: Path) -> None:
    details = {
        "generator": generator.identity,
        **asdict(sample.condition),
        "seed": sample.seed,
        "index": sample.index,
    }
    text = PngInfo()
    text.add_text("Description", "SYNTHETIC mammogram made by a generator. It shows no patient.")
    text.add_text("Software", f"mammoreader {__version__}")
    text.add_text("Synthetic", json.dumps(details))
    # Run-length matching alone is the quickest, and as small as any on noisy tissue and black air.
    picture = Image.fromarray(sample.image)
    with new_file(path, force=True) as scratch:
        picture.save(scratch, pnginfo=text, compress_level=1, compress_type=zlib.Z_RLE)


def from_shipped_generator(folder: str | Path) -> bool:
    """Whether the folder holds samples that `sample_images` drew from the shipped model."""
    for file in sorted(Path(folder).glob("synthetic-*.png"))[:1]:
        with suppress(OSError), Image.open(file) as picture:
            return open_generator().identity in picture.info.get("Synthetic", "")
    return False
