"""A double-reading study of any size, with tiny images, that every reader has finished."""

import numpy as np

import mammoreader
from mammoreader.imaging.shapes import Shape
from mammoreader.study.events import next_event
from mammoreader.study.marks import Mark
from mammoreader.study.recording import store
from mammoreader.study.study_file import open_study_file
from tests.imaging.dicom_samples import breast, write_dicom

READERS = ("ana", "ben", "cy", "dee")
_LESION, _ELSEWHERE = Shape.circle(14, 40, 5), Shape.circle(12, 20, 5)


def finished_study(folder, cases):
    path = folder / "study.mrstudy"
    mammoreader.create_study(
        path, protocol_for(write_pool(folder / "pool", cases)), readers=READERS
    )
    read_through(path)
    return path


def protocol_for(table, remove_text=False):
    cases = {"source": str(table), "remove_text": remove_text}
    return {"template": "double-reading", "disputes": "stand", "cases": cases, "seed": 1}


def write_pool(folder, cases):
    """A DICOM view for each case, and their table. A fifth have a lesion."""
    rng, rows = np.random.default_rng(0), ["file,truth,site,x,y,radius"]
    for number in range(cases):
        pixels = breast(64, 48) + rng.integers(0, 200, (64, 48), np.uint16)
        view = {"PatientID": f"P{number}", "ImageLaterality": "L", "ViewPosition": "CC"}
        write_dicom(folder / f"{number}.dcm", pixels.clip(0, 4095), **view)
        truth, lesion = ("0", ",,") if number % 5 else ("1", "14,40,5")
        rows.append(f"{number}.dcm,{truth},{'AB'[number % 2]},{lesion}")
    (table := folder / "cases.csv").write_text("\n".join(rows))
    return table


def read_through(path):
    """Each reader's answers enter in one transaction, as a merge brings them."""
    study, rng = open_study_file(path), np.random.default_rng(0)
    query = "SELECT id, truth FROM presentations JOIN truth USING (case_id) WHERE reader = ?"
    for reader in READERS:
        events = [None]
        for presentation, truth in study.rows(query, reader):
            suspicion = int(np.clip(rng.normal(24 + 40 * truth, 20), 0, 99))
            marks = [Mark(_LESION if truth else _ELSEWHERE, suspicion).plain()] * (suspicion >= 50)
            answers = {"recall": "Yes" if marks else "No", "suspicion": suspicion, "marks": marks}
            response = mammoreader.Response(answers=answers, seconds=rng.uniform(20, 60))
            events.append(next_event(study.id, events[-1], reader, response, presentation))
        store(study, events[1:])
