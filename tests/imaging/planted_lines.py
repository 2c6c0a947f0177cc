"""Lines of text of many kinds, planted over the breast in real films."""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mammoreader.imaging.breast import (
    distance_from,
    extent,
    find_breast,
    from_left,
    shrink,
    to_left,
)

MATPLOTLIB_FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
# The fonts that matplotlib lacks are in Debian's fonts-urw-base35.
FONTS = {
    "train": (
        *("DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf", "DejaVuSerif.ttf"),
        *("DejaVuSerif-Italic.ttf", "NimbusSans-Regular.otf", "NimbusRoman-Regular.otf"),
    ),
    "test": (
        *("STIXGeneral.ttf", "STIXGeneralBolIta.ttf", "cmss10.ttf", "cmtt10.ttf"),
        *("URWGothic-Book.otf", "URWBookman-Demi.otf", "P052-Roman.otf", "C059-Italic.otf"),
        "NimbusMonoPS-Bold.otf",
    ),
}
NAMES = {
    "train": ("LEE", "ANN", "WU", "LI", "KIM", "JO", "SMITH", "MARGARET", "OKAFOR", "ILIC", "EVA"),
    "test": ("NG", "AMY", "ITO", "MAI", "ROY", "ZOE", "GARCIA", "WILHELMINA", "HILL", "NOWAK"),
}
FAINTEST = 15 / 255
INKS = ("white", "dark", "faint")
PLACES = ("muscle", "dense", "anywhere")
WORDS = ("name", "one word", "date", "number")
TURNS = ("level", "level", "level", "slanting", "slanting", "upright", "mirrored")


@dataclass(frozen=True)
class Line:
    """`letters` is the mask of the ink. `kinds` has the ink, the place, the words and the turn."""

    letters: np.ndarray
    kinds: tuple[str, ...]
    height: int


def labelled(folder, split):
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if split in (row["split"], "all")]


def ink_of(words, font, height, angle=0.0):
    """The share of each pixel that is inked. Capitals are `height` pixels high."""
    font = MATPLOTLIB_FONTS / font if (MATPLOTLIB_FONTS / font).exists() else font
    _, top, _, bottom = ImageFont.truetype(font, 100).getbbox("H")
    face = ImageFont.truetype(font, 100 * height / (bottom - top))
    left, top, right, bottom = face.getbbox(words)
    sheet = Image.new("L", (int(right - left) + 4, int(bottom - top) + 4))
    ImageDraw.Draw(sheet).text((2 - left, 2 - top), words, 255, face)
    return np.asarray(sheet.rotate(angle, Image.BICUBIC, expand=True)) / np.float32(255)


def placed(ink, shape, x, y):
    """The ink on a sheet of this shape, centred as near to (x, y) as the edges allow."""
    sheet, ink = np.zeros(shape, np.float32), ink[: shape[0], : shape[1]]
    top = int(np.clip(y - ink.shape[0] // 2, 0, shape[0] - ink.shape[0]))
    left = int(np.clip(x - ink.shape[1] // 2, 0, shape[1] - ink.shape[1]))
    sheet[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
    return sheet


def plant(display, rng, split, breast=None):
    """The film with one random line over its breast, in 8 bits, and that line."""
    kinds = tuple(str(rng.choice(each)) for each in (INKS, PLACES, WORDS, TURNS))
    ink_kind, place, words, turn = kinds
    # From barely legible to a thirtieth of the film; no smaller than 12 on a full-size view.
    least, most = max(9, min(12, max(display.shape) // 150)), max(12, max(display.shape) / 30)
    height = round(np.exp(rng.uniform(np.log(least), np.log(most))))
    angles = {"slanting": rng.uniform(8, 60), "upright": 90}
    angle = angles.get(turn, 0) * rng.choice([-1, 1])
    ink = ink_of(_words(words, rng, split), str(rng.choice(FONTS[split])), height, angle)
    spot = _spot(display, breast or find_breast(display), place, rng)
    cover = placed(ink[:, ::-1] if turn == "mirrored" else ink, display.shape, *spot)
    written = _inked(display, cover, ink_kind, rng)
    # Black ink leaves no trace where a line runs out into the air.
    letters = (cover > 0.3) & (np.abs(written - display) > 0.015)
    return written, Line(letters, kinds, height)


def _inked(display, cover, kind, rng):
    """Ink differs from the tissue by at least three times its grain, or nobody could read it."""
    top, bottom, left, right = extent(cover > 0.3)
    patch, inked = display[top:bottom, left:right], cover[top:bottom, left:right] > 0.3
    grain = float((patch - cv2.GaussianBlur(patch, (0, 0), 3))[inked].std())
    under, least = float(np.median(patch[inked])), max(FAINTEST, 3 * grain)
    lighter = {"white": True, "dark": False}.get(kind, rng.random() < 0.5)
    if (1 - under if lighter else under) < least:
        lighter = under < 0.5
    colour = float(lighter)
    if kind == "faint":
        colour = display + least * rng.uniform(1, 2) * (1 if lighter else -1)
    written = np.clip(display + cover * (colour - display), 0, 1)
    return np.asarray(np.rint(written * 255) / 255, np.float32)


def _words(kind, rng, split):
    family, given = rng.choice(NAMES[split], 2, replace=False)
    day, month, year = rng.integers(1, 29), rng.integers(1, 13), rng.integers(1930, 2025)
    spellings = {
        "name": (f"{family}, {given}", f"{given} {family}".title(), f"{family}^{given}"),
        "one word": (family.ljust(3, "A"), f"{given[0]}. {family.title()}"),
        "date": (f"{day:02}/{month:02}/{year}", f"{year}-{month:02}-{day:02}", f"{day}.{month}.71"),
        "number": (f"ID {rng.integers(10**6):06}", f"{rng.integers(10**8):08}"),
    }
    return str(rng.choice(spellings[kind]))


def _spot(display, breast, place, rng):
    """The muscle is taken to be the upper corner by the chest wall."""
    allowed = distance_from(~np.pad(breast.mask, 1))[1:-1, 1:-1] > 4
    if place == "dense":
        smooth = cv2.GaussianBlur(shrink(display), (0, 0), 2)
        allowed &= smooth >= np.percentile(smooth[allowed], 85)
    elif place == "muscle":
        turned = to_left(allowed, breast.chest_wall)
        rows, columns = np.indices(turned.shape)
        corner = 2 * columns + rows
        allowed = from_left(
            turned & (corner <= np.percentile(corner[turned], 15)), breast.chest_wall
        )
    row, column = rng.choice(np.argwhere(allowed))
    return np.array([column, row]) * max(display.shape) / max(breast.mask.shape)
