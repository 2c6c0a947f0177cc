"""The commands that the viewer adds to the workstation's."""

from mammoreader.workstation.keys import Command

PANEL_KEYS = {"Calcification": "B", "Classifier": "C", "Histogram": "G"}
PANEL_TITLES = {"Calcification": "Arterial calcification"}

VIEWER_COMMANDS = (
    Command("open_files", "Open files…", "File", ("Ctrl+O",)),
    Command("open_folder", "Open folder…", "File", ("Ctrl+Shift+O",)),
    Command("open_pacs", "Open from a PACS…", "File", ("Ctrl+Shift+P",)),
    Command("open_overlay", "Open a mask or heat map…", "File", ("Ctrl+M",)),
    Command("save_view", "Save the view as PNG…", "File", ("Ctrl+S",)),
    Command("close", "Close", "File", ("Ctrl+W",)),
    Command("next_patient", "Next patient", "Patients", ("PgDown",)),
    Command("previous_patient", "Previous patient", "Patients", ("PgUp",)),
    Command("find_patient", "Find a patient", "Patients", ("Ctrl+F",)),
    Command("patients", "Patient list", "Patients", ("A",)),
    Command("identity", "Hide patient details", "Patients", ("W",)),
    Command("edit_steps", "Your hanging steps…", "Hanging", ("Ctrl+E",)),
    Command("spacing", "Set the pixel spacing…", "Tools", ("Shift+R",)),
    Command("escape", "Put the tool down", "Tools", ("Esc",)),
    *(
        Command(name, PANEL_TITLES.get(name, name), "Window", (key,))
        for name, key in PANEL_KEYS.items()
    ),
    Command("full_screen", "Full screen", "Window", ("F11",)),
    Command("shortcuts", "Shortcuts", "Help", ("?",)),
    Command("help", "Help", "Help", ("F1",)),
)
