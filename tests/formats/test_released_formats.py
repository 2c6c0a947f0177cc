"""Files written by each released format, which every later release must open whole.

Each folder holds an AI-aided study of four phantom exams, with scripted answers: `ana` has read it
in the study, with one correction, and `ben` has read half in a packet. `expected.json` is what that
release read from the files.
"""

import hashlib
import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

import mammoreader
from mammoreader.study.schema import FORMAT
from tests.study.building import every_case

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


def contents(folder):
    study = folder / "study.mrstudy"
    mammoreader.merge_answers(study, folder / "ben.mranswers")
    results = mammoreader.study_results(study, unblind=True)
    with mammoreader.open_sitting(folder / "ben.mrpacket") as sitting:
        showings = every_case(sitting)
        next_position = sitting.pending().position
    pictures = [
        [
            hashlib.sha256(image.mammogram.pixels.tobytes()).hexdigest()[:16],
            round(float(mammoreader.display_values(image.mammogram).mean()), 4),
            image.mammogram.laterality,
            [int(finding.shape.crop().sum()) for finding in image.findings],
            showing.note,
        ]
        for showing in showings
        for image in showing.images
    ]
    return {
        "reads": [asdict(read) for read in results.reads],
        "cases": [asdict(case) for case in results.cases],
        "seed": results.protocol.seed,
        "pictures": pictures,
        "next position": next_position,
    }


def test_the_current_format_has_a_folder():
    assert [int(folder.name) for folder in FOLDERS] == list(range(1, FORMAT))


@pytest.mark.parametrize("released", FOLDERS, ids=lambda folder: folder.name)
def test_released_files_open_whole(released, tmp_path):
    folder = shutil.copytree(released, tmp_path / "copy")
    for name in ("study.mrstudy", "ben.mrpacket", "ben.mranswers"):
        assert not mammoreader.verify_study(folder / name).faults
    expected = json.loads((folder / "expected.json").read_text())
    assert json.loads(json.dumps(contents(folder))) == expected
