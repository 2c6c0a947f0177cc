from dataclasses import replace

import numpy as np
import pytest

from mammoreader.gui.workstation.widget import Workstation
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.shapes import Shape
from mammoreader.study.pictures import CaseImage
from tests.gui.viewer.screen import RIGHT, drag, greys, wheel
from tests.imaging.dicom_samples import breast, write_exam


@pytest.fixture
def exam(tmp_path):
    return [load(path) for path in write_exam(tmp_path)]


def ready(grid, images):
    return grid.make_ready([CaseImage(slot, image) for slot, image in enumerate(images)])


@pytest.fixture
def hung(qtbot):
    def hang(images, size=(802, 260)):
        grid = Workstation("reader")
        qtbot.addWidget(grid)
        grid.controls.shows_text = False
        grid.area.setFixedSize(*size)
        grid.show()
        grid.hang(ready(grid, images))
        return grid

    return hang


@pytest.mark.parametrize(("size", "rows"), [((1000, 300), 1), ((500, 700), 2)])
def test_four_views_hang_back_to_back(hung, exam, size, rows):
    grid = hung(exam, size)
    views = sorted(grid.views, key=lambda view: (view.y(), view.x()))
    labels = [view.pane.mammogram.laterality + view.pane.mammogram.view for view in views]
    assert labels == ["RCC", "LCC", "RMLO", "LMLO"]
    assert len({view.y() for view in views}) == rows
    assert greys(views[0])[:, -1].any() and greys(views[1])[:, 0].any()


def test_a_millimetre_is_equally_long_in_all_views(hung, exam):
    exam[0] = replace(exam[0], pixels=breast(500, 350), spacing_mm=(0.05, 0.05))
    per_mm = [
        view.pane.placement().scale / view.pane.mammogram.spacing_mm[0] for view in hung(exam).views
    ]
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
    grid.lightbox.linked = False
    right.pane.toggle_invert()
    right.pane.pan_by(30, 0)
    assert (left.pane.adjustment.inverted, left.pane.camera.mirrored() == right.pane.camera) == (
        False,
        False,
    )


def test_a_click_names_the_image_as_it_was_given(hung, exam):
    grid = hung(exam)
    grid.offer_drawing(["point"])
    place = grid.views[3].to_widget(220, 210)
    drag(grid.views[3], place, place)
    assert list(grid.marks.shapes.values()) == [Shape.point(220, 210, slot=3)]


def test_true_size_needs_every_spacing(hung, exam):
    grid = hung(exam)
    assert grid.lightbox.true_size()
    millimetres = grid.active.pane.placement().width / grid.screen().physicalDotsPerInch() * 25.4
    assert millimetres == pytest.approx(30, abs=0.3)
    assert not hung([replace(exam[0], spacing_mm=None), exam[1]]).lightbox.true_size()


def test_quadrants_show_all_tissue_of_all_views_at_full_resolution_and_then_fit(hung, exam):
    grid = hung(exam, (150, 130))
    unseen = {view: view.pane.mammogram.pixels > 0 for view in grid.views}
    grid.lightbox.step_tile()
    while grid.lightbox.tile:
        placement = grid.active.pane.placement()
        assert grid.lightbox.is_solo and placement.scale == 1
        top, left = -placement.top, -placement.left
        unseen[grid.active][max(top, 0) : top + 130, max(left, 0) : left + 150] = False
        grid.lightbox.step_tile()
    assert not any(pixels.any() for pixels in unseen.values())
    assert not grid.lightbox.is_solo and grid.active.pane.camera.zoom == 1


def test_images_of_unknown_side_keep_their_order_and_orientation(hung):
    pair = [np.uint8(breast(100, 80, wall) // 20) for wall in ("left", "right")]
    grid = hung([Mammogram.from_display(pixels) for pixels in pair], (162, 100))
    assert np.array_equal(np.delete(greys(grid.area), [80, 81], axis=1), np.hstack(pair))


def test_prefetching_leaves_no_reducing_for_the_gui_thread(hung, exam, monkeypatch):
    grid = hung(exam[:1])
    images = ready(grid, exam)
    monkeypatch.delattr("cv2.resize")
    grid.hang(images)
    assert greys(grid.area).any()
