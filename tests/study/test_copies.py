"""What passes between copies of a file, and what must not."""

import os
import shutil
import subprocess
import sys

import pytest

import mammoreader
from mammoreader import UserError
from mammoreader.outputs import is_scratch
from mammoreader.study import creation
from mammoreader.study.pictures import case_images
from mammoreader.study.study_file import open_study_file
from tests.study.building import index_of, read, tiny_study, verdict
from tests.study.test_true_record import kill_during

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def done(path):
    return [reader.done for reader in mammoreader.study_status(path).readers]


def packet_for(study, reader, name="packet"):
    return mammoreader.write_packet(study.path, study.path.with_name(name), reader)[0]


def test_a_trial_in_a_deleted_copy_reaches_neither_the_study_nor_a_packet(study, tmp_path):
    copy = shutil.copy(study.path, tmp_path / "copy")
    read(open_study_file(copy), "ana", 5)
    copy.unlink()
    packet = packet_for(study, "ana")
    read(study, "ben", 1)
    assert done(study.path) == [0, 1] and done(packet) == [0]


@pytest.mark.parametrize("returned_as", ["packet", "elsewhere"])
def test_a_trial_of_a_packet_never_enters_the_one_that_comes_back(
    returned_as, study, tmp_path, monkeypatch, run_cli
):
    packet = packet_for(study, "ana")
    hers = shutil.copy(packet, tmp_path / "hers")
    read(open_study_file(packet), "ana", 5, verdict("Synthetic"))
    with monkeypatch.context() as site:
        site.setenv("MAMMOREADER_DATA", str(tmp_path / "site"))
        read(open_study_file(hers), "ana", 3, verdict("Real"))
    returned = shutil.copy(hers, tmp_path / returned_as)
    assert run_cli("study", "status", returned)[0] == 0 and done(returned) == [3]
    assert returned.read_bytes() == hers.read_bytes()
    mammoreader.restore_answers(returned)
    mammoreader.merge_answers(study.path, returned)
    reads = mammoreader.study_results(study.path, unblind=True).reads
    assert [each.answers["verdict"] for each in reads] == ["Real"] * 3


def test_another_copy_gets_the_answers_only_when_asked(study, tmp_path, run_cli):
    packet = packet_for(study, "ana")
    wanted, tried = (shutil.copy(packet, tmp_path / name) for name in ("wanted", "tried"))
    read(open_study_file(packet), "ana", 2)
    printed = run_cli("study", "status", wanted)[1]
    (offer,) = mammoreader.study_status(wanted).offers
    assert "2 answers by ana" in printed and str(offer.path) in printed and done(wanted) == [0]

    assert run_cli("study", "restore", tried, "--decline", offer.path)[:2] == (0, "")
    assert "Restored 2" in run_cli("study", "restore", wanted, "--from", offer.path)[1]
    assert (done(wanted), done(tried)) == ([2], [0])
    assert not mammoreader.study_status(wanted).offers


def test_what_an_older_copy_displaced_is_shown_and_written_back_only_on_a_write(study, run_cli):
    older = study.path.read_bytes()
    read(study, "ana", 2)
    mammoreader.withdraw_case(study.path, 6, "blurred")
    before = mammoreader.study_status(study.path)
    study.path.write_bytes(older)
    status = mammoreader.study_status(study.path)
    assert (status.readers, status.log) == (before.readers, before.log) and status.unwritten
    assert "saved over" in run_cli("study", "status", study.path)[1]
    assert study.path.read_bytes() == older
    assert mammoreader.restore_answers(study.path) == 2
    assert mammoreader.study_status(study.path) == before


@pytest.mark.parametrize("source", ["study", "backup"])
def test_the_coordinators_acts_merge_into_an_older_copy(source, study, tmp_path, other_machine):
    older = shutil.copy(study.path, tmp_path / "older")
    mammoreader.withdraw_case(study.path, 2, "a name is visible")
    mammoreader.add_reader(study.path, "cy", "joined")
    mammoreader.study_results(study.path, unblind=True)
    read(study, "cy")
    newer = study.path
    if source == "backup":
        read(open_study_file(packet_for(study, "ana")), "ana", 1)
        mammoreader.merge_answers(study.path, tmp_path / "packet")
        (newer,) = tmp_path.glob("*.backups/*")
    other_machine()
    for _ in range(2):
        mammoreader.merge_answers(older, newer)
    status = mammoreader.study_status(older)
    kinds = [entry.kind for entry in status.log]
    assert (kinds.count("amended"), kinds.count("unblinded"), kinds.count("merged")) == (2, 1, 1)
    assert status.withdrawn_cases == 1 and done(older) == [0, 0, 5]
    assert not mammoreader.verify_study(older).faults


def test_a_black_out_merges_into_an_older_copy(study, tmp_path):
    older = shutil.copy(study.path, tmp_path / "older")
    mammoreader.black_out_regions(study.path, 1, 0, [(0, 0, 16, 16)])
    mammoreader.merge_answers(older, study.path)
    assert first_pixels(older).max() < 10 and not mammoreader.verify_study(older).faults


