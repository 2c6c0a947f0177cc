import pytest

from mammoreader.imaging.shapes import Shape
from mammoreader.workstation.keys import DRAFT_COMMANDS, commands_for
from tests.workstation.desk import Desk, picture

TOOL_KEYS = {"point": "F2", "circle": "F3", "box": "F4", "outline": "F5", "line": "F6"}


@pytest.fixture
def desk():
    desk = Desk([picture("L CC"), picture("R CC")])
    desk.lightbox.activate(desk.lightbox.panes[0])
    desk.drawing.offer(list(TOOL_KEYS))
    return desk


def shapes(desk):
    return list(desk.drawing.marks.shapes.values())


@pytest.mark.parametrize(
    ("key", "extent"),
    [
        ("F3", (10, 70, 110, 170)),
        ("F4", (59.5, 119.5, 90.5, 160.5)),
        ("F5", (60, 120, 100, 160)),
        ("F6", (60, 120, 90, 160)),
    ],
)
def test_a_drag_draws_in_stored_pixels(desk, key, extent):
    desk.keys(key)
    desk.stroke((60, 120), (100, 125), (90, 160))
    (shape,) = shapes(desk)
    assert TOOL_KEYS[shape.kind] == key and shape.extent == pytest.approx(extent)


def test_a_shape_is_moved_reshaped_and_removed_and_each_is_undone_in_turn(desk):
    desk.keys("F3")
    history = [[]]
    for stroke in ([(60, 120), (80, 120)], [(60, 120), (70, 150)], [(90, 150), (100, 150)]):
        desk.stroke(*stroke)
        history.append(shapes(desk))
    assert shapes(desk) == [Shape.circle(70, 150, 30)]
    desk.keys("Del")
    for before in reversed(history):
        desk.keys("Ctrl+Z")
        assert shapes(desk) == before
    desk.keys("Ctrl+Y")
    assert shapes(desk) == [Shape.circle(60, 120, 20)]


@pytest.mark.parametrize("tool", TOOL_KEYS)
def test_each_kind_is_drawn_and_edited_with_the_keys_alone(desk, tool):
    desk.keys(f"{TOOL_KEYS[tool]} Ctrl+N Ins Return")
    (first,) = shapes(desk)
    assert (first.kind, first.slot) == (tool, 1)
    desk.keys("E Down Down + Esc")
    assert shapes(desk) == [first]
    desk.keys("E Down Down + Return")
    (moved,) = shapes(desk)
    assert moved.centre[1] > first.centre[1] + 3
    assert tool == "point" or moved.pixel_box[2] > first.pixel_box[2]


def test_a_shape_never_leaves_its_image(desk):
    desk.keys("F4")
    desk.stroke((250, 350), (900, 900))
    desk.stroke((270, 370), (-900, 370))
    assert [shape.pixel_box for shape in shapes(desk)] == [(0, 350, 50, 50)]


def test_a_reader_s_ruler_gives_millimetres_and_is_no_answer(desk):
    desk.keys("Ctrl+R")
    desk.stroke((10, 100), (40, 140))
    assert [each.label for each in desk.lightbox.active.findings("ruler")] == ["5.0 mm"]
    assert not shapes(desk)


def test_locked_marks_cannot_be_changed(desk):
    desk.keys("Ins Return")
    before = shapes(desk)
    desk.drawing.offer(())
    assert desk.lightbox.active.grasp(*before[0].centre) is None
    for key in ("Del", "Ctrl+Z", "E", "Down", "Return"):
        desk.press(key)
    assert shapes(desk) == before


@pytest.mark.parametrize("user", ["viewer", "reader", "review", "truth"])
def test_no_key_has_two_meanings(user):
    for commands in (commands_for(user), DRAFT_COMMANDS):
        keys = [key for command in commands for key in command.keys]
        assert len(keys) == len(set(keys))
