import pytest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QPlainTextEdit, QTableWidgetItem

from mammoreader.analysis.study_size import protocol_power
from mammoreader.gui.coordinator.dialogs import Prompt
from mammoreader.gui.coordinator.window import CoordinatorWindow
from mammoreader.gui.coordinator.wizard import TEMPLATE_NAMES, NewStudyWizard
from mammoreader.gui.home import HomeWindow
from mammoreader.gui.saving import free_path
from mammoreader.study.protocol_file import TEMPLATES, load_protocol, make_protocol
from mammoreader.study.study_file import open_study_file
from mammoreader.workflows.study.management import study_status
from mammoreader.workflows.study.results import has_passphrase
from tests.collection.sets import pictures, table
from tests.gui.coordinator.clicking import case_folder, press, wait_for, write_images
from tests.imaging.planting import phantoms


@pytest.fixture
def wizard(qtbot, tmp_path):
    window = NewStudyWizard()
    qtbot.addWidget(window)
    window.show()
    window.destination.setText(str(tmp_path))
    return window


def enter(form, key, value):
    form.rows[key].editor.show(value)


def choose_template(wizard, name):
    wizard.template.choose(name)
    wizard.template.activated.emit(wizard.template.currentIndex())


def build(qtbot, wizard):
    created = []
    wizard.created.connect(created.append)
    press(qtbot, wizard, "Build study")
    assert wizard.problem.text() == ""
    wait_for(qtbot, lambda: created or wizard.findChild(Prompt))
    if not created:
        press(qtbot, wizard, "Open the study")
    return created[0]


def previewed(wizard):
    return [each.text() for each in wizard.preview.case_page.findChildren(QLabel)]


def test_the_text_about_power_and_its_tab_are_whole_on_a_small_screen(qtbot, wizard):
    wizard.resize(1280, 680)
    enter(wizard.study, "readers", ["ana"])
    power, tabs = wizard.preview.power, wizard.preview.tabs.tabBar()
    wait_for(qtbot, lambda: "One reader's result" in power.text())
    QApplication.processEvents()
    assert power.height() >= power.heightForWidth(power.width())
    assert tabs.width() >= tabs.sizeHint().width()


def test_the_80_image_study_takes_a_folder_the_names_and_a_click_or_two(qtbot, wizard, shared_data):
    qtbot.keyClicks(wizard.focusWidget(), str(shared_data / "mini-mias"))
    qtbot.keyClicks(wizard.study.rows["readers"].editor.widget, "Ana, Ben, Cy")
    wait_for(qtbot, lambda: "322 images of 161 patients" in wizard.found.text())
    wait_for(qtbot, lambda: "80 cases" in wizard.preview.power.text())
    status = study_status(build(qtbot, wizard))
    assert [(each.name, each.total) for each in status.readers] == [
        (name, 80) for name in ("Ana", "Ben", "Cy")
    ]
    assert not status.blocked_by


def test_every_template_is_offered_and_previewed(qtbot, wizard):
    assert tuple(TEMPLATE_NAMES) == TEMPLATES
    for name in reversed(TEMPLATES):
        choose_template(wizard, name)
        template = make_protocol({"template": name})
        assert wizard.protocol().script() == template.script()
        assert wizard.protocol().endpoint == template.endpoint
        assert any(template.questions[0].text in words for words in previewed(wizard))
        pair = name in ("forced-choice", "panel-review")
        assert len(wizard.preview.case_page.workstation.views) == 1 + pair


@pytest.mark.parametrize("name", ["forced-choice", "panel-review"])
def test_a_study_with_arms_is_built_from_two_folders(qtbot, wizard, tmp_path, name):
    enter(wizard.study, "cases.real", str(write_images(tmp_path / "real", phantoms(3))))
    enter(wizard.study, "readers", ["Ana"])
    choose_template(wizard, name)
    samples = write_images(tmp_path / "samples", phantoms(3, first_seed=10))
    wizard.cases.rows["cases.synthetic"].editor.widget.folders[0].show(str(samples))
    enter(wizard.cases, "cases.real_count", 3)
    if name == "panel-review":
        enter(wizard.cases, "cases.synthetic_count", 3)
    for line in (wizard.passphrase, wizard.passphrase_again):
        qtbot.keyClicks(line, "open sesame")
    path = build(qtbot, wizard)
    assert (open_study_file(path).protocol().design, study_status(path).cases) == (name, 3)
    assert has_passphrase(path)


