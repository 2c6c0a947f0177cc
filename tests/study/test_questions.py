"""Questions about each breast, and marks with shapes and questions of their own."""

import pytest

from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape
from mammoreader.study.answer_checks import contradiction
from mammoreader.study.marks import Mark
from mammoreader.study.protocol_file import make_protocol, protocol_settings
from mammoreader.study.responses import Response
from tests.study.building import read
from tests.study.exams import exam_study

CALL = [{"label": "No", "score": 0}, {"label": "Yes", "score": 1}]
NUMBER = {"id": "suspicion", "kind": "number", "text": "Suspicion", "breast": "each"}
RECALL = {"id": "recall", "kind": "choice", "text": "Recall", "options": CALL}
MARKS = {"id": "marks", "kind": "marks", "text": "Lesions", "required": False}
DIAGNOSIS = {"birads": "Suspicious", "suspicion": 40, "recall": "Yes"}


def protocol_of(*questions, **settings):
    return make_protocol({"template": "diagnostic", "questions": questions, **settings})


def test_questions_about_each_breast_are_asked_breast_by_breast_and_saved_whole():
    why = {"id": "why", "kind": "text", "text": "Why", "breast": "each"}
    why["only_if"] = {"question": "recall", "answers": ["Yes"]}
    protocol = protocol_of(NUMBER, {**RECALL, "breast": "each"}, why, MARKS)
    stems = ("suspicion", "recall", "why")
    ids = [f"{stem}_{side}" for side in ("right", "left") for stem in stems]
    assert [question.id for question in protocol.questions] == [*ids, "marks"]
    assert protocol.question("why_left").only_if.question == "recall_left"
    saved = protocol_settings(protocol)
    assert [each["id"] for each in saved["questions"]] == [*stems, "marks"]
    assert make_protocol(saved) == protocol


def test_a_decision_with_confidence_is_rated_within_each_breast():
    sure = {"id": "sure", "kind": "scale", "text": "Sure", "options": [1, 2, 3], "breast": "each"}
    endpoint = {"rating": "", "confidence": "sure"}
    protocol = protocol_of({**RECALL, "breast": "each"}, sure, endpoint=endpoint)
    answers = {"recall_right": "No", "sure_right": "3", "recall_left": "Yes", "sure_left": "1"}
    assert [protocol.rating(answers, breast) for breast in ("R", "L", "")] == [1, 4, 4]
    assert [protocol.decision(answers, breast) for breast in ("R", "L", "")] == [0, 1, 1]


@pytest.mark.parametrize(("recall", "queried"), [("Yes", False), ("No", True)])
def test_one_normal_breast_does_not_contradict_a_recall_for_the_other(recall, queried):
    answers = {"suspicion_right": 0, "suspicion_left": 95, "recall": recall}
    script = protocol_of(NUMBER, RECALL).script()
    assert bool(contradiction(script, Response(answers=answers))) == queried


@pytest.mark.parametrize(
    ("questions", "settings", "cause"),
    [
        ([{**MARKS, "breast": "each"}], {}, "already lies in one breast"),
        ([{**MARKS, "shapes": ["star"]}], {}, "'star' is not one of box, circle"),
        ([{**MARKS, "questions": [{**RECALL, "id": "rating"}]}], {}, "'rating' is taken"),
        ([{**MARKS, "questions": [{**RECALL, "shapes": ["box"]}]}], {}, "not offered 'box'"),
        ([{**MARKS, "questions": [{**RECALL, "options": ["One"]}]}], {}, "at least two"),
        ([{**MARKS, "rated": False}], {"endpoint": {"measure": "wafroc"}}, "rates them"),
        ([{**NUMBER, "id": "size", "shapes": ["box"]}], {}, "only a marks question"),
        ([], {"reading": {"require_steps": True, "time_limit_s": 9}}, "time limit"),
        ([], {"reading": {"steps": ["CC"]}}, "not one of cc, mlo"),
    ],
)
def test_a_protocol_that_cannot_work_is_refused(questions, settings, cause):
    with pytest.raises(UserError, match=cause):
        protocol_of(NUMBER, RECALL, *questions, **settings)


def linked(*places):
    marks = [Mark(Shape.point(9, 9, slot=slot), rating, link=1) for slot, rating in places]
    return Response(answers={**DIAGNOSIS, "marks": marks})


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (linked((0, 5), (1, 5)), "one breast"),
        (linked((1, 5), (1, 5)), "different images"),
        (linked((1, 5), (3, 6)), "one rating"),
        (Response(answers={**DIAGNOSIS, "marks": [Mark(Shape.circle(9, 9, 3), 5)]}), "valid"),
        (Response(answers=DIAGNOSIS, unseen_steps=("MLO",)), "Still to see: MLO"),
    ],
)
def test_a_sitting_refuses_what_the_protocol_does_not_allow(response, cause, tmp_path):
    study = exam_study(tmp_path / "s", cases=1, reading={"require_steps": True})
    with pytest.raises(UserError, match=cause):
        read(study, "ana", response=response)
