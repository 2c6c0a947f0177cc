import numpy as np
import pytest
import torch

from mammoreader.engines.bac.contrast import local_contrast, resample
from mammoreader.engines.bac.finding import find_bac, measure_bac
from mammoreader.engines.bac.model import BacModel, load_model, network_of
from mammoreader.engines.bac.network import DenseKUNet
from mammoreader.engines.bac.probability import Maps, sigmoid, tiled_logits
from mammoreader.engines.runtime import TorchPredictor
from tests.engines.bac.scenes import calcified_breast, clear_breast, dice


@pytest.mark.parametrize(("k", "dense"), [(1, False), (1, True), (2, True), (3, True)])
def test_every_weight_of_every_module_takes_part(k, dense):
    network = DenseKUNet(k, (8, 8, 16), dense)
    logits = network(torch.randn(2, 1, 64, 96))
    logits.square().mean().backward()
    assert logits.shape == (2, 1, 32, 48)
    assert all(weight.grad.abs().sum() > 0 for weight in network.parameters())


def test_the_shipped_model_finds_an_artery_and_leaves_a_clear_breast_alone():
    image, truth = calcified_breast()
    assert dice(load_model().segment(image, (0.1, 0.1))[0], truth) > 0.7
    assert not load_model().segment(clear_breast(), (0.1, 0.1))[0].any()


@pytest.mark.parametrize("spacing", [(0.05, 0.05), (0.2, 0.2), (0.07, 0.14)])
def test_other_spacings_give_the_same_place(spacing):
    image, truth = calcified_breast()
    shape = tuple(round(102.4 / mm) for mm in spacing)
    mask = load_model().segment(resample(image, shape), spacing).mask
    assert dice(mask, resample(truth, shape) > 0.5) > 0.65


def test_a_mirror_image_gets_the_mirrored_mask_exactly():
    image = calcified_breast()[0][:, :901]
    mask, mirrored = (load_model().segment(each, (0.1, 0.1))[0] for each in (image, image[:, ::-1]))
    assert mask.any()
    assert np.array_equal(mask, mirrored[:, ::-1])


def test_the_mask_is_not_shifted_by_enlarging():
    probability = np.zeros((100, 100), np.float32)
    probability[0:90, 40:46] = 1
    maps = Maps(probability, np.zeros((200, 200), np.float32))
    mask, _ = load_model().masks_from(maps, (400, 400))
    assert dice(mask, probability.repeat(4, axis=0).repeat(4, axis=1) > 0) > 0.995


def test_a_vessel_of_little_evidence_is_doubtful_and_a_speck_is_not_shown():
    probability = np.zeros((400, 400), np.float32)
    probability[50:250, 40:46] = probability[50:80, 200:204] = probability[300:304, 300:304] = 1
    maps = Maps(probability, np.zeros((800, 800), np.float32))
    sure, doubtful = load_model().masks_from(maps, (400, 400))
    assert sure[:, :100].sum() == sure.sum() == 1200
    assert doubtful[:, 190:210].sum() == doubtful.sum() == 120


def test_a_lesser_vessel_counts_only_beside_a_sure_one():
    probability = np.zeros((400, 400), np.float32)
    probability[50:110, 200:204] = 1
    maps = Maps(probability, np.zeros((800, 800), np.float32))
    assert [mask.sum() for mask in load_model().masks_from(maps, (400, 400))] == [0, 240]
    probability[50:250, 40:46] = 1
    assert [mask.sum() for mask in load_model().masks_from(maps, (400, 400))] == [1440, 0]


@pytest.mark.parametrize("name", ["mdb211", "mdb241", "mdb249"])
def test_a_film_with_malignant_calcifications_gets_no_grade(shared_data, name):
    assert find_bac(shared_data / f"mini-mias/images/{name}.png", spacing_mm=0.2).burden.grade == 0


@pytest.mark.parametrize(("calcified", "grade"), [(True, 2), (False, 0)])
def test_resampling_and_gamma_leave_the_grade(calcified, grade):
    image = calcified_breast()[0] if calcified else clear_breast()
    altered = [(resample(image, (819, 819)), 0.125), (resample(image, (1280, 1280)), 0.08)]
    for display, mm in [(image, 0.1), (image**0.8, 0.1), *altered]:
        assert measure_bac(load_model().segment(display, (mm, mm)).mask, mm).burden.grade == grade


def test_the_fast_path_agrees_with_plain_torch():
    fast = load_model()
    plain = BacModel(fast.folder, TorchPredictor(network_of(fast.folder)))
    masks = [model.segment(calcified_breast()[0], (0.1, 0.1))[0] for model in (fast, plain)]
    assert dice(*masks) >= 0.99


def test_tiles_leave_no_seams():
    folder = load_model().folder
    predict, multiple = TorchPredictor(network_of(folder)), folder.card.network.multiple
    contrast = local_contrast(calcified_breast()[0])[:900, :500]
    whole, tiled = (sigmoid(tiled_logits(contrast, predict, multiple, t)) for t in (1024, 576))
    assert whole.max() > 0.9
    assert np.abs(whole - tiled).max() < 1e-3
