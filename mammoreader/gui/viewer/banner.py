"""Whose images these are: a line that stays above them."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QHBoxLayout, QLabel

from mammoreader.collection.patients import Exam, Role
from mammoreader.gui.viewer.patient_rows import Row
from mammoreader.gui.widgets import label

_HEIGHT = 36
_ANNOUNCE_MS = 2500
_SEVERAL_NAMES = "Her images carry different names"
_ROLES = {Role.PRIOR: "prior", Role.WORK_UP: "work-up"}


class Banner(QFrame):
    exam_chosen = Signal(int)
    """By its place among the patient's exams."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setFixedHeight(_HEIGHT)
        self.name, self.details, self.news = _line("heading"), _line(""), _line("heading")
        self.caution = _line("alert")
        self.exams = QComboBox()
        self.exams.setToolTip("The exam to read; her others hang beside it")
        self.exams.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.exams.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.exams.activated.connect(self.exam_chosen)
        self._announcing = QTimer(self, singleShot=True, interval=_ANNOUNCE_MS)
        self._announcing.timeout.connect(self.announce)
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 0, 12, 0)
        row.setSpacing(16)
        for widget in (self.name, self.details, self.exams, self.caution):
            row.addWidget(widget)
        row.addStretch()
        row.addWidget(self.news)
        self.show_patient(None, None)

    def show_patient(self, row: Row | None, exam: Exam | None, hidden: bool = False) -> None:
        exams = row.patient.exams if row and row.patient else ()
        self.name.setText("Patient details hidden" if hidden else row.title if row else "")
        facts = _facts(row, exam, len(exams) == 1) if row and exam and not hidden else []
        self.details.setText("  ·  ".join(facts))
        self.caution.setText(_SEVERAL_NAMES if row and row.has_several_names else "")
        self.exams.clear()
        for number, each in enumerate(exams):
            date = None if hidden else each.sources[0].date
            words = f"Exam of {date}" if date else f"Exam {len(exams) - number} of {len(exams)}"
            self.exams.addItem(", ".join(filter(None, (words, _ROLES.get(each.role)))))
            if each is exam:
                self.exams.setCurrentIndex(number)
        self.exams.setVisible(len(exams) > 1)

    def announce(self, news: str = "") -> None:
        """Light up for a moment, with these words."""
        self.news.setText(news)
        self._announcing.start() if news else self._announcing.stop()
        self.setProperty("lit", bool(news))
        self.style().polish(self)
        self.update()


def _facts(row: Row, exam: Exam, with_date: bool) -> list[str]:
    date = exam.sources[0].date
    accession = next(filter(None, (source.accession for source in exam.sources)), "")
    facts = {
        "ID": row.identifier if row.identifier != row.title else "",
        "born": row.birth_date,
        "accession": accession,
        "exam of": date if with_date else "",
    }
    return [f"{word} {fact}" for word, fact in facts.items() if fact]


def _line(role: str) -> QLabel:
    line = label(role=role)
    line.setWordWrap(False)
    line.setMinimumWidth(1)  # A long name must not widen the window.
    return line
