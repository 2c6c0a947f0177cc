import itertools

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QImage, QPainter

from mammoreader.errors import UserError
from mammoreader.gui.workstation.overlay import draw_label
from mammoreader.imaging.annotations import (
    Annotation,
    HeatMap,
    require_size,
)
from mammoreader.imaging.hanging import Pose
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import Shape
from tests.gui.viewer.screen import centre_of, colours, greys, lone_view, show_afresh

SHAPE = (901, 703)
SPOT = np.zeros(SHAPE, bool)
SPOT[200:216, 500:516] = True
CORNERS = ((495, 195), (520, 195), (520, 220), (495, 220))
FINDINGS = {
    "filled mask": Annotation(Shape.mask(SPOT), colour="#ff0000", filled=True),
    "outlined mask": Annotation(Shape.mask(SPOT), colour="#ff0000"),
    "heat map": HeatMap(SPOT * np.float32(0.5), opacity=1),
    "outline": Annotation(Shape.outline(CORNERS), colour="#ff0000"),
    "circle": Annotation(Shape.circle(507.5, 207.5, 14), colour="#ff0000"),
    "point": Annotation(Shape.point(507.5, 207.5), colour="#ff0000"),
}


@pytest.fixture
def view(qtbot):
    return lone_view(qtbot, Mammogram.from_display(SPOT * np.uint8(200)), (320, 240))


def tint(view):
    return np.ptp(colours(view), axis=2)


@pytest.mark.parametrize("kind", FINDINGS)
def test_findings_stay_on_their_pixels_under_every_flip_and_zoom(view, kind):
    view.pane.set_findings([FINDINGS[kind]])
    for flips in itertools.product([False, True], repeat=3):
        view.pane.set_pose(Pose(*flips))
        for scale in (0.3, 0.7, 1, 5.5):
            view.pane.look_at(500, 212, scale)
            view.shows_findings = False
            spot = centre_of(greys(view))
            view.shows_findings = True
            assert centre_of(tint(view)) == pytest.approx(spot, abs=1), (flips, scale)


def test_a_mask_that_is_panned_looks_as_if_drawn_afresh(view):
    specks = Shape.mask(np.random.default_rng(0).random(SHAPE) < 0.01)
    view.pane.look_at(350, 450, 2)
    for right, down in ((9, -7), (-400, 300)):
        view.pane.set_findings([Annotation(specks, filled=True)])
        for _ in range(2):
            before = colours(view)
        view.pane.pan_by(right, down)
        panned = colours(view)
        view.pane.set_findings([Annotation(specks, filled=True)])
        assert np.array_equal(panned, colours(view)) and not np.array_equal(panned, before)


def test_an_outline_hides_none_of_its_region(view):
    view.pane.look_at(507, 207, 1)
    inside = greys(view) > 0
    view.pane.set_findings([FINDINGS["outlined mask"]])
    assert tint(view).any() and not tint(view)[inside].any()


def test_a_one_pixel_mask_shows_when_fitted(view):
    for offset in range(8):
        speck = np.zeros(SHAPE, np.uint8)
        speck[[10, 400 + offset], [10, 300 + offset]] = 1
        view.pane.set_findings([Annotation(Shape.mask(speck), filled=True)])
        assert tint(view)[50:].any()


def test_a_lone_speck_shows_on_a_large_image_in_a_small_view(view):
    show_afresh(view, Mammogram.from_display(np.zeros((5000, 400), np.uint8)))
    for offset in range(0, 21, 3):
        speck = np.zeros((5000, 400), bool)
        speck[2000 + offset, 200 + offset] = True
        view.pane.set_findings([Annotation(Shape.mask(speck))])
        assert tint(view).any()


def test_layers_are_replaced_one_by_one_and_go_with_the_image(view):
    view.pane.set_findings([FINDINGS["point"]], "first")
    view.pane.set_findings([Annotation(Shape.mask(np.zeros(SHAPE, bool)))], "second")
    assert tint(view).any()
    show_afresh(view, view.pane.mammogram)
    assert not tint(view).any()


def test_a_mask_of_another_size_is_refused_with_both_sizes(view):
    with pytest.raises(UserError, match=r"901 x 703 pixels.*703 x 901"):
        require_size("mask", SPOT.T.shape, SHAPE)
    with pytest.raises(UserError, match="reaches past its image, which is 703 x 901"):
        view.pane.set_findings([Annotation(Shape.mask(SPOT, left=300))])
    with pytest.raises(UserError, match="heat map is 7 x 9"):
        view.pane.set_findings([HeatMap(np.ones((9, 7)))])
    view.pane.set_findings([HeatMap(np.ones((9, 7)), image_shape=SHAPE)])
    assert tint(view).any()


def test_a_label_at_the_edge_is_drawn_whole(qapp):
    def drawn_at(x):
        image = QImage(100, 30, QImage.Format.Format_Grayscale8)
        image.fill(0)
        with QPainter(image) as painter:
            draw_label(painter, QPointF(x, 20), "0.83", "white")
        return sum(bytes(image.constBits()))

    assert drawn_at(90) == pytest.approx(drawn_at(10), rel=0.02) and drawn_at(120) == 0
