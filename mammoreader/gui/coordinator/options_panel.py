"""The options of `analyze`, beside the results."""

import re
from copy import deepcopy
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from mammoreader.analysis.plan import EXPLORATORY
from mammoreader.analysis.results import Analysis, plain
from mammoreader.gui.coordinator import editors
from mammoreader.gui.coordinator.endpoint_form import UNITS
from mammoreader.gui.coordinator.question_form import QuestionForm, optional
from mammoreader.gui.widgets import button, label

_METHODS = {
    "jackknife": "Jackknife",
    "delong": "DeLong",
    "unbiased": "Unbiased",
    "u-statistic": "U-statistic (iMRMC)",
}
_FIXED = {None: "Readers and cases in general", "readers": "These readers", "cases": "These cases"}


class OptionsPanel(QWidget):
    """Starts from the first analysis's plan, and gives the options to analyse again with."""

    applied = Signal(object)

    def __init__(self, analysis: Analysis) -> None:
        super().__init__()
        data, form = analysis.data, QuestionForm()
        self.form, self.problem = form, label("", "alert")
        self._planned = plain(analysis.plan)
        form.add_heading("A further analysis" if data.study else "What to test")
        if data.study:
            words = "It is labelled post hoc, and never changes the conclusion."
            form.add_widget(label(words, "muted"))
        form.add_question()
        form.add("endpoint.threshold", "Positive from rating", optional(-1e6, 1e6, 2, "As decided"))
        form.add("endpoint.method", "Variance", editors.choice(_METHODS), _is_auc)
        form.add("endpoint.fixed", "Holds for", editors.choice(_FIXED))
        by_breast = data.breasts or data.unit == "breast"
        form.add("endpoint.unit", "Unit", editors.choice(UNITS), lambda _: by_breast)
        form.add_test()
        diagnostic = not data.design.has_arms
        form.add_screening(lambda _: diagnostic, lambda _: data.models or analysis.models)
        names = [*data.ratings.modalities, *(each.model for each in analysis.models)]
        form.offer([*dict.fromkeys(names)], may_be_single=True)
        form.load({"endpoint": deepcopy(self._planned)})

        scroller = QScrollArea(widgetResizable=True)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setWidget(form)
        actions = QHBoxLayout()
        actions.addWidget(button("Reset", self.reset, "quiet"))
        actions.addStretch()
        actions.addWidget(button("Analyse", self.apply))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(scroller, 1)
        column.addWidget(self.problem)
        column.addLayout(actions)
        self.setFixedWidth(440)

    def apply(self) -> None:
        asked = deepcopy(self.form.settings["endpoint"])
        changed = {key for key in self._planned if asked.get(key) != self._planned[key]}
        if not _is_auc(self.form.settings):
            asked["method"] = "jackknife"
        for key in ("margin", "null"):
            if not self.form.rows[f"endpoint.{key}"].applies(self.form.settings):
                asked.pop(key, None)
        if asked["fixed"]:
            del asked["test"]
        keys = changed if changed <= set(EXPLORATORY) else asked
        self.applied.emit({key: asked.get(key) for key in keys})

    def show_problem(self, message: str) -> None:
        """With each of the command's options called by its row's title."""
        keyed = re.sub(
            r"--([a-z-]+)", lambda found: f"endpoint.{found[1].replace('-', '_')}", message
        )
        self.problem.setText(self.form.reworded(keyed.replace(" NEW,REFERENCE", "")))

    def reset(self) -> None:
        self.form.load({"endpoint": deepcopy(self._planned)})
        self.apply()


def _is_auc(settings: dict[str, Any]) -> bool:
    return bool(
        settings["endpoint"]["measure"] == "auc" and settings["endpoint"]["fit"] == "empirical"
    )
