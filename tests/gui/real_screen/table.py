"""Checks that are driven by the table of commands, which also makes the sheet of shortcuts."""

import pytest

from mammoreader.workstation.controls import Control


def require_every_key_to_reach_its_command(keyboard, controls, but=()):
    pairs = [(key, each.id) for each in controls.commands for key in each.keys if key not in but]
    reached = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(controls, "by_id", dict.fromkeys(controls.by_id, Control(lambda: None)))
        patch.setattr(controls, "run", reached.append)
        keyboard.press(*(key for key, _ in pairs))
    assert list(zip((key for key, _ in pairs), reached, strict=False)) == pairs
