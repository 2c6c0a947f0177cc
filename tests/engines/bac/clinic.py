"""Small exams, and a stand-in for the model that marks whatever is painted on them."""

from dataclasses import replace
from zlib import crc32

import numpy as np

from mammoreader.collection.reading import browse_collection
from mammoreader.engines.bac.finding import measure_bac, usable_spacing
from mammoreader.worklist.review import Review
from mammoreader.worklist.worklist import Worklist
from tests.engines.bac.scenes import write_view
from tests.imaging.dicom_samples import breast

VIEWS = ("RCC", "LCC", "RMLO", "LMLO")
ARTERY, DOUBT = 4095, 3890


def use_own_folder(monkeypatch, folder):
    """The converted networks stay where they are."""
    monkeypatch.setattr("mammoreader.engines.bac.corrections.user_data_folder", lambda: folder)


def use_painted_model(monkeypatch):
    calls = []

    def find(mammogram, model=None):
        spacing = usable_spacing(mammogram)
        calls.append(mammogram)
        chances = np.zeros((8, 8), np.float32)
        found = measure_bac(mammogram.pixels == ARTERY, spacing, chances)
        return replace(found, doubtful=mammogram.pixels == DOUBT)

    monkeypatch.setattr("mammoreader.worklist.measuring.find_bac", find)
    return calls


def painted(seed, arteries=(), doubts=()):
    """At 0.2 mm. Each area, in mm², is a ribbon 2 mm wide; a pair of areas is one with a gap."""
    pixels = breast(800, 800)
    pixels[pixels > 0] = np.random.default_rng(seed).integers(1900, 2100, (pixels > 0).sum())
    ribbons = [(it, ARTERY) for it in arteries] + [(it, DOUBT) for it in doubts]
    for number, (areas, value) in enumerate(ribbons):
        left, top = 20, 300 + 90 * number
        for area in np.atleast_1d(areas):
            length = round(area / 0.4)
            pixels[top : top + 10, left : left + length] = value
            left += length + 10
    return pixels / 4095


def write_exam(
    folder, patient="P1", date="20260105", views=VIEWS, doubts=None, header=None, **areas
):
    """Such as `write_exam(folder, RCC=[40])`."""
    study = crc32(f"{patient} {date}".encode())
    facts = {
        "PatientID": patient,
        "PatientName": f"Doe^{patient}",
        "PatientBirthDate": "19600203",
        "StudyDate": date,
        "StudyInstanceUID": f"1.2.826.0.1.3680043.8.498.{study}",
        "ImagerPixelSpacing": [0.2, 0.2],
    }
    for name in views:
        seed = study + VIEWS.index(name)
        display = painted(seed, areas.get(name, ()), (doubts or {}).get(name, ()))
        write_view(folder / f"{name}.dcm", display, name[0], name[1:], **facts | (header or {}))
    return folder


def reviewed(folder, number=0, **options):
    worklist = Worklist(**options)
    worklist.take(browse_collection(folder))
    for exam in worklist.exams:
        worklist.measure(exam)
    return Review(worklist, worklist.exams[number])
