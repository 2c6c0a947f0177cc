from dataclasses import replace

import numpy as np
import pytest

from mammoreader.gui.viewer.image_grid import ImageGrid
from mammoreader.gui.viewer.image_view import prepare
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from tests.gui.viewer.screen import RIGHT, drag, greys, wheel
from tests.imaging.dicom_samples import breast, write_exam


@pytest.fixture
def exam(tmp_path):
    return [load(path) for path in write_exam(tmp_path)]


@pytest.fixture
def hung(qtbot):
    def hang(images, size=(802, 260)):
        grid = ImageGrid()
        qtbot.addWidget(grid)
        grid.resize(*size)
        grid.show()
        grid.show_images([prepare(image) for image in images])
        return grid

    return hang


@pytest.mark.parametrize(("size", "rows"), [((1000, 300), 1), ((500, 700), 2)])
def test_four_views_hang_back_to_back(hung, exam, size, rows):
    grid = hung(exam, size)
    views = sorted(grid.views, key=lambda view: (view.y(), view.x()))
    labels = [view.mammogram.laterality + view.mammogram.view for view in views]
    assert labels == ["RCC", "LCC", "RMLO", "LMLO"]
    assert len({view.y() for view in views}) == rows
    assert greys(views[0])[:, -1].any() and greys(views[1])[:, 0].any()


def test_a_millimetre_is_equally_long_in_all_views(hung, exam):
    exam[0] = replace(exam[0], pixels=breast(500, 350), spacing_mm=(0.05, 0.05))
    per_mm = [view.placement().scale / view.mammogram.spacing_mm[0] for view in hung(exam).views]
    assert per_mm == pytest.approx([per_mm[0]] * 4, rel=0.01)


def test_zoom_pan_and_window_follow_in_mirror_image_until_unlinked(hung, exam):
    grid = hung(exam)
    right, left = grid.views[1], grid.views[2]
    fitted = greys(left)
    wheel(right, (160, 80), 4)
    drag(right, (100, 100), (80, 130))
    drag(right, (100, 100), (60, 120), RIGHT)
    linked = greys(left)
    assert not np.array_equal(linked, fitted)
    assert np.abs(linked[:, ::-1].astype(int) - greys(right)).mean() < 0.5
    grid.linked = False
    right.toggle_invert()
    right.pan_by(30, 0)
    assert (left.adjustment.inverted, left.camera.mirrored() == right.camera) == (False, False)


def test_a_click_names_the_image_as_it_was_given(hung, exam):
    grid, clicks = hung(exam), []
    grid.clicked.connect(lambda *click: clicks.append(click))
    place = grid.views[3].to_widget(120, 210)
    drag(grid.views[3], place, place)
    assert clicks == [pytest.approx((3, 120, 210))]


def test_true_size_needs_every_spacing(hung, exam):
    grid = hung(exam)
    assert grid.true_size()
    millimetres = grid.active.placement().width / grid.screen().physicalDotsPerInch() * 25.4
    assert millimetres == pytest.approx(30, abs=0.3)
    assert not hung([replace(exam[0], spacing_mm=None), exam[1]]).true_size()


def test_quadrants_show_all_tissue_of_all_views_at_full_resolution_and_then_fit(hung, exam):
    grid = hung(exam, (150, 130))
    unseen = {view: view.mammogram.pixels > 0 for view in grid.views}
    grid.step_tile()
    while grid.tile:
        placement = grid.active.placement()
        assert grid.is_solo and placement.scale == 1
        top, left = -placement.top, -placement.left
        unseen[grid.active][max(top, 0) : top + 130, max(left, 0) : left + 150] = False
        grid.step_tile()
    assert not any(pixels.any() for pixels in unseen.values())
    assert not grid.is_solo and grid.active.camera.zoom == 1


def test_images_of_unknown_side_keep_their_order_and_orientation(hung):
    pair = [np.uint8(breast(100, 80, wall) // 20) for wall in ("left", "right")]
    grid = hung([Mammogram.from_display(pixels) for pixels in pair], (162, 100))
    assert np.array_equal(np.delete(greys(grid), [80, 81], axis=1), np.hstack(pair))


def test_prefetching_leaves_no_reducing_for_the_gui_thread(hung, exam, monkeypatch):
    grid = hung(exam[:1])
    images = [prepare(image) for image in exam]
    grid.prefetch(images)
    monkeypatch.delattr("cv2.resize")
    grid.show_images(images)
    assert greys(grid).any()
