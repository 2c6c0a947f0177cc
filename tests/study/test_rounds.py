"""Arbitration, consensus, reference standards and corrected truths, and who may learn of them."""

import csv
import shutil
from datetime import timedelta

import pytest

import mammoreader
from mammoreader import Lesion, Response, Shape, UserError
from mammoreader.study import events
from mammoreader.study.blinding import Blinded
from mammoreader.study.marks import Mark
from mammoreader.study.rounds import earlier_answers
from mammoreader.study.schema import SECRET_TABLES
from mammoreader.study.study_file import open_study_file
from mammoreader.study.truth import case_truths
from tests.study.building import QUICK, index_of, tiny_study
from tests.workflows.study_inputs import case_table

NOTED = [
    {
        "id": "recall",
        "kind": "choice",
        "text": "Recall",
        "options": [{"label": "No", "score": 0}, {"label": "Yes", "score": 1}],
    },
    {"id": "suspicion", "kind": "number", "text": "Suspicion"},
    {"id": "note", "kind": "text", "text": "Note", "required": False},
]


def double_reading(path, **settings):
    names = ["anastasia", "benedikt"]
    return tiny_study(path, readers=names, template="double-reading", questions=NOTED, **settings)


def recall(path, reader, recalled, unassessable=()):
    """Recalls the cases of these indices. Gives the earlier recalls shown, by case index."""
    shown = {}
    with mammoreader.open_sitting(path, reader) as sitting:
        while presentation := sitting.pending():
            index = index_of(sitting.show(presentation).images[0].mammogram)
            earlier = earlier_answers(sitting.study, presentation)
            shown[index] = {name: given.answers.get("recall") for name, given in earlier}
            said = "Yes" if index in recalled else "No"
            answers = {"recall": said, "suspicion": 50, "note": f"{reader[::-1]} on {index}"}
            declined = Response(cannot_assess=True)
            sitting.record(
                presentation, declined if index in unassessable else Response(answers=answers)
            )
    return shown


@pytest.fixture
def disputed(tmp_path):
    """The readers differ on the cases of index 2 and 3."""
    study = double_reading(tmp_path / "s.mrstudy")
    recall(study.path, "anastasia", {1, 2, 5})
    recall(study.path, "benedikt", {1, 3, 5})
    return study


def settled(path):
    verdicts = mammoreader.case_verdicts(mammoreader.study_results(path))
    return sorted(
        (each.stage, each.value) for each in verdicts.values() if each.stage != "agreement"
    )


def test_an_arbiter_elsewhere_settles_the_disputes_blind_to_truth_and_names(disputed, run_cli):
    path, packet = disputed.path, disputed.path.with_name("cy.mrpacket")
    assert run_cli("study", "round", path)[1].count(",") == 1
    assert "2 cases for cy" in run_cli("study", "round", path, "--arbiter", "cy")[1]
    mammoreader.write_packet(path, packet, "cy")
    held, opened = packet.read_bytes(), open_study_file(packet)
    assert opened.rows("SELECT count(*) FROM images") == [(2,)]
    assert not {name for (name,) in opened.rows("SELECT name FROM sqlite_schema")} & {
        *SECRET_TABLES
    }
    assert b"tkideneb on 2" in held
    for secret in (b"anastasia", b"benedikt", b" on 1", b" on 4", b"It was"):
        assert secret in path.read_bytes() and secret not in held

    shown = recall(packet, "cy", {3})
    assert {index: sorted(each.values()) for index, each in shown.items()} == {
        2: ["No", "Yes"],
        3: ["No", "Yes"],
    }
    assert list(shown[2]) == ["Reader 1", "Reader 2"]
    mammoreader.write_answers(packet, packet.with_name("back"))
    assert b"tkideneb" not in packet.with_name("back").read_bytes()
    mammoreader.merge_answers(path, packet.with_name("back"))
    assert settled(path) == [("arbitration", 0), ("arbitration", 1)]
    results = mammoreader.study_results(path)
    assert (len(results.reads), len(results.readers), results.round_readers) == (12, 2, ("cy",))
    assert not mammoreader.verify_study(path).faults and mammoreader.disputed_cases(path) == []


