"""Writes the current format's folder of study files: `python -m tests.formats.make_study_files`.

Run it for a format that is not yet released. A released format's files never change.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

import mammoreader
from mammoreader import Lesion, Response, Shape
from mammoreader.imaging.annotations import Annotation
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.study.creation import write_study
from mammoreader.study.drafts import Aid, CaseContent, DraftCase, DraftImage, Stack
from mammoreader.study.marks import Mark
from mammoreader.study.schema import FORMAT
from tests.formats.test_released_formats import FILES, contents
from tests.study.building import QUICK

OUTLINE = Shape.outline([(8, 8), (20, 9), (18, 22)], slot=1, frame=2)
CIRCLE = Shape.circle(14, 12, 5, slot=1, frame=2)
QUESTIONS = [
    {
        "id": "recall",
        "kind": "choice",
        "text": "Recall",
        "options": [{"label": "No", "score": 0}, {"label": "Yes", "score": 1}],
    },
    {"id": "suspicion", "kind": "number", "text": "Suspicion"},
    {
        "id": "marks",
        "kind": "marks",
        "text": "Lesions",
        "required": False,
        "shapes": ["circle", "outline"],
    },
]


def ramp(side, start):
    return (np.add.outer(np.arange(side), np.arange(side)) + start).astype(np.uint8)


def case(index):
    """A 2D view, a stack of three frames and a prior. The first view is stored as differences."""
    stack = Stack((0.0, 1.0, 2.0), lambda frame: ramp(32, 10 * index + frame))
    images = [
        DraftImage(Mammogram.from_display(ramp(32 if index else 520, index))),
        DraftImage(Mammogram.from_display(stack.frame(1)), stack=stack),
        DraftImage(Mammogram.from_display(ramp(32, 99)), prior=1, prior_days=730),
    ]
    aid = Aid("aided", f"Score {index}", 0, Annotation(Shape.box(4, 4, 6, 6)))
    content = CaseContent(images, [Lesion(1, OUTLINE)] * (index % 2), [aid], {"aided": index / 4})
    return DraftCase(str(index), lambda: content, index % 2, clinical={"Age": str(50 + index)})


def read(path, reader, mark, count=99):
    with mammoreader.open_sitting(path, reader) as sitting:
        while (presentation := sitting.pending()) and presentation.position < count:
            recalled = mark and presentation.position >= 4
            answers = {"recall": "Yes" if recalled else "No", "suspicion": presentation.position}
            marks = {"marks": [Mark(mark, 70).plain()]} if recalled else {}
            sitting.record(presentation, Response(answers=answers | marks, seconds=2))


def write(folder):
    study, packet, answers = (folder / name for name in FILES)
    settings = {"template": "ai-aided", "readers": ["ana", "cy"], "seed": 2, "reading": QUICK}
    protocol = mammoreader.make_protocol({**settings, "questions": QUESTIONS})
    write_study(study, protocol, list(map(case, range(4))), {}, pictures={"key.png": ramp(8, 0)})
    mammoreader.black_out_regions(study, 1, 2, [(0, 0, 4, 4)])
    read(study, "ana", CIRCLE)
    read(study, "cy", None)
    mammoreader.add_round(study, "ben", "arbitration", cases=[1, 2, 3, 4])
    mammoreader.withdraw_case(study, 4, "blurred")
    mammoreader.correct_truth(study, 1, True, "second biopsy", [Lesion(1, CIRCLE)])
    mammoreader.write_packet(study, packet, "ben")
    read(packet, "ben", OUTLINE, count=2)
    mammoreader.write_answers(packet, answers)


if __name__ == "__main__":
    target = Path(__file__).with_name(str(FORMAT))
    target.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MAMMOREADER_DATA"] = str(Path(scratch, "data"))
        write(Path(scratch))
        for name in FILES:
            shutil.copyfile(Path(scratch, name), target / name)
        (target / "expected.json").write_text(json.dumps(contents(Path(scratch))) + "\n")
