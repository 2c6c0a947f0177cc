"""The list of cases under review, with its filters."""

from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QListWidget, QVBoxLayout, QWidget

from mammoreader.gui.coordinator.dialogs import threshold_line, typed_threshold
from mammoreader.gui.widgets import button, label
from mammoreader.phrases import counted
from mammoreader.study.review import FILTERS, ReviewedCase, StudyReview
from mammoreader.study.thresholds import needs_threshold

_NEED_ANSWERS = ("missed", "false-alarm", "disputed", "changed")


class Selection(NamedTuple):
    only: str = ""
    reader: str = ""
    modality: str = ""
    subgroup: tuple[str, frozenset[int]] | None = None
    """Its name, and its cases."""
    number: int | None = None
    """The case to show first."""


class ReviewList(QWidget):
    chosen = Signal()

    def __init__(self, review: StudyReview) -> None:
        super().__init__()
        self._review = review
        self._cases: list[ReviewedCase] = []
        self._subgroup: tuple[str, frozenset[int]] | None = None
        modalities = [each.name for each in review.protocol.modalities]
        self.only = _choice("All cases", _filters(review))
        self.reader = _choice("All readers", {name: name for name in review.readers})
        self.modality = _choice("All modalities", {name: name for name in modalities})
        self.threshold = threshold_line("Positive from rating, such as 50")
        self.threshold.editingFinished.connect(lambda: self.choose(self.selection))
        self.within = button("", self._leave_subgroup, "quiet")
        self.within.setToolTip("Show every subgroup again")
        self.rows, self.count = QListWidget(), label("", "muted")
        self.rows.setUniformItemSizes(True)
        self.rows.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rows.currentRowChanged.connect(lambda _: self.chosen.emit())
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        for box in (self.only, self.reader, self.modality):
            column.addWidget(box)
            box.activated.connect(self._follow_filters)
        for widget in (self.threshold, self.within, self.rows, self.count):
            column.addWidget(widget)
        self.threshold.setVisible(review.answers and needs_threshold(review.protocol))
        self.reader.setVisible(review.answers)
        self.modality.setVisible(len(modalities) > 1)
        self.setFixedWidth(220)
        self.setFocusProxy(self.rows)

    @property
    def case(self) -> ReviewedCase | None:
        """With only the reads that the filters leave."""
        row = self.rows.currentRow()
        return self._cases[row] if row >= 0 else None

    @property
    def numbers(self) -> list[int]:
        return [case.number for case in self._cases]

    @property
    def selection(self) -> Selection:
        only, reader, modality = (
            it.currentData() for it in (self.only, self.reader, self.modality)
        )
        number = self.case.number if self.case else None
        return Selection(only, reader, modality, self._subgroup, number)

    def choose(self, selection: Selection, review: StudyReview | None = None) -> None:
        """Where its case has left the list, as a mended one may, the next takes its place."""
        self._review, self._subgroup = review or self._review, selection.subgroup
        for box, value in zip((self.only, self.reader, self.modality), selection, strict=False):
            box.setCurrentIndex(max(box.findData(value), 0))
        decided = self._review.decided_at(typed_threshold(self.threshold))
        cases = decided.select(*self.selection[:3])
        name, members = self._subgroup or ("", None)
        self.rows.blockSignals(True)
        self.rows.clear()
        self._cases = [case for case in cases if members is None or case.number in members]
        self.rows.addItems(list(map(_row, self._cases)))
        before = sum(number < (selection.number or 0) for number in self.numbers)
        self.rows.setCurrentRow(min(before, len(self._cases) - 1))
        self.rows.blockSignals(False)
        self.within.setText(f"{name}  ✕".replace("&", "&&"))
        self.within.setVisible(bool(name))
        self.count.setText(f"{len(self._cases):,} of {counted(len(self._review.cases), 'case')}")
        self.chosen.emit()

    def _follow_filters(self) -> None:
        self.choose(self.selection._replace(number=None))
        self.rows.setFocus()

    def _leave_subgroup(self) -> None:
        self.choose(self.selection._replace(subgroup=None))


def _filters(review: StudyReview) -> dict[str, str]:
    protocol, design = review.protocol, review.protocol.study_design
    offered = dict(FILTERS)
    if design.has_arms:
        del offered["no-lesion"], offered["corrected"]
        offered["negative"], offered["positive"] = map(str.capitalize, design.class_names)
    if all(each.findings == "none" for each in protocol.modalities):
        del offered["changed"]
    return {key: it for key, it in offered.items() if review.answers or key not in _NEED_ANSWERS}


def _choice(everything: str, options: Mapping[str, str]) -> QComboBox:
    box = QComboBox()
    for value, words in {"": everything, **options}.items():
        box.addItem(words, value)
    return box


def _row(case: ReviewedCase) -> str:
    missed, alarms = (len(case.readers_who(each)) for each in ("missed", "false-alarm"))
    wrong = f"missed by {missed}" if missed else counted(alarms, "alarm") * bool(alarms)
    return "  ·  ".join(filter(None, (str(case.number), case.truth_word, wrong)))
