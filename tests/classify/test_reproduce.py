import json

import pytest

from mammoreader.engines.journal import ResultJournal
from mammoreader.errors import UserError
from mammoreader.papers.papers import reproduce
from mammoreader.papers.results import mean_with_interval
from mammoreader.papers.run_comparison import is_higher, varies_more
from tests.classify.planted import write_set

# The accuracies in Table 4 of Ramadan (2020).
OS = [75, 85, 75, 80, 69, 77, 80, 77, 81, 74, 80, 77, 77, 85, 77]
DA = [79, 69, 83, 77, 78, 75, 78, 76, 69, 72, 77, 83, 76, 72, 75]
CS = [92, 90, 91, 86, 89, 89, 87, 90, 89, 85, 89, 87, 89, 90, 85]
DA_CS = [93, 92, 89, 94, 92, 91, 94, 93, 94, 90, 93, 91, 94, 93, 89]


def test_the_papers_runs_give_the_papers_tests():
    assert varies_more(OS, CS).p == pytest.approx(0.0081, abs=5e-5)
    assert varies_more(DA, DA_CS).p == pytest.approx(0.0012, abs=5e-5)
    assert varies_more(DA, DA_CS).lower_bound == pytest.approx(2.29, abs=0.005)
    assert is_higher(CS, OS).lower_bound == pytest.approx(8.54, abs=0.005)
    assert is_higher(DA, OS)[1:] == pytest.approx((-4.59, 0.90), abs=0.005)
    assert is_higher([84, 84], [84, 84]).p is None


def test_the_interval_over_runs():
    assert mean_with_interval([0.4, 0.5, 0.6, float("nan")]) == "50.0 (25.2–74.8)"
    assert mean_with_interval([0.4, 0.9], share=True) == "65.0 (0.0–100.0)"


def test_finished_runs_are_not_repeated_or_mixed_with_others(tmp_path):
    def journal(seed, force=False):
        return ResultJournal(tmp_path / "runs", {"seed": seed}, force, "another experiment")

    assert journal(1).once("a", lambda: [1]) == [1]
    assert journal(1).once("a", lambda: [2]) == [1]
    with pytest.raises(UserError, match="another experiment"):
        journal(2)
    assert journal(1, force=True).once("a", lambda: [2]) == [2]


def test_runs_on_other_labels_are_not_resumed(tmp_path):
    table, out = write_set(tmp_path / "set", 18) / "labels.csv", tmp_path / "out"
    reproduce("double-distilled", table, out, quick=True)
    table.write_bytes(table.read_bytes().replace(b"normal", b"malignant", 1))
    with pytest.raises(UserError, match="on other data"):
        reproduce("double-distilled", table, out, quick=True)


def test_a_negative_seed_is_refused(tmp_path):
    with pytest.raises(UserError, match="seed"):
        reproduce("dense-kunet", tmp_path, tmp_path, seed=-1)


@pytest.mark.parametrize("paper", ["cheat-sheet", "double-distilled", "dcnn"])
def test_each_experiment_writes_its_tables_and_plot(paper, planted_set, tmp_path, run_cli):
    words = ("--data", planted_set, "--out", tmp_path, "--quick", "--json")
    status, text, _ = run_cli("reproduce", paper, *words)
    assert status == 0
    assert all((tmp_path / f"{table['name']}.csv").exists() for table in json.loads(text)["tables"])
    report = (tmp_path / "results.md").read_text("utf-8")
    for words in ("| published |", "| paper's protocol |", "| by patient |", "| majority |"):
        assert words in report
    assert (tmp_path / f"{paper}.png").stat().st_size > 10_000


def test_the_synthetic_experiment_runs_on_unseen_patients_only(shared_data, tmp_path):
    result = reproduce("synthetic-training", shared_data, tmp_path / "out", quick=True)
    assert [row[0] for row in result.tables[0].rows][::2] == [50, 0]
    images = sorted((shared_data / "cbis-ddsm-mass-800/images").glob("Mass-Training*"))[:60]
    rows = [f"{path},{('benign', 'malignant')[n // 30]}" for n, path in enumerate(images)]
    (tmp_path / "seen.csv").write_text("\n".join(["file,class", *rows]))
    with pytest.raises(UserError, match="learnt from these test patients"):
        reproduce("synthetic-training", tmp_path / "seen.csv", tmp_path / "leak", quick=True)
