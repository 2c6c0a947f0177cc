"""What a classifier's scores and its test results mean, in a clinician's words."""

from collections.abc import Mapping

from mammoreader.collection.terms import description_of
from mammoreader.engines.classify.evaluation import SourceResult, auc_text

NO_REGION = "No region found"
CAUTION = (
    "A low score, or no region, clears nobody. The model cannot see calcifications: it reads the "
    "image at a third of a millimetre or coarser."
)
_TARGETS = {"malignant": "malignancy", "abnormal": "any abnormality"}
_SIDES = {"R": "right breast", "L": "left breast"}


def target_words(target: str) -> str:
    return _TARGETS.get(target, f"“{target}”")


def breasts_text(scores: Mapping[str | None, float], scale: int = 1) -> str:
    """Such as "right breast 0.72, left breast 0.08"; with a `scale` of 100, in whole numbers."""
    digits = 2 if scale == 1 else 0
    return ", ".join(
        f"{name} {scale * scores[side]:.{digits}f}"
        for side, name in _SIDES.items()
        if side in scores
    )


def tested_on(result: SourceResult) -> str:
    return (
        f"{auc_text(result)} on {result.images} images of {result.patients} test patients "
        f"from {description_of(result.source)}."
    )


def misses(result: SourceResult, target: str) -> str:
    """How often it failed on those test images."""
    sentences = []
    cancer = target == "malignant"
    if result.sensitivity is not None:
        views = "views of a cancer" if cancer else "positive views"
        missed = round((1 - result.sensitivity) * result.positive_images)
        sentences.append(f"It scored {missed} of {result.positive_images} {views} below 0.5.")
    if (regions := result.regions) and regions.positive_lesions:
        missed = regions.positive_lesions - regions.positive_lesions_found
        lesions = "malignant lesions" if cancer else "positive lesions"
        sentences.append(f"It drew no region on {missed} of {regions.positive_lesions} {lesions}.")
    elif result.heat_map:
        sentences.append(
            f"The heat map's peak lay on the lesion in {result.heat_map.hit_rate:.0%} of "
            f"{result.heat_map.masks} marked images. "
            "It marks the likeliest place even in a normal breast."
        )
    return " ".join(sentences)


def false_alarms(result: SourceResult) -> str:
    if not (regions := result.regions) or not regions.normal_views:
        return ""
    return (
        f"It drew a region on {regions.normal_views_marked} of {regions.normal_views} normal views."
    )
