import os
import threading
import time

import pytest

from mammoreader.engines.cohort import run_cohort
from mammoreader.errors import Cancelled, UserError
from mammoreader.imaging.sources import ImageSource


@pytest.fixture
def sources(tmp_path):
    for number in range(6):
        (tmp_path / f"{number}.txt").write_text(str(number))
    return [ImageSource(tmp_path / f"{number}.txt") for number in range(6)]


def inverse(source):
    return {"inverse": 1 / int(source.path.read_text("utf-8"))}


def test_a_failure_is_listed_and_the_rest_go_on_in_order(sources):
    outcomes = run_cohort(sources, inverse)
    assert "ZeroDivisionError" in outcomes[0].failure
    assert [each.record["inverse"] for each in outcomes[1:]] == [1 / n for n in range(1, 6)]


def test_a_stopped_run_resumes_and_redoes_only_what_changed(sources, tmp_path):
    def stop_after_four(stage, done, total):
        if done == 4:
            raise Cancelled

    journal = tmp_path / "out" / "journal"
    with pytest.raises(Cancelled):
        run_cohort(sources, inverse, journal=journal, workers=1, progress=stop_after_four)
    with journal.open("a") as file:
        file.write('\n{"image": "cut sho')
    sources[2].path.write_text("20")
    outcomes = run_cohort(sources, inverse, journal=journal)
    assert [each.resumed for each in outcomes] == [False, True, False, True, False, False]
    assert outcomes[2].record == {"inverse": 0.05}
    assert sum(each.resumed for each in run_cohort(sources, inverse, journal=journal)) == 5


def test_results_made_with_other_settings_are_never_mixed_in(sources, tmp_path):
    journal = tmp_path / "journal"
    run_cohort(sources, inverse, journal=journal, settings="a")
    with pytest.raises(UserError, match="--force"):
        run_cohort(sources, inverse, journal=journal, settings="b")
    again = run_cohort(sources, inverse, journal=journal, settings="b", force=True)
    assert not any(each.resumed for each in again)


def test_a_local_cluster_works_in_other_processes(sources):
    pytest.importorskip("distributed")
    outcomes = run_cohort(sources, lambda _: {"pid": os.getpid()}, cluster="local", workers=1)
    assert {each.record["pid"] for each in outcomes}.isdisjoint({os.getpid()})


def test_no_more_images_are_held_than_the_job_was_granted_cores(sources, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {3}, raising=False)
    outcomes = run_cohort(sources, lambda _: {"thread": time.sleep(0.02) or threading.get_ident()})
    assert len({each.record["thread"] for each in outcomes}) == 1


def test_a_worker_that_dies_costs_only_its_image_which_the_next_run_retries(sources, tmp_path):
    dask = pytest.importorskip("dask")

    def die_on_the_first(source):
        return os._exit(1) if source.path.stem == "0" else {}

    journal = tmp_path / "journal"
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}):
        outcomes = run_cohort(
            sources, die_on_the_first, journal=journal, cluster="local", workers=1
        )
    assert "0.txt: its worker stopped" in outcomes[0].failure
    assert [each.record for each in outcomes[1:]] == [{}] * 5
    again = run_cohort(sources, lambda _: {}, journal=journal)
    assert [each.resumed for each in again] == [False] + [True] * 5
