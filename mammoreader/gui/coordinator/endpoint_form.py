"""The wizard's page of endpoints."""

from mammoreader.gui.coordinator import editors
from mammoreader.gui.coordinator.editors import Choice, Editor, number
from mammoreader.gui.coordinator.question_form import QuestionForm
from mammoreader.gui.coordinator.settings_form import FormValues
from mammoreader.gui.coordinator.wizard_pages import has_arms
from mammoreader.study.measures import MODEL

_UNFINISHED = {"exclude": "Left out", "include": "Analysed as far as they got"}
UNITS = {"breast": "Each breast", "case": "Each case, by its worse breast"}
_ROLES = {
    "rating": ("Rating", ("choice", "scale", "number")),
    "decision": ("Yes-or-no decision", ("choice",)),
    "confidence": ("Confidence in it", ("scale",)),
}


class EndpointForm(QuestionForm):
    """Its choices are the protocol's own questions and modalities, so it reloads as they change."""

    def __init__(self) -> None:
        super().__init__()
        self._roles = {role: Choice({}) for role in _ROLES}
        self.add_heading("Primary endpoint")
        self.add_question()
        self.add_test()
        self.add_heading("The answers that are analysed")
        for role, box in self._roles.items():
            editor = Editor(box, box.currentData, box.choose, box.activated)
            self.add(f"endpoint.{role}", _ROLES[role][0], editor)
        self.add("endpoint.unit", "Unit", editors.choice(UNITS), _rates_breasts)
        depth = number(0, 1_000, 1, "mm")
        self.add("endpoint.depth_tolerance_mm", "A hit’s reach in depth", depth, _takes_marks)
        self.add("endpoint.unfinished", "Unfinished readers", editors.choice(_UNFINISHED))
        self.add_screening(lambda settings: not has_arms(settings), _has_model)

    def load(self, settings: FormValues) -> None:
        for role, box in self._roles.items():
            fitting = (each for each in settings["questions"] if each["kind"] in _ROLES[role][1])
            box.offer({"": "None", **{each["id"]: each["text"] for each in fitting}})
        names = [each["name"] for each in settings["modalities"]]
        self.offer([*names, MODEL] if _has_model(settings) else names, len(names) == 1)
        super().load(settings)


def _has_model(settings: FormValues) -> bool:
    return any(each.get("findings", "none") != "none" for each in settings["modalities"])


def _rates_breasts(settings: FormValues) -> bool:
    return any(each.get("breast") for each in settings["questions"])


def _takes_marks(settings: FormValues) -> bool:
    return any(each["kind"] == "marks" for each in settings["questions"])
