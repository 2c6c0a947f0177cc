import cv2
import numpy as np
import pytest

from mammoreader.engines.synthesis.anatomy.calcium import calcifications
from mammoreader.engines.synthesis.anatomy.canvas import MARGIN, Canvas
from mammoreader.engines.synthesis.anatomy.layout import FRAME, Layout
from mammoreader.engines.synthesis.anatomy.lesions import place_mass
from mammoreader.engines.synthesis.anatomy.measuring import measure_layout
from mammoreader.engines.synthesis.anatomy.population import draw_layout, fit_population
from mammoreader.engines.synthesis.anatomy.sketch import INSIDE, KEEP, VESSELS, sketch


def breast(depth=520, half_height=480, muscle=0, nipple=0, seed=0):
    """Half an ellipse of grainy tissue. With a muscle, the frame cuts off its top."""
    image, middle = np.zeros((FRAME, FRAME), np.uint8), half_height - (150 if muscle else 0)
    cv2.ellipse(image, (0, middle), (depth, half_height), 0, 0, 360, 110, cv2.FILLED)
    if muscle:
        cv2.fillPoly(image, [np.array([[0, 0], [muscle, 0], [0, 450]])], 190)
    if nipple:
        cv2.ellipse(image, (depth, middle), (nipple, 26), 0, 0, 360, 70, cv2.FILLED)
    grain = np.random.default_rng(seed).normal(0, 3, image.shape)
    return np.where(image > 0, image + grain, 0).astype(np.uint8)


def test_a_layout_has_the_nipple_and_the_muscle_where_the_image_has_them():
    from_above = measure_layout(breast(nipple=24), 0.2, oblique=False)
    tip = from_above.nipple + from_above.nipple_length * from_above.outward
    assert abs(tip - (544 + 480j)) < 6
    assert from_above.nipple_length > 12
    assert from_above.muscle.width == 0

    oblique = measure_layout(breast(muscle=200), 0.2, oblique=True)
    assert oblique.muscle[:2] == pytest.approx((200, 450), rel=0.1)
    assert oblique.muscle_shading[2] == pytest.approx(1.15, abs=0.2)  # From grey 110 to 190.
    assert oblique.nipple_length < 6


def test_a_sketch_of_a_stored_layout_fills_the_outline_that_was_measured():
    image = breast()
    layout = Layout.from_vector(measure_layout(image, 0.2, oblique=False).as_vector())
    planes = sketch(np.random.default_rng(0), Canvas(layout), []).sharp[:, MARGIN:-MARGIN, MARGIN:]
    inside, real = planes[INSIDE] > 0.5, image[:, : planes.shape[2]] > 0
    assert (inside & real).sum() / (inside | real).sum() > 0.985
    assert not planes[KEEP][:, 600:].any()
    _, _, boxes, _ = cv2.connectedComponentsWithStats((planes[VESSELS] > 0.3).astype(np.uint8))
    assert boxes[1:, 2:4].max() * layout.spacing_mm > 50


@pytest.mark.parametrize("image", [np.zeros((FRAME, FRAME)), np.full((FRAME, FRAME), 90)])
def test_a_picture_with_no_skin_line_has_no_layout(image):
    assert measure_layout(image.astype(np.uint8), 0.2, oblique=True) is None


@pytest.mark.parametrize(
    ("depth", "half_height", "spacing_mm"), [(70, 90, 0.01), (1100, 500, 0.2), (90, 700, 5.0)]
)
def test_an_odd_breast_can_be_sketched_with_a_mass(depth, half_height, spacing_mm):
    layout = measure_layout(breast(depth, half_height), spacing_mm, oblique=True)
    rng, canvas = np.random.default_rng(1), Canvas(layout)
    masses = [place_mass(rng, canvas, malignant=True)]
    drawn = sketch(rng, canvas, masses)
    assert np.isfinite(drawn.sharp + calcifications(rng, canvas, masses)).all()
    assert drawn.sharp[INSIDE][drawn.lesion].mean() > 0.9


def test_drawn_layouts_vary_as_their_look_s_images_do():
    depths = [*range(300, 420, 20), *range(600, 720, 20)]
    layouts = [measure_layout(breast(depth, seed=depth), 0.2, False) for depth in depths]
    population, rng = fit_population(layouts, [0] * 6 + [1] * 6, 0), np.random.default_rng(0)
    for look, middle in enumerate((350, 650)):
        widths = [draw_layout(population, look, rng).width for _ in range(200)]
        assert np.mean(widths) == pytest.approx(middle, abs=30)
        assert 20 < np.std(widths) < 60
