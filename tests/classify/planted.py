"""Small phantom breasts, with a bright mass planted in the malignant ones."""

import cv2
import numpy as np

from mammoreader.imaging.phantom import phantom
from mammoreader.tables.writing import write_csv
from tests.picture_files import imwrite

SIZE = 128


def breast(seed, with_mass):
    """An 8-bit image with its chest wall at the left, and the mask of its mass."""
    rng = np.random.default_rng(seed)
    image = phantom(rng, SIZE, "CC") * 0.6
    mask = np.zeros((SIZE, SIZE), np.uint8)
    if with_mass:
        cv2.circle(mask, (int(rng.integers(20, 30)), int(rng.integers(48, 80))), 9, 255, -1)
        image = np.maximum(image, cv2.GaussianBlur(mask, (0, 0), 1) / 255)
    return np.rint(image * 255).astype(np.uint8), mask


def write_set(folder, patients):
    """One image a patient, every second one malignant, with masks and a labels.csv."""
    (folder / "masks").mkdir(parents=True)
    rows = []
    for number in range(patients):
        image, mask = breast(number, with_mass=number % 2)
        name = f"image{number}.png"
        imwrite(folder / name, image)
        imwrite(folder / "masks" / name, mask)
        rows.append((name, ("normal", "malignant")[number % 2], f"p{number}", f"masks/{name}"))
    write_csv(folder / "labels.csv", ("file", "class", "patient_id", "mask_file"), rows)
    return folder
