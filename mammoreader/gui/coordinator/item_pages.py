"""The wizard's pages for questions and modalities: a list, and a form for the chosen item."""

from itertools import count
from typing import get_args

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QVBoxLayout, QWidget

from mammoreader.gui.coordinator import editors
from mammoreader.gui.coordinator.list_editors import ConditionEditor, Options
from mammoreader.gui.coordinator.settings_form import FormValues, SettingsForm
from mammoreader.gui.widgets import button, label
from mammoreader.study.questions import MarkShape

_KINDS = {
    "choice": "One of several options",
    "multiple": "Any of several options",
    "scale": "An ordered scale",
    "number": "A number",
    "text": "Free text",
    "marks": "Marks on the images",
}
_WITH_OPTIONS = ("choice", "multiple", "scale")
_SHAPES = {shape: shape.capitalize() for shape in get_args(MarkShape)}
_BREASTS = {"": "The case", "each": "Each breast", "R": "The right breast", "L": "The left breast"}
_FINDINGS = {
    "none": "None",
    "auto": "Your own if the table has them, else the classifier's",
    "table": "Your own, from the case table",
    "classifier": "The classifier's",
    "bac": "Arterial calcification",
}


class ItemPage(QWidget):
    """Edits the list `settings[key]`, whose items are named by `name_key`."""

    edited = Signal(str)
    key: str
    name_key: str
    caption_key: str
    fewest = 1

    def __init__(self) -> None:
        super().__init__()
        self.settings: FormValues = {}
        self.list, self.form = QListWidget(), SettingsForm()
        self.list.setFixedHeight(112)
        self._name = ""
        buttons = QVBoxLayout()
        buttons.setSpacing(2)
        buttons.addWidget(button("Add", self.add_item))
        buttons.addWidget(button("Remove", self.remove_item))
        buttons.addWidget(button("Move up", self.move_up))
        top = QHBoxLayout()
        top.setContentsMargins(9, 9, 9, 0)
        top.addWidget(self.list, 1)
        top.addLayout(buttons)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(top)
        column.addWidget(self.form, 1)
        self.list.currentRowChanged.connect(self._select)
        self.form.edited.connect(self._item_edited)

    @property
    def items(self) -> list[FormValues]:
        items: list[FormValues] = self.settings[self.key]
        return items

    def load(self, settings: FormValues) -> None:
        self.settings = settings
        self._list_items(0)

    def add_item(self) -> None:
        taken = {item[self.name_key] for item in self.items}
        blanks = (self._blank(number) for number in count(len(self.items) + 1))
        self.items.append(next(item for item in blanks if item[self.name_key] not in taken))
        self._changed(len(self.items) - 1)

    def remove_item(self) -> None:
        if len(self.items) > self.fewest:
            row = self.list.currentRow()
            self._renamed(self.items.pop(row)[self.name_key], None)
            self._changed(max(row - 1, 0))

    def move_up(self) -> None:
        if (row := self.list.currentRow()) > 0:
            self.items.insert(row - 1, self.items.pop(row))
            self._changed(row - 1)

    def _blank(self, number: int) -> FormValues:
        raise NotImplementedError

    def _renamed(self, old: str, new: str | None) -> None:
        """Follow a new name, or a removal (None), wherever the protocol refers to the item."""
        raise NotImplementedError

    def _offer(self, earlier: list[FormValues]) -> None:
        """Let the form refer to the items before the chosen one."""
        raise NotImplementedError

    def _changed(self, row: int) -> None:
        self._list_items(row)
        self.edited.emit(self.key)

    def _list_items(self, row: int) -> None:
        self.list.blockSignals(True)
        self.list.clear()
        self.list.addItems([item[self.caption_key] for item in self.items])
        self.list.blockSignals(False)
        self.list.setCurrentRow(row)
        self.form.setVisible(bool(self.items))

    def _select(self, row: int) -> None:
        self._name = self.items[row][self.name_key]
        self._offer(self.items[:row])
        self.form.load(self.items[row])

    def _item_edited(self, key: str) -> None:
        item = self.form.settings
        self.list.currentItem().setText(item[self.caption_key])
        name = item[self.name_key]
        # While a name is half typed it may be empty or another item's, and must not capture those.
        if name and sum(each[self.name_key] == name for each in self.items) == 1:
            self._renamed(self._name, name)
            self._name = name
        self.edited.emit(self.key)


