"""What may be written over, even with --force, and what is kept when a study is built anew."""

import shutil
from itertools import count
from pathlib import Path

from mammoreader.databases import is_study_file
from mammoreader.errors import UserError
from mammoreader.outputs import move
from mammoreader.study.backup import back_up
from mammoreader.study.linkage import linkage_path
from mammoreader.study.recording import open_restored, restore
from mammoreader.study.status import has_opened
from mammoreader.study.study_file import KIND_NAMES, Kind, StudyFile, open_study_file


def refuse_to_lose(path: Path, kind: Kind, study: StudyFile) -> None:
    """A packet or an answers file that has come back may hold the only copy of its answers."""
    if not is_study_file(path):
        return
    query = "SELECT hash FROM events WHERE kind = 'answer'"
    found = _same_kind(open_study_file(path), kind)
    held = set(found.rows(query))
    if held and found.id != study.id:
        raise UserError(
            f"{path} holds answers to another study ({found.script.title!r}), and is not "
            "replaced. Choose another name."
        )
    if held and (unmerged := held - set(study.rows(query))):
        raise UserError(
            f"{path} holds answers that are not in this study ({len(unmerged)}), and is not "
            "replaced. Merge it first, or choose another name."
        )


def place_for_old_study(path: Path) -> Path | None:
    """Where the study at `path` will be kept whole, if it has readers' answers or packets out."""
    if not is_study_file(path) or not has_opened(_same_kind(open_restored(path), "study")):
        return None
    places = (path.with_stem(f"{path.stem} (replaced {number})") for number in count(1))
    return next(place for place in places if not (place.exists() or linkage_path(place).exists()))


def make_room(path: Path) -> None:
    """Move an opened study aside with its linkage file, in the folder of its images."""
    if place := place_for_old_study(path):
        restore(open_study_file(path))
        if linkage_path(path).exists():
            shutil.copy2(linkage_path(path), linkage_path(place))
        move(path, place)
    elif is_study_file(path):
        back_up(path)


def _same_kind(found: StudyFile, kind: Kind) -> StudyFile:
    """A slip of the arguments must not replace the study itself."""
    if found.kind != kind:
        name = KIND_NAMES[found.kind]
        raise UserError(f"{found.path} is {name}, and is not replaced. Choose another name.")
    return found
