"""The Protocol tab: the plan, the authors' texts, and the start of the next study."""

import pytest
from PySide6.QtWidgets import QFileDialog, QPushButton

from mammoreader import load_protocol, study_protocol
from mammoreader.gui.coordinator.window import CoordinatorWindow
from tests.study.building import tiny_study


@pytest.fixture
def window(qtbot, tmp_path):
    window = CoordinatorWindow(tiny_study(tmp_path / "pilot.mrstudy").path)
    qtbot.addWidget(window)
    window.show()
    window.tabs.setCurrentWidget(window.protocol)
    return window


def click(page, text):
    next(each for each in page.findChildren(QPushButton) if each.text() == text).click()


def type_ethics(qtbot, window):
    qtbot.keyClicks(window.protocol.form.rows["reporting.ethics"].editor.widget, "Board 22-104")


def test_closing_the_window_keeps_what_was_typed(qtbot, window):
    type_ethics(qtbot, window)
    window.close()
    assert study_protocol(window.path).reporting.ethics == "Board 22-104"


@pytest.mark.parametrize(
    ("action", "name"), [("Save protocol…", "out.toml"), ("Plan for registration…", "out.html")]
)
def test_saved_files_have_the_latest_texts(qtbot, window, tmp_path, monkeypatch, action, name):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
    type_ethics(qtbot, window)
    click(window.protocol, action)
    qtbot.waitUntil(lambda: name in window.protocol.status.text(), timeout=30_000)
    assert "Board 22-104" in (tmp_path / name).read_text(encoding="utf-8")
    assert name != "out.toml" or load_protocol(tmp_path / name) == study_protocol(window.path)


def test_the_wizard_opens_on_this_protocol(qtbot, window):
    type_ethics(qtbot, window)
    click(window.protocol, "Start the next study…")
    wizard, protocol = window.protocol.wizard, study_protocol(window.path)
    assert wizard.report.rows["reporting.ethics"].editor.value() == "Board 22-104"
    assert (wizard.protocol().questions, wizard.protocol().seed) == (protocol.questions, None)
    wizard.close()
