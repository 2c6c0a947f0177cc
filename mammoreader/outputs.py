"""Writing files so that nothing is overwritten by accident or left half-written."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mammoreader.errors import UserError


def refuse_existing(path: Path, force: bool) -> None:
    """Fail before costly work if the output is already there. An empty folder is free to use."""
    occupied = any(path.iterdir()) if path.is_dir() else path.exists()
    if occupied and not force:
        raise UserError(f"{path} already exists. Choose another name, or replace it with --force.")


@contextmanager
def new_file(path: Path, force: bool = False) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; it becomes `path` only if the block succeeds."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give the name of a file to write.")
    refuse_existing(path, force)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(4)}.part{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
