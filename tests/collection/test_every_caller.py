"""The same awkward sets go to every job, and each must understand them alike."""

import csv
import re
from pathlib import Path

import pytest

from mammoreader import (
    UserError,
    assess_generator,
    check_training_data,
    classify_images,
    create_study,
    make_protocol,
    read_labelled,
    run_bac,
)
from mammoreader.cases.arm_pools import read_pools
from mammoreader.cases.diagnostic_cases import read_exam_cases
from mammoreader.collection.identity import grouped
from mammoreader.engines.synthesis.harmonised import list_images
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.progress import silent
from tests.collection.sets import SPOT, blob, cbis_download, exam, pictures, save, table, view

TWO = ("L CC", "R CC")


def hospital_export(folder):
    """Each builder gives the women, each as her routine views: the current, then the priors."""
    same = {"PatientID": "7", "StudyDate": "20230110", "StudyInstanceUID": "1.7"}
    first = exam(folder / "x", "7", views=TWO, StudyInstanceUID="1.7")
    view(folder / "x/spot.dcm", "L CC", SPOT, **same)
    view(folder / "x/raw.dcm", "L CC", PresentationIntentType="FOR PROCESSING", **same)
    prior = exam(folder / "archive", "7", "20200110", TWO)
    exam(folder / "recall", "7", "20230121", ["L CC"])
    nameless = exam(folder / "y", "", views=TWO)
    save(folder / "y/outline.png", blob((1, 2)))
    rows = [
        f"{path.relative_to(folder)},{'7.0' if number % 2 else '7'},{word}"
        for word, own in (("Malignant", first), ("normal", prior))
        for number, path in enumerate(own)
    ]
    rows += [
        f"{name},7,malignant" for name in ("x/spot.dcm", "x/raw.dcm", "recall/LCC_20230121.dcm")
    ]
    rows += [f"{path.relative_to(folder)},removed,normal" for path in nameless]
    table(folder, "file,patient,class", *rows)
    return [(first, prior), (nameless, [])]


def class_folders(folder):
    ann = pictures(folder / "malignant/ann", "one", "two")
    save(folder / "malignant/ann/one_mask.png", blob())
    bea = pictures(folder / "normal/bea/2023-01-10", "L_CC", "R_CC")
    earlier = pictures(folder / "normal/bea/2021-01-10", "L_CC")
    return [(ann, []), (bea, earlier), (pictures(folder / "normal", "c7_LCC", "c7_RMLO"), [])]


def archive_download(folder):
    table(folder, *cbis_download(folder), name="mass_case_description_train_set.csv")
    films = [sorted(folder.glob(f"*/*_0000{n}_*/*/*full mammogram*/*")) for n in (1, 2)]
    return [(own, []) for own in films]


def study(template, folder):
    cases = {"source": str(folder), "positive": ["malignant"]}
    if template == "real-or-synthetic":
        cases = {"real": str(folder), "synthetic": str(folder)}
    return {"template": template, "cases": cases, "readers": ["ana"], "seed": 1}


def women(pairs):
    """Of (file, patient) pairs."""
    return {frozenset(Path(f) for f, _ in own) for own in grouped(pairs, lambda p: p[1]).values()}


def routine(images):
    return [image for image in images if not (image.source.kinds or image.left_out)]


@pytest.mark.parametrize("build", [hospital_export, class_folders, archive_download])
def test_every_job_finds_the_same_women_and_exams(build, tmp_path, qtbot):
    folder = tmp_path / "set"
    folder.mkdir()
    expected = build(folder)
    whole = {frozenset((*current, *priors)) for current, priors in expected}
    today = {frozenset(current) for current, _ in expected}
    every_view = set().union(*whole)

    qtbot.addWidget(window := ViewerWindow([folder]))
    qtbot.waitUntil(lambda: not window.exams.scanning, timeout=20_000)
    patients = window.exams.collection.patients
    assert women((i.path, each.key) for each in patients for i in routine(each.images)) == whole
    current = ((i.path, each.key) for each in patients for i in routine(each.current.images))
    assert women(current) == today

    cases = read_exam_cases(make_protocol(study("diagnostic", folder)), silent).cases
    assert women((i.path, case.name) for case in cases for i in routine(case.images)) == whole
    assert women((i.path, case.name) for case in cases for i in routine(case.current)) == today
    assert [case.truth for case in cases].count(1) == 1

    arm = read_pools(make_protocol(study("real-or-synthetic", folder)), silent).real
    assert women((image.path, image.owner) for image in arm.images) == today

    for records in (read_labelled(folder).images, list_images(folder, [])):
        assert women((record.path, record.group) for record in records) == whole

    others = {image.path for each in patients for image in each.images if image.source.kinds}
    scored = {Path(row.file): row for row in classify_images(folder)}
    assert all(scored[path].reason.startswith("it is a") for path in others)
    assert not any(str(scored[path].reason).startswith("it is a") for path in every_view)

    run_bac(folder, tmp_path / "bac", spacing_mm=0.25, workers=1)
    with (tmp_path / "bac/bac.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if Path(row["file"]) in every_view]
    exams = today | {frozenset(priors) for _, priors in expected if priors}
    assert women((row["file"], row["exam"]) for row in rows) == exams


def cancer_then_normal(folder):
    exam(folder / "malignant", "W1", "20190110", TWO)
    exam(folder / "normal", "W1", views=TWO)
    return "W1 is in two classes"


def side_of_the_cancer(folder):
    files = exam(folder, "W1")
    table(folder, "file,class,Laterality", *(f"{path.name},malignant,L" for path in files))
    return "row 4: the table says L, but RCC_20230110.dcm says R CC"


@pytest.mark.parametrize("build", [cancer_then_normal, side_of_the_cancer])
def test_a_contradiction_stops_every_job_that_uses_labels(build, tmp_path):
    named, out = re.escape(build(tmp_path)), tmp_path / "s.mrstudy"
    for job in (
        lambda: create_study(out, study("diagnostic", tmp_path)),
        lambda: create_study(out, study("real-or-synthetic", tmp_path)),
        lambda: check_training_data(tmp_path),
        lambda: assess_generator(tmp_path, tmp_path),
    ):
        with pytest.raises(UserError, match=named):
            job()
    assert not out.exists()
