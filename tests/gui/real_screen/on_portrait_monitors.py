"""Two portrait monitors of 768 x 1024, with or without a third to their right."""

import os
import signal
import subprocess

from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QApplication

from mammoreader.gui.reading.window import ReadingWindow
from mammoreader.gui.viewer.window import ViewerWindow
from mammoreader.study.scoring import collect_results
from mammoreader.study.status import reader_statuses
from tests.gui.real_screen.keyboard import Keyboard, bring_up, wait_until
from tests.imaging.dicom_samples import write_exam
from tests.study.exams import exam_study

MONITORS = {"R": QRect(0, 0, 768, 1024), "L": QRect(768, 0, 768, 1024)}
THIRD = QRect(1536, 0, 1024, 768)


def place(widget):
    return QRect(widget.mapToGlobal(QPoint()), widget.size())


def hangs_by_side(workstation):
    views = [view for view in workstation.views if view.isVisible()]
    own = (MONITORS[view.pane.picture.laterality].contains(place(view)) for view in views)
    return len(views) == 4 and all(own)


def test_each_breast_has_its_monitor_and_the_form_takes_the_keys(qtbot, tmp_path):
    study = exam_study(tmp_path / "s", prior=True, reading={"steps": ["overview", "priors"]})
    keyboard, window = Keyboard("us"), ReadingWindow(study.path, "ana")
    qtbot.addWidget(window)
    page, has_third = bring_up(window).case_page, len(QApplication.screens()) == 3

    keyboard.press("Return")
    wait_until(lambda: hangs_by_side(page.workstation), "each breast to be on its monitor")
    wait_until(lambda: (THIRD if has_third else MONITORS["L"]).contains(place(page.panel)), "form")
    keyboard.press("H")
    assert hangs_by_side(page.workstation) and "prior" in page.workstation.lightbox.step.name
    keyboard.press("P")
    wait_until(lambda: not page.workstation.area.isVisible(), "the pause to hide the images")
    title, monitors = window.text_page.title, (*MONITORS.values(), THIRD)
    wait_until(
        lambda: any(each.contains(place(title)) for each in monitors), "words on one monitor"
    )
    keyboard.press("P")
    wait_until(lambda: hangs_by_side(page.workstation), "the images to come back")
    keyboard.press("1", "5", "Tab", "7", "N", "Return")
    wait_until(lambda: window.runner.sitting.progress()[0], "the answer")
    assert [read.rating for read in collect_results(study).reads] == [5]
    assert reader_statuses(study)[0].screen.height == 1024
    window.close()
    assert not [each for each in QApplication.topLevelWidgets() if each.isVisible()]


def test_the_viewer_spreads_although_the_window_manager_is_busy_as_it_starts(qtbot, tmp_path):
    write_exam(tmp_path / "exam", "71")
    keyboard, manager = Keyboard("us"), int(os.environ["WINDOW_MANAGER_PID"])
    os.kill(manager, signal.SIGSTOP)
    try:
        window = ViewerWindow([tmp_path / "exam"])
        qtbot.addWidget(window)
        window.show()
        wait_until(lambda: window.stage.spread.is_on and window.shown, "the images")
    finally:
        os.kill(manager, signal.SIGCONT)
    bring_up(window)

    def has_frame():
        asked = ("xprop", "-id", str(window.stage.area.window().winId()), "_NET_FRAME_EXTENTS")
        return b"0, 0, 0, 0" not in subprocess.check_output(asked)

    wait_until(lambda: not has_frame() and hangs_by_side(window.stage), "the monitors to be used")
    keyboard.press("F12")
    wait_until(lambda: has_frame() and not hangs_by_side(window.stage), "the images to gather")
    keyboard.press("F12")
    wait_until(lambda: not has_frame() and hangs_by_side(window.stage), "them to spread again")
