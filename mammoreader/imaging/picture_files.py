"""PNG, JPEG, TIFF, PGM and BMP files, at their full depth."""

import mmap
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import cv2
import imagecodecs
import msgspec
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mammoreader.imaging.codestreams import decode_jpeg, jpeg_facts
from mammoreader.imaging.mammogram import MAX_PIXELS, Unreadable, check_size

# `check_size` is the limit here; Pillow would warn well below it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_DEFLATE_BEST_RATIO = 1032
_JPEG_BEST_RATIO = 512
_CUT_SHORT = "it is cut short: its header claims more pixels than it holds"


@dataclass(frozen=True)
class SampleNote:
    """What a generator's sample says of itself, in its `Synthetic` text field."""

    generator: str
    spacing_mm: Annotated[float, msgspec.Meta(gt=0)] | None = None


@dataclass(frozen=True)
class PictureHeader:
    shape: tuple[int, int]
    frames: int = 1
    inverted: bool = False
    lossy: bool = False
    sample: SampleNote | None = None


def read_picture_header(path: Path, kind: str) -> PictureHeader:
    if kind == "TIFF":
        return _tiff_header(path)
    if kind == "JPEG":
        return _jpeg_header(path)
    try:
        with Image.open(path, formats=[kind]) as image:
            columns, rows = image.size
            one_bit = image.mode in ("1", "P")
            note = image.info.get("Synthetic")
    except Image.DecompressionBombError as error:
        raise Unreadable(f"it is above the limit of {MAX_PIXELS // 10**6} megapixels") from error
    check_size(rows, columns)
    pixels_per_byte = {"PNG": 8 * _DEFLATE_BEST_RATIO, "PPM": 8 if one_bit else 1}
    if kind in pixels_per_byte and rows * columns > pixels_per_byte[kind] * path.stat().st_size:
        raise Unreadable(_CUT_SHORT)
    return PictureHeader((rows, columns), sample=_sample_note(note) if note else None)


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
    if kind == "JPEG":
        shape, _, is_usual = jpeg_facts(stream := path.read_bytes())
        if not is_usual:  # Pillow reads neither lossless JPEG nor more than 8 bits.
            return decode_jpeg(stream, shape, is_rgb=False)
    with Image.open(path, formats=[kind]) as image:
        return np.asarray(image if image.mode == "L" else image.convert("RGB"))


def _sample_note(text: str) -> SampleNote | None:
    try:
        return msgspec.json.decode(text.encode(), type=SampleNote)
    except msgspec.DecodeError:  # Another program's field of the same name.
        return None


def _jpeg_header(path: Path) -> PictureHeader:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as stream:
        (rows, columns), lossless, _ = jpeg_facts(stream)
    check_size(rows, columns)
    if rows * columns > _JPEG_BEST_RATIO * path.stat().st_size:
        raise Unreadable(_CUT_SHORT)
    return PictureHeader((rows, columns), lossy=not lossless)


def _tiff_header(path: Path) -> PictureHeader:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        shape = page.imagelength, page.imagewidth
        check_size(*shape)
        if page.samplesperpixel > 5 or page.imagedepth > 1:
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
        pixels = np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels
        if page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
            return _from_inks(pixels)
        # tifffile turns YCbCr to RGB only where it is JPEG.
        is_jpeg = page.compression in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG)
        is_ycbcr = page.photometric == tifffile.PHOTOMETRIC.YCBCR and not is_jpeg
        lightness_first = is_ycbcr or page.photometric == tifffile.PHOTOMETRIC.CIELAB
        return pixels[..., 0] if lightness_first and pixels.ndim == 3 else pixels


def _from_inks(inks: NDArray[Any]) -> NDArray[Any]:
    """Cyan, magenta, yellow and black, as red, green and blue."""
    full = np.iinfo(inks.dtype).max
    light = (full - inks[..., :3]) * ((full - inks[..., 3:4]) / np.float32(full))
    return np.asarray(np.rint(light), inks.dtype)
