"""The pages before the first case: who is reading, their experience, and the display check."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QComboBox, QFormLayout, QHBoxLayout

from mammoreader.gui.reading.fields import DigitsBox, key_button
from mammoreader.gui.reading.instructions import instructions_label
from mammoreader.gui.reading.text_page import TextPage
from mammoreader.gui.widgets import label
from mammoreader.study.interludes import CheckDisplay
from mammoreader.study.notes import Experience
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
        trial: bool = False,
        pictures: Mapping[str, bytes] = {},
    ) -> None:
        super().__init__(script.title, instructions_label(script.instructions, pictures))
        self.body.addWidget(label(_keys_text(script, trial), "muted"))
        self.reader = QComboBox()
        self.reader.addItems(list(readers))
        if len(readers) == 1:
            self.foot.addWidget(label(f"You are reading as {readers[0]}. {place}", "heading"))
        else:
            self.reader.setPlaceholderText("Choose your name")
            self.reader.setCurrentIndex(-1)
            self.foot.addWidget(self.reader)
        self._start = start
        self.add_action("That is me: start", self._confirm)
        self.add_action("Not me: close", self.close_window)

    def take_focus(self) -> None:
        (self.reader if self.reader.count() > 1 else self).setFocus()

    def _confirm(self) -> None:
        if self.reader.currentIndex() < 0:
            self.alert.setText("Choose your name first.")
        else:
            self._start(self.reader.currentText())


class ExperiencePage(TextPage):
    def __init__(self, done: Callable[[Experience], None]) -> None:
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

    def _given(self) -> Experience:
        years, volume = (
            int(float(box.text().replace(",", "."))) if box.text() else None
            for box in (self.years, self.volume)
        )
        return Experience(
            years, volume, self.role.currentText() if self.role.currentIndex() else ""
        )


class DisplayCheckPage(TextPage):
    def __init__(self, check: CheckDisplay, done: Callable[[str], None]) -> None:
        text = "Each square holds one faint digit. Type the three digits from left to right."
        super().__init__("Display check", text)
        self.digits = check.digits
        row = QHBoxLayout()
        for digit, (background, ink) in zip(check.digits, _PATCHES, strict=True):
            patch = label(digit)
            patch.setFixedHeight(190)
            patch.setAlignment(Qt.AlignmentFlag.AlignCenter)
            patch.setStyleSheet(
                f"background: rgb{(background,) * 3}; color: rgb{(ink,) * 3};"
                "font-size: 96px; font-weight: 600"
            )
            row.addWidget(patch)
        skip = "" if check.required else ", or nothing to skip the check (which is recorded)"
        self.entry = DigitsBox(f"Three digits{skip}")
        self.entry.setMaxLength(len(_PATCHES))
        self.body.addLayout(row)
        self.body.addWidget(self.entry)
        self.body.addLayout(self._keypad())
        self.add_action("Go on", partial(self._go_on, check, done))
        if check.attempts:
            self.alert.setText(
                "Those are not the digits. Dim the room, clean the screen or raise its brightness, "
                "then try these new ones."
            )

    def take_focus(self) -> None:
        self.entry.setFocus()

    def _go_on(self, check: CheckDisplay, done: Callable[[str], None]) -> None:
        if check.required and not self.entry.text():
            self.alert.setText("This study needs the check. Type the three digits.")
        else:
            done(self.entry.text())

    def _keypad(self) -> QHBoxLayout:
        keypad = QHBoxLayout()
        for digit in "0123456789":
            key = key_button("", digit, partial(self.entry.insert, digit), "quiet")
            key.setMinimumWidth(1)
            keypad.addWidget(key)
        return keypad


def _optional_number(pattern: str) -> DigitsBox:
    box = DigitsBox("Not given")
    box.setValidator(QRegularExpressionValidator(f"({pattern})?", box))
    return box


def _keys_text(script: ReaderProtocol, trial: bool) -> str:
    parts = [
        "Each button shows its key",
        "Enter records and goes on",
        "P pauses",
        "? lists all keys",
        "F1 opens Help",
    ]
    if script.reading.go_back != "no":
        parts.insert(2, "Backspace reopens the last case")
    text = "; ".join(parts) + "."
    if not trial:
        text += " Every answer is saved at once, so you can stop at any time."
    if limit := script.reading.time_limit_s:
        text += f" Each case is shown for at most {limit:g} seconds."
    return text
