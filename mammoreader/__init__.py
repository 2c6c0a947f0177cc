"""Design, run and analyse blinded mammography reader studies.

The names below are the Python API (docs/python.md). Each loads its module when first used, so that
importing this package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "errors": ["UserError", "Cancelled"],
    "imaging.display": ["display_values"],
    "imaging.loading": ["load"],
    "study.protocol_file": ["load_protocol", "make_protocol"],
    "study.responses": ["Response"],
    "workflows.analysis": ["analyze"],
    "engines.bac.finding": ["find_bac", "measure_bac"],
    "workflows.bac.cohort": ["run_bac"],
    "workflows.bac.exams": [
        *("bac_worklist", "confirm_bac", "write_bac_report", "write_bac_table"),
    ],
    "workflows.bac.training": ["train_bac"],
    "workflows.classify.scoring": ["classify_image", "classify_images"],
    "workflows.classify.training": [
        "train_classifier",
        "check_training_data",
        "evaluate_classifier",
    ],
    "workflows.study.demo": ["create_demo"],
    "workflows.export": ["export"],
    "workflows.images": ["inspect_images", "render_image"],
    "collection.labelled": ["read_labelled"],
    "collection.reading": ["read_collection"],
    "collection.pacs.server": ["Server"],
    "workflows.pacs": ["pacs_find", "pacs_get", "pacs_send", "IncompleteRetrieval"],
    "workflows.power": ["plan_size"],
    "workflows.public_data": ["get_public_images"],
    "workflows.report": ["write_report", "share_data"],
    "papers.papers": ["reproduce"],
    "workflows.study.audit": ["study_audit", "accept_audit"],
    "workflows.study.creation": ["create_study", "survey_study"],
    "workflows.study.protocols": ["study_protocol", "describe_study", "write_plan"],
    "workflows.study.sources": ["case_sources"],
    "workflows.study.management": [
        *("study_status", "verify_study", "open_sitting", "write_packet", "write_answers"),
        *("merge_answers", "add_reader", "withdraw_reader", "withdraw_case", "black_out_regions"),
        *("restore_answers", "decline_answers", "correct_truth"),
    ],
    "workflows.study.rounds": ["disputed_cases", "add_round", "write_truth_table", "write_labels"],
    "workflows.study.review": [
        *("review_cases", "mend_lesions", "write_case_figure", "write_feedback"),
    ],
    "study.verdicts": ["case_verdicts"],
    "study.drafts": ["Lesion"],
    "imaging.shapes": ["Shape"],
    "workflows.study.text": [
        *("text_queue", "write_text_pictures", "keep_queued", "black_out_queued"),
    ],
    "workflows.study.results": ["study_results"],
    "workflows.synthesis.assessment": ["assess_generator"],
    "workflows.synthesis.sampling": ["sample_images"],
    "workflows.synthesis.training": ["train_generator", "TrainingSettings"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mammoreader' has no attribute {name!r}")
    return getattr(import_module(f"mammoreader.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
