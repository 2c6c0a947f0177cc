import io

import imagecodecs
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
