"""What a clinician waits for, on four 4096 x 3328 views an exam, in the Qt-free worklist."""

import os
import tempfile
import time
from pathlib import Path

from pydicom import uid

import mammoreader
from mammoreader.collection.reading import browse_collection
from mammoreader.worklist.dicom_files import write_exam
from mammoreader.worklist.page import write_page
from mammoreader.worklist.review import Review
from mammoreader.worklist.worklist import Worklist
from tests.benchmarks.full_size_images import full_size_pixels
from tests.imaging.dicom_samples import write_dicom

EXAMS = 2


def write_day(folder):
    header = {"WindowCenter": 2000, "WindowWidth": 3800, "ImagerPixelSpacing": [0.07, 0.07]}
    for patient in range(EXAMS):
        header |= {"PatientID": f"P{patient}", "StudyInstanceUID": uid.generate_uid()}
        for number, name in enumerate(("LMLO", "RMLO", "LCC", "RCC")):
            view = {"ImageLaterality": name[0], "ViewPosition": name[1:]}
            pixels = full_size_pixels(4 * patient + number)
            path = folder / f"{patient}/{name}.dcm"
            write_dicom(path, pixels, SeriesInstanceUID=uid.generate_uid(), **header, **view)


def timed(name, action, count=1):
    start, used = time.perf_counter(), time.process_time()
    action()
    wall, cpu = (time.perf_counter() - start) / count, (time.process_time() - used) / count
    print(f"{name}: {wall * 1000:.0f} ms ({cpu * 1000:.0f} ms of CPU)", flush=True)


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    os.environ["MAMMOREADER_DATA"] = str(folder / "user")
    write_day(day := folder / "day")
    mammoreader.find_bac(day / "0/LCC.dcm")  # The network is converted once.
    timed("Measuring an exam", lambda: mammoreader.bac_worklist(day), EXAMS)
    timed("Listing a measured exam", lambda: mammoreader.bac_worklist(day), EXAMS)
    worklist = Worklist()
    worklist.take(browse_collection(day))
    review = Review(worklist, worklist.measure(worklist.exams[0]).exam, lambda *_: None)
    source, line = review.exam.sources[0], [(300, 1500), (900, 2300)]
    timed("Saving a stroke", lambda: review.stroke(source, line, 1.2, paint=True))
    timed("Confirming", lambda: review.confirm("A Clinician"))
    timed("The page", lambda: write_page(review.result, None, folder / "page.pdf"))
    timed("The DICOM files", lambda: write_exam(review.result, folder / "dicom"))
