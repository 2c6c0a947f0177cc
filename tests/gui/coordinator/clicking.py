"""Using the coordinator's windows as a person would, and the folders they are given."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from mammoreader.gui.coordinator.dialogs import Prompt
from tests.imaging.planting import phantoms
from tests.picture_files import imwrite

PATIENCE = 400_000  # Building 80 cases has taken over two minutes on a busy machine.


def write_images(folder, pictures):
    folder.mkdir(parents=True)
    for index, picture in enumerate(pictures):
        imwrite(folder / f"{index:03}.png", np.rint(picture * 255).astype(np.uint8))
    return folder


def case_folder(folder):
    write_images(folder / "normal", phantoms(2, 256, 100))
    write_images(folder / "malignant", phantoms(2, 256, 200))
    return folder


def press(qtbot, window, words):
    (target,) = [
        each
        for each in window.findChildren(QPushButton)
        if each.isVisible() and each.text().startswith(words)
    ]
    assert target.isEnabled(), words
    qtbot.mouseClick(target, Qt.MouseButton.LeftButton)


def answer_prompt(qtbot, window, *words):
    (prompt,) = [each for each in window.findChildren(Prompt) if each.isVisible()]
    assert prompt.confirm.isEnabled() == (not words)
    for line, typed in zip(prompt.lines, words, strict=True):
        qtbot.keyClicks(line, typed)
    qtbot.mouseClick(prompt.confirm, Qt.MouseButton.LeftButton)


def wait_for(qtbot, condition):
    qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)
