"""Telling image files apart by their first bytes, and naming the cause when one fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mammoreader.databases import is_database
from mammoreader.errors import UserError
from mammoreader.imaging.mammogram import Unreadable

IMAGE_SUFFIXES = {
    *(".dcm", ".dicom", ".ima", ".png", ".jpg", ".jpeg", ".tif", ".tiff"),
    *(".pgm", ".ppm", ".pnm", ".bmp", ".ljpeg"),
}
_SIGNATURES = {
    "PNG": (b"\x89PNG",),
    "JPEG": (b"\xff\xd8\xff",),
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "PPM": tuple(b"P%c%c" % (digit, space) for digit in b"2356" for space in b" \t\r\n"),
    "DICOM": (b"\x02\0\0\0", b"\x02\0\x01\0", b"\x02\0\x02\0", b"\x02\0\x10\0", b"\x08\0"),
}


class ImageError(UserError):
    """A file that cannot be shown."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}."


class NotAnImage(Unreadable):
    """The file is of no image format that is read here."""


class OtherDicomObject(Unreadable):
    """A report, presentation state or the like, which an archive exports with an exam's images."""


def file_kind(path: Path) -> str:
    """DICOM, or Pillow's name for the format. The suffix plays no part."""
    if path.is_dir():
        raise Unreadable("it is a folder, not an image")
    if path.exists() and not path.is_file():
        raise NotAnImage("it is not a regular file")
    if is_database(path):
        raise NotAnImage("it is a study or another database")
    with path.open("rb") as file:
        start = file.read(132)
    if start[128:] == b"DICM":
        return "DICOM"
    if start.startswith(b"BM") and start[6:10] == bytes(4):
        return "BMP"
    for kind, signatures in _SIGNATURES.items():
        if start.startswith(signatures):
            return kind
    formats = "DICOM, PNG, JPEG, TIFF, PGM or BMP"
    raise NotAnImage(f"it is not a {formats} image" if start else "the file is empty")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn any failure to read this file into an `ImageError`."""
    try:
        yield
    except Unreadable as error:
        raise ImageError(path, str(error)) from error
    except FileNotFoundError as error:
        raise ImageError(path, "there is no such file or folder") from error
    except Exception as error:
        # Parsers raise many kinds of error on a damaged file, and their text may quote the header.
        system = error.strerror if isinstance(error, OSError) else None
        cause = f"it cannot be read ({system})" if system else "it is damaged or cut short"
        raise ImageError(path, cause) from error
