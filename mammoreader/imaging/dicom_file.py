"""A DICOM file as a header and frames that are read one at a time."""

import io
import struct
import warnings
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.encaps import get_frame
from pydicom.filereader import read_dataset, read_preamble

from mammoreader.imaging import codestreams
from mammoreader.imaging.dicom_facts import SEGMENTATION_CLASSES, has_private_frames, value_of
from mammoreader.imaging.file_kinds import OtherDicomObject
from mammoreader.imaging.mammogram import Unreadable, check_size

# pydicom warns of each harmless departure from the standard, quoting patient details as it does.
warnings.filterwarnings("ignore", module="pydicom")

_PIXEL_DATA = 0x7FE00010
_FLOAT_PIXEL_DATA = (0x7FE00008, 0x7FE00009)
_UNDEFINED_LENGTH = 0xFFFFFFFF
_MAX_DEFLATED_HEADER = 8_000_000
_MAX_INFLATED = 2_000_000_000
_JPEG = {*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes}
_LOSSY = {uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLSNearLossless}


class DicomFile:
    """Reading the header checks that the pixels are there and within the size limit."""

    _pixel_length: int | None = None
    _in_words = False

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            read_preamble(file, force=True)
            meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag >> 16 != 2)
            self.syntax = uid.UID(meta.get("TransferSyntaxUID") or uid.ImplicitVRLittleEndian)
            self._body_start = file.tell()
            body = self._body(file, _MAX_DEFLATED_HEADER)
            # pydicom looks at the first element and corrects a wrong guess of implicit VR.
            implicit = self.syntax == uid.ImplicitVRLittleEndian
            self._little = self.syntax != uid.ExplicitVRBigEndian
            self.header: Dataset = read_dataset(body, implicit, self._little, stop_when=self._stop)
            self._pixel_start = body.tell() + (8 if self.header.original_encoding[0] else 12)
        if self._pixel_length is None:
            raise self._why_no_pixels(meta)
        self.shape = (
            int(value_of(self.header, "Rows") or 0),
            int(value_of(self.header, "Columns") or 0),
        )
        self.frames = max(int(value_of(self.header, "NumberOfFrames") or 1), 1)
        self._samples = int(value_of(self.header, "SamplesPerPixel") or 1)
        self._allocated = int(value_of(self.header, "BitsAllocated") or 0)
        self.bits = min(
            int(value_of(self.header, "BitsStored") or self._allocated), self._allocated
        )
        self.signed = value_of(self.header, "PixelRepresentation") == 1
        self.is_segmentation = value_of(self.header, "SOPClassUID") in SEGMENTATION_CLASSES
        self._check_layout()

    @property
    def lossy(self) -> bool:
        stated = str(value_of(self.header, "LossyImageCompression") or "")
        maybe = self.syntax in (uid.JPEG2000, uid.HTJ2K) and stated != "00"
        return stated == "01" or self.syntax in _LOSSY or maybe

    @property
    def has_reduced_frames(self) -> bool:
        return self.syntax in (uid.JPEG2000Lossless, uid.JPEG2000) and self._samples == 1

    def frame(self, index: int) -> NDArray[Any]:
        """Stored values: rows by columns, by samples if there are several."""
        if not 0 <= index < self.frames:
            raise Unreadable(f"it has no frame {index + 1}; its last is {self.frames}")
        if self._pixel_length != _UNDEFINED_LENGTH:
            return self._stored_values(self._native_frame(index))
        try:
            return self._stored_values(self._decode(self._stream(index)))
        except (ValueError, RuntimeError, IndexError, struct.error) as error:
            raise Unreadable(codestreams.DAMAGED) from error

    def reduced_frame(self, index: int) -> NDArray[Any] | None:
        """A smaller picture, where the compression can give one much sooner than the whole."""
        if not self.has_reduced_frames:
            return None
        pixels = codestreams.reduced_jpeg_2000(self._stream(index), self.shape)
        return None if pixels is None else self._stored_values(pixels)

    def _stop(self, tag: int, vr: str | None, length: int) -> bool:
        if tag in _FLOAT_PIXEL_DATA:
            raise Unreadable("its pixels are floating-point numbers, which no mammogram has")
        if tag == _PIXEL_DATA:
            self._pixel_length, self._in_words = length, vr == "OW"
        return tag == _PIXEL_DATA

    def _body(self, file: BinaryIO, limit: int) -> BinaryIO:
        """The data set's bytes; a deflated one is inflated no further than `limit`."""
        if self.syntax != uid.DeflatedExplicitVRLittleEndian:
            return file
        file.seek(self._body_start)
        deflated = file.read(limit + limit // 8)
        return io.BytesIO(zlib.decompressobj(-zlib.MAX_WBITS).decompress(deflated, limit))

    def _why_no_pixels(self, meta: Dataset) -> Unreadable:
        kind = uid.UID(
            value_of(self.header, "SOPClassUID") or meta.get("MediaStorageSOPClassUID") or ""
        )
        if kind.keyword and "Image" not in kind.keyword:
            name = kind.name.removesuffix(" Storage")
            return OtherDicomObject(f"it is not an image but a DICOM {name}")
        if has_private_frames(self.header):
            return Unreadable(
                "it has no Pixel Data; its frames are in private tags that only the maker reads"
            )
        return Unreadable("it has no Pixel Data; it is cut short, or its pixels were removed")

    def _check_layout(self) -> None:
        check_size(*self.shape)
        packed = self.is_segmentation and (self._allocated, self._samples) == (1, 1)
        if not packed and (self._allocated not in (8, 16, 32) or self._samples not in (1, 3)):
            raise Unreadable(
                f"pixels of {self._samples} x {self._allocated} bits are not supported"
            )
        if self._allocated == 8 and self._in_words and not self._little:
            raise Unreadable("its 8-bit pixels are packed in big-endian words, a retired encoding")
        if self._pixel_length == _UNDEFINED_LENGTH:
            if self.syntax not in {*_JPEG, *uid.JPEG2000TransferSyntaxes, uid.RLELossless}:
                raise Unreadable(f"its compression, {self.syntax.name}, is not supported")
            held, claimed = self._path.stat().st_size - self._pixel_start, 8 * self.frames
        else:
            if str(value_of(self.header, "PhotometricInterpretation")).endswith("_422"):
                raise Unreadable("it is in subsampled colour, which no mammogram is")
            held, claimed = self._pixel_length or 0, self._frame_bits * self.frames // 8
            if self.syntax != uid.DeflatedExplicitVRLittleEndian:
                held = min(held, self._path.stat().st_size - self._pixel_start)
            elif claimed > _MAX_INFLATED:
                raise Unreadable("it is deflated and would unpack to more than 2 GB")
        if held < claimed:
            raise Unreadable(
                f"it is cut short: its header claims {self.shape[1]} x {self.shape[0]} pixels in "
                f"{self.frames} frame(s), but it holds only {max(held, 0):,} bytes of them"
            )

    @property
    def _frame_bits(self) -> int:
        return self.shape[0] * self.shape[1] * self._samples * self._allocated

    def _native_frame(self, index: int) -> NDArray[Any]:
        # Frames of single bits follow each other with no padding between (PS3.5 8.1.1).
        offset, skipped = divmod(index * self._frame_bits, 8)
        start, length = self._pixel_start + offset, (skipped + self._frame_bits + 7) // 8
        with self._path.open("rb") as file:
            body = self._body(file, start + length)
            body.seek(start)
            data = body.read(length)
        if len(data) < length:
            raise Unreadable("it is cut short: it holds fewer pixels than its header claims")
        if self._allocated == 1:
            bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
            return bits[skipped : skipped + self._frame_bits].reshape(self.shape)
        size = self._allocated // 8
        pixels = np.frombuffer(data, f"{'<' if self._little else '>'}u{size}")
        pixels = pixels.astype(f"u{size}", copy=False)
        if value_of(self.header, "PlanarConfiguration") == 1:
            return np.moveaxis(pixels.reshape(self._samples, *self.shape), 0, -1)
        return pixels.reshape(*self.shape, self._samples)

    def _stream(self, index: int) -> bytes:
        with self._path.open("rb") as file:
            file.seek(self._pixel_start)
            return get_frame(file, index, number_of_frames=self.frames)

    def _decode(self, stream: bytes) -> NDArray[Any]:
        if self.syntax in _JPEG:
            is_rgb = value_of(self.header, "PhotometricInterpretation") == "RGB"
            return codestreams.decode_jpeg(stream, self.shape, is_rgb)
        if self.syntax == uid.RLELossless:
            return codestreams.decode_rle(stream, self.shape, self._samples, self._allocated // 8)
        return codestreams.decode_jpeg_2000(stream, self.shape)

    @property
    def is_luminance_first(self) -> bool:
        """Whether a colour frame is YBR. The JPEG decoders have already turned theirs to RGB."""
        converted = self.syntax in (*uid.JPEGTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)
        return (
            str(value_of(self.header, "PhotometricInterpretation")).startswith("YBR")
            and not converted
        )

    def _stored_values(self, pixels: NDArray[Any]) -> NDArray[Any]:
        """Keep Bits Stored alone, as the other bits may hold anything (PS3.5 8.1.1)."""
        if pixels.ndim == 3 and pixels.shape[2] == 1:
            pixels = pixels[..., 0]
        size = max(pixels.itemsize, (self.bits + 7) // 8)
        if pixels.itemsize < size:
            pixels = pixels.astype(f"u{size}")
        pixels = pixels.view(f"u{size}")
        low_bit = int(value_of(self.header, "HighBit") or 0) + 1 - self.bits
        if 0 < low_bit < 8 * size and self._pixel_length != _UNDEFINED_LENGTH:
            pixels = pixels >> low_bit
        spare = 8 * size - self.bits
        if self.signed:
            signed: NDArray[Any] = (pixels << spare).view(f"i{size}") >> spare
            return signed.astype(np.int16) if size == 1 else signed
        return pixels & ((1 << self.bits) - 1) if int(pixels.max()) >> self.bits else pixels
