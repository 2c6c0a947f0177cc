"""`synth train`: from labelled folders to a generator's model folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mammoreader.collection.labelled import keep_patients_whole
from mammoreader.engines.model_folder import CARD, write_card
from mammoreader.engines.synthesis.building import LEAST_IMAGES, TrainingData, fit_and_store
from mammoreader.engines.synthesis.card import TrainingSource, evaluate
from mammoreader.engines.synthesis.conditions import UNKNOWN
from mammoreader.engines.synthesis.harmonised import Harmonised, harmonise_all, list_images
from mammoreader.engines.synthesis.model import GeneratorModel
from mammoreader.engines.synthesis.settings import IMPROVED, PAPER, TrainingSettings
from mammoreader.errors import UserError
from mammoreader.imaging.harmonise import Harmonising
from mammoreader.locations import shipped_model
from mammoreader.outputs import refuse_existing
from mammoreader.progress import Progress, silent
from mammoreader.report.style import save_figure
from mammoreader.report.synthesis_figures import loss_curves

Paths = str | Path | Sequence[str | Path]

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
    """Train a generator into the folder `out`, or go on with the stopped run that it holds.

    `film` and `digital` are sets known to be of that kind; `data` are sets of either. `fine_tune`
    starts from that model folder, or if True from the shipped model.
    """
    out, settings = Path(out), settings or TrainingSettings()
    if (out / CARD).exists() or not (out / "training" / "run.json").exists():
        refuse_existing(out, force)
    base = _base_model(fine_tune, settings)
    if base and base.folder.path.resolve() == out.resolve():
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
    model, losses = fit_and_store(out, images, settings, base, force, progress)
    save_figure(loss_curves(losses), out / "training" / "losses.png", force=True)
    results = evaluate(model, images.training, images.held_out, progress)
    if not results:
        notes.append("Too few patients were held out to measure the model; see `synth assess`.")
    return TrainedGenerator(
        out, write_card(out, model.folder.card | {"results": results}).card, notes
    )


def _base_model(fine_tune: bool | str | Path, settings: TrainingSettings) -> GeneratorModel | None:
    if not fine_tune:
        return None
    base = GeneratorModel(shipped_model("dcgan") if fine_tune is True else fine_tune)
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
) -> TrainingData:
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
    spared = _held_out_patients(images, settings.seed)
    training = [image for image in images if image.record.group not in spared]
    if len(training) < LEAST_IMAGES:
        causes = f" {notes[-1]}." if notes else ""
        raise UserError(
            f"Training needs at least {LEAST_IMAGES} images and has {len(training)}.{causes}"
        )
    if enlarged := sum(image.native_size < 0.9 * size for image in training):
        notes.append(f"{enlarged} training images were enlarged to reach {size} pixels")
    return TrainingData(sources, training, [i for i in images if i.record.group in spared])


def _held_out_patients(images: list[Harmonised], seed: int) -> set[str]:
    """The table's own, if it has a split; otherwise a share of a set that can spare it."""
    if any(image.record.split for image in images):
        return {i.record.group for i in images if i.record.split in ("test", "validation")}
    patients = list(dict.fromkeys(image.record.group for image in images))
    count = round(_HELD_OUT_SHARE * len(patients)) * (len(patients) >= _PATIENTS_FOR_HOLDING_OUT)
    return {patients[i] for i in np.random.default_rng(seed).permutation(len(patients))[:count]}