@pytest.mark.parametrize("name", ["diagnostic", "ai-aided", "crossover", "bac-grading"])
def test_a_diagnostic_study_is_built_from_class_folders(qtbot, wizard, tmp_path, name):
    choose_template(wizard, name)
    enter(wizard.study, "cases.source", str(case_folder(tmp_path / "cases")))
    enter(wizard.study, "cases.positive", ["malignant"])
    enter(wizard.study, "readers", ["Ana", "Ben"])
    modalities = wizard.modalities.list.count()
    wizard.modalities.list.setCurrentRow(modalities - 1)
    enter(wizard.modalities.form, "findings", "none")
    enter(wizard.modalities.form, "name", "second look")
    wait_for(qtbot, lambda: "4 cases: 2 positive, 2 negative" in wizard.found.text())
    path = build(qtbot, wizard)
    assert study_status(path).readers[0].total == 4 * modalities
    assert open_study_file(path).protocol().modalities[-1].name == "second look"


def test_edits_reach_the_preview_and_a_saved_protocol(qtbot, wizard, tmp_path, monkeypatch):
    wizard.tabs.setCurrentIndex(3)
    questions = wizard.questions
    enter(questions.form, "id", "call")
    press(qtbot, wizard, "Add")
    enter(questions.form, "text", "What gave it away?")
    enter(questions.form, "kind", "multiple")
    questions.options.setItem(2, 0, QTableWidgetItem("The skin"))
    questions.condition.question.choose("call")
    questions.condition.answers.show(["Synthetic"])
    enter(wizard.reading, "reading.time_limit_s", 7.5)
    enter(wizard.endpoint, "endpoint.alpha", 0.01)
    wait_for(qtbot, lambda: any("What gave it away?" in words for words in previewed(wizard)))

    saved = tmp_path / "mine.toml"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *given: (str(saved), ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *given: (str(saved), ""))
    press(qtbot, wizard, "Save protocol")
    protocol = load_protocol(saved)
    added = protocol.questions[-1]
    assert (added.labels, added.only_if.answers) == (["No", "Yes", "The skin"], ("Synthetic",))
    assert (protocol.endpoint.decision, protocol.endpoint.alpha) == ("call", 0.01)
    assert protocol.reading.time_limit_s == 7.5

    choose_template(wizard, "crossover")
    press(qtbot, wizard, "Open protocol")
    for row in range(questions.list.count()):
        questions.list.setCurrentRow(row)
    assert wizard.protocol() == protocol


def test_typing_is_not_interrupted_by_the_preview(qtbot, wizard):
    title = wizard.study.rows["title"].editor.widget
    title.setFocus()
    before = wizard.preview.case_page
    qtbot.keyClicks(title, " Again")
    wait_for(qtbot, lambda: wizard.preview.case_page is not before)
    qtbot.wait(20)
    assert wizard.focusWidget() is title


def test_what_is_missing_or_wrong_is_named_and_nothing_is_built(qtbot, wizard, tmp_path):
    def complaint():
        press(qtbot, wizard, "Build study")
        return wizard.problem.text()

    assert "Choose the images" in complaint()
    enter(wizard.study, "cases.real", str(write_images(tmp_path / "few", phantoms(2))))
    wait_for(qtbot, lambda: "the real arm needs 40" in wizard.found.text())
    assert "one reader" in complaint()
    enter(wizard.study, "readers", ["Ana", "ana"])
    assert "listed twice" in complaint()
    enter(wizard.study, "readers", ["Ana"])
    wizard.passphrase.setText("one")
    assert "passphrases differ" in complaint()
    enter(wizard.cases, "harmonise.size", "large")
    assert "harmonise" in complaint()
    assert not list(tmp_path.glob("*.mrstudy"))


