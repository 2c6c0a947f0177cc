import struct
import tracemalloc
import zlib

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate, get_frame

from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.loading import load
from tests.imaging.dicom_samples import dicom, save, texture, write_dicom
from tests.imaging.test_formats import COMPRESSED, NATIVE

pytestmark = pytest.mark.filterwarnings(
    "ignore:::pydicom.valuerep",
    "ignore:::pydicom.filereader",
    "ignore:::pydicom.charset",
    "ignore:::PIL.Image",
)
LOSSY = [uid.JPEGExtended12Bit]
by_name = {"ids": lambda value: getattr(value, "keyword", None)}


def with_stream(path, syntax, change):
    dataset = dicom(texture(200, 160), syntax)
    dataset.PixelData = encapsulate([change(get_frame(dataset.PixelData, 0, number_of_frames=1))])
    return save(path, dataset)


@pytest.mark.parametrize("syntax", NATIVE + COMPRESSED + LOSSY, **by_name)
def test_a_file_cut_short(tmp_path, syntax):
    path = write_dicom(tmp_path / "a.dcm", texture(200, 160), syntax)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ImageError, match=r"a\.dcm: .*cut short"):
        load(path)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda stream: stream[: len(stream) // 2], id="cut"),
        pytest.param(lambda stream: stream[: len(stream) // 2] + b"\xff\xd9", id="cut and closed"),
        pytest.param(lambda stream: bytes(len(stream)), id="zeroed"),
    ],
)
@pytest.mark.parametrize("syntax", COMPRESSED + LOSSY, **by_name)
def test_a_damaged_stream_is_reported_and_not_shown(tmp_path, syntax, change):
    with pytest.raises(ImageError, match="damaged or cut short"):
        load(with_stream(tmp_path / "a.dcm", syntax, change))


@pytest.mark.parametrize("syntax", COMPRESSED, **by_name)
def test_a_lossless_stream_wiped_inside_is_reported(tmp_path, syntax):
    def wipe(stream):
        return stream[:500] + bytes(len(stream) - 504) + stream[-4:]

    with pytest.raises(ImageError, match="damaged"):
        load(with_stream(tmp_path / "a.dcm", syntax, wipe))


@pytest.mark.parametrize("syntax", [uid.JPEGLosslessSV1, *LOSSY], **by_name)
def test_a_stray_marker_in_a_jpeg_stream_is_reported(tmp_path, syntax):
    def spoil(stream):
        return stream[:9000] + b"\xff\xd9" + stream[9002:]

    with pytest.raises(ImageError, match="damaged"):
        load(with_stream(tmp_path / "a.dcm", syntax, spoil))


@pytest.mark.parametrize("value", [0, 2048, 4095])
@pytest.mark.parametrize("syntax", COMPRESSED + LOSSY, **by_name)
def test_large_flat_areas_are_not_mistaken_for_damage(tmp_path, syntax, value):
    pixels = np.full((700, 600), value, np.uint16)
    pixels[:8, :8] = 1000
    assert np.array_equal(load(write_dicom(tmp_path / "a.dcm", pixels, syntax)).pixels, pixels)


@pytest.mark.parametrize("side", [12_000, 60_000])
@pytest.mark.parametrize("syntax", NATIVE + COMPRESSED, **by_name)
def test_a_header_that_claims_too_much_is_refused_before_allocating(tmp_path, syntax, side):
    path = write_dicom(tmp_path / "a.dcm", texture(), syntax, Rows=side, Columns=side)
    tracemalloc.start()
    try:
        with pytest.raises(ImageError, match="limit" if side > 12_000 else "cut short|header says"):
            load(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20_000_000


@pytest.mark.parametrize(
    ("side", "cause"), [(12_000, "cut short"), (13_000, "limit"), (10**6, "limit")]
)
def test_a_png_that_claims_too_much(tmp_path, side, cause):
    content = bytearray(imagecodecs.png_encode(texture()))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(ImageError, match=cause):
        load(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "pgm", "bmp"])
def test_a_picture_cut_short(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(texture(200, 160, bits=8)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ImageError, match="cut short"):
        load(path)


def test_files_without_a_picture_say_why(tmp_path):
    bare, report = dicom(texture()), dicom(texture(), SOPClassUID=uid.MammographyCADSRStorage)
    del bare.PixelData, report.PixelData
    video = dicom(texture(), uid.JPEGLSLossless)
    video.file_meta.TransferSyntaxUID = uid.MPEG2MPML
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("hello")
    causes = {
        save(tmp_path / "bare", bare): "no Pixel Data",
        save(tmp_path / "report", report): "Mammography CAD SR",
        save(tmp_path / "video", video): "MPEG2.*not supported",
        tmp_path / "empty": "is empty",
        tmp_path / "text": "not a DICOM, PNG",
        tmp_path / "absent": "no such file",
        tmp_path: "is a folder",
    }
    for path, cause in causes.items():
        with pytest.raises(ImageError, match=cause):
            load(path)


@pytest.mark.parametrize("syntax", NATIVE[:2] + COMPRESSED, **by_name)
@given(changes=st.dictionaries(st.integers(132, 900), st.integers(0, 255), max_size=4))
def test_changed_bytes_give_a_picture_or_a_named_error(tmp_path_factory, syntax, changes):
    path = tmp_path_factory.getbasetemp() / "changed.dcm"
    header = {"SOPInstanceUID": "1.2", "WindowCenter": 9, "WindowWidth": 9, "PixelSpacing": [1, 1]}
    content = bytearray(write_dicom(path, texture(), syntax, **header).read_bytes())
    for position, value in changes.items():
        content[position] = value
    path.write_bytes(content)
    try:
        assert display_bytes(load(path)).ndim == 2
    except ImageError as error:
        assert error.path == path
