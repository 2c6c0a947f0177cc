"""What a study's size is worked out from: a pilot, or assumptions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np

from mammoreader.analysis.amounts import MEASURE_NAMES, amount
from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.measures import measure_figures, measure_values
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.errors import UserError
from mammoreader.phrases import counted
from mammoreader.stats.performance import Metric
from mammoreader.stats.sample_size import Variability, case_error

ASSUMED_MEASURES = ("auc", "accuracy", "sensitivity", "specificity")
PILOT_MEASURES = (
    *ASSUMED_MEASURES,
    *("balanced_accuracy", "partial_auc", "wafroc", "afroc", "wafroc1", "afroc1"),
    *("lesion_sensitivity", "lroc", "pcl"),
)
_ERROR_LIKE = {"lesion_sensitivity": "sensitivity", "pcl": "sensitivity"}


@dataclass(frozen=True)
class SizeBasis:
    measure: str
    modalities: int
    variability: Variability
    words: str


def from_pilot(data: ReaderData, plan: AnalysisPlan, prevalence: float | None = None) -> SizeBasis:
    """With a `prevalence`, the error from cases is rescaled to that mix of cases."""
    ratings, metric = measure_values(data, plan)
    ratings = ratings.of_modalities(plan.compare) if plan.compare else ratings
    truth = data.with_truth().ratings.truth
    variability = Variability.from_pilot(ratings, metric, cases=len(truth))
    mix = "the same mix of cases"
    if prevalence is not None:
        if not 0 < prevalence < 1 or truth.all() or not truth.any():
            raise UserError("The prevalence, and the pilot’s own, must lie between 0 and 1.")
        level = float(np.clip(np.nanmean(measure_figures(data, plan).estimates), 0.5, 0.99))
        like = _ERROR_LIKE.get(plan.measure, plan.measure)
        like = like if like in ASSUMED_MEASURES and not plan.on_curve else "auc"
        wanted, own = (case_error(like, level, float(each)) for each in (prevalence, truth.mean()))
        variability = variability.scaled(wanted / own)
        mix = f"its {truth.mean():.0%} of positive cases changed to {prevalence:.0%}"
    words = (
        f"From a pilot of {counted(len(ratings.readers), 'reader')} and "
        f"{counted(len(truth), 'case')}, with {mix}. A small pilot's variances are themselves "
        "uncertain."
    )
    return SizeBasis(plan.measure, len(ratings.modalities), variability, words)


def assumed(measure: str, modalities: int, given: Mapping[str, float]) -> SizeBasis:
    """`given` are those of `Variability.against_chance` or `Variability.between_modalities`."""
    name, metric = MEASURE_NAMES[measure], cast(Metric, measure)
    if measure not in ASSUMED_MEASURES[: 2 if modalities == 1 else None]:
        raise UserError(f"Power for this {name} needs a pilot: give its study or table.")
    if modalities == 1:
        if unused := given.keys() - {"reader_sd", "correlation", "prevalence"}:
            raise UserError(f"{', '.join(unused)} applies to two modalities: add --modalities 2.")
        values = {"reader_sd": 0.05, "correlation": 0.2, "prevalence": 0.5, **given}
        variability, share = Variability.against_chance(metric, **values), values["prevalence"]
        if measure == "accuracy":
            # With unequal classes the test is of balanced accuracy.
            variability = variability.scaled(1 / (4 * share * (1 - share)))
        classes = "equal classes" if share == 0.5 else f"{share:.0%} positive cases"
        words = (
            f"This assumes {classes}, a standard deviation of {values['reader_sd']:g} between "
            f"readers’ true {name}, and a correlation of {values['correlation']:g} between two "
            "readers’ errors."
        )
        return SizeBasis(measure, 1, variability, words)
    usual = {"level": 0.85, "prevalence": 0.5, "reader_sd": 0.02, "correlation": 0.2}
    values = {**usual, "pairing": 0.45, **given}
    words = (
        f"This assumes {name} near {amount(measure, values['level'])}, {values['prevalence']:.0%} "
        f"positive cases, a standard deviation of {values['reader_sd']:g} between readers’ true "
        f"differences, and correlations of {values['pairing']:g} between a reader’s two modalities "
        f"and {values['correlation']:g} between two readers’ errors."
    )
    return SizeBasis(measure, modalities, Variability.between_modalities(metric, **values), words)
