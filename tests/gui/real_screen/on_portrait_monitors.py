"""Two portrait monitors of 768 x 1024, with or without a third to their right."""

from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QApplication

from mammoreader.gui.reading.window import ReadingWindow
from mammoreader.study.scoring import collect_results
from mammoreader.study.status import reader_statuses
from tests.gui.real_screen.keyboard import Keyboard, bring_up, wait_until
from tests.study.exams import exam_study

MONITORS = {"R": QRect(0, 0, 768, 1024), "L": QRect(768, 0, 768, 1024)}
THIRD = QRect(1536, 0, 1024, 768)


def place(widget):
    return QRect(widget.mapToGlobal(QPoint()), widget.size())


def test_each_breast_has_its_monitor_and_the_form_takes_the_keys(qtbot, tmp_path):
    study = exam_study(tmp_path / "s", prior=True, reading={"steps": ["overview", "priors"]})
    keyboard, window = Keyboard("us"), ReadingWindow(study.path, "ana")
    qtbot.addWidget(window)
    page, has_third = bring_up(window).case_page, len(QApplication.screens()) == 3

    def hangs_by_side():
        views = [view for view in page.workstation.views if view.isVisible()]
        own = (MONITORS[view.pane.picture.laterality].contains(place(view)) for view in views)
        return len(views) == 4 and all(own)

    keyboard.press("Return")
    wait_until(hangs_by_side, "each breast to be on its monitor")
    wait_until(lambda: (THIRD if has_third else MONITORS["L"]).contains(place(page.panel)), "form")
    keyboard.press("H")
    assert hangs_by_side() and "prior" in page.workstation.lightbox.step.name
    keyboard.press("P")
    wait_until(lambda: not page.workstation.area.isVisible(), "the pause to hide the images")
    title, monitors = window.text_page.title, (*MONITORS.values(), THIRD)
    wait_until(
        lambda: any(each.contains(place(title)) for each in monitors), "words on one monitor"
    )
    keyboard.press("P")
    wait_until(hangs_by_side, "the images to come back")
    keyboard.press("1", "5", "Tab", "7", "N", "Return")
    wait_until(lambda: window.runner.sitting.progress()[0], "the answer")
    assert [read.rating for read in collect_results(study).reads] == [5]
    assert reader_statuses(study)[0].screen.height == 1024
    window.close()
    assert not [each for each in QApplication.topLevelWidgets() if each.isVisible()]
