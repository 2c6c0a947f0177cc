"""Curves, marks, LROC and the model against readers, through `analyze`, against R's results."""

import numpy as np
import pytest

from mammoreader.analysis.formats.any_table import read_any_table
from mammoreader.analysis.formats.columns import Layout
from mammoreader.analysis.measures import estimate_measure
from mammoreader.analysis.plan import AnalysisPlan
from mammoreader.workflows.analysis import analyze
from tests.stats.reference import close, expected

ON_CURVES = {
    "partial_auc_specificity_0.8_1": {"measure": "partial_auc", "specificity": 0.8},
    "partial_auc_sensitivity_0.8_1_normalized": {"measure": "partial_auc", "sensitivity": 0.8},
    "sensitivity_at_specificity_0.9": {"measure": "sensitivity", "specificity": 0.9},
    "specificity_at_sensitivity_0.8": {"measure": "specificity", "sensitivity": 0.8},
    "binormal_auc": {"fit": "binormal"},
    "binormal_partial_auc_specificity_0.8_1": {
        "measure": "partial_auc",
        "specificity": 0.8,
        "fit": "binormal",
    },
    "binormal_sensitivity_at_specificity_0.9": {
        "measure": "sensitivity",
        "specificity": 0.9,
        "fit": "binormal",
    },
    "binormal_lr_auc": {"fit": "proproc"},
}
OF_MARKS = {
    "wafroc1": "wafroc1",
    "afroc1": "afroc1",
    "lesion_sensitivity": "lesion_sensitivity",
    "false_marks_per_negative_case": "false_marks",
}
OF_PLACES = {
    "pcl_fpf_0.2": {"measure": "pcl", "specificity": 0.8},
    "alroc_fpf_0.2": {"measure": "lroc", "specificity": 0.8},
    "alroc_fpf_1": {"measure": "lroc"},
}
TOLERANCES = {"empirical": (1e-12, 1e-12), "binormal": (1e-5, 1e-3), "proproc": (1e-3, 1e-3)}


def assert_block(data, options, block, scale=1):
    result = estimate_measure(data, AnalysisPlan(**options))
    value, test = TOLERANCES[options.get("fit", "empirical")]
    for row in block["per_reader"]:
        own = result.per_reader[str(row["modality"])][str(row["reader"])].estimate
        assert own / scale == pytest.approx(row["estimate"], rel=1e-9, abs=value), row
    reference = block["random_readers_random_cases"]
    assert result.test.p == pytest.approx(reference["p"], rel=1e-8, abs=test)
    for row in reference["differences"]:
        own = result.difference(*row["comparison"].split(" - "))
        assert own.se / scale == pytest.approx(row["se"], rel=1e-9, abs=test)


@pytest.mark.parametrize(
    "name", ["vandyke", "franken", "ruschin_3modalities", "vandyke_missing_reads"]
)
@pytest.mark.parametrize("key", ON_CURVES)
def test_curves(shared_data, name, key):
    if block := expected(shared_data, f"more/{name}_curves").get(key):
        data = read_any_table(shared_data / "stats" / f"{name}.csv", Layout())
        assert_block(data, ON_CURVES[key], block, 0.2 if "normalized" in key else 1)
    else:
        assert name != "vandyke"


@pytest.mark.parametrize("name", ["froc_tony", "froc_toy_unequal_weights"])
def test_marks(shared_data, name):
    reference = expected(shared_data, f"more/{name}_more")
    analysis = analyze(shared_data / "stats" / f"{name}_marks.csv", also="afroc")
    numbers = {
        "modality": analysis.data.ratings.modalities,
        "reader": analysis.data.ratings.readers,
    }
    for key, measure in OF_MARKS.items():
        assert_block(analysis.data, {"measure": measure}, reference[key])
    for kind in ("froc", "afroc", "wafroc"):
        drawn = {(curve.modality, curve.reader): curve for curve in analysis.curves[kind]}
        for row in reference[f"{kind}_curve"]["per_reader"]:
            curve = drawn[str(row["modality"]), str(row["reader"])]
            assert np.array([curve.x, curve.y]) == pytest.approx(np.array([row["x"], row["y"]]))
    assert len(drawn) == len(numbers["modality"]) * len(numbers["reader"])


@pytest.mark.parametrize("source", ["more/lroc_tony.csv", "froc_tony_marks.csv"])
@pytest.mark.parametrize("key", OF_PLACES)
def test_lroc(shared_data, source, key):
    data = read_any_table(shared_data / "stats" / source, Layout())
    assert_block(data, OF_PLACES[key], expected(shared_data, "more/lroc_tony")[key])


@pytest.mark.parametrize("name", ["cad_vandyke", "cad_ruschin"])
@pytest.mark.parametrize("cases", ["random", "fixed"])
def test_the_model_against_the_readers(shared_data, name, cases):
    block = expected(shared_data, f"more/{name}")["auc_model_against_readers"]
    block = block[f"random_readers_{cases}_cases"]
    path, fixed = (
        shared_data / "stats" / "more" / f"{name}.csv",
        "cases" if cases == "fixed" else None,
    )
    primary = analyze(path, compare=("model", "readers"), fixed=fixed).primary.result
    for result in (primary, analyze(path, fixed=fixed).models[0].result):
        assert (result.df, result.p) == (close(block["df"]), close(block["p"]))
        assert -result.estimate == close(block["readers_minus_model"])
        assert -result.ci_upper == close(block["ci_lower"])
