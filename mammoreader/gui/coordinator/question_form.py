"""The rows that ask what an endpoint measures and would show: in the wizard and under Results."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QVBoxLayout, QWidget

from mammoreader.gui.coordinator import editors
from mammoreader.gui.coordinator.editors import Choice, Editor, number
from mammoreader.gui.coordinator.settings_form import Applies, FormValues, SettingsForm, always
from mammoreader.gui.widgets import button
from mammoreader.study.measures import MODEL, NEED_A_PLACE, TAKES, can_fit, can_permute

_MEASURES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "Area under the ROC curve",
    "partial_auc": "Partial area under the ROC curve",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "wafroc": "wAFROC (rated marks)",
    "wafroc1": "wAFROC1 (rated marks)",
    "afroc": "AFROC (rated marks)",
    "afroc1": "AFROC1 (rated marks)",
    "lesion_sensitivity": "Share of lesions marked",
    "false_marks": "False marks on a negative case",
    "lroc": "Area under the LROC curve",
    "pcl": "Share correctly localised",
    "reading_time": "Reading time",
    "mean": "Mean rating",
    "agreement": "Agreement between readers",
}
_HYPOTHESES = {
    "difference": "A difference (two-sided)",
    "superiority": "Superiority",
    "non-inferiority": "Non-inferiority",
    "equivalence": "Equivalence",
}
_FITS = {"empirical": "Empirical", "binormal": "Binormal", "proproc": "Proper binormal"}
_TESTS = {
    "permutation": "Permutation (these readers)",
    "obuchowski-rockette": "Obuchowski-Rockette",
}
_FURTHER = {"also": "Add a co-primary endpoint", "then": "Add an endpoint to test next"}
_FAR = 1e6


class QuestionForm(SettingsForm):
    """Edits `settings["endpoint"]`. Before loading, `offer` names what can be compared."""

    def __init__(self) -> None:
        super().__init__()
        self._compared = _Compared()
        self._names: Sequence[str] = ()
        self._further: list[_Further] = []
        self.inherits_comparison = False
        self.edited.connect(self._tidy)

    def add_question(self) -> None:
        self.add("endpoint.measure", "Measure", editors.choice(_MEASURES))
        for key, measures in TAKES.items():
            editor, applies = optional(0, 0.999, 3, "Not set"), partial(_has_measure, measures)
            self.add(f"endpoint.{key}", f"At {key}", editor, applies)
        self.add("endpoint.fit", "Curve", editors.choice(_FITS), _fits)
        self.add("endpoint.compare", "Compare", self._compared.editor(), lambda _: self._names[1:])
        self.add(
            "endpoint.null", "Against", optional(-_FAR, _FAR, 3, "Chance, if any"), self._is_single
        )
        self.add("endpoint.hypothesis", "Hypothesis", editors.choice(_HYPOTHESES))
        self.add("endpoint.margin", "Margin", optional(0, _FAR, 3, "Not set"), _needs_margin)

    def add_test(self) -> None:
        def applies(settings: FormValues) -> bool:
            asked = settings["endpoint"]
            against = 0.5 if asked.get("null") is None else asked["null"]
            return self._is_single(settings) and can_permute(asked["measure"], against)

        self.add("endpoint.test", "Test", editors.choice(_TESTS), applies)
        self.add("endpoint.alpha", "Alpha", number(0.0001, 0.4999, 4))
        for key, words in _FURTHER.items():
            self._further.append(box := _Further(words))
            self.add(f"endpoint.{key}", "", Editor(box, box.value, box.fill, box.edited))

    def add_screening(self, applies: Applies = always, has_model: Applies = always) -> None:
        def triages(settings: FormValues) -> bool:
            return bool(has_model(settings) and settings["endpoint"]["double_reading"])

        self.add_heading("Beside the tests", applies)
        self.add("endpoint.prevalence", "Prevalence", optional(0, 0.9999, 4, "Not set"), applies)
        self.add("endpoint.double_reading", "", editors.switch("Simulate double reading"), applies)
        threshold = optional(-_FAR, _FAR, 3, "Not set")
        self.add("endpoint.model_threshold", "Model recalls from", threshold, has_model)
        self.add("endpoint.triage", "Triage clears", number(0.01, 0.99, 2), triages)
        years = optional(0, 80, 0, "Their median")
        self.add("endpoint.experience_years", "Years that split readers", years, applies)

    def offer(self, names: Sequence[str], may_be_single: bool) -> None:
        self._names = names
        for box in self._compared.boxes:
            box.offer(({"": "–"} if may_be_single else {}) | {name: name for name in names})
        for further in self._further:
            further.names = names

    def _is_single(self, settings: FormValues) -> bool:
        return not (settings["endpoint"].get("compare") or self.inherits_comparison)

    def _tidy(self, key: str) -> None:
        """A hidden row must not keep a value that the new measure refuses."""
        asked, place = self.settings["endpoint"], key.removeprefix("endpoint.")
        before = dict(asked)
        for name, measures in TAKES.items():
            displaced = place in TAKES and place != name and asked.get(place)
            if asked["measure"] not in measures or displaced:
                asked.pop(name, None)
        if place == "measure" and asked["measure"] in NEED_A_PLACE and not _has_place(asked):
            asked["specificity"] = 0.8
        if place == "measure" and asked.get("null") == 0.5:
            del asked["null"]  # It was the last measure's chance level.
        if not _fits(self.settings):
            asked["fit"] = "empirical"
        if asked != before:
            self.load(self.settings)


def optional(low: float, high: float, decimals: int, unset: str) -> Editor:
    """A number whose lowest value stands for none."""
    inner = number(low, high, decimals, lowest=unset)
    return Editor(
        inner.widget,
        lambda: None if inner.value() == low else inner.value(),
        lambda value: inner.show(low if value is None else value),
        inner.edited,
    )


class _Further(QWidget):
    """A list of endpoints, each a small form of its own."""

    edited = Signal()

    def __init__(self, words: str) -> None:
        super().__init__()
        self.names: Sequence[str] = ()
        self.forms: dict[QFrame, QuestionForm] = {}
        self.adder = button(words, self._add_new, "quiet")
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.addWidget(self.adder, 0, Qt.AlignmentFlag.AlignLeft)

    def value(self) -> list[FormValues]:
        endpoints = (form.settings["endpoint"] for form in self.forms.values())
        return [
            {key: each[key] for key in each if each[key] not in (None, [])} for each in endpoints
        ]

    def fill(self, endpoints: Sequence[FormValues] | None) -> None:
        for frame in list(self.forms):
            self._remove(frame)
        for endpoint in endpoints or ():
            self._add(dict(endpoint))

    def _add_new(self) -> None:
        self._add({"measure": "specificity", "hypothesis": "difference", "fit": "empirical"})
        self.edited.emit()

    def _add(self, endpoint: FormValues) -> None:
        frame, form = QFrame(frameShape=QFrame.Shape.StyledPanel), QuestionForm()
        form.add_question()
        form.offer(self.names, may_be_single=True)
        form.inherits_comparison = len(set(self.names) - {MODEL}) > 1
        form.load({"endpoint": endpoint})
        form.edited.connect(lambda key: self.edited.emit())
        remover = button("Remove", partial(self._remove, frame), "quiet")
        remover.clicked.connect(lambda: self.edited.emit())
        column = QVBoxLayout(frame)
        column.setContentsMargins(0, 0, 0, 4)
        column.addWidget(form)
        column.addWidget(remover, 0, Qt.AlignmentFlag.AlignRight)
        self.forms[frame] = form
        self._column.addWidget(frame)

    def _remove(self, frame: QFrame) -> None:
        del self.forms[frame]
        frame.hide()
        frame.deleteLater()


class _Compared(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes = Choice({}), Choice({})
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.boxes[0], 1)
        row.addWidget(QLabel("against"))
        row.addWidget(self.boxes[1], 1)
        for box in self.boxes:
            box.activated.connect(lambda: self.edited.emit())

    def editor(self) -> Editor:
        return Editor(self, self._value, self._show, self.edited)

    def _value(self) -> list[str]:
        names = [box.currentData() for box in self.boxes]
        return names if all(names) else []

    def _show(self, names: Sequence[str] | None) -> None:
        for box, name in zip(self.boxes, names or ("", ""), strict=False):
            box.choose(name)


def _has_measure(measures: Sequence[str], settings: FormValues) -> bool:
    return settings["endpoint"]["measure"] in measures


def _has_place(asked: FormValues) -> bool:
    return any(asked.get(key) for key in TAKES)


def _fits(settings: FormValues) -> bool:
    return can_fit(settings["endpoint"]["measure"], _has_place(settings["endpoint"]))


def _needs_margin(settings: FormValues) -> bool:
    return settings["endpoint"]["hypothesis"] in ("non-inferiority", "equivalence")