def test_files_left_out_are_named_before_the_study_opens(qtbot, wizard, tmp_path):
    choose_template(wizard, "bac-grading")
    folder = write_images(tmp_path / "cases", phantoms(2))
    (folder / "broken.png").write_bytes(b"not a picture")
    enter(wizard.study, "cases.source", str(folder))
    enter(wizard.study, "readers", ["Ana", "Ben"])
    press(qtbot, wizard, "Build study")
    wait_for(qtbot, lambda: wizard.findChild(Prompt))
    assert "broken.png" in wizard.findChild(Prompt).findChild(QPlainTextEdit).toPlainText()
    with qtbot.waitSignal(wizard.created):
        press(qtbot, wizard, "Open the study")


def test_the_home_page_opens_the_wizard_and_then_the_new_study(qtbot, tmp_path):
    def opened(kind):
        windows = QApplication.topLevelWidgets()
        return next((each for each in windows if isinstance(each, kind) and each.isVisible()), None)

    home = HomeWindow()
    qtbot.addWidget(home)
    home.tiles["New study"].click()
    wizard = opened(NewStudyWizard)
    choose_template(wizard, "bac-grading")
    enter(wizard.study, "cases.source", str(write_images(tmp_path / "cases", phantoms(2))))
    enter(wizard.study, "readers", ["Ana", "Ben"])
    wizard.destination.setText(str(tmp_path / "grades v1.2"))
    press(qtbot, wizard, "Build study")
    wait_for(qtbot, lambda: opened(CoordinatorWindow))
    assert opened(CoordinatorWindow).path == tmp_path / "grades v1.2.mrstudy"
    assert opened(NewStudyWizard) is None
    opened(CoordinatorWindow).close()


def test_a_file_name_from_free_text_is_safe_and_never_taken(tmp_path):
    first = free_path(tmp_path, "../Dr. A/B?", ".mrpacket")
    first.touch()
    assert first == tmp_path / "Dr A B.mrpacket"
    assert free_path(tmp_path, "Dr A B", ".mrpacket").name == "Dr A B 2.mrpacket"


def test_a_number_is_typed_over_the_word_for_none(qtbot, wizard):
    box = wizard.reading.rows["reading.break_every"].editor.widget
    box.lineEdit().setCursorPosition(3)
    qtbot.keyClicks(box, "20")
    assert wizard.protocol().reading.break_every == 20


def test_a_sample_is_drawn_and_sized_at_its_own_prevalence(qtbot, wizard, tmp_path):
    for word, count in (("malignant", 10), ("normal", 40)):
        pictures(tmp_path / word, *map(str, range(count)))
    choose_template(wizard, "diagnostic")
    enter(wizard.study, "cases.source", str(tmp_path))
    enter(wizard.study, "cases.positive", ["malignant"])
    enter(wizard.study, "readers", ["Ana", "Ben", "Cy"])
    enter(wizard.cases, "cases.remove_text", False)
    wizard.tabs.setCurrentIndex(1)
    wait_for(qtbot, lambda: "Found 50 cases" in wizard.chosen.text())
    places = [row.editor.widget.geometry() for row in wizard.cases.rows.values()]
    qtbot.keyClicks(wizard.cases.rows["cases.sample"].editor.widget, "6 malignant, normal = 30")
    wait_for(qtbot, lambda: "Chose 36 of 50 cases: 6 positive" in wizard.chosen.text())
    assert places == [row.editor.widget.geometry() for row in wizard.cases.rows.values()]
    powers = [protocol_power(wizard.protocol(), 36, positive) for positive in (6, 18)]
    assert wizard.preview.power.text() == powers[0] != powers[1]
    assert study_status(build(qtbot, wizard)).cases == 36


def test_the_preview_tells_what_readers_are_told_and_settings_go_by_their_titles(
    qtbot, wizard, tmp_path
):
    pictures(tmp_path, "a", "b")
    source = table(tmp_path, "file,truth,history", "a.png,malignant,a lump", "b.png,normal,a lump")
    choose_template(wizard, "diagnostic")
    enter(wizard.cases, "cases.remove_text", False)
    enter(wizard.study, "cases.source", str(source))
    wait_for(qtbot, lambda: "“Positive means”" in wizard.preview.account.toPlainText())
    enter(wizard.study, "cases.positive", ["malignant"])
    enter(wizard.cases, "cases.clinical", ["history"])
    wait_for(qtbot, lambda: any("History: a lump" in words for words in previewed(wizard)))
