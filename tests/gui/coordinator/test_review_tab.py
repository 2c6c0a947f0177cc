from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel

import mammoreader
from mammoreader import Lesion, Shape
from mammoreader.gui.coordinator.result_links import selection_for
from mammoreader.gui.coordinator.results_blocks import TableView
from mammoreader.gui.coordinator.window import CoordinatorWindow
from mammoreader.gui.reading.window import ReadingWindow
from mammoreader.study.blinding import passphrase_record
from mammoreader.study.truth import case_truths, mend_lesions
from tests.gui.coordinator.clicking import answer_prompt, press, wait_for
from tests.study.reviewed import (
    LESION,
    READERS,
    STACK,
    numbers,
    rated_study,
    read_script,
    scripted_study,
)

ANA, BEN, CY = READERS


@pytest.fixture
def study(tmp_path):
    return scripted_study(tmp_path / "s.mrstudy", records={"passphrase": passphrase_record("rose")})


def reviewing(qtbot, study, passphrase=None):
    window = CoordinatorWindow(study.path)
    qtbot.addWidget(window)
    window.show()
    window.tabs.setCurrentWidget(window.review)
    if passphrase:
        unblind(qtbot, window, passphrase)
    return window


def unblind(qtbot, window, passphrase):
    qtbot.keyClicks(window.review.gate.passphrase, passphrase)
    press(qtbot, window, "Unblind and show the truth")


def showing(qtbot, window, number=None):
    wait_for(qtbot, lambda: window.review.page and window.review.page.shown)
    page = window.review.page
    if number:
        page.cases.rows.setCurrentRow(page.cases.numbers.index(number))
        wait_for(qtbot, lambda: page.shown and page.shown.number == number)
    return page


def captions(page, slot=1):
    return [each.caption for each in page.workstation.lightbox.panes[slot].findings("model")]


def words(window):
    return " ".join(each.text() for each in window.findChildren(QLabel) if each.isVisible())


def test_lesions_are_drawn_before_opening_and_put_away_when_reading_begins(qtbot, study):
    number, mask = numbers(study)["found"], Shape.mask(np.tri(9), 36, 92, slot=1)
    mend_lesions(study, number, [Lesion(1, mask)])
    window = reviewing(qtbot, study, "tulip")
    wait_for(qtbot, lambda: window.review.gate.alert.text())
    assert window.review.page is None
    unblind(qtbot, window, "rose")
    page = showing(qtbot, window, number)
    assert captions(page) == ["0.9", "Lesion 1"]

    press(qtbot, window, "Edit the truth")
    assert not (page.editor.save.isEnabled() or window.tabs.isTabEnabled(0))
    deep, other = Shape.circle(40, 96, 9, slot=STACK, frame=2), Shape.box(140, 90, 9, 9, slot=0)
    for shape in (deep, other):
        page.workstation.marks.put(shape)
    page.editor.number.setValue(1)
    assert "both breasts" in page.editor.alert.text() and not page.editor.save.isEnabled()
    page.editor.number.setValue(2)
    qtbot.mouseClick(page.editor.save, Qt.MouseButton.LeftButton)
    wait_for(qtbot, lambda: page.shown and len(page.shown.lesions) == 3)
    assert case_truths(study)[number].lesions == (
        Lesion(1, mask),
        Lesion(1, deep),
        Lesion(2, other),
    )
    assert window.tabs.isTabEnabled(0) and page.shown.number == number

    window.read_here(ANA, trial=True)
    shown = [each for each in QApplication.topLevelWidgets() if each.isVisible()]
    (reading,) = [each for each in shown if isinstance(each, ReadingWindow)]
    reading.close()
    assert window.review.page is None
    log = mammoreader.study_status(study.path).log
    assert [each.act.what for each in log if each.kind == "unblinded"] == ["truth"]


def test_closing_the_window_asks_before_it_drops_a_drawn_lesion(qtbot, study):
    window = reviewing(qtbot, study, "rose")
    page = showing(qtbot, window, numbers(study)["found"])
    press(qtbot, window, "Edit the truth")
    assert not window.review.unsaved
    page.workstation.marks.put(Shape.circle(30, 70, 9, slot=1))
    assert not window.close() and len(page.editor.lesions) == 2
    assert "not saved" in words(window)
    answer_prompt(qtbot, window)
    assert not window.isVisible()


