"""The shipped calcification model on real images of patients that it never trained on.

The reference set is scored by its own `score.py`, with intervals from 2,000 resamplings of its
images. The other test patients of mini-MIAS and CDD-CESM have no outlines, so all that is marked on
them is counted: an upper bound on the false area. Last, the masks of the reference set are compared
with those of plain float32 torch.
"""

import json
import runpy
from pathlib import Path

import numpy as np

from mammoreader.collection.labelled import read_labelled
from mammoreader.engines.bac.finding import find_bac
from mammoreader.engines.bac.model import BacModel, load_model, network_of
from mammoreader.engines.runtime import TorchPredictor
from mammoreader.imaging.display import display_values
from mammoreader.imaging.loading import load
from tests.conftest import SHARED_DATA
from tests.engines.bac.scenes import dice

REFERENCES = SHARED_DATA / "bac"
SPACINGS_MM = {"mini-mias": 0.2, "cdd-cesm-fullres": 0.1}


def figures(positives, negatives, auc):
    false = [each.false_mm2 for each in negatives]
    areas = [[each.predicted_mm2 for each in part] for part in (positives, negatives)]
    found, length = np.sum([(each.found_mm, each.length_mm) for each in positives], axis=0)
    return {
        "share of calcified length found": found / length,
        "false area on negatives, median (mm2)": np.median(false),
        "false area on negatives, 90th percentile (mm2)": np.percentile(false, 90),
        "image-level AUC by area": auc(*areas),
        "false area on positives, median (mm2)": np.median([each.false_mm2 for each in positives]),
    }


def reference_results(entries, found):
    script, rng = runpy.run_path(str(REFERENCES / "score.py")), np.random.default_rng(0)
    scores = [script["score_image"](entry, found[entry["file"]].mask) for entry in entries]
    parts = [[each for each in scores if each.bac == wanted] for wanted in (True, False)]
    drawn = [
        figures(*(rng.choice(part, len(part)) for part in parts), script["auc"])
        for _ in range(2000)
    ]
    results = {
        name: {
            "value": round(float(value), 3),
            "interval": np.percentile([each[name] for each in drawn], [2.5, 97.5])
            .round(3)
            .tolist(),
        }
        for name, value in figures(*parts, script["auc"]).items()
    }
    return results | {"negatives with any mark": sum(bool(each.predicted_mm2) for each in parts[1])}


def other_test_results(entries):
    known, areas = {Path(entry["file"]).stem for entry in entries}, {}
    for name, spacing_mm in SPACINGS_MM.items():
        images = read_labelled(SHARED_DATA / name).images
        patients = {each.patient for each in images if each.path.stem in known} - {None}
        for each in images:
            if (
                each.split == "test"
                and each.path.stem not in known
                and each.patient not in patients
            ):
                areas[each.path.stem] = find_bac(each.path, spacing_mm=spacing_mm).burden.area_mm2
    return {
        "images": len(areas),
        "marked area, median (mm2)": round(float(np.median(list(areas.values()))), 1),
        "marked area, 90th percentile (mm2)": round(np.percentile(list(areas.values()), 90), 1),
        "marked (mm2)": {name: round(area, 1) for name, area in areas.items() if area},
    }


def agreement_with_torch(found):
    folder = load_model().folder
    plain = BacModel(folder, TorchPredictor(network_of(folder)))
    pairs = [
        (
            ours.mask,
            plain.segment(display_values(load(REFERENCES / "images" / name)), ours.spacing_mm)[0],
        )
        for name, ours in found.items()
    ]
    return round(
        dice(
            *(np.concatenate([mask.ravel() for mask in side]) for side in zip(*pairs, strict=True))
        ),
        4,
    )


def main():
    entries = json.loads((REFERENCES / "reference.json").read_text())
    found = {
        entry["file"]: find_bac(
            REFERENCES / "images" / entry["file"], spacing_mm=entry["spacing_mm"]
        )
        for entry in entries
    }
    results = {
        "reference images": reference_results(entries, found),
        "other test patients": other_test_results(entries),
        "Dice with plain torch": agreement_with_torch(found),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
