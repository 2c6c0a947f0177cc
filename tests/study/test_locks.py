"""Closing a handle that SQLite does not know of would drop the locks of a commit in progress."""

import sqlite3
import subprocess
import sys
from contextlib import suppress

import pytest

import mammoreader
from mammoreader.databases import is_database, is_study_file
from mammoreader.errors import UserError
from mammoreader.tables.reading import read_table

OTHER_WRITER = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN IMMEDIATE')"
LOOKS = {
    "status": mammoreader.study_status,
    "verify": mammoreader.verify_study,
    "analysis": mammoreader.analyze,
    "image": mammoreader.load,
    "folder of images": lambda path: list(mammoreader.inspect_images([path.parent])),
    "table": lambda path: read_table(path, ()),
    "protocol": mammoreader.load_protocol,
    "merge of its folder": lambda path: mammoreader.merge_answers(path, path.parent),
}


def is_locked(path):
    attempt = subprocess.run([sys.executable, "-Sc", OTHER_WRITER, path], capture_output=True)
    return b"locked" in attempt.stderr


@pytest.mark.parametrize("look", LOOKS)
def test_a_commit_keeps_its_lock_while_the_file_is_looked_at(look, study):
    with study.writing():
        with suppress(UserError):
            LOOKS[look](study.path)
        assert is_locked(study.path)
    assert not is_locked(study.path)


def test_a_study_is_recognised_even_if_cut_short(study, tmp_path):
    (tmp_path / "cut").write_bytes(study.path.read_bytes()[:8192])
    (tmp_path / "blank").write_bytes(bytes(8192))
    assert is_study_file(tmp_path / "cut") and is_database(tmp_path / "cut")
    assert not is_study_file(tmp_path / "blank") and not is_database(tmp_path / "blank")


def test_an_old_sqlite_is_named_as_the_cause(study, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(UserError, match=r"need SQLite 3\.37"):
        mammoreader.study_status(study.path)
