"""Fonts for whatever script a user's names and comments are in."""

from functools import cache
from pathlib import Path

BASE_FAMILY = "DejaVu Sans"


def base_font(bold: bool = False) -> Path:
    """Matplotlib ships it, and it covers Latin, Greek and Cyrillic."""
    from matplotlib import get_data_path

    return Path(get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' if bold else ''}.ttf")


def fallback_fonts(text: str) -> dict[str, tuple[str, Path]]:
    """For each character that the base font lacks, the family and file of an installed font."""
    if text.isascii():
        return {}
    from matplotlib.font_manager import fontManager

    lacking = {ord(letter) for letter in set(text) if letter.isprintable()} - _coverage(base_font())
    found: dict[str, tuple[str, Path]] = {}
    plain_first = sorted(
        fontManager.ttflist,
        key=lambda font: (
            font.style != "normal",
            font.weight != 400,
            "Sans" not in font.name,
            font.name,
        ),
    )
    for font in plain_first:
        if not lacking:
            break
        if not font.name.replace(" ", "").startswith("LastResort"):
            covered = lacking & _coverage(Path(font.fname))
            found |= {chr(code): (font.name, Path(font.fname)) for code in covered}
            lacking -= covered
    return found


@cache
def _coverage(path: Path) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    return frozenset(FT2Font(str(path)).get_charmap()) if path.is_file() else frozenset()
