import threading

import numpy as np
import pytest
from PIL import Image
from pydicom import uid
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QInputDialog, QLabel

from mammoreader.gui.viewer import exam_pictures
from mammoreader.gui.viewer.user_overlays import mirrored_overlay
from mammoreader.imaging.annotations import (
    Annotation,
    HeatMap,
)
from mammoreader.imaging.overlay_files import read_overlay
from mammoreader.imaging.shapes import Shape
from tests.gui.viewer.screen import LEFT, PLAIN, colours, drag, greys, text, wheel
from tests.imaging.dicom_samples import breast, texture, write_dicom, write_exam


def press(window, keys):
    QTest.keySequence(window.stage, QKeySequence(keys))


def test_a_folder_lists_exams_with_thumbnails_and_keys_go_through_them(
    opened, settle, qtbot, tmp_path
):
    write_exam(tmp_path / "a", "ANN")
    write_exam(tmp_path / "a/raw", "ANN", PresentationIntentType="FOR PROCESSING")
    (tmp_path / "b.dcm").write_text("broken")
    write_exam(tmp_path / "c", "EVE")
    window = opened(tmp_path)
    assert window.exams.count.text() == "2 patients, 3 exams, 12 images\n1 file cannot be shown"
    assert [each.source.view_label for each in window.shown] == ["R CC", "L CC", "R MLO", "L MLO"]
    assert "ANN" not in text(window.active.view)
    qtbot.waitUntil(lambda: window.thumbnails.get(window.active.source) is not None)
    while window.stage.lightbox.step is not window.stage.lightbox.steps[-1]:
        press(window, "Right")
        settle(window)
    settle(window)
    assert "For Processing" in text(window.stage.active)
    press(window, "PgDown")
    assert not window.shown and "cannot be shown" in window.stage.active.pane.message
    assert "b.dcm" in window.windowTitle()
    press(window, "PgUp")
    window.exams.search.setText("eve")
    press(window, "PgDown")
    settle(window)
    assert window.exam.patient_key == "EVE" and len(window.shown) == 4


def test_dropping_files_opens_them_and_an_empty_folder_says_so(opened, settle, tmp_path):
    window = opened(tmp_path)
    assert "No images" in window.stage.active.pane.message
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(path) for path in write_exam(tmp_path)[:2]])
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, PLAIN))
    settle(window)
    assert len(window.shown) == 2


def test_a_view_that_fails_says_why_beside_the_others(opened, tmp_path):
    path = write_exam(tmp_path, syntax=uid.JPEGLosslessSV1)[0]
    path.write_bytes(path.read_bytes()[:-3000])
    window = opened(tmp_path)
    assert len(window.shown) == 3
    message = window.stage.views[0].pane.message
    assert "L MLO" in message and "damaged or cut short" in message
    assert path.name not in message, "a saved view would hold it"


def test_presets_sizes_and_signs(opened, tmp_path):
    write_exam(
        tmp_path,
        WindowCenter=[2048, 100],
        WindowWidth=[4096, 10],
        WindowCenterWidthExplanation=["NORMAL", "HARD"],
        LossyImageCompression="01",
    )
    window = opened(tmp_path)
    view = window.shown[-1].view
    assert all(words in text(view) for words in ("L MLO", "NORMAL", "Fit", "Lossy"))
    for key, words in {"P": "HARD", "I": "inverted", "1": "1:1", "T": "True size"}.items():
        press(window, key)
        assert words in text(view)
    assert window.presets.currentText() == "HARD"
    press(window, "X")
    assert "Flipped" in text(window.active.view)
    press(window, "0")
    press(window, "H")
    assert text(window.active.view) == "Lossy compression"


