import shutil
import threading
from types import SimpleNamespace

import pytest

from mammoreader.engines.classify.methods import METHODS
from mammoreader.engines.synthesis.assessment import NOT_CHECKED
from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.home import HomeWindow
from mammoreader.gui.models import job_page, progress_line
from mammoreader.gui.models.forms import METHOD_NAMES
from mammoreader.gui.models.window import ModelWindow, open_assessing, open_training
from mammoreader.gui.windows import shown_windows
from mammoreader.report.document import Document, prose
from mammoreader.workflows.models import running
from mammoreader.workflows.models.requests import (
    ClassifierTraining,
    GeneratorAssessment,
    GeneratorTraining,
    unfinished_training,
)
from mammoreader.workflows.synthesis import assessment
from tests.classify.planted import write_set
from tests.workflows.synthesis_sets import phantoms, write_images


@pytest.fixture(autouse=True)
def fresh(qapp, tmp_path, monkeypatch):
    monkeypatch.setenv("MAMMOREADER_DATA", str(tmp_path / "data"))
    yield
    for window in shown_windows(ModelWindow):
        window.close()


@pytest.fixture
def held(monkeypatch):
    """Holds a run after its first step of training, until the test lets it go."""
    gate = SimpleNamespace(reached=threading.Event(), open=threading.Event(), steps=[])
    carry_out = running.carry_out

    def gated(request, tell, progress):
        def report(stage, done, total):
            if stage.startswith("Training"):
                gate.steps.append(done)
                if done == 1:
                    gate.reached.set()
                    gate.open.wait()
            progress(stage, done, total)

        return carry_out(request, tell, report)

    monkeypatch.setattr(running, "carry_out", gated)
    yield gate
    gate.open.set()


def page_for(request, window):
    window.show_request(request)
    return window.tabs.currentWidget()


def to_the_end(page, qtbot):
    with qtbot.waitSignal(page.ended, timeout=400_000):
        page.start_button.click()
    return " ".join(Document("", "", [page.results.section]).texts())


def stopped(page, held, qtbot):
    page.start_button.click()
    qtbot.waitUntil(held.reached.is_set, timeout=400_000)
    with qtbot.waitSignal(page.ended):
        page.stop_button.click()
        held.open.set()


def test_a_generator_resumes_after_its_window_is_closed_and_is_assessed(held, qtbot, tmp_path):
    images, out = phantoms(0, 26), tmp_path / "mine"
    data = write_images(tmp_path / "clinic", images[:16])
    request = GeneratorTraining(str(data), str(out), start="nothing", size=256, steps=2)
    window = open_training()
    page_for(request, window).start_button.click()
    qtbot.waitUntil(held.reached.is_set, timeout=400_000)
    assert unfinished_training() == [request]  # Already, so that a killed run is found too.
    window.close()
    held.open.set()
    qtbot.addWidget(home := HomeWindow())
    assert home.captions["Train a model"].text() == "“mine” is unfinished"

    page = open_training().tabs.currentWidget()
    assert page.start_button.text() == "Resume"
    assert "after 2 steps" in to_the_end(page, qtbot)
    assert held.steps == [0, 1, 1, 2] and unfinished_training() == []
    assert page.pictures.choice.currentText() == "Samples after pass 2 through the images"
    assert not page.pictures.picture.isNull()

    page.next_button.click()
    page = shown_windows(ModelWindow)[-1].pages[0]
    page.start_button.click()
    assert page.problem.text() == "Fill in “Real images” first."
    real = write_images(tmp_path / "others", images[16:])
    for key, value in {"real": str(real), "count": 10, "out": str(tmp_path / "found")}.items():
        page.form.rows[key].editor.show(value)
    words = to_the_end(page, qtbot)
    assert "10 synthetic against 10 real" in words and "of the 16 training images" in words
    assert page.pictures.choice.count() == 5


def test_a_classifier_stops_resumes_and_is_assessed(held, qtbot, tmp_path):
    data, out = write_set(tmp_path / "planted", 16), tmp_path / "mine"
    request = ClassifierTraining(str(data), str(out), "cheat-sheet", epochs=2)
    page = page_for(request, open_training())
    stopped(page, held, qtbot)
    assert page.results.section.blocks[0].caption == "What was found"
    page.form.rows["epochs"].editor.show(3)
    to_the_end(page, qtbot)
    assert "has other choices" in page.problem.text() and unfinished_training() == [request]
    page.unfinished.activated.emit(0)
    assert "On the test patients" in to_the_end(page, qtbot)
    assert held.steps.count(0) == 1

    page = open_assessing().pages[1]
    page.form.rows["data"].editor.show(str(data))
    page.form.rows["model"].editor.show(str(out))
    assert "were used to make this model" in to_the_end(page, qtbot)


def test_a_stopped_run_is_discarded_and_a_refused_one_is_not_kept(held, qtbot, tmp_path):
    data, out = write_set(tmp_path / "planted", 16), tmp_path / "models" / "mine"
    page = page_for(
        ClassifierTraining(str(data), str(out), "cheat-sheet", epochs=2), open_training()
    )
    stopped(page, held, qtbot)
    page.discard_button.click()
    page.findChild(Prompt).confirm.click()
    assert (page.start_button.text(), list(out.parent.iterdir())) == ("Start", [])
    shutil.rmtree(data)
    to_the_end(page, qtbot)
    assert "planted" in page.problem.text() and unfinished_training() == []


@pytest.mark.parametrize("kind", [GeneratorTraining, GeneratorAssessment])
def test_a_folder_that_holds_something_is_not_written_in(kind, qtbot, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    window = open_training() if kind is GeneratorTraining else open_assessing()
    page = page_for(kind(str(tmp_path), out=str(tmp_path)), window)
    to_the_end(page, qtbot)
    assert page.problem.text() == f"{tmp_path} already exists. Choose another name."


def test_each_unnamed_run_gets_a_folder_and_its_cautions_come_first(qtbot, tmp_path, monkeypatch):
    def assess(real, synthetic, out, **_):
        write_images(out, phantoms(0, 1))
        return {"notes": ["All are training patients", NOT_CHECKED]}

    monkeypatch.setattr(job_page, "documents_folder", lambda: tmp_path)
    monkeypatch.setattr(assessment, "assess_generator", assess)
    monkeypatch.setattr(running.model_results, "assessed_generator", lambda _: prose("Measures."))
    page = page_for(GeneratorAssessment("clinic", generator="samples"), open_assessing())
    for name in ("clinic assessment", "clinic assessment 2"):
        words = to_the_end(page, qtbot)
        assert page.finished.out == str(tmp_path / name)
    assert words.index("All are training") < words.index("Measures") and "--training" not in words


def test_time_left_goes_by_the_steps_since_resuming(qtbot, monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress_line, "time", clock)
    qtbot.addWidget(line := progress_line.ProgressLine())
    line.advance("Training", 900, 10_000)
    clock.now += 40
    line.advance("Training", 1000, 10_000)
    assert line.words.text() == "Training: 1,000 of 10,000. About 1 hour left in this stage."
    line.advance("Measuring", 5, 10)
    assert line.words.text() == "Measuring: 5 of 10."


def test_every_method_is_offered():
    assert set(METHOD_NAMES) == set(METHODS)
