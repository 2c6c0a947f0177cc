"""The binormal and the proper binormal ROC curve, many curves at a time.

`parameters[curve]` holds two unbounded numbers, and `thresholds[curve]` the points on that curve.
Rates are indexed by class first: the false positive rate, then the true one.
"""

from typing import Protocol

import numpy as np
from scipy import special

from mammoreader.stats.ratings import Floats


class CurveModel(Protocol):
    def starts(self, area: Floats) -> list[Floats]:
        """Parameters to search from, for curves of about this area."""

    def rates(self, parameters: Floats, thresholds: Floats) -> Floats:
        """The share of each class above each threshold."""

    def slopes(self, parameters: Floats, thresholds: Floats) -> Floats:
        """The rates' derivatives by the threshold and by each of the two parameters."""

    def area(self, parameters: Floats) -> Floats: ...

    def published(self, parameters: Floats) -> dict[str, float]:
        """One curve's parameters as papers give them."""


class Binormal:
    """TPR = Phi(a + b Phi^-1(FPR)) (Dorfman and Alf, 1969).

    The parameters are d_a and log(b) / 2, and the threshold is scaled between the two classes,
    so that data whose b tends to 0 or to infinity keep a finite d_a.
    """

    def starts(self, area: Floats) -> list[Floats]:
        return [np.column_stack([np.sqrt(2) * special.ndtri(area), np.zeros(len(area))])]

    def rates(self, parameters: Floats, thresholds: Floats) -> Floats:
        return np.asarray(special.ndtr(_main_terms(parameters, thresholds)[0]))

    def slopes(self, parameters: Floats, thresholds: Floats) -> Floats:
        z, *derivatives = _main_terms(parameters, thresholds)
        return np.array([_density(z) * derivative for derivative in derivatives])

    def area(self, parameters: Floats) -> Floats:
        return np.asarray(special.ndtr(parameters[:, 0] / np.sqrt(2)))

    def published(self, parameters: Floats) -> dict[str, float]:
        b = float(np.exp(2 * parameters[1]))
        return {"a": float(parameters[0] * np.sqrt((1 + b * b) / 2)), "b": b}


class ProperBinormal:
    """The same two normal classes, ranked by their likelihood ratio (Metz and Pan, 1999).

    The curve has no hook and never falls below chance. Each rate gains a second term, for the far
    tail of the wider class. The parameters are Binormal's, so c = tanh of the second.
    """

    def starts(self, area: Floats) -> list[Floats]:
        # The likelihood can have a maximum on either side of c = 0, and one where d_a is 0.
        separation = np.sqrt(2) * special.ndtri(np.maximum(area, 0.55))
        return [
            np.column_stack([share * separation, np.full(len(area), skew)])
            for share, skew in ((1, -0.15), (1, 0.15), (0.3, -0.6), (0.3, 0.6))
        ]

    def rates(self, parameters: Floats, thresholds: Floats) -> Floats:
        main, tail = _main_terms(parameters, thresholds)[0], _tail_terms(parameters, thresholds)[0]
        side = np.where(parameters[:, 1:] > 0, -1, 1)
        return np.asarray(np.clip(special.ndtr(main) + side * special.ndtr(side * tail), 0, 1))

    def slopes(self, parameters: Floats, thresholds: Floats) -> Floats:
        z, *derivatives = _tail_terms(parameters, thresholds)
        tail = np.array([_density(z) * derivative for derivative in derivatives])
        return np.asarray(Binormal().slopes(parameters, thresholds) + tail)

    def area(self, parameters: Floats) -> Floats:
        # Metz and Pan's bivariate normal term has one limit at 0, so Owen's T gives it.
        spread = np.abs(np.sinh(2 * parameters[:, 1])).clip(min=1e-300)
        return np.asarray(1 - 2 * special.owens_t(parameters[:, 0] / np.sqrt(2), 1 / spread))

    def published(self, parameters: Floats) -> dict[str, float]:
        return {"d_a": float(abs(parameters[0])), "c": float(np.tanh(parameters[1]))}


def thresholds_at(
    model: CurveModel, parameters: Floats, rates: Floats, positive_share: Floats | float
) -> Floats:
    """The thresholds above which lie these shares of a mixture of the classes, by bisection."""
    middle, step = np.zeros((len(parameters), rates.shape[-1])), 16.0
    while step > 1e-9:
        false, true = model.rates(parameters, np.sinh(middle))
        middle += np.where(false + positive_share * (true - false) > rates, step, -step)
        step /= 2
    return np.asarray(np.sinh(middle))


_SIGNS = np.array([-1, 1])[:, None, None]


def _main_terms(parameters: Floats, v: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each class's normal deviate, and its derivatives by the threshold and the parameters."""
    d, c = parameters[:, :1], np.tanh(parameters[:, 1:])
    root, scale = np.sqrt(1 + c * c), 1 + _SIGNS * c
    by_c = _SIGNS * (d * c / (2 * root) - v)
    return _SIGNS * d * root / 2 - scale * v, -scale, _SIGNS * root / 2, by_c * (1 - c * c)


def _tail_terms(parameters: Floats, v: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    d, c = parameters[:, :1], np.tanh(parameters[:, 1:])
    # At c = 0 the far tail is infinitely far away.
    c = np.where(np.abs(c) < 1e-9, np.where(c > 0, 1e-9, -1e-9), c)
    root, scale = np.sqrt(1 + c * c), 1 + _SIGNS * c
    by_c = -_SIGNS * v - d / (2 * c * c * root)
    return d * root / (2 * c) - scale * v, -scale, root / (2 * c), by_c * (1 - c * c)


def _density(z: Floats) -> Floats:
    return np.asarray(np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
