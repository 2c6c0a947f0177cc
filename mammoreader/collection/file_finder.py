"""Finding the files that a table names."""

from pathlib import Path


class FileFinder:
    """Finds a table's files whatever their letter case or slashes, or by a unique name alone."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_name: dict[str, set[Path]] | None = None

    def find(self, text: str) -> Path | None:
        text = text.replace("\\", "/")
        if text and (self._folder / text).is_file():
            return self._folder / text
        if self._by_name is None:
            self._by_name = {}
            for path in filter(Path.is_file, self._folder.rglob("*")):
                relative = path.relative_to(self._folder)
                in_masks = "mask" in relative.parent.as_posix().casefold()
                for name in (relative.as_posix(), *(() if in_masks else (path.name, path.stem))):
                    self._by_name.setdefault(name.casefold(), set()).add(path)
        matches = self._by_name.get(text.casefold().removeprefix("./"), set())
        return next(iter(matches)) if len(matches) == 1 else None
