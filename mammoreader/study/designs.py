"""The designs, one record each. Code asks a record what holds, and never tests a design's name."""

from dataclasses import dataclass
from typing import Literal

DesignName = Literal["real-or-synthetic", "forced-choice", "panel-review", "diagnostic"]


@dataclass(frozen=True, kw_only=True)
class Design:
    name: DesignName
    layout: Literal["exam", "single", "pair", "panel"]
    """A case is a patient's images; one image of either arm; one of each; or a sample and its
    real references."""
    truth: Literal["class", "side", "told"]
    """Truth is what the case is; where its synthetic image hangs; or no secret from the reader."""
    class_names: tuple[str, str]
    """What truth 0 and truth 1 are called."""
    truth_meaning: str
    """For the key to an export's columns."""
    opening: str
    """The first sentence of the methods. It may use {unit}, {references} and {told}."""
    plan_opening: str
    """The same for the plan that is registered."""
    task: str = ""
    """What a result is accuracy in, for the conclusion."""
    captions: tuple[str, ...] = ("",)
    """Of a case's images, in order. In a panel the last is repeated for each reference."""

    @property
    def has_arms(self) -> bool:
        """Whether the study sets real images against synthetic ones."""
        return self.layout != "exam"

    @property
    def is_paired(self) -> bool:
        return self.truth == "side"

    @property
    def has_classes(self) -> bool:
        """Whether the cases fall into two classes, which can be counted and scored apart."""
        return self.truth == "class"

    @property
    def hides_truth(self) -> bool:
        """Whether an answer can be right or wrong."""
        return self.truth != "told"

    @property
    def hides_arms(self) -> bool:
        """Whether readers must tell real from synthetic, so that any other cue spoils the study."""
        return self.has_arms and self.hides_truth

    @property
    def mixes_arms(self) -> bool:
        """Whether each case is one image, of either arm."""
        return self.layout == "single"

    @property
    def has_references(self) -> bool:
        return self.layout == "panel"

    def arm_cases(self, real: int, synthetic: int) -> int:
        """How many cases these numbers of images make."""
        return real + synthetic if self.mixes_arms else synthetic

    def warm_up_images(self, cases: int) -> tuple[int, int]:
        """The real and the synthetic images that so many warm-up cases need."""
        if self.mixes_arms:
            return cases // 2, cases - cases // 2
        return 0 if self.has_references else cases, cases


REAL_OR_SYNTHETIC = Design(
    name="real-or-synthetic",
    layout="single",
    truth="class",
    class_names=("real", "synthetic"),
    truth_meaning="1 synthetic, 0 real",
    opening="In this visual Turing test, readers judged whether each mammogram was real or "
    "synthetic, and were {told} how many there were of each.",
    plan_opening="Readers will judge whether each mammogram is real or synthetic.",
    task="telling synthetic from real images",
)
FORCED_CHOICE = Design(
    name="forced-choice",
    layout="pair",
    truth="side",
    class_names=("left", "right"),
    truth_meaning="1 if the synthetic image was on the right, 0 if on the left",
    opening="In this two-alternative forced-choice study, readers saw a real and a synthetic "
    "mammogram side by side, with sides balanced, and chose the synthetic one.",
    plan_opening="Readers will see a real and a synthetic mammogram side by side, and choose the "
    "synthetic one.",
    task="picking the synthetic image of a pair",
    captions=("A", "B"),
)
PANEL_REVIEW = Design(
    name="panel-review",
    layout="panel",
    truth="told",
    class_names=("negative", "positive"),
    truth_meaning="1 synthetic",
    opening="In this panel review, readers rated each synthetic mammogram beside {references}.",
    plan_opening="Readers will rate each synthetic mammogram beside real references.",
    captions=("Synthetic", "Real reference"),
)
DIAGNOSTIC = Design(
    name="diagnostic",
    layout="exam",
    truth="class",
    class_names=("negative", "positive"),
    truth_meaning="1 positive, 0 negative, empty if unknown",
    plan_opening="Readers will read each case on their own.",
    opening="This was a reader study with the {unit} as its unit.",
)
DESIGNS: dict[str, Design] = {
    design.name: design for design in (REAL_OR_SYNTHETIC, FORCED_CHOICE, PANEL_REVIEW, DIAGNOSTIC)
}
