import threading

import numpy as np
from PIL import Image
from pydicom import uid
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mammoreader.gui.viewer import exam_pictures
from mammoreader.gui.workstation.frame_slider import FrameSlider
from tests.gui.viewer.screen import LEFT, colours, drag, greys, text, wheel
from tests.gui.viewer.test_window import press
from tests.imaging.dicom_samples import breast
from tests.imaging.stacks import stack_pixels, write_stack


def test_wheel_drag_slider_and_cine_reach_a_lesion_at_its_depth(opened, settle, qtbot, tmp_path):
    window = opened(write_stack(tmp_path / "a.dcm", stack_pixels(21, [(40, 120, 16)])))
    view = window.stage.active

    def at_lesion():
        settle(window)
        place = view.to_widget(40, 120).toPoint()
        return int(greys(view)[place.y(), place.x()])

    elsewhere = at_lesion()
    wheel(view, (50, 50), -6)
    assert at_lesion() > elsewhere + 50 and "Frame 17 of 21 · 16.0 mm" in text(view)
    drag(view, (200, 200), (200, 140), Qt.MouseButton.MiddleButton)
    assert abs(at_lesion() - elsewhere) < 10 and view.pane.depth.frame == 6
    slider = view.findChild(FrameSlider)
    QTest.mouseClick(slider, LEFT, pos=QPoint(10, slider.height() - 1))
    settle(window)
    assert view.pane.depth.frame == 20
    press(window, "V")
    qtbot.waitUntil(lambda: view.pane.depth.frame < 19)


def test_a_large_jpeg_2000_stack_shows_a_marked_preview_first(opened, qtbot, tmp_path, monkeypatch):
    gate, load = threading.Event(), exam_pictures.load
    monkeypatch.setattr(exam_pictures, "load", lambda source: gate.wait(20) and load(source))
    frames = np.stack([breast(1600, 1300) // 4] * 2)
    window = opened(
        write_stack(tmp_path / "a.dcm", frames, syntax=uid.JPEG2000Lossless), wait=False
    )
    try:
        qtbot.waitUntil(lambda: window.stage.active.pane.prepared is not None, timeout=20_000)
        assert all(words in text(window.stage.active) for words in ("Reduced preview", "Frame 2"))
    finally:
        gate.set()


def test_the_user_s_own_mask_shows_on_whichever_frame_is_up(opened, qtbot, tmp_path):
    Image.fromarray(breast(200, 150) == 4095).save(tmp_path / "mask.png")
    path = write_stack(tmp_path / "a.dcm", stack_pixels(5))
    view = opened(path, overlay=tmp_path / "mask.png").stage.active
    qtbot.waitUntil(lambda: bool(view.pane.findings("user")))
    assert np.ptp(colours(view)[:, : view.width() // 2], axis=2).max() > 80
