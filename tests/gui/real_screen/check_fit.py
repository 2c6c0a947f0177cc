"""Every window and dialog fits a 1366 x 768 screen, with its frame."""

from functools import partial

import pytest
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QPushButton, QTabWidget

from mammoreader.errors import UserError
from mammoreader.gui.application import show_error
from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.round_dialog import RoundPrompt
from mammoreader.gui.coordinator.sampler_page import SamplerPage
from mammoreader.gui.coordinator.table_window import TableWindow
from mammoreader.gui.coordinator.window import CoordinatorWindow
from mammoreader.gui.coordinator.wizard import NewStudyWizard
from mammoreader.gui.home import HomeWindow
from mammoreader.gui.jobs import Job
from mammoreader.gui.models.forms import TRAINING
from mammoreader.gui.models.window import ModelWindow
from mammoreader.gui.pacs.find_dialog import FindDialog
from mammoreader.gui.pacs.send_dialog import SendDialog
from mammoreader.gui.pacs.server_form import ServerForm
from mammoreader.gui.reading.window import ReadingWindow
from mammoreader.gui.viewer.commands import PANEL_KEYS
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.study.protocol_file import TEMPLATES
from tests.gui.real_screen.keyboard import Keyboard, bring_up, wait_for_focus, wait_until
from tests.study.building import tiny_study
from tests.study.reviewed import SCRIPT, read_script, scripted_study

TRAINING_WINDOW = partial(ModelWindow, "Train a model", TRAINING)
LONG_TITLE = "A multi-reader, multi-case study of reading with and without a model, " * 2


def require_fit(window):
    QApplication.processEvents()
    # A QWidget notes its frame only as it moves, which may be before the window manager has
    # given it one. Its QWindow asks the X server.
    native = window.windowHandle()
    wait_until(
        lambda: native.isExposed() and not native.frameMargins().isNull(), "the window's frame"
    )
    screen, frame = window.screen().geometry(), native.frameGeometry()
    least = native.minimumSize().grownBy(native.frameMargins())
    assert screen.size().toTuple() == (1366, 768)
    assert least.boundedTo(screen.size()) == least, f"{window.windowTitle()} needs {least}"
    assert screen.contains(frame), f"{window.windowTitle()} covers {frame}"


def require_dialog_to_fit():
    dialogs = [each for each in QApplication.topLevelWidgets() if isinstance(each, QDialog)]
    dialog, *others = filter(QDialog.isVisible, dialogs)
    assert not others, [
        label.text() for it in (dialog, *others) for label in it.findChildren(QLabel)[:3]
    ]
    owner = dialog.parentWidget().window()
    wait_for_focus(dialog)
    require_fit(dialog)
    dialog.close()
    wait_for_focus(owner)


@pytest.fixture
def shown(qtbot):
    def show(window):
        qtbot.addWidget(window)
        require_fit(bring_up(window))
        return window

    return show


@pytest.mark.parametrize("make", [HomeWindow, NewStudyWizard, SamplerPage, TRAINING_WINDOW])
def test_the_windows_that_need_no_file(make, shown, monkeypatch):
    monkeypatch.setattr(Job, "start", lambda job: None)  # Drawing samples takes long.
    shown(make())


def test_each_tab_of_the_coordinators_window(shown, tmp_path):
    window = shown(CoordinatorWindow(tiny_study(tmp_path / "s", title=LONG_TITLE).path))
    for tabs in window.findChildren(QTabWidget):
        for index in range(tabs.count()):
            tabs.setCurrentIndex(index)
            require_fit(window)


def test_the_review_of_a_finished_study_while_its_truth_is_edited(shown, tmp_path):
    script = {"helped": SCRIPT["helped"]}
    read_script(study := scripted_study(tmp_path / "s", script), script)
    window = shown(CoordinatorWindow(study.path))
    window.tabs.setCurrentWidget(window.review)
    wait_until(lambda: window.review.page and window.review.page.shown, "the case")
    window.review.page.edit_truth()
    require_fit(window)


def test_a_table_with_many_long_headers_and_its_results(shown, tmp_path):
    others = [f"{LONG_TITLE[:60].replace(',', '')} {number}" for number in range(20)]
    rows = [["reader", "case", "truth", "rating", *others]]
    rows += [[who, n, n % 2, (n * 7 + ord(who)) % 9, *others] for who in "ab" for n in range(12)]
    path = tmp_path / f"{LONG_TITLE}.csv"
    path.write_text("\n".join(",".join(map(str, row)) for row in rows))
    window = shown(TableWindow(path))
    wait_until(lambda: window.form.settings, "the columns")
    require_fit(window)
    window.analyse()
    wait_until(lambda: window.page and window.page.analysis, "the results")
    require_fit(window)


def test_the_viewer_with_each_panel_and_its_dialogs(shown):
    window = shown(ViewerWindow())
    for panel in PANEL_KEYS:
        window.open_panel(panel)
        require_fit(window)
    for command in ("shortcuts", "edit_steps"):
        window.stage.controls.run(command)
        require_dialog_to_fit()


@pytest.mark.parametrize("template", TEMPLATES)
def test_the_reading_window_shows_all_its_buttons(template, shown, tmp_path):
    rules = {"ask_recognised": True}
    study = tiny_study(tmp_path / "s", 1, template=template, title=LONG_TITLE, reading=rules)
    window = shown(ReadingWindow(study.path, "ana", trial=True))
    Keyboard("us").press("Return")
    wait_until(lambda: window.runner.current, "the case")
    require_fit(window)
    panel = window.case_page.panel
    for button in panel.findChildren(QPushButton):
        # The longest form scrolls.
        if button.isVisible() and not (
            template == "panel-review" and panel.form.isAncestorOf(button)
        ):
            assert button.visibleRegion().boundingRect() == button.rect()
    if template == "reference-standard":  # It has the most commands.
        panel.keys.click()
        require_dialog_to_fit()


def test_dialogs_with_a_great_deal_to_say(shown):
    home = shown(HomeWindow())
    lines = [f"exams/{'patient ' * 20}{number}.dcm is not a mammogram." for number in range(300)]
    for text in ("\n".join(lines), " ".join(lines), "x" * 5000):
        show_error(home, UserError(text))
        require_dialog_to_fit()
    Prompt(home, "Withdraw", lines[0], ["Reason"], print, lines)
    require_dialog_to_fit()
    RoundPrompt(home, range(1000), "consensus", print)
    require_dialog_to_fit()


def test_the_dialogs_of_a_pacs(shown, tmp_path):
    home = shown(HomeWindow())
    for make in (FindDialog, partial(SendDialog, paths=[tmp_path])):
        dialog = make(home)
        wait_for_focus(dialog)
        form = dialog.findChild(ServerForm)
        form.findChild(QPushButton).click()
        wait_for_focus(form.options)
        require_fit(form.options)
        form.options.close()
        require_dialog_to_fit()
