"""A built study gives its protocol back, takes the authors' texts, and prints its plan."""

import json
import re
import shutil

import pytest
from msgspec.structs import replace
from PIL import Image

from mammoreader import (
    UserError,
    analyze,
    create_study,
    describe_study,
    load_protocol,
    make_protocol,
    share_data,
    study_protocol,
    study_results,
    study_status,
    verify_study,
    write_packet,
)
from mammoreader.locations import shipped_model
from mammoreader.report.content.flow import flow_steps
from mammoreader.report.content.outline import results_document
from mammoreader.study.pictures import instruction_pictures
from mammoreader.study.protocol import NAME_AGAIN
from mammoreader.study.protocol_file import TEMPLATES, protocol_text
from mammoreader.study.study_file import open_study_file
from mammoreader.workflows.study.protocols import plan_document
from tests.report.studies import read_study_file
from tests.study.reviewed import scripted_study
from tests.workflows.study_inputs import folder_of


@pytest.fixture
def blinded(tmp_path):
    return read_study_file(tmp_path, unfinished="Chen")


def test_the_next_study_starts_from_the_protocol(blinded, tmp_path, run_cli):
    before, out = blinded.read_bytes(), tmp_path / "next.toml"
    assert run_cli("study", "protocol", blinded, out)[0] == 0
    assert blinded.read_bytes() == before
    assert "seed is withheld" in out.read_text("utf-8") and load_protocol(out).seed is None
    real = tmp_path / "secret-real"
    with pytest.raises(UserError, match=NAME_AGAIN):
        create_study(tmp_path / "next.mrstudy", out, real=real)
    made = create_study(
        tmp_path / "next.mrstudy", out, real=real, synthetic=tmp_path / "secret-fake"
    )
    first, second = (open_study_file(path).protocol() for path in (blinded, made.path))
    assert second.seed != first.seed and replace(second, seed=first.seed) == first


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_template_comes_back_whole_and_has_a_plan(template, tmp_path):
    protocol = make_protocol({"template": template, "readers": ["Anna Müller", "Boris"]})
    (tmp_path / "back.toml").write_text(protocol_text(protocol.without_paths()), encoding="utf-8")
    assert load_protocol(tmp_path / "back.toml") == protocol
    text = " ".join(plan_document(tmp_path / "back.toml").texts())
    assert "The primary endpoint will be" in text and "names 2 readers" in text
    assert all(question.text in text for question in protocol.questions)
    assert not re.search("Anna|Boris|None\\.|[\ufdd0-\ufdd3]", text)


def test_a_model_of_ones_own_is_not_swapped_for_the_shipped_one():
    aided = {"name": "aided", "findings": "classifier", "model": "Mrs Lee/model"}
    protocol = make_protocol({"template": "crossover", "modalities": [{"name": "unaided"}, aided]})
    assert [each.model for each in protocol.without_paths().modalities] == ["", NAME_AGAIN]


def test_texts_are_taken_after_freezing_and_reach_no_reader(blinded, tmp_path, run_cli):
    words = ("study", "describe", blinded, "--ethics", "Board 22-104", "--model", "Half are fakes")
    status, printed, _ = run_cli(*words)
    assert status == 0 and "--ethics: Board 22-104" in printed and "--funding: (to write" in printed
    describe_study(blinded, ethics="Board 23-001", model="Half are fakes")
    assert study_protocol(blinded).reporting.ethics == "Board 23-001"
    logged = [
        each.detail["topics"] for each in study_status(blinded).log if each.kind == "described"
    ]
    assert logged == [["ethics", "model"], ["ethics"]] and not verify_study(blinded).faults
    (packet,) = write_packet(blinded, tmp_path / "chen.mrpacket", "Chen")
    assert b"fakes" not in packet.read_bytes()
    assert study_results(blinded, unblind=True).protocol.reporting.model == "Half are fakes"
    with pytest.raises(UserError, match="no topic 'ethic'"):
        describe_study(blinded, ethic="x")


def test_the_plan_needs_no_unblinding(blinded, tmp_path, run_cli):
    status, printed, _ = run_cli("study", "plan", blinded)
    log = study_status(blinded).log
    assert status == 0 and log[0].act.fingerprint in printed and "opened to readers" in printed
    assert "unblinded" not in [entry.kind for entry in log]
    assert run_cli("study", "plan", blinded, tmp_path / "plan.docx")[0] == 0


def test_a_sampled_study_with_pictures_comes_back_and_is_reported(tmp_path):
    for word, numbers in (("normal", range(5)), ("malignant", range(5, 8))):
        folder_of(tmp_path / "pool" / word, numbers)
    Image.new("RGB", (20, 20), "red").save(tmp_path / "Mrs Lee.png")
    cases = {"source": tmp_path / "pool", "positive": "malignant", "remove_text": False}
    settings = {
        "template": "diagnostic",
        "instructions": f"Like this: ![A mass]({tmp_path / 'Mrs Lee.png'})",
        "cases": cases | {"sample": {"malignant": 2, "normal": 2}},
    }
    pilot = create_study(tmp_path / "pilot.mrstudy", settings, readers="ana").path
    study_protocol(pilot, tmp_path / "out" / "next.toml")
    again = load_protocol(tmp_path / "out" / "next.toml")
    again = replace(again, cases=replace(again.cases, source=str(tmp_path / "pool")))
    made = create_study(tmp_path / "next.mrstudy", again).path
    first, second = (instruction_pictures(open_study_file(path)) for path in (pilot, made))
    assert first and first == second

    analysis = analyze(made, unblind=True)
    assert [
        (step.lines[0], step.lost) for step in flow_steps(analysis, analysis.data.study)[:3]
    ] == [
        ("8 images found", []),
        ("8 cases in the pool, of 8 patients", ["4 not drawn in the random sample"]),
        ("4 cases in the study", ["4 reads not yet done"]),
    ]
    text = " ".join(results_document(analysis).texts())
    assert "drew 2 “malignant” and 2 “normal” cases at random" in text and "Lee" not in text


def test_a_study_of_the_first_release_does_all_this(tmp_path, pytestconfig):
    old = shutil.copy(pytestconfig.rootpath / "tests/formats/1/study.mrstudy", tmp_path)
    frozen = study_protocol(old, tmp_path / "old.toml")
    assert load_protocol(tmp_path / "old.toml").endpoint == frozen.endpoint
    assert "permutation" not in " ".join(plan_document(old).texts())
    describe_study(old, funding="None")
    shared = share_data(old, tmp_path / "old.zip", unblind=True)
    assert analyze(shared).as_dict() == analyze(old, unblind=True, pseudonyms=True).as_dict()


@pytest.mark.parametrize("own", [True, False])
def test_a_model_that_only_its_hash_tells_from_the_shipped_one_is_asked_for_again(tmp_path, own):
    shipped = json.loads((shipped_model("malignancy") / "card.json").read_text("utf-8"))["files"]
    build = {"weights": {"aided": "0" * 64 if own else shipped["weights.safetensors"]}}
    modalities = [{"name": "alone"}, {"name": "aided", "findings": "classifier"}]
    study = scripted_study(tmp_path / "s", {"one": (1,)}, {"build": build}, modalities=modalities)
    models = [each.model for each in study_protocol(study.path).modalities]
    assert models == ["", "GIVE THIS PATH AGAIN" * own]
