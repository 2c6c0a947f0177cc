"""Lossless pixels for the study file. docs/study-file.md gives the two encodings."""

import io
from collections.abc import Iterator
from typing import Literal

import imagecodecs
import msgspec
import numpy as np

from mammoreader.errors import UserError
from mammoreader.imaging.mammogram import MAX_PIXELS, PIXEL_TYPES, Pixels, Unreadable, check_size

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_NPY_HEADER_BYTES = 256
_STORED_TYPES = (*PIXEL_TYPES, np.dtype(bool))
_PLAIN_UP_TO_PIXELS = 1 << 18  # where the saving is not worth a second encoding's work
_BAND_ROWS = 64  # few enough to stay in the processor's cache
_BIAS = 128  # leaves the high byte of a small difference 0, whatever its sign


class _Differences(msgspec.Struct):
    """Each row less the row above. A band holds its low bytes, and then its high bytes."""

    type: Literal["uint8", "uint16", "int16"]
    rows: int
    columns: int
    bands: list[bytes]


def encode_pixels(pixels: Pixels) -> bytes:
    """Compress a 2D array of uint8, uint16, int16 or bool. Equal arrays give equal bytes."""
    if pixels.ndim != 2 or pixels.dtype not in _STORED_TYPES:
        raise ValueError("pixels must be a 2D array of uint8, uint16, int16 or bool")
    pixels = np.ascontiguousarray(pixels)
    if pixels.size <= _PLAIN_UP_TO_PIXELS or pixels.dtype == bool:
        return _encode_plain(pixels)
    kind, (rows, columns) = pixels.dtype.name, pixels.shape
    bands = list(_bands(pixels.view(f"<u{pixels.itemsize}")))
    return msgspec.msgpack.encode({"type": kind, "rows": rows, "columns": columns, "bands": bands})


def decode_pixels(data: bytes) -> Pixels:
    """The read-only array. The bytes may come from a stranger, so sizes are checked first."""
    try:
        return _decode_plain(data) if data.startswith(_ZSTD_MAGIC) else _decode_differences(data)
    except Unreadable as error:
        raise UserError(f"A stored image cannot be read: {error}.") from error
    except Exception as error:  # The parsers raise many kinds of error on damaged bytes.
        raise UserError("A stored image cannot be read: its bytes are damaged.") from error


def _bands(pixels: Pixels) -> Iterator[bytes]:
    above: Pixels | int = 0
    for top in range(0, len(pixels), _BAND_ROWS):
        band = pixels[top : top + _BAND_ROWS]
        differences = band + _BIAS
        differences[0] -= above
        differences[1:] -= band[:-1]
        above = band[-1]
        planes = differences.view(np.uint8).reshape(-1, pixels.itemsize).T
        yield b"".join(imagecodecs.zstd_encode(plane.tobytes(), level=1) for plane in planes)


def _decode_differences(data: bytes) -> Pixels:
    stored = msgspec.msgpack.decode(data, type=_Differences)
    check_size(stored.rows, stored.columns)
    width = np.dtype(stored.type).itemsize
    pixels = np.empty((stored.rows, stored.columns), f"<u{width}")
    above = np.zeros_like(pixels[0])
    for top, packed in zip(range(0, stored.rows, _BAND_ROWS), stored.bands, strict=True):
        band = pixels[top : top + _BAND_ROWS]
        content = imagecodecs.zstd_decode(packed, out=band.nbytes)
        planes = np.frombuffer(content, np.uint8).reshape(width, *band.shape)
        band[:] = planes[-1]
        if width == 2:
            band *= 256
            band += planes[0]
        band -= _BIAS
        for row in band:  # Several times quicker than cumsum, which would walk down each column.
            above = np.add(row, above, out=row)
    pixels.flags.writeable = False
    return pixels.view(stored.type)


def _encode_plain(pixels: Pixels) -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, pixels, (1, 0), allow_pickle=False)
    return bytes(imagecodecs.zstd_encode(stream.getvalue(), level=1))


def _decode_plain(data: bytes) -> Pixels:
    size = _content_size(data)
    if size > 2 * MAX_PIXELS + _NPY_HEADER_BYTES:
        raise Unreadable(f"it is above the limit of {MAX_PIXELS // 10**6} megapixels")
    content = imagecodecs.zstd_decode(data, out=size)
    header = io.BytesIO(content[:_NPY_HEADER_BYTES])
    np.lib.format.read_magic(header)
    (rows, columns), by_column, dtype = np.lib.format.read_array_header_1_0(header)
    if by_column or dtype not in _STORED_TYPES:
        raise Unreadable("its pixels are of an unknown type")
    check_size(rows, columns)
    return np.frombuffer(content, dtype, offset=header.tell()).reshape(rows, columns)


def _content_size(frame: bytes) -> int:
    """The size that the frame header declares (RFC 8878, 3.1.1.1)."""
    descriptor = frame[4]
    single_segment = descriptor >> 5 & 1
    length = (single_segment, 2, 4, 8)[descriptor >> 6]
    if descriptor & 3 or not length:
        raise ValueError("not a plain Zstandard frame of known size")
    start = 6 - single_segment
    return int.from_bytes(frame[start : start + length], "little") + (256 if length == 2 else 0)