def test_a_pseudonym_does_not_follow_a_reader_from_case_to_case(tmp_path):
    study = double_reading(tmp_path / "s", cases=16)
    recall(study.path, "anastasia", range(16))
    recall(study.path, "benedikt", ())
    mammoreader.add_round(study.path, "cy")
    assert {each["Reader 1"] for each in recall(study.path, "cy", ()).values()} == {"No", "Yes"}


def test_results_stay_blinded_until_a_planned_round_has_been_read(disputed):
    with pytest.raises(Blinded, match="planned arbitration"):
        mammoreader.study_results(disputed.path)
    with pytest.raises(Blinded):
        mammoreader.write_truth_table(disputed.path, disputed.path.with_name("truth.csv"))
    mammoreader.add_round(disputed.path, "cy")
    with pytest.raises(Blinded, match="cy"):
        mammoreader.study_results(disputed.path)
    recall(disputed.path, "cy", ())
    assert "unblinded" not in [each.kind for each in mammoreader.study_results(disputed.path).log]


def test_a_planned_round_with_no_dispute_is_logged_and_opens_the_results(tmp_path, run_cli):
    study = double_reading(tmp_path / "s")
    for reader in study.readers():
        recall(study.path, reader, {1})
    assert "agreed on every case" in run_cli("study", "round", study.path, "--arbiter", "cy")[1]
    assert settled(study.path) == [] and len(study.readers()) == 2
    with pytest.raises(UserError, match="none is in dispute"):
        mammoreader.add_round(study.path, "cy")


def test_nobody_learns_of_disputes_while_a_reader_is_blind(tmp_path, run_cli):
    study = double_reading(tmp_path / "s")
    recall(study.path, "anastasia", {1})
    for words in (("round",), ("round", "--arbiter", "cy"), ("truth", tmp_path / "t", "--unblind")):
        status, printed, message = run_cli("study", words[0], study.path, *words[1:])
        assert (status, printed) == (1, "") and "not finished: benedikt" in message


def test_a_reader_added_after_a_round_gets_no_other_answer_and_no_correction(disputed):
    path, packet = disputed.path, disputed.path.with_name("dee.mrpacket")
    mammoreader.add_round(path, "cy")
    recall(path, "cy", {2})
    mammoreader.correct_truth(
        path, 1, True, "second biopsy", [Lesion(1, Shape.circle(7.125, 8, 3))]
    )
    mammoreader.add_reader(path, "dee", "joined")
    mammoreader.write_packet(path, packet, "dee")
    for secret in (b"tkideneb", b"yc on", b"Reader 1", b"second biopsy", b"7.125", b"corrected"):
        assert secret in path.read_bytes() and secret not in packet.read_bytes()
    assert not any(recall(packet, "dee", ()).values())
    status = repr(mammoreader.study_status(path))
    assert "TruthCorrected" in status and "biopsy" not in status and "tkideneb" not in status
    mammoreader.merge_answers(path, packet)
    assert "second biopsy" in repr(mammoreader.study_status(path).log)


def test_a_consensus_must_be_of_one_mind_and_a_further_round_sees_it(disputed, tmp_path):
    path = disputed.path
    mammoreader.add_round(path, ["Anastasia", "benedikt"], "consensus")
    for reader, recalled in (("anastasia", {2}), ("benedikt", {2, 3})):
        mammoreader.write_packet(path, tmp_path / reader, reader)
        assert recall(tmp_path / reader, reader, recalled).keys() == {2, 3}
        mammoreader.merge_answers(path, tmp_path / reader)
    assert len(mammoreader.disputed_cases(path)) == 1
    mammoreader.add_round(path, "cy,dee,eve")
    for reader, recalled in (("cy", {3}), ("dee", ()), ("eve", {3})):
        assert len(recall(path, reader, recalled)[3]) == 4
    assert settled(path) == [("arbitration", 1), ("consensus", 1)]


