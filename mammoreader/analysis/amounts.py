"""How numbers are written, the same in the terminal, the window and the report."""

import math

from mammoreader.stats.inference import Estimate

MEASURE_NAMES = {
    "auc": "AUC",
    "empirical_auc": "empirical AUC",
    "partial_auc": "partial AUC",
    "wafroc": "wAFROC area",
    "afroc": "AFROC area",
    "wafroc1": "wAFROC1 area",
    "afroc1": "AFROC1 area",
    "lroc": "LROC area",
    "pcl": "share correctly localised",
    "lesion_sensitivity": "lesion sensitivity",
    "false_marks": "number of false marks on a negative case",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "decided_sensitivity": "sensitivity of the decisions",
    "decided_specificity": "specificity of the decisions",
    "positive_rate": "share called positive",
    "mean": "rating",
    "agreement": "kappa",
    "seconds": "reading time",
    "reading_time": "reading time",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
    "recall_rate": "recall rate",
    "detection_rate": "cancers detected in 1,000",
}
PERCENTAGES = (
    *("accuracy", "balanced_accuracy", "sensitivity", "specificity", "positive_rate", "pcl"),
    *("decided_sensitivity", "decided_specificity", "lesion_sensitivity"),
    *("ppv", "npv", "recall_rate"),
)
BOUNDED = (
    *PERCENTAGES,
    *("auc", "empirical_auc", "partial_auc", "lroc", "detection_rate"),
    *("wafroc", "afroc", "wafroc1", "afroc1"),
)
_RANGES = {"agreement": (-1.0, 1.0), "seconds": (0.0, math.inf), "false_marks": (0.0, math.inf)}
_DIGITS = {"seconds": 1, "mean": 2, "agreement": 2, "false_marks": 2, "npv": 2, "detection_rate": 1}
NO_VALUE = "–"


def natural(measure: str, value: float) -> float:
    """In the unit that is shown. Reading time is held as the logarithm of its seconds, so this
    gives a geometric mean or, of a difference, a ratio."""
    if measure == "reading_time":
        return math.exp(min(value, 50))
    return value * (100 if measure in PERCENTAGES else 1000 if measure == "detection_rate" else 1)


def amount(measure: str, value: float | None, difference: bool = False) -> str:
    """A value of a measure. A difference between percentages is in points, with no sign for it."""
    if value is None:
        return NO_VALUE
    if measure in BOUNDED:
        value = min(max(value, -1.0 if difference else 0.0), 1.0)
    elif not difference:
        low, high = _RANGES.get(measure, (value, value))
        value = min(max(value, low), high)
    digits = _DIGITS.get(measure, 1 if measure in PERCENTAGES else 3)
    if measure == "reading_time":
        digits = 2 if difference else 1
    # The nudge rounds halves up, as readers of a paper expect: 61.25 is 61.3.
    text = f"{natural(measure, value) * (1 + 1e-12):z.{digits}f}".replace("-", "−")
    return text + ("%" if measure in PERCENTAGES and not difference else "")


def gap(measure: str, value: float) -> str:
    """A difference with its unit."""
    if measure in PERCENTAGES:
        return f"{amount(measure, value, True).removesuffix('.0')} percentage points"
    if measure == "reading_time":
        return level(math.expm1(value))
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
    digits = 2 if round(p, 3) >= 0.1 else 3
    while digits < 8 and round(p, digits) == alpha != p:
        digits += 1
    return f"{p:.{digits}f}"


def p_clause(p: float | None, alpha: float = 0.05) -> str:
    text = p_value(p, alpha)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def level(confidence: float) -> str:
    return f"{100 * confidence:.4g}%"
