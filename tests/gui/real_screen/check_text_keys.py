"""The two keys of the coordinator's Text tab, on every layout."""

from mammoreader.gui.coordinator.window import CoordinatorWindow
from tests.gui.real_screen.keyboard import LAYOUTS, Keyboard, bring_up, wait_until
from tests.workflows.study_inputs import queued_study


def test_b_blacks_out_and_c_keeps_as_soon_as_the_window_opens(qtbot, tmp_path):
    window = CoordinatorWindow(queued_study(tmp_path).path)
    qtbot.addWidget(window)
    page, clicked = bring_up(window).text, []
    wait_until(lambda: page.shown, "the first item")
    for key, button in (("B", page.hide_it), ("C", page.keep_it)):
        button.clicked.disconnect()
        button.clicked.connect(lambda _=False, key=key: clicked.append(key))
        button.setEnabled(True)
    for layout in LAYOUTS:
        Keyboard(layout).press("B", "C", "Shift+C")
    assert clicked == ["B", "C", "C"] * len(LAYOUTS)