def test_a_truth_is_corrected_with_a_reason_and_without_a_sight_of_the_answers(qtbot, study):
    read_script(study, readers=[ANA])
    window, number = reviewing(qtbot, study, "rose"), numbers(study)["found"]
    page = showing(qtbot, window, number)
    assert ANA[::-1] not in words(window) and list(page.layers.boxes) == ["Truth", "Model"]
    press(qtbot, window, "Edit the truth")
    page.editor.verdict.setCurrentText("Negative")
    qtbot.mouseClick(page.editor.save, Qt.MouseButton.LeftButton)
    answer_prompt(qtbot, window, "benign at biopsy")
    wait_for(qtbot, lambda: page.shown and page.shown.corrected)
    assert case_truths(study)[number] == (0, ())
    assert case_truths(study, as_opened=True)[number] == (1, (Lesion(1, LESION),))

    read_script(study, readers=[BEN])
    window.refresh()
    wait_for(qtbot, lambda: window.review.page is None)
    window.review.with_answers.setChecked(True)
    unblind(qtbot, window, "rose")
    showing(qtbot, window)
    assert ANA[::-1] in words(window) and BEN[::-1] in words(window)


def test_from_a_result_to_its_cases_a_figure_feedback_and_labels(
    qtbot, study, tmp_path, monkeypatch
):
    read_script(study)
    window, named = reviewing(qtbot, study), numbers(study)
    window.show_results()
    wait_for(qtbot, lambda: window.results.page and window.results.page.analysis)
    sections = window.results.page.sections
    views = [sections.widget(index) for index in range(sections.count())]
    tables = {
        block.name: (index, block)
        for index, view in enumerate(views)
        for block in view.section.all_blocks()
        if hasattr(block, "rows")
    }
    index, table = tables["decisions"]
    sections.setCurrentIndex(index)
    shown = views[index].findChildren(TableView)
    view = next(it for it in shown if it.horizontalHeaderItem(it.columnCount() - 1).text() == "TN")
    view.setCurrentCell(0, table.header.index("FN"))
    view.doubleClicked.emit(view.currentIndex())
    page = showing(qtbot, window)
    wait_for(qtbot, lambda: page.shown and page.cases.numbers == [named["helped"]])
    assert window.tabs.currentWidget() is window.review
    assert page.cases.selection[:3] == ("missed", ANA, "alone")

    for name, (_, table) in tables.items():
        for row in range(-1, len(table.rows)):
            selection = selection_for(table, row, 0)
            assert name != "changes" or selection.only == "changed"
            assert name != "misjudged" or row < 0 or str(selection.number) == table.rows[row][0]
    decisions = tables["decisions"][1]
    reworded = replace(decisions, header=["?"] * len(decisions.header), rows=[])
    chosen = selection_for(reworded, 0, decisions.header.index("FP"))
    assert chosen[:3] == ("false-alarm", ANA, "alone")
    subgroups = tables["subgroups"][1]
    row = [cells[0] for cells in subgroups.rows].index("Site: B")
    page.cases.choose(selection_for(subgroups, row, 0))
    assert set(page.cases.numbers) == {named["helped"], named["alarm"]}

    showing(qtbot, window, named["helped"])
    page.layers.boxes["Model"].setChecked(False)
    assert captions(page) == [*[""] * 5, "Lesion 1"] and words(window).count("on lesion 1") == 5
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "f.svg"), ""))
    press(qtbot, window, "Save a figure")
    wait_for(qtbot, page.note.text)
    figure = (tmp_path / "f.svg").read_text("utf-8")
    assert "R2 (aided)" in figure and "Model" not in figure and BEN not in figure

    window.tabs.setCurrentWidget(window.readers)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    window.readers.table.selectRow(2)
    for step, made in (("Write feedback", f"s feedback - {CY}.pdf"), ("Save labels", "s labels")):
        press(qtbot, window, step)
        answer_prompt(qtbot, window)
        wait_for(qtbot, lambda made=made: made in window.readers.outcome.toPlainText())
        assert (tmp_path / made).exists()


def test_a_study_of_ratings_takes_a_threshold_for_its_misses(qtbot, tmp_path):
    study = rated_study(tmp_path / "s.mrstudy")
    cases = showing(qtbot, reviewing(qtbot, study)).cases
    cases.choose(cases.selection._replace(only="missed"))
    assert cases.threshold.isVisible() and cases.numbers == []
    qtbot.keyClicks(cases.threshold, "49,5")
    qtbot.keyClick(cases.threshold, Qt.Key.Key_Return)
    assert cases.numbers == [numbers(study)["missed cancer"]]
