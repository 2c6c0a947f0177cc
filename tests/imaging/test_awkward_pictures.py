import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from mammoreader.imaging.display import Adjustment, display_bytes
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.loading import load
from mammoreader.imaging.sources import read_source
from tests.imaging.dicom_samples import dicom, save, texture, write_dicom


@pytest.mark.parametrize("bits", [8, 12, 16])
def test_a_lossless_jpeg_file_opens_exactly_and_is_not_called_lossy(tmp_path, bits):
    pixels, path = texture(bits=bits), tmp_path / "A_1_1.LEFT_CC.LJPEG"
    stream = imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=1, bitspersample=bits)
    path.write_bytes(stream)
    assert np.array_equal(load(path).pixels, pixels)
    assert not load(path).lossy and not read_source(path).lossy
    path.write_bytes(stream[: len(stream) // 2])
    with pytest.raises(ImageError, match="cut short"):
        load(path)


def test_a_12_bit_jpeg_file_opens_and_is_called_lossy(tmp_path):
    (tmp_path / "a.jpg").write_bytes(imagecodecs.jpeg8_encode(texture(), 100, bitspersample=12))
    image = load(tmp_path / "a.jpg")
    assert np.abs(image.pixels.astype(int) - texture()).max() < 8 and image.lossy


@pytest.mark.parametrize("name", ["CMYK.tif", "CMYK.jpg", "YCbCr.tif", "RGBA.tif", "LA.tif"])
def test_grey_saved_in_any_colour_space_opens_as_that_grey(tmp_path, name):
    grey, path = texture(bits=8), tmp_path / name
    options = {"quality": 100} if path.suffix == ".jpg" else {}
    Image.fromarray(grey).convert(path.stem).save(path, **options)
    image = load(path)
    assert np.abs(display_bytes(image).astype(int) - grey).max() <= 2 and not image.unsuitable


def test_a_cmyk_tiff_with_no_black_ink(tmp_path):
    grey = texture(bits=8)
    Image.fromarray(grey).convert("RGB").convert("CMYK").save(tmp_path / "a.tif")
    assert np.array_equal(display_bytes(load(tmp_path / "a.tif")), grey)


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize("center", [128, 60_000])
def test_a_window_that_shows_nothing_gives_way_to_the_automatic_one(tmp_path, center, photometric):
    header = {"WindowCenter": center, "WindowWidth": 256, "PhotometricInterpretation": photometric}
    image = load(write_dicom(tmp_path / "a.dcm", 5000 + texture(bits=14), bits=16, **header))
    assert [each.name for each in image.transforms] == ["Automatic", "Window 1"]
    assert np.ptp(display_bytes(image)) > 200 and np.ptp(display_bytes(image, Adjustment(1))) == 0


def test_a_window_that_shows_only_the_air_stays_first_but_is_not_alone(tmp_path):
    pixels = 5000 + texture(96, 80, bits=14)
    pixels[:, 40:] = texture(96, 40, bits=8)
    path = write_dicom(tmp_path / "a.dcm", pixels, bits=16, WindowCenter=128, WindowWidth=256)
    assert [each.name for each in load(path).transforms] == ["Window 1", "Automatic"]


@pytest.mark.parametrize("white", [255, 65535, 65280, 4095, 4080, 1.0])
def test_a_deeper_copy_of_an_8_bit_picture_is_the_same_picture(tmp_path, white):
    grey = 20 + texture(bits=7)
    deeper = grey.astype(float) * white / 255
    stored = np.float32(deeper) if white == 1 else np.rint(deeper).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", stored)
    assert np.array_equal(display_bytes(load(tmp_path / "a.tif")), grey)


def test_rle_segments_that_were_padded_before_packing(tmp_path):
    pixels = texture(7, 9)
    high, low = (
        imagecodecs.packbits_encode(plane.astype(np.uint8).tobytes() + b"\0")
        for plane in (pixels >> 8, pixels & 255)
    )
    dataset = dicom(pixels, uid.RLELossless)
    offsets = struct.pack("<16I", 2, 64, 64 + len(high), *[0] * 13)
    dataset.PixelData = encapsulate([offsets + high + low])
    assert np.array_equal(load(save(tmp_path / "a.dcm", dataset)).pixels, pixels)
