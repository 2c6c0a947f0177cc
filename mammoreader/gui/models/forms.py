"""The form for each kind of request. A row's key is the request's field."""

from collections.abc import Callable
from dataclasses import dataclass

from mammoreader.gui.coordinator import editors
from mammoreader.gui.coordinator.settings_form import FormValues, SettingsForm
from mammoreader.workflows.models.requests import (
    ClassifierAssessment,
    ClassifierTraining,
    GeneratorAssessment,
    GeneratorTraining,
    Request,
)

METHOD_NAMES = {
    "lesion-attention": "A score and a heat map (the usual choice)",
    "lesion-regions": "A score and outlined regions (needs lesion masks)",
    "cheat-sheet": "The paper of Ramadan, 2020",
    "double-distilled": "The paper of Shaikh, 2023",
    "shallow-dcnn": "The paper of Mechria, 2019: shallow network",
    "alexnet": "The paper of Mechria, 2019: AlexNet",
    "sae": "The paper of Mechria, 2019: autoencoders",
}
_LABELLED = "A folder for each class, or a table"
_NEW_FOLDER = "Optional: a new folder"


@dataclass(frozen=True)
class JobKind:
    """`needed` are the fields that cannot be left empty while their row shows."""

    tab: str
    request: type[Request]
    add_rows: Callable[[SettingsForm], None]
    needed: tuple[str, ...]
    advice: str
    topic: str


def _starts_from(start: str) -> Callable[[FormValues], bool]:
    return lambda values: values["start"] == start


def _generator_training(form: SettingsForm) -> None:
    kinds = {"unknown": "Mixed, or not known", "digital": "Digital", "film": "Scanned film"}
    starts = {
        "shipped": "The shipped generator (recommended)",
        "model": "Another generator",
        "nothing": "Nothing: train from scratch",
    }
    sizes = {size: f"{size} × {size} pixels" for size in (1024, 512, 256)}
    form.add("data", "Mammograms", editors.place("A folder, or a table", tables=True))
    form.add("technology", "They are", editors.choice(kinds))
    form.add("start", "Start from", editors.choice(starts))
    form.add("model", "That generator", editors.place("Its folder"), _starts_from("model"))
    form.add("size", "Image size", editors.choice(sizes), _starts_from("nothing"))
    form.add("steps", "Steps", editors.number(0, 10**7, lowest="The usual"))
    form.add("minutes", "Time limit", editors.number(0, 10**5, unit="min", lowest="None"))
    form.add("out", "Save in", editors.place(_NEW_FOLDER))


def _classifier_training(form: SettingsForm) -> None:
    form.add("data", "Mammograms", editors.place(_LABELLED, tables=True))
    form.add("target", "Class to detect", editors.text("Usually malignant; or abnormal, or yours"))
    form.add("method", "Method", editors.choice(METHOD_NAMES))
    form.add("epochs", "Passes", editors.number(0, 10**4, lowest="The usual"))
    form.add("out", "Save in", editors.place(_NEW_FOLDER))


def _generator_assessment(form: SettingsForm) -> None:
    form.add("real", "Real images", editors.place("Of patients it has not seen", tables=True))
    form.add("generator", "Generator", editors.place("Empty for the shipped one"))
    form.add("count", "Samples to draw", editors.number(10, 10**4))
    form.add("training", "Trained on", editors.place("To look for copies", tables=True))
    form.add("out", "Save in", editors.place(_NEW_FOLDER))


def _classifier_assessment(form: SettingsForm) -> None:
    form.add("data", "Mammograms", editors.place(_LABELLED, tables=True))
    form.add("model", "Classifier", editors.place("Empty for the shipped one"))


TRAINING = (
    JobKind(
        "Generator",
        GeneratorTraining,
        _generator_training,
        ("data", "model"),
        "Teach a generator the look of your own mammograms. It needs at least 16 images, and "
        "hundreds are better. Starting from the shipped one takes far less time than starting "
        "from nothing. Samples appear here as it learns.",
        "training#train-a-generator",
    ),
    JobKind(
        "Classifier",
        ClassifierTraining,
        _classifier_training,
        ("data",),
        "Teach a classifier from labelled mammograms, such as a folder with the subfolders "
        "normal and malignant. Some patients are set aside, and it is tested on them at the end.",
        "training#train-a-classifier",
    ),
)
ASSESSING = (
    JobKind(
        "Generator",
        GeneratorAssessment,
        _generator_assessment,
        ("real",),
        "Measure how like real mammograms a generator's images are, and whether any copies a "
        "training image. Name the generator's own folder, or a folder of any generator's images.",
        "training#assess-a-generator",
    ),
    JobKind(
        "Classifier",
        ClassifierAssessment,
        _classifier_assessment,
        ("data",),
        "Measure a classifier on your own labelled mammograms. Patients whom it learnt from are "
        "left out.",
        "training#assess-a-classifier",
    ),
)
