"""What things are called in the prose, tables and figures of one analysis."""

from collections.abc import Sequence

from mammoreader.analysis.amounts import PERCENTAGES, amount, level, p_clause, span
from mammoreader.analysis.endpoints import EndpointResult
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import called, capital
from mammoreader.report.document import About
from mammoreader.stats.inference import Estimate


def measure_label(analysis: Analysis, measure: str) -> str:
    design = analysis.data.design
    if measure == "positive_rate" and design.is_paired:
        return "Chose side B"  # "answered right" would be read as "correctly"
    if measure == "positive_rate":
        return f"Answered {design.class_names[1]}"
    if measure == "accuracy" and design.is_paired:
        return "Proportion correct"
    special = {
        "seconds": "Reading time, mean (s)",
        "reading_time": "Reading time, geometric mean (s)",
        "false_marks": "False marks a negative case",
        "agreement": "Weighted kappa",
        "mean": "Mean rating",
    }
    return special.get(measure) or capital(analysis.name_of(measure))


def in_main_comparison(analysis: Analysis) -> list[EndpointResult]:
    """The endpoints that compare what the primary one does, as the main table's columns do."""
    return [each for each in analysis.endpoints if each.plan.compare == analysis.plan.compare]


def interval_label(analysis: Analysis) -> str:
    return f"{level(1 - analysis.plan.alpha)} confidence intervals"


def modality_cell(analysis: Analysis, modality: str) -> str:
    """Empty where there is one modality, which drops the column."""
    return modality if len(analysis.data.ratings.modalities) > 1 else ""


def modality_heads(analysis: Analysis, alone: str) -> list[str]:
    """Of the columns that stand side by side; `alone` heads that of a single modality."""
    names = analysis.data.ratings.modalities
    return (
        [titled("Modality", _short_name(analysis, name)) for name in names]
        if names[1:]
        else [alone]
    )


def modality_columns(analysis: Analysis, first: int) -> dict[int, About]:
    """What the columns under `modality_heads` are about, by their places."""
    names = analysis.data.ratings.modalities
    return {place: About(modality=name) for place, name in enumerate(names, first)}


def titled(kind: str, name: str) -> str:
    """A bare number would not say what it names."""
    return f"{kind} {name}" if name.isdigit() else name


def within(analysis: Analysis, modality: str) -> str:
    """Words that say which modality a figure is of, if there is a choice."""
    if modality in analysis.data.ratings.modalities[analysis.counts.modalities :]:
        return f" for the {modality} alone"
    return f" with {called(modality)}" if analysis.counts.modalities > 1 else ""


def contrast(analysis: Analysis, modalities: Sequence[str] | None, measure: str = "") -> str:
    """Reading times are compared by their ratio, and all else by its difference."""
    names = (_short_name(analysis, name) for name in modalities or ())
    return (" ÷ " if measure == "reading_time" else " − ").join(names)


def _short_name(analysis: Analysis, modality: str) -> str:
    """The one modality of a study has a number for a name, and is set against a model."""
    return "readers" if modality.isdigit() and analysis.counts.modalities == 1 else modality


def in_words(analysis: Analysis, measure: str, result: Estimate | None) -> str:
    """Such as "0.81 (95% CI 0.75 to 0.86)"."""
    if result is None or result.estimate is None:
        return "not estimable"
    value = amount(measure, result.estimate) + " s" * (measure in ("seconds", "reading_time"))
    return value if result.ci_lower is None else f"{value} ({_interval(analysis, measure, result)})"


def difference_in_words(
    analysis: Analysis, measure: str, result: Estimate | None, test: str = ""
) -> str:
    """Such as "difference 2.1 points; 95% CI 0.3 to 3.9"."""
    kind = "ratio" if measure == "reading_time" else "difference"
    if result is None or result.estimate is None:
        return f"{kind} not estimable"
    parts = [
        f"{kind} {amount(measure, result.estimate, True)}" + " points" * (measure in PERCENTAGES)
    ]
    parts += [_interval(analysis, measure, result, True)] if result.ci_lower is not None else []
    return "; ".join(filter(None, (*parts, test)))


def adjusted_p(analysis: Analysis, measure: str) -> float | None:
    """Of the secondary test of a measure that matches the planned comparison."""
    compared = set(analysis.plan.compare or analysis.data.ratings.modalities)
    tests = (each for each in analysis.secondary if each.measure == measure)
    return next((each.p_holm for each in tests if set(each.modalities) == compared), None)


def adjusted_clause(analysis: Analysis, measure: str) -> str:
    p = adjusted_p(analysis, measure)
    return "" if p is None else f"adjusted {p_clause(p, analysis.plan.alpha)}"


def _interval(analysis: Analysis, measure: str, result: Estimate, difference: bool = False) -> str:
    ends = span(measure, result.ci_lower, result.ci_upper, difference)
    return f"{level(1 - analysis.plan.alpha)} CI {ends}"
