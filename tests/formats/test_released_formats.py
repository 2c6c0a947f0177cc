"""Files written by each format, which every later release must open whole.

Each folder holds an AI-aided study of four small exams with scripted answers, and the packet and
answers file of `ben`, who has read part of his. From format 2 on, `make_study_files.py` says
what is in them. `expected.json` is what that release read from them; a later one may read more.
"""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

import mammoreader
from mammoreader.study.pictures import clinical_information, instruction_pictures
from mammoreader.study.rounds import earlier_answers
from mammoreader.study.schema import FORMAT
from mammoreader.study.study_file import open_study_file
from mammoreader.study.truth import case_truths
from tests.study.building import every_case

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
FILES = ("study.mrstudy", "ben.mrpacket", "ben.mranswers")


def digest(pixels):
    return hashlib.sha256(pixels.tobytes()).hexdigest()[:16]


def contents(folder):
    study = folder / "study.mrstudy"
    assert not mammoreader.merge_answers(study, folder / "ben.mranswers")[0].refusal
    results = mammoreader.study_results(study, unblind=True)
    with mammoreader.open_sitting(folder / "ben.mrpacket") as sitting:
        showings = every_case(sitting)
        next_position = sitting.pending().position
    packet, images = sitting.study, [image for each in showings for image in each.images]
    pictures = [
        [
            digest(image.mammogram.pixels),
            round(float(mammoreader.display_values(image.mammogram).mean()), 4),
            image.mammogram.laterality,
            [int(finding.shape.crop().sum()) for finding in image.findings],
            showing.note,
        ]
        for showing in showings
        for image in showing.images
    ]
    stacks = [image.stack for image in images if image.stack]
    found = {
        "reads": results.reads,
        "cases": results.cases,
        "seed": results.protocol.seed,
        "pictures": pictures,
        "next position": next_position,
        "frames": [
            [[mm, digest(stack.frame(index))] for index, mm in enumerate(stack.positions_mm)]
            for stack in stacks
        ],
        "priors": [[image.prior, image.prior_days] for image in images],
        "clinical": [clinical_information(packet, each.case_id) for each in sitting.schedule],
        "instruction pictures": instruction_pictures(packet),
        "earlier answers": [earlier_answers(packet, each) for each in sitting.schedule],
        "rounds": results.rounds,
        "truths": case_truths(open_study_file(study)),
        "cases before correction": (results.before_correction or results).cases,
        "log": [[entry.kind, entry.detail] for entry in results.log],
    }
    return json.loads(msgspec.json.encode(found))


def known_then(found, expected):
    """What was found, without the fields that were added since."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: known_then(found.get(key), value) for key, value in expected.items()}
    if isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        return list(map(known_then, found, expected))
    return found


def format_of(path):
    return open_study_file(path).rows_on_disk("PRAGMA user_version")[0][0]


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def folder(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / request.param.name)


def test_the_current_format_has_a_folder():
    assert [int(folder.name) for folder in FOLDERS] == list(range(1, FORMAT + 1))


def test_released_files_open_whole(folder):
    for name in FILES:
        assert not mammoreader.verify_study(folder / name).faults
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    assert known_then(contents(folder), expected) == expected
    assert not mammoreader.verify_study(folder / "study.mrstudy").faults


def test_looking_at_them_writes_nothing(folder, run_cli, tmp_path):
    def state():
        return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}

    before, names = state(), set(folder.iterdir())
    for name in FILES[:2]:
        for command in ("status", "verify"):
            assert run_cli("study", command, folder / name)[0] == 0
    with mammoreader.open_sitting(folder / FILES[0], "ben", trial=True) as sitting:
        assert sitting.show(sitting.pending()).images
    with mammoreader.open_sitting(folder / "ben.mrpacket") as sitting:
        assert sitting.show(sitting.pending()).images
    assert mammoreader.write_answers(folder / "ben.mrpacket", tmp_path / "answers")
    assert state() == before and set(folder.iterdir()) == names


@pytest.mark.parametrize("sent", FILES[1:])
def test_a_packet_that_is_still_out_merges_into_the_migrated_study(folder, sent):
    study, version = folder / "study.mrstudy", int(folder.name)
    mammoreader.add_reader(study, "dee", "joined")
    backups = [format_of(path) for path in folder.glob("*.backups/*")]
    assert format_of(study) == FORMAT and backups == [version] * (version < FORMAT)
    (merged,) = mammoreader.merge_answers(study, folder / sent)
    assert merged.new_answers and not merged.refusal and format_of(folder / sent) == version

    with mammoreader.open_sitting(folder / "ben.mrpacket") as sitting:
        while presentation := sitting.pending():
            sitting.record(presentation, mammoreader.Response(cannot_assess=True))
    mammoreader.merge_answers(study, folder / "ben.mrpacket")
    assert mammoreader.study_status(study).still_blind == ("dee",)
    for path in (study, folder / "ben.mrpacket"):
        assert not mammoreader.verify_study(path).faults


def test_looking_at_a_file_does_not_wait_for_the_library_that_migrates_it():
    looking = (
        "import sys; from mammoreader.study.study_file import open_study_file;"
        "assert open_study_file(sys.argv[1]).readers() and 'sqlite_utils' not in sys.modules"
    )
    study = Path(__file__).with_name("1") / FILES[0]
    subprocess.run([sys.executable, "-c", looking, study], check=True)
