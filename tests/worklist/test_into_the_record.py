import csv
import shutil
import subprocess

import highdicom
import numpy as np
import pydicom
import pypdf
import pytest

import mammoreader
from mammoreader.errors import UserError
from tests.engines.bac.clinic import reviewed, write_exam

NAMED = {"SpecificCharacterSet": "ISO_IR 100", "PatientName": "Müller^<b>Änne"}


@pytest.fixture
def exam(tmp_path):
    return write_exam(tmp_path / "a", RCC=[40, 20], doubts={"LCC": [12]}, header=NAMED)


def correct_and_confirm(exam):
    review = reviewed(exam)
    review.remove(review.findings()[-1])
    review.confirm("Dr Łoś", 3)


def words_in(pdf):
    (page,) = pypdf.PdfReader(pdf).pages
    return " ".join(page.extract_text().split())


def groups_in(path):
    content = highdicom.sr.srread(path).content
    groups = content.get_planar_roi_measurement_groups() + content.get_image_measurement_groups()
    return {group.tracking_identifier.partition(", ")[2]: group for group in groups}


def text_in(path):
    return " ".join(it.value for it in pydicom.dcmread(path).iterall() if it.keyword == "TextValue")


def test_a_run_sends_out_what_the_clinician_confirmed_also_when_resumed(exam, tmp_path):
    out = tmp_path / "out"

    def run(**options):
        rows = mammoreader.run_bac(exam, out, dicom_seg=True, dicom_sr=True, **options).rows
        (row,) = (row for row in rows if row["mask"] == "RCC.png")
        drawn, report = (pydicom.dcmread(out / row[kind]) for kind in ("segmentation", "report"))
        mask = mammoreader.load(out / "RCC.png").pixels > 0
        assert np.array_equal(drawn.pixel_array > 0, mask)
        area = groups_in(out / row["report"])["R CC"].get_measurements()[0].value
        assert area == pytest.approx(mask.sum() * 0.04) == row["area_mm2"]
        assert (drawn.PatientName, report.PatientName) == (NAMED["PatientName"],) * 2
        told = report.VerificationFlag, "UNCONFIRMED" in drawn.SeriesDescription
        return round(area), row["exam_grade"], row["status"], *told

    by_model = (60, 2, "unconfirmed", "UNVERIFIED", True)
    assert run() == by_model
    assert "1 doubtful segment" in text_in(out / "RCC.sr.dcm")
    correct_and_confirm(exam)
    assert run() == (40, 3, "confirmed", "VERIFIED", False)
    assert pydicom.dcmread(out / "RCC.seg.dcm").ContentCreatorName == "Dr Łoś^"
    written = (out / "RCC.sr.dcm").stat().st_mtime_ns
    assert run()[0] == 40
    assert (out / "RCC.sr.dcm").stat().st_mtime_ns == written
    assert run(model_only=True) == by_model
    mammoreader.run_bac(exam, out)
    assert not list(out.glob("*.dcm"))


def test_a_header_without_a_class_costs_only_the_dicom_files(tmp_path, run_cli):
    path = write_exam(tmp_path / "a", views=["RCC"], RCC=[40]) / "RCC.dcm"
    dataset = pydicom.dcmread(path)
    del dataset.SOPClassUID
    dataset.save_as(path)
    status, said, errors = run_cli("bac", "run", path, "--out", tmp_path / "out", "--dicom-seg")
    with (tmp_path / "out/bac.csv").open(encoding="utf-8") as table:
        (row,) = csv.DictReader(table)
    assert (row["grade"], row["exam_grade"], row["segmentation"]) == ("2", "2", "")
    assert (tmp_path / "out" / row["mask"]).is_file()
    assert (status, said[:15]) == (1, "Measured 1 of 1")
    assert "no segmentation was written: it has no SOPClassUID" in errors


