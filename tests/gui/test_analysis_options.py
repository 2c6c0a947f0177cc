"""Endpoints, further analyses and a table's columns, chosen in the window."""

import pytest
from PySide6.QtWidgets import QPushButton

from mammoreader.gui.coordinator.endpoint_form import EndpointForm
from mammoreader.gui.coordinator.power_page import PowerPage
from mammoreader.gui.coordinator.results_blocks import FigureView, TableView
from mammoreader.gui.coordinator.results_page import ResultsPage
from mammoreader.gui.coordinator.table_window import TableWindow
from mammoreader.study.protocol_file import make_protocol, protocol_settings
from mammoreader.workflows.analysis import analyze
from tests.analysis.tables import read_rows, write_rows
from tests.report.studies import simulated_study

PATIENCE = {"timeout": 60_000}


def enter(form, **values):
    for key, value in values.items():
        form.rows[key.replace("__", ".")].editor.show(value)


def test_a_further_analysis_of_a_study_is_post_hoc(qtbot, tmp_path):
    study = simulated_study("ai-aided", cases=20)
    page = ResultsPage(tmp_path / "a.mrstudy", study)
    qtbot.addWidget(page)
    qtbot.waitUntil(page.options_button.isEnabled, **PATIENCE)
    page.options_button.click()
    enter(page.options.form, endpoint__measure="partial_auc", endpoint__prevalence=0.01)
    with qtbot.waitSignal(page.ready, **PATIENCE):
        page.options.apply()
    asked = analyze(study, measure="partial_auc", specificity=0.8, hypothesis="superiority")
    assert page.post_hoc.text() == asked.post_hoc.statement
    assert page.conclusion.text() == asked.conclusion and page.analysis.at_prevalence

    enter(page.options.form, endpoint__measure="accuracy", endpoint__hypothesis="equivalence")
    page.options.apply()
    qtbot.waitUntil(lambda: "margin" in page.options.problem.text(), **PATIENCE)
    with qtbot.waitSignal(page.ready, **PATIENCE):
        page.options.reset()
    assert page.analysis.post_hoc is None and not page.options.problem.text()


def test_a_tables_columns_are_named_in_the_window(qtbot, tmp_path):
    rows = read_rows(cases=20)
    own = [{{"case": "Exam", "rating": "LOS"}.get(k, k): v for k, v in row.items()} for row in rows]
    window = TableWindow(write_rows(tmp_path / "own.csv", own))
    qtbot.addWidget(window)
    qtbot.waitUntil(lambda: "no column named case" in window.problem.text(), **PATIENCE)
    assert "--" not in window.problem.text()
    enter(window.form, columns__case="Exam", columns__rating="LOS")
    window.analyse()
    qtbot.waitUntil(lambda: bool(window.page and window.page.analysis), **PATIENCE)
    assert window.page.analysis.primary == analyze(write_rows(tmp_path / "a.csv", rows)).primary


def test_the_wizard_adds_a_co_primary_endpoint(qtbot):
    settings, form = protocol_settings(make_protocol({"template": "ai-aided"})), EndpointForm()
    qtbot.addWidget(form)
    form.load(settings)
    enter(form, endpoint__measure="partial_auc", endpoint__fit="binormal")
    assert make_protocol(settings).endpoint.specificity == 0.8
    enter(form, endpoint__measure="accuracy")
    further = form.rows["endpoint.also"].editor.widget
    further.findChild(QPushButton).click()
    enter(*further.forms.values(), endpoint__hypothesis="non-inferiority", endpoint__margin=0.05)
    endpoint = make_protocol(settings).endpoint
    assert (endpoint.measure, endpoint.specificity, endpoint.fit) == ("accuracy", None, "empirical")
    assert [(each.measure, each.margin) for each in endpoint.also] == [("specificity", 0.05)]
    next(each for each in further.findChildren(QPushButton) if each.text() == "Remove").click()
    assert not make_protocol(settings).endpoint.also


def test_power_is_drawn_from_the_studys_own_cases_or_a_pilot(qtbot, tmp_path):
    page = PowerPage()
    qtbot.addWidget(page)
    page.show()
    page.show_study(make_protocol({"template": "crossover", "readers": list("abcde")}), 161, 52)
    assert page.sentence.text().startswith("5 readers and 161 cases give")
    assert page.plan.goal.effect == pytest.approx(0.05) and "32% positive" in page.basis.text()
    qtbot.waitUntil(lambda: page.figure.pixmap().width() > 0, **PATIENCE)
    page.use_pilot(write_rows(tmp_path / "pilot.csv", read_rows()))
    qtbot.waitUntil(lambda: "changed to 32%" in page.basis.text(), **PATIENCE)
    qtbot.waitUntil(lambda: page.figure.pixmap().width() > 0, **PATIENCE)


def test_the_results_fit_beside_the_options_on_a_laptop(qtbot, tmp_path):
    page = ResultsPage(tmp_path / "a.mrstudy", simulated_study("ai-aided", cases=20))
    qtbot.addWidget(page)
    page.resize(1240, 700)
    page.show()
    qtbot.waitUntil(page.options_button.isEnabled, **PATIENCE)
    page.options_button.click()
    section = page.sections.currentWidget()
    figures, table = section.findChildren(FigureView), section.findChild(TableView)
    qtbot.waitUntil(
        lambda: all(0 < each.pixmap().width() <= section.viewport().width() for each in figures),
        **PATIENCE,
    )
    assert page.width() == 1240
    assert section.horizontalScrollBar().maximum() == table.horizontalScrollBar().maximum() == 0
