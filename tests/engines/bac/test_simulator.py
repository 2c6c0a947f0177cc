import numpy as np
import pytest

from mammoreader.engines.bac import look_alikes
from mammoreader.engines.bac.calcium import calcified_artery
from mammoreader.engines.bac.patches import cut_patches, tissue_of
from mammoreader.engines.bac.simulator import CALCIFIED, CLEAR, Scene, transplant
from mammoreader.engines.bac.tubes import Course, solid_tube, winding_course
from tests.engines.bac.scenes import ARTERY_BOX, calcified_breast, clear_breast


def test_a_cylinder_projects_to_its_chord_lengths():
    course = winding_course(np.random.default_rng(0), 5 + 5j, 20, winding=0, heading=0)
    profile = solid_tube(course, np.full(len(course), 2.0), 1.0, 100)[:, 30:70].mean(axis=1)
    chords = np.sqrt(np.maximum(1 - ((np.arange(100) - 50) / 20) ** 2, 0))
    assert profile[33:68] == pytest.approx(chords[33:68], abs=0.03)


def test_an_arterys_label_lies_on_its_shadow():
    arteries = [calcified_artery(np.random.default_rng(seed), 256) for seed in range(20)]
    labelled = [artery for artery in arteries if artery.calcified.any()]
    assert len(labelled) >= 15
    for artery in labelled:
        assert artery.calcified.mean() < 0.2
        assert artery.attenuation[artery.calcified].mean() > 5 * artery.attenuation.mean()


def test_look_alikes_are_finite_and_seeded():
    for seed in range(60):
        first, again = (look_alikes.look_alike(np.random.default_rng(seed), 128) for _ in "ab")
        assert np.isfinite(first).all()
        assert np.array_equal(first, again)


def test_a_tube_that_dives_at_sixty_degrees_is_twice_as_bright_and_as_smooth():
    level = winding_course(np.random.default_rng(0), 5 + 5j, 40, winding=0, heading=0)
    points = (level.points - 5 - 5j) / 2 + 5 + 5j
    diving = Course(points, level.normals, np.full(len(level), np.sin(np.pi / 3)))
    axis = solid_tube(diving, np.full(len(level), 1.0), 1.0, 100)[50, 20:80]
    assert axis == pytest.approx(2, rel=0.03)


def test_the_vessel_goes_on_where_the_calcium_stops():
    for seed in range(10):
        host = look_alikes.uncalcified_artery(np.random.default_rng(seed), 256)
        calcium = calcified_artery(np.random.default_rng(seed), 256).attenuation - host
        assert calcium.min() >= 0
        assert ((host > 0.5) & (calcium < 0.1)).any()


def test_labelled_calcification_is_never_transplanted_as_a_look_alike():
    image, truth = (each[ARTERY_BOX] for each in calcified_breast())
    clear = np.full(truth.shape, CLEAR, np.uint8)
    tissue = Scene(clear_breast(1)[ARTERY_BOX], clear, 0.1)
    added = [
        transplant(np.random.default_rng(0), tissue, Scene(image, labels, 0.1)).display
        - tissue.display
        for labels in (clear, truth * np.uint8(CALCIFIED))
    ]
    assert added[0][truth].any()
    assert not added[1][truth].any()


def test_patches_depend_on_the_seed_alone():
    image = clear_breast()
    tissues = [tissue_of(image, (0.1, 0.1), np.zeros(image.shape, np.uint8), "a")]
    first, again, other = (cut_patches(tissues, 12, np.random.default_rng(s)) for s in (0, 0, 1))
    assert np.array_equal(first.inputs, again.inputs)
    assert not np.array_equal(first.inputs, other.inputs)
