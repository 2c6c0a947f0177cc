"""The shipped malignancy model against plain eager torch.

The baseline runs the same network in single precision under `inference_mode`, in batches of eight,
on every core. The network is timed alone on 16 prepared images; then whole jobs are timed on 16
phantom PNG files, where the baseline decodes and crops each with our own code, one after another,
and is spared the test for unfamiliar input. Last comes one decoded 4096 x 3328 image, with its heat
map, against the goal of 0.3 s.
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np

from mammoreader.engines.breast_view import breast_view
from mammoreader.engines.classify.classifier import open_classifier
from mammoreader.engines.runtime import TorchPredictor
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.phantom import phantom
from mammoreader.parallel import in_parallel
from mammoreader.workflows.classify.scoring import classify_image, classify_images
from tests.benchmarks.timing import median_seconds, print_ratio

COUNT, BATCH = 16, 8


def main():
    rng = np.random.default_rng(0)
    pictures = [(phantom(rng, 512) * 255).astype(np.uint8) for _ in range(COUNT)]
    classifier = open_classifier(threads=1)
    eager = TorchPredictor(classifier.network())

    def run_eager(views):
        inputs = np.stack([classifier.method.inputs(view, classifier.settings) for view in views])
        return [eager(inputs[start : start + BATCH]) for start in range(0, COUNT, BATCH)]

    views = [breast_view(picture) for picture in pictures]
    times = median_seconds(
        lambda: list(in_parallel(classifier.outputs, views)), lambda: run_eager(views), repeats=3
    )
    print_ratio(f"classifier, network on {COUNT} images", *times, goal=3)

    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.png" for number in range(COUNT)]
        for path, picture in zip(paths, pictures, strict=True):
            cv2.imwrite(str(path), picture)
        assert all(row.score is not None for row in classify_images(folder))
        times = median_seconds(
            lambda: classify_images(folder),
            lambda: run_eager([breast_view(display_bytes(load(path))) for path in paths]),
            repeats=3,
        )
    print_ratio(f"classifier, {COUNT} files to scores", *times, goal=3)

    large = Mammogram.from_display(cv2.resize(pictures[0].astype(np.uint16) * 257, (3328, 4096)))
    assert classify_image(large).score is not None
    (seconds,) = median_seconds(lambda: classify_image(large))
    print(f"classifier, one full-size image after decoding: {seconds:.3f} s (goal 0.3 s)")


if __name__ == "__main__":
    main()
