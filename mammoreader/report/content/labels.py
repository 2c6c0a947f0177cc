"""What things are called in the tables and figures of one analysis."""

from mammoreader.analysis.amounts import level
from mammoreader.analysis.results import Analysis
from mammoreader.phrases import capital


def measure_label(analysis: Analysis, measure: str) -> str:
    design = analysis.data.design
    if measure == "positive_rate" and design.is_paired:
        return "Chose side B"  # "answered right" would be read as "correctly"
    if measure == "positive_rate":
        return f"Answered {analysis.data.design.class_names[1]}"
    if measure == "accuracy" and design.is_paired:
        return "Proportion correct"
    special = {"seconds": "Reading time (s)", "agreement": "Weighted kappa", "mean": "Mean rating"}
    return special.get(measure) or capital(analysis.name_of(measure))


def interval_label(analysis: Analysis) -> str:
    return f"{level(1 - analysis.plan.alpha)} confidence intervals"


def modality_cell(analysis: Analysis, modality: str) -> str:
    """Empty where there is one modality, which drops the column."""
    return modality if len(analysis.data.ratings.modalities) > 1 else ""
