"""Listing 10,000 and 100,000 DICOM files, and drawing a sample. Linear growth is a ratio of 10.

Each woman has two four-view exams. The baseline is pydicom reading the same headers, and no more.
"""

import io
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pydicom

from mammoreader import read_collection, survey_study
from tests.imaging.dicom_samples import dicom

VIEWS = (("L", "CC"), ("L", "MLO"), ("R", "CC"), ("R", "MLO"))
HER = b"1000001"
SAMPLE = {"sample": {"malignant": 40, "normal": 80}, "match_by": ["age"], "include": ["views = 4"]}


def template(year, number, side, view):
    dataset = dicom(
        np.zeros((4, 4), np.uint8),
        PatientID=HER.decode(),
        StudyDate=f"{year}0110",
        StudyInstanceUID=f"1.{HER.decode()}.{year}",
        SeriesInstanceUID=f"1.{HER.decode()}.{year}.{number}",
        SOPInstanceUID=f"1.{HER.decode()}.{year}.{number}.1",
        ImageLaterality=side,
        ViewPosition=view,
    )
    dataset.save_as(encoded := io.BytesIO(), enforce_file_format=True)
    return encoded.getvalue()


def fill(folder, files):
    templates = [template(year, n, *each) for year in (2021, 2023) for n, each in enumerate(VIEWS)]
    rows = ["patient,truth,age"]
    for number in range(files // len(templates)):
        her = str(int(HER) + number)
        (folder / her).mkdir(parents=True)
        for index, encoded in enumerate(templates):
            (folder / her / f"{index}.dcm").write_bytes(encoded.replace(HER, her.encode()))
        rows.append(f"{her},{'normal' if number % 7 else 'malignant'},{50 + number % 20}")
    (folder / "cases.csv").write_text("\n".join(rows))


def headers_alone(folder):
    for path in folder.glob("*/*.dcm"):
        header = pydicom.dcmread(path, stop_before_pixels=True)
        assert header.PatientID and header.StudyInstanceUID and header.ViewPosition


def timed(action):
    start = time.process_time()
    result = action()
    return time.process_time() - start, result


def measure(folder, files):
    fill(folder, files)
    cases = {"source": str(folder), "positive": ["malignant"], **SAMPLE}
    time.sleep(3)  # The headers of files just written are not kept for the second listing.
    listing, collection = timed(lambda: read_collection(folder))
    assert (collection.account.images, collection.account.exams) == (files, files // 4)
    del collection
    drawing, survey = timed(lambda: survey_study({"template": "diagnostic", "cases": cases}))
    assert survey.cases == 120
    baseline, _ = timed(lambda: headers_alone(folder))
    print(
        f"{files:,} files, in CPU seconds: listed in {listing:.1f}, again and sampled in "
        f"{drawing:.1f}; pydicom's headers alone {baseline:.1f}",
        flush=True,
    )
    return listing


if __name__ == "__main__":
    most = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (measure(Path(scratch, str(files)), files) for files in (most // 10, most))
    print(f"ten times the files take {large / small:.1f} times as long (goal: about 10)")
