import csv
import hashlib
import json
import re
import shutil
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pydicom
import pytest
from pypdf import PdfReader

import mammoreader
from mammoreader.cases.arm_pools import read_pools
from mammoreader.cases.arms import draw_arms
from mammoreader.cases.survey import survey_arms
from mammoreader.errors import UserError
from mammoreader.imaging.loading import load
from mammoreader.locations import shipped_model
from mammoreader.progress import silent
from mammoreader.study.protocol_file import make_protocol
from mammoreader.study.responses import Response
from mammoreader.study.scoring import collect_results
from mammoreader.study.sitting import Sitting
from mammoreader.study.study_file import open_study_file
from mammoreader.workflows.study.creation import create_study
from mammoreader.workflows.study.management import case_numbers, images_of_case, write_packet
from mammoreader.workflows.study.results import study_results
from tests.imaging.dicom_samples import write_dicom
from tests.imaging.planting import lettering, overwritten
from tests.study.building import read
from tests.workflows.study_inputs import SIDE, case_table, folder_of, picture, save


@pytest.fixture
def arms(tmp_path):
    real, synthetic = folder_of(tmp_path / "r", range(6)), folder_of(tmp_path / "s", range(6, 12))
    return {"real": real, "synthetic": synthetic, "readers": "a,b", "count": 6}


def sources(created):
    if created.build["image_size"]:
        found = mammoreader.case_sources(created.path, unblind=True)
        return {Path(file).name: case for file, case in found.items()}
    with created.linkage.open(encoding="utf-8-sig") as stream:
        return {Path(row["source_file"]).name: int(row["case"]) for row in csv.DictReader(stream)}


def shown(created):
    return [
        image.mammogram
        for number in case_numbers(created.path)
        for image in images_of_case(created.path, number)
    ]


def diagnostic(path, **cases):
    protocol = {"template": "diagnostic", "cases": {"positive": "malignant", **cases}}
    return create_study(path, protocol, readers="a", seed=1)


def test_the_seed_fixes_the_images_and_each_order(arms, tmp_path):
    def orders(name, seed):
        study = open_study_file(
            create_study(tmp_path / name, **{**arms, "count": 4}, seed=seed).path
        )
        joined = "presentations JOIN case_images USING (case_id)"
        return study.rows(f"SELECT sha256 FROM {joined} ORDER BY reader, position")

    assert orders("one", 1) == orders("two", 1) != orders("three", 2)


def test_the_size_is_the_smaller_arms_and_nothing_is_enlarged(arms, tmp_path):
    for index in range(6):
        save(arms["real"] / f"film{index}.png", cv2.resize(picture(index), None, fx=3, fy=3))
    created = create_study(tmp_path / "study", **arms)
    (shape,) = {mammogram.shape for mammogram in shown(created)}
    assert 0.7 * SIDE < shape[0] == shape[1] <= SIDE and created.build["real_shrunk_by"] > 2.5
    with pytest.raises(UserError, match="never enlarged"):
        create_study(
            tmp_path / "large",
            {"template": "real-or-synthetic", "harmonise": {"size": 400}},
            **arms,
        )


