"""The wizard sets all that a protocol can say of questions, marks, steps and instructions."""

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog, QLabel, QTableWidgetItem

from mammoreader.gui.coordinator.wizard import NewStudyWizard
from tests.gui.coordinator.clicking import press
from tests.gui.coordinator.test_wizard import choose_template, enter
from tests.workflows.study_inputs import save


@pytest.fixture
def wizard(qtbot):
    window = NewStudyWizard()
    qtbot.addWidget(window)
    window.show()
    return window


def test_breasts_shapes_and_a_marks_own_question(wizard):
    choose_template(wizard, "diagnostic")
    page = wizard.questions
    page.list.setCurrentRow(1)
    enter(page.form, "breast", "each")
    page.list.setCurrentRow(3)
    enter(page.form, "shapes", ["circle", "length"])
    page.own.add_item()
    enter(page.own.form, "id", "round")
    enter(page.own.form, "shapes", ["circle"])
    enter(wizard.reading, "reading.steps", ["cc", "priors"])
    enter(wizard.reading, "reading.require_steps", True)
    protocol = wizard.protocol()
    marks, rules = protocol.question("marks"), protocol.reading
    assert protocol.rates_breasts and marks.shapes == ("circle", "length")
    assert [(own.id, own.shapes) for own in marks.questions] == [("round", ("circle",))]
    assert (rules.steps, rules.require_steps) == (("cc", "priors"), True)
    page.own.remove_item()
    assert not wizard.protocol().question("marks").questions
    enter(page.form, "kind", "text")
    assert not wizard.protocol().takes_marks


def test_editing_an_option_keeps_the_definitions(wizard):
    choose_template(wizard, "bac-grading")
    before = [option.definition for option in wizard.protocol().questions[0].options]
    wizard.questions.options.setItem(0, 3, QTableWidgetItem("Clean"))
    after = [option.definition for option in wizard.protocol().questions[0].options]
    assert after == ["Clean", *before[1:]] and all(before)


def test_a_picture_joins_the_instructions_and_their_preview(wizard, qtbot, tmp_path, monkeypatch):
    file = save(tmp_path / "example.png", np.zeros((8, 8), np.uint8))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *given: (str(file), ""))
    press(qtbot, wizard, "Add a picture…")
    qtbot.waitUntil(lambda: any("<img" in each.text() for each in wizard.findChildren(QLabel)))
