"""Where shipped files and the user's own data live."""

import os
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parent


def resource_path(*parts: str) -> Path:
    return _shipped("resources").joinpath(*parts)


def shipped_model(name: str) -> Path:
    return _shipped("models") / name


def is_reader_bundle() -> bool:
    """Whether this is the small bundle that only reads and views: no models, no statistics."""
    return getattr(sys, "frozen", False) and not _shipped("models").is_dir()


def user_data_folder() -> Path:
    """The folder for answer copies, logs and caches; `MAMMOREADER_DATA` moves it."""
    from platformdirs import user_data_path

    folder = Path(os.environ.get("MAMMOREADER_DATA") or user_data_path("mammoreader", False))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _shipped(folder: str) -> Path:
    # A wheel carries these folders inside the package; a checkout has them beside it.
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder
