"""The pages before the first case: who is reading, their experience, and the display check."""

import secrets
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QFormLayout, QHBoxLayout, QLineEdit

from mammoreader.gui.reading.fields import key_button
from mammoreader.gui.reading.text_page import TextPage
from mammoreader.gui.widgets import label
from mammoreader.study.protocol import ReaderProtocol

_ROLES = (
    "Breast radiologist",
    "General radiologist",
    "Resident or fellow",
    "Radiographer",
    "Other",
)
# Grey levels of background and digit, at the dark, middle and bright end: about 4% contrast.
_PATCHES = ((8, 18), (120, 130), (232, 242))


class WelcomePage(TextPage):
    def __init__(
        self,
        script: ReaderProtocol,
        readers: Sequence[str],
        place: str,
        start: Callable[[str], None],
    ) -> None:
        super().__init__(script.title, script.instructions)
        self.body.addWidget(label(_keys_text(script), "muted"))
        self.reader = QComboBox()
        self.reader.addItems(list(readers))
        if len(readers) == 1:
            self.body.addWidget(label(f"You are reading as {readers[0]}. {place}", "heading"))
        else:
            self.reader.setPlaceholderText("Choose your name")
            self.reader.setCurrentIndex(-1)
            self.body.addWidget(self.reader)
        self._start = start
        self.add_action("That is me: start", self._confirm)
        self.add_action("Not me: close", lambda: self.window().close())

    def take_focus(self) -> None:
        (self.reader if self.reader.count() > 1 else self).setFocus()

    def _confirm(self) -> None:
        if self.reader.currentIndex() < 0:
            self.alert.setText("Choose your name first.")
        else:
            self._start(self.reader.currentText())


class ExperiencePage(TextPage):
    def __init__(self, done: Callable[[dict[str, Any]], None]) -> None:
        super().__init__("Your experience", "Asked once, for the study's report. All are optional.")
        self.role = QComboBox()
        self.role.addItems(["Not given", *_ROLES])
        self.years = _optional_number("[0-9]{1,2}([.,][0-9]*)?")  # or 2.5 would be taken as 25
        self.volume = _optional_number("[0-9]{1,5}")
        form = QFormLayout()
        form.addRow("Role", self.role)
        form.addRow("Years reading mammograms", self.years)
        form.addRow("Mammograms read a year", self.volume)
        self.body.addLayout(form)
        self.add_action("Go on", lambda: done(self._given()))

    def take_focus(self) -> None:
        self.role.setFocus()

    def _given(self) -> dict[str, Any]:
        numbers = {"years": self.years, "mammograms_a_year": self.volume}
        given: dict[str, Any] = {
            key: int(float(box.text().replace(",", ".")))
            for key, box in numbers.items()
            if box.text()
        }
        return given | ({"role": self.role.currentText()} if self.role.currentIndex() else {})


class DisplayCheckPage(TextPage):
    def __init__(self, required: bool, done: Callable[[dict[str, Any]], None]) -> None:
        text = "Each square holds one faint digit. Type the three digits from left to right."
        super().__init__("Display check", text)
        self._required, self._done, self._attempts = required, done, 0
        self.digits = ""
        self._patches = [label() for _ in _PATCHES]
        row = QHBoxLayout()
        for patch, (background, digit) in zip(self._patches, _PATCHES, strict=True):
            patch.setFixedHeight(190)
            patch.setAlignment(Qt.AlignmentFlag.AlignCenter)
            patch.setStyleSheet(
                f"background: rgb{(background,) * 3}; color: rgb{(digit,) * 3};"
                "font-size: 96px; font-weight: 600"
            )
            row.addWidget(patch)
        self.entry = QLineEdit()
        self.entry.setMaxLength(len(_PATCHES))
        skip = "" if required else ", or nothing to skip the check (which is recorded)"
        self.entry.setPlaceholderText(f"Three digits{skip}")
        self.body.addLayout(row)
        self.body.addWidget(self.entry)
        self.body.addLayout(self._keypad())
        self.add_action("Go on", self._check)
        self._new_digits()

    def take_focus(self) -> None:
        self.entry.setFocus()

    def _keypad(self) -> QHBoxLayout:
        keypad = QHBoxLayout()
        for digit in "0123456789":
            key = key_button("", digit, partial(self.entry.insert, digit), "quiet")
            key.setMinimumWidth(1)
            keypad.addWidget(key)
        return keypad

    def _new_digits(self) -> None:
        self.digits = "".join(secrets.choice("23456789") for _ in _PATCHES)
        self.entry.clear()
        for patch, digit in zip(self._patches, self.digits, strict=True):
            patch.setText(digit)

    def _check(self) -> None:
        typed = self.entry.text().strip()
        self._attempts += bool(typed)
        if typed == self.digits:
            self._done({"result": "passed", "attempts": self._attempts})
        elif not typed and not self._required:
            self._done(
                {"result": "failed" if self._attempts else "skipped", "attempts": self._attempts}
            )
        else:
            self.alert.setText(
                "Those are not the digits. Dim the room, clean the screen or raise its brightness, "
                "then try these new ones."
            )
            self._new_digits()


def _optional_number(pattern: str) -> QLineEdit:
    box = QLineEdit(placeholderText="Not given")
    box.setValidator(QRegularExpressionValidator(f"({pattern})?", box))
    return box


def _keys_text(script: ReaderProtocol) -> str:
    parts = ["Each button shows its key", "Enter records and goes on", "P pauses"]
    if script.reading.go_back != "no":
        parts.insert(2, "Backspace reopens the last case")
    text = "; ".join(parts) + ". Every answer is saved at once, so you can stop at any time."
    if limit := script.reading.time_limit_s:
        text += f" Each case is shown for at most {limit:g} seconds."
    return text
