"""`synth train`: from labelled folders to a generator's model folder."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mammoreader.collection.files import Paths, as_paths
from mammoreader.engines.synthesis.building import build_generator, evaluate
from mammoreader.engines.synthesis.conditions import UNKNOWN
from mammoreader.engines.synthesis.model import GeneratorModel, open_generator
from mammoreader.engines.synthesis.settings import ANATOMICAL, IMPROVED, PAPER, TrainingSettings
from mammoreader.engines.synthesis.training_data import TrainingSource, read_training_data
from mammoreader.engines.training_run import PICTURES, TrainingRun
from mammoreader.errors import UserError
from mammoreader.progress import Progress, silent
from mammoreader.report.style import save_figure
from mammoreader.report.synthesis_figures import loss_curves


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
    recipe = settings.chosen_recipe(base.recipe if base else ANATOMICAL)
    settings = replace(settings, recipe=recipe.name)
    size = settings.size or (base.size if base else recipe.sizes[0])
    sources = [
        TrainingSource(path, technology)
        for technology, paths in ((UNKNOWN, data), ("film", film), ("digital", digital))
        for path in as_paths(paths)
    ]
    notes: list[str] = []
    # The paper's recipe denoises before it reduces, so it too starts from the larger size.
    images = read_training_data(sources, max(size, IMPROVED.sizes[0]), settings, notes, progress)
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
        raise UserError("The paper's recipe cannot be fine-tuned, or be used to fine-tune.")
    if settings.chosen_recipe(base.recipe) is not base.recipe:
        sizes = " or ".join(map(str, base.recipe.sizes))
        kind = "whole breasts" if base.recipe is ANATOMICAL else "images"
        raise UserError(
            f"{base.folder.card.name} can be fine-tuned only on {kind} at {sizes} pixels. Leave "
            "out --size, --recipe and --patches, or leave out --fine-tune."
        )
    return base
