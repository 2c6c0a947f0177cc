import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta

import pytest

from mammoreader.errors import UserError
from mammoreader.study import events, study_file
from mammoreader.study.backup import back_up
from mammoreader.study.connection import connect
from mammoreader.study.packets import write_packet
from mammoreader.study.responses import Response
from mammoreader.study.scoring import collect_results
from mammoreader.study.sitting import Sitting
from mammoreader.study.study_file import open_study_file
from mammoreader.study.verification import verify
from mammoreader.workflows.study.management import study_status
from tests.study.building import read, tiny_study, verdict

# Forks a reader for each line of input, so that a hundred lives do not cost a hundred imports.
READERS_TO_KILL = """
import os, sys
from mammoreader.study.sitting import Sitting
from mammoreader.study.study_file import open_study_file
from tests.study.building import verdict
for _ in sys.stdin:
    child = os.fork()
    if not child:
        os.write(1, f"{os.getpid()}\\n".encode())
        with Sitting(open_study_file(sys.argv[1]), "ana") as sitting:
            os.write(1, b"open\\n")
            while True:
                presentation = sitting.pending()
                sitting.record(presentation, verdict())
                os.write(1, f"{presentation.id}\\n".encode())
    os.write(1, f"ended {os.waitpid(child, 0)[1]}\\n".encode())
"""


def answered(study):
    rows = study.rows("SELECT presentation_id FROM events WHERE kind = 'answer'")
    return [presentation for (presentation,) in rows]


def with_setting(monkeypatch, pragma):
    @contextmanager
    def limited(path):
        with connect(path) as connection:
            connection.execute(pragma)
            yield connection

    monkeypatch.setattr(study_file, "connect", limited)


def test_commits_are_synced_through_a_rollback_journal(study):
    with study.writing() as connection:
        settings = [
            connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("synchronous", "fullfsync", "journal_mode", "foreign_keys")
        ]
    assert settings == [3, 1, "delete", 1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_hundred_kills_lose_no_acknowledged_answer_and_double_none(tmp_path, pytestconfig):
    study = tiny_study(tmp_path / "s", cases=3000, readers=["ana"], side=2)
    chance, acknowledged = random.Random(1), []
    command = [sys.executable, "-c", READERS_TO_KILL, study.path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, **pipes) as parent:
        for _ in range(100):
            print(file=parent.stdin, flush=True)
            child = int(parent.stdout.readline())
            lines = [parent.stdout.readline().strip() for _ in range(chance.randrange(3))]
            threading.Event().wait(chance.uniform(0, 0.015))
            os.kill(child, signal.SIGKILL)
            while not (line := parent.stdout.readline().strip()).startswith("ended"):
                lines.append(line)
            assert line == f"ended {signal.SIGKILL.value}"
            acknowledged += [line for line in lines if line != "open"]
            # Read without the second copy, which would hide a loss from the study itself.
            stored = answered(study)
            assert set(acknowledged) <= set(stored) and len(stored) == len(set(stored))
    assert len(acknowledged) > 30
    assert not verify(study).faults


@pytest.mark.parametrize(
    ("pragma", "cause"),
    [("PRAGMA max_page_count = 1", "disk is full"), ("PRAGMA query_only = 1", "read-only")],
)
def test_a_file_that_cannot_be_written_keeps_the_reader_on_the_case(
    study, monkeypatch, pragma, cause
):
    long = Response(answers={**verdict().answers, "reason": "why " * 2000})
    with study.writing() as connection:
        connection.execute("COMMIT").execute("VACUUM")
    with Sitting(study, "ana") as sitting:
        first = sitting.pending()
        with monkeypatch.context() as patch, pytest.raises(UserError, match=cause):
            with_setting(patch, pragma)
            sitting.record(first, long)
        assert sitting.pending() == first
        sitting.record(first, long)
    assert answered(study) == [first.id] and not verify(study).faults


def test_a_vanished_file_is_noticed_and_reading_goes_on_when_it_is_back(study, tmp_path):
    with Sitting(study, "ana") as sitting:
        study.path.rename(tmp_path / "away")
        with pytest.raises(UserError, match="cannot be opened"):
            sitting.record(sitting.pending(), verdict())
        assert not study.path.exists()
        (tmp_path / "away").rename(study.path)
        sitting.record(sitting.pending(), verdict())
    assert len(answered(study)) == 1


def test_a_packet_saved_over_itself_gets_its_answers_back(study, tmp_path):
    mailed, saved = tmp_path / "mailed", tmp_path / "saved"
    write_packet(study, mailed, "ana")
    packet = open_study_file(shutil.copy(mailed, saved))
    read(packet, "ana", 2)
    shutil.copy(mailed, saved)
    with Sitting(packet, "ana") as sitting:
        assert sitting.restored == 2
        sitting.record(sitting.pending(), verdict())
        shutil.copy(mailed, saved)
        sitting.record(sitting.pending(), verdict())
    assert len(answered(packet)) == 4 and not verify(packet).faults
    assert study_status(study.path).readers[0].done == 0


def test_a_correction_counts_although_the_clock_was_set_back(study, monkeypatch):
    with Sitting(study, "ana") as sitting:
        first = sitting.pending()
        sitting.record(first, verdict("Real"))
        earlier = events.now() - timedelta(days=400)
        monkeypatch.setattr(events, "now", lambda: earlier)
        sitting.record(first, verdict("Synthetic"))
    assert collect_results(study).reads[0].decision == 1
    assert "clock was set back" in verify(study).notes[0]


def test_two_readers_answer_on_one_file_during_verifies_and_backups(tmp_path):
    study = tiny_study(tmp_path / "s", cases=30)
    with ThreadPoolExecutor() as pool:
        readings = [pool.submit(read, study, reader) for reader in ("ana", "ben")]
        while not all(reading.done() for reading in readings):
            assert not verify(study).faults
            assert not verify(open_study_file(back_up(study.path))).faults
    assert [reading.exception() for reading in readings] == [None, None]
    assert len(set(answered(study))) == len(answered(study)) == 60


def test_one_reader_cannot_open_two_windows(study):
    with Sitting(study, "ana"), pytest.raises(UserError, match="another window"):
        Sitting(study, "ana")
    read(study, "ana", 1)


def test_a_file_from_a_newer_release_is_refused_untouched(study):
    with closing(sqlite3.connect(study.path)) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = study.path.read_bytes()
    with pytest.raises(UserError, match="newer release"):
        open_study_file(study.path)
    assert study.path.read_bytes() == before


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ("UPDATE events SET detail = replace(detail, 'Real', 'Synthetic')", "has been changed"),
        ("DELETE FROM events WHERE reader = 'ana' AND sequence = 1", "is missing"),
        ("UPDATE images SET pixels = x'00' WHERE rowid = 2", "image .* has been changed"),
        ("UPDATE truth SET truth = 1 - truth WHERE number = 1", "truth has been changed"),
    ],
)
def test_verify_finds_an_edit(study, edit, fault, run_cli):
    read(study, "ana", 3)
    assert run_cli("study", "verify", study.path)[0] == 0
    with closing(sqlite3.connect(study.path)) as connection:
        with pytest.raises(sqlite3.IntegrityError, match="appended"):
            connection.execute("DELETE FROM events")
        triggers = "DROP TRIGGER events_are_never_changed; DROP TRIGGER events_are_never_removed;"
        connection.executescript(triggers + edit)
    status, _, message = run_cli("study", "verify", study.path)
    assert status == 1 and re.search(fault, message)
