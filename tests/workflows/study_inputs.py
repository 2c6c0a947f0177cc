"""Folders and tables as a coordinator brings them, made of phantoms."""

from functools import cache

import numpy as np
from PIL import Image

from mammoreader.imaging.phantom import phantom

SIDE = 192


@cache
def picture(index):
    return np.rint(phantom(np.random.default_rng(index), SIDE) * 255).astype(np.uint8)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def folder_of(folder, indices, suffix=".png"):
    for index in indices:
        save(folder / f"film{index}{suffix}", picture(index))
    return folder


def case_table(folder, patients=6):
    """Both breasts' CC views. Odd patients have a left cancer: of radius 12 at (40, 96)."""
    lines = ["file,patient,side,view,truth,x,y,radius,findings,score,age"]
    found = np.zeros_like(picture(0))
    found[90:102, 34:46] = 255
    save(folder / "found.png", found)
    for patient in range(patients):
        for side in "LR":
            pixels = picture(2 * patient + (side == "R"))
            save(folder / f"{patient}{side}.png", pixels if side == "L" else pixels[:, ::-1].copy())
            ill = patient % 2 and side == "L"
            rest = "Malignant,40,96,12,found.png,0.9" if ill else "normal,,,,,0.1"
            lines.append(f"{patient}{side}.png,woman {patient},{side},CC,{rest},{50 + patient}")
    (folder / "cases.csv").write_text("\n".join(lines))
    return folder / "cases.csv"
