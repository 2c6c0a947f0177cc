"""Folders and tables as a coordinator brings them, made of phantoms."""

from functools import cache

import numpy as np
from PIL import Image

from mammoreader import create_study
from mammoreader.imaging.phantom import phantom
from tests.imaging.dicom_samples import write_dicom
from tests.imaging.planting import lettering, overwritten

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


def scribbled():
    """One digit repeated, as a row of calcifications can read: not surely text."""
    return overwritten(picture(1), lettering((SIDE, SIDE), 0.1, 0.5, "8888"), 255)


def queued_study(folder, **cases):
    """Its text queue holds one place that may be text, and one file that declares some."""
    write_dicom(folder / "declared.dcm", picture(0).astype(np.uint16), BurnedInAnnotation="YES")
    save(folder / "scribbled.png", scribbled())
    save(folder / "clean.png", picture(2))
    rows = ["file,patient,truth", "declared.dcm,a,1", "scribbled.png,b,0", "clean.png,c,0"]
    (folder / "cases.csv").write_text("\n".join(rows))
    protocol = {"template": "diagnostic", "cases": {"source": str(folder / "cases.csv"), **cases}}
    return create_study(folder / "study.mrstudy", protocol, readers="a", seed=1)
