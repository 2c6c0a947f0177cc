import shutil
import sqlite3
from contextlib import closing
from itertools import permutations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mammoreader.errors import UserError
from mammoreader.report.content.conduct import deviations
from mammoreader.study import creation
from mammoreader.study.blinding import Blinded, passphrase_record
from mammoreader.study.packets import copy_packet
from mammoreader.study.schema import SECRET_TABLES
from mammoreader.study.scoring import collect_results
from mammoreader.study.sitting import Sitting
from mammoreader.study.study_file import open_study_file
from mammoreader.workflows.study import management as manage
from mammoreader.workflows.study.results import study_results
from tests.study.building import every_case, index_of, read, tiny_study, verdict


def packet_for(study, reader, name=None):
    path = study.path.with_name(name or f"{reader}.mrpacket")
    manage.write_packet(study.path, path, reader)
    return open_study_file(path)


def edit(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_a_packet_holds_no_secret_and_no_other_reader(tmp_path):
    study = tiny_study(
        tmp_path / "s", readers=["ana", "benedikt"], seed=918273645546372819, reading={"warm_up": 1}
    )
    read(study, "benedikt", 2)
    packet = packet_for(study, "ana")
    tables = {name for (name,) in packet.rows("SELECT name FROM sqlite_schema")}
    assert tables.isdisjoint(SECRET_TABLES)
    for secret in (
        b"918273645546372819",
        b"benedikt",
        b"It was",
        b"real_count",
        b"seen_in_training",
    ):
        assert secret in study.path.read_bytes() and secret not in packet.path.read_bytes()


def test_identifiers_and_row_order_do_not_follow_the_truth(tmp_path):
    study = tiny_study(tmp_path / "s", cases=600, side=2)
    packet = packet_for(study, "ana")
    truth = dict(study.rows("SELECT case_id, truth FROM truth"))
    for order in (
        "SELECT id FROM cases",
        "SELECT case_id FROM case_images ORDER BY image_id",
        "SELECT case_id FROM images JOIN case_images ON id = image_id ORDER BY images.rowid",
        "SELECT case_id FROM presentations ORDER BY rowid",
        "SELECT case_id FROM presentations ORDER BY id",
    ):
        truths = [truth[case] for (case,) in packet.rows(order)]
        changes = sum(map(int.__ne__, truths, truths[1:]))
        # Both bounds are six standard deviations wide.
        assert abs(sum(truths[:300]) - 150) < 37 and abs(changes - 300) < 74
    twin = tiny_study(tmp_path / "twin", cases=600, side=2)
    assert truth.keys().isdisjoint(case for (case,) in twin.rows("SELECT id FROM cases"))


def test_a_conflict_is_settled_the_same_way_in_any_order(study, tmp_path, other_machine):
    files = []
    for name, reader, said in (
        ("1", "ana", "Real"),
        ("2", "ana", "Synthetic"),
        ("3", "ben", "Real"),
    ):
        other_machine()
        packet = packet_for(study, reader, name)
        read(packet, reader, 2 + (name == "2"), verdict(said))
        files.append(packet.path)
    manage.write_answers(files[0], tmp_path / "answers")
    outcomes = set()
    for index, order in enumerate(permutations([tmp_path / "answers", *files[1:]])):
        copy = shutil.copy(study.path, tmp_path / f"copy {index}")
        manage.merge_answers(copy, order)
        assert [each.new_answers for each in manage.merge_answers(copy, files)] == [0, 0, 0]
        results = collect_results(open_study_file(copy))
        outcomes.add(repr((results.reads, results.hashes)))
    assert len(outcomes) == 1
    ana = [(each.decision, each.conflicting, each.versions) for each in results.reads[:3]]
    assert ana == [(0, True, 2), (0, True, 2), (1, False, 1)]


def test_a_packet_read_on_two_machines_is_named_and_is_no_revision(study, other_machine):
    copies = [packet_for(study, "ana", name) for name in ("work", "home")]
    read(copies[0], "ana", 1)
    other_machine()
    read(copies[1], "ana", 2)
    work, home = manage.merge_answers(study.path, [each.path for each in copies])
    assert (work.summary, work.cautions) == ("1 new answer, 0 already there", ())
    assert "answers 1 case that the reader also answered in another copy" in home.cautions[0]
    assert not manage.merge_answers(study.path, copies[1].path)[0].cautions
    told = str(deviations(collect_results(study)))
    assert "of which the earlier was analysed: 1 read" in told and "Revised" not in told


def test_a_merge_is_preceded_by_a_backup_without_pixels(study):
    packet = packet_for(study, "ana")
    read(packet, "ana")
    manage.merge_answers(study.path, packet.path)
    (backup,) = map(open_study_file, study.path.parent.glob("*.backups/*"))
    assert backup.rows("SELECT count(*) FROM images") == [(0,)]
    assert (len(collect_results(backup).reads), len(collect_results(backup).cases)) == (0, 6)
    assert len(collect_results(study).reads) == 6


@pytest.mark.parametrize("damage", ["other study", "edited", "truncated", "empty", "trigger"])
def test_a_foreign_or_damaged_file_is_refused_whole(damage, study, tmp_path, run_cli):
    packet = packet_for(tiny_study(tmp_path / "other") if damage == "other study" else study, "ana")
    read(packet, "ana")
    sent = tmp_path / "sent.mranswers"
    manage.write_answers(packet.path, sent)
    if damage == "edited":
        edit(
            sent,
            "DROP TRIGGER events_are_never_changed; UPDATE events SET at = '' WHERE sequence = 5",
        )
    elif damage == "trigger":
        edit(sent, "CREATE TRIGGER mine AFTER INSERT ON events BEGIN SELECT 1; END")
    elif damage != "other study":
        sent.write_bytes(sent.read_bytes()[: -5000 if damage == "truncated" else 0])
    status, _, message = run_cli("study", "merge", study.path, sent)
    assert status == 1 and "sent.mranswers" in message and message.count("\n") == 1
    assert collect_results(study).reads == ()


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(0, 5), max_size=8))
def test_merging_any_snapshots_gives_the_furthest_of_them(tmp_path_factory, sent):
    study = tiny_study(tmp_path_factory.mktemp("merge") / "s", cases=3)
    snapshots = []
    for reader in study.readers():
        packet = packet_for(study, reader)
        for step in range(3):
            read(packet, reader, 1)
            snapshots.append(shutil.copy(packet.path, f"{packet.path}{step}"))
    manage.merge_answers(study.path, [snapshots[index] for index in sent])
    furthest = [max((k % 3 + 1 for k in sent if k // 3 == reader), default=0) for reader in (0, 1)]
    assert [reader.done for reader in manage.study_status(study.path).readers] == furthest


def test_a_large_study_shares_one_image_file_with_its_packets(tmp_path, monkeypatch):
    monkeypatch.setattr(creation, "SIDE_FILE_ABOVE_PIXELS", -1)
    study = tiny_study(tmp_path / "s")
    (tmp_path / "site").mkdir()
    packet, images = manage.write_packet(study.path, tmp_path / "site" / "p", "ana")
    with Sitting(open_study_file(packet), "ana") as sitting:
        with pytest.raises(UserError, match=r"\.mrimages is missing"):
            sitting.show(sitting.pending())
        shutil.copy(images, tmp_path / "site")
        shown = [index_of(each.images[0].mammogram) for each in every_case(sitting)]
    assert sorted(shown) == list(range(6))
    assert study.rows("SELECT * FROM images") == [] and not manage.verify_study(packet).faults
    copy = copy_packet(open_study_file(packet), tmp_path / "home" / "p")
    assert copy.image_file().parent.name == "home" and not manage.verify_study(copy.path).faults


def test_a_packet_never_replaces_its_study(study):
    with pytest.raises(UserError, match="not replaced"):
        manage.write_packet(study.path, study.path, "ana", force=True)


def test_results_are_behind_a_logged_step_until_everyone_has_finished(tmp_path):
    study = tiny_study(tmp_path / "s", records={"passphrase": passphrase_record("tulip")})
    read(study, "ana")
    for attempt in ({}, {"passphrase": "rose"}):
        with pytest.raises(Blinded):
            study_results(study.path, **attempt)
    study_results(study.path, passphrase="tulip")
    study_results(study.path, unblind=True)
    read(study, "ben")
    assert [entry.kind for entry in study_results(study.path).log].count("unblinded") == 2


def test_amendments_are_logged_and_take_effect(study, run_cli):
    read(study, "ana")
    for change in (("--add-reader", "cy"), ("--withdraw-case", 2), ("--withdraw-reader", "ben")):
        assert run_cli("study", "amend", study.path, *change, "--reason", " ")[0] == 1
        assert run_cli("study", "amend", study.path, *change, "--reason", "asked")[0] == 0
    packet = packet_for(study, "cy")
    assert packet.rows("SELECT count(*) FROM images") == [(5,)]
    read(packet, "cy")
    manage.merge_answers(study.path, packet.path)
    results = study_results(study.path)
    expected = {(reader, case) for reader in ("ana", "cy") for case in (1, 3, 4, 5, 6)}
    assert {(each.reader, each.case) for each in results.reads} == expected
    assert [entry.detail["reason"] for entry in results.log if entry.kind == "amended"] == [
        "asked"
    ] * 3


def test_an_amendment_made_with_the_results_open_is_reported_as_such(study):
    manage.withdraw_case(study.path, 1, "blurred")
    for reader in study.readers():
        read(study, reader)
    assert "could be seen" not in deviations(study_results(study.path))[0].text
    manage.withdraw_case(study.path, 2, "spoils the result")
    assert "1 amendment came after" in deviations(study_results(study.path))[0].text


def test_a_returned_packet_is_not_written_over_until_it_is_merged(study):
    packet = packet_for(study, "ana")
    read(packet, "ana", 2)
    with pytest.raises(UserError, match=r"not in this study \(2\)"):
        manage.write_packet(study.path, packet.path, "ana", force=True)
    assert manage.merge_answers(study.path, packet.path)[0].new_answers == 2
    manage.write_packet(study.path, packet.path, "ana", force=True)


def test_a_blacked_out_region_leaves_the_file_and_opening_freezes_the_images(study):
    joined = "images JOIN case_images ON id = image_id NATURAL JOIN truth"
    ((old,),) = study.rows(f"SELECT pixels FROM {joined} WHERE number = 1")
    manage.black_out_regions(study.path, 1, 0, [(0, 0, 16, 16)])
    pixels = manage.images_of_case(study.path, 1)[0].mammogram.pixels
    assert pixels.max() < 10 and old[-100:] not in study.path.read_bytes()
    assert not manage.verify_study(study.path).faults
    packet_for(study, "ana")
    with pytest.raises(UserError, match="frozen"):
        manage.black_out_regions(study.path, 2, 0, [(0, 0, 4, 4)])


def test_a_corrected_answer_is_counted_once_in_a_merge(study):
    packet = packet_for(study, "ana")
    with Sitting(packet, "ana") as sitting:
        for response in (verdict("Real"), verdict("Synthetic")):
            sitting.record(sitting.schedule[0], response)
    (merged,) = manage.merge_answers(study.path, packet.path)
    assert (merged.new_answers, merged.known_answers) == (1, 0)


def test_a_packet_that_comes_back_unread_is_queried(tmp_path):
    study = tiny_study(tmp_path / "s")
    (outcome,) = manage.merge_answers(study.path, packet_for(study, "ana").path)
    assert "may be the packet as you sent it" in outcome.cautions[0]


def test_the_answers_to_another_study_are_not_written_over(tmp_path):
    read(packet_for(tiny_study(tmp_path / "first"), "ana"), "ana", 1)
    with pytest.raises(UserError, match="holds answers to another study"):
        packet_for(tiny_study(tmp_path / "second"), "ana")
