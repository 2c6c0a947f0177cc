"""What a model folder gives through the Python API, in a form that any release can be asked for."""

import json

import cv2
import numpy as np
from safetensors.numpy import load_file, save_file

import mammoreader
from tests.picture_files import imread


def restore_weights(folder):
    """A large network's matrices are too many to keep, so they were drawn from a seed.

    The release hashed them for the card, which therefore checks that these are the same.
    """
    arrays, rng = load_file(folder / "vectors.safetensors"), np.random.RandomState(0)
    for name, (shape, spread) in json.loads((folder / "matrices.json").read_text("utf-8")).items():
        arrays[name] = (rng.randint(-2, 3, shape) * spread).astype(np.float16)
    save_file(arrays, folder / "weights.safetensors")


def score(model, images, scratch):
    return [mammoreader.classify_image(images / "breast.png", model, unproven=True).score]


def calcification(model, images, scratch):
    found = mammoreader.find_bac(images / "calcified.png", spacing_mm=0.2, model=model)
    return [found.burden.area_mm2, found.burden.length_mm, found.burden.grade]


def sample(model, images, scratch):
    (file,) = mammoreader.sample_images(scratch, 1, seed=3, model=model)
    picture = imread(file, cv2.IMREAD_GRAYSCALE)
    return picture[:: len(picture) // 8, :: len(picture) // 8].ravel().tolist()
