import base64
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import mammoreader
from mammoreader import Lesion, Shape, UserError
from mammoreader.imaging.annotations import Annotation, HeatMap
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.report.case_figure import Panel, case_figure
from mammoreader.report.style import figure_bytes
from mammoreader.study.blinding import Blinded
from mammoreader.study.creation import write_study
from mammoreader.study.drafts import CaseContent, DraftCase, DraftImage
from mammoreader.study.pictures import CaseImage
from mammoreader.study.protocol_file import make_protocol
from mammoreader.study.responses import Response
from mammoreader.study.review_layers import Layer
from mammoreader.study.study_file import open_study_file
from mammoreader.study.truth import breast_truths
from mammoreader.workflows.study import review as workflow
from tests.imaging.planting import lettering, overwritten
from tests.study import reviewed
from tests.study.building import read, verdict
from tests.study.reviewed import READERS, numbers, read_all, read_script, scripted_study
from tests.workflows.study_inputs import SIDE, picture

ANA, BEN, CY = READERS


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = scripted_study(tmp_path_factory.mktemp("read") / "s.mrstudy")
    read_script(study)
    return study


@pytest.fixture
def finished(original, tmp_path):
    return open_study_file(shutil.copy(original.path, tmp_path))


@pytest.fixture
def fresh(tmp_path):
    return scripted_study(tmp_path / "fresh.mrstudy")


def looks(study):
    log = mammoreader.study_status(study.path).log
    return [entry.act.what for entry in log if entry.kind == "unblinded"]


@pytest.mark.parametrize(
    ("only", "reader", "modality", "expected"),
    [
        ("missed", None, None, "helped misplaced"),
        ("missed", None, "aided", "misplaced"),
        ("missed", "anastasia", None, "helped"),
        ("missed", BEN, None, ""),
        ("false-alarm", None, None, "alarm"),
        ("disputed", None, "alone", "alarm helped"),
        ("disputed", None, "aided", "alarm"),
        ("changed", None, None, "helped"),
        ("changed", BEN, None, ""),
        ("negative", None, None, "alarm clear"),
    ],
)
def test_the_filters_find_their_cases(original, only, reader, modality, expected):
    found = mammoreader.review_cases(original.path).select(only, reader, modality)
    assert sorted(case.facts.covariates["name"] for case in found) == expected.split()


def test_the_command_lists_cases_and_tells_one_in_full(original, run_cli):
    helped = numbers(original)["helped"]
    table = run_cli("study", "cases", original.path, "--only", "changed")[1].splitlines()
    assert [line.split() for line in table[1:]] == [[str(helped), "positive", "1", ANA, ANA, "yes"]]
    told = run_cli("study", "cases", original.path, helped, "--reader", ANA)[1]
    assert "Lesion 1: circle in slot 1, frame 1, at 40, 96, radius 12" in told
    assert "Model score: 0.9" in told
    assert "(missed)" in told and BEN not in told
    (case,) = json.loads(run_cli("study", "cases", original.path, helped, "--json")[1])
    assert case["lesions"][0]["shape"]["radius"] == 12 and len(case["reads"]) == 6
    for wrong, cause in ((["--only", "odd"], "no filter"), ([99], "no case 99")):
        assert cause in run_cli("study", "cases", original.path, *wrong)[2]


def test_the_wrong_breast_is_a_miss_and_a_false_alarm(tmp_path):
    questions = [reviewed.QUESTIONS[0] | {"breast": "each"}]
    study = scripted_study(tmp_path / "s", {"one": (1,)}, questions=questions, readers=[ANA])
    read_all(study, ANA, Response(answers={"recall_right": "Yes", "recall_left": "No"}))
    assert mammoreader.review_cases(study.path).case(1).reads[0].remarks == (
        "missed",
        "false-alarm",
    )


def test_a_program_draws_marks_as_the_manual_says_and_is_told_what_is_wrong(fresh):
    deep = Shape.circle(40, 96, 9, slot=reviewed.STACK, frame=2)
    with mammoreader.open_sitting(fresh.path, ANA) as sitting:
        shown = sitting.pending()
        for mark, cause in (
            ({"slot": 0, "x": 40}, "missing required field `y`"),
            ({"shape": Shape.line([(1, 1), (9, 9)])}, "takes no line"),
        ):
            with pytest.raises(UserError, match=cause):
                sitting.record(shown, Response(answers={"recall": "Yes", "marks": [mark]}))
    marks = [{"shape": deep}, {"slot": 1, "x": 40, "y": 96}]
    read_all(fresh, ANA, Response(answers={"recall": "Yes", "marks": marks}))
    review = mammoreader.review_cases(fresh.path, unblind=True)
    kept = review.protocol.marks(review.case(1).reads[0].read.answers)
    assert [mark.shape for mark in kept] == [deep, Shape.point(40, 96, slot=1)]


