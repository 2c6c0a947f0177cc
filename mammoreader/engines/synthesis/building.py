"""From harmonised images to a generator's model folder."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from PIL import Image as Picture

from mammoreader.engines.fingerprints import Image
from mammoreader.engines.model_folder import CARD, write_model
from mammoreader.engines.synthesis.card import TrainingSource, make_card
from mammoreader.engines.synthesis.conditions import Condition
from mammoreader.engines.synthesis.harmonised import Harmonised, stacked
from mammoreader.engines.synthesis.model import GeneratorModel, remember
from mammoreader.engines.synthesis.settings import PAPER, TrainingSettings
from mammoreader.errors import UserError
from mammoreader.outputs import new_file
from mammoreader.progress import Progress

LEAST_IMAGES = 16
_LENGTHS = ("steps", "epochs", "minutes")


@dataclass(frozen=True)
class TrainingData:
    sources: list[TrainingSource]
    training: list[Harmonised]
    held_out: list[Harmonised]


def fit_and_store(
    out: Path,
    data: TrainingData,
    settings: TrainingSettings,
    base: GeneratorModel | None,
    force: bool,
    progress: Progress,
) -> tuple[GeneratorModel, dict[str, list[float]]]:
    from mammoreader.engines.synthesis.fitting import fit_generator

    images, conditions = stacked(data.training), _conditions(data, settings)
    folder = out / "training"
    checkpoint = folder / "checkpoint.safetensors"
    _begin_run(folder, _run_identity(images, conditions, settings, base), force)

    def save_sheet(epoch: int, sheet: Image) -> None:
        Picture.fromarray(sheet).save(folder / f"epoch-{epoch:04d}.png")

    fitted = fit_generator(images, conditions, settings, checkpoint, base, save_sheet, progress)
    originals = np.array([image.original_fingerprint for image in data.training])
    size = PAPER.sizes[0] if settings.recipe == PAPER.name else images.shape[-1]
    card = make_card(
        out, size, settings, fitted.history.steps, data.sources, data.training, conditions, base
    )
    write_model(
        out, card, {**fitted.files, "memory": remember(images, conditions, originals, base)}
    )
    checkpoint.unlink()
    return GeneratorModel(out), fitted.history.losses


def _conditions(data: TrainingData, settings: TrainingSettings) -> list[Condition]:
    if settings.recipe == PAPER.name:
        return [Condition(image.record.label) for image in data.training]
    technology = {source.name: source.technology for source in data.sources}
    return [
        Condition(i.record.label, i.view, technology[i.record.source], i.record.source)
        for i in data.training
    ]


def _run_identity(
    images: Image,
    conditions: list[Condition],
    settings: TrainingSettings,
    base: GeneratorModel | None,
) -> dict[str, object]:
    """What a run is made from. All but its length must stay the same for it to go on."""
    return {
        **asdict(settings),
        "images": hashlib.sha256(images.data).hexdigest(),
        "labels": hashlib.sha256(ascii(conditions).encode()).hexdigest(),
        "starting model": base.identity if base else None,
    }


def _begin_run(folder: Path, identity: dict[str, object], force: bool) -> None:
    record, checkpoint = folder / "run.json", folder / "checkpoint.safetensors"
    if checkpoint.exists() and record.exists():
        earlier = json.loads(record.read_text(encoding="utf-8"))
        changed = [name for name, value in identity.items() if earlier.get(name) != value]
        if not changed:  # The command to repeat may itself have had --force.
            return
        if not force:
            if conflicts := [name for name in changed if name not in _LENGTHS]:
                raise UserError(
                    f"{folder.parent} holds a stopped run that differs in: {', '.join(conflicts)}. "
                    "Repeat its command to go on, or start again with --force."
                )
            return
    for stale in (checkpoint, folder.parent / CARD, *folder.glob("epoch-*.png")):
        stale.unlink(missing_ok=True)
    with new_file(record, force=True) as scratch:
        scratch.write_text(json.dumps(identity, indent=2), encoding="utf-8")
