"""Simulated reader studies from the model of Roe and Metz (1997)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from mammoreader.stats import Ratings


@dataclass(frozen=True)
class Model:
    """Variances of the latent rating. Those that involve the case add up to 1."""

    separation: float = 1.5
    reader: float = 0.0055
    modality_reader: float = 0.0055
    case: float = 0.3
    modality_case: float = 0.3
    reader_case: float = 0.2
    error: float = 0.2

    @property
    def auc(self):
        return float(ndtr(self.separation / np.sqrt(2 + 2 * (self.reader + self.modality_reader))))


def simulate(model, rng, readers, cases, modalities=2, cases_a_patient=1):
    """Both modalities have the same AUC. A patient's cases share their case effects."""
    truth = np.arange(cases) >= cases // 2
    patients = np.arange(cases) // cases_a_patient

    def draw(variance, *shape):
        return rng.normal(0, np.sqrt(variance), shape)

    by_class = draw(model.reader, 1, readers, 2) + draw(
        model.modality_reader, modalities, readers, 2
    )
    by_patient = draw(model.case, 1, 1, cases) + draw(model.modality_case, modalities, 1, cases)
    values = (
        model.separation * truth
        + by_class[:, :, truth.astype(int)]
        + by_patient[:, :, patients]
        + draw(model.reader_case, 1, readers, cases)
        + draw(model.error, modalities, readers, cases)
    )
    names = (tuple(map(str, range(1, count + 1))) for count in values.shape)
    return Ratings(*names, truth, values, patients if cases_a_patient > 1 else None)
