"""Writing files so that nothing is overwritten by accident or left half-written."""

import errno
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mammoreader.errors import UserError

_SCRATCH = re.compile(r"(\.[0-9a-f]{8}\.part)(\..*|-journal)?")
_IN_USE = (
    "This file is open in another program, or is read-only, and has not been changed. Close it "
    "there, or choose another name."
)
_cleared: set[Path] = set()


def refuse_existing(path: Path, force: bool) -> None:
    """Fail before costly work if the output is already there. An empty folder is free to use."""
    occupied = any(path.iterdir()) if path.is_dir() else path.exists()
    if occupied and not force:
        raise UserError(f"{path} already exists. Choose another name, or replace it with --force.")


@contextmanager
def new_file(path: Path, force: bool = False) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; it becomes `path` only if the block succeeds."""
    from mammoreader.databases import is_study_file

    if is_study_file(path):
        raise UserError(f"{path} holds a study or its answers, and is not replaced by an output.")
    # Once a run is enough, and listing a folder for each of its many outputs would be slow.
    with _in_scratch(path, force, clear=path.parent not in _cleared) as scratch:
        yield scratch


def write_file(path: Path, content: str | bytes | bytearray, force: bool = False) -> None:
    """A `new_file` whose content is at hand."""
    with new_file(path, force) as scratch:
        if isinstance(content, str):
            scratch.write_text(content, encoding="utf-8")
        else:
            scratch.write_bytes(content)


@contextmanager
def new_database(path: Path, force: bool = False) -> Iterator[Path]:
    """Like `new_file`, for a caller that has made sure that nothing is lost with the old file."""
    with _in_scratch(path, force, clear=True) as scratch:
        yield scratch
        # SQLite would play an earlier file's journal back into this one.
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    """Windows refuses while any program has either one open, as a virus scanner briefly does."""
    for pause in (0, 0.05, 0.2, 0.5, 1):
        time.sleep(pause)
        with suppress(PermissionError):
            source.replace(target)
            return
    raise PermissionError(errno.EACCES, _IN_USE, str(target if target.exists() else source))


def is_scratch(path: Path) -> bool:
    return bool(_SCRATCH.fullmatch(path.name))


def clear_scratch(folder: Path) -> None:
    """Remove what killed runs left half-written, which may hold images and names."""
    from filelock import FileLock

    _cleared.add(folder)
    for path in folder.iterdir():
        if found := _SCRATCH.fullmatch(path.name):
            lock = folder / f"{found[1]}.lock"
            with suppress(OSError):  # Among them the time-out, if its writer is alive.
                with FileLock(lock, blocking=False):
                    if path != lock:
                        path.unlink(missing_ok=True)
                lock.unlink(missing_ok=True)


@contextmanager
def _in_scratch(path: Path, force: bool, clear: bool) -> Iterator[Path]:
    from filelock import FileLock

    if path.is_dir():
        raise UserError(f"{path} is a folder. Give the name of a file to write.")
    refuse_existing(path, force)
    path.parent.mkdir(parents=True, exist_ok=True)
    if clear:
        clear_scratch(path.parent)
    stem = f".{secrets.token_hex(4)}.part"
    scratch, lock = path.with_name(stem + path.suffix), path.with_name(f"{stem}.lock")
    try:
        with FileLock(lock):  # The system releases it if we are killed.
            try:
                yield scratch
                move(scratch, path)
            finally:
                scratch.unlink(missing_ok=True)
    finally:
        with suppress(OSError):
            lock.unlink()
