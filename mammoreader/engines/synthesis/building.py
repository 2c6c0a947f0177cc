"""From harmonised images to a generator's model folder: split, train, measure, write the card."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, astuple, replace
from typing import Any

import numpy as np
from PIL import Image as Picture

from mammoreader.collection.terms import terms_of
from mammoreader.engines.fingerprints import Image, fingerprint
from mammoreader.engines.model_folder import write_model
from mammoreader.engines.synthesis import comparison
from mammoreader.engines.synthesis.anatomy.breasts import USUAL_HEIGHT_MM
from mammoreader.engines.synthesis.appearance import fit_discriminant
from mammoreader.engines.synthesis.card import ConditionCount, GeneratorCard, GeneratorInput
from mammoreader.engines.synthesis.conditions import UNKNOWN, SampleCondition
from mammoreader.engines.synthesis.copies import parts_to_remember
from mammoreader.engines.synthesis.fitting import fit_generator
from mammoreader.engines.synthesis.harmonised import Harmonised
from mammoreader.engines.synthesis.measures import LEAST_IMAGES
from mammoreader.engines.synthesis.model import GeneratorModel
from mammoreader.engines.synthesis.settings import PAPER, TrainingSettings
from mammoreader.engines.synthesis.training_data import (
    GeneratorData,
    TrainingSource,
)
from mammoreader.engines.synthesis.validity import as_vectors
from mammoreader.engines.training import History
from mammoreader.engines.training_run import PICTURES, TrainingRun, digest_of
from mammoreader.engines.weights import Arrays
from mammoreader.progress import Progress

_LENGTHS = ("steps", "epochs", "minutes")
EVALUATION_SAMPLES = 600
_PURPOSE = "For research on image realism. Samples show no patient and are no basis for diagnosis."
_LATENT_LIMITS = [
    "The class is what the generator was asked for. Nobody has confirmed that a benign or "
    "malignant sample shows a lesion.",
    "Samples have no physical scale, and microcalcifications are finer than their pixels.",
    "It draws only the combinations of class, view and source listed under conditions.",
]
_ANATOMICAL_LIMITS = [
    "Vessels, ligaments, masses and calcifications are simulated, and the network paints tissue "
    "on them. Every benign or malignant sample has one mass, which no radiologist has judged.",
    f"A training image with no pixel spacing is taken to be {USUAL_HEIGHT_MM} mm high, and samples "
    "with its look have that scale.",
    "It draws only the pairs of view and source listed under conditions.",
]


def build_generator(
    run: TrainingRun,
    data: GeneratorData,
    settings: TrainingSettings,
    base: GeneratorModel | None,
    progress: Progress,
) -> tuple[GeneratorModel, History]:
    """Train, from `base` if there is one. All but the length must stay the same to resume."""
    recipe = settings.chosen_recipe()
    images, conditions = [each.image for each in data.training], _conditions(data, settings)
    inputs = {"images": digest_of(images), "labels": digest_of([list(map(astuple, conditions))])}
    run.begin({**asdict(settings), **inputs, "starting model": base and base.identity}, _LENGTHS)
    (run.model / PICTURES).mkdir(parents=True, exist_ok=True)

    def save_sheet(epoch: int, sheet: Image) -> None:
        Picture.fromarray(sheet).save(run.model / PICTURES / f"epoch-{epoch:04d}.png")

    files, history = fit_generator(
        data, conditions, settings, run.checkpoint(), base, save_sheet, progress
    )
    size = PAPER.sizes[0] if recipe is PAPER else len(images[0])
    inherited = base.folder.card.training_data if base else []
    options = asdict(replace(settings, steps=history.steps, epochs=None))
    options["fine-tune"] = base and base.folder.path.name
    card = GeneratorCard(
        name=run.name,
        recipe=recipe.name,
        input=GeneratorInput(size, settings.patches, spacing_mm=_spacings(data)),
        conditions=[
            ConditionCount(**asdict(condition), images=count)
            for condition, count in sorted(Counter(conditions).items())
        ],
        training_data=[*inherited, *(_described(each, data.training) for each in data.sources)],
        fine_tuned_from=base.identity if base else None,
        steps=history.steps,
        command=run.command(["synth", "train", *_source_words(data.sources)], options),
        seed=settings.seed,
        limits=[_PURPOSE, *(_ANATOMICAL_LIMITS if data.breasts else _LATENT_LIMITS)],
    )
    memory = _memory(data.training, images, conditions, base)
    return GeneratorModel(write_model(run.model, card, {**files, "memory": memory})), history


def _conditions(data: GeneratorData, settings: TrainingSettings) -> list[SampleCondition]:
    if settings.recipe == PAPER.name:
        return [SampleCondition(image.record.label) for image in data.training]
    technology = {source.name: source.technology for source in data.sources}
    return [
        SampleCondition(i.record.label, i.view, technology[i.record.source], i.record.source)
        for i in data.training
    ]


def _spacings(data: GeneratorData) -> tuple[float, float] | None:
    spacings = [round(breast.layout.spacing_mm, 3) for breast in data.breasts]
    return (min(spacings), max(spacings)) if spacings else None


def _described(source: TrainingSource, images: Sequence[Harmonised]) -> dict[str, Any]:
    own = [image.record for image in images if image.record.source == source.name]
    return {
        "name": source.name,
        "images": len(own),
        "patients": len({record.group for record in own}),
        "terms": terms_of(source.name),
    }


def _source_words(sources: Sequence[TrainingSource]) -> list[str]:
    words = [source.name for source in sources if source.technology == UNKNOWN]
    for technology in ("film", "digital"):
        if names := [source.name for source in sources if source.technology == technology]:
            words += [f"--{technology}", *names]
    return words


def _memory(
    training: Sequence[Harmonised],
    images: Sequence[Image],
    conditions: Sequence[SampleCondition],
    base: GeneratorModel | None,
) -> Arrays:
    """What a model folder keeps of the training images, which is none of their pixels."""
    unharmonised = np.array([image.original_fingerprint for image in training])
    prints = [fingerprint(images), unharmonised, *([base.memory["fingerprints"]] if base else [])]
    labels = np.array([condition.label for condition in conditions])
    vectors = as_vectors(images)
    means = [vectors[labels == label].mean(0) for label in sorted(set(labels))]
    return {
        "fingerprints": np.concatenate(prints),
        **parts_to_remember(images, base),
        "discriminant": fit_discriminant(images, conditions),
        "class_means": np.array(means, np.float16),
    }


def evaluate(
    model: GeneratorModel,
    training: Sequence[Harmonised],
    held_out: Sequence[Harmonised],
    progress: Progress,
) -> dict[str, Any]:
    """Samples against held-out patients, at the paper's size and at the model's own.

    The floor is what the training images themselves score in the samples' place.
    """
    if len(held_out) < LEAST_IMAGES:
        return {}
    count = min(EVALUATION_SAMPLES, len(training))
    shown = (model.as_shown([each.image])[0] for each in model.samples(count, 0, None, progress))
    sizes = PAPER.sizes[0], model.size
    results = comparison.evaluate_samples(shown, held_out, training, sizes=sizes, progress=progress)
    return {"split": "held-out patients; intervals are 95%", **results}
