"""Recognising an SQLite file without opening it outside SQLite.

Closing any handle on a file drops all of this process's POSIX locks on it, also those that another
thread holds in the middle of a commit (SQLite's "How To Corrupt", 2.2). SQLite alone knows to keep
its handles open until then. So whatever reads a file that could be a study asks here first.
"""

import errno
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

from mammoreader.errors import LONGEST_WINDOWS_PATH

APPLICATION_ID = 0x4D414D52  # "MAMR"
_SMALLEST_PAGE = 512
_UNREADABLE = (
    "This file cannot be opened. Another program may have it open, or you may lack permission to "
    "read it. Close that program, and try again."
)


def address(path: Path, options: str) -> str:
    place = path.absolute().as_posix()
    too_long = sys.platform == "win32" and len(f"{place}-journal") > LONGEST_WINDOWS_PATH
    if too_long and not place.startswith("//?/"):  # This spelling lifts the limit.
        place = f"//?/UNC{place[1:]}" if place.startswith("//") else f"//?/{place}"
    # Path.as_uri() puts a network share's server in the host part, which SQLite refuses.
    place = quote(place, safe="/:", errors="surrogateescape")
    return f"file:///{place.removeprefix('/')}?{options}"


def is_database(path: Path) -> bool:
    """Quick enough to ask of every file in a folder, as few are a whole number of pages."""
    whole_pages = path.is_file() and path.stat().st_size % _SMALLEST_PAGE == 0
    with suppress(PermissionError):
        return whole_pages and _application_id(path) is not None
    return False


def is_study_file(path: str | Path) -> bool:
    """Whether this is a study, a packet, an answers file or a backup, whatever its name.

    Raises `PermissionError` for a file that cannot be read, as that may well be one.
    """
    return Path(path).is_file() and _application_id(Path(path)) == APPLICATION_ID


def _application_id(path: Path) -> int | None:
    if not path.stat().st_size:
        return None
    try:
        # An immutable file is neither locked nor waited for, and its journal is left alone.
        with closing(sqlite3.connect(address(path, "immutable=1"), uri=True)) as connection:
            # Without this, a file that is cut short or is just being extended cannot be asked.
            connection.execute("PRAGMA writable_schema = ON")
            return int(connection.execute("PRAGMA application_id").fetchone()[0])
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR):
            raise PermissionError(errno.EACCES, _UNREADABLE, str(path)) from error
        return None
