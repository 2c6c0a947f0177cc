"""How often the copy check finds a part of a training image in another breast, and errs.

The known images are all those of `train` patients in four public sets, harmonised at their own
size up to 1024. Each `test` image is searched as it is, for false alarms. It is searched again
with a disc of a quarter of its area replaced by tissue from a random known image of its set: from
a random place, rescaled by up to 10% either way, and mirrored in half the trials.
"""

import csv
import time

import cv2
import numpy as np

from mammoreader.engines.part_prints import PART_COPY, PartIndex, part_prints
from mammoreader.imaging.harmonise import harmonise
from tests.conftest import SHARED_DATA
from tests.imaging.planting import read, with_part_of

SETS = ("mini-mias", "cbis-ddsm-mass-800", "cdd-cesm-fullres", "cdd-cesm-malignant-512")


def frames(name, split):
    with (SHARED_DATA / name / "labels.csv").open() as stream:
        files = [row["file"] for row in csv.DictReader(stream) if row["split"] == split]
    for file in files:
        display = read(SHARED_DATA / name / file)
        shown = harmonise(display, min(1024, max(display.shape)))
        yield cv2.resize(shown, (384, 384), interpolation=cv2.INTER_AREA)


def report(known, others):
    """Both are lists of frames by set."""
    prints = part_prints([frame for each in known.values() for frame in each])
    start = time.process_time()
    index = PartIndex(prints)
    print(f"{len(prints)} prints, {prints.nbytes / 1e6:.2f} MB; ", end="")
    print(f"indexed in {time.process_time() - start:.2f} s")
    rng = np.random.default_rng(0)
    for name, own in others.items():
        start = time.process_time()
        plain = np.array([index.closest(frame).likeness for frame in own])
        each = (time.process_time() - start) / len(own)
        sources = [known[name][n] for n in rng.integers(len(known[name]), size=len(own))]
        pasted = [with_part_of(*pair, rng) for pair in zip(own, sources, strict=True)]
        hits = sum(index.closest(frame).likeness >= PART_COPY for frame in pasted)
        print(
            f"{name}: of {len(own)}, {hits} found and {(plain >= PART_COPY).sum()} false alarms; "
            f"greatest chance likeness {plain.max():.2f}; {1000 * each:.0f} ms an image"
        )


def main():
    report(*({name: list(frames(name, split)) for name in SETS} for split in ("train", "test")))


if __name__ == "__main__":
    main()
