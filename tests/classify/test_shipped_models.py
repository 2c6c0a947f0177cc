import numpy as np
import pytest

from mammoreader.collection.labelled import read_labelled
from mammoreader.engines.breast_view import breast_view
from mammoreader.engines.classify.classifier import SHIPPED, open_classifier
from mammoreader.engines.classify.opening import open_cases
from mammoreader.engines.runtime import TorchPredictor
from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.workflows.classify.scoring import classify_image
from tests.classify.planted import breast
from tests.picture_files import imread, imwrite

FILM = "cbis-ddsm-mass-800/images/Mass-Training_P_00001_LEFT_CC.jpg"


@pytest.mark.parametrize("name", SHIPPED)
def test_the_fast_path_agrees_with_torch_and_the_card_names_its_terms(name):
    classifier, view = open_classifier(name), breast_view(breast(1, True)[0])
    inputs = classifier.method.inputs(view, classifier.settings)[None]
    network, tolerance = classifier.network(), 0.02
    if name == "malignancy":  # It is calibrated, tested and run on a GPU in eight bits too.
        network, tolerance = classifier.method.quickened(network), 0.05
    plain = [output[0] for output in TorchPredictor(network)(inputs)]
    assert classifier.score(classifier.outputs(view)) == pytest.approx(
        classifier.score(plain), abs=tolerance
    )
    card = classifier.folder.as_written
    assert card["results"]["test_scorings"] == (2 if name == "malignancy" else 1)
    assert not any("Not stated" in source["terms"] for source in card["training_data"])


def test_no_test_patient_was_trained_on(shared_data):
    images = read_labelled(shared_data / "cbis-ddsm-mass-800").images
    for split, expected in (("train", True), ("test", False)):
        cases, _ = open_cases([image for image in images if image.split == split][::20], set())
        assert set(open_classifier().has_seen([case.view for case in cases])) == {expected}


def test_a_mirrored_film_gets_the_same_score_and_a_mirrored_heat_map(shared_data, tmp_path):
    imwrite(tmp_path / "mirrored.png", imread(shared_data / FILM, 0)[:, ::-1])
    plain, mirrored = classify_image(shared_data / FILM), classify_image(tmp_path / "mirrored.png")
    assert plain.score == pytest.approx(mirrored.score, abs=0.03)
    first, second = (opinion.steps.findings[0].values for opinion in (plain, mirrored))
    assert np.abs(first - second[:, ::-1]).max() < 0.3
    assert first.max() > 0.5


def test_a_cancer_is_outlined_and_a_normal_film_is_left_clear(shared_data):
    mask = imread((shared_data / FILM.replace("images", "masks")).with_suffix(".png"), 0)
    region = classify_image(shared_data / FILM).regions[0]
    assert region.score > 0.5
    outlined = region.shape.pixels(mask.shape)
    assert mask[outlined].any() and outlined.mean() < 0.05
    assert classify_image(shared_data / "mini-mias/images/mdb006.png").regions == []


def test_ordinary_mammograms_of_another_source_are_not_declined(shared_data):
    familiarity = open_classifier().familiarity
    for path in sorted((shared_data / "ddsm-tissue/images").iterdir())[::3]:
        assert familiarity.objection(breast_view(display_bytes(load(path)), 800)) is None


@pytest.mark.parametrize("name", SHIPPED)
def test_a_chest_film_gets_no_score_even_as_a_plain_picture(shared_data, name):
    stored = load(shared_data / "dicom/syntaxes/RG3_JPLL.dcm")
    opinion = classify_image(Mammogram.from_display(display_bytes(stored)), name, unproven=True)
    assert opinion.score is None
    assert "unlike" in opinion.reason
    assert not opinion.steps.findings


def test_a_digital_mammogram_from_another_maker_is_scored_and_a_biopsy_view_is_not(shared_data):
    files = {path.name[:2]: path for path in (shared_data / "dicom/mammograms").iterdir()}
    assert 0 < classify_image(files["ge"]).score < 1
    assert classify_image(files["si"]).score is None


def test_a_papers_steps_show_on_any_mammogram_even_without_a_score(shared_data):
    opinion = classify_image(shared_data / "cdd-cesm-fullres/images/IM0101.jpg", "double-distilled")
    assert opinion.score is None
    assert "unlike" in opinion.reason
    assert "tumour" in {finding.label for finding in opinion.steps.findings}
    assert len(opinion.steps.features) == 50
