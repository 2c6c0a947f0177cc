import shutil
import sqlite3
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoreader.errors import UserError
from mammoreader.workflows.study import management as manage
from mammoreader.workflows.study.results import study_results
from tests.study.building import every_case, read, tiny_study


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    study = tiny_study(tmp_path_factory.mktemp("whole") / "study", readers=["ana"])
    read(study, "ana", 3)
    manage.write_packet(study.path, study.path.with_name("packet"), "ana")
    return study.path


def look_at_every_case(path):
    with manage.open_sitting(path) as sitting:
        return every_case(sitting)


@given(
    st.sampled_from(["study", "packet"]), st.floats(0, 1), st.sampled_from(["cut", "zero a page"])
)
def test_a_damaged_file_gives_a_result_or_a_message(whole, kind, where, damage):
    content = bytearray(whole.with_name(kind).read_bytes())
    place = int(where * (len(content) - 1))
    if damage == "cut":
        del content[place:]
    else:
        start = place // 4096 * 4096
        content[start : start + 4096] = bytes(4096)
    damaged = whole.with_name("damaged")
    damaged.write_bytes(content)
    for use in (
        lambda: len(look_at_every_case(damaged)) == 6,
        lambda: manage.study_status(damaged).readers[0].done == 3,
        lambda: len(study_results(damaged, unblind=True).reads) == 3,
        lambda: (checked := manage.verify_study(damaged)).faults or checked.answers == 3,
    ):
        with suppress(UserError):
            assert use()


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE study SET id = '../../outside'",
        "UPDATE study SET script = '{}'",
        "UPDATE case_images SET description = 'no'",
        "UPDATE images SET pixels = zeroblob(100)",
        "DROP TABLE aids; CREATE VIEW aids AS "
        "WITH x(n) AS (SELECT 1 UNION ALL SELECT n FROM x) SELECT * FROM x",
        "CREATE TRIGGER mine AFTER INSERT ON events BEGIN DELETE FROM images; END",
    ],
)
def test_a_strangers_packet_is_refused_in_words(edit, whole, tmp_path):
    packet = shutil.copy(whole.with_name("packet"), tmp_path / "packet")
    with closing(sqlite3.connect(packet)) as connection:
        connection.executescript(edit)
    with pytest.raises(UserError, match="damaged"):
        look_at_every_case(packet)


@pytest.mark.parametrize(
    "command", [("study", "status"), ("study", "verify"), ("study", "audit"), ("read",)]
)
@pytest.mark.parametrize("content", [None, b"", b"\x89PNG\r\n\x1a\n"])
def test_what_is_no_study_gets_one_line(command, content, tmp_path, run_cli):
    path = tmp_path / "моё исследование.mrstudy"
    if content is not None:
        path.write_bytes(content)
    status, _, message = run_cli(*command, path)
    assert status == 1 and path.name in message and message.count("\n") == 1
    assert path.exists() == (content is not None)