class QuestionsPage(ItemPage):
    key, name_key, caption_key = "questions", "id", "text"

    def __init__(self, of_marks: bool = False) -> None:
        """The questions that are asked `of_marks` are edited on a page within the page."""
        super().__init__()
        self.options, self.condition = Options(), ConditionEditor()
        self.own = None if of_marks else QuestionsPage(of_marks=True)
        self.fewest = int(not of_marks)
        form = self.form
        form.add("text", "Wording", editors.text())
        form.add("id", "Name in exports", editors.text())
        kinds = {kind: words for kind, words in _KINDS.items() if self.own or kind != "marks"}
        form.add("kind", "Answer", editors.choice(kinds))
        form.add("options", "", self.options.editor(), lambda item: item["kind"] in _WITH_OPTIONS)
        for key, title in (("minimum", "From"), ("maximum", "To")):
            ranged = editors.number(-1e6, 1e6, 1)
            form.add(key, title, ranged, lambda item: item["kind"] in ("number", "marks"))
        form.add("only_if", "Asked", self.condition.editor())
        form.add("required", "", editors.switch("Required"), _is_no_marking)
        if self.own is None:
            form.add("shapes", "Only of", editors.ticks(_SHAPES, 3))
            return
        form.add("breast", "About", editors.choice(_BREASTS), _is_no_marking)
        form.add("shapes", "Drawn as", editors.ticks(_SHAPES, 3), _is_marking)
        form.add("rated", "", editors.switch("Each mark is rated"), _is_marking)
        form.add_heading("More questions about each mark", _is_marking)
        form.add_widget(self.own, applies=_is_marking)
        self.own.edited.connect(self.edited)

    def _select(self, row: int) -> None:
        super()._select(row)
        if self.own:
            self.own.load(self.items[row])

    def _item_edited(self, key: str) -> None:
        if key == "kind":
            item = self.form.settings
            item["options"] = item["options"] if item["kind"] in _WITH_OPTIONS else []
            item["required"] &= item["kind"] != "marks"
            if item["kind"] == "marks":
                item["breast"] = ""
            elif self.own:
                item |= {"shapes": [], "rated": True, "questions": []}
            self._select(self.list.currentRow())
        super()._item_edited(key)

    def _blank(self, number: int) -> FormValues:
        return {
            "id": f"question_{number}",
            "kind": "choice",
            "text": f"Question {number}",
            "options": [{"label": words, "key": ""} for words in ("No", "Yes")],
            "minimum": 0,
            "maximum": 100,
            "required": True,
            "breast": "",
            "rated": True,
            "questions": [],
        }

    def _renamed(self, old: str, new: str | None) -> None:
        endpoint = self.settings.get("endpoint", {})
        for role in ("rating", "decision", "confidence"):
            if endpoint.get(role) == old:
                endpoint[role] = new or ""
        for item in self.items:
            if item.get("only_if") and item["only_if"]["question"] == old:
                item["only_if"] = {**item["only_if"], "question": new} if new else None

    def _offer(self, earlier: list[FormValues]) -> None:
        self.condition.offer(earlier)


def _is_marking(question: FormValues) -> bool:
    return bool(question["kind"] == "marks")


def _is_no_marking(question: FormValues) -> bool:
    return not _is_marking(question)


class ModalitiesPage(ItemPage):
    key, name_key, caption_key = "modalities", "name", "name"

    def __init__(self) -> None:
        super().__init__()
        follows = self._follows = editors.Choice({})
        form = self.form
        form.add("name", "Name", editors.text())
        form.add("findings", "Findings shown", editors.choice(_FINDINGS))
        model = editors.place("The shipped model")
        form.add("model", "Model", model, lambda item: item["findings"] not in ("none", "table"))
        order = editors.Editor(follows, follows.currentData, follows.choose, follows.activated)
        form.add("follows", "Read", order)
        form.add("tomosynthesis", "", editors.switch("Show tomosynthesis stacks"))
        note = (
            "Modalities in sessions of their own make a counterbalanced crossover. To compare two "
            "kinds of image, give the case table a modality column with these names."
        )
        form.add_widget(label(note, "muted"))

    def _blank(self, number: int) -> FormValues:
        plain = {"findings": "none", "model": "", "follows": "", "tomosynthesis": True}
        return {"name": f"modality {number}", **plain}

    def _changed(self, row: int) -> None:
        endpoint, names = self.settings["endpoint"], [item["name"] for item in self.items]
        if len(names) < 2 or len(endpoint["compare"]) < 2:
            endpoint["compare"] = [names[-1], names[0]] if len(names) > 1 else []
        super()._changed(row)

    def _renamed(self, old: str, new: str | None) -> None:
        endpoint = self.settings["endpoint"]
        compared = [new if name == old else name for name in endpoint["compare"]]
        endpoint["compare"] = [name for name in compared if name]
        for item in self.items:
            if item["follows"] == old:
                item["follows"] = new or ""

    def _offer(self, earlier: list[FormValues]) -> None:
        after = {each["name"]: f"Straight after {each['name']}, locked" for each in earlier[-1:]}
        self._follows.offer({"": "In a session of its own", **after})
