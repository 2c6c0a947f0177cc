from PySide6.QtCore import Qt

from mammoreader.gui.coordinator.window import CoordinatorWindow
from mammoreader.workflows.study.management import images_of_case
from tests.gui.coordinator.clicking import answer_prompt, wait_for
from tests.workflows.study_inputs import picture, queued_study, scribbled


def test_the_queue_is_cleared_with_the_keys_and_then_packets_can_be_written(qtbot, tmp_path):
    window = CoordinatorWindow(queued_study(tmp_path).path)
    qtbot.addWidget(window)
    window.show()
    page, cleared = window.text, {}
    assert window.tabs.currentWidget() is page and "2 items" in window.alert.text()
    for left in (1, 0):
        wait_for(qtbot, lambda: page.shown and page.shown.reason not in cleared)
        item = cleared[page.shown.reason] = page.shown
        assert page.hide_it.isEnabled() == (item.reason == "unsure")
        qtbot.keyClick(page.items, Qt.Key.Key_B if item.shape else Qt.Key.Key_C)
        if item.shape:
            answer_prompt(qtbot, window)
        wait_for(qtbot, lambda left=left: window.status.text_queue == left)
    (image,) = images_of_case(window.path, cleared["unsure"].case)
    assert not image.mammogram.pixels[scribbled() != picture(1)].any()
    window.tabs.setCurrentWidget(window.readers)
    assert window.readers.packets.isEnabled() and not window.alert.isVisible()
