"""`synth train`: from labelled folders to a generator's model folder."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mammoreader.collection.files import Paths
from mammoreader.collection.labelled import keep_patients_whole
from mammoreader.engines.splitting import hold_out
from mammoreader.engines.synthesis.building import (
    LEAST_TRAINING_IMAGES,
    GeneratorData,
    TrainingSource,
    build_generator,
    evaluate,
)
from mammoreader.engines.synthesis.conditions import UNKNOWN
from mammoreader.engines.synthesis.harmonised import Harmonised, harmonise_all, list_images
from mammoreader.engines.synthesis.model import GeneratorModel, open_generator
from mammoreader.engines.synthesis.settings import IMPROVED, PAPER, TrainingSettings
from mammoreader.engines.training_run import PICTURES, TrainingRun
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import Harmonising
from mammoreader.progress import Progress, silent
from mammoreader.report.style import save_figure
from mammoreader.report.synthesis_figures import loss_curves

_PATIENTS_FOR_HOLDING_OUT = 100
_HELD_OUT_SHARE = 0.15


@dataclass(frozen=True)
class TrainedGenerator:
    """`notes` name the files left out, and anything else the user should know of the input."""

    path: Path
    card: dict[str, Any]
    notes: list[str]


def train_generator(
    out: str | Path,
    data: Paths = (),
    *,
    film: Paths = (),
    digital: Paths = (),
    fine_tune: bool | str | Path = False,
    settings: TrainingSettings | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> TrainedGenerator:
    """Train a generator into the folder `out`, or go on with a stopped run for it.

    `film` and `digital` are sets known to be of that kind; `data` are sets of either. `fine_tune`
    starts from that model folder, or if True from the shipped model.
    """
    run, settings = TrainingRun(Path(out), force), settings or TrainingSettings()
    base = _base_model(fine_tune, settings)
    if base and base.folder.path.resolve() == run.out.resolve():
        raise UserError(f"{out} is the model to start from. Name another folder for the new one.")
    size = settings.size or (base.size if base else IMPROVED.sizes[0])
    sources = [
        TrainingSource(Path(path), technology)
        for technology, paths in ((UNKNOWN, data), ("film", film), ("digital", digital))
        for path in ([paths] if isinstance(paths, str | Path) else paths)
    ]
    notes: list[str] = []
    # The paper's recipe denoises before it reduces, so it too starts from the larger size.
    images = _read_data(sources, max(size, IMPROVED.sizes[0]), settings, notes, progress)
    model, history = build_generator(run, images, settings, base, progress)
    save_figure(loss_curves(history.losses), run.model / PICTURES / "losses.png", force=True)
    results = evaluate(model, images.training, images.held_out, progress)
    if not results:
        notes.append("Too few patients were held out to measure the model; see `synth assess`.")
    card = model.folder.amended(results=results).as_written
    run.finish()
    return TrainedGenerator(run.out, card, notes)


def _base_model(fine_tune: bool | str | Path, settings: TrainingSettings) -> GeneratorModel | None:
    if not fine_tune:
        return None
    base = open_generator(None if fine_tune is True else fine_tune)
    if PAPER.name in (base.recipe.name, settings.recipe):
        raise UserError(
            "Fine-tuning needs the improved recipe, for both the old model and the new."
        )
    return base


def _read_data(
    sources: list[TrainingSource],
    size: int,
    settings: TrainingSettings,
    notes: list[str],
    progress: Progress,
) -> GeneratorData:
    if not sources:
        raise UserError("Name at least one folder or label table to train on.")
    names = [source.name for source in sources]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise UserError(f"Two sets are both called {min(repeated)!r}. Rename one of the folders.")
    records = [
        replace(record, source=source.name)
        for source in sources
        for record in list_images(source.path, notes)
    ]
    records, overlaps = keep_patients_whole(records)
    notes += overlaps
    images = harmonise_all(records, size, Harmonising(patches=settings.patches), notes, progress)
    training, held_out = _split(images, settings.seed)
    if len(training) < LEAST_TRAINING_IMAGES:
        causes = f" {notes[-1]}." if notes else ""
        needed = f"Training needs at least {LEAST_TRAINING_IMAGES} images"
        raise UserError(f"{needed} and has {len(training)}.{causes}")
    if enlarged := sum(image.native_size < 0.9 * size for image in training):
        notes.append(f"{enlarged} training images were enlarged to reach {size} pixels")
    return GeneratorData(sources, training, held_out)


def _split(images: list[Harmonised], seed: int) -> tuple[list[Harmonised], list[Harmonised]]:
    """By the table's own split, if it has one; otherwise a share of a set that can spare it."""
    if any(image.record.split for image in images):
        held_out = [image for image in images if image.record.split in ("test", "validation")]
        return [i for i in images if i.record.split not in ("test", "validation")], held_out
    rng, fewest = np.random.default_rng(seed), _PATIENTS_FOR_HOLDING_OUT
    return hold_out(images, _HELD_OUT_SHARE, rng, lambda image: image.record.group, fewest=fewest)
