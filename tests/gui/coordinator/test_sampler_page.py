import threading

import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox

from mammoreader.gui.coordinator.sample_close_up import SampleCloseUp
from mammoreader.gui.coordinator.sampler_page import SamplerPage
from mammoreader.gui.coordinator.wizard import NewStudyWizard
from mammoreader.gui.jobs import Job
from tests.workflows.synthesis_sets import phantoms, pixels_of, rows_of, write_images

PATIENCE = 60_000


@pytest.fixture
def page(qtbot, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Job, "start", lambda job: None)  # These galleries would only be dropped.
        page = SamplerPage()
        page.seed.setValue(0)
    qtbot.addWidget(page)
    with qtbot.waitSignal(page.gallery_shown, timeout=PATIENCE):
        page.count.setValue(4)
    return page


def choose(qtbot, page, name, value):
    box = page.filters[name]
    box.setCurrentIndex(box.findData(value))
    with qtbot.waitSignal(page.gallery_shown, timeout=PATIENCE):
        box.activated.emit(box.currentIndex())


def test_samples_are_shown_as_they_come_and_a_study_waits_for_the_last(qtbot, page, monkeypatch):
    samples, held = [item.sample for item in page.items], threading.Event()

    def sample(seed, index, among):
        assert index < 2 or held.wait(PATIENCE / 1000)
        return samples[index]

    monkeypatch.setattr(page.generator, "sample", sample)
    page.count.setValue(3)
    try:
        qtbot.waitUntil(lambda: page.tiles.count() == 2)
        assert page.tiles.currentRow() == 0 and not page._start_study.isEnabled()
    finally:
        held.set()
    qtbot.waitUntil(page._start_study.isEnabled)
    assert [item.sample.index for item in page.items] == [0, 1, 2] and page.tiles.count() == 3


def test_a_reader_who_opens_the_gallery_does_not_see_the_coordinators_set(qtbot, monkeypatch):
    monkeypatch.setattr(SamplerPage, "refresh", lambda self: None)
    pages = [SamplerPage() for _ in range(3)]
    for each in pages:
        qtbot.addWidget(each)
    assert len({each.seed.value() for each in pages}) > 1


@pytest.mark.parametrize(("samples", "each_arm"), [(6, 6), (100, 40)])
def test_a_study_asks_no_more_of_a_set_than_it_holds(qtbot, tmp_path, samples, each_arm):
    wizard = NewStudyWizard(synthetic=tmp_path, samples=samples)
    qtbot.addWidget(wizard)
    wizard.settings["readers"] = ["ana"]
    assert wizard.protocol().arm_counts == (each_arm, each_arm)


def test_the_saved_set_is_the_gallery_and_can_start_a_study(qtbot, page, tmp_path):
    choose(qtbot, page, "label", "normal")
    choose(qtbot, page, "view", "MLO")
    assert page.filters["technology"].findData("digital") > 0
    assert page.filters["source"].findData("cdd-cesm-fullres") == -1
    assert page.tiles.count() == 4
    with qtbot.waitSignal(page.study_requested, timeout=PATIENCE) as request:
        page.save_set(tmp_path / "set", then_study=True)
    assert request.args == [tmp_path / "set", None, 4]
    with qtbot.waitSignal(page.study_requested) as again:
        page.start_study()
    assert again.args == request.args
    for row, item in zip(rows_of(tmp_path / "set"), page.items, strict=True):
        assert (row["class"], row["view"]) == ("normal", "MLO")
        assert np.array_equal(pixels_of(tmp_path / "set" / row["file"]), item.sample.image)


def test_a_real_folder_gives_each_sample_its_neighbour_and_exposes_a_copy(qtbot, page, tmp_path):
    folder = write_images(tmp_path / "real", [*phantoms(0, 2), page.items[1].sample.image])
    with qtbot.waitSignal(page.gallery_shown, timeout=PATIENCE):
        page.compare_with(folder)
    assert [item.neighbour.copied for item in page.items] == [False, True, False, False]
    page.tiles.setCurrentRow(1)
    assert "002.png" in page.details.neighbour_text.text()
    assert page.tiles.item(1).text() == "near copy"
    page.save_set(tmp_path / "set", then_study=True)
    assert "near copy" in page.findChild(QMessageBox).text()
    assert not (tmp_path / "set").exists()


def test_a_sample_opens_in_full_and_its_mass_can_be_outlined(qtbot, page):
    choose(qtbot, page, "label", "malignant")
    page.tiles.itemActivated.emit(page.tiles.item(0))
    close_up = page.findChild(SampleCloseUp)
    plain = close_up.picture.grab().toImage()
    close_up.outline.setChecked(True)
    assert plain.isGrayscale()
    assert not close_up.picture.grab().toImage().isGrayscale()
    close_up.close()
