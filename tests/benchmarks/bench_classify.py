"""The shipped malignancy model against plain eager torch.

The baseline runs the same network in single precision under `inference_mode`, on every core. The
network is timed alone on 8 prepared images, with bfloat16 switched off; then whole jobs are timed
on 8 phantom PNG files, where the baseline decodes and crops each with our own code, and is spared
the regions and the test for unfamiliar input. Last comes an exam of four decoded 4096 x 3328 views,
with regions and heat maps, as the viewer's panel runs it.
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np

from mammoreader.engines.breast_view import breast_view
from mammoreader.engines.classify.classifier import open_classifier
from mammoreader.engines.runtime import TorchPredictor, make_predictor
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.phantom import phantom
from mammoreader.workflows.classify.scoring import classify_images
from tests.benchmarks.timing import median_seconds, print_ratio

COUNT = 8


def main():
    rng = np.random.default_rng(0)
    pictures = [(phantom(rng, 800) * 255).astype(np.uint8) for _ in range(COUNT)]
    classifier = open_classifier()
    method = classifier.method

    def canvas(picture):
        return method.inputs(breast_view(picture, method.detail), classifier.settings)[None]

    canvases = [canvas(picture) for picture in pictures]
    eager = TorchPredictor(classifier.network())
    ours = make_predictor(method.quickened(classifier.network()), [canvases[0].shape], exact=True)
    times = median_seconds(
        lambda: list(map(ours, canvases)), lambda: list(map(eager, canvases)), repeats=3
    )
    print_ratio(f"classifier, network on {COUNT} images without bfloat16", *times, goal=3)

    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.png" for number in range(COUNT)]
        for path, picture in zip(paths, pictures, strict=True):
            cv2.imwrite(str(path), picture)
        assert all(row.score is not None for row in classify_images(folder))
        times = median_seconds(
            lambda: classify_images(folder),
            lambda: [eager(canvas(display_bytes(load(path)))) for path in paths],
            repeats=3,
        )
    print_ratio(f"classifier, {COUNT} files to scores", *times, goal=3)

    exam = [
        Mammogram.from_display(cv2.resize(picture.astype(np.uint16) * 257, (3328, 4096)))
        for picture in pictures[:4]
    ]
    assert all(classifier.examine(view).score is not None for view in exam)
    (seconds,) = median_seconds(lambda: [classifier.examine(view) for view in exam])
    print(f"classifier, a four-view exam after decoding: {seconds:.2f} s (goal 1.5 s)")


if __name__ == "__main__":
    main()
