"""What a build makes of lesions, findings, small images and the linkage file."""

import csv
from collections import Counter

import numpy as np
import pytest

from mammoreader import UserError, case_sources, create_study, load, survey_study
from mammoreader.imaging.annotations import HeatMap
from mammoreader.study.pictures import case_images
from mammoreader.study.study_file import open_study_file
from tests.collection.sets import cbis_download, exam, pictures, table
from tests.workflows.study_inputs import SIDE, case_table, folder_of, picture, save


def diagnostic(source, template="diagnostic", **cases):
    cases = {"source": str(source), "positive": ["malignant"], **cases}
    return {"template": template, "readers": ["ana"], "cases": cases}


def positive_images(created, modality):
    study = open_study_file(created.path)
    return case_images(study, study.rows("SELECT case_id FROM truth WHERE truth")[0][0], modality)


def test_masks_and_one_small_image_neither_enter_an_arm_nor_set_its_size(tmp_path):
    cbis_download(tmp_path / "real", [f"P_0000{number}" for number in range(4)])
    save(tmp_path / "real/thumbnail.png", picture(0)[::5, ::5])
    samples = folder_of(tmp_path / "made", range(50, 54))
    created = create_study(
        tmp_path / "s.mrstudy", real=tmp_path / "real", synthetic=samples, count=4, readers="ana"
    )
    with created.linkage.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len({row["source_patient"] for row in rows}) == len(rows) == 4
    assert all("full mammogram" in row["source_file"] and row["sop_instance_uid"] for row in rows)
    assert created.build["image_size"] > 70
    assert created.build["left_out"] == {"mask": 16, "too_small": 1}

    assert "case" not in rows[0] and "made" not in created.linkage.read_text("utf-8")
    with pytest.raises(UserError, match="unblind"):
        case_sources(created.path)
    real = open_study_file(created.path).rows("SELECT number FROM truth WHERE truth = 0")
    assert {(number,) for number in case_sources(created.path, unblind=True).values()} == set(real)


@pytest.mark.parametrize("word", ["Malignant (IDC)", "TBD", "awaiting biopsy", "#REF!", "none"])
def test_a_word_that_is_neither_stops_the_build(tmp_path, word):
    pictures(tmp_path, "a", "b", "c")
    source = table(tmp_path, "file,truth", "a,malignant", "b,normal", f"c,{word}")
    with pytest.raises(UserError, match=r"row 4.*neither positive nor negative"):
        survey_study(diagnostic(source))
    assert survey_study(diagnostic(source, negative=[word])).negative == 2


def test_a_lesion_in_the_air_and_a_cancer_without_one_are_named(tmp_path):
    source = case_table(tmp_path, patients=2)
    whole = source.read_text("utf-8")
    source.write_text(whole.replace("40,96,12", "180,10,5"))
    with pytest.raises(UserError, match=r"row 4.*in the air"):
        create_study(tmp_path / "s.mrstudy", diagnostic(source))
    source.write_text(whole.replace("40,96,12", ",,"))
    assert (
        "No lesion is located in 1 positive case (woman 1)"
        in survey_study(diagnostic(source)).cautions[0]
    )


def test_the_aided_template_shows_the_users_heat_map_as_one(tmp_path):
    source = case_table(tmp_path, patients=2)
    ramp = np.tile(np.arange(SIDE, dtype=np.uint8), (SIDE, 1))
    save(tmp_path / "found.png", ramp)
    created = create_study(
        tmp_path / "s.mrstudy", diagnostic(source, "ai-aided", remove_text=False)
    )
    (shown,) = (each for image in positive_images(created, "aided") for each in image.findings)
    assert isinstance(shown, HeatMap) and not created.build["weights"]
    values = shown.values / (255 if shown.values.dtype == np.uint8 else 1)
    assert np.allclose(values, ramp / 255, atol=0.005)


def test_a_model_sees_each_image_before_it_is_blanked(tmp_path, monkeypatch):
    from mammoreader.engines.bac import finding

    noise = np.random.default_rng(0).integers(0, 4, (SIDE, SIDE), np.uint8)
    for number, word in enumerate(("malignant", "normal")):
        save(tmp_path / word / "film.png", np.maximum(picture(number), noise))
    source = table(
        tmp_path, "file,truth,spacing", *(f"{w}/film.png,{w},0.25" for w in ("malignant", "normal"))
    )
    seen, find_bac = [], finding.find_bac
    monkeypatch.setattr(
        finding, "find_bac", lambda image, **more: seen.append(image) or find_bac(image, **more)
    )
    modalities = [{"name": "unaided"}, {"name": "aided", "findings": "bac"}]
    protocol = diagnostic(source, "crossover") | {"modalities": modalities}
    created = create_study(tmp_path / "s.mrstudy", protocol)
    original = load(tmp_path / "malignant/film.png").pixels
    assert any(np.array_equal(image.pixels, original) for image in seen)
    assert not np.array_equal(positive_images(created, "aided")[0].mammogram.pixels, original)


def test_the_screen_is_the_case_and_what_is_left_out_is_named(tmp_path):
    for word in ("malignant", "normal"):
        exam(tmp_path / word, word[0] + "1")
    (work_up,) = exam(tmp_path / "malignant", "m1", "20230121", ["L CC"])
    created = create_study(tmp_path / "s.mrstudy", diagnostic(tmp_path, remove_text=False))
    labels = [image.mammogram.view_label for image in positive_images(created, "1")]
    assert labels == ["R CC", "L CC", "R MLO", "L MLO"]
    assert created.left_out == (f"{work_up}: it is a work-up, made 11 days after the screen",)


def test_the_public_sets_make_studies_as_they_are(shared_data):
    mias = survey_study(diagnostic(shared_data / "mini-mias" / "Info.txt"))
    assert (mias.cases, mias.positive) == (161, 52)
    folder = shared_data / "cbis-ddsm-mass-256"
    with (folder / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    cancers = Counter(row["patient_id"] for row in rows if row["class"] == "malignant")
    assert survey_study(diagnostic(folder)).positive == len(cancers)