def test_a_threshold_gives_a_study_of_ratings_its_misses_and_false_alarms(tmp_path, run_cli):
    study = reviewed.rated_study(tmp_path / "s")
    assert not mammoreader.review_cases(study.path).select("missed")
    for only, name in (("missed", "missed cancer"), ("false-alarm", "alarm")):
        listed = run_cli("study", "cases", study.path, "--only", only, "--threshold", 50, "--json")
        assert [case["number"] for case in json.loads(listed[1])] == [numbers(study)[name]]


def test_real_or_synthetic_is_reviewed_too_but_gives_no_labels(study, tmp_path):
    for reader in study.readers():
        read(study, reader, response=verdict("Real"))
    review = mammoreader.review_cases(study.path)
    assert [case.truth_word for case in review.select("missed")] == ["synthetic"] * 3
    assert mammoreader.write_feedback(study.path, tmp_path / "ana.docx", "ana").stat().st_size
    with pytest.raises(UserError, match="where an image came from"):
        mammoreader.write_labels(study.path, tmp_path / "labels")


def test_mended_lesions_are_what_marks_are_scored_against(fresh, run_cli):
    number = numbers(fresh)["misplaced"]
    mend = ("study", "lesions", fresh.path, number, "--unblind", "--lesion")
    assert "outside its image" in run_cli(*mend, "1,1,900,50,8")[2]
    assert "in the air" in run_cli(*mend, "1,1,180,8,4")[2]
    assert run_cli(*mend, "1,1,30,50,8")[0] == 0
    read_script(fresh)
    review = mammoreader.review_cases(fresh.path)
    assert review.case(number).readers_who("missed") == [ANA, BEN]
    assert review.results.before_correction is None
    assert "only with a reason" in run_cli(*mend, "1,1,40,96,12")[2]


def test_a_lesion_moved_to_the_other_breast_takes_the_breasts_truth_along(fresh):
    review, named = mammoreader.review_cases(fresh.path, unblind=True), numbers(fresh)
    right = [Lesion(1, Shape.circle(150, 96, 9, slot=0))]
    mammoreader.mend_lesions(review, named["found"], right)
    mammoreader.correct_truth(fresh.path, named["clear"], True, "interval cancer", right)
    truths = breast_truths(fresh)
    assert truths[named["found"]] == truths[named["clear"]] == {"L": 0, "R": 1}
    assert truths[named["helped"]] == {"L": 1, "R": 0}


def test_no_step_shows_or_writes_anything_while_a_reader_is_blind(fresh, tmp_path, run_cli):
    read_script(fresh, readers=[ANA, BEN])
    negative, before = numbers(fresh)["clear"], set(tmp_path.iterdir())
    for command in (
        ["cases"],
        ["cases", negative, "--no-answers"],
        ["figure", negative, tmp_path / "case.png"],
        ["lesions", negative, "--lesion", "1,1,40,96,12"],
        ["feedback", tmp_path / "ana.html", "--reader", ANA],
        ["labels", tmp_path / "labels", "--unblind"],
    ):
        status, printed, message = run_cli("study", command[0], fresh.path, *command[1:])
        assert (status, printed) == (1, "") and CY in message and "negative" not in message
    assert set(tmp_path.iterdir()) == before and looks(fresh) == []
    truth_alone = mammoreader.review_cases(fresh.path, answers=False, unblind=True)
    assert ANA[::-1] not in repr(truth_alone) and not truth_alone.select("disputed")
    assert ANA[::-1] in repr(mammoreader.review_cases(fresh.path, unblind=True))
    assert looks(fresh) == ["truth", "truth and answers"]


def test_a_packet_and_the_log_hold_nothing_of_an_edited_truth(fresh, tmp_path):
    review, named = mammoreader.review_cases(fresh.path, unblind=True), numbers(fresh)
    mammoreader.mend_lesions(
        review, named["found"], [Lesion(1, Shape.circle(41.125, 96, 9, slot=1))]
    )
    read_script(fresh, readers=[ANA])
    drawn = [Lesion(1, Shape.circle(43.375, 96, 9, slot=1))]
    mammoreader.correct_truth(fresh.path, named["clear"], True, "an interval cancer", drawn)
    (packet,) = mammoreader.write_packet(fresh.path, tmp_path / "ben.mrpacket", BEN)
    blind_log = repr(mammoreader.study_status(fresh.path).log)
    for secret in ("41.125", "43.375", "an interval cancer", ANA[::-1]):
        assert secret.encode() in fresh.path.read_bytes()
        assert secret.encode() not in packet.read_bytes() and secret not in blind_log
    assert not re.search(r"case=[1-9]", blind_log)
    for step in (
        lambda: mammoreader.review_cases(packet, unblind=True),
        lambda: mammoreader.write_feedback(packet, tmp_path / "out.html", BEN),
        lambda: mammoreader.write_labels(packet, tmp_path / "labels", unblind=True),
    ):
        with pytest.raises(UserError, match="This needs a study"):
            step()


