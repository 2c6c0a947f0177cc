import csv
import json
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import highdicom
import numpy as np
import pytest
import skimage.data
from PIL import Image

from mammoreader.engines.bac.finding import Declined, find_bac, measure_bac
from mammoreader.errors import UserError
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.workflows.bac.cohort import run_bac
from tests.engines.bac.scenes import calcified_breast, clear_breast, dice, write_view


def picture(path, display):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rint(display * 255).astype(np.uint8)).save(path)
    return path


def mask_in(path):
    with Image.open(path) as image:
        return np.asarray(image) > 0


@pytest.fixture
def exam(tmp_path):
    write_view(tmp_path / "in/a/rcc.dcm", calcified_breast()[0], "R")
    write_view(tmp_path / "in/a/rmlo.dcm", clear_breast(), "R", "MLO")
    write_view(tmp_path / "in/a/lcc.dcm", clear_breast(), "L")
    return tmp_path / "in"


def test_a_cohort_gives_mirrored_masks_a_table_and_its_failures(exam, tmp_path, run_cli):
    (exam / "broken.dcm").write_text("not an image")
    picture(exam / "no spacing.png", clear_breast())
    write_view(exam / "raw.dcm", clear_breast(), PresentationIntentType="FOR PROCESSING")
    status, output, errors = run_cli("bac", "run", exam, "--out", tmp_path / "out")
    said = "Measured 3 of 6 images; arterial calcification in 1."
    assert (status, output.splitlines()[0]) == (1, said)
    assert all(cause in errors for cause in ("broken.dcm", "--spacing", "For Processing"))
    with (tmp_path / "out/bac.csv").open(encoding="utf-8-sig") as table:
        rows = {Path(row["file"]).name: row for row in csv.DictReader(table)}
    mask = mask_in(tmp_path / "out/a/rcc.png")
    assert dice(mask, calcified_breast()[1][:, ::-1]) > 0.7
    assert float(rows["rcc.dcm"]["area_mm2"]) == pytest.approx(mask.sum() * 0.01)
    grades = {n: (r["grade"], r["breast_grade"], r["exam_grade"]) for n, r in rows.items()}
    assert grades["rcc.dcm"] == ("2", "2", "2")
    assert grades["rmlo.dcm"] == ("0", "2", "2")
    assert grades["lcc.dcm"] == ("0", "0", "2")
    assert grades["no spacing.png"] == ("", "", "")


def test_a_second_run_redoes_only_a_missing_mask_and_never_reads_its_own_output(exam):
    first = run_bac(exam, exam / "out")
    (exam / "out/a/lcc.png").unlink()
    second = run_bac(exam, exam / "out")
    assert (second.resumed, second.rows) == (2, first.rows)
    assert (exam / "out/a/lcc.png").exists()


def test_namesakes_do_not_share_a_mask_and_the_header_outranks_the_option(tmp_path):
    write_view(tmp_path / "in/a.dcm", calcified_breast()[0])
    picture(tmp_path / "in/a.png", clear_breast())
    rows = run_bac(tmp_path / "in", tmp_path / "out", spacing_mm=0.12).rows
    assert [(r["mask"], r["spacing_mm"]) for r in rows] == [("a.dcm.png", 0.1), ("a.png.png", 0.12)]


def test_images_and_other_files_are_never_overwritten(tmp_path, run_cli):
    image = picture(tmp_path / "in/a.png", clear_breast())
    before = image.read_bytes()
    options = ("--spacing", 0.1, "--force")
    assert "holds the images" in run_cli("bac", "run", image, "--out", image.parent, *options)[2]
    other = picture(tmp_path / "other/a.png", clear_breast())
    assert "already exists" in run_cli("bac", "run", image, "--out", other.parent)[2]
    assert image.read_bytes() == other.read_bytes() == before


@pytest.mark.parametrize(
    ("shape", "spacing", "reason"),
    [
        ((900, 900), None, "unknown"),
        ((900, 900), 1, "apart"),
        ((40, 40), 0.1, "size"),
        ((900, 900), 0.1, "blank"),
    ],
)
def test_what_cannot_be_measured_is_declined(shape, spacing, reason):
    with pytest.raises(Declined, match=reason):
        find_bac(Mammogram.from_display(np.zeros(shape, np.uint8)), spacing_mm=spacing)


def test_a_picture_of_something_else_is_declined():
    with pytest.raises(Declined, match="does not look like"):
        find_bac(Mammogram.from_display(skimage.data.camera()), spacing_mm=0.2)


def test_no_grade_is_given_over_views_of_which_one_failed(exam, tmp_path):
    write_view(exam / "a/lmlo.dcm", clear_breast(), "L", "MLO", ImagerPixelSpacing=None)
    rows = run_bac(exam, tmp_path / "out").rows
    assert [row["breast_grade"] for row in rows] == [None, None, 2, 2]
    assert {row["exam_grade"] for row in rows} == {None}


def test_no_grade_is_given_over_an_exam_with_a_file_cut_short(exam, tmp_path):
    cut = exam / "a/rcc.dcm"
    cut.write_bytes(cut.read_bytes()[:5000])
    for name in ("7_L_CC.png", "7_R_CC.png", "8_L_CC.png"):
        picture(exam / name, clear_breast())
    (exam / "7_R_CC.png").write_bytes(b"")
    rows = run_bac(exam, tmp_path / "out", spacing_mm=0.1).rows
    grades = [(row["breast_grade"], row["exam_grade"]) for row in rows if not row["error"]]
    assert grades == [(None, None), (0, 0), (None, None), (None, None)]


