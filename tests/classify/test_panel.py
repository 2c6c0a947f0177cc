import csv
import json
import shutil

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.workflows.classify.scoring import classify_image, classify_images
from tests.classify.planted import breast
from tests.imaging.dicom_samples import write_dicom
from tests.picture_files import imwrite


def with_panel(qtbot, *files):
    window = ViewerWindow(list(files))
    qtbot.addWidget(window)
    with qtbot.waitActive(window):
        window.show()
    qtbot.waitUntil(lambda: bool(window.shown) and not window.exams.scanning, timeout=20_000)
    QTest.keyClick(window.stage, Qt.Key.Key_C)
    return window, window.panels["Classifier"]


@pytest.fixture
def viewer(qtbot, tmp_path):
    """A viewer on a breast and then noise, its panel, and a wait for the panel's answer."""
    imwrite(tmp_path / "a.png", breast(101, True)[0])
    imwrite(tmp_path / "b.png", np.random.default_rng(0).integers(0, 256, (99, 99), np.uint8))
    window, panel = with_panel(qtbot, tmp_path / "a.png", tmp_path / "b.png")

    def answer():
        waiting = ("Running…", "No image", "")
        qtbot.waitUntil(lambda: panel.score.text() not in waiting, timeout=90_000)
        return panel.score.text()

    return window, panel, answer


def overlays(panel):
    return [panel.overlays.item(row).text() for row in range(panel.overlays.count())]


def test_the_score_comes_with_its_evidence_and_never_stays_on_the_next_image(viewer, tmp_path):
    window, panel, answer = viewer
    assert answer() == f"{classify_image(tmp_path / 'a.png').score:.2f}"
    assert "95% CI" in panel.evidence.text()
    assert "test patients from CBIS-DDSM" in panel.evidence.text()
    assert "It scored 64 of 145 views of a cancer below 0.5." in panel.evidence.text()
    assert "clears nobody" in panel.caution.text()
    assert "It drew no region on 39 of 148 malignant lesions." in panel.evidence.text()
    assert overlays(panel) == ["regions", "heat map"]
    with_regions = window.shown[0].view.grab().toImage()
    QTest.keyClick(window.stage, Qt.Key.Key_C)
    assert window.shown[0].view.grab().toImage() != with_regions
    window.stage.press("Right")
    assert answer() == "No score"
    assert "unlike" in panel.reason.text()
    assert overlays(panel) == []


def test_a_failure_stays_in_the_panel_when_another_view_is_chosen(viewer, tmp_path):
    window, panel, answer = viewer
    panel.use_model(tmp_path)
    assert answer() == "Failed"
    window.active_changed.emit()
    assert panel.score.text() == "Failed" and panel.reason.text()


def test_a_model_at_chance_shows_its_steps_and_a_score_only_when_asked(viewer, trained, tmp_path):
    _, panel, answer = viewer
    answer()
    folder = shutil.copytree(trained.folder.path, tmp_path / "doubtful")
    card = json.loads((folder / "card.json").read_text("utf-8"))
    card["results"]["test"][0] |= {"auc": 0.6, "auc_interval": [0.45, 0.75]}
    (folder / "card.json").write_text(json.dumps(card))
    panel.use_model(folder)
    assert answer() == "No score"
    assert "beat chance" in panel.reason.text()
    assert {"breast", "region"} <= set(overlays(panel))
    assert panel.features.topLevelItem(0).text(0) == "electronic biopsy"
    panel.unproven.click()
    assert float(answer()) > 0.5
    assert "beat chance" in panel.reason.text()
    panel.use_model(tmp_path)
    assert answer() == "Failed"
    assert "model folder" in panel.reason.text()


def test_regions_are_shown_with_their_scores_and_the_heat_map_on_request(viewer, outlining):
    _, panel, answer = viewer
    answer()
    panel.use_model(outlining.folder.path)
    answer()
    if panel.unproven.isVisible():
        panel.unproven.click()
    assert 0 < float(answer()) < 1
    assert panel.regions.text().startswith("Regions: 0.")
    assert overlays(panel) == ["regions", "heat map"]
    ticks = [panel.overlays.item(row).checkState() for row in range(2)]
    assert ticks == [Qt.CheckState.Checked, Qt.CheckState.Unchecked]


def test_the_table_has_each_views_region_and_its_breasts_score(outlining, tmp_path, run_cli):
    (tmp_path / "exam").mkdir()
    masks = []
    for seed, view in ((101, "CC"), (103, "MLO")):
        picture, mask = breast(seed, True)
        header = {"ImageLaterality": "R", "ViewPosition": view, "PatientID": "P"}
        header |= {"StudyInstanceUID": "1.2.3", "WindowCenter": 2048, "WindowWidth": 4096}
        stored = picture[:, ::-1].astype(np.uint16) * 16
        write_dicom(tmp_path / "exam" / f"{view}.dcm", stored, **header)
        masks.append(mask[:, ::-1])
    options = "--model", outlining.folder.path, "--unproven", "--out", tmp_path / "out.csv"
    assert run_cli("classify", "run", tmp_path / "exam", *options)[0] == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    low, high = sorted(float(row["score"]) for row in rows)
    for row, mask in zip(sorted(rows, key=lambda row: row["view"]), masks, strict=True):
        assert low <= float(row["breast_score"]) <= high
        boxes = [list(map(int, box.split())) for box in row["region_boxes"].split(";")]
        assert len(boxes) == int(row["regions"]) == len(row["region_scores"].split(";"))
        assert any(mask[top + tall // 2, left + wide // 2] for left, top, wide, tall in boxes)


def test_an_exam_with_a_damaged_view_has_no_breast_score(tmp_path, qtbot):
    for patient, view in (("1", "CC"), ("1", "MLO"), ("2", "CC")):
        header = {"ImageLaterality": "L", "ViewPosition": view, "PatientID": patient}
        header |= {"StudyInstanceUID": f"1.2.{patient}", "SeriesInstanceUID": f"1.3.{patient}"}
        stored = breast(101, True)[0].astype(np.uint16) * 16 + int(patient)
        path = tmp_path / f"{patient}{view}.dcm"
        write_dicom(path, stored, WindowCenter=2048, WindowWidth=4096, **header)
    damaged = tmp_path / "1MLO.dcm"
    damaged.write_bytes(damaged.read_bytes()[:-5000])
    rows = classify_images(tmp_path)
    scored = sorted((row for row in rows if row.score is not None), key=lambda row: row.file)
    assert [row.breast_score is None for row in scored] == [True, False]

    _window, panel = with_panel(qtbot, tmp_path / "1CC.dcm", damaged)
    qtbot.waitUntil(lambda: bool(panel.breasts.text()), timeout=90_000)
    assert "no breast scores: 1MLO.dcm cannot be read" in panel.breasts.text()