@pytest.mark.parametrize("large", [False, True])
def test_a_study_built_over_is_kept_whole_for_its_packets(large, tmp_path, monkeypatch):
    monkeypatch.setattr(creation, "SIDE_FILE_ABOVE_PIXELS", -1 if large else 10**9)
    study = tiny_study(tmp_path / "s.mrstudy")
    packet, linkage = packet_for(study, "ana"), (tmp_path / "s.linkage.csv").read_bytes()
    tiny_study(study.path, force=True)
    read(open_study_file(packet), "ana")
    assert "another study" in mammoreader.merge_answers(study.path, packet)[0].refusal
    kept = tmp_path / "s (replaced 1).mrstudy"
    assert mammoreader.merge_answers(kept, packet)[0].new_answers == 6
    assert (tmp_path / "s (replaced 1).linkage.csv").read_bytes() == linkage
    assert mammoreader.verify_study(kept).images == 6 and not mammoreader.verify_study(kept).faults


def test_a_site_gets_no_image_that_its_reader_will_not_see(tmp_path, monkeypatch):
    monkeypatch.setattr(creation, "SIDE_FILE_ABOVE_PIXELS", -1)
    study = tiny_study(tmp_path / "s", readers=["ana", "ben", "cy"], reading={"groups": 2})
    own = "SELECT number FROM truth JOIN presentations USING (case_id) WHERE reader = 'ana'"
    mammoreader.withdraw_case(study.path, study.rows(own)[0][0], "a name is visible")
    sent = {
        name: mammoreader.write_packet(study.path, tmp_path / name, name) for name in ["ana", "cy"]
    }
    assert sent["ana"][1] == sent["cy"][1] != study.image_path
    with mammoreader.open_sitting(sent["ana"][0]) as sitting:
        shown = [case_images(sitting.study, each.case_id)[0] for each in sitting.schedule]
    assert 0 < len(shown) < 4
    held, seen = sent["ana"][1].read_bytes(), {index_of(image.mammogram) for image in shown}
    for (case_id,) in study.rows("SELECT id FROM cases"):
        image = case_images(study, case_id)[0].mammogram
        # Zstandard leaves noise as it is.
        assert (image.pixels[4:8].tobytes() in held) == (index_of(image) in seen)


def first_pixels(path):
    study = open_study_file(path)
    ((case_id,),) = study.rows("SELECT case_id FROM truth WHERE number = 1")
    return case_images(study, case_id)[0].mammogram.pixels


@needs_fork
@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("writes", [1, 2, 3])
def test_a_killed_black_out_is_whole_or_not_made(writes, large, tmp_path, monkeypatch):
    monkeypatch.setattr(creation, "SIDE_FILE_ABOVE_PIXELS", -1 if large else 10**9)
    study = tiny_study(tmp_path / "s")
    old = first_pixels(study.path)[4:8].tobytes()
    kill_during(lambda: mammoreader.black_out_regions(study.path, 1, 0, [(0, 0, 16, 16)]), writes)
    logged = "blacked out" in [entry.kind for entry in mammoreader.study_status(study.path).log]
    assert logged == (writes == 3) == (first_pixels(study.path).max() < 10)
    assert (old in study.image_path.read_bytes()) != logged
    assert not mammoreader.verify_study(study.path).faults


@needs_fork
@pytest.mark.parametrize("job", ["create", "packet"])
def test_what_a_killed_job_left_is_cleared_by_the_next(job, study, tmp_path):
    run = {
        "create": lambda: tiny_study(tmp_path / "new"),
        "packet": lambda: packet_for(study, "ana"),
    }
    kill_during(run[job], 4)
    assert any(map(is_scratch, tmp_path.iterdir()))
    run[job]()
    assert not [path for path in tmp_path.iterdir() if path.name.startswith(".")]


def test_a_job_that_is_still_writing_keeps_its_part_file(tmp_path):
    writer = (
        "import sys, pathlib; from mammoreader.outputs import new_file\n"
        "with new_file(pathlib.Path(sys.argv[1])) as part:\n"
        "    part.write_text('whole'); print(flush=True); input()"
    )
    command = [sys.executable, "-c", writer, tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        tiny_study(tmp_path / "s")
        other.communicate(b"\n")
    assert (tmp_path / "out").read_text("utf-8") == "whole"


def test_a_data_folder_that_cannot_be_written_is_named_with_the_way_out(
    study, tmp_path, monkeypatch
):
    (tmp_path / "in the way").touch()  # Permissions would not stop the superuser.
    monkeypatch.setenv("MAMMOREADER_DATA", str(tmp_path / "in the way" / "data"))
    with pytest.raises(UserError, match=r"(?s)in the way.*MAMMOREADER_DATA"):
        mammoreader.open_sitting(study.path, "ana")
    mammoreader.withdraw_case(study.path, 1, "blurred")
    assert packet_for(study, "ana") and mammoreader.study_status(study.path).withdrawn_cases == 1


@needs_fork
def test_answers_are_restored_although_their_readers_enrolment_missed_the_second_copy(study):
    older = study.path.read_bytes()
    kill_during(lambda: mammoreader.add_reader(study.path, "cy", "joined"), 3)
    read(study, "cy", 2)
    study.path.write_bytes(older)
    assert done(study.path) == [0, 0, 2]