def test_an_image_that_is_no_view_leaves_its_exam_a_grade(exam, tmp_path):
    write_view(exam / "a/biopsy.dcm", clear_breast(), ImageType=["DERIVED", "PRIMARY", "STEREO"])
    for _ in range(2):
        biopsy, *views = run_bac(exam, tmp_path / "out").rows
        assert "biopsy" in biopsy["error"]
        assert {row["exam_grade"] for row in views} == {2}


def test_a_spacing_can_be_added_to_a_run_but_not_changed(exam, tmp_path):
    picture(exam / "b.png", clear_breast())
    assert "--spacing" in run_bac(exam, tmp_path / "out").failures[0]["error"]
    again = run_bac(exam, tmp_path / "out", spacing_mm=0.1)
    assert (again.resumed, again.failures) == (3, [])
    assert run_bac(exam, tmp_path / "out").rows == again.rows
    with pytest.raises(UserError, match=r"--spacing 0\.1\."):
        run_bac(exam, tmp_path / "out", spacing_mm=0.2)


def test_the_masks_of_another_run_are_not_taken_for_images(exam):
    assert run_bac(exam, exam / "first").rows == run_bac(exam, exam / "second").rows


def test_one_spacing_measures_a_mask_and_a_probability_is_refused():
    mask = calcified_breast()[1]
    assert measure_bac(mask * 255, 0.1).burden == measure_bac(mask, (0.1, 0.1)).burden
    for wrong in ((mask * 0.8 + 0.1, 0.1), (np.dstack([mask] * 3), 0.1), (mask, 0)):
        with pytest.raises(UserError):
            measure_bac(*wrong)


def test_segmentations_hold_the_mask_and_pass_dciodvfy(exam, tmp_path):
    scrubbed = {"PatientSex": "U", "PatientBirthDate": "00000000", "StudyTime": "XXXXXX"}
    with warnings.catch_warnings(action="ignore"):
        write_view(exam / "anonymised.dcm", clear_breast(), StudyDate="2019.01.02", **scrubbed)
    rows = run_bac(exam, tmp_path / "out", dicom_seg=True).rows
    for row in rows:
        stored = highdicom.seg.segread(tmp_path / "out" / row["segmentation"])
        assert np.array_equal(stored.pixel_array > 0, mask_in(tmp_path / "out" / row["mask"]))
        assert stored.get_source_image_uids()[0][2] == highdicom.imread(row["file"]).SOPInstanceUID
    if not shutil.which("dciodvfy"):
        pytest.skip("dicom3tools is not installed")
    for row in rows:
        command = ["dciodvfy", tmp_path / "out" / row["segmentation"]]
        said = subprocess.run(command, capture_output=True, text=True).stderr
        assert "Segmentation" in said
        assert "Error" not in said


def test_a_cluster_gives_the_same_table(exam, tmp_path):
    pytest.importorskip("distributed")
    here = run_bac(exam, tmp_path / "here").rows
    assert run_bac(exam, tmp_path / "there", cluster="local", workers=1).rows == here


def test_after_the_first_run_torch_is_not_needed(exam):
    find_bac(exam / "a/rcc.dcm")
    program = (
        "import sys; from mammoreader import find_bac; find_bac(sys.argv[1]); "
        "from mammoreader.engines.runtime import has_gpu; print('torch' in sys.modules, has_gpu())"
    )
    said = subprocess.check_output([sys.executable, "-c", program, exam / "a/rcc.dcm"], text=True)
    assert said.split() in (["False", "False"], ["True", "True"])


def test_the_cards_figures_on_the_reference_images_still_hold(shared_data, tmp_path):
    from mammoreader.engines.bac.model import model_folder

    references = shared_data / "bac"
    for entry in json.loads((references / "reference.json").read_text("utf-8")):
        found = find_bac(references / "images" / entry["file"], spacing_mm=entry["spacing_mm"])
        Image.fromarray(found.mask).save(tmp_path / f"{entry['file'].rpartition('.')[0]}.png")
    scoring = [sys.executable, references / "score.py", references / "reference.json", tmp_path]
    report = subprocess.check_output(scoring, text=True)
    claimed = model_folder().as_written["results"]["reference images"]
    recall = float(report.partition("centre-line recall:")[2].split()[0])
    auc = float(report.partition("by predicted area:")[2])
    assert recall == pytest.approx(claimed["share of calcified length found"]["value"], abs=0.04)
    assert float(report.partition("false area on negatives: median")[2].split()[0]) < 2
    assert auc == pytest.approx(claimed["image-level AUC by area"]["value"], abs=0.06)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_in_another_encoding_still_gets_its_row(tmp_path):
    write_view(tmp_path / "in" / "caf\udce9.dcm", clear_breast())
    run_bac(tmp_path / "in", tmp_path / "out")
    with (tmp_path / "out/bac.csv").open(encoding="utf-8") as table:
        assert [row["grade"] for row in csv.DictReader(table)] == ["0"]
