import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QPushButton

from mammoreader.gui.coordinator.results_blocks import FigureView, TableView
from mammoreader.gui.coordinator.results_page import ResultsPage
from mammoreader.workflows.analysis import analyze
from mammoreader.workflows.study.results import study_results
from tests.report.studies import read_study_file


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return read_study_file(tmp_path_factory.mktemp("results"))


@pytest.fixture
def page(qtbot, study):
    page = ResultsPage(study, study_results(study))
    with qtbot.waitSignal(page.ready, timeout=30_000):
        page.show()
    yield page
    figures = page.findChildren(FigureView)
    qtbot.waitUntil(lambda: all(view.pixmap().width() for view in figures), timeout=60_000)
    page.close()
    page.deleteLater()


def click(page, text):
    next(each for each in page.findChildren(QPushButton) if each.text() == text).click()


def test_the_page_shows_what_the_command_finds(page, study):
    analysis = analyze(study)
    assert page.conclusion.text() == analysis.conclusion
    click(page, "Copy")
    assert QGuiApplication.clipboard().text().startswith("Measure\tEstimate")
    page.contents.setCurrentRow(1)
    table = page.sections.currentWidget().findChild(TableView)
    assert table.item(1, 0).text() == "Boris"
    assert table.item(1, 2).text().startswith(f"{analysis.per_reader[1].accuracy.estimate:.1%}")


@pytest.mark.parametrize(
    ("action", "chosen", "written"),
    [("Export reads…", "CSV", "out.csv"), ("Report…", "Web page", "out.html")],
)
def test_saved_files_use_pseudonyms(page, qtbot, tmp_path, monkeypatch, action, chosen, written):
    def choose(parent, title, start, filters):
        return str(tmp_path / "out"), next(f for f in filters.split(";;") if f.startswith(chosen))

    monkeypatch.setattr(QFileDialog, "getSaveFileName", choose)
    with qtbot.waitSignal(page.saved, timeout=60_000):
        click(page, action)
    text = (tmp_path / written).read_text(encoding="utf-8")
    assert "R2" in text and "Müller" not in text
    with qtbot.waitSignal(page.saved, timeout=60_000) as again:
        click(page, action)
    assert again.args[0].stem == "out 2"
