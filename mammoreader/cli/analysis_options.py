"""The options that `analyze`, `report`, `export` and `power` share."""

import argparse
import re
from pathlib import Path
from typing import Any, get_args

from mammoreader.cli.terminal import add_unblind
from mammoreader.study.measures import FITS, TESTS, Measure

HYPOTHESES = ("difference", "superiority", "non-inferiority", "equivalence")
LAYOUT = (
    "positive",
    "negative",
    "reader_columns",
    "modality_columns",
    "columns",
    "model",
    "lesions",
)
_PLAN = (
    *("measure", "hypothesis", "compare", "margin", "null", "alpha", "method", "fixed"),
    *("threshold", "specificity", "sensitivity", "fit", "test", "scale", "also", "then"),
    *("model_threshold", "prevalence", "double_reading", "triage", "experience_years", "unit"),
)


def add_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        metavar="STUDY_OR_TABLE",
        help="a study; a CSV or xlsx table; an .imrmc or .lrc file; or an RJafroc workbook",
    )
    add_unblind(parser)
    add_layout(parser)


def add_layout(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "how to read a table", "Usual headers: reader, modality, case, truth, rating."
    ).add_argument
    for option, value, words in (
        ("--positive", "WORD", "the truth that means positive, where it is not 0 and 1"),
        ("--negative", "WORD", "the truth that means negative, beyond normal, benign and 0"),
        ("--reader-columns", "HEADER", "a column for each reader; * stands for any text"),
        ("--modality-columns", "HEADER", "a column of ratings for each modality"),
    ):
        add(option, type=comma_list, action="extend", default=[], metavar=value, help=words)
    add(
        *("--column", "--columns"),
        dest="columns",
        type=_column_pairs,
        action="extend",
        metavar="ROLE=HEADER",
        help="which column is which, as case=image,patient=woman; the roles are reader, modality, "
        "case, truth, rating, answer, confidence, patient, seconds, model_score and others",
    )
    add("--model", metavar="READER", help="the reader whose ratings are a model's scores")
    add("--lesions", type=Path, metavar="TABLE", help="for a table of marks: case, lesion, weight")


def _column_pairs(text: str) -> list[tuple[str, str]]:
    pairs = [pair.partition("=") for pair in re.split(r",(?=\s*\w+\s*=)", text)]
    if not all(sign for _, sign, _ in pairs):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form ROLE=HEADER")
    return [(role.strip().lower(), header.strip()) for role, _, header in pairs]


def add_names(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--names", action="store_true", help="use readers' names, not pseudonyms")


def add_plan(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "what to test", "A study follows its protocol; for a study these add a post hoc analysis."
    )
    group.add_argument("--measure", help=f"{', '.join(get_args(Measure))} (default auc)")
    add_curve(group)
    group.add_argument("--hypothesis", choices=HYPOTHESES, help="default: a two-sided difference")
    group.add_argument(
        "--compare",
        type=comma_list,
        metavar="NEW,REFERENCE",
        help="two modalities; or model,MODALITY",
    )
    group.add_argument("--margin", type=float, help="for non-inferiority or equivalence, as 0.05")
    group.add_argument("--null", type=float, help="the value to test a single modality against")
    group.add_argument("--alpha", type=float, help="two-sided level (default 0.05)")
    group.add_argument(
        "--method",
        "--covariance",
        type=str.lower,
        choices=("jackknife", "delong", "unbiased", "u-statistic"),
        help="the AUC's covariance (default jackknife); u-statistic is iMRMC's analysis",
    )
    group.add_argument("--fixed", choices=("readers", "cases"), help="default: both are random")
    group.add_argument("--threshold", type=float, help="the lowest rating that counts as positive")
    add = group.add_argument
    add("--model-threshold", type=float, help="the model's lowest score that counts as positive")
    add("--test", choices=TESTS, help="permutation: whether these readers beat chance")
    add("--scale", choices=("logit", "plain"), help="of an interval near 0 or 1 (default logit)")
    add("--unit", choices=("breast", "case"), help="where each breast was rated (default breast)")
    for name, kind in (("also", "a co-primary endpoint"), ("then", "the next endpoint in order")):
        words = f"{kind}, such as specificity,non-inferiority,margin=0.05"
        add(f"--{name}", action="append", metavar="ENDPOINT", help=words)
    add = parser.add_argument_group("beside the tests").add_argument
    words = "a table's subgroups, of cases or of readers"
    add("--by", type=comma_list, action="extend", default=[], metavar="COLUMN", help=words)
    add("--experience-years", type=float, help="split readers here, and not at their median")
    add("--prevalence", type=float, help="predictive values and recall at this share, as 0.006")
    add("--double-reading", action="store_true", default=None, help="simulate it, and triage")
    add("--triage", type=float, help="the share of negative cases that a model clears (0.5)")


def add_curve(group: "argparse._ActionsContainer") -> None:
    add = group.add_argument
    add("--specificity", type=float, help="where sensitivity is read, or a partial area starts")
    add("--sensitivity", type=float, help="where specificity is read, or a partial area starts")
    add("--fit", type=str.lower, choices=FITS, help="the ROC curve (default empirical)")


def analysis_options(arguments: argparse.Namespace) -> dict[str, Any]:
    names = (*_PLAN, *LAYOUT, "unblind", "by")
    return {name: getattr(arguments, name) for name in names}


def comma_list(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(",") if word.strip())
