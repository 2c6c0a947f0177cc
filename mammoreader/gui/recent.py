"""The studies and packets last opened on this machine."""

from contextlib import suppress
from pathlib import Path

from mammoreader.locations import user_data_folder

_KEPT = 8


def recent_files() -> list[Path]:
    listing = user_data_folder(writable=False) / "recent.txt"
    lines = listing.read_text("utf-8", "surrogateescape").splitlines() if listing.exists() else []
    return [path for path in map(Path, lines) if path.is_file()]


def remember(path: str | Path) -> None:
    with suppress(OSError):  # a convenience, which must never keep a study from opening
        paths = list(dict.fromkeys([Path(path).absolute(), *recent_files()]))[:_KEPT]
        text = "\n".join(map(str, paths))
        (user_data_folder() / "recent.txt").write_text(text, "utf-8", "surrogateescape")
