"""How numbers are written, the same in the terminal, the window and the report."""

import math

from mammoreader.stats.inference import Estimate

MEASURE_NAMES = {
    "auc": "AUC",
    "wafroc": "wAFROC area",
    "afroc": "AFROC area",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "positive_rate": "share called positive",
    "mean": "rating",
    "agreement": "kappa",
    "seconds": "reading time",
}
PERCENTAGES = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "positive_rate")
BOUNDED = (*PERCENTAGES, "auc", "wafroc", "afroc")
_RANGES = {"agreement": (-1.0, 1.0), "seconds": (0.0, math.inf)}
NO_VALUE = "–"


def amount(measure: str, value: float | None, difference: bool = False) -> str:
    """A value of a measure. A difference between percentages is in points, with no sign for it."""
    if value is None:
        return NO_VALUE
    if measure in BOUNDED:
        value = min(max(value, -1.0 if difference else 0.0), 1.0)
    elif not difference:
        low, high = _RANGES.get(measure, (value, value))
        value = min(max(value, low), high)
    if measure in PERCENTAGES:
        # The nudge rounds halves up, as readers of a paper expect: 61.25 is 61.3.
        text = f"{100 * value * (1 + 1e-12):z.1f}" + ("" if difference else "%")
    else:
        digits = {"seconds": 1, "mean": 2, "agreement": 2}.get(measure, 3)
        text = f"{value * (1 + 1e-12):z.{digits}f}"
    return text.replace("-", "−")


def gap(measure: str, value: float) -> str:
    """A difference with its unit."""
    if measure in PERCENTAGES:
        return f"{amount(measure, value, True).removesuffix('.0')} percentage points"
    return amount(measure, value, True)


def span(measure: str, low: float | None, high: float | None, difference: bool = False) -> str:
    if low is None or high is None:
        return NO_VALUE
    return f"{amount(measure, low, difference)} to {amount(measure, high, difference)}"


def with_interval(measure: str, result: Estimate | None, difference: bool = False) -> str:
    if result is None or result.estimate is None:
        return NO_VALUE
    value = amount(measure, result.estimate, difference)
    if result.ci_lower is None:
        return value
    ends = span(measure, result.ci_lower, result.ci_upper, difference).replace("%", "")
    return f"{value} ({ends})"


def p_value(p: float | None, alpha: float = 0.05) -> str:
    """Enough digits to show which side of alpha it lies on."""
    if p is None:
        return NO_VALUE
    if p < 0.001:
        return "<0.001"
    digits = 2 if p >= 0.1 else 3
    while digits < 8 and round(p, digits) == alpha != p:
        digits += 1
    return f"{p:.{digits}f}"


def p_clause(p: float | None, alpha: float = 0.05) -> str:
    text = p_value(p, alpha)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def level(confidence: float) -> str:
    return f"{100 * confidence:.4g}%"
