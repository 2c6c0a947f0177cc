from datetime import timedelta

import pytest

from mammoreader.errors import UserError
from mammoreader.study import events
from mammoreader.study.responses import Response
from mammoreader.study.scoring import collect_results
from mammoreader.study.sitting import Sitting
from tests.study.building import read, tiny_study, verdict

DIAGNOSIS = Response(answers={"birads": "Benign", "suspicion": 10, "recall": "No"})


def test_a_sitting_resumes_where_the_last_one_stopped(study):
    read(study, "ana", 2)
    with Sitting(study, "ANA ") as sitting:
        assert sitting.pending().position == 2


def test_a_correction_keeps_both_versions_and_only_the_last_case_reopens(study):
    with Sitting(study, "ana") as sitting:
        first, second = sitting.schedule[:2]
        sitting.record(first, verdict(seconds=1))
        sitting.record(second, verdict("Real", seconds=2))
        assert (sitting.before(sitting.pending()), sitting.before(second)) == (second, None)
        sitting.record(second, verdict("Synthetic", 5, seconds=3))
        with pytest.raises(UserError, match="cannot be answered"):
            sitting.record(first, verdict())
    stored = "SELECT version, value FROM answers WHERE presentation_id = ? AND question = 'verdict'"
    assert study.rows(stored, second.id) == [(1, "Real"), (2, "Synthetic")]
    corrected = collect_results(study).reads[1]
    assert (corrected.rating, corrected.versions, corrected.seconds) == (10, 2, 5)


def test_an_incomplete_answer_is_refused_unless_the_case_cannot_be_assessed(study):
    with Sitting(study, "ana") as sitting:
        with pytest.raises(UserError, match="Confidence"):
            sitting.record(sitting.pending(), Response(answers={"verdict": "Real"}))
        unsure = Response(answers={"verdict": "Real", "reason": "dark"}, cannot_assess=True)
        sitting.record(sitting.pending(), unsure)
    (only,) = collect_results(study).reads
    assert (only.answers, only.rating, only.cannot_assess) == ({"reason": "dark"}, None, True)


def test_nothing_can_be_changed_after_finishing_in_an_earlier_sitting(study):
    read(study, "ana")
    with Sitting(study, "ana") as sitting:
        assert sitting.before(None) is None


def test_the_unaided_answer_is_locked_even_where_readers_may_go_back(tmp_path):
    study = tiny_study(tmp_path / "s", template="ai-aided", reading={"go_back": "any"})
    with Sitting(study, "ana") as sitting:
        unaided, aided, following = sitting.schedule[:3]
        sitting.record(unaided, DIAGNOSIS)
        assert sitting.before(aided) is None
        assert sitting.starting_point(aided).answers == DIAGNOSIS.answers
        sitting.record(aided, DIAGNOSIS)
        assert sitting.before(following) == aided
        with pytest.raises(UserError):
            sitting.record(unaided, DIAGNOSIS)


@pytest.mark.parametrize(("days", "allowed"), [(-5, False), (27.9, False), (28.1, True)])
def test_the_washout_is_enforced(days, allowed, tmp_path, monkeypatch):
    study = tiny_study(tmp_path / "s", template="crossover")
    read(study, "ana", 6, DIAGNOSIS)
    later = events.now() + timedelta(days=days)
    monkeypatch.setattr(events, "now", lambda: later)
    with Sitting(study, "ana") as sitting:
        if allowed:
            sitting.record(sitting.pending(), DIAGNOSIS)
        else:
            with pytest.raises(UserError, match="next session opens"):
                sitting.record(sitting.pending(), DIAGNOSIS)
    assert len(collect_results(study).reads) == 6 + allowed


def test_warm_up_cases_come_first_and_are_never_analysed(tmp_path):
    study = tiny_study(tmp_path / "s", reading={"warm_up": 2, "warm_up_feedback": True})
    with Sitting(study, "ana") as sitting:
        assert [bool(each.feedback) for each in sitting.schedule] == [True] * 2 + [False] * 6
    read(study, "ana")
    results = collect_results(study)
    assert len(results.reads) == len(results.cases) == 6
