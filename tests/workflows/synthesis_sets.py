"""Small image sets and generators for the synthesis tests."""

import csv

import numpy as np
from PIL import Image

from mammoreader.imaging.phantom import phantom


def phantoms(seed, count, size=256):
    rng = np.random.default_rng(seed)
    return [np.rint(phantom(rng, size) * 255).astype(np.uint8) for _ in range(count)]


def write_images(folder, images):
    folder.mkdir(parents=True)
    for number, image in enumerate(images):
        Image.fromarray(image).save(folder / f"{number:03d}.png", compress_level=1)
    return folder


def write_labelled(folder, images, held_out=0):
    """One image a patient, classes in turn; the last `held_out` are test images."""
    write_images(folder, images)
    with (folder / "labels.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", "patient_id", "class", "view", "split"])
        for n in range(len(images)):
            split = "test" if n >= len(images) - held_out else "train"
            table.writerow([f"{n:03d}.png", f"p{n}", ("normal", "benign")[n % 2], "MLO", split])
    return folder


def rows_of(folder):
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def pixels_of(path):
    with Image.open(path) as image:
        return np.asarray(image)
