"""Where a window's outputs go, and under what names."""

from itertools import count
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget


def choose_output(
    parent: QWidget, title: str, study: Path, what: str, suffixes: dict[str, str]
) -> tuple[Path, str, bool] | None:
    """The file, the chosen filter, and whether the dialog asked about replacing that file."""
    start = study.with_name(f"{study.stem}-{what}")
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(start), ";;".join(suffixes))
    if not name:
        return None
    if Path(name).suffix.lower() in suffixes.values():
        return Path(name), chosen, True
    out = Path(name + suffixes[chosen])
    return free_path(out.parent, out.stem, out.suffix) if out.exists() else out, chosen, False


def documents_folder() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))


def free_path(folder: Path, name: str, suffix: str, also: str = "") -> Path:
    """A file name made from free text that is not yet taken, with `suffix` or with `also`."""
    kept = "".join(each if each.isalnum() or each in " -_" else " " for each in name)
    stem = " ".join(kept.split())[:100] or "study"
    stems = (stem if number == 1 else f"{stem} {number}" for number in count(1))
    endings = {suffix, also or suffix}
    free = (each for each in stems if not any((folder / (each + end)).exists() for end in endings))
    return folder / (next(free) + suffix)
