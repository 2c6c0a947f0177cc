"""The pictures in a protocol's instructions, which are Markdown: `![caption](file)`."""

import re
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageOps

from mammoreader.errors import UserError
from mammoreader.imaging.mammogram import Pixels

MAX_PICTURES = 20
KEEP_TEXT = '"keep text"'
"""After a picture's file, as its Markdown title, it says that the words in it name nobody."""
_MAX_SIDE = 1600
# Unlike Markdown's own rule, it takes a file's name with spaces, brackets and backslashes.
_PICTURE = re.compile(r"!\[([^\[\]\n]*)\]\(((?:[^()\n]|\([^()\n]*\))+)\)")
_KEEPING = re.compile(r"""["'“”]keep text["'“”]\s*$""", re.IGNORECASE)


def with_pictures_at(instructions: str, place: Callable[[str], str]) -> str:
    def moved(found: re.Match[str]) -> str:
        title = f" {KEEP_TEXT}" if _keeps_text(found) else ""
        return f"![{found[1]}]({place(_file(found))}{title})"

    return _PICTURE.sub(moved, instructions)


def without_file_names(instructions: str) -> str:
    """A file's name may be a patient's, so a study knows its pictures by number."""
    return with_pictures_at(instructions, _stored_names(instructions).__getitem__)


def read_pictures(instructions: str) -> dict[str, Pixels]:
    """By the names that `without_file_names` gives them."""
    names = _stored_names(instructions)
    if len(names) > MAX_PICTURES:
        raise UserError(f"instructions: they can have at most {MAX_PICTURES} pictures.")
    return {name: _read(file) for file, name in names.items()}


def pictures_to_search(instructions: str) -> dict[str, str]:
    """The file of each picture whose text is not to be kept, by its stored name."""
    kept = set(map(_file, filter(_keeps_text, _PICTURE.finditer(instructions))))
    return {name: file for file, name in _stored_names(instructions).items() if file not in kept}


def _keeps_text(found: re.Match[str]) -> bool:
    return _KEEPING.search(found[2]) is not None


def _file(found: re.Match[str]) -> str:
    return _KEEPING.sub("", found[2]).strip().removeprefix("<").removesuffix(">")


def _stored_names(instructions: str) -> dict[str, str]:
    files = dict.fromkeys(map(_file, _PICTURE.finditer(instructions)))
    return {file: f"picture-{number}.png" for number, file in enumerate(files, 1)}


def _read(file: str) -> Pixels:
    try:
        with Image.open(file, formats=("PNG", "JPEG")) as stored:
            picture = ImageOps.exif_transpose(stored)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise UserError(
            f"instructions: the picture {file} must be a PNG or JPEG file on this computer "
            f"({getattr(error, 'strerror', None) or 'it cannot be read as one'})."
        ) from error
    if picture.mode.startswith("I"):  # Pillow would clip 16 bits to 8, and not scale them.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGBA")
    picture.thumbnail((_MAX_SIDE, _MAX_SIDE))
    paper = Image.new("RGBA", picture.size, "white")
    return np.asarray(Image.alpha_composite(paper, picture).convert("RGB"))
