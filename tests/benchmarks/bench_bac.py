"""Arterial calcification, from a 4096 x 3328 file (0.07 mm, uncompressed) to its measurements.

The baseline is the same network in eager float32 torch on 512-pixel tiles that overlap by half, as
is usual, over the whole stored image. A second baseline gives eager torch every other saving: the
same resampling and cropping, and no tiles. Peak memory is that of a fresh `bac run` process.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from pydicom import uid

from mammoreader.engines.bac.contrast import local_contrast
from mammoreader.engines.bac.finding import find_bac, measure_bac
from mammoreader.engines.bac.model import BacModel, load_model, network_of
from mammoreader.engines.bac.probability import sigmoid
from mammoreader.engines.runtime import TorchPredictor
from mammoreader.imaging.display import display_values
from mammoreader.imaging.loading import load
from tests.benchmarks.full_size_images import full_size_pixels, write_full_size
from tests.benchmarks.timing import median_seconds, print_ratio

TILE, STRIDE = 512, 256
SPACING = (0.07, 0.07)


def eager_tiles(path, predict):
    contrast = local_contrast(display_values(load(path)))
    total, votes = np.zeros((2, *np.array(contrast.shape) // 2), np.float32)
    for top in range(0, contrast.shape[0] - TILE + 1, STRIDE):
        for left in range(0, contrast.shape[1] - TILE + 1, STRIDE):
            (logits,) = predict(contrast[None, None, top : top + TILE, left : left + TILE])
            place = np.s_[top // 2 : (top + TILE) // 2, left // 2 : (left + TILE) // 2]
            total[place] += sigmoid(logits[0, 0])
            votes[place] += 1
    return measure_bac((total > votes / 2).repeat(2, axis=0).repeat(2, axis=1), SPACING)


def eager_whole(path, model):
    return measure_bac(model.segment(display_values(load(path)), SPACING)[0], SPACING)


def command_line(path, out):
    """In a process of its own, so that this one's torch is not counted as its memory."""
    launcher = "from tests.benchmarks.bench_bac import launch; launch()"
    subprocess.run([sys.executable, "-c", launcher, path, out], check=True)


def launch():
    start = time.perf_counter()
    words = ["-m", "mammoreader", "bac", "run", sys.argv[1], "--out", sys.argv[2]]
    subprocess.run([sys.executable, *words], check=True, capture_output=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    seconds = time.perf_counter() - start
    print(f"bac run, one image, start-up included: {seconds:.2f} s, {peak:.2f} GB (limit 1.5)")


def main():
    folder = load_model().folder
    eager = BacModel(folder, TorchPredictor(network_of(folder)))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "in", "image.dcm")
        write_full_size(path, full_size_pixels(), uid.ExplicitVRLittleEndian)
        ours, tiles, whole = median_seconds(
            lambda: find_bac(path),
            lambda: eager_tiles(path, eager.predict),
            lambda: eager_whole(path, eager),
            repeats=3,
        )
        print_ratio("Calcification, against eager torch on tiles", ours, tiles, 15)
        print(f"Eager torch with the same crop and no tiles: {whole:.2f} s, {whole / ours:.1f}x")
        command_line(path, Path(scratch, "out"))


if __name__ == "__main__":
    main()
