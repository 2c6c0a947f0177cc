"""Files that another program holds open, as Excel, mail programs and virus scanners do."""

import ctypes
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import mammoreader
from mammoreader.errors import UserError, plain_message
from mammoreader.outputs import new_file
from mammoreader.study.packets import write_answers
from mammoreader.study.sitting import Sitting
from mammoreader.study.study_file import open_study_file
from tests.study.building import read, tiny_study, verdict

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")
SHARED_WITH_NOBODY, SHARED_FOR_READING = 0, 1


@contextmanager
def held(path, sharing):
    kernel, reading, existing = ctypes.windll.kernel32, 0x80000000, 3
    handle = kernel.CreateFileW(str(path), reading, sharing, None, existing, 0, None)
    assert handle != -1
    try:
        yield
    finally:
        kernel.CloseHandle(handle)


def longest_path(folder, name):
    """Just within Windows' limit, so that SQLite's journal is beyond it."""
    room = 255 - len(str(folder / name))
    return (
        folder
        / f"{('Исследование読影#1,100%&l’étude' * 9)[: room // 2]}"
        / ("x" * (room // 2))
        / name
    )


@pytest.fixture
def study(tmp_path):
    return tiny_study(tmp_path / "étude 一.mrstudy")


@on_windows
@pytest.mark.parametrize("sharing", [SHARED_WITH_NOBODY, SHARED_FOR_READING])
def test_a_table_that_is_open_elsewhere_is_named_and_kept(sharing, tmp_path):
    table = tmp_path / "reads.csv"
    table.write_text("old", "utf-8")
    with (
        held(table, sharing),
        pytest.raises(OSError) as refusal,
        new_file(table, force=True) as scratch,
    ):
        scratch.write_text("new", "utf-8")
    assert plain_message(refusal.value).startswith(f"{table}: ")
    assert "nother program" in plain_message(refusal.value)
    assert list(tmp_path.iterdir()) == [table] and table.read_text("utf-8") == "old"


def test_a_virus_scanner_is_waited_for(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError(), PermissionError()]

    def busy_at_first(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", busy_at_first)
    with new_file(tmp_path / "reads.csv") as scratch:
        scratch.write_text("new", "utf-8")
    assert (tmp_path / "reads.csv").read_text("utf-8") == "new"


@on_windows
def test_a_locked_study_is_not_called_something_else(study):
    with held(study.path, SHARED_WITH_NOBODY), pytest.raises(UserError, match="Another program"):
        mammoreader.study_status(study.path)


@on_windows
@pytest.mark.parametrize("sharing", [SHARED_WITH_NOBODY, SHARED_FOR_READING])
def test_an_answer_to_a_held_file_is_refused_and_can_be_given_again(sharing, study):
    with Sitting(study, "ana") as sitting:
        first = sitting.pending()
        with held(study.path, sharing), pytest.raises(UserError, match="other program"):
            sitting.record(first, verdict())
        assert sitting.pending() == first
        sitting.record(first, verdict())
    assert study.rows("SELECT count(*) FROM events WHERE kind = 'answer'") == [(1,)]


@on_windows
def test_a_locked_answers_file_in_a_folder_is_refused_by_name(study, tmp_path):
    for reader in study.readers():
        (path,) = mammoreader.write_packet(study.path, tmp_path / f"{reader}.mrpacket", reader)
        read(open_study_file(path), reader)
        write_answers(open_study_file(path), tmp_path / "back" / f"{reader}.mranswers", reader)
    with held(tmp_path / "back" / "ana.mranswers", SHARED_WITH_NOBODY):
        ana, ben = mammoreader.merge_answers(study.path, tmp_path / "back")
    assert "ana.mranswers" in ana.refusal and "Another program" in ana.refusal
    assert not ben.refusal


@on_windows
@pytest.mark.parametrize("spelling", ["", "\\\\?\\"])
def test_a_packet_is_read_at_a_long_path(spelling, study, tmp_path):
    path = Path(f"{spelling}{longest_path(tmp_path, 'ana.mrpacket')}")
    mammoreader.write_packet(study.path, path, "ana")
    read(open_study_file(path), "ana")
    assert not mammoreader.merge_answers(study.path, path)[0].refusal
    assert study.rows("SELECT count(*) FROM events WHERE kind = 'answer'") == [(6,)]


def test_a_path_that_is_too_long_for_windows_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert "too long" in plain_message(FileNotFoundError(2, "No such file", "C:" + "\\deep" * 60))
    assert "too long" not in plain_message(FileNotFoundError(2, "No such file", "C:\\deep"))
