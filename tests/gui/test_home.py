import sys

import pytest
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from mammoreader.gui import desktop, opening
from mammoreader.gui.application import show_error
from mammoreader.gui.coordinator.window import CoordinatorWindow
from mammoreader.gui.desktop import first_window
from mammoreader.gui.home import HomeWindow
from mammoreader.gui.opening import reading_window
from mammoreader.gui.recent import remember
from mammoreader.gui.windows import open_window
from mammoreader.locations import user_data_folder
from mammoreader.workflows.study.management import write_packet
from tests.study.building import read, tiny_study
from tests.workflows.study_inputs import picture, save


@pytest.fixture
def shown_windows(qapp):
    def kinds():
        return {type(each).__name__ for each in qapp.topLevelWidgets() if each.isVisible()}

    yield kinds
    qapp.closeAllWindows()
    qapp.processEvents()


@pytest.fixture
def study(tmp_path):
    study = tiny_study(tmp_path / "study.mrstudy", readers=["ana"])
    read(study, "ana")
    return study


@pytest.mark.parametrize(
    ("tile", "window"),
    [
        ("New study", "NewStudyWizard"),
        ("Open a study", "CoordinatorWindow"),
        ("Continue reading", "ReadingWindow"),
        ("Results", "CoordinatorWindow"),
        ("Open images", "ViewerWindow"),
        ("Try the demo", "ReadingWindow"),
        ("Synthetic images", "SamplerPage"),
        ("Train a model", "ModelWindow"),
        ("Assess a model", "ModelWindow"),
    ],
)
def test_each_tile_opens_its_window(tile, window, study, qtbot, shown_windows):
    remember(study.path)
    home = HomeWindow()
    home.show()
    home.recent.item(0).setSelected(True)
    home.tiles[tile].click()
    qtbot.waitUntil(lambda: window in shown_windows(), timeout=120_000)


def test_a_double_clicked_file_gets_the_window_for_its_kind(study, tmp_path, qtbot):
    (packet,) = write_packet(study.path, tmp_path / "packet", "ana")
    image = save(tmp_path / "film.png", picture(0))
    windows = [first_window(file) for file in (study.path, packet, image, None)]
    for window in windows:
        qtbot.addWidget(window)
    kinds = [type(window).__name__ for window in windows]
    assert kinds == ["CoordinatorWindow", "ReadingWindow", "ViewerWindow", "HomeWindow"]


@pytest.mark.parametrize(
    ("readers_bundle", "kind"), [(False, "CoordinatorWindow"), (True, "ReadingWindow")]
)
def test_a_mac_opens_files_by_an_event(readers_bundle, kind, study, qapp, tmp_path, monkeypatch):
    image, seen = save(tmp_path / "film.png", picture(0)), []
    (damaged := tmp_path / "cut.mrpacket").write_bytes(study.path.read_bytes()[:5000])

    def run(_):
        for file in (image, study.path, damaged):
            qapp.sendEvent(qapp, QFileOpenEvent(str(file)))
        seen.extend(type(each).__name__ for each in qapp.topLevelWidgets() if each.isVisible())
        qapp.file_opened.disconnect()
        qapp.closeAllWindows()

    monkeypatch.setattr(opening, "is_reader_bundle", lambda: readers_bundle)
    monkeypatch.setattr(QApplication, "exec", run)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(sys, "argv", ["mammoreader", str(image)])
    desktop.main()
    assert [seen.count(each) for each in ("ViewerWindow", kind, "QMessageBox")] == [1, 1, 1]


@pytest.mark.parametrize("from_the_study", [False, True])
def test_a_lone_reader_goes_from_the_last_page_to_the_results(
    from_the_study, study, qapp, shown_windows
):
    if from_the_study:
        CoordinatorWindow(study.path).read_here("ana")
    else:
        open_window(reading_window(study.path, "ana"))
    (reading,) = (each for each in qapp.topLevelWidgets() if each.isVisible())
    reading.text_page.press("Return", False)
    assert reading.text_page.title.text() == "Finished"
    reading.text_page.press("Return", False)
    (shown,) = (each for each in qapp.topLevelWidgets() if each.isVisible())
    assert shown.tabs.currentWidget() is shown.results


def test_a_double_clicked_damaged_file_gets_a_dialog(study, shown_windows):
    study.path.write_bytes(study.path.read_bytes()[:5000])
    home = first_window(study.path)
    assert "damaged" in home.findChild(QMessageBox).text()


def test_an_unexpected_error_is_shown_and_logged_without_its_message(shown_windows):
    home = HomeWindow()
    try:
        raise KeyError("Zygmunta".upper())
    except KeyError as error:
        show_error(home, error)
    log = (user_data_folder() / "errors.log").read_text("utf-8")
    assert "KeyError" in log and "test_home.py" in log and "ZYGMUNTA" not in log
    assert "errors.log" in home.findChild(QMessageBox).text()
