"""Any options on any kind of study or table give a result or a plain refusal, never a traceback."""

import json
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mammoreader.analysis.data import ReaderData
from mammoreader.analysis.plan import MEASURES, METHODS, AnalysisPlan
from mammoreader.analysis.run import run_analysis
from mammoreader.errors import UserError
from mammoreader.report.content.outline import results_document, summary_blocks
from mammoreader.stats import Ratings
from mammoreader.study.protocol_file import TEMPLATES
from mammoreader.workflows.analysis import analyze
from tests.report.studies import simulated_study

HYPOTHESES = ("difference", "superiority", "non-inferiority", "equivalence")
PLACES = {"partial_auc": {"specificity": 0.8}, "pcl": {"specificity": 0.8}}
QUESTIONS = [
    *({"measure": measure, **PLACES.get(measure, {})} for measure in MEASURES),
    {"measure": "specificity", "sensitivity": 0.8},
    {"measure": "auc", "fit": "binormal"},
    {"measure": "partial_auc", "sensitivity": 0.7, "fit": "proproc"},
]
WAYS = [
    *({"method": method} for method in METHODS),
    *({"fixed": fixed} for fixed in ("readers", "cases")),
    {"test": "permutation"},
    {"prevalence": 0.01, "double_reading": True},
    {"compare": "model", "model_threshold": 0.5},
    {"also": ("auc",), "then": ("accuracy",), "null": 0.6},
]


def presentable(run):
    """Whether there was a result. If so, it must print."""
    try:
        analysis = run()
    except UserError:
        return False
    json.dumps(analysis.as_dict(), allow_nan=False)
    words = str(summary_blocks(analysis)) + analysis.conclusion
    assert " nan" not in words and "None" not in words and results_document(analysis).sections
    return True


@cache
def study_of(template):
    return simulated_study(template, cases=12)


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_template_with_every_endpoint(template):
    """The ways and the hypotheses take turns, so that each meets every measure on some template."""
    study, turn, worked = study_of(template), TEMPLATES.index(template), 0
    for number, question in enumerate(QUESTIONS):
        asked = {**question, "hypothesis": HYPOTHESES[(number + turn) % 4], "margin": 0.1}
        way = dict(WAYS[(number + turn) % len(WAYS)])
        if "compare" in way:
            way["compare"] = ("model", study.protocol.modalities[0].name)
        worked += presentable(lambda: analyze(study, threshold=3, **asked, **way))  # noqa: B023
        try:
            planned = simulated_study(template, cases=12, endpoint=asked)
        except UserError:
            continue
        worked += presentable(lambda: analyze(planned))  # noqa: B023
    assert worked > 2


@pytest.mark.parametrize("template", ["bac-grading", "reference-standard", "diagnostic"])
def test_a_study_with_no_truth(template):
    study = study_of(template)
    cases = tuple(replace(case, truth=None, lesions=0) for case in study.cases)
    assert presentable(lambda: analyze(replace(study, cases=cases)))


@st.composite
def awkward_reads(draw):
    """Ties, constant and perfect readers, gaps, split plots, lone readers and shared patients."""
    shape = draw(st.tuples(st.integers(1, 3), st.integers(1, 4), st.integers(1, 14)))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    truth = rng.random(shape[2]) < draw(st.sampled_from([0.5, 0.5, 0.1, 1]))
    values = rng.integers(1, 5, shape) + truth.astype(float)
    for modality, reader in product(*map(range, shape[:2])):
        own, half = values[modality, reader], np.arange(shape[2]) % 2 == reader % 2
        habits = [
            own,
            own,
            own,
            0 * own + 3,
            1 + 4.0 * truth,
            np.where(half, own, np.nan),
            own * np.nan,
        ]
        values[modality, reader] = habits[draw(st.integers(0, len(habits) - 1))]
    names = (tuple(map(str, range(1, count + 1))) for count in shape)
    ratings = Ratings(
        *names, truth, values, np.arange(shape[2]) // 2 if draw(st.booleans()) else None
    )
    return ReaderData(
        "reads",
        ratings,
        np.ones(shape[2], bool),
        seconds=ratings.with_values(values - 1),
        declined=ratings.with_values(np.isnan(values) * 1.0) if draw(st.booleans()) else None,
        localised=ratings.decisions(3),
        model_scores={"model": rng.normal(truth).round()},
        covariates={"density": list(rng.choice(["A", "B"], shape[2]))},
        traits={"years": {reader: reader for reader in ratings.readers}},
    )


@settings(max_examples=120)
@given(
    awkward_reads(), st.sampled_from(QUESTIONS), st.sampled_from(WAYS), st.sampled_from(HYPOTHESES)
)
def test_awkward_reads(data, question, way, hypothesis):
    compare = (
        ("model", "1")
        if "compare" in way
        else ("2", "1")
        if data.ratings.modalities[1:] and hypothesis != "difference"
        else None
    )
    plan = AnalysisPlan(
        **{**question, **way, "compare": compare}, hypothesis=hypothesis, margin=0.1, threshold=3
    )
    presentable(lambda: run_analysis(data, plan))
