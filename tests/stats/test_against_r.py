"""Every method against the results of MRMCaov, iMRMC, RJafroc, pROC, irr and psych."""

import pytest

from mammoreader import stats
from tests.stats.reference import assert_estimate, close, expected, load, load_marks

COMPARISONS = [
    "vandyke",
    "franken",
    "vandyke_missing_reads",
    "kundel_partially_paired",
    "ruschin_3modalities",
    "sim_split_plot",
]
TURING_TESTS = ["vtt_3x80", "vtt_3x80_edge"]
MODELS = {
    "random_readers_random_cases": {},
    "fixed_readers_random_cases": {"readers_random": False},
    "random_readers_fixed_cases": {"cases_random": False},
}


def blocks(ratings, reference):
    for covariance in ("jackknife", "delong", "unbiased"):
        if block := reference.get(f"auc_or_{covariance}"):
            yield ratings, "auc", covariance, block
    decisions = ratings.decisions(reference["binary"]["positive_if_rating_at_least"])
    for metric in ("sensitivity", "specificity"):
        yield decisions, metric, "jackknife", reference["binary"][f"{metric}_or_jackknife"]


def assert_comparison(result, block, model, clips=True):
    reference = block[model]
    for row in block["per_reader"]:
        assert_estimate(result.per_reader[str(row["modality"])][str(row["reader"])], row)
    for name, value in block["variance_components"].items():
        assert getattr(result.components, name) == close(value), name
    assert result.test.statistic == close(reference.get("F", reference.get("chi2")))
    assert result.test.ddf == close(reference.get("ddf"))
    assert result.test.p == close(reference["p"])
    for row in reference["differences"]:
        assert_estimate(result.difference(*row["comparison"].split(" - ")), row)
    for row in reference["per_modality"]:
        mean = result.per_modality[str(row["modality"])]
        if row["se"] == 0:
            assert (mean.estimate, mean.ci_lower) == (row["estimate"], None)
        elif clips:
            assert_estimate(mean, row)
        else:
            assert_estimate(mean, {**row, "ci_upper": min(row["ci_upper"], 1)})


@pytest.mark.parametrize("name", COMPARISONS)
def test_obuchowski_rockette(shared_data, name):
    for ratings, metric, covariance, block in blocks(
        load(shared_data, name), expected(shared_data, name)
    ):
        for model in MODELS.keys() & block.keys():
            result = stats.mrmc(ratings, metric, covariance=covariance, **MODELS[model])
            assert_comparison(result, block, model)


def test_one_modality(shared_data):
    name = "vandyke_single_modality"
    for ratings, metric, covariance, block in blocks(
        load(shared_data, name), expected(shared_data, name)
    ):
        result = stats.mrmc(ratings, metric, covariance=covariance, null=0.5).per_modality["1"]
        assert_estimate(result, block)
        assert result.p == close(block["derived_in_base_r"]["p_two_sided"])


def test_large_study(shared_data):
    result = stats.mrmc(load(shared_data, "bench_20x2x1000"))
    assert result.test.p == pytest.approx(0.0899730538, abs=1e-10)


@pytest.mark.parametrize("name", [*COMPARISONS, *TURING_TESTS, "vandyke_single_modality"])
@pytest.mark.parametrize("kind", ["ustat", "mle"])
def test_u_statistic(shared_data, name, kind):
    result = stats.u_statistic(load(shared_data, name), likelihood=kind == "mle")
    for row in expected(shared_data, name)["auc_imrmc"][kind]:
        if row["modalityB"] == "NO_MOD":
            found, key = result.per_modality[row["modalityA"]], "AUCA"
        else:
            found, key = result.difference(row["modalityA"], row["modalityB"]), "AUCAminusAUCB"
        assert (found.estimate, found.variance) == (close(row[key]), close(row[f"var{key}"]))
        assert getattr(found, "satterthwaite_df", None) == close(row["dfBDG"])
        assert (found.ci_lower, found.ci_upper) == (close(row["botCIBDG"]), close(row["topCIBDG"]))
        assert found.p == close(row["pValueBDG"])
        assert (found.p is None) == ("negative" in (found.note or ""))


@pytest.mark.parametrize("name", ["froc_tony", "froc_toy_unequal_weights"])
def test_marks(shared_data, name):
    marks = load_marks(shared_data, name)
    reference = expected(shared_data, name)
    model = "random_readers_random_cases"
    assert_comparison(stats.mrmc(marks.wafroc()), reference["wafroc"], model)
    assert_comparison(stats.mrmc(marks.afroc()), reference["afroc"], model)
    highest = stats.mrmc(marks.highest_ratings())
    assert_comparison(highest, reference["highest_rating_auc"], model, clips=False)


@pytest.mark.parametrize("name", TURING_TESTS)
def test_real_or_synthetic(shared_data, name):
    ratings, answers = load(shared_data, name), load(shared_data, name, "answer")
    reference = expected(shared_data, name)
    for scores, row in zip(ratings.values[0], reference["per_reader"], strict=True):
        for counts in (row["accuracy"], row["sensitivity"], row["specificity"]):
            found = stats.proportion(counts["x"], counts["n"], null=0.5)
            assert [found.ci_lower, found.ci_upper] == close(counts["clopper_pearson"])
            assert found.p == pytest.approx(counts["p_exact_two_sided"], rel=1e-9)
            assert list(stats.wilson(counts["x"], counts["n"])) == close(counts["wilson"])
        area = stats.auc(ratings.truth, scores)
        assert area.estimate == close(row["auc"]["estimate"])
        assert area.variance == close(row["auc"]["delong_variance"])
        if area.estimate < 1:
            assert [area.ci_lower, area.ci_upper] == close(row["auc"]["delong_ci"])
    for row in reference["cohen_kappa"]:
        kappa = stats.cohen_kappa(*(answers.values[0, int(at) - 1] for at in row["readers"]))
        assert (kappa.estimate, kappa.p) == (close(row["kappa"]), close(row["p"]))
        if row["p"] is not None:
            assert [kappa.ci_lower, kappa.ci_upper] == close(row["ci_psych"])
    fleiss = stats.fleiss_kappa(answers.values[0])
    assert fleiss.estimate == close(reference["fleiss_kappa"]["kappa"])
    assert fleiss.p == close(reference["fleiss_kappa"]["p"])
    for metric in ("accuracy", "sensitivity", "specificity", "auc"):
        block = reference[f"mean_{metric}_or_jackknife"]
        (mean,) = stats.mrmc(ratings if metric == "auc" else answers, metric).per_modality.values()
        assert_estimate(mean, block)
        verdict = stats.judge(mean, "equivalence", 0.5, 0.1)
        ends = block["derived_in_base_r"]["ci90_untruncated"]
        assert [verdict.ci_lower, verdict.ci_upper] == close(ends)


def test_power(shared_data):
    pilot = stats.Variability.from_pilot(load(shared_data, "vandyke"))
    reference = expected(shared_data, "vandyke_power")
    for row in reference["power_grid"]:
        goal = stats.Goal(
            row["effect_size"],
            readers_random=row["analysis"] != "FRRC",
            cases_random=row["analysis"] != "RRFC",
        )
        assert stats.power(pilot, row["readers"], row["cases"], goal) == close(row["power"], 1e-7)
    for row in reference["cases_for_80_percent_power"]:
        needed = stats.cases_needed(pilot, row["readers"], stats.Goal(row["effect_size"]))
        assert (needed if needed and needed <= 2000 else None) == row["cases"]
