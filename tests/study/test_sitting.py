from contextlib import suppress
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from mammoreader import open_sitting, write_packet
from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape
from mammoreader.study import clock, events
from mammoreader.study.answer_checks import contradiction
from mammoreader.study.interludes import Washout
from mammoreader.study.marks import Mark
from mammoreader.study.protocol_file import make_protocol
from mammoreader.study.responses import Response
from mammoreader.study.scoring import collect_results
from mammoreader.study.sitting import Sitting
from tests.study.building import read, tiny_study, verdict

YES_OR_NO = [{"label": "No", "score": 0}, {"label": "Yes", "score": 1}]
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
    assert corrected.revised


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


def marked(**changes):
    mark = {"slot": 0, "x": 3, "y": 4.5, "rating": 10, **changes}
    return Response(answers={**DIAGNOSIS.answers, "marks": [mark]})


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (replace(DIAGNOSIS, seconds=-1), "reading time"),
        (replace(DIAGNOSIS, seconds=float("nan")), "reading time"),
        (replace(DIAGNOSIS, interactions={"zoom": -1}), "counts"),
        (Response(answers={**DIAGNOSIS.answers, "mark": []}), "No question has the id 'mark'"),
        (marked(slot=1), "does not have"),
        (marked(frame=1), "frame 1"),
        (marked(x=16), "outside"),
        (marked(y=-1), "outside"),
        (marked(slot=-1), "valid answer"),
        (marked(x=float("inf")), "valid answer"),
        (marked(rating=101), "valid answer"),
        (marked(rating=None), "valid answer"),
    ],
)
def test_what_no_reader_could_have_given_is_refused(response, cause, tmp_path):
    study = tiny_study(tmp_path / "s", cases=1, template="diagnostic")
    with Sitting(study, "ana") as sitting, pytest.raises(UserError, match=cause):
        sitting.record(sitting.pending(), response)
    assert not collect_results(study).reads


def test_a_mark_is_stored_alike_from_a_dictionary_and_from_its_type(tmp_path):
    study = tiny_study(tmp_path / "s", cases=2, template="diagnostic")
    typed = Response(answers={**DIAGNOSIS.answers, "marks": [Mark(Shape.point(3, 4.5), 10)]})
    for response in (marked(x=np.float64(3)), typed):
        read(study, "ana", 1, response)
    assert [each.answers for each in collect_results(study).reads] == [marked().answers] * 2


def test_only_the_case_in_hand_or_one_that_may_be_corrected_is_shown(tmp_path):
    study = tiny_study(tmp_path / "s", template="ai-aided")

    def shown():
        for presentation in sitting.schedule:
            with suppress(UserError):
                sitting.show(presentation)
                yield presentation.position

    with Sitting(study, "ana") as sitting, Sitting(study, "ben") as other:
        for visible in ([0], [1], [1, 2], [3]):
            assert list(shown()) == visible
            sitting.record(sitting.pending(), DIAGNOSIS)
        for presentation in (other.pending(), None):
            with pytest.raises(UserError, match="cannot be shown"):
                sitting.show(presentation)
        with pytest.raises(UserError, match="cannot be shown"):
            sitting.load_ahead(sitting.schedule[6], list)


def test_the_next_session_cannot_be_seen_during_the_washout(tmp_path):
    study = tiny_study(tmp_path / "s", template="crossover")
    read(study, "ana", 6, DIAGNOSIS)
    with Sitting(study, "ana") as sitting, pytest.raises(UserError, match="next session opens"):
        assert isinstance(sitting.now(), Washout)
        sitting.show(sitting.pending())


def test_the_clock_and_the_time_limit_need_no_window(tmp_path, monkeypatch):
    watch = SimpleNamespace(now=0.0, perf_counter=lambda: watch.now)
    monkeypatch.setattr(clock, "time", watch)
    study = tiny_study(tmp_path / "s", reading={"time_limit_s": 10})
    with Sitting(study, "ana") as sitting:
        first = sitting.pending()
        sitting.show(first)
        watch.now += 4
        sitting.record(first, verdict())
        assert sitting.go_back() and sitting.show(first).seconds_left == 6
        watch.now += 7
        sitting.pause()
    with Sitting(study, "ana") as sitting:
        assert sitting.show(first).images == ()
    assert collect_results(study).reads[0].seconds == 4


@pytest.mark.parametrize(
    ("birads", "suspicion", "recall", "mark", "queried"),
    [
        (5, 2, "No", None, True),
        (5, 2, "Yes", None, True),
        (4, 40, "No", None, True),
        (1, 90, "No", None, True),
        (3, 80, "No", None, True),
        (2, 5, "Yes", None, True),
        (1, 0, "No", 95, True),
        (4, 3, "Yes", None, False),
        (5, 95, "Yes", 5, False),
        (3, 2, "Yes", None, False),
        (3, 2, "No", 20, False),
        (1, 0, "No", None, False),
    ],
)
def test_answers_that_contradict_each_other_are_queried(birads, suspicion, recall, mark, queried):
    script = make_protocol({"template": "diagnostic"}).script()
    answers = {"birads": script.questions[0].labels[birads - 1], "suspicion": suspicion}
    answers |= {"recall": recall, "marks": marked(rating=mark).answers["marks"] if mark else []}
    assert bool(contradiction(script, Response(answers=answers))) == queried


def test_the_endpoints_own_questions_are_expected_to_agree():
    questions = [
        {"id": "pom", "kind": "number", "text": "Probability"},
        {"id": "call", "kind": "choice", "text": "Call", "options": YES_OR_NO},
    ]
    endpoint = {"rating": "pom", "decision": "call"}
    protocol = make_protocol({"title": "t", "questions": questions, "endpoint": endpoint})
    response = Response(answers={"pom": 99, "call": "No"})
    assert contradiction(protocol.script(), response) == "Probability: 99, but Call: No."


def test_a_trial_goes_through_every_session_and_leaves_no_trace(tmp_path, monkeypatch):
    study = tiny_study(tmp_path / "s", template="crossover")
    read(study, "ana", 2, DIAGNOSIS)
    (packet,) = write_packet(study.path, tmp_path / "packet", "ben")
    monkeypatch.setenv("MAMMOREADER_DATA", str(tmp_path / "user data"))

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    with open_sitting(study.path, trial=True) as sitting:
        seen = []
        while presentation := sitting.pending():
            seen.append(sitting.show(presentation))
            sitting.record(presentation, DIAGNOSIS)
    assert len(seen) == 12
    with pytest.raises(UserError, match="would show its cases before they are read"):
        open_sitting(packet, trial=True)
    assert files() == before
