import re

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QKeySequence, QShortcut, QTextDocument
from PySide6.QtWidgets import QPushButton, QTabWidget, QWidget

from mammoreader.gui import help as help_door
from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.sampler_page import SamplerPage
from mammoreader.gui.coordinator.table_window import TableWindow
from mammoreader.gui.coordinator.window import CoordinatorWindow
from mammoreader.gui.coordinator.wizard import NewStudyWizard
from mammoreader.gui.help import HelpButton, close_help, show_help
from mammoreader.gui.help_window import HelpWindow
from mammoreader.gui.home import HomeWindow
from mammoreader.gui.jobs import Job
from mammoreader.gui.models.forms import ASSESSING, TRAINING
from mammoreader.gui.models.window import ModelWindow
from mammoreader.gui.pacs.find_dialog import FindDialog
from mammoreader.gui.viewer.step_editor import StepEditor
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.gui.windows import shown_windows
from mammoreader.locations import manual_folder
from mammoreader.manual import READER_PAGES, Manual
from mammoreader.study.scoring import collect_results
from tests.gui.reading.driver import Reader
from tests.gui.reading.test_reading_window import fake_clock
from tests.study.building import tiny_study


def open_help():
    return next(iter(shown_windows(HelpWindow)), None)


@pytest.fixture
def owner(qtbot):
    qtbot.addWidget(widget := QWidget())
    yield widget
    close_help()


def test_every_window_and_tab_has_a_page_that_exists(owner, qtbot, tmp_path, monkeypatch):
    monkeypatch.setattr(Job, "start", lambda job: None)
    coordinator = CoordinatorWindow(tiny_study(tmp_path / "s").path)
    windows = [HomeWindow(), NewStudyWizard(), SamplerPage(), TableWindow(tmp_path), coordinator]
    windows += [ModelWindow("", kinds) for kinds in (TRAINING, ASSESSING)]
    for window in windows:
        qtbot.addWidget(window)
    manual, topics = Manual(for_reader=False), []
    for window in (*windows, FindDialog(owner), StepEditor(owner, [])):
        (button,) = window.findChildren(HelpButton)
        assert QKeySequence("F1") in [each.key() for each in window.findChildren(QShortcut)]
        tabs = getattr(window, "tabs", QTabWidget())
        for index in range(tabs.count() or 1):
            tabs.setCurrentIndex(index)
            topics.append(button.topic())
    sections = {passage.topic for passage in manual.passages}
    assert [each for each in topics if each not in sections and each not in manual] == []
    assert {"coordinators#results", "protocol#endpoint", "results#tables-in"} <= set(topics)
    prompt = Prompt(coordinator, "Withdraw", "", [], print)
    prompt.findChild(HelpButton).click()
    assert (open_help().page, open_help().parent()) == ("coordinators", prompt)


def test_the_viewer_opens_the_page_of_its_panel(owner, qtbot):
    qtbot.addWidget(window := ViewerWindow())
    window.show()
    window.stage.press("F1", False)
    assert open_help().page == "viewer"
    window.open_panel("Calcification")
    qtbot.waitUntil(lambda: not window.panels["Calcification"].visibleRegion().isEmpty())
    window.stage.press("F1", False)
    assert open_help().page == "clinicians"


def test_links_search_and_back(owner):
    show_help(owner, "coordinators#record")
    window = open_help()
    left_at = window.text.verticalScrollBar().value()
    assert left_at > 0 and "<table" in window.text.toHtml()
    window.text.anchorClicked.emit(QUrl("study-file.md#merging"))
    assert window.page == "study-file"
    window.back.click()
    assert (window.page, window.text.verticalScrollBar().value()) == ("coordinators", left_at)
    window.search.setText("LINKAGE file")
    window.search.returnPressed.emit()
    assert window.entries.currentItem().text().endswith("The linkage file")
    assert window.text.extraSelections()
    window.search.setText("zebra")
    window.search.returnPressed.emit()
    assert window.entries.item(0).text() == "No section has all these words."


def test_every_picture_of_the_manual_is_shown_and_fits(owner):
    show_help(owner, "readers")
    window, shown = open_help(), 0
    for file in manual_folder().glob("*.md"):
        for source in re.findall(r'<img src="([^"]+)"', window.manual.html(file.stem)):
            window.go_to(file.stem)
            kind = QTextDocument.ResourceType.ImageResource
            assert 0 < window.text.document().resource(kind, QUrl(source)).width() < window.width()
            shown += 1
    assert shown


def test_a_readers_manual_says_nothing_of_how_cases_are_made_or_told_apart():
    manual = Manual(for_reader=True)
    assert {page for pages in manual.chapters().values() for page in pages} == set(READER_PAGES)
    for word in ("generator", "DCGAN", "harmonis", "audit", "artefact", "phantom"):
        assert manual.search(word) == []
    assert Manual(for_reader=False).search("harmonis")
    html = "".join(map(manual.html, READER_PAGES))
    assert set(re.findall(r'href="([\w-]+)\.md', html)) <= set(READER_PAGES)
    assert all(name.startswith("images/reader-") for name in re.findall(r'src="([^"]+)', html))
    assert "an arbiter" in html and html.count("<a ") == html.count("</a>")


def test_the_readers_bundle_has_only_the_readers_pages(owner, monkeypatch):
    monkeypatch.setattr(help_door, "is_reader_bundle", lambda: True)
    show_help(owner, "synthesis#sampling")
    assert open_help().page == "readers" and "synthesis" not in open_help().manual


def test_time_in_help_is_not_reading_time(owner, qtbot, tmp_path, monkeypatch):
    clock, study = fake_clock(monkeypatch), tiny_study(tmp_path / "s")
    show_help(owner, "fairness")
    reader = Reader(qtbot, study.path, "ana")
    assert open_help() is None
    buttons = reader.window.text_page.findChildren(QPushButton)
    next(each for each in buttons if each.text() == "Help").click()
    assert open_help().page == "readers"
    reader.start()
    assert open_help() is None
    clock.now += 2
    reader.press("s")
    reader.keys("F1")
    assert (reader.title, reader.mammograms) == ("Paused", [])
    assert "fairness" not in open_help().manual
    clock.now += 100
    reader.answer("")
    assert open_help() is None
    clock.now += 3
    reader.answer("4")
    assert [read.seconds for read in collect_results(study).reads] == [5]