def test_the_ruler_measures_millimetres_along_each_axis(opened, tmp_path):
    header = {"ImagerPixelSpacing": [0.2, 0.1], "EstimatedRadiographicMagnificationFactor": 2}
    window = opened(write_dicom(tmp_path / "a.dcm", breast(), **header))
    view = window.active.view
    press(window, "R")
    drag(view, view.to_widget(10, 10), view.to_widget(70, 50))
    assert [each.label for each in view.pane.findings("ruler")] == ["5.0 mm"]
    assert "magnification factor 2" in text(view)
    press(window, "Del")
    assert not view.pane.findings("ruler")


def test_without_spacing_the_ruler_counts_pixels_until_one_is_set(opened, tmp_path):
    window = opened(write_dicom(tmp_path / "a.dcm", breast()))
    view = window.active.view
    press(window, "R")
    drag(view, view.to_widget(10, 10), view.to_widget(40, 50))
    assert view.pane.findings("ruler")[0].label == "50 pixels" and "No spacing" in text(view)
    press(window, "Shift+R")
    dialog = window.findChild(QInputDialog)
    for typed in ("", "70", "nan"):
        dialog.setTextValue(typed)
        dialog.accept()
    assert window.active.mammogram.spacing_mm is None and dialog.isVisible()
    dialog.setTextValue("0,2")
    dialog.accept()
    assert view.pane.findings("ruler")[0].label == "10.0 mm"
    assert window.active.mammogram.spacing_mm == (0.2, 0.2)


def test_the_wheel_steps_through_frames_decoded_one_by_one(opened, settle, tmp_path, monkeypatch):
    decoded, load = [], exam_pictures.load
    monkeypatch.setattr(
        exam_pictures, "load", lambda source: decoded.append(source.frame) or load(source)
    )
    frames = np.stack([texture() // 100 + 100 * number for number in range(40)])
    window = opened(write_dicom(tmp_path / "a.dcm", frames, uid.JPEG2000Lossless))
    view = window.active.view
    window.set_findings(window.active, [Annotation(Shape.point(1, 1))], "model", "1 mark")
    view.pane.zoom_by(2)
    wheel(view, (50, 50), -2)
    settle(window)
    assert np.array_equal(window.active.mammogram.pixels, frames[22])
    assert "Frame 23 of 40" in text(view) and view.pane.camera.zoom == 2
    assert not view.pane.findings("model") and "1 mark" not in text(view)
    assert decoded[0] == 20 and len(decoded) == len(set(decoded))
    press(window, "Up")
    settle(window)
    assert window.active.source.frame == 21


def test_a_preview_is_marked_and_never_offered_to_panels(
    opened, settle, qtbot, tmp_path, monkeypatch
):
    gate, load = threading.Event(), exam_pictures.load
    monkeypatch.setattr(exam_pictures, "load", lambda source: gate.wait(20) and load(source))
    header = {"WindowCenter": 2048, "WindowWidth": 4096}
    path = write_dicom(tmp_path / "a.dcm", breast(1600, 1300), uid.JPEG2000Lossless, **header)
    window = opened(path, wait=False)
    try:
        qtbot.waitUntil(lambda: window.stage.active.pane.prepared is not None, timeout=20_000)
        view, place = window.stage.active, window.stage.active.pane.placement()
        assert "Reduced preview" in text(view) and not window.shown
        preview = greys(view)[100:-100].astype(int)
    finally:
        gate.set()
    settle(window)
    assert "preview" not in text(view) and view.pane.placement() == place
    assert np.abs(preview - greys(view)[100:-100]).mean() < 2


def test_late_findings_for_an_earlier_exam_are_dropped(opened, settle, tmp_path):
    write_exam(tmp_path / "a", "ANN")
    write_exam(tmp_path / "b", "EVE")
    window = opened(tmp_path)
    earlier = window.active
    press(window, "PgDown")
    settle(window)
    window.set_findings(earlier, [Annotation(Shape.point(5, 5))], "model", "found")
    assert not any(each.view.pane.findings("model") for each in window.shown)


def test_a_folder_of_masks_is_matched_and_a_wrong_size_refused(opened, qtbot, tmp_path):
    write_exam(tmp_path / "images/one")
    (tmp_path / "masks/one").mkdir(parents=True)
    Image.fromarray(breast() == 4095).save(tmp_path / "masks/one/0.png")
    Image.new("L", (30, 40)).save(tmp_path / "masks/one/1.png")
    window = opened(tmp_path / "images", overlay=tmp_path / "masks")
    views = {each.source.path.stem: each.view for each in window.shown}
    qtbot.waitUntil(
        lambda: bool(views["0"].pane.findings("user")) and "refused" in text(views["1"])
    )
    assert "30 x 40" in text(views["1"]) and "300 x 400" in text(views["1"])
    assert "no file" in text(views["2"])
    drawn = colours(views["0"])
    press(window, "O")
    assert np.ptp(drawn, axis=2).max() > 80 > np.ptp(colours(views["0"]), axis=2).max()


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([0, 255], Annotation),
        ([0, 1, 2], Annotation),
        ([0, 0], Annotation),
        ([0, 90, 200], HeatMap),
    ],
)
def test_an_overlay_file_is_a_mask_or_a_heat_map_by_its_values(tmp_path, values, kind):
    Image.fromarray(np.uint8([values])).save(tmp_path / "a.png")
    assert isinstance(read_overlay(tmp_path / "a.png", (1, len(values))), kind)