def test_feedback_has_one_readers_answers_and_marks_and_no_others(finished, tmp_path, run_cli):
    out, named = tmp_path / "cy.html", numbers(finished)
    assert run_cli("study", "feedback", finished.path, out, "--reader", "cyprian")[0] == 0
    page = out.read_text("utf-8")
    pictures = [base64.b64decode(each).decode() for each in re.findall(r'base64,([^"]*)', page)]
    assert len(pictures) == 3 and all(CY in each and "Truth" in each for each in pictures)
    assert CY[::-1] in page and f"in part: case {named['misplaced']}." in page
    for other in (ANA, BEN, ANA[::-1], BEN[::-1], "disput", "False alarm"):
        assert other not in page and not any(other in each for each in pictures)


def test_feedback_waits_for_every_round_and_then_bars_its_reader_from_one(tmp_path):
    script = {"alarm": reviewed.SCRIPT["alarm"]}
    study, out = scripted_study(tmp_path / "s", script, disputes="arbitration"), tmp_path / "f.pdf"
    read_script(study, script)
    for _ in ("planned", "open"):
        with pytest.raises(Blinded, match="Feedback"):
            mammoreader.write_feedback(study.path, out, ANA)
        if not out.exists() and "Dee" not in study.readers():
            mammoreader.add_round(study.path, "Dee")
    read_all(study, "Dee", reviewed.answer(None))
    assert mammoreader.write_feedback(study.path, out, ANA).read_bytes().startswith(b"%PDF")
    with pytest.raises(UserError, match="shows the truth"):
        mammoreader.add_round(study.path, ANA, cases=[1])
    assert not mammoreader.verify_study(study.path).faults


def test_a_figure_names_nobody(original, tmp_path, run_cli):
    words = ("study", "figure", original.path, numbers(original)["misplaced"])
    assert run_cli(*words, tmp_path / "f.svg", "--readers", CY, "--slots", 1, 4)[0] == 0
    drawn = re.findall(r"<!-- (.*) -->", (tmp_path / "f.svg").read_text("utf-8"))
    assert {"L CC", "Truth", "Model", "R3 (aided)"} < set(drawn) and "R CC" not in drawn
    assert not re.search(f"{CY}|{CY[::-1]}|misplaced|R1", " ".join(drawn))
    assert "already exists" in run_cli(*words, tmp_path / "f.svg")[2]
    assert "no image 9" in run_cli(*words, tmp_path / "g.png", "--slots", 9)[2]


def test_a_figure_loses_text_that_the_build_was_told_to_keep(tmp_path, monkeypatch):
    name = lettering((SIDE, SIDE), 0.6, 0.04, "SMITH")
    image = DraftImage(Mammogram.from_display(overwritten(picture(1), name, 255)))
    protocol = {"template": "diagnostic", "seed": 1, "readers": ["a"]}
    protocol = make_protocol(protocol | {"cases": {"remove_text": False}})
    study = write_study(
        tmp_path / "s", protocol, [DraftCase("", lambda: CaseContent([image]), 0)], {}
    )
    shown = []
    monkeypatch.setattr(
        "mammoreader.report.case_figure.case_figure",
        lambda panels, layers: shown.extend(panels) or case_figure(panels, layers),
    )
    workflow.write_case_figure(
        workflow.review_cases(study.path, unblind=True), 1, tmp_path / "f.pdf"
    )
    assert image.mammogram.pixels[name > 0.5].mean() > 200
    assert shown[0].image.mammogram.pixels[name > 0.5].max() < 60


@pytest.mark.parametrize("orientation", [("A", "F"), ("P", "H"), ("F", "A"), ("H", "P")])
def test_in_a_figure_a_shape_stays_on_its_place_however_the_view_hangs(orientation, tmp_path):
    pixels = np.pad(picture(0) // 2, ((0, 60), (0, 0)))
    pixels[58:63, 28:33] = 255
    mammogram = replace(Mammogram.from_display(pixels), laterality="L", orientation=orientation)
    drawn = (0, Annotation(Shape.circle(30, 60, 9), colour="#ff0000")), (0, HeatMap(pixels * 0))
    layer = Layer("truth", "", "", "", "#000000", drawn)
    figure = case_figure([Panel(CaseImage(0, mammogram))], [layer])
    figure.axes[0].set_title("")
    (tmp_path / "f.png").write_bytes(figure_bytes(figure, dpi=80))
    red, green, *_ = np.moveaxis(np.asarray(Image.open(tmp_path / "f.png"), int), 2, 0)
    spot, ring = np.argwhere(green > 240), np.argwhere(red - green > 100)
    assert np.abs(spot.mean(axis=0) - ring.mean(axis=0)).max() < 1.5
