"""What a generator's card says: its data, its command, its results and its limits."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mammoreader.collection.terms import terms_of
from mammoreader.engines.synthesis.conditions import UNKNOWN, Condition
from mammoreader.engines.synthesis.harmonised import Harmonised, stacked
from mammoreader.engines.synthesis.measures import LEAST_IMAGES
from mammoreader.engines.synthesis.model import TASK, GeneratorModel
from mammoreader.engines.synthesis.settings import PAPER, TrainingSettings
from mammoreader.progress import Progress

EVALUATION_SAMPLES = 600
_LIMITS = [
    "For research on image realism. Samples show no patient and are no basis for diagnosis.",
    "The class is what the generator was asked for. Nobody has confirmed that a benign or "
    "malignant sample shows a lesion.",
    "Samples have no physical scale, and microcalcifications are finer than their pixels.",
    "It draws only the combinations of class, view and source listed under conditions.",
]


@dataclass(frozen=True)
class TrainingSource:
    path: Path
    technology: str = UNKNOWN

    @property
    def name(self) -> str:
        path = self.path.resolve()
        return path.parent.name if path.is_file() else path.name


def make_card(
    out: Path,
    size: int,
    settings: TrainingSettings,
    steps: int,
    sources: Sequence[TrainingSource],
    images: Sequence[Harmonised],
    conditions: Sequence[Condition],
    base: GeneratorModel | None,
) -> dict[str, Any]:
    inherited = base.folder.card["training_data"] if base else []
    return {
        "task": TASK,
        "name": out.resolve().name,
        "recipe": settings.recipe,
        "input": {"size": size, "range": [0, 255], "spacing_mm": None, "patches": settings.patches},
        "conditions": [{**asdict(c), "images": n} for c, n in sorted(Counter(conditions).items())],
        "training_data": [*inherited, *(_describe(source, images) for source in sources)],
        "fingerprints": "memory.safetensors",
        "fine_tuned_from": base.identity if base else None,
        "steps": steps,
        "command": _command(out, replace(settings, steps=steps, epochs=None), sources, base),
        "seed": settings.seed,
        "results": {},
        "limits": _LIMITS,
    }


def _describe(source: TrainingSource, images: Sequence[Harmonised]) -> dict[str, Any]:
    own = [image.record for image in images if image.record.source == source.name]
    return {
        "name": source.name,
        "images": len(own),
        "patients": len({record.group for record in own}),
        "terms": terms_of(source.name),
    }


def _command(
    out: Path,
    settings: TrainingSettings,
    sources: Sequence[TrainingSource],
    base: GeneratorModel | None,
) -> str:
    """With folders by name alone: a card travels, and a path can name a person."""
    words = ["mammoreader", "synth", "train"]
    words += [source.name for source in sources if source.technology == UNKNOWN]
    for technology in ("film", "digital"):
        if names := [source.name for source in sources if source.technology == technology]:
            words += [f"--{technology}", *names]
    words += ["--out", out.resolve().name]
    for name, value in asdict(settings).items():
        if value is True:
            words.append(f"--{name}")
        elif value is not None and value is not False:
            words += [f"--{name}", str(value)]
    return shlex.join(words + (["--fine-tune", base.folder.path.name] if base else []))


def evaluate(
    model: GeneratorModel,
    training: Sequence[Harmonised],
    held_out: Sequence[Harmonised],
    progress: Progress,
) -> dict[str, Any]:
    """Samples against held-out patients, at the paper's size and at the model's own.

    The floor is what the training images themselves score in the samples' place.
    """
    from mammoreader.engines.synthesis import comparison

    if len(held_out) < LEAST_IMAGES:
        return {}
    count = min(EVALUATION_SAMPLES, len(training))
    samples = np.array([sample.image for sample in model.samples(count, 0, None, progress)])
    shown = model.as_shown(samples)
    results: dict[str, Any] = {"split": "held-out patients; intervals are 95%"}
    for size in sorted({PAPER.sizes[0], model.size}):
        seen, unseen = (
            comparison.measure(stacked(part), size, [i.record.group for i in part], progress)
            for part in (training, held_out)
        )
        synthetic = comparison.measure(samples, size, None, progress)
        as_many = np.random.default_rng(0).permutation(len(seen)) < count
        results[f"{size}x{size}"] = {
            **comparison.compare(unseen, synthetic),
            "floor": comparison.distances(unseen, seen.where(as_many)),
            "copying": comparison.check_copying(
                replace(synthetic, images=shown), seen, unseen
            ).summary,
        }
    return results
