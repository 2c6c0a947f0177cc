"""The folder `bac-results`: measurements, and what clinicians decided. It names patients.

It lies beside the corrections, which are given to training and name none.
"""

import hashlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from mammoreader.engines.bac.corrections import corrections_folder, mask_path
from mammoreader.errors import UserError
from mammoreader.imaging.shapes import Shape
from mammoreader.imaging.sources import ImageSource
from mammoreader.outputs import write_file
from mammoreader.worklist.records import FORMAT, Confirmation, Subject

Record = TypeVar("Record")


class ImageNotes(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a clinician said of an image, beyond its outlines."""

    spacing_mm: tuple[float, float] | None = None
    decided: tuple[Shape, ...] = ()
    """The doubtful segments that were accepted or dismissed."""


def results_folder() -> Path:
    return corrections_folder().with_name("bac-results")


class Watch:
    """Tells whether anyone, in this program or another, has since changed an exam's record."""

    def __init__(self, subject: Subject, keys: Collection[str]) -> None:
        self._paths = [_path_of(subject, keys), *map(_notes_path, keys), *map(mask_path, keys)]
        self._stamps = list(map(_stamp, self._paths))

    @property
    def has_changed(self) -> bool:
        return self._stamps != list(map(_stamp, self._paths))


def image_notes(key: str) -> ImageNotes:
    return _read(_notes_path(key), ImageNotes) or ImageNotes()


def note(key: str, **changes: object) -> None:
    notes = image_notes(key)
    if (changed := msgspec.structs.replace(notes, **changes)) != notes:
        _write(_notes_path(key), changed)


def measurement_path(source: ImageSource, model_mark: str) -> Path:
    """A file that is changed, replaced or moved is measured again."""
    state = source.path.stat()
    told = source.path.resolve(), state.st_size, state.st_mtime_ns, source.instance_uid, model_mark
    return results_folder() / "measured" / f"{_digest(told)}.json"


def kept_measurement(path: Path, kind: type[Record]) -> Record | None:
    with suppress(UserError, OSError):  # It can always be made again.
        return _read(path, kind)
    return None


def keep_measurement(path: Path, measured: msgspec.Struct) -> None:
    with suppress(OSError):
        _write(path, measured)


def confirmation_of(subject: Subject, keys: Iterable[str]) -> Confirmation | None:
    return _confirmation(_path_of(subject, keys))


def save_confirmation(confirmation: Confirmation) -> None:
    """An exam has one: this replaces any other, but for one of more views."""
    keys = [marks.key for marks in confirmation.views]
    path = _path_of(confirmation.subject, keys)
    _write(path, confirmation)
    for other, earlier in of_the_exam(confirmation.subject, keys).items():
        if other != path and not earlier.views_beyond(confirmation.views):
            other.unlink()


def withdraw_confirmations(subject: Subject, keys: Collection[str]) -> None:
    """All that rest on any of these images."""
    for path, confirmation in of_the_exam(subject, keys).items():
        if any(marks.key in keys for marks in confirmation.views):
            path.unlink()


def of_the_exam(subject: Subject, keys: Collection[str]) -> dict[Path, Confirmation]:
    """Its confirmations, with whichever of its images it was opened."""
    found = {}
    for path in _folder_of(subject).glob("[!.]*.json"):
        content = path.read_bytes()
        shares_an_image = any(key.encode() in content for key in keys)
        if (shares_an_image or subject.in_header) and (confirmation := _confirmation(path)):
            then = confirmation.subject
            is_named = bool(then.study_uid) and then.date == subject.date
            is_hers = shares_an_image or (is_named and then.is_same_woman(subject))
            if is_hers and then.study_uid == subject.study_uid:
                found[path] = confirmation
    return found


def confirmations(subject: Subject | None = None) -> list[Confirmation]:
    """All of them, or those filed under one Patient ID."""
    folder = _folder_of(subject) if subject else results_folder() / "confirmed"
    return list(filter(None, map(_confirmation, sorted(folder.rglob("[!.]*.json")))))


def clinician() -> str:
    """The name last typed. Never the login, which a whole department may share."""
    return _read(results_folder() / "clinician.json", str) or ""


def remember_clinician(name: str) -> None:
    _write(results_folder() / "clinician.json", name)


def _stamp(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        state = path.stat()
        return state.st_ino, state.st_size, state.st_mtime_ns
    return ()


def _notes_path(key: str) -> Path:
    return results_folder() / "images" / f"{key}.json"


def _folder_of(subject: Subject) -> Path:
    name = _digest(subject.patient) if subject.in_header else "unnamed"
    return results_folder() / "confirmed" / name


def _path_of(subject: Subject, keys: Iterable[str]) -> Path:
    return _folder_of(subject) / f"{_digest((subject.study_uid, sorted(keys)))}.json"


def _confirmation(path: Path) -> Confirmation | None:
    found = _read(path, Confirmation)
    if found and found.format > FORMAT:
        raise UserError(f"{path} was saved by a newer mammoreader. Upgrade to open it.")
    return found


def _digest(told: object) -> str:
    return hashlib.sha256(ascii(told).encode()).hexdigest()[:24]


def _read(path: Path, kind: type[Record]) -> Record | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind) if path.is_file() else None
    except msgspec.DecodeError as error:
        raise UserError(
            f"{path} is damaged ({error}). Restore it from a backup, or delete it and check "
            "that exam again."
        ) from error


def _write(path: Path, record: object) -> None:
    write_file(path, msgspec.json.encode(record), force=True)
