"""The commands that the viewer adds to the workstation's."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from mammoreader.workstation.controls import Control
from mammoreader.workstation.keys import Command

if TYPE_CHECKING:
    from mammoreader.gui.viewer.window import ViewerWindow

PANEL_KEYS = {"Calcification": "B", "Classifier": "C", "Histogram": "G"}
PANEL_TITLES = {"Calcification": "Arterial calcification"}


def viewer_commands(window: "ViewerWindow") -> list[tuple[Command, Control]]:
    flow = window.flow
    switches = {"identity": lambda: flow.hides_details}
    table: dict[str, Sequence[tuple[str, str, str, Callable[[], object]]]] = {
        "File": (
            ("open_files", "Open files…", "Ctrl+O", window.choose_files),
            ("open_folder", "Open folder…", "Ctrl+Shift+O", window.choose_folder),
            ("open_pacs", "Open from a PACS…", "Ctrl+Shift+P", window.choose_from_pacs),
            ("open_overlay", "Open a mask or heat map…", "Ctrl+M", window.choose_overlay),
            ("save_view", "Save the view as PNG…", "Ctrl+S", window.choose_picture_name),
            ("close", "Close", "Ctrl+W", window.close),
        ),
        "Patients": (
            ("next_patient", "Next patient", "PgDown", partial(flow.step_patient, 1)),
            ("previous_patient", "Previous patient", "PgUp", partial(flow.step_patient, -1)),
            ("find_patient", "Find a patient", "Ctrl+F", window.find_patient),
            ("patients", "Patient list", "A", window.toggle_exam_list),
            ("identity", "Hide patient details", "W", flow.toggle_details),
        ),
        "Hanging": (("edit_steps", "Your hanging steps…", "Ctrl+E", flow.edit_steps),),
        "Tools": (
            ("spacing", "Set the pixel spacing…", "Shift+R", window.ask_spacing),
            ("escape", "Put the tool down", "Esc", window.escape),
        ),
        "Window": (
            *(
                (name, PANEL_TITLES.get(name, name), key, partial(window.open_panel, name))
                for name, key in PANEL_KEYS.items()
            ),
            ("full_screen", "Full screen", "F11", window.toggle_full_screen),
            ("shortcuts", "Shortcuts", "? F1", window.show_shortcuts),
        ),
    }
    return [
        (
            Command(identity, name, section, tuple(keys.split())),
            Control(run, is_on=switches.get(identity)),
        )
        for section, rows in table.items()
        for identity, name, keys, run in rows
    ]