def test_namesakes_in_two_opened_folders_do_not_share_a_mask(tmp_path):
    write_exam(tmp_path / "ann")
    write_exam(tmp_path / "eve")
    (tmp_path / "masks/ann").mkdir(parents=True)
    for name in ("masks/0.png", "masks/ann/0.png"):
        (tmp_path / name).touch()
    folders = [tmp_path / "ann", tmp_path / "eve"]
    found = [mirrored_overlay(each / "0.dcm", folders, tmp_path / "masks") for each in folders]
    assert found == [tmp_path / "masks/ann/0.png", None]


def test_a_faint_floating_point_heat_map_stays_faint(tmp_path):
    values = np.float32([[0.001, 0.01, 0.02]])
    Image.fromarray(values).save(tmp_path / "a.tif")
    assert read_overlay(tmp_path / "a.tif", (1, 3)).values == pytest.approx(values, abs=1e-5)


def test_an_empty_frame_or_a_full_turn_is_not_called_a_flip(opened, settle, tmp_path):
    frames = np.stack([0 * breast(), breast(wall="right"), 0 * breast()])
    window = opened(write_dicom(tmp_path / "a.dcm", frames, ImageLaterality="L"))
    for keys in ("Up", *["Shift+X"] * 4):
        press(window, keys)
        settle(window)
    assert "Reoriented" in text(window.active.view) and "Flipped" not in text(window.active.view)


def test_the_saved_view_is_what_the_screen_shows(opened, tmp_path):
    write_exam(tmp_path / "in")
    window = opened(tmp_path / "in")
    window.save_view(tmp_path / "view.png")
    assert np.array_equal(
        Image.open(tmp_path / "view.png").convert("RGB"), colours(window.stage.area)
    )


def test_full_screen_the_histogram_and_the_sheet_of_shortcuts(opened, tmp_path):
    window = opened(write_dicom(tmp_path / "a.dcm", texture()))
    press(window, "F11")
    assert window.isFullScreen() and not window.menuBar().isVisible()
    press(window, "Esc")
    assert not window.isFullScreen()
    press(window, "G")
    press(window, "I")
    assert window.panels["Histogram"].plot.curve[[0, -1]].tolist() == [1, 0]
    press(window, "?")
    listed = {label.text() for label in window.findChild(QDialog).findChildren(QLabel)}
    assert {command.name.rstrip("…") for command in window.stage.commands} <= listed
    keys = [key for command in window.stage.commands for key in command.keys]
    assert len(keys) == len(set(keys))