def test_lesion_patches_keep_their_pixels(tmp_path):
    patches = [picture(index)[70:118, 10:58] for index in range(8)]
    for index, patch in enumerate(patches):
        save(tmp_path / "rs"[index // 4] / f"{index}.png", patch)
    protocol = {"template": "real-or-synthetic", "harmonise": {"patches": True, "levels": False}}
    created = create_study(
        tmp_path / "study",
        protocol,
        real=tmp_path / "r",
        synthetic=tmp_path / "s",
        readers="a",
        count=4,
    )
    assert {each.pixels.tobytes() for each in shown(created)} == {
        patch.tobytes() for patch in patches
    }


def test_every_unusable_file_is_named_and_too_few_writes_nothing(arms, tmp_path, run_cli):
    real = arms["real"]
    shutil.copy(real / "film0.png", real / "twin.png")
    save(real / "mirrored.jpg", picture(2)[:, ::-1].copy())
    (real / "cut.png").write_bytes((real / "film1.png").read_bytes()[:900])
    (real / "empty.dcm").touch()
    save(real / "black.png", np.zeros((SIDE, SIDE), np.uint8))
    save(real / "thumb.png", picture(20)[::4, ::4])
    command = (
        "study",
        "create",
        tmp_path / "study",
        "--real",
        real,
        "--synthetic",
        arms["synthetic"],
        "--readers",
        "a",
    )
    for count, expected in ((7, 1), (6, 0)):
        status, _, message = run_cli(*command, "--count", count)
        assert status == expected and (tmp_path / "study").exists() == (not expected)
        for name in ("twin.png", "duplicate", "cut.png", "empty.dcm", "black.png", "thumb.png"):
            assert name in message
        assert "mirrored.jpg" in message
        assert ("gives 6 usable real images" in message) == bool(expected)
    assert "already exists" in run_cli(*command, "--count", 6)[2]


def test_one_image_a_patient_and_samples_kept_apart_from_their_sources(arms, tmp_path):
    rows = [f"film{index}.png,woman {index // 2}" for index in range(6)]
    (arms["real"] / "labels.csv").write_text("\n".join(["file,patient_id", *rows]))
    rows = [f"film{index + 6}.png,film{index}.png" for index in range(6)]
    (arms["synthetic"] / "labels.csv").write_text("\n".join(["file,source", *rows]))
    with pytest.raises(UserError, match=r"3 usable real images \(one a patient\)"):
        create_study(tmp_path / "study", **{**arms, "count": 4})
    folders = {"real": arms["real"], "synthetic": arms["synthetic"]}
    cases = {**folders, "real_count": 3, "synthetic_count": 3}
    protocol = make_protocol({"template": "real-or-synthetic", "cases": cases})
    drawn = draw_arms(protocol, read_pools(protocol, silent), silent)
    used = [int(image.key[4:-4]) for image in (*drawn.real, *drawn.synthetic)]
    assert sorted(index // 2 for index in used if index < 6) == [0, 1, 2]
    assert len({index % 6 for index in used}) == 6


def test_samples_are_matched_to_the_real_arms_classes(tmp_path):
    for folder, indices in (
        ("r/benign", [0]),
        ("r/normal", [1, 2]),
        ("s/benign", [3, 4, 5]),
        ("s/normal", [6, 7]),
        ("s/malignant", [8, 9]),
    ):
        folder_of(tmp_path / folder, indices)
    protocol = {"template": "real-or-synthetic", "cases": {"match": ["class"]}}
    created = create_study(
        tmp_path / "study",
        protocol,
        real=tmp_path / "r",
        synthetic=tmp_path / "s",
        readers="a",
        count=3,
    )
    cases = study_results(created.path, unblind=True).cases
    assert sorted(case.covariates["class"] for case in cases if case.truth) == [
        "benign",
        "normal",
        "normal",
    ]


def test_a_near_copy_in_a_saved_set_never_enters_a_study(arms, shared_data, tmp_path):
    saved = tmp_path / "saved"
    mammoreader.sample_images(saved, count=6, seed=0)
    with (shared_data / "mini-mias" / "labels.csv").open() as stream:
        trained_on = next(row["file"] for row in csv.DictReader(stream) if row["split"] == "train")
    copy = sorted(saved.rglob("*.png"))[-1]
    shutil.copy(shared_data / "mini-mias" / trained_on, copy)
    with pytest.raises(UserError, match=f"(?s)gives 5 usable.*{copy.name}: it is a near copy"):
        create_study(tmp_path / "study", **{**arms, "synthetic": saved})


def test_a_saved_set_is_surveyed_and_its_generator_is_recorded(arms, tmp_path):
    saved = tmp_path / "saved"
    mammoreader.sample_images(saved, count=2, seed=0)

    def survey(synthetic):
        cases = {"real": str(arms["real"]), "synthetic": str(synthetic)}
        cases |= {"real_count": 6, "synthetic_count": 6}
        protocol = make_protocol({"template": "real-or-synthetic", "cases": cases, "seed": 1})
        return survey_arms(protocol, read_pools(protocol, silent))

    small, foreign = survey(saved), survey(arms["synthetic"])
    assert small.shortfall == "“synthetic” needs 6 samples, and has 2."
    assert "film or digital" in small.cautions[0]
    assert (foreign.shortfall, foreign.cautions) == ("", ())
    created = create_study(tmp_path / "study", **{**arms, "synthetic": saved, "count": 2})
    assert list(created.build["weights"]) == ["synthetic"]


def test_a_cue_keeps_the_study_shut_until_it_is_accepted_on_the_record(arms, tmp_path, run_cli):
    labelled = picture(0).copy()
    cv2.putText(labelled, "R MLO", (SIDE - 52, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 255, 2)
    save(arms["real"] / "film0.png", labelled)
    assert not create_study(tmp_path / "clean", **arms).blocked_by
    protocol = {
        "template": "real-or-synthetic",
        "harmonise": {"remove_labels": False, "frame": False},
    }
    created = create_study(tmp_path / "study", protocol, **arms)
    with pytest.raises(UserError, match="cannot open"):
        Sitting(open_study_file(created.path), "a")
    assert run_cli("study", "packet", created.path, tmp_path / "p", "--reader", "a")[0] == 1
    assert "film0.png" in run_cli("study", "audit", created.path)[1]

    fixed = shutil.copy(created.path, tmp_path / "fixed")
    run_cli(
        "study",
        "amend",
        fixed,
        "--withdraw-case",
        sources(created)["film0.png"],
        "--reason",
        "label",
    )
    assert not json.loads(run_cli("study", "audit", fixed, "--json")[1])["blocked"]

    assert run_cli("study", "audit", created.path, "--accept", "a pilot")[0] == 0
    assert run_cli("study", "packet", created.path, tmp_path / "p", "--reader", "a")[0] == 0
    assert "a pilot" in str(study_results(created.path, unblind=True).log)


def test_a_packet_that_no_double_click_would_open_is_pointed_out(arms, tmp_path, run_cli):
    study = create_study(tmp_path / "study", **arms).path
    for name, warned in (("a", True), ("a.MRPACKET", False)):
        status, _, said = run_cli("study", "packet", study, tmp_path / name, "--reader", "a")
        assert status == 0 and ("double click" in said) == warned


def test_cases_by_patient_or_by_breast_from_a_table_as_people_save_it(tmp_path):
    clean = case_table(tmp_path)
    lines = (
        clean.read_text("utf-8")
        .replace(",", ";")
        .replace("0.", "0,")
        .replace("Malignant", "MALIGNANT ")
        .splitlines()
    )
    lines[0] = "File Name;Patient ID;Laterality;View;Truth;X;Y;Radius;Findings;Score;AGE"
    (tmp_path / "messy.csv").write_text(
        "\r\n".join(["Our cases", "", *lines, ";;;"]), "utf-8-sig", newline=""
    )
    made = [
        diagnostic(tmp_path / f"{table.stem}.mrstudy", source=table)
        for table in (clean, tmp_path / "messy.csv")
    ]
    cases, messy = (study_results(each.path, unblind=True).cases for each in made)
    assert cases == messy
    assert sorted((case.covariates["age"], case.truth, case.lesions) for case in cases) == [
        (str(50 + k), k % 2, k % 2) for k in range(6)
    ]
    breasts = study_results(
        diagnostic(tmp_path / "b", source=clean, unit="breast").path, unblind=True
    ).cases
    assert (
        len(breasts),
        sum(case.truth for case in breasts),
        len({case.patient for case in breasts}),
    ) == (12, 3, 6)


def test_spelling_splits_no_patient_and_other_peoples_columns_are_ignored(tmp_path):
    table = case_table(tmp_path)
    rows = [
        "0L.png,woman 0,L,Malignant.,a mass,MG,b",
        "0R.png,WOMAN\u00a00,R,non-malignant,none seen,MG,B",
        "1L.png,NA,L,normal,,MG,NA",
        "2L.png,NA,L,normal,,MG,B",
    ]
    table.write_text("\n".join(["file,patient,side,truth,findings,modality,density", *rows]))
    created = diagnostic(tmp_path / "study", source=table)
    cases = study_results(created.path, unblind=True).cases
    found = sorted((case.truth, case.covariates.get("density", "")) for case in cases)
    assert found == [(0, ""), (0, "b"), (1, "b")]
    assert created.summary == (
        "1 positive, 2 negative. "
        "Truth: positive is malignant; negative is non-malignant and normal."
    )


def test_a_classifier_that_declines_every_case_builds_no_study(tmp_path):
    for index in range(2):
        noise = np.random.default_rng(index).integers(0, 255, (SIDE, SIDE), np.uint8)
        save(tmp_path / "in" / str(index) / "noise.png", noise)
    protocol = {"template": "ai-aided", "cases": {"source": tmp_path / "in"}}
    with pytest.raises(UserError, match=r"declined every case\. The model gives no score"):
        create_study(tmp_path / "out" / "study", protocol, readers="a")
    assert not list(tmp_path.glob("out/*"))


def test_a_report_names_the_classifier_and_the_cases_it_trained_on(shared_data, tmp_path, run_cli):
    with (shared_data / "mini-mias" / "labels.csv").open() as stream:
        films = {(row["split"], row["class"]): row["file"] for row in csv.DictReader(stream)}
    chosen = [("train", "malignant"), ("test", "malignant"), ("test", "normal")]
    rows = [f"{shared_data / 'mini-mias' / films[key]},{key[1]}" for key in chosen]
    (tmp_path / "cases.csv").write_text("\n".join(["file,truth", *rows]))
    cases = {"source": tmp_path / "cases.csv", "positive": "malignant", "unit": "image"}
    created = create_study(tmp_path / "s", {"template": "ai-aided", "cases": cases}, readers="a")
    assert created.caution.startswith("The model was trained on 1 of the cases")
    page = tmp_path / "report.html"
    assert run_cli("report", created.path, page, "--unblind")[0] == 0
    weights = (shipped_model("malignancy") / "weights.safetensors").read_bytes()
    assert hashlib.sha256(weights).hexdigest() in page.read_text("utf-8")
    assert "trained on 1 of the 3 cases" in page.read_text("utf-8")


def test_grading_needs_no_positive_class(tmp_path):
    protocol = {"template": "bac-grading", "cases": {"source": case_table(tmp_path)}}
    created = create_study(tmp_path / "study", protocol, readers="a,b")
    assert [case.truth for case in study_results(created.path, unblind=True).cases] == [None] * 6


def test_an_arms_patient_is_one_however_she_is_spelt(arms, tmp_path):
    names = ["Ann Lee", "ann\u00a0lee", "ANN LEE", "NA", "NA", "Bo"]
    rows = [f"film{index}.png,{name}" for index, name in enumerate(names)]
    (arms["real"] / "labels.csv").write_text("\n".join(["file,patient", *rows]))
    with pytest.raises(UserError, match="gives 4 usable real images"):
        create_study(tmp_path / "study", **arms)


@pytest.mark.parametrize(
    ("match", "views"), [(["view", "class"], {"MLO"}), (["class"], {"CC", "MLO"})]
)
def test_a_generator_matches_what_the_protocol_asks(match, views, arms):
    classes = ["benign", "malignant", "malignant", "malignant"]
    rows = [f"film{index}.png,{name},MLO" for index, name in enumerate(classes)]
    (arms["real"] / "labels.csv").write_text("\n".join(["file,class,view", *rows]))
    cases = {"real": arms["real"], "real_count": 4, "synthetic_count": 4, "match": match}
    protocol = make_protocol({"template": "real-or-synthetic", "seed": 1, "cases": cases})
    drawn = draw_arms(protocol, read_pools(protocol, silent), silent)
    assert [image.label for image in drawn.synthetic] == [image.label for image in drawn.real]
    assert {image.view for image in drawn.synthetic} == views


def test_cases_that_share_an_image_are_named(tmp_path):
    table = case_table(tmp_path, 2)
    assert not diagnostic(tmp_path / "clean", source=table).caution
    shutil.copy(tmp_path / "0R.png", tmp_path / "1R.png")
    assert re.search(
        "same image.*cases (1,2|2,1)", diagnostic(tmp_path / "s", source=table).caution
    )


def test_a_name_over_the_breast_is_blacked_out_and_its_case_is_named(tmp_path):
    table = case_table(tmp_path, 2)
    letters = lettering((SIDE, SIDE), 0.02, 0.5, "JANE DOE 1961")
    save(tmp_path / "1L.png", overwritten(picture(2), letters, 255))
    created = diagnostic(tmp_path / "study", source=table)
    number = sources(created)["1L.png"]
    assert f"blacked out in case {number}." in created.caution
    facts = collect_results(open_study_file(created.path)).cases
    assert [case.number for case in facts if case.text_blacked_out] == [number]
    images = [image.mammogram for image in images_of_case(created.path, number)]
    (left,) = (image.pixels for image in images if image.laterality == "L")
    assert not left[letters].any()
    assert np.array_equal(left[110:130, :40], picture(2)[110:130, :40])


def test_a_real_image_with_small_text_over_the_breast_enters_no_arm(arms, tmp_path):
    film = cv2.resize(picture(20), (1024, 1024))
    cv2.putText(film, "DOE JANE 1961-04-02", (30, 512), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 255, 1)
    save(arms["real"] / "named.png", film)
    with pytest.raises(UserError, match=r"named\.png: it has text over the breast"):
        create_study(tmp_path / "study", **arms | {"count": 7})


def test_an_ultrasound_named_in_a_table_stops_the_build(tmp_path):
    table = case_table(tmp_path, 2)
    write_dicom(tmp_path / "scan.dcm", picture(2).astype(np.uint16), Modality="US")
    table.write_text(table.read_text("utf-8").replace("0L.png", "scan.dcm"), "utf-8")
    with pytest.raises(UserError, match="modality is not mammography, and it may name the patient"):
        diagnostic(tmp_path / "study", source=table)
    assert diagnostic(tmp_path / "study", source=table, remove_text=False).cases


def test_cases_from_a_folder_for_each_class(tmp_path):
    folder_of(tmp_path / "in" / "Masks", [9])
    for index in range(4):
        folder_of(
            tmp_path / "in" / ("Normal", "Malignant")[index % 2] / f"woman {index}",
            [index, index + 4],
        )
    created = diagnostic(tmp_path / "study", source=tmp_path / "in")
    truth = {case.number: case.truth for case in study_results(created.path, unblind=True).cases}
    assert {name: truth[case] for name, case in sources(created).items()} == {
        f"film{k}.png": k % 2 for k in range(8)
    }
    assert len(truth) == 4


@pytest.mark.parametrize(
    ("old", "new", "settings", "named"),
    [
        ("", "", {"positive": []}, "truth is given in words"),
        ("", "", {"positive": "cancer"}, "names 'cancer'"),
        ("1R.png,woman 1,R", "1R.png,woman 1,L", {}, "row 5.*contradicts.*row 4"),
        ("woman 2,R,CC,normal", "woman 2,R,CC,N/A", {}, "row 7.*neither positive nor negative"),
        ("woman 3,L,CC,Malignant", "woman 3,L,CC,Malignent", {}, "row 8.*looks like 'malignant'"),
        ("2L.png", "lost.png", {}, "row 6.*lost.png"),
        ("woman 2,L", "woman 2,both", {}, "row 6.*side"),
        ("40,96,12", "40,,12", {}, "row 4.*circle"),
        ("40,96,12", "400,96,12", {}, "outside the image"),
    ],
)
def test_a_bad_case_table_is_named_and_nothing_is_written(old, new, settings, named, tmp_path):
    table = case_table(tmp_path / "in")
    table.write_text(table.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(UserError, match=named):
        diagnostic(tmp_path / "out" / "study", source=table, **settings)
    assert not list(tmp_path.glob("out/*"))


def test_planted_names_reach_no_study_packet_export_or_report(tmp_path, run_cli):
    folder = tmp_path / "Zygmunta exams"
    originals = []
    for index in range(4):
        pixels = picture(index).astype(np.uint16) * 16
        text = cv2.putText(np.zeros(pixels.shape, np.uint8), "ZYGM", (SIDE - 44, 12), 0, 0.4, 255)
        dataset = pydicom.Dataset()
        dataset.SOPClassUID = pydicom.uid.DigitalMammographyXRayImageStorageForPresentation
        dataset.set_pixel_data(np.where(text, 4095, pixels).astype(np.uint16), "MONOCHROME2", 12)
        dataset.update(
            {"PatientName": "Zygmunta^Q", "PatientID": f"Zygmunta{index}", "Modality": "MG"}
        )
        dataset.update({"WindowCenter": 1900, "WindowWidth": 3000, "InstitutionName": "Zygmunta"})
        path = folder / ("normal", "malignant")[index % 2] / f"Zygmunta{index}.dcm"
        path.parent.mkdir(parents=True, exist_ok=True)
        dataset.save_as(path, enforce_file_format=True)
        originals.append((path, pixels, text > 0))
    out = tmp_path / "out"
    exams = diagnostic(out / "exams.mrstudy", source=folder)
    for path, pixels, text in originals:
        stored = images_of_case(exams.path, sources(exams)[path.name])[0].mammogram
        assert stored.pixels[text].max() < 400
        assert np.array_equal(stored.pixels[pixels > 800], pixels[pixels > 800])
        assert stored.transforms == load(path).transforms
    synthetic = folder_of(tmp_path / "Zygmunta samples", range(6, 10))
    arms = create_study(
        out / "arms.mrstudy", real=folder, synthetic=synthetic, readers="a", count=4
    )
    diagnosis = Response(answers={"birads": "Benign", "suspicion": 1, "recall": "No"})
    for created, response in ((exams, diagnosis), (arms, None)):
        write_packet(created.path, created.path.with_suffix(".mrpacket"), "a")
        read(open_study_file(created.path), "a", response=response)
        for suffix in (".csv", ".json", ".xlsx", ".html", ".pdf"):
            command = "report" if suffix in (".html", ".pdf") else "export"
            assert run_cli(command, created.path, created.path.with_suffix(suffix))[0] == 0
    holding = {path for path in out.rglob("*.*") if re.search(b"(?i)zygmunta", readable(path))}
    assert holding == {exams.linkage, arms.linkage}


def form():
    page = np.full((400, 300), 240, np.uint8)
    for line in range(40, 380, 40):
        cv2.putText(page, "JANE DOE 1961 cancer", (10, line), 0, 0.7, 0, 2)
    return page


def test_forms_and_other_scans_in_an_exams_folder_reach_no_study(arms, tmp_path):
    for name, pixels, modality, day in (
        ("normal/a.dcm", picture(0), "MG", "20200101"),
        ("malignant/a.dcm", picture(1), "MG", "20200101"),
        ("malignant/request.dcm", form(), "OT", "20200101"),
        ("malignant/dose.dcm", 255 - form(), "MG", "20200101"),
        ("malignant/later.dcm", picture(2), "US", "20200202"),
    ):
        dataset, path = pydicom.Dataset(), tmp_path / "in" / name
        dataset.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
        dataset.set_pixel_data(pixels, "MONOCHROME2", 8)
        dataset.update({"PatientID": path.parent.name, "Modality": modality, "StudyDate": day})
        path.parent.mkdir(parents=True, exist_ok=True)
        dataset.save_as(path, enforce_file_format=True)
    created = diagnostic(tmp_path / "exams", source=tmp_path / "in")
    assert set(sources(created)) == {"a.dcm"} and len(created.left_out) == 3
    save(tmp_path / "in" / "malignant" / "letter.png", form())
    with pytest.raises(UserError, match=r"letter\.png: it looks like a page of writing"):
        diagnostic(tmp_path / "again", source=tmp_path / "in")
    save(arms["real"] / "letter.png", form())
    assert "page of writing" in create_study(tmp_path / "arms", **arms).left_out[0]


def test_file_names_that_recur_do_not_put_two_women_in_one_case(tmp_path):
    names = ["normal/ann/1_L_CC", "normal/ann/2_R_CC", "normal/bea/1_L_CC", "normal/bea/2_R_CC"]
    names += ["malignant/batch/7_L_CC", "malignant/batch/8_L_CC"]
    for index, name in enumerate(names):
        save(tmp_path / "in" / f"{name}.png", picture(index))
    with diagnostic(tmp_path / "study", source=tmp_path / "in").linkage.open(
        encoding="utf-8-sig"
    ) as stream:
        case = {row["source_file"]: row["case"] for row in csv.DictReader(stream)}
    cases = [case[str(tmp_path / "in" / f"{name}.png")] for name in names]
    assert cases[0] == cases[1] and cases[2] == cases[3] and len(set(cases)) == 4


def readable(path):
    if path.suffix == ".pdf":
        return " ".join(page.extract_text() for page in PdfReader(path).pages).encode()
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return path.read_bytes()
