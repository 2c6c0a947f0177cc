"""Sampling against plain eager torch, on the shipped weights.

Both sides draw the same sketches and end with 8-bit images in memory. Torch runs the network in
float32 under inference mode, in the faster of its two equivalent forms (the one for training and
the one for sampling). Breasts differ in width, so neither side can batch them.
The last line times `synth sample` as a user runs it, PNG files included.
"""

import subprocess
import sys
import tempfile
import time

import torch

from mammoreader.engines.synthesis.model import open_generator, squared
from tests.benchmarks.timing import median_seconds, print_ratio

COUNT = 12


def main():
    generator = open_generator()
    network = generator.network()

    def eager(training):
        network.train(training)
        for index in range(COUNT):
            _, order = generator.order(0, index, generator.conditions)
            with torch.inference_mode():
                squared(network(*map(torch.from_numpy, order.inputs)).numpy()[0, 0])

    ours, *baselines = median_seconds(
        lambda: list(generator.samples(COUNT, 0)),
        lambda: eager(True),
        lambda: eager(False),
        repeats=3,
    )
    print_ratio(f"{COUNT} samples", ours, min(baselines), 2)

    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "mammoreader", "synth", "sample", folder, "--count", "40"]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        print(f"synth sample --count 40: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
