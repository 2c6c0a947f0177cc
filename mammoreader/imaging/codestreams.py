"""Decoding one compressed frame, and noticing when it is damaged."""

import io
import os
import re
import struct
from collections.abc import Callable
from functools import partial
from mmap import mmap
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from mammoreader.imaging.mammogram import Unreadable

DAMAGED = "its compressed pixels are damaged or cut short"

_END_MARKER = b"\xff\xd9"
_SCAN_MARKER = b"\xff\xda"
_ANY_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_JPEG_2000_START = b"\xff\x4f\xff\x51"
_JPEG_LS_FRAME = 0xF7
_LOSSLESS_FRAME = 0xC3
_FRAME_MARKERS = {*range(0xC0, 0xD0), _JPEG_LS_FRAME} - {0xC4, 0xC8, 0xCC}
_HIGH_THROUGHPUT = 0x4000
_RLE_BEST_RATIO = 64


def decode_jpeg(stream: bytes, shape: tuple[int, int], is_rgb: bool) -> NDArray[Any]:
    """Baseline, extended and lossless JPEG, and JPEG-LS."""
    marker, precision, stream_shape = _jpeg_frame_header(stream)
    _check_stream(stream, stream_shape, shape)
    if marker == _JPEG_LS_FRAME:
        return imagecodecs.jpegls_decode(stream)
    if marker == _LOSSLESS_FRAME and 8 * len(stream) < shape[0] * shape[1]:
        raise Unreadable(DAMAGED)  # Huffman coding spends at least a bit on each pixel.
    # With no marker of its own to say otherwise, libjpeg takes three channels for YCbCr.
    unmarked = is_rgb and not re.search(rb"JFIF|Adobe", stream[:64])
    space = "RGB" if unmarked else None
    decode = partial(imagecodecs.jpeg8_decode, colorspace=space, outcolorspace=space)
    pixels = decode(stream)
    # libjpeg does not fail on bad data. It pads with mid-grey, or runs out of the value range.
    maybe_padded = np.all(pixels[-1, -1] == 1 << (precision - 1))
    if int(pixels.max()) >> precision or (maybe_padded and _ran_dry(stream, pixels, decode)):
        raise Unreadable(DAMAGED)
    return pixels


def decode_jpeg_2000(stream: bytes, shape: tuple[int, int]) -> NDArray[Any]:
    """JPEG 2000, including its high-throughput form."""
    stream, capabilities, _ = _checked_jpeg_2000(stream, shape)
    # OpenJPEG reads both forms. `htj2k_decode` swallows its errors and returns what it has.
    pixels = imagecodecs.jpeg2k_decode(stream, numthreads=os.cpu_count())
    # Zeroed bytes are valid empty packets, so a wiped stream decodes without complaint.
    flat = len(stream) > 400 + pixels.size // 500 and np.ptp(pixels) == 0
    wiped = not capabilities & _HIGH_THROUGHPUT and bytes(4096) in stream.rstrip(b"\0")
    if flat or wiped:
        raise Unreadable(DAMAGED)
    return pixels


def reduced_jpeg_2000(stream: bytes, shape: tuple[int, int]) -> NDArray[Any] | None:
    """A half or quarter size picture, far sooner than the whole; None if the stream has none."""
    from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

    stream, capabilities, depth = _checked_jpeg_2000(stream, shape)
    signed, precision = depth >> 7, (depth & 0x7F) + 1
    if capabilities & _HIGH_THROUGHPUT or signed or precision > 16:
        return None
    try:
        with Jpeg2KImageFile(io.BytesIO(stream)) as image:
            # Pillow rounds the reduced size where the standard rounds up, and fails if they differ.
            image.reduce = 1 if any(side % 4 == 1 for side in shape) else 2
            image.load()
            pixels = np.asarray(image)
    except OSError:
        return None
    # Pillow moves the samples to the top of their container.
    return np.asarray(pixels >> (8 * pixels.itemsize - precision))


def decode_rle(stream: bytes, shape: tuple[int, int], samples: int, size: int) -> NDArray[Any]:
    """PS3.5 annex G, for samples of `size` bytes."""
    expected = shape[0] * shape[1] * samples * size
    if expected > _RLE_BEST_RATIO * len(stream):
        raise Unreadable(DAMAGED)
    if struct.unpack_from("<I", stream)[0] != samples * size:
        raise Unreadable(DAMAGED)
    # Some writers pad each segment to an even length before they pack it.
    decoded = imagecodecs.dicomrle_decode(stream, f"<u{size}", out=expected + samples * size)
    planes = np.frombuffer(decoded, f"<u{size}").reshape(samples, -1)[:, : shape[0] * shape[1]]
    return np.moveaxis(planes.reshape(samples, *shape), 0, -1)


def jpeg_facts(stream: bytes | mmap) -> tuple[tuple[int, int], bool, bool]:
    """The rows and columns, whether it is lossless, and whether it is a photograph's kind."""
    marker, precision, shape = _jpeg_frame_header(stream)
    lossless = marker == _LOSSLESS_FRAME
    return shape, lossless, precision == 8 and not lossless and marker != _JPEG_LS_FRAME


def _ran_dry(stream: bytes, pixels: NDArray[Any], decode: Callable[[bytes], Any]) -> bool:
    """Whether the decoder met a stray marker, or would have read on had there been more data."""
    end = stream.rindex(_END_MARKER)
    if _ANY_MARKER.search(stream, stream.rindex(_SCAN_MARKER) + 2, end):
        return True
    longer = stream[:end] + bytes(range(255)) + _END_MARKER
    return not np.array_equal(decode(longer), pixels)


def _jpeg_frame_header(stream: bytes | mmap) -> tuple[int, int, tuple[int, int]]:
    position = 2
    while stream[position] == 0xFF:
        marker = stream[position + 1]
        if marker in _FRAME_MARKERS:
            precision, rows, columns = struct.unpack_from(">BHH", stream, position + 4)
            return marker, precision, (rows, columns)
        is_fill = marker == 0xFF
        position += 1 if is_fill else 2 + struct.unpack_from(">H", stream, position + 2)[0]
    raise Unreadable(DAMAGED)


def _checked_jpeg_2000(stream: bytes, shape: tuple[int, int]) -> tuple[bytes, int, int]:
    """The bare codestream, with the capabilities and sample depth from its SIZ segment."""
    stream = stream[stream.index(_JPEG_2000_START) :]  # Some writers wrap it in a JP2 file.
    capabilities, right, bottom, left, top = struct.unpack_from(">H4I", stream, 6)
    components, depth = struct.unpack_from(">HB", stream, 40)
    if components not in (1, 3):
        raise Unreadable(DAMAGED)
    _check_stream(stream, (bottom - top, right - left), shape)
    return stream, capabilities, depth


def _check_stream(stream: bytes, stream_shape: tuple[int, int], shape: tuple[int, int]) -> None:
    if stream_shape != shape:
        raise Unreadable(
            f"its header says {shape[1]} x {shape[0]} pixels, but its compressed data holds "
            f"{stream_shape[1]} x {stream_shape[0]}"
        )
    if _END_MARKER not in stream.rstrip(b"\0")[-16:]:
        raise Unreadable(DAMAGED)
