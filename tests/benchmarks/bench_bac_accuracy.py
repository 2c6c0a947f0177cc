"""The shipped calcification model on real images of patients that it never trained on.

The reference set is scored by its own `score.py`, with intervals from 2,000 resamplings of its
images. The other test patients of mini-MIAS and CDD-CESM have no outlines, so all that is marked on
them is counted: an upper bound on the false area. Both sets are graded again after resampling
and a change of gamma. The mini-MIAS films with malignant calcifications are graded, those of test
patients apart. Last, the masks of the reference set are compared with those of plain float32 torch.
"""

import json
import runpy
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from mammoreader.collection.labelled import read_labelled
from mammoreader.engines.bac.finding import find_bac
from mammoreader.engines.bac.model import BacModel, load_model, network_of
from mammoreader.engines.runtime import TorchPredictor
from mammoreader.imaging.display import display_values
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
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


def accepted(found):
    return {
        name: each if each.doubtful is None else replace(each, mask=each.mask | each.doubtful)
        for name, each in found.items()
    }


def other_test_images(entries):
    known = {Path(entry["file"]).stem for entry in entries}
    for name, spacing_mm in SPACINGS_MM.items():
        images = read_labelled(SHARED_DATA / name).images
        patients = {each.patient for each in images if each.path.stem in known} - {None}
        for each in images:
            unknown = each.path.stem not in known and each.patient not in patients
            if each.split == "test" and unknown:
                yield each.path, spacing_mm


def other_test_results(found):
    areas = {path.stem: each.burden.area_mm2 for path, each in found.items()}
    return {
        "images": len(areas),
        "marked area, median (mm2)": round(float(np.median(list(areas.values()))), 1),
        "marked area, 90th percentile (mm2)": round(np.percentile(list(areas.values()), 90), 1),
        "marked (mm2)": {name: round(area, 1) for name, area in areas.items() if area},
        "images with a doubtful segment": sum(each.doubtful is not None for each in found.values()),
    }


def altered(display, spacing_mm):
    for scale, method in ((0.8, cv2.INTER_AREA), (1.25, cv2.INTER_LINEAR)):
        yield (
            cv2.resize(display, None, fx=scale, fy=scale, interpolation=method),
            spacing_mm / scale,
        )
    yield display**0.8, spacing_mm


def steadiness(found):
    changed = {}
    for path, plain in found.items():
        grades = [
            find_bac(
                Mammogram.from_display(np.rint(image * 255).astype(np.uint8)), spacing_mm=mm
            ).burden.grade
            for image, mm in altered(display_values(load(path)), plain.spacing_mm[0])
        ]
        if set(grades) != {plain.burden.grade}:
            changed[path.stem] = [plain.burden.grade, *grades]
    return {"images": len(found), "grades: plain, 0.8, 1.25, gamma": changed}


def malignant_calcifications():
    folder = SHARED_DATA / "mini-mias"
    lines = (folder / "Info.txt").read_text("latin-1").splitlines()
    names = {line.split()[0] for line in lines if " CALC M" in line}
    results = {}
    for each in read_labelled(folder).images:
        if each.path.stem in names:
            found = find_bac(each.path, spacing_mm=SPACINGS_MM["mini-mias"])
            doubt = "" if found.doubtful is None else ", with a doubtful segment"
            results.setdefault(each.split, {})[each.path.stem] = (
                f"grade {found.burden.grade}{doubt}"
            )
    return results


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
    others = {path: find_bac(path, spacing_mm=mm) for path, mm in other_test_images(entries)}
    by_path = {REFERENCES / "images" / name: each for name, each in found.items()}
    results = {
        "reference images": reference_results(entries, found),
        "reference images, with doubtful segments accepted": reference_results(
            entries, accepted(found)
        ),
        "other test patients": other_test_results(others),
        "steadiness on the reference images": steadiness(by_path),
        "steadiness on other test patients": steadiness(others),
        "films with malignant calcifications": malignant_calcifications(),
        "Dice with plain torch": agreement_with_torch(found),
    }
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
