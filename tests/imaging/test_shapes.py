import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from mammoreader.imaging.shapes import Shape

ONE_OF_EACH = [
    Shape.point(3, 4, slot=2, frame=7),
    Shape.circle(9, 6, 4.5),
    Shape.box(2, 3, 8, 5),
    Shape.line([(1, 1), (9, 5), (9, 11)]),
    Shape.outline([(2, 2), (14, 2), (14, 10), (8, 10), (8, 5), (2, 5)]),
    Shape.mask(np.tri(5, 7), left=4, top=2),
]
by_kind = pytest.mark.parametrize("shape", ONE_OF_EACH, ids=lambda shape: shape.kind)


@by_kind
def test_a_shape_comes_back_from_storage(shape):
    assert msgspec.json.decode(msgspec.json.encode(shape), type=Shape) == shape


@by_kind
def test_the_pixels_covered_are_those_contained(shape):
    inside = np.array([[shape.contains(x, y) for x in range(18)] for y in range(13)])
    covered = shape.pixels((13, 18))
    assert covered.any() and np.array_equal(inside, covered & (shape.kind != "line"))


@by_kind
def test_a_shape_past_the_edge_is_cut_off(shape):
    assert np.array_equal(shape.pixels((5, 6)), shape.pixels((40, 40))[:5, :6])


def test_a_shape_before_the_first_pixel_does_not_wrap_round():
    assert np.argwhere(Shape.box(-2, -1, 3, 3).pixels((5, 5))).tolist() == [[0, 0], [1, 0]]
    assert not Shape.box(-9, -9, 3, 3).pixels((5, 5)).any()


def test_a_box_covers_whole_pixels_with_x_as_the_column():
    box = Shape.box(2, 3, 8, 5)
    assert (box.pixel_box, box.centre) == ((2, 3, 8, 5), (5.5, 5))
    assert box.contains(9.4, 3) and not box.contains(9.6, 3) and not box.contains(3, 9)


def test_a_length_uses_the_spacing_of_each_axis():
    line = Shape.line([(0, 0), (30, 0), (30, 20)])
    assert (line.length(), line.length((0.2, 0.1))) == (50, pytest.approx(7))


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)), st.integers(0, 9))
def test_a_mask_gives_back_its_pixels_in_their_place(pixels, left):
    shape = Shape.mask(pixels, left=left)
    whole = np.pad(pixels, ((0, 0), (left, 0)))
    assert np.array_equal(shape.pixels(whole.shape), whole) and shape.is_empty != pixels.any()


@pytest.mark.parametrize(
    "fields",
    [
        '"kind": "box", "points": [[0, 0]]',
        '"kind": "outline", "points": []',
        '"kind": "circle", "points": [[0, 0]], "radius": -1',
        '"kind": "point", "points": [[0, 0]], "frame": -1',
        '"kind": "star", "points": [[0, 0]]',
    ],
)
def test_a_stored_shape_that_cannot_be_is_refused(fields):
    with pytest.raises(msgspec.ValidationError):
        msgspec.json.decode(f"{{{fields}}}", type=Shape)


def test_numbers_out_of_range_are_refused_before_any_pixel_is_made():
    with pytest.raises(ValueError, match="out of range"):
        Shape.point(float("nan"), 0)
    with pytest.raises(ValueError, match="larger than any image"):
        Shape.circle(0, 0, 1e6).crop()
