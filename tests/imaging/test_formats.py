import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from pydicom import uid

from mammoreader.imaging.display import display_bytes
from mammoreader.imaging.loading import load, load_preview
from mammoreader.imaging.sources import ImageSource, read_source
from tests.imaging.dicom_samples import dicom, save, texture, write_dicom

NATIVE = [
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
]
COMPRESSED = [
    uid.RLELossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
    uid.HTJ2KLossless,
]


@pytest.mark.parametrize("bits", [8, 12, 16])
@pytest.mark.parametrize("syntax", NATIVE + COMPRESSED, ids=lambda syntax: syntax.keyword)
def test_lossless_syntaxes_give_the_stored_pixels_of_each_frame(tmp_path, syntax, bits):
    frames = np.stack([texture(47, 39, bits, seed) for seed in range(3)])
    path = write_dicom(tmp_path / "a.dcm", frames, syntax, bits)
    for number, expected in enumerate(frames):
        image = load(ImageSource(path, number))
        assert np.array_equal(image.pixels, expected)
        assert not image.lossy


@pytest.mark.parametrize(
    ("syntax", "bits"), [(uid.JPEGBaseline8Bit, 8), (uid.JPEGExtended12Bit, 12)]
)
def test_lossy_jpeg_opens_and_is_flagged(tmp_path, syntax, bits):
    pixels = texture(bits=bits)
    image = load(write_dicom(tmp_path / "a.dcm", pixels, syntax, bits))
    assert np.abs(image.pixels.astype(int) - pixels).max() <= 2
    assert image.lossy


@pytest.mark.parametrize("syntax", [NATIVE[0], uid.RLELossless, uid.JPEG2000Lossless])
def test_signed_pixels(tmp_path, syntax):
    pixels = texture().astype(np.int16) - 2048
    assert np.array_equal(load(write_dicom(tmp_path / "a.dcm", pixels, syntax)).pixels, pixels)


def test_bits_outside_bits_stored_are_ignored(tmp_path):
    pixels = texture()
    assert np.array_equal(load(write_dicom(tmp_path / "a", pixels | 0x8000)).pixels, pixels)
    assert np.array_equal(load(write_dicom(tmp_path / "b", pixels << 4, HighBit=15)).pixels, pixels)


@pytest.mark.parametrize("syntax", NATIVE[:2])
@pytest.mark.parametrize("keep_meta", [True, False])
@pytest.mark.filterwarnings("ignore:Expected implicit VR")
def test_a_file_without_suffix_or_preamble(tmp_path, syntax, keep_meta):
    path = write_dicom(tmp_path / "IM0001", texture(), syntax)
    content = path.read_bytes()[132:]
    meta_length = 12 + int.from_bytes(content[8:12], "little")
    path.write_bytes(content if keep_meta else content[meta_length:])
    assert np.array_equal(load(path).pixels, texture())


@pytest.mark.parametrize("planar", [0, 1])
def test_grey_dicom_saved_as_rgb(tmp_path, planar):
    grey = texture(bits=8)
    dataset = dicom(
        grey, SamplesPerPixel=3, PhotometricInterpretation="RGB", PlanarConfiguration=planar
    )
    dataset.PixelData = np.stack([grey] * 3, axis=0 if planar else 2).tobytes()
    assert np.array_equal(display_bytes(load(save(tmp_path / "a.dcm", dataset))), grey)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("layout", ["L", "LA", "LLL", "LLLA"])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_grey_pictures_keep_their_depth_in_any_channel_layout(tmp_path, suffix, layout, bits):
    grey = texture(bits=bits)
    opaque = np.full_like(grey, 2**bits - 1)
    samples = np.stack([grey if letter == "L" else opaque for letter in layout], axis=2).squeeze()
    path = tmp_path / f"a.{suffix}"
    if suffix == "png":
        path.write_bytes(imagecodecs.png_encode(samples))
    else:
        colour = "rgb" if len(layout) > 2 else "minisblack"
        extra = ["unassalpha"] if "A" in layout else None
        tifffile.imwrite(path, samples, photometric=colour, extrasamples=extra, compression="lzw")
    image = load(path)
    assert np.array_equal(image.pixels, grey)
    assert image.unsuitable is None


@pytest.mark.parametrize("name", ["a.png", "a.pgm", "a.bmp", "A.TIFF", "palette.png"])
def test_an_8_bit_picture_is_shown_as_it_is(tmp_path, name):
    grey = texture(bits=7)
    picture = Image.fromarray(grey)
    (picture.convert("P") if "palette" in name else picture).save(tmp_path / name)
    assert np.array_equal(display_bytes(load(tmp_path / name)), grey)


def test_12_bits_in_a_16_bit_picture_fill_the_grey_range(tmp_path):
    pixels = texture()
    (tmp_path / "a.pgm").write_bytes(b"P5\n40 48\n4095\n" + pixels.astype(">u2").tobytes())
    image = load(tmp_path / "a.pgm")
    assert np.array_equal(image.pixels, pixels)
    assert np.ptp(display_bytes(image)) == 255


def test_white_is_zero_and_floating_point_tiffs(tmp_path):
    grey = texture(bits=8)
    tifffile.imwrite(tmp_path / "white.tif", 255 - grey, photometric="miniswhite")
    tifffile.imwrite(tmp_path / "float.tif", grey / np.float32(255))
    assert np.array_equal(display_bytes(load(tmp_path / "white.tif")), grey)
    assert np.corrcoef(load(tmp_path / "float.tif").pixels.ravel(), grey.ravel())[0, 1] > 0.99999


def test_the_content_decides_the_format_and_colour_is_noticed(tmp_path):
    Image.new("RGB", (30, 20), "orange").save(tmp_path / "a.dcm", "JPEG")
    image = load(tmp_path / "a.dcm")
    assert (image.shape, image.lossy, image.unsuitable) == (
        (20, 30),
        True,
        "it is a colour picture",
    )


@pytest.mark.parametrize("shape", [(256, 200), (257, 203), (254, 199)])
def test_a_jpeg_2000_preview_is_smaller_and_equally_bright(tmp_path, shape):
    source = read_source(write_dicom(tmp_path / "a", texture(*shape), uid.JPEG2000Lossless))
    preview = load_preview(source)
    assert preview.shape[0] <= (shape[0] + 1) // 2
    assert preview.pixels.mean() == pytest.approx(load(source).pixels.mean(), rel=0.02)
