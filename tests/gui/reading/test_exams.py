"""Reading whole exams: steps, priors, stacks, drawn answers, and what readers are told."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLabel

from mammoreader import add_round
from mammoreader.imaging.annotations import Annotation
from mammoreader.imaging.shapes import Shape
from mammoreader.study.drafts import Aid
from mammoreader.study.marks import marks_of
from mammoreader.study.responses import Response
from mammoreader.study.scoring import collect_results
from tests.study.building import read
from tests.study.exams import FRAMES, VIEWS, exam_study

pytestmark = pytest.mark.usefixtures("no_guard")

RECALL = {
    "id": "recall",
    "kind": "choice",
    "text": "Recall",
    "options": [{"label": "No", "key": "N", "score": 0}, {"label": "Yes", "key": "Y", "score": 1}],
}
KIND = {
    "id": "kind",
    "kind": "choice",
    "text": "Kind",
    "options": [{"label": "Mass", "key": "A"}, {"label": "Specks", "key": "B"}],
}
SHAPES = ["point", "circle", "box", "outline", "length"]
DRAWN = {"id": "marks", "kind": "marks", "text": "Lesions", "required": False, "shapes": SHAPES}
ONLY_RECALL = {"rating": "", "decision": "recall", "measure": "sensitivity"}


@pytest.fixture
def reading(open_reader, tmp_path):
    def start(**settings):
        study = exam_study(tmp_path / "s", **settings)
        return study, open_reader(study.path, "ana").start()

    return start


def stored(study):
    return [each.answers for each in collect_results(study).reads]


def on_screen(reader):
    return [pane.picture.slot for pane in reader.page.workstation.lightbox.cells]


def click_on(reader, slot, x=90, y=96):
    view = next(it for it in reader.page.workstation.views if it.pane.picture.slot == slot)
    reader.click(view, view.to_widget(x, y).toPoint())


def test_the_protocol_fixes_the_steps_and_each_prior_hangs_by_its_view(reading):
    _, reader = reading(prior=True, reading={"steps": ["mlo", "priors"]})
    seen = []
    for _ in reader.page.workstation.lightbox.steps:
        seen.append(set(on_screen(reader)))
        reader.press("h")
    assert seen == [{2, 3}, {0, 1, 4, 5}, {2, 3, 6, 7}]
    assert reader.page.workstation.views[7].captions().top == ("Prior L MLO", "2 years earlier")


def test_a_case_is_not_recorded_before_every_required_step_was_on_screen(reading):
    rules = {"steps": ["overview", "cc", "mlo"], "require_steps": True}
    study, reader = reading(reading=rules)
    reader.press("15n")
    for step in ("CC", "MLO"):
        reader.answer("")
        assert reader.page.panel.alert.text().startswith(f"{step}: ") and not stored(study)
    reader.answer("")
    reader.answer("x")
    assert [each.cannot_assess for each in collect_results(study).reads] == [False, True]


def test_stacks_come_after_the_locked_answer_and_a_mark_keeps_its_frame(reading, qtbot):
    study, reader = reading(template="tomosynthesis", cases=1, reading={"steps": ["overview"]})
    lightbox = reader.page.workstation.lightbox
    assert [picture.frames for picture in lightbox.pictures] == [1] * 4
    reader.answer("350n")
    reader.answer("")
    assert "Scroll through" in reader.page.panel.alert.text() and on_screen(reader) == [4, 5]
    for pane in list(lightbox.cells):
        reader.answer("")
        assert f"every frame of {pane.picture.title}" in reader.page.panel.alert.text()
        assert lightbox.active is pane
        for frame in (0, FRAMES - 1, 1):
            pane.scroll(frame - pane.depth.frame)
            qtbot.waitUntil(lambda: frame in pane.depth.shown)  # noqa: B023
    qtbot.waitUntil(lambda: not reader.page.panel.alert.text())
    click_on(reader, 5)
    assert "L CC frame 2 " in reader.page.panel.form.mark_list.rows[0][0].accessibleName()
    reader.answer("60")
    first, second = stored(study)
    (mark,) = second["marks"]
    assert "marks" not in first and (mark["slot"], mark["frame"], mark["rating"]) == (5, 1, 60)


def test_each_shape_is_drawn_answered_and_edited_by_keyboard(reading):
    marks = {**DRAWN, "questions": [{**KIND, "shapes": SHAPES[:4]}]}
    study, reader = reading(questions=[RECALL, marks], endpoint=ONLY_RECALL)
    for number, rating in enumerate(("10a", "20b", "30a", "40b", "50")):
        reader.keys(f"F{number + 2}", "Ins", "Up", "Return")
        reader.press(rating)
    length = reader.page.sheet.shapes[reader.page.sheet.selected]
    reader.keys("E", "Shift+Left", "Return", "Del", "Ctrl+Z")
    reader.answer("y")
    drawn = marks_of(stored(study)[0]["marks"])
    assert [(each.shape.kind, each.rating, each.answers.get("kind")) for each in drawn] == [
        *(("point", 10, "Mass"), ("circle", 20, "Specks"), ("box", 30, "Mass")),
        *(("outline", 40, "Specks"), ("line", 50, None)),
    ]
    assert len(set(drawn[4].shape.points) & set(length.points)) == 1, "one end has moved"


def listed_keys(reader):
    reader.press("?")
    (sheet,) = [each for each in reader.page.findChildren(QDialog) if each.isVisible()]
    listed = {each.text() for each in sheet.findChildren(QLabel)}
    sheet.close()
    return listed


def test_the_key_sheet_lists_only_the_marks_that_are_asked_for(reading):
    marks = {**DRAWN, "shapes": ["circle", "length"]}
    _, reader = reading(questions=[RECALL, marks], endpoint=ONLY_RECALL)
    listed = listed_keys(reader)
    assert {"Circle", "Length", "Next step", "Ruler"} <= listed
    assert not {"Point", "Box", "Outline", "Cine"} & listed


@pytest.mark.parametrize("steps", [["overview"], ["overview", "quadrants"]])
def test_the_key_sheet_lists_the_way_to_a_lone_images_second_step(reading, steps):
    _, reader = reading(views=VIEWS[:1], reading={"steps": steps})
    assert ("Next step" in listed_keys(reader)) == ("quadrants" in steps)


def test_the_key_sheet_lists_a_stacks_keys_once_it_is_shown(reading):
    _, reader = reading(template="tomosynthesis", cases=1, reading={"steps": ["overview"]})
    reader.answer("350n")
    assert "Cine" in listed_keys(reader)


def test_a_dragged_circle_comes_back_when_its_case_is_reopened(reading):
    marks = {**DRAWN, "shapes": ["circle"], "rated": False}
    study, reader = reading(questions=[RECALL, marks], endpoint=ONLY_RECALL)
    view = reader.page.workstation.views[1]
    QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=view.to_widget(40, 90).toPoint())
    QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=view.to_widget(60, 90).toPoint())
    reader.answer("y")
    (mark,) = marks_of(stored(study)[0]["marks"])
    assert (mark.shape.kind, mark.shape.slot, mark.rating) == ("circle", 1, None)
    reader.press("\b")
    reader.settle()
    assert list(reader.page.workstation.marks.shapes.values()) == [mark.shape]


def test_a_lesion_is_linked_across_the_views_of_its_breast_alone(reading):
    study, reader = reading()
    reader.press("470y")
    for slot, rating in ((0, "30"), (1, "80")):
        click_on(reader, slot)
        reader.press(rating)
    reader.keys("F7")
    assert "another view" in reader.page.panel.alert.text()
    click_on(reader, 3)
    reader.press("55")
    ratings = []
    for _ in range(3):
        reader.keys("F7")
        ratings.append(reader.page.response().answers["marks"][2]["rating"])
    assert ratings == [80, 55, 80]
    reader.answer("85")
    marks = marks_of(stored(study)[0]["marks"])
    assert [(each.rating, each.link) for each in marks] == [(30, 0), (85, 2), (85, 2)]
    reader.press("\b")
    reader.settle()
    assert list(reader.page.workstation.marks.labels.values()) == ["1", "2", "2"]


def test_a_ruler_measures_and_is_no_answer(reading):
    study, reader = reading()
    reader.keys("Ctrl+R", "Ins", "Return", "M")
    (ruler,) = reader.page.workstation.active.pane.findings("ruler")
    assert ruler.label.endswith(" mm") and reader.page.workstation.controls.magnifying
    reader.answer("15n")
    assert "marks" not in stored(study)[0]


def test_a_contradiction_is_queried_once(reading):
    study, reader = reading()
    reader.answer("52n")
    assert "Highly suggestive, but" in reader.page.panel.alert.text() and not stored(study)
    reader.answer("")
    assert stored(study) == [{"birads": "Highly suggestive", "suspicion": 2, "recall": "No"}]


def test_the_second_look_keeps_the_view_and_gives_each_region_its_score(reading):
    regions = [Annotation(Shape.circle(x, 90, 8), score=x / 100) for x in (40, 75)]
    modalities = [{"name": "unaided"}, {"name": "aided", "follows": "unaided", "findings": "table"}]
    aids = [Aid("aided", slot=1, finding=region) for region in regions]
    _, reader = reading(template="ai-aided", modalities=modalities, aids=aids)
    lightbox = reader.page.workstation.lightbox
    reader.press("h+++i")
    before = lightbox.step.name, lightbox.panes[1].look
    assert lightbox.panes[1].camera.zoom > 1 and not lightbox.panes[1].findings("model")
    reader.answer("15n")
    assert (lightbox.step.name, lightbox.panes[1].look) == before
    assert [each.caption for each in lightbox.panes[1].findings("model")] == ["0.4", "0.75"]
    reader.answer("")
    assert lightbox.panes[1].camera.zoom == 1


@pytest.mark.parametrize(
    ("views", "keys", "expected"),
    [(VIEWS, "10\t70y", (10, 70, 70)), (VIEWS[1::2], "70y", (None, 70, 70))],
)
def test_each_breast_that_is_shown_is_rated(views, keys, expected, reading):
    suspicion = {"id": "suspicion", "kind": "number", "text": "Suspicion", "breast": "each"}
    study, reader = reading(views=views, questions=[suspicion, RECALL])
    reader.answer(keys)
    (read,) = collect_results(study).reads
    breasts = [study.protocol().rating(read.answers, side) for side in "RL"]
    assert (*breasts, read.rating) == expected


def test_an_arbiter_is_told_the_clinical_information_and_the_earlier_answers(open_reader, tmp_path):
    study = exam_study(tmp_path / "s", cases=1, clinical={"Age": "61", "History": "<b>lump</b>"})
    mark = {"slot": 1, "x": 40, "y": 90, "rating": 80}
    for name, recall, marks in (("ana", "Yes", [mark]), ("ben", "No", [])):
        with_marks = {
            "birads": "Probably benign",
            "suspicion": 20,
            "recall": recall,
            "marks": marks,
        }
        if name == "ben":
            (told,) = (blind := open_reader(study.path, "ben").start()).page.briefing.lines
            assert told.text() == "Age: 61  ·  History: <b>lump</b>" and told.isVisible()
            blind.window.close()
        read(study, name, response=Response(answers=with_marks))
    add_round(study.path, ["cy"])
    arbiter = open_reader(study.path, "cy").start()
    _, *earlier = (line.text() for line in arbiter.page.briefing.lines)
    (recalled,) = (line for line in earlier if "Recall: Yes" in line)
    assert len(earlier) == 2 and recalled.endswith("Lesions: 1")
    (drawn,) = arbiter.page.workstation.lightbox.panes[1].findings("model")
    assert drawn.caption == f"{recalled.split(':')[0]}: 80" and not arbiter.page.sheet.shapes


def test_after_a_link_the_keys_go_on_to_the_case_and_leave_the_rating(reading):
    _, reader = reading()
    click_on(reader, 1)
    reader.press("80")
    click_on(reader, 3)
    reader.keys("F7")
    reader.press("45y")
    birads, suspicion, _, marks = reader.page.response().answers.values()
    assert (birads, suspicion, [it["rating"] for it in marks]) == ("Suspicious", 5, [80, 80])


def test_undo_takes_back_a_link_and_the_rating_that_came_with_it(reading):
    _, reader = reading()

    def marks():
        return [(it.rating, it.link) for it in marks_of(reader.page.response().answers["marks"])]

    click_on(reader, 1)
    click_on(reader, 3)
    reader.press("55")
    seen = []
    for key in ("F7", "Ctrl+Z", "Ctrl+Z", "Ctrl+Y", "Ctrl+Y", "Del", "Ctrl+Z", "F7", "Ctrl+Z"):
        reader.keys(key)
        seen.append(marks())
    apart, linked = [(None, 0), (55, 0)], [(55, 1), (55, 1)]
    assert seen[:5] == [linked, apart, apart[:1], apart, linked]
    assert seen[5:] == [[(55, 0)], linked, [(55, 0), (55, 0)], linked]


@pytest.mark.parametrize("by_keys", [False, True])
def test_the_rating_of_a_refused_mark_changes_no_other_answer(by_keys, reading):
    _, reader = reading(prior=True, reading={"steps": ["priors"]})
    click_on(reader, 1)
    reader.press("4")
    before, workstation = reader.page.response(), reader.page.workstation
    if by_keys:
        workstation.lightbox.activate(workstation.lightbox.panes[5])
        reader.keys("Ins")
    else:
        click_on(reader, 5)
    reader.press("30")
    assert reader.page.response() == before and not workstation.drawing.draft
    assert "not on a prior" in reader.page.panel.alert.text()
    click_on(reader, 0)
    reader.press("30")
    assert [each["rating"] for each in reader.page.response().answers["marks"]] == [4, 30]


def test_a_number_that_is_too_large_is_named_as_it_is_typed(reading):
    _, reader = reading()
    reader.press("475")
    assert not reader.page.panel.alert.text()
    reader.press("1")
    assert reader.page.panel.alert.text().endswith("a number from 0 to 100.")
    reader.press("\b")
    assert not reader.page.panel.alert.text()
