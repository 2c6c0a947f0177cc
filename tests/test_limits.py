"""Input past a stated limit is refused in words, by a process that has little memory to spare."""

import os
import sqlite3
import struct
import subprocess
import sys
import zlib
from contextlib import closing

import pytest

from mammoreader.study.image_store import pixel_hash
from tests.study.building import tiny_study

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's memory limit")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
import mammoreader
try:
    exec(sys.argv[1])
except mammoreader.UserError as error:
    print(error)
"""


def refusal(statement, path):
    command = [sys.executable, "-c", CAPPED, statement, str(path)]
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    finished = subprocess.run(command, capture_output=True, text=True, env=one_thread, timeout=60)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def test_a_png_that_claims_ten_gigapixels(tmp_path):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", 100_000, 100_000, 8, 0, 0, 0, 0)
    (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT\0"))
    assert "limit" in refusal("mammoreader.load(sys.argv[2])", tmp_path / "huge.png")


@pytest.mark.parametrize(
    ("name", "call", "named"),
    [("t.csv", "analyze", "larger"), ("p.toml", "load_protocol", "limit")],
)
def test_a_two_gigabyte_table_or_protocol(name, call, named, tmp_path):
    with (tmp_path / name).open("wb") as stream:
        stream.truncate(2 * 10**9)
    assert named in refusal(f"mammoreader.{call}(sys.argv[2])", tmp_path / name)


def test_a_packet_whose_image_claims_a_terabyte(tmp_path):
    study = tiny_study(tmp_path / "study", readers=["ana"])
    frame = b"\x28\xb5\x2f\xfd\xe0" + (10**12).to_bytes(8, "little")
    with closing(sqlite3.connect(study.path)) as connection, connection:
        connection.execute("UPDATE images SET pixels = ?", (frame,))
        connection.execute("UPDATE case_images SET sha256 = ?", (pixel_hash(frame),))
    statement = "s = mammoreader.open_sitting(sys.argv[2]); s.show(s.pending())"
    assert "limit" in refusal(statement, study.path)
