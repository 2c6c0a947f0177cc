"""Lossless pixels for the study file: a NumPy `.npy` array in one Zstandard frame."""

import io

import imagecodecs
import numpy as np

from mammoreader.errors import UserError
from mammoreader.imaging.mammogram import MAX_PIXELS, PIXEL_TYPES, Pixels, Unreadable, check_size

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_NPY_HEADER_BYTES = 256
_STORED_TYPES = (*PIXEL_TYPES, np.dtype(bool))


def encode_pixels(pixels: Pixels) -> bytes:
    """Compress a 2D array of uint8, uint16, int16 or bool. Equal arrays give equal bytes."""
    if pixels.ndim != 2 or pixels.dtype not in _STORED_TYPES:
        raise ValueError("pixels must be a 2D array of uint8, uint16, int16 or bool")
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.ascontiguousarray(pixels), (1, 0), allow_pickle=False)
    return bytes(imagecodecs.zstd_encode(stream.getvalue(), level=1))


def decode_pixels(data: bytes) -> Pixels:
    """The read-only array. The bytes may come from a stranger, so sizes are checked first."""
    try:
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
    except Unreadable as error:
        raise UserError(f"A stored image cannot be read: {error}.") from error
    except Exception as error:  # Both parsers raise many kinds of error on damaged bytes.
        raise UserError("A stored image cannot be read: its bytes are damaged.") from error


def _content_size(frame: bytes) -> int:
    """The size that the frame header declares (RFC 8878, 3.1.1.1)."""
    descriptor = frame[4]
    single_segment = descriptor >> 5 & 1
    length = (single_segment, 2, 4, 8)[descriptor >> 6]
    if not frame.startswith(_ZSTD_MAGIC) or descriptor & 3 or not length:
        raise ValueError("not a plain Zstandard frame of known size")
    start = 6 - single_segment
    return int.from_bytes(frame[start : start + length], "little") + (256 if length == 2 else 0)
