"""Sampling against plain eager torch, on the shipped weights.

Both sides draw the same random inputs and end with 8-bit images in memory. Torch runs the network
in float32 under inference mode, at whichever batch size is fastest for it here, and in the faster
of its two equivalent forms (the one for training and the one for sampling).
The last line times `synth sample --count 600` as a user runs it, PNG files included.
"""

import subprocess
import sys
import tempfile
import time

import numpy as np
import torch

from mammoreader.engines.synthesis.model import open_generator, to_bytes
from tests.benchmarks.timing import median_seconds, print_ratio

COUNT = 48
WAYS = [(batch, training) for batch in (1, 8) for training in (True, False)]


def main():
    generator = open_generator()
    network = generator.network()

    def eager(batch, training):
        network.train(training)
        for start in range(0, COUNT, batch):
            indices = range(start, start + batch)
            inputs = [generator.inputs(0, index, generator.conditions)[1] for index in indices]
            tensors = [torch.from_numpy(np.concatenate(x)) for x in zip(*inputs, strict=True)]
            with torch.inference_mode():
                to_bytes(network(*tensors).numpy())

    ours, *baselines = median_seconds(
        lambda: list(generator.samples(COUNT, 0)),
        *(lambda way=way: eager(*way) for way in WAYS),
        repeats=3,
    )
    best, _ = WAYS[int(np.argmin(baselines))]
    print_ratio(f"{COUNT} samples, torch at its best batch size ({best})", ours, min(baselines), 2)

    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "mammoreader", "synth", "sample", folder, "--count", "600"]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        print(f"synth sample --count 600: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
