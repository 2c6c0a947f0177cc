"""Every key of the viewer, on every layout."""

from functools import partial

from mammoreader.gui.viewer.window import ViewerWindow
from tests.gui.real_screen.keyboard import bring_up, wait_until
from tests.gui.real_screen.table import require_every_key_to_reach_its_command
from tests.workflows.study_inputs import folder_of


def test_every_key_wherever_the_focus_is(keyboard, qtbot, tmp_path):
    window = ViewerWindow([folder_of(tmp_path, range(2))])
    qtbot.addWidget(window)
    bring_up(window)
    wait_until(lambda: window.shown and not window.exams.scanning, "the first image")
    require_every_key_to_reach_its_command(keyboard, window.stage.controls)
    keyboard.press("G")
    for part in (window.exams, window.panels["Histogram"]):
        part.setFocus()
        # Lists in the panels keep these.
        require_every_key_to_reach_its_command(
            keyboard, window.stage.controls, but={"Up", "Down", "Del"}
        )


def test_every_key_of_the_calcification_panel(keyboard, qtbot, monkeypatch):
    window = ViewerWindow()
    qtbot.addWidget(window)
    bring_up(window)
    keyboard.press("B")
    panel, reached = window.panels["Calcification"], []
    pairs = [(key, command.id) for command in panel.commands for key in command.keys]
    monkeypatch.setattr(panel, "_actions", {it: partial(reached.append, it) for _, it in pairs})
    keyboard.press(*(key for key, _ in pairs))
    assert reached == [identity for _, identity in pairs]
