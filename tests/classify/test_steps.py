"""The image-processing steps of the papers, and the way back to the stored pixels."""

import cv2
import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops

from mammoreader.engines.breast_view import breast_view
from mammoreader.engines.classify.cheat_sheet import CheatSheet
from mammoreader.engines.classify.distillation import equalise
from mammoreader.engines.classify.double_distilled import measure, named_by, ward_clusters
from mammoreader.engines.classify.method import MethodSettings
from mammoreader.engines.classify.region_search import Genes, cut_region, fitness, search_genes
from mammoreader.engines.classify.tumour_features import co_occurrence, texture
from mammoreader.imaging.breast import distance_from
from tests.classify.planted import breast
from tests.picture_files import imread


@pytest.mark.parametrize("turn", [np.asarray, np.fliplr, np.transpose, np.rot90])
def test_overlays_land_on_the_stored_pixels_in_any_orientation(turn):
    image, mask = (
        np.ascontiguousarray(turn(np.pad(cv2.resize(part, (900, 900)), ((40, 0), (0, 150)))))
        for part in breast(5, True)
    )
    view = breast_view(image)
    lesion = view.from_stored(mask > 127)
    assert np.median(view.pixels[lesion > 127]) > 240
    centre = np.argwhere(mask > 127).mean(axis=0)
    (outline,) = view.outlines(lesion > 127, "mass", "red")
    points = np.array(outline.shape.points)[:, ::-1]
    assert (points.min(axis=0) + points.max(axis=0)) / 2 == pytest.approx(centre, abs=2)
    heat = view.heat_map(lesion, "heat")
    scale = np.divide(image.shape, heat.values.shape)
    assert np.argwhere(heat.values > 127).mean(axis=0) * scale == pytest.approx(centre, abs=2)


def test_the_region_finds_the_mass_and_the_frames_carry_its_measurements():
    image, mask = breast(2, True)
    view, genes = breast_view(image), Genes(0.2, 0.2, 0.9)
    region = cut_region(view, genes)
    lesion = view.from_stored(mask > 0)
    assert lesion[region.box].sum() > 0.9 * lesion.sum()
    assert region.biopsy == pytest.approx(view.pixels[region.box].mean(), abs=15)
    sheet = CheatSheet().inputs(view, MethodSettings(genes=genes, frames=True))[0] * 255
    assert sheet.shape == (100, 100)
    assert sheet[50, :20] == pytest.approx(
        [round(region.biopsy)] * 10 + [round(region.radius)] * 10
    )


def test_the_genetic_search_is_seeded_and_finds_a_telling_region():
    truth = np.arange(16) % 2 == 1
    views = [breast_view(breast(seed, mass)[0]) for seed, mass in enumerate(truth)]
    genes = search_genes(views, truth, seed=1)
    assert genes == search_genes(views, truth, seed=1)
    assert fitness(views, truth, genes) == 1


def test_equalisation_evens_out_the_rim_of_real_films(shared_data):
    for name in ("mdb003", "mdb011", "mdb070"):
        view = breast_view(imread(shared_data / f"mini-mias/images/{name}.png", 0))
        depth = distance_from(~view.inside)
        rim, core = (depth > 8) & (depth < 25), (depth > 60) & view.tissue
        before = view.pixels / np.float32(255)
        after = equalise(before, view.inside)
        gaps = [1 - image[rim].mean() / image[core].mean() for image in (before, after)]
        assert abs(gaps[1]) < 0.65 * gaps[0]


def test_the_tumour_is_the_planted_mass_and_has_fifty_features():
    image, mask = breast(4, True)
    view = breast_view(image)
    features, tumour = measure(view)
    lesion = view.from_stored(mask > 0) > 0
    assert 2 * (tumour & lesion).sum() / (tumour.sum() + lesion.sum()) > 0.75
    assert len(features) == 50
    assert sum(name.startswith("GLCM") for name in features) == 19
    assert features["shape"] > 0.75


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (64, 64)])
def test_every_step_survives_an_image_with_nothing_in_it(shape):
    view = breast_view(np.zeros(shape, np.uint8))
    assert np.isfinite(list(measure(view)[0].values())).all()
    assert CheatSheet().inputs(view, MethodSettings(genes=(0.3, 0.3, 0.9), frames=True)).max() == 0


def test_texture_agrees_with_scikit_image():
    levels = np.random.default_rng(0).integers(0, 16, (20, 30)).astype(np.uint8)
    counts = graycomatrix(levels, [1], np.arange(4) * np.pi / 4, 16, symmetric=True)
    pooled = counts.sum(axis=3, keepdims=True)
    ours = texture(co_occurrence(levels / 15, np.ones(levels.shape, bool)))
    names = {"energy": "ASM", "inverse difference moment": "homogeneity"}
    for name in (*names, "contrast", "correlation", "dissimilarity", "variance", "entropy"):
        assert ours[name] == pytest.approx(graycoprops(pooled, names.get(name, name))[0, 0])


@pytest.mark.parametrize("sign", [1, -1])
def test_clusters_are_named_by_the_training_labels_alone(sign):
    group = np.arange(20) % 2 == 0
    rows = np.random.default_rng(0).normal(sign * 8 * group[:, None], 1, (20, 3))
    assert (named_by(ward_clusters(rows), group[:10], np.ones(10)) == group).all()
