"""Finding files: those under a folder, and those that a table names."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePath

from mammoreader.imaging.file_kinds import IMAGE_SUFFIXES

Paths = str | Path | Iterable[str | Path]

_LONGEST_NAME = 255  # Asking for a longer one is an error, and a cell may hold a report.
_MASK_WORD = re.compile(r"(?<![a-z])(masks?|segmentations?|seg)(?![a-z])")
_CROP_FOLDER = re.compile(r"(.*\W)?cropped images(\W.*)?|(lesion|roi)?[-_ ]?(crops|patches)")
_CBIS_LESION = re.compile(r"_p_\d{5}_(left|right)_(cc|mlo)_\d{1,2}(?![\d.]\d)", re.IGNORECASE)


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]


def walk(folder: Path, seen: set[str] | None = None) -> Iterator[Path]:
    """Each file once, in order, and each folder that cannot be read; no hidden ones."""
    seen = set() if seen is None else seen
    real = str(folder.resolve())
    if not is_new(real, seen):
        return
    try:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: entry.name)
    except OSError:
        yield folder
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name.upper() in ("DICOMDIR", "__MACOSX"):
            continue
        if entry.is_dir():
            yield from walk(folder / entry.name, seen)
        elif is_new(f"{real}{os.sep}{entry.name}", seen):
            yield folder / entry.name


def is_new(real_path: str, seen: set[str]) -> bool:
    new = real_path not in seen
    seen.add(real_path)
    return new


def parts_within(path: Path, root: Path) -> tuple[str, ...]:
    """The folders under `root` and the file's name; for a file elsewhere, its own folder."""
    depth = len(root.parts)
    return path.parts[depth:] if path.parts[:depth] == root.parts else path.parts[-2:]


def names_a_mask(parts: Sequence[str]) -> bool:
    return bool(_MASK_WORD.search("/".join(parts).casefold()))


def names_a_crop(parts: Sequence[str]) -> bool:
    """CBIS-DDSM keeps a lesion's crop and mask under the film's name and a number."""
    in_folder = any(_CROP_FOLDER.fullmatch(name.casefold()) for name in parts[:-1])
    return in_folder or any(_CBIS_LESION.search(name) for name in parts)


class FileFinder:
    """Finds a table's files whatever their letter case or slashes, or by a unique name alone."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, text: str) -> Path | None:
        text = text.replace("\\", "/")
        path = Path(os.path.normpath(self.folder / text))
        if text and max(map(len, path.parts), default=0) <= _LONGEST_NAME and path.is_file():
            # Windows takes any letter case, but a name must not depend on how it was typed.
            stored = path.resolve() if sys.platform == "win32" else path
            return stored if stored == path else path
        matches = self._by_name.get(text.casefold().removeprefix("./"), set())
        return next(iter(matches)) if len(matches) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, set[Path]]:
        index = defaultdict(set)
        for path in walk(self.folder):
            parts = parts_within(path, self.folder)
            names = ["/".join(parts)]
            if not names_a_mask(parts[:-1]):
                names.append(path.name)
                if path.suffix.lower() in IMAGE_SUFFIXES:
                    # INbreast's table gives only the number that starts a file's name.
                    names += [path.stem, *re.findall(r"^\d{8}(?=_)", path.name)]
            for name in names:
                index[name.casefold()].add(path)
        return index


def mirrored(path: PurePath, folders: Sequence[PurePath]) -> PurePath:
    """`path` from where the folders part, so that a/1.dcm and b/1.dcm get outputs of their own.

    All are absolute. Folders on two Windows drives have nothing in common, so each drive is named.
    """
    for parent in path.parents:
        if all(folder.is_relative_to(parent) for folder in folders):
            return path.relative_to(parent)
    return type(path)(re.sub(r"\W+", "_", path.drive).strip("_"), *path.parts[1:])


def folders_of(paths: Iterable[Path]) -> list[Path]:
    """The folders that `mirrored` takes, of what the user opened."""
    folders = {absolute(path if path.is_dir() else path.parent) for path in paths}
    # Whatever the first and the last share, all share.
    return [min(folders), max(folders)]


def absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
