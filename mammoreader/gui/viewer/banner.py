"""Whose images these are: a line that stays above them, and word of any change."""

import html
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox, QLabel, QSizePolicy, QToolBar, QWidget

from mammoreader.collection.patients import Exam, Role
from mammoreader.gui.viewer.patient_rows import PatientRow
from mammoreader.gui.widgets import label
from mammoreader.gui.workstation.monitors import bezel_within

_HEIGHT = 28
_MARGINS = 40
_ANNOUNCE_MS = 2000
_SEVERAL_NAMES = "Her images carry different names"
_ROLES = {Role.PRIOR: "prior", Role.WORK_UP: "work-up"}


class Banner(QToolBar):
    """It wraps and never clips, since part of a name or a number reads as another."""

    exam_chosen = Signal(int)
    """By its place among the patient's exams."""

    def __init__(self, images: QWidget) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setMovable(False)
        self.name = ""
        self.details = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.details.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.details.setMinimumWidth(1)
        self.exams = QComboBox()
        self.exams.setToolTip("The exam to read; her others hang beside it")
        self.exams.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.exams.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.exams.activated.connect(self.exam_chosen)
        # Over the images, which may be on other monitors than the banner.
        self._images, self.news = images, label(role="news")
        self.news.setParent(images)
        self.news.setWordWrap(False)
        self.news.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.news.hide()
        self._announcing = QTimer(self, singleShot=True, interval=_ANNOUNCE_MS)
        self._announcing.timeout.connect(self.announce)
        self.addWidget(self.details)
        self._choice = self.addWidget(self.exams)
        self.show_patient(None, None)

    def show_patient(self, row: PatientRow | None, exam: Exam | None, hidden: bool = False) -> None:
        exams = row.patient.exams if row and row.patient else ()
        self.name = row.title if row and not hidden else ""
        facts = _facts(row, exam, len(exams) == 1) if row and exam and not hidden else []
        if row and row.failure and not hidden:  # In an export, every folder has an IM0001.
            facts.append(f"in {Path(*row.failure.path.parent.parts[-3:])}")
        parts = [f"<b>{html.escape(self.name)}</b>" if self.name else "", *map(_unbroken, facts)]
        if hidden:
            parts.append("Patient details hidden")
        if row and row.has_several_names:
            parts.append(f'<font color="#e8b765">{_unbroken(_SEVERAL_NAMES)}</font>')
        self.details.setText("&nbsp; · &nbsp;".join(filter(None, parts)))
        self.exams.clear()
        for number, each in enumerate(exams):
            date = None if hidden else each.sources[0].date
            words = f"Exam of {date}" if date else f"Exam {len(exams) - number} of {len(exams)}"
            self.exams.addItem(", ".join(filter(None, (words, _ROLES.get(each.role)))))
            if each is exam:
                self.exams.setCurrentIndex(number)
        self._choice.setVisible(len(exams) > 1)
        self._make_room()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._make_room()

    def announce(self, news: str = "") -> None:
        """Light up for a moment, and say why."""
        self.news.setText(news)
        self.news.adjustSize()
        room = bezel_within(self._images) or self._images.width()
        self.news.move(max((room - self.news.width()) // 2, 0), 44)
        self.news.raise_()
        self.news.setVisible(bool(news))
        self._announcing.start() if news else self._announcing.stop()
        self.setProperty("lit", bool(news))
        self.style().polish(self)
        self.update()

    def _make_room(self) -> None:
        """A toolbar does not ask its widgets how tall they are when wrapped."""
        beside = self.exams.sizeHint().width() * self._choice.isVisible()
        self.details.setMinimumHeight(0)
        needed = self.details.heightForWidth(max(self.width() - beside - _MARGINS, 1))
        self.details.setFixedHeight(max(needed, _HEIGHT))


def _facts(row: PatientRow, exam: Exam, with_date: bool) -> list[str]:
    date = exam.sources[0].date
    accession = next(filter(None, (source.accession for source in exam.sources)), "")
    facts = {
        "ID": row.identifier if row.identifier != row.title else "",
        "born": row.birth_date,
        "exam of": date if with_date else "",
        "accession": accession,
    }
    return [f"{word} {fact}" for word, fact in facts.items() if fact]


def _unbroken(text: str) -> str:
    return f"<nobr>{html.escape(text)}</nobr>"
