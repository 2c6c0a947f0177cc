"""Sets of images as hospitals and archives hand them over."""

from functools import cache
from itertools import count

import numpy as np
from pydicom import uid

from mammoreader.imaging.phantom import phantom
from tests.imaging.dicom_samples import item, write_dicom
from tests.workflows.study_inputs import save

SIDE = 96
VIEWS = ("L CC", "L MLO", "R CC", "R MLO")
SPOT = "399055006"
_numbers = count()


@cache
def _phantom(index):
    return np.rint(phantom(np.random.default_rng(index), SIDE) * 250).astype(np.uint8)


def film():
    """No two are the same."""
    number = next(_numbers)
    pixels = _phantom(number % 40).copy()
    pixels[SIDE // 2, :4] = list(number.to_bytes(4))
    return pixels


def blob(labels=(255,), side=SIDE):
    mask = np.zeros((side, side), np.uint8)
    for number, label in enumerate(labels):
        mask[30 + 12 * number : 42 + 12 * number, 10:22] = label
    return mask


def pictures(folder, *names):
    return [save(folder / f"{name}.png", film()) for name in names]


def view(path, label, modifier=None, **header):
    side, position = label.split()
    if modifier:
        code = item(CodeValue="399162004", ViewModifierCodeSequence=[item(CodeValue=modifier)])
        header["ViewCodeSequence"] = [code]
    return write_dicom(path, film(), ImageLaterality=side, ViewPosition=position, **header)


def exam(folder, patient, day="20230110", views=VIEWS, **header):
    header = {
        "PatientID": patient,
        "StudyDate": day,
        "StudyInstanceUID": uid.generate_uid(),
    } | header
    return [view(folder / f"{each.replace(' ', '')}_{day}.dcm", each, **header) for each in views]


def table(folder, *lines, name="labels.csv"):
    (folder / name).write_text("\n".join(lines))
    return folder / name


def cbis_download(folder, patients=("P_00001", "P_00002")):
    """As the archive's retriever writes it: every file is a study and a patient of its own."""
    rows = ["patient_id,breast_density,pathology,image file path,ROI mask file path"]
    for patient in patients:
        for position in ("CC", "MLO"):
            case = f"Mass-Training_{patient}_LEFT_{position}"
            for name, series, number, pixels in (
                (case, "full mammogram images", 1, film()),
                (f"{case}_1", "ROI mask images", 1, film()[30:60, 5:35]),
                (f"{case}_1", "ROI mask images", 2, blob()),
            ):
                write_dicom(
                    folder / "CBIS-DDSM" / name / f"07-20-2016-NA/1.0-{series}-2/1-{number}.dcm",
                    pixels,
                    PatientID=name,
                    StudyDate="20160720" if position == "CC" else "20170829",
                    StudyInstanceUID=uid.generate_uid(),
                    SeriesDescription=series,
                )
            truth = "MALIGNANT" if patient == patients[0] else "BENIGN"
            rows.append(f"{patient},3,{truth},{case}/1.3/0.dcm,{case}_1/1.4/1.dcm")
    return rows


def inbreast_films(folder, patients=2):
    paths = []
    for patient in range(patients):
        for number, label in enumerate(("L_CC", "L_ML", "R_CC", "R_ML")):
            name = f"{20000000 + 4 * patient + number}_{patient:016x}_MG_{label}_ANON.dcm"
            header = {"Modality": "OT", "PatientID": "", "StudyInstanceUID": uid.generate_uid()}
            paths.append(write_dicom(folder / "AllDICOMs" / name, film(), **header))
    return paths
