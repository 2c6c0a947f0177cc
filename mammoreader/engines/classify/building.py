"""From divided cases to a model folder: fit, calibrate, and remember the training images."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from mammoreader.collection.terms import terms_of
from mammoreader.engines.classify.card import (
    ClassifierCard,
    ClassifierInput,
    ClassifierResults,
    PlattLine,
)
from mammoreader.engines.classify.cases import Splits, balancing_weights, truth_of
from mammoreader.engines.classify.classifier import Classifier
from mammoreader.engines.classify.evaluation import calibrate
from mammoreader.engines.classify.method import FitOptions
from mammoreader.engines.classify.methods import method_named
from mammoreader.engines.classify.region_results import region_threshold
from mammoreader.engines.familiarity import Familiarity
from mammoreader.engines.fingerprints import fingerprint
from mammoreader.engines.model_folder import write_model
from mammoreader.engines.training_run import TrainingRun, digest_of
from mammoreader.engines.weights import weights_of
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress

_FAMILIAR = 1.4  # Mammograms in a harsh window lay at up to 1.4, a cropped chest film at 1.7.
_LIMITS = [
    "For research. It is not a medical device, and no basis for a diagnosis.",
    "The score is calibrated for a set in which half the images are positive. In screening, where "
    "very few are, the true chance is far lower.",
    "It sees each view reduced so far that microcalcifications are lost.",
    "Its results hold for the sources listed; other equipment and populations are unmeasured.",
]


def build_classifier(
    run: TrainingRun,
    method_name: str,
    target: str,
    splits: Splits,
    options: FitOptions,
    progress: Progress,
) -> Classifier:
    """No test case is used."""
    method, used = method_named(method_name), splits.training + splits.validation
    weights = options.weights and options.weights.name
    chosen: dict[str, object] = {"method": method_name, "target": target, "seed": options.seed}
    chosen |= {"epochs": options.epochs, "weights": weights}
    run.begin({**chosen, "data": digest_of(_facts_of(splits))})
    settings, network = method.fit(splits.training, splits.validation, options, progress)

    taught, checked = (
        [case.view for case in part] for part in (splits.training, splits.validation)
    )
    sources = list(dict.fromkeys(case.source for case in used))
    given = splits.test and splits.test[0].split
    card = ClassifierCard(
        name=run.name,
        method=method_name,
        target=target,
        training_data=[_described(source, splits) for source in sources],
        split=f"by patient: {'as the data gives it' if given else 'drawn from the seed'}",
        input=ClassifierInput(method.inputs(taught[0], settings).shape),
        settings=settings,
        command=run.command(["classify", "train", *sources], chosen),
        seed=options.seed,
        limits=_LIMITS,
    )
    files = {
        "weights": weights_of(network),
        "familiarity": Familiarity.learn(taught, checked, progress, _FAMILIAR).arrays(),
        "memory": {"fingerprints": fingerprint([case.view.pixels for case in used])},
    }
    # Calibration and results come from the stored weights, run as users will run them.
    stored = Classifier(write_model(run.model, card, files), threads=1)
    outputs = list(in_parallel(stored.outputs, checked, "Calibrating", progress))
    logits = np.array([each[0] for each in outputs])
    line = calibrate(logits, truth_of(splits.validation), balancing_weights(splits.validation))
    proposed = [stored.candidates(*each) for each in zip(checked, outputs, strict=True)]
    stored.folder = stored.folder.amended(
        calibration=PlattLine(*line), region_threshold=region_threshold(splits.validation, proposed)
    )
    results = ClassifierResults(0, stored.measure(splits.validation, progress))
    stored.folder = stored.folder.amended(results=results)
    return stored


def _facts_of(splits: Splits) -> Iterator[ArrayLike]:
    yield len(splits.training)
    for case in splits.training + splits.validation:
        yield f"{case.source} {case.fingerprint} {case.positive} {case.view.box}"
        yield 0 if case.lesion is None else case.lesion


def _described(source: str, splits: Splits) -> dict[str, object]:
    entry: dict[str, object] = {"name": source, "terms": terms_of(source)}
    for name, part in (("training", splits.training), ("validation", splits.validation)):
        own = [case for case in part if case.source == source]
        entry[name] = {"images": len(own), "patients": len({case.patient for case in own})}
    return entry