def test_a_case_that_a_reader_could_not_assess_is_in_dispute(tmp_path):
    study = double_reading(tmp_path / "s")
    recall(study.path, "anastasia", (), unassessable={0, 1})
    recall(study.path, "benedikt", (), unassessable={0})
    assert len(mammoreader.disputed_cases(study.path)) == 2


def test_rounds_added_in_two_copies_both_stand_after_a_merge(disputed, tmp_path):
    copy = shutil.copy(disputed.path, tmp_path / "copy")
    for path, reader, purpose in ((disputed.path, "cy", "arbitration"), (copy, "all", "consensus")):
        mammoreader.add_round(path, reader, purpose)
        recall(path, reader, {2})
    assert not mammoreader.merge_answers(disputed.path, copy)[0].refusal
    rounds = mammoreader.study_results(disputed.path).rounds
    assert [(each.purpose, [read.reader for read in each.reads]) for each in rounds] == [
        ("arbitration", ["cy", "cy"]),
        ("consensus", ["all", "all"]),
    ]


def test_a_corrected_truth_gives_the_results_both_ways(disputed, run_cli, monkeypatch):
    path, built = disputed.path, case_truths(disputed)
    negative = next(number for number, case in built.items() if not case.truth)
    assert mammoreader.study_results(path, unblind=True).before_correction is None
    last_year = events.now() - timedelta(days=400)
    monkeypatch.setattr(events, "now", lambda: last_year)
    amend = ("study", "amend", path, "--positive-case", negative, "--reason", "interval cancer")
    for wrong, cause in (("1,0,99,8,3", "outside"), ("1,4,8,8,3", "no image 4"), ("8,8", "slot")):
        assert cause in run_cli(*amend, "--lesion", wrong)[2]
    assert run_cli(*amend, "--lesion", "1,0,8,8,3")[0] == 0
    results = mammoreader.study_results(path, unblind=True)
    assert results.corrected_cases == (negative,)
    for way, expected in ((results, (1, 1)), (results.before_correction, (0, 0))):
        case = way.cases[negative - 1]
        assert (case.truth, case.lesions) == expected and len(way.reads) == 12
    assert not mammoreader.verify_study(path).faults
    assert run_cli("study", "amend", path, "--negative-case", negative, "--reason", "no")[0] == 0
    assert case_truths(disputed) == built


def test_a_truth_corrected_before_opening_is_simply_the_truth(tmp_path):
    study = double_reading(tmp_path / "s")
    flipped = 1 - case_truths(study)[1].truth
    mammoreader.correct_truth(study.path, 1, flipped, "a slip in the table")
    recall(study.path, "anastasia", ())
    results = mammoreader.study_results(study.path, unblind=True)
    assert results.cases[0].truth == flipped and results.before_correction is None


