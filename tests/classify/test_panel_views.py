"""What the panel says about views other than the active one."""

from types import SimpleNamespace

import numpy as np

from mammoreader.engines.classify.classifier import Opinion
from mammoreader.gui.viewer import classifier_panel
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.imaging.annotations import AMBER, Annotation
from mammoreader.imaging.shapes import Shape
from tests.classify.planted import breast
from tests.imaging.dicom_samples import write_dicom


def test_another_views_region_is_named_and_a_prior_is_said_to_be_unscored(
    qtbot, tmp_path, monkeypatch
):
    def examine(mammogram, unproven):
        region = Annotation(Shape("box", ((5, 5), (20, 20))), score=0.4)
        return Opinion(0.3, None, regions=[region] if mammogram.laterality == "L" else [])

    model = SimpleNamespace(examine=examine, target="malignant", why_unproven=None, test_results=[])
    monkeypatch.setattr(classifier_panel, "open_classifier", lambda name: model)
    for seed, (year, side) in enumerate(((2026, "R"), (2026, "L"), (2024, "L"))):
        header = {"ImageLaterality": side, "ViewPosition": "CC", "PatientID": "P"}
        header |= {"StudyInstanceUID": f"1.2.{year}", "StudyDate": f"{year}0301"}
        stored = breast(seed, True)[0].astype(np.uint16) * 16
        write_dicom(tmp_path / f"{seed}.dcm", stored, **header)
    window = ViewerWindow([tmp_path])
    qtbot.addWidget(window)
    with qtbot.waitActive(window):
        window.show()
    qtbot.waitUntil(lambda: len(window.shown) == 2 and not window.exams.scanning, timeout=20_000)
    window.open_panel("Classifier")
    panel = window.panels["Classifier"]
    qtbot.waitUntil(lambda: bool(panel.regions.text()), timeout=20_000)
    assert panel.regions.text() == "No region found in this view. Outlined in L CC"
    assert panel.overlays.item(0).icon().pixmap(12).toImage().pixelColor(5, 5).name() != AMBER

    notes = {}
    monkeypatch.setattr(
        window, "set_findings", lambda shown, _, layer, note: notes.update({shown.prior: note})
    )
    window.stage.press("Right")
    qtbot.waitUntil(lambda: len(notes) == 2, timeout=20_000)
    assert [note for prior, note in notes.items() if prior] == ["Classifier: not run"]
