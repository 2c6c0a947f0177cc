"""Everything the viewer can be told to do: its menus, toolbar, keys and sheet of shortcuts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QLabel, QToolBar, QWidget

from mammoreader.gui.widgets import label

if TYPE_CHECKING:
    from mammoreader.gui.viewer.window import ViewerWindow

_PAN_STEP = 120
_MOUSE = (
    ("Pan", "Drag"),
    ("Window and level", "Right drag, or Shift+drag"),
    ("Zoom, or tomosynthesis frames", "Wheel"),
    ("Zoom", "Ctrl+wheel, or pinch"),
    ("One view, or all", "Double click"),
)
_TOOLBAR = (
    ("Open folder…",),
    ("Fit", "True size", "1:1", "Quadrants"),
    ("Magnifier", "Ruler", "Invert"),
    ("Calcification", "Classifier"),
)


@dataclass(frozen=True)
class Command:
    name: str
    keys: tuple[str, ...]
    run: Callable[..., Any]
    checked: bool | None = None
    """The first state of a switch, whose `run` is given the new state. None for other commands."""


def _commands(window: "ViewerWindow") -> dict[str, list[Command]]:
    stage = window.stage
    return {
        "File": [
            Command("Open files…", ("Ctrl+O",), window.choose_files),
            Command("Open folder…", ("Ctrl+Shift+O",), window.choose_folder),
            Command("Open a mask or heat map…", ("Ctrl+M",), window.choose_overlay),
            Command("Save the view as PNG…", ("Ctrl+S",), window.choose_picture_name),
            Command("Close", ("Ctrl+W",), window.close),
        ],
        "Go": [
            Command("Next page", ("Right", "Space"), partial(window.step_page, 1)),
            Command("Previous page", ("Left",), partial(window.step_page, -1)),
            Command("Next exam", ("PgDown",), partial(window.exams.step, 1)),
            Command("Previous exam", ("PgUp",), partial(window.exams.step, -1)),
            Command("Next frame", ("Down",), partial(stage.step_frame, 1)),
            Command("Previous frame", ("Up",), partial(stage.step_frame, -1)),
            Command("Next view", ("N",), stage.step_active),
            Command("One view, or all", ("S",), stage.toggle_solo),
        ],
        "Size": [
            Command("Fit", ("F",), stage.fit),
            Command("True size", ("T",), window.show_true_size),
            Command("1:1", ("1",), stage.actual_pixels),
            Command("Quadrants", ("Q",), partial(stage.step_tile, 1)),
            Command("Previous quadrant", ("Shift+Q",), partial(stage.step_tile, -1)),
            Command("Zoom in", ("+", "="), partial(stage.zoom_by, 1.5)),
            Command("Zoom out", ("-",), partial(stage.zoom_by, 1 / 1.5)),
            Command("Pan left", ("Shift+Left",), partial(stage.pan_by, _PAN_STEP, 0)),
            Command("Pan right", ("Shift+Right",), partial(stage.pan_by, -_PAN_STEP, 0)),
            Command("Pan up", ("Shift+Up",), partial(stage.pan_by, 0, _PAN_STEP)),
            Command("Pan down", ("Shift+Down",), partial(stage.pan_by, 0, -_PAN_STEP)),
        ],
        "Image": [
            Command("Next preset", ("P",), window.step_preset),
            Command("Brighter", ("Ctrl+Up",), partial(stage.adjust_window, 0, -0.05)),
            Command("Darker", ("Ctrl+Down",), partial(stage.adjust_window, 0, 0.05)),
            Command("More contrast", ("Ctrl+Left",), partial(stage.adjust_window, -0.15, 0)),
            Command("Less contrast", ("Ctrl+Right",), partial(stage.adjust_window, 0.15, 0)),
            Command("Invert", ("I",), stage.toggle_invert),
            Command("Flip", ("X",), stage.flip),
            Command("Turn", ("Shift+X",), stage.turn),
            Command("Reset", ("0",), stage.reset_view),
            Command("Link views", ("L",), partial(setattr, stage, "linked"), checked=True),
        ],
        "Tools": [
            Command("Magnifier", ("M",), stage.set_magnifier, checked=False),
            Command("Ruler", ("R",), window.use_ruler, checked=False),
            Command("Remove rulers", ("Del",), stage.clear_rulers),
            Command("Set the pixel spacing…", ("Shift+R",), window.ask_spacing),
            Command("Put the tool down", ("Esc",), window.escape),
            Command("Calcification", ("B",), partial(window.open_panel, "Calcification")),
            Command("Classifier", ("C",), partial(window.open_panel, "Classifier")),
            Command("Histogram", ("G",), partial(window.open_panel, "Histogram")),
        ],
        "Show": [
            Command("Overlays", ("O",), stage.set_findings_visible, checked=True),
            Command("Text", ("H",), stage.set_text_visible, checked=True),
            Command("Exam list", ("A",), window.toggle_exam_list),
            Command("Full screen", ("F11",), window.toggle_full_screen),
            Command("Shortcuts", ("?", "F1"), window.show_shortcuts),
        ],
    }


def install(window: "ViewerWindow", toolbar: QToolBar) -> dict[str, QAction]:
    """Build the menus and the toolbar, and return the actions by name."""
    actions = {}
    for heading, commands in _commands(window).items():
        menu = window.menuBar().addMenu(heading)
        for command in commands:
            action = actions[command.name] = _action(command, window)
            menu.addAction(action)
            if command.keys[0] in ("Up", "Down"):  # Lists in the panels need these two.
                action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
                window.stage.addAction(action)
            else:
                window.addAction(action)  # So that it works while full screen hides the menus.
    for group in _TOOLBAR:
        toolbar.addActions([actions[name] for name in group])
        toolbar.addSeparator()
    return actions


def shortcut_sheet(window: "ViewerWindow") -> QDialog:
    sheet = QDialog(window)
    sheet.setWindowTitle("Shortcuts")
    sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    grid = QGridLayout(sheet)
    grid.setContentsMargins(24, 12, 24, 20)
    grid.setHorizontalSpacing(22)
    grid.setVerticalSpacing(3)
    sections = dict(_sections(window))
    columns = (("Mouse", "Go", "File"), ("Size", "Show"), ("Image", "Tools"))
    for column, headings in enumerate(columns):
        row = 0
        for heading in headings:
            grid.addWidget(_cell(heading, "heading"), row + 1, 2 * column)
            row += 2
            for name, keys in sections[heading]:
                grid.addWidget(_cell(name), row, 2 * column)
                grid.addWidget(_cell(keys, "muted"), row, 2 * column + 1)
                row += 1
    return sheet


def _sections(window: "ViewerWindow") -> Iterator[tuple[str, list[tuple[str, str]]]]:
    yield "Mouse", list(_MOUSE)
    for heading, commands in _commands(window).items():
        yield heading, [(each.name.rstrip("…"), _spelled(each.keys)) for each in commands]


def _spelled(keys: tuple[str, ...]) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    return " or ".join(QKeySequence(key).toString(native) for key in keys)


def _cell(text: str, role: str = "") -> QLabel:
    cell = label(text, role)
    cell.setWordWrap(False)
    return cell


def _action(command: Command, parent: QWidget) -> QAction:
    action = QAction(command.name, parent)
    action.setShortcuts([QKeySequence(key) for key in command.keys])
    action.setToolTip(f"{command.name.rstrip('…')} ({_spelled(command.keys)})")
    if command.checked is None:
        action.triggered.connect(lambda: command.run())
    else:
        action.setCheckable(True)
        action.setChecked(command.checked)
        action.triggered.connect(lambda: command.run(action.isChecked()))
    return action