def test_a_reference_standard_is_the_truth_of_a_new_study(tmp_path, run_cli):
    """Cases 1 to 5: a circle, an outline, two places, nothing, and a lasting dispute."""
    circle, far = Shape.circle(40, 96, 12, slot=1), Shape.circle(40, 50, 8, slot=1)
    outline = Shape.outline([(30, 80), (50, 80), (50, 100), (30, 100)], slot=1)
    drawings = {
        "ana": {1: circle, 2: outline, 3: circle, 5: circle},
        "ben": {1: Shape.circle(43, 96, 9, slot=1), 2: circle, 3: far},
    }
    source = {"source": case_table(tmp_path, patients=5), "remove_text": False}
    settings = {"template": "reference-standard", "cases": source, "reading": QUICK}
    path = mammoreader.create_study(tmp_path / "experts", settings, readers="ana,ben").path
    numbers = dict(open_study_file(path).rows("SELECT case_id, number FROM truth"))

    def draw():
        for reader, shapes in drawings.items():
            with mammoreader.open_sitting(path, reader) as sitting:
                while presentation := sitting.pending():
                    shape = shapes.get(numbers[presentation.case_id])
                    drawn = {"lesion": "Yes", "marks": [Mark(shape).plain()]} if shape else None
                    sitting.record(presentation, Response(answers=drawn or {"lesion": "No"}))

    draw()
    assert mammoreader.disputed_cases(path) == [3, 5]
    assert mammoreader.add_round(path, "ana,ben").purpose == "consensus"
    drawings["ana"][3] = far
    draw()
    table = tmp_path / "out" / "truth.csv"
    status, _, message = run_cli("study", "truth", path, table)
    assert status == 0 and "pending: 5" in message
    lines = table.read_text("utf-8").splitlines()
    rows = [(row["case"], row["side"], row["truth"]) for row in csv.DictReader(lines)]
    assert rows[:2] == [("case 1", "R", "0"), ("case 1", "L", "1")] and rows[-1][2] == "pending"

    settings = {"template": "diagnostic", "cases": {"source": table, "remove_text": False}}
    with pytest.raises(UserError, match="pending"):
        mammoreader.create_study(tmp_path / "new", settings, readers="cy")
    table.write_text("\n".join(line for line in lines if "pending" not in line), "utf-8")
    new = mammoreader.create_study(tmp_path / "new", settings, readers="cy")
    truths = case_truths(open_study_file(new.path)).values()
    found = {(case.truth, *(each.shape.centre for each in case.lesions)) for case in truths}
    assert found == {(1, (40, 96)), (1, (40, 90)), (1, (40, 50)), (0,)}
    assert {lesion.shape.slot for case in truths for lesion in case.lesions} == {1}
    assert "age" in mammoreader.study_results(new.path, unblind=True).cases[0].covariates


def test_a_yes_that_draws_nothing_accepts_the_place_drawn_before_if_there_is_one(tmp_path):
    study = tiny_study(tmp_path / "s", cases=2, template="reference-standard")
    here, there = Shape.circle(4, 4, 2), Shape.circle(12, 12, 2)
    for reader, places in {"ana": [here, here], "ben": [None, there], "cy": [(), ()]}.items():
        if reader == "cy":
            mammoreader.add_round(study.path, reader)
        with mammoreader.open_sitting(study.path, reader) as sitting:
            while presentation := sitting.pending():
                place = places[index_of(sitting.show(presentation).images[0].mammogram)]
                marks = {"marks": [Mark(place).plain()]} if place else {}
                answers = {"lesion": "No" if place is None else "Yes", **marks}
                sitting.record(presentation, Response(answers=answers))
    verdicts = mammoreader.case_verdicts(mammoreader.study_results(study.path))
    assert {(each.value, each.lesions) for each in verdicts.values()} == {(1, (here,)), (None, ())}


def test_breasts_that_are_graded_apart_are_disputed_and_written_apart(tmp_path):
    grade = {"id": "grade", "kind": "scale", "text": "Grade", "options": ["None", "Mild", "Severe"]}
    settings = {
        "template": "bac-grading",
        "questions": [{**grade, "breast": "each"}],
        "cases": {"source": case_table(tmp_path, patients=2), "remove_text": False},
        "reading": QUICK,
    }
    path = mammoreader.create_study(tmp_path / "s", settings, readers="ana,ben").path

    def grade_all(reader, right, left):
        with mammoreader.open_sitting(path, reader) as sitting:
            while presentation := sitting.pending():
                answers = {"grade_right": right, "grade_left": left}
                sitting.record(presentation, Response(answers=answers))

    grade_all("ana", "Severe", "None")
    grade_all("ben", "None", "Severe")
    assert mammoreader.add_round(path, "cy").cases == 2
    grade_all("cy", "Mild", "Severe")
    table = mammoreader.write_truth_table(path, tmp_path / "truth.csv").path
    rows = csv.DictReader(table.read_text("utf-8").splitlines())
    assert {(row["side"], row["truth"]) for row in rows} == {("R", "Mild"), ("L", "Severe")}
