"""Where shipped files and the user's own data live."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

_PACKAGE = Path(__file__).parent
_UNWRITABLE = (
    "mammoreader's data folder cannot be written. Ask for permission to write there, or set the "
    "environment variable MAMMOREADER_DATA to a folder that you can write to."
)


def resource_path(*parts: str) -> Path:
    return _shipped("resources").joinpath(*parts)


def shipped_model(name: str) -> Path:
    return _shipped("models") / name


def manual_folder() -> Path:
    return _shipped("docs")


def is_reader_bundle() -> bool:
    """Whether this is the small bundle that only reads and views: no models, no statistics."""
    return getattr(sys, "frozen", False) and not _shipped("models").is_dir()


def user_data_folder(*parts: str, writable: bool = True) -> Path:
    """The folder for answer copies, logs and caches, or one in it; `MAMMOREADER_DATA` moves it."""
    from platformdirs import user_data_path

    base = os.environ.get("MAMMOREADER_DATA") or user_data_path("mammoreader", False)
    folder = Path(base, *parts)
    if writable:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise PermissionError(errno.EACCES, _UNWRITABLE, str(folder))
    return folder


def _shipped(folder: str) -> Path:
    # A wheel carries these folders inside the package; a checkout has them beside it.
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder
