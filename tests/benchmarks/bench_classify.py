"""The shipped malignancy model against plain eager torch.

The baseline runs the same network in single precision under `inference_mode`, on every core. The
network is timed alone on 16 prepared images, as this processor runs it and then held to single
precision. Whole jobs are timed on 16 phantom PNG files, where the baseline decodes and crops each
with our own code, one after another, and is spared the test for unfamiliar input. Last come four
decoded 4096 x 3328 views, with their regions and heat maps.
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np

from mammoreader.engines.breast_view import breast_view
from mammoreader.engines.classify.classifier import open_classifier
from mammoreader.engines.classify.region_canvas import DETAIL
from mammoreader.engines.runtime import TorchPredictor, load_predictor
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.phantom import phantom
from mammoreader.parallel import in_parallel
from mammoreader.workflows.classify.scoring import classify_image, classify_images
from tests.benchmarks.timing import median_seconds, print_ratio

COUNT = 16


def main():
    rng = np.random.default_rng(0)
    pictures = [(phantom(rng, DETAIL) * 255).astype(np.uint8) for _ in range(COUNT)]
    classifier = open_classifier(threads=1)
    eager = TorchPredictor(classifier.network())

    def inputs_of(view):
        return classifier.method.inputs(view, classifier.settings)[None]

    def run_eager(views):
        return [eager(inputs_of(view)) for view in views]

    views = [breast_view(picture, DETAIL) for picture in pictures]
    times = median_seconds(
        lambda: list(in_parallel(classifier.outputs, views)), lambda: run_eager(views), repeats=3
    )
    print_ratio(f"classifier, network on {COUNT} images", *times, goal=3)
    shapes = [inputs_of(views[0]).shape]
    exact = load_predictor("benchmark", classifier.network, shapes, exact=True, threads=1)
    times = median_seconds(
        lambda: list(in_parallel(lambda view: exact(inputs_of(view)), views)),
        lambda: run_eager(views),
        repeats=3,
    )
    print_ratio("classifier, the same without bfloat16", *times, goal=3)

    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.png" for number in range(COUNT)]
        for path, picture in zip(paths, pictures, strict=True):
            cv2.imwrite(str(path), picture)
        assert all(row.score is not None for row in classify_images(folder))
        times = median_seconds(
            lambda: classify_images(folder),
            lambda: run_eager([breast_view(display_bytes(load(path)), DETAIL) for path in paths]),
            repeats=3,
        )
    print_ratio(f"classifier, {COUNT} files to scores", *times, goal=3)

    large = Mammogram.from_display(cv2.resize(pictures[0].astype(np.uint16) * 257, (3328, 4096)))
    assert classify_image(large).score is not None
    (seconds,) = median_seconds(lambda: [classify_image(large) for _ in range(4)])
    print(f"classifier, four full-size views after decoding: {seconds:.3f} s (goal 1.5 s)")


if __name__ == "__main__":
    main()