def test_the_page_says_who_confirmed_it_or_that_nobody_has(exam, tmp_path, run_cli):
    assert run_cli("bac", "report", exam, tmp_path / "a.pdf")[0] == 0
    said = words_in(tmp_path / "a.pdf")
    assert all(it in said for it in ("UNCONFIRMED", "Suggested grade 2", "1 doubtful segment"))
    correct_and_confirm(exam)
    assert "already exists" in run_cli("bac", "report", exam, tmp_path / "a.pdf")[2]
    mammoreader.write_bac_report(exam, tmp_path / "a.pdf", force=True)
    said = words_in(tmp_path / "a.pdf")
    expected = "Müller <b>Änne", "P1", "2026-01-05", "Confirmed by Dr Łoś", "Grade 3", "40.0 mm²"
    assert all(it in said for it in expected)
    assert "UNCONFIRMED" not in said
    pictures = [
        np.asarray(it.image, int) for it in pypdf.PdfReader(tmp_path / "a.pdf").pages[0].images
    ]
    amber = [(each[..., 0] - each[..., 2] > 100) for each in pictures]
    (marked,) = (each for each in amber if each.any())
    assert len(pictures) == 4
    assert np.nonzero(marked)[1].mean() > marked.shape[1] / 2  # A right breast's wall is at right.


def test_a_page_is_never_a_guess_between_patients(tmp_path):
    write_exam(tmp_path / "day/a", views=["RCC"])
    write_exam(tmp_path / "day/b", "P2", views=["RCC"], RCC=[40])
    write_exam(tmp_path / "day/c", "P2", "20230101", views=["RCC"])
    with pytest.raises(UserError, match="2 patients"):
        mammoreader.write_bac_report(tmp_path / "day", tmp_path / "a.pdf")
    row = mammoreader.write_bac_report(tmp_path / "day", tmp_path / "a.pdf", patient="P2")
    assert (row["date"], row["grade"]) == ("2026-01-05", 2)
    assert "Prior 2023-01-01 (unconfirmed)" in words_in(tmp_path / "a.pdf")


def test_the_table_has_only_confirmed_exams_and_no_formulas(exam, tmp_path, run_cli):
    mammoreader.bac_worklist(write_exam(tmp_path / "b", "P2", views=["RCC"]))
    assert run_cli("bac", "confirm", exam, "--grade", 2, "--by", "@Ann")[0] == 0
    assert run_cli("bac", "table", tmp_path / "t.csv")[0] == 0
    with (tmp_path / "t.csv").open(encoding="utf-8") as table:
        (row,) = csv.DictReader(table)
    wanted = ("patient", "grade", "right_area_mm2", "left_area_mm2", "confirmed_by")
    assert [row[name] for name in wanted] == ["P1", "2", "60.0", "0.0", "'@Ann"]


@pytest.mark.parametrize("confirmed", [False, True])
def test_the_dicom_files_have_the_sides_and_pass_the_validators(exam, tmp_path, confirmed):
    if confirmed:
        correct_and_confirm(exam)
    for _ in range(2):  # The same result has the same UIDs, so an archive keeps it once.
        mammoreader.write_bac_report(exam, tmp_path / "a.pdf", dicom=tmp_path / "d", force=True)
    (report,) = (tmp_path / "d").glob("*.sr.dcm")
    groups, area = groups_in(report), 40 if confirmed else 60
    told = {
        name: (group.finding_sites[0].laterality.meaning, group.get_measurements()[0].value)
        for name, group in groups.items()
        if "breast" in name
    }
    assert told == {"right breast": ("Right", area), "left breast": ("Left", 0)}
    assert [name for name, group in groups.items() if group.finding_type] == [
        *("R CC", "right breast", "exam")
    ]
    assert groups["exam"].get_qualitative_evaluations()[0].value.meaning[-1] == "23"[confirmed]
    assert ("UNCONFIRMED" in text_in(report)) != confirmed
    assert pydicom.dcmread(report).ContentTemplateSequence[0].TemplateIdentifier == "1500"
    if not (shutil.which("dciodvfy") and shutil.which("dsrdump")):
        pytest.skip("dicom3tools and dcmtk are not installed")
    files = list((tmp_path / "d").iterdir())
    assert len(files) == 5
    for path in files:
        said = subprocess.run(["dciodvfy", path], capture_output=True, text=True).stderr
        assert "Segmentation" in said or "ComprehensiveSR" in said
        assert "Error" not in said
    dumped = subprocess.run(["dsrdump", report], capture_output=True, text=True, check=True)
    assert "Müller" in dumped.stdout
    assert not [line for line in dumped.stderr.splitlines() if "Character Set" not in line]
