"""Reading a collection: folders, files, tables and public sets, from their headers alone."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mammoreader.collection.account import LeftOut, Reason
from mammoreader.collection.assembly import Collection, ListedSet, assemble
from mammoreader.collection.files import (
    Paths,
    as_paths,
    is_new,
    names_a_crop,
    names_a_mask,
    parts_within,
    walk,
)
from mammoreader.collection.layouts import is_table, read_told
from mammoreader.collection.rows import Told
from mammoreader.collection.screening import by_pixels, examine
from mammoreader.errors import UserError
from mammoreader.imaging.file_kinds import IMAGE_SUFFIXES
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.parallel import in_parallel
from mammoreader.phrases import counted, first_few
from mammoreader.progress import Progress, silent, tracked

_MOST_SHOWN = 10
_FIRST_ROWS_SECONDS = 0.15
_LISTING_TO_GROUPING = 10


def read_collection(
    paths: Paths,
    *,
    class_folders: bool = False,
    covariates: Sequence[str] = (),
    progress: Progress = silent,
) -> Collection:
    """The images that can be used, by patient and exam. It stops at any contradiction.

    With `class_folders`, a folder's subfolders are classes whatever their names. `covariates` are
    the further columns to keep.
    """
    given = _given(paths)
    if missing := [path for path in given if not path.exists()]:
        raise UserError(f"{missing[0]} does not exist.")
    sets: list[ListedSet] = []
    files = list(_files(given, sets, covariates, every_file=False))
    for file in tracked(files, "Finding images", progress):
        _add(*file)
    for each in sets:
        _look_at_those_without_views(each, progress)
    collection = assemble(sets, class_folders)
    if found := collection.account.contradictions:
        lines = first_few(found, _MOST_SHOWN, "There are {} more")
        raise UserError("\n".join(f"{line}." for line in lines))
    return collection.usable()


def browse_collection(
    paths: Paths, progress: Progress = silent, *, with_masks: bool = False
) -> Collection:
    """Every image there is, for looking and measuring. What is wrong is only put in the account.

    The masks that a folder's table names are listed only `with_masks`.
    """
    sets: list[ListedSet] = []
    files = list(_files(_given(paths), sets, with_masks=with_masks))
    for file in tracked(files, "Finding images", progress):
        _add(*file)
    return assemble(sets, class_folders=False)


def browse_as_found(paths: Paths) -> Iterator[Collection | None]:
    """None after each file, and now and then the collection so far. The last one is whole.

    Those come ever more seldom, so that grouping takes a fixed share of the time.
    """
    sets: list[ListedSet] = []
    due = None
    for file in _files(_given(paths), sets):
        _add(*file)
        # The first rows wait a moment, so that an exam's views hang together.
        due = due or time.monotonic() + _FIRST_ROWS_SECONDS
        if (started := time.monotonic()) > due:
            yield assemble(sets, class_folders=False)
            now = time.monotonic()
            due = now + max(_FIRST_ROWS_SECONDS, _LISTING_TO_GROUPING * (now - started))
        yield None
    yield assemble(sets, class_folders=False)


def _given(paths: Paths) -> list[Path]:
    """A DICOMDIR stands for its folder."""
    given = as_paths(paths)
    return [p.parent if p.name.upper() == "DICOMDIR" and p.is_file() else p for p in given]


def _files(
    given: Sequence[Path],
    sets: list[ListedSet],
    covariates: Sequence[str] = (),
    every_file: bool = True,
    with_masks: bool = False,
) -> Iterator[tuple[ListedSet, Path, str | None]]:
    """Each file once, with its set, which is added to `sets`, and the row that names it.

    The row is empty for a file that the user named, and None for one found in a folder.
    """
    seen: set[str] = set()
    loose: dict[Path, ListedSet] = {}
    for path in given:
        told = _told(path, covariates, every_file)
        if told is None:
            if path.parent not in loose:
                sets.append(loose.setdefault(path.parent, ListedSet(Told(path.parent))))
            if is_new(str(path.parent.resolve() / path.name), seen):
                yield loose[path.parent], path, ""
            continue
        sets.append(listed := ListedSet(told))
        rows = {row.path: row.where for row in told.rows if row.path}
        if not told.names_files or (every_file and path.is_dir()):
            masks = _masks_named(told) - rows.keys() if every_file and not with_masks else set()
            files = (file for file in walk(told.root, seen) if file not in masks)
            yield from ((listed, file, rows.get(file)) for file in files)
            continue
        real = {folder: folder.resolve() for folder in {file.parent for file in rows}}
        for file, where in rows.items():
            if is_new(str(real[file.parent] / file.name), seen):
                yield listed, file, where
        if path.is_dir():
            listed.left_out += _not_named(told)


def _told(path: Path, covariates: Sequence[str], lenient: bool) -> Told | None:
    """None for an image file."""
    if not (path.is_dir() or is_table(path)):
        return None
    try:
        told = read_told(path, covariates)
    except (UserError, OSError) as error:
        if not lenient:
            raise
        note = f"The table went unread: {str(error).removesuffix('.')}"
        return Told(path, names_files=False, notes=[note]) if path.is_dir() else None
    if lenient and path.is_dir() and told.left_out:  # The folder was asked for, not its table.
        told.notes.append(f"{counted(len(told.left_out), 'row')} of the table found no image")
        told.left_out.clear()
    return told


def _add(listed: ListedSet, path: Path, row: str | None) -> None:
    found = examine(path, parts_within(path, listed.told.root), named=row is not None)
    if isinstance(found, LeftOut):
        listed.left_out.append(replace(found, row=row or ""))
    elif found:
        listed.sources.append(found)


def _masks_named(told: Told) -> set[object]:
    regions = {finding.region for row in told.rows for finding in row.findings}
    return {*regions, *(lesion.mask for row in told.rows for lesion in row.lesions)}


def _not_named(told: Told) -> Iterator[LeftOut]:
    """The other images beside a table, by their names alone: a pool may be far larger than it."""
    used = {row.path for row in told.rows} | _masks_named(told)
    for path in walk(told.root):
        if path not in used and path.suffix.lower() in IMAGE_SUFFIXES:
            parts = parts_within(path, told.root)
            if names_a_mask(parts) or names_a_crop(parts):
                kind = ImageKind.MASK if names_a_mask(parts) else ImageKind.CROP
                yield LeftOut(path, Reason.MASK, kind.cause)
            else:
                yield LeftOut(path, Reason.UNLABELLED, "the table does not name it")


def _look_at_those_without_views(listed: ListedSet, progress: Progress) -> None:
    """A DICOM file that names no view may be a scanned form, a dose sheet or a mask."""
    described = {row.path for row in listed.told.rows if row.view}
    doubtful = [
        number
        for number, source in enumerate(listed.sources)
        if source.instance_uid and not (source.view or source.kinds or source.path in described)
    ]
    sources = [listed.sources[number] for number in doubtful]
    checked = in_parallel(by_pixels, sources, "Checking images", progress) if sources else ()
    for number, source in zip(doubtful, checked, strict=True):
        listed.sources[number] = source
