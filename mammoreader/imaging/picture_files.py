"""PNG, JPEG, TIFF, PGM and BMP files, at their full depth."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mammoreader.imaging.mammogram import MAX_PIXELS, Unreadable, check_size

# `check_size` is the limit here; Pillow would warn well below it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_DEFLATE_BEST_RATIO = 1032
_CUT_SHORT = "it is cut short: its header claims more pixels than it holds"


@dataclass(frozen=True)
class PictureHeader:
    shape: tuple[int, int]
    frames: int = 1
    inverted: bool = False


def read_picture_header(path: Path, kind: str) -> PictureHeader:
    if kind == "TIFF":
        return _tiff_header(path)
    try:
        with Image.open(path, formats=[kind]) as image:
            columns, rows = image.size
            one_bit = image.mode in ("1", "P")
    except Image.DecompressionBombError as error:
        raise Unreadable(f"it is above the limit of {MAX_PIXELS // 10**6} megapixels") from error
    check_size(rows, columns)
    pixels_per_byte = {"PNG": 8 * _DEFLATE_BEST_RATIO, "JPEG": 512, "PPM": 8 if one_bit else 1}
    if kind in pixels_per_byte and rows * columns > pixels_per_byte[kind] * path.stat().st_size:
        raise Unreadable(_CUT_SHORT)
    return PictureHeader((rows, columns))


def read_picture(path: Path, kind: str, frame: int) -> NDArray[Any]:
    """Rows by columns, by channels if there are several. Pillow would drop some 16-bit depths."""
    if kind == "TIFF":
        return _tiff_pixels(path, frame)
    if kind == "PNG":
        return imagecodecs.png_decode(path.read_bytes())
    if kind == "PPM":
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise Unreadable(_CUT_SHORT)
        return pixels[..., ::-1] if pixels.ndim == 3 else pixels
    with Image.open(path, formats=[kind]) as image:
        return np.asarray(image if image.mode == "L" else image.convert("RGB"))


def _tiff_header(path: Path) -> PictureHeader:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        shape = page.imagelength, page.imagewidth
        check_size(*shape)
        if page.samplesperpixel > 4 or page.imagedepth > 1:
            raise Unreadable("it holds more channels than a grey or colour picture")
        parts = zip(page.dataoffsets, page.databytecounts, strict=True)
        needed = shape[0] * shape[1] * page.bitspersample // 8 if page.compression == 1 else 0
        if max(needed, *map(sum, parts)) > path.stat().st_size:
            raise Unreadable(_CUT_SHORT)
        # Further pages of another size are previews, not frames.
        stack = all(other.shape == page.shape for other in tiff.pages)
        inverted = page.photometric == tifffile.PHOTOMETRIC.MINISWHITE
        return PictureHeader(shape, len(tiff.pages) if stack else 1, inverted)


def _tiff_pixels(path: Path, frame: int) -> NDArray[Any]:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages[frame].aspage()
        pixels = page.asarray()
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            return np.asarray((page.colormap.T >> 8).astype(np.uint8)[pixels])
        return np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels
