import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import mammoreader
from mammoreader import UserError, create_study, study_status, text_queue
from mammoreader.cases.text_screening import screen_stack, screen_text
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.study.creation import write_study
from mammoreader.study.drafts import CaseContent, DraftCase, DraftImage, Stack
from mammoreader.study.protocol_file import make_protocol
from mammoreader.workflows.study.management import images_of_case
from tests.imaging.dicom_samples import write_dicom
from tests.imaging.planting import lettering, overwritten
from tests.picture_files import imread, imwrite
from tests.workflows.study_inputs import SIDE, folder_of, picture, queued_study, scribbled


@pytest.fixture
def study(tmp_path):
    return queued_study(tmp_path).path


def item(study, reason):
    (found,) = [each for each in text_queue(study) if each.reason == reason]
    return found


def pixels_of(study, queued):
    return images_of_case(study, queued.case)[queued.slot].mammogram.pixels


def test_nobody_reads_and_no_packet_is_written_until_the_queue_is_clear(study, tmp_path):
    unsure, declared = item(study, "unsure"), item(study, "declared")
    letters = scribbled() != picture(1)
    assert np.array_equal(pixels_of(study, unsure)[letters], scribbled()[letters])
    for decide in (
        lambda: mammoreader.black_out_queued(study, unsure.number),
        lambda: mammoreader.keep_queued(study, [declared.number]),
    ):
        with pytest.raises(UserError, match="text queue"):
            mammoreader.write_packet(study, tmp_path / "a.mrpacket", "a")
        with pytest.raises(UserError, match="text queue"):
            mammoreader.open_sitting(study, "a")
        decide()
    assert not pixels_of(study, unsure)[letters].any()
    decisions = [each.detail.get("decision") for each in study_status(study).log]
    assert list(filter(None, decisions)) == ["blacked out", "not text"]
    assert mammoreader.write_packet(study, tmp_path / "a.mrpacket", "a")
    assert not mammoreader.verify_study(study).faults


def test_a_withdrawn_case_leaves_the_queue_and_the_others_keep_their_numbers(study):
    first, second = text_queue(study)
    mammoreader.withdraw_case(study, first.case, "a name")
    assert text_queue(study) == [second]


def test_a_file_that_declares_text_is_queued_even_if_none_is_to_be_removed(tmp_path):
    created = queued_study(tmp_path, remove_text=False)
    assert [each.reason for each in text_queue(created.path)] == ["declared"]
    assert created.text_queue == 1


def test_the_queue_is_cleared_from_the_command_line(study, run_cli, tmp_path):
    declared = item(study, "declared")
    assert "text queue is cleared: 2 items" in run_cli("study", "status", study)[1]
    status, out, _ = run_cli("study", "text", study, "--pictures", tmp_path / "look")
    assert status == 0 and "declares burned-in text" in out
    shown = imread(tmp_path / "look" / f"item-{declared.number}.png")
    assert shown.shape[:2] == (SIDE, SIDE)
    for words, cause in [
        (["--black-out", "all"], "is a whole image"),
        (["--black-out", declared.number, "--box", "500,0,5,5"], "covers none"),
        (["--black-out", "1", "--keep", "1"], "both"),
        (["--keep", "1,9"], "No item 9"),
        (["--keep", "yes"], "neither all nor item numbers"),
    ]:
        status, _, error = run_cli("study", "text", study, *words)
        assert status and cause in error
    assert len(json.loads(run_cli("study", "text", study, "--json")[1])) == 2
    words = ["--black-out", declared.number, "--box", "5,90,20,10", "--keep", "all"]
    assert "queue is clear" in run_cli("study", "text", study, *words)[1]
    assert not pixels_of(study, declared)[90:100, 5:25].any()


@pytest.mark.parametrize(("count", "queued"), [(3, 0), (5, 2)])
def test_an_arm_takes_another_image_while_it_has_one(tmp_path, count, queued):
    real = folder_of(tmp_path / "real", [2, 3, 4])
    imwrite(real / "scribbled.png", scribbled())
    write_dicom(real / "declared.dcm", picture(0).astype(np.uint16), BurnedInAnnotation="YES")
    synthetic = folder_of(tmp_path / "synthetic", range(6, 11))
    created = create_study(
        tmp_path / "s", real=real, synthetic=synthetic, count=count, readers="a", seed=2
    )
    assert created.text_queue == queued
    assert len(mammoreader.case_sources(created.path, unblind=True)) == count
    assert all("text" in line for line in created.left_out)


def test_what_may_be_text_is_removed_where_nobody_will_look():
    screened = screen_text(Mammogram.from_display(scribbled()), unattended=True)
    assert not screened.mammogram.pixels[scribbled() != picture(1)].any()


def test_a_name_on_one_frame_and_a_black_out_leave_every_frame(tmp_path):
    letters = lettering((SIDE, SIDE), 0.02, 0.5, "JANE DOE 1961")
    frames = [overwritten(picture(2), letters, 255), *[picture(2)] * 3]
    middle = Mammogram.from_display(frames[2])
    screened, stack = screen_stack(middle, Stack((0.0, 1.0, 2.0, 3.0), frames.__getitem__))
    content = CaseContent([replace(DraftImage(screened.mammogram), stack=stack)])
    protocol = make_protocol({"template": "real-or-synthetic", "seed": 1, "readers": ["a"]})
    study = write_study(tmp_path / "s", protocol, [DraftCase("", lambda: content, 0)], {}).path
    mammoreader.black_out_regions(study, 1, 0, [(0, 120, 10, 10)])
    (image,) = images_of_case(study, 1)
    for frame in map(image.stack.frame, range(4)):
        assert not frame[letters].any() and not frame[120:130, :10].any()
        assert np.array_equal(frame[130:140, :40], picture(2)[130:140, :40])


def test_a_reader_s_machine_needs_no_detector():
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['mammoreader.engines', 'openvino']));"
        "import mammoreader.gui.reading.window, mammoreader.workflows.study.management"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
