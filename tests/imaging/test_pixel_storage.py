import io

import imagecodecs
import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from mammoreader.errors import UserError
from mammoreader.imaging.pixel_storage import decode_pixels, encode_pixels
from tests.imaging.dicom_samples import texture

TYPES = st.sampled_from([np.uint8, np.uint16, np.int16, bool])


def packed(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return imagecodecs.zstd_encode(stream.getvalue())


@given(arrays(TYPES, array_shapes(min_dims=2, max_dims=2, max_side=300)))
def test_round_trip(pixels):
    for each in (pixels, pixels.T):
        decoded = decode_pixels(encode_pixels(each))
        assert decoded.dtype == each.dtype and np.array_equal(decoded, each)


def test_the_format_is_a_compressed_npy_file():
    content = imagecodecs.zstd_decode(encode_pixels(texture()))
    assert np.array_equal(np.load(io.BytesIO(content)), texture())


def test_a_frame_that_claims_too_much_is_refused():
    claim = b"\x28\xb5\x2f\xfd\xe0" + (10**12).to_bytes(8, "little") + bytes(20)
    with pytest.raises(UserError, match="limit"):
        decode_pixels(claim)


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"not a frame",
        encode_pixels(texture())[:-9],
        packed(np.zeros((2, 2, 2), np.uint8)),
        packed(np.zeros((2, 2))),
        packed(np.array([[None]])),
    ],
    ids=["empty", "text", "cut", "three dimensions", "float", "pickle"],
)
def test_other_bytes_are_refused(data):
    with pytest.raises(UserError, match="cannot be read"):
        decode_pixels(data)


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.int16])
@pytest.mark.parametrize("shape", [(513, 600), (64, 4100), (9000, 30)])
def test_a_large_image_keeps_every_value_of_its_type(kind, shape):
    limits = np.iinfo(kind)
    pixels = np.random.default_rng(0).integers(limits.min, limits.max, shape, kind, endpoint=True)
    for each in (pixels, pixels[::-1].T):
        decoded = decode_pixels(encode_pixels(each))
        assert decoded.dtype == kind and np.array_equal(decoded, each)
        assert not decoded.flags.writeable


def noisy_tissue():
    tissue = np.add.outer(np.linspace(500, 2000, 600), np.linspace(0, 1500, 600))
    return np.random.default_rng(0).normal(tissue, 12).astype(np.uint16)


def test_noisy_tissue_takes_a_third_less_room_than_in_format_1():
    assert len(encode_pixels(noisy_tissue())) < 2 / 3 * len(packed(noisy_tissue()))


@pytest.mark.parametrize(
    "change",
    [
        {"rows": 10**9},
        {"rows": 599},
        {"rows": 700},
        {"columns": -1},
        {"type": "uint8"},
        {"bands": []},
    ],
    ids=str,
)
def test_differences_that_do_not_fill_their_image_exactly_are_refused(change):
    stored = msgspec.msgpack.decode(encode_pixels(noisy_tissue()))
    with pytest.raises(UserError, match="cannot be read"):
        decode_pixels(msgspec.msgpack.encode({**stored, **change}))
