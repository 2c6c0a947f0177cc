import json

import numpy as np
import pytest
from PIL import Image

from mammoreader.engines.bac.building import split_tissues
from mammoreader.engines.bac.calibration import calibrate
from mammoreader.engines.bac.candidates import machine_scores
from mammoreader.engines.bac.examples import _marked, masked_examples
from mammoreader.engines.bac.finding import find_bac
from mammoreader.engines.bac.model import load_model, model_folder
from mammoreader.engines.bac.patches import tissue_of
from mammoreader.engines.bac.simulator import CALCIFIED, UNSURE
from mammoreader.errors import Cancelled, UserError
from mammoreader.progress import silent
from mammoreader.workflows.bac.training import train_bac
from tests.engines.bac.scenes import calcified_breast, clear_breast, dice


def write_pair(folder, image="images/a.png", mask="masks/a.png", white=255):
    display, truth = calcified_breast()
    for name, pixels in ((image, display * 255), (mask, truth * white)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.rint(pixels).astype(np.uint8)).save(folder / name)
    return folder


@pytest.mark.parametrize(
    ("image", "mask", "white"),
    [
        ("images/p/a.png", "masks/p/a.png", 255),
        ("Images/A.jpg", "Masks/a.tif", 1),
        ("a.png", "a_mask.jpg", 255),
    ],
)
def test_images_find_their_masks(tmp_path, image, mask, white):
    write_pair(tmp_path, image, mask, white)
    Image.new("L", (300, 300)).save(tmp_path / "unlabelled.png")
    examples = masked_examples(tmp_path, None, 0.1, silent)
    assert dice(examples.tissues[0].labels == CALCIFIED, calcified_breast()[1]) > 0.99
    assert [problem.endswith("it has no mask") for problem in examples.skipped] == [True]


def test_bad_data_is_named_before_training(tmp_path, run_cli):
    data, out = write_pair(tmp_path / "data"), tmp_path / "model"
    assert "spacing is unknown" in run_cli("bac", "train", data, "--out", out)[2]
    Image.new("L", (1024, 1024), 255).save(data / "masks/a.png")
    assert "a.png is over a fifth white" in run_cli("bac", "train", data, "--out", out)[2]
    Image.new("L", (10, 20)).save(data / "masks/a.png")
    misfit = "a.png: The mask is 10 x 20 pixels, but its image is 1024 x 1024"
    assert misfit in run_cli("bac", "train", data, "--out", out)[2]
    assert "no image with a mask" in run_cli("bac", "train", data / "images", "--out", out)[2]
    assert not out.exists()


def test_training_resumes_and_gives_a_model_that_runs(tmp_path):
    def stop(stage, done, total):
        if (stage, done) == ("Training", 2):
            raise Cancelled

    data, out, seen = write_pair(tmp_path / "data"), tmp_path / "model", []
    with pytest.raises(Cancelled):
        train_bac(data, out, spacing_mm=0.1, steps=4, progress=stop)
    with pytest.raises(UserError, match="other data or options"):
        train_bac(data, out, spacing_mm=0.1, steps=5)
    card = train_bac(data, out, spacing_mm=0.1, steps=4, progress=lambda *now: seen.append(now))
    assert next(done for stage, done, _ in seen if stage == "Training") == 2
    assert card["summary"].endswith("not checked.")
    assert card["files"]["weights.safetensors"] != model_folder().weights_hash
    assert str(tmp_path) not in (out / "card.json").read_text("utf-8")
    mask = find_bac(data / "images/a.png", spacing_mm=0.1, model=out).mask
    assert dice(mask, calcified_breast()[1]) > 0.6


def test_patients_are_never_on_both_sides_of_the_split():
    display, labels = clear_breast()[::8, ::8], np.zeros((128, 128), np.uint8)
    tissues = [tissue_of(display, (0.1, 0.1), labels, f"p{n // 3}") for n in range(30)]
    training, held_out = ({tissue.patient for tissue in part} for part in split_tissues(tissues, 0))
    assert (len(training), len(held_out), training & held_out) == (8, 2, set())


def test_screening_leaves_suspect_places_out_of_the_loss():
    assert (_marked((20, 20), {"unsure": [[0, 0, 5, 10]]}) == UNSURE).sum() == 50
    labels = _marked((20, 20), {"calcified": [[2, 2, 2, 5, 5, 5, 5, 2]]})
    assert ((labels == CALCIFIED).sum(), (labels == UNSURE).sum()) == (16, 384)


def test_the_filter_is_adopted_when_it_rejects_what_evidence_cannot():
    """A network that also draws a broad, certain bar on every image."""
    network = load_model().predict

    def faulty(contrast):
        (logits,) = network(contrast)
        logits[..., 30:60, 20:100] = 9
        return (logits,)

    display = clear_breast()[340:740, :400]
    labels = np.zeros(display.shape, np.uint8)
    tissues = [tissue_of(display, (0.1, 0.1), labels, str(n)) for n in range(20)]
    calibration = calibrate(tissues, faulty, 32, 3.0, 0, silent)
    found = [
        calibration.results[rule]["share of simulated calcification found"]
        for rule in ("by evidence", "by msvm")
    ]
    assert calibration.rule["score"] == "msvm"
    assert found[1] > found[0] + 0.2
    assert machine_scores(calibration.machine, np.empty((0, 13))).shape == (0,)


def test_the_papers_table(shared_data, tmp_path, run_cli):
    words = ("reproduce", "dense-kunet", "--data", shared_data, "--out", tmp_path, "--quick")
    ours, papers = json.loads(run_cli(*words, "--json")[1])["tables"]
    assert len({(row[0], row[1]) for row in ours["rows"]}) == 3 * 4 + 1
    assert ours["rows"][-1][5].startswith("50.0")
    assert papers["rows"][-1][1:] == [84.4, 84.5, 84.5, 86.9, 84.0]


def test_the_same_patients_are_held_out_in_whatever_order_they_come():
    blank = np.zeros((32, 32), np.uint8)
    tissues = [tissue_of(blank.astype(np.float32), (0.1, 0.1), blank, f"P{n}") for n in range(30)]
    first, second = (
        {tissue.patient for tissue in split_tissues(order, 0)[1]}
        for order in (tissues, tissues[::-1])
    )
    assert first == second
    assert len(first) == 6
