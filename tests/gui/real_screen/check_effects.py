"""Each command of the reader's table does something, and none changes an answer."""

from mammoreader.gui.reading.window import ReadingWindow
from mammoreader.imaging.annotations import Annotation
from mammoreader.imaging.shapes import Shape
from mammoreader.study.drafts import Aid
from mammoreader.workstation.keys import DRAFT_COMMANDS, commands_for
from tests.gui.reading.test_exams import DRAWN, ONLY_RECALL, RECALL
from tests.gui.real_screen.keyboard import Keyboard, bring_up, wait_until
from tests.study.exams import exam_study

_ZOOMED, _MARKED, _STACKS = ("+",) * 8, ("F2", "Ins", "Return"), ("H",)
BEFORE = {
    **dict.fromkeys(("fit", "reset", "zoom_out"), _ZOOMED),
    **dict.fromkeys(("pan_left", "pan_right", "pan_up", "pan_down"), (*_ZOOMED, "Right", "Left")),
    **dict.fromkeys(("previous_step", "next_frame", "previous_frame"), _STACKS),
    **dict.fromkeys(("cine", "slab", "twin"), _STACKS),
    **dict.fromkeys(("key_edit", "remove", "undo"), _MARKED),
    "redo": [*_MARKED, "Ctrl+Z"],
    "point": ["F3"],
}
"""Keys that give a command something to do."""
ELSEWHERE = {"monitors"}
FINDING = Aid("all", slot=0, finding=Annotation(Shape.circle(120, 90, 8)))


def state(controls):
    box, drawing = controls.lightbox, controls.drawing
    panes = [(pane.look, pane.depth.goal, pane.depth.slab_mm) for pane in box.cells]
    switches = [control.is_on() for control in controls.by_id.values() if control.is_on]
    draft = drawing.draft and (drawing.draft.shape, drawing.draft.handle)
    return list(box.cells), box.active, box.tile, panes, switches, draft, drawing.marks.shapes


def on_a_case(qtbot, path):
    modalities = [{"name": "2D", "tomosynthesis": False}, {"name": "all", "follows": "2D"}]
    study = exam_study(
        path,
        questions=[RECALL, {**DRAWN, "rated": False}],
        endpoint={**ONLY_RECALL, "compare": ["all", "2D"]},
        modalities=modalities,
        aids=[FINDING],
        reading={"steps": ["overview", "stacks"]},
    )
    window = ReadingWindow(study.path, "ana")
    qtbot.addWidget(window)
    return bring_up(window)


def to_the_second_look(keyboard, window):
    for stage, keys in enumerate((["Return"], ["Y", "Return"])):
        keyboard.press(*keys)
        wait_until(lambda: getattr(window.runner.current, "stage", None) == stage, "the case")  # noqa: B023
    return window.case_page.workstation.controls


def test_each_command_changes_the_view_and_no_answer(qtbot, tmp_path):
    keyboard, window = Keyboard("us"), on_a_case(qtbot, tmp_path / "s")
    controls, idle = to_the_second_look(keyboard, window), []
    for command in commands_for("reader"):
        keyboard.press("Esc", "Esc", "Shift+H", "F", *BEFORE.get(command.id, ()))
        wait_until(lambda: not controls.lightbox.feed.loading, "the images")
        before = state(controls)
        keyboard.press(command.keys[0])
        idle += [command.id] * (state(controls) == before)
    assert set(idle) == ELSEWHERE
    assert window.case_page.response().answers["recall"] == "Yes"


def test_each_key_works_on_a_shape_that_is_being_drawn(keyboard, qtbot, tmp_path):
    controls = to_the_second_look(keyboard, on_a_case(qtbot, tmp_path / "s"))
    keyboard.press("F4")
    for key in (key for command in DRAFT_COMMANDS for key in command.keys):
        keyboard.press(*["Ins"] * (controls.drawing.draft is None))
        before = state(controls)
        keyboard.press(key)
        assert state(controls)[:5] == before[:5] and state(controls) != before, key
    assert len(controls.drawing.marks.shapes) == 1
