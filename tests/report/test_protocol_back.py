"""A built study gives its protocol back, takes the authors' texts, and prints its plan."""

import re

import pytest
from msgspec.structs import replace

from mammoreader import (
    UserError,
    create_study,
    describe_study,
    load_protocol,
    make_protocol,
    study_protocol,
    study_results,
    study_status,
    verify_study,
    write_packet,
)
from mammoreader.study.protocol import NAME_AGAIN
from mammoreader.study.protocol_file import TEMPLATES, protocol_text
from mammoreader.study.study_file import open_study_file
from mammoreader.workflows.study.protocols import plan_document
from tests.report.studies import read_study_file


@pytest.fixture
def blinded(tmp_path):
    return read_study_file(tmp_path, unfinished="Chen")


def test_the_next_study_starts_from_the_protocol(blinded, tmp_path, run_cli):
    before, out = blinded.read_bytes(), tmp_path / "next.toml"
    assert run_cli("study", "protocol", blinded, out)[0] == 0
    assert blinded.read_bytes() == before
    assert "seed is withheld" in out.read_text() and load_protocol(out).seed is None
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
