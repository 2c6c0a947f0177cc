"""From divided cases to a model folder: fit, calibrate, and remember the training images."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mammoreader.engines.classify.cases import Splits, balancing_weights, truth_of
from mammoreader.engines.classify.classifier import TASK, Classifier
from mammoreader.engines.classify.evaluation import calibrate
from mammoreader.engines.classify.method import Options
from mammoreader.engines.classify.methods import method_named
from mammoreader.engines.classify.stored_weights import packed
from mammoreader.engines.familiarity import Familiarity
from mammoreader.engines.fingerprints import fingerprint
from mammoreader.engines.model_folder import write_card, write_model
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress

_LIMITS = [
    "For research. It is not a medical device, and no basis for a diagnosis.",
    "The score is calibrated for a set in which half the images are positive. In screening, where "
    "very few are, the true chance is far lower.",
    "It sees one view, reduced so far that microcalcifications are lost.",
    "Its results hold for the sources listed; other equipment and populations are unmeasured.",
]


def build_classifier(
    out: Path, card: Mapping[str, Any], splits: Splits, options: Options, progress: Progress
) -> Classifier:
    """`card` gives the name, method, target, training data and command. No test case is used."""
    method = method_named(card["method"])
    settings, network = method.fit(splits.training, splits.validation, options, progress)
    taught, checked = (
        [case.view for case in part] for part in (splits.training, splits.validation)
    )
    whole_card = {
        "task": TASK,
        **card,
        "input": {
            "shape": list(method.inputs(taught[0], settings).shape),
            "from": "the default display of a whole view, cropped to the breast",
            "range": [0, 255],
            "spacing_mm": None,
        },
        "settings": settings,
        "calibration": {"slope": 1.0, "intercept": 0.0},
        "fingerprints": "memory.safetensors",
        "seed": options.seed,
        "results": {},
        "limits": _LIMITS,
    }
    files = {
        "weights": packed(network),
        "familiarity": Familiarity.learn(taught, checked, progress).arrays(),
        "memory": {"fingerprints": fingerprint([view.pixels for view in taught + checked])},
    }
    write_model(out, whole_card, files)

    # Calibration and results come from the stored weights, run as users will run them.
    stored = Classifier(out, threads=1)
    logits = [
        outputs[0] for outputs in in_parallel(stored.outputs, checked, "Calibrating", progress)
    ]
    slope, intercept = calibrate(
        np.array(logits), truth_of(splits.validation), balancing_weights(splits.validation)
    )
    stored.folder.card["calibration"] = {"slope": slope, "intercept": intercept}
    results = {"validation": stored.measure(splits.validation, progress), "test_scorings": 0}
    write_card(out, {**stored.folder.card, "results": results})
    return Classifier(out, threads=1)
