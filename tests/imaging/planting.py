"""Reading the public images, and planting cues in pictures."""

import cv2
import numpy as np

from mammoreader.cases.audit.inputs import AuditImage, thumbnail
from mammoreader.imaging.harmonise import DEFAULT, framing, render
from mammoreader.imaging.phantom import phantom
from tests.picture_files import imread


def read(path):
    return imread(path, cv2.IMREAD_GRAYSCALE) / np.float32(255)


def image_files(folder):
    found = (path for path in folder.rglob("*") if path.suffix in (".png", ".jpg"))
    return sorted(path for path in found if "masks" not in path.parts)


def phantoms(count, size=256, first_seed=0):
    return [phantom(np.random.default_rng(first_seed + seed), size) for seed in range(count)]


def grainy(count, size):
    """Phantoms with a film's grain, in whole grey levels."""
    grain = np.random.default_rng(0).normal(0, 1.2, (count, size, size))
    pictures = 255 * np.array(phantoms(count, size))
    return np.rint(pictures + grain * (pictures > 8)).clip(0, 255).astype(np.float32) / 255


def with_lines(display, ink):
    """One row and one column, brighter or darker by this much within the breast."""
    lines = np.zeros(display.shape, bool)
    lines[len(display) // 2] = lines[:, len(display) // 6] = True
    return np.clip(display + np.float32(ink) * (lines & (display > 0.05)), 0, 1)


def harmonised(name, display, arm="real", options=DEFAULT, size=256):
    framed = framing(display, options)
    shown = render(framed, size, options)
    return AuditImage(name, arm, shown, thumbnail(display), size / framed.side_at(size))


def lettering(shape, x, y, words="JANE DOE"):
    """A mask of text whose lower left corner is at these shares of the width and height."""
    canvas = np.zeros(shape, np.uint8)
    scale = max(shape) / 640
    corner = (int(x * shape[1]), int(y * shape[0]))
    cv2.putText(canvas, words, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, 255, round(2.4 * scale))
    return canvas > 127


def overwritten(picture, letters, ink):
    return np.where(letters, ink, picture).astype(picture.dtype)


def with_text(picture, x, y):
    white = np.iinfo(picture.dtype).max if picture.dtype.kind in "ui" else 1
    return overwritten(picture, lettering(picture.shape, x, y), white)


def with_part_of(image, source, rng, share=0.25):
    """With a disc of this share of its breast taken from another: moved, scaled, maybe mirrored."""

    def centre(picture, radius):
        depth = cv2.distanceTransform(np.pad(picture > 10, 1).view(np.uint8), cv2.DIST_L2, 5)
        places = np.argwhere(depth[1:-1, 1:-1] >= min(radius, 0.9 * depth.max()))
        return places[rng.integers(len(places))][::-1].astype(float)

    radius = np.sqrt(share * np.count_nonzero(image > 10) / np.pi)
    zoom = 1.1 ** rng.uniform(-1, 1)
    linear = np.diag([rng.choice([-zoom, zoom]), zoom])
    target, origin = centre(image, radius), centre(source, radius / zoom)
    matrix = np.column_stack([linear, target + rng.random(2) - linear @ origin])
    moved = cv2.warpAffine(source, matrix, image.shape, flags=cv2.INTER_CUBIC).astype(np.float32)
    disc = cv2.circle(np.zeros(image.shape, np.float32), target.astype(int), int(radius), 1, -1)
    moved += np.average(image - moved, weights=disc)
    blend = cv2.GaussianBlur(disc, (0, 0), len(image) / 128)
    return np.rint(blend * moved + (1 - blend) * image).clip(0, 255).astype(np.uint8)
