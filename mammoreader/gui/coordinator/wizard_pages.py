"""The wizard's plain forms: which settings each holds, and when they apply."""

from PySide6.QtWidgets import QLabel

from mammoreader.gui.coordinator import editors
from mammoreader.gui.coordinator.editors import Choice, Editor, number, switch
from mammoreader.gui.coordinator.list_editors import Generators
from mammoreader.gui.coordinator.settings_form import FormValues, SettingsForm
from mammoreader.imaging.hanging_steps import STEP_KINDS
from mammoreader.study.designs import DESIGNS, Design
from mammoreader.study.protocol import MAX_CASES, MAX_IMAGES_A_CASE, MAX_READERS

_EARLIER = "Studies and tables (*.mrstudy *.csv *.xlsx)"
_UNITS = {"patient": "A patient", "breast": "A breast", "image": "An image"}
_MATCHES = {"view": "View", "view class": "View and class", "class": "Class", "": "Nothing"}
_GOING_BACK = {"no": "Never", "last": "To the last case", "any": "To any case"}
_DISPUTES = {
    "stand": "Their answers stand",
    "arbitration": "An arbiter decides",
    "consensus": "They come to a consensus",
}
_CHECKS = {"off": "Off", "offered": "Offered", "required": "Required"}


def design_of(settings: FormValues) -> Design:
    return DESIGNS[settings["design"]]


def has_arms(settings: FormValues) -> bool:
    return design_of(settings).has_arms


def is_diagnostic(settings: FormValues) -> bool:
    return not has_arms(settings)


def compares(settings: FormValues) -> bool:
    return len(settings["modalities"]) > 1


def study_form(found: QLabel) -> SettingsForm:
    """All that a study needs; the other forms have defaults. `found` describes the source."""
    form = SettingsForm()
    form.add("cases.real", "Real images", editors.place("Drop a folder here", True), has_arms)
    form.add("cases.source", "Cases", editors.place("Drop a folder here", True), is_diagnostic)
    positive = editors.words("Truth words or class folders, such as malignant")
    form.add("cases.positive", "Positive means", positive, is_diagnostic)
    negative = editors.words("Beyond normal, benign, negative and 0")
    form.add("cases.negative", "Negative means", negative, is_diagnostic)
    form.add_widget(found)
    form.add("readers", "Readers", editors.words("Names, with commas between"))
    form.add("title", "Title", editors.text())
    form.add("instructions", "Instructions", editors.illustrated(110))
    return form


def cases_form(chosen: QLabel) -> SettingsForm:
    form = SettingsForm()
    form.add("cases.synthetic", "Synthetic images", Generators().editor(), has_arms)
    form.add("cases.real_count", "Real", number(1, MAX_CASES, unit="images"), has_arms)
    form.add("cases.synthetic_count", "Synthetic", number(1, MAX_CASES, unit="images"), has_arms)
    references = number(1, MAX_IMAGES_A_CASE - 1)
    form.add(
        "cases.references",
        "References a case",
        references,
        lambda each: design_of(each).has_references,
    )
    form.add("cases.match", "Match the arms by", _matching(), has_arms)
    disclose = switch("Tell readers how many are real")
    form.add("cases.disclose_mix", "", disclose, lambda each: design_of(each).mixes_arms)
    form.add("cases.unit", "A case is", editors.choice(_UNITS), is_diagnostic)
    form.add("cases.covariates", "Subgroup columns", editors.words(), is_diagnostic)
    blank = switch("Remove burned-in text, and blank the air")
    form.add("cases.remove_text", "", blank, is_diagnostic)
    told = editors.words("Columns, such as age, indication")
    form.add("cases.clinical", "Tell readers", told, is_diagnostic)
    form.add("cases.priors", "Most priors", editors.optional_whole("All"), is_diagnostic)
    special = switch("Show an exam's spot, magnified and other added views")
    form.add("cases.special_views", "", special, is_diagnostic)
    form.add("seed", "Seed", editors.optional_whole("Random and secret"))
    _add_choosing(form)
    form.add_widget(chosen)

    form.add_heading("Harmonising, for both arms", has_arms)
    for key, words in (
        ("remove_labels", "Remove labels and borders"),
        ("orient", "Turn the chest wall to the left"),
        ("frame", "Crop to the breast"),
        ("levels", "Set the air to black and lift dim images"),
        ("patches", "The images are lesion patches"),
    ):
        form.add(f"harmonise.{key}", "", switch(words), has_arms)
    form.add(
        "harmonise.size", "Size in pixels", editors.optional_whole("The smaller arm's"), has_arms
    )
    form.add("harmonise.bit_depth", "Depth", number(8, 16, unit="bits"), has_arms)
    return form


def _add_choosing(form: SettingsForm) -> None:
    form.add_heading("Choosing from a larger pool")
    rows = [
        ("sample", "Draw", editors.amounts("Every case, or such as malignant 40, normal 80")),
        ("stratify", "Stratify by", editors.words("Such as density")),
        ("match_by", "Match by", editors.words("Such as age, density")),
        ("bands", "In bands of", editors.amounts("age 5")),
        ("include", "Only if", editors.words("Such as age >= 40; views = 4", separator=";")),
    ]
    for key, title, editor in rows:
        applies = () if key in ("sample", "include") else (is_diagnostic,)
        form.add(f"cases.{key}", title, editor, *applies)
    earlier = editors.files("An earlier study, or a table of patients", _EARLIER)
    form.add("cases.without", "No patient of", earlier)


def reading_form() -> SettingsForm:
    form = SettingsForm()
    rows: list[tuple[str, str, Editor]] = [
        ("go_back", "Going back", editors.choice(_GOING_BACK)),
        ("time_limit_s", "Viewing time limit", number(0, 86_400, 1, "s", "None")),
        ("blank_ms", "Blank between cases", number(0, 10_000, unit="ms")),
        ("break_every", "A break after every", number(0, MAX_CASES, 0, "cases", "No breaks")),
        ("repeats", "Hidden repeats", number(0, MAX_CASES, 0, "cases", "None")),
        ("groups", "Split-plot groups", number(1, MAX_READERS, lowest="All read all")),
        ("display_check", "Display check", editors.choice(_CHECKS)),
        ("ask_experience", "", switch("Ask about the reader's experience")),
        ("ask_recognised", "", switch("Offer “I recognise this image”")),
        ("warm_up", "Warm-up", number(0, MAX_CASES, 0, "cases", "None")),
    ]
    for key, title, editor in rows:
        form.add(f"reading.{key}", title, editor)
    feedback = switch("Give the answer after each warm-up case")
    form.add("reading.warm_up_feedback", "", feedback, lambda each: each["reading"]["warm_up"])
    form.add("disputes", "Where readers differ", editors.choice(_DISPUTES))
    form.add("reading.steps", "Hanging steps", editors.ticks(STEP_KINDS), is_diagnostic)
    required = switch("Readers must see every step")
    form.add("reading.require_steps", "", required, is_diagnostic)
    queried = switch("Ask once about answers that contradict each other")
    form.add("reading.query_contradictions", "", queried, is_diagnostic)
    form.add("reading.washout_days", "Washout", number(0, 3_650, 1, "days"), compares)
    return form


def _matching() -> Editor:
    box = Choice(_MATCHES)
    return Editor(
        box,
        lambda: box.currentData().split(),
        lambda names: box.choose(" ".join(sorted(set(names), reverse=True))),
        box.currentIndexChanged,
    )
