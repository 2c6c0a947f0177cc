import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoreader.cases.audit.marks import marks_on
from mammoreader.errors import UserError
from mammoreader.imaging.breast import find_breast
from mammoreader.imaging.harmonise import (
    Harmonising,
    common_size,
    framing,
    harmonise,
    render,
    render_mask,
)
from mammoreader.imaging.harmonise_traces import resampled
from tests.imaging.planting import grainy, image_files, phantoms, read, with_lines, with_text


def apart(first, second):
    return np.abs(first.astype(int) - second).mean()


def as_film(picture):
    """The same breast on a foggy, labelled, padded and mirrored film with a white border."""
    film = with_text(0.05 + 0.95 * picture, 0.68, 0.1)
    film[:, -12:] = 1
    return np.pad(film, ((0, 0), (60, 30)))[:, ::-1]


def test_one_breast_comes_out_alike_however_it_was_stored():
    for picture in phantoms(4, 512):
        plain = harmonise(picture, 256)
        for stored in (as_film(picture), picture.T):
            result = harmonise(stored, 256)
            assert apart(result, plain) < 5  # it may sit a pixel or two higher
            assert result[:, 190:].max() == 0


def test_a_second_pass_changes_next_to_nothing(shared_data):
    for path in image_files(shared_data / "mini-mias")[::27]:
        once = harmonise(read(path), 256)
        assert framing(once / np.float32(255), Harmonising()).largest_size == 256
        assert apart(harmonise(once / np.float32(255), 256), once) < 0.3, path.name


@pytest.mark.parametrize("name", ["mini-mias", "cdd-cesm-malignant-512", "msynth"])
def test_real_images_end_at_the_left_on_black_air(shared_data, name):
    paths = image_files(shared_data / name)
    for path in paths[:: len(paths) // 6]:
        result = harmonise(read(path), 256)
        assert find_breast(result / np.float32(255)).chest_wall == "left"
        assert result[:, 1].mean() > 20
        assert result[:30, -30:].max() == 0


def test_each_step_can_be_switched_off():
    film = as_film(0.6 * phantoms(1, 512)[0])
    usual = harmonise(film, 256)
    assert harmonise(film, 256, Harmonising(orient=False))[:, :20].max() == 0
    assert harmonise(film, 256, Harmonising(levels=False)).max() < 0.8 * usual.max()
    assert harmonise(film, 256, Harmonising(frame=False))[:, :20].max() == 0
    assert harmonise(film, 256, Harmonising(frame=False, remove_labels=False))[:, 190:].max() > 200


def test_stretching_leaves_no_gaps_between_grey_levels():
    dim = np.rint(phantoms(1)[0] * 120) / np.float32(255)
    used = np.unique(harmonise(dim, 256))
    assert set(range(100, 190)) <= set(used.tolist())


def test_bit_depth_sets_the_grey_levels():
    result = harmonise(phantoms(1, 512)[0], 256, Harmonising(bit_depth=10))
    assert result.dtype == np.uint16
    assert 256 < len(np.unique(result)) <= 1024
    with pytest.raises(UserError, match="bit_depth is 20"):
        Harmonising(bit_depth=20)


def test_a_lesion_patch_keeps_its_centre_square():
    patch = np.rint(phantoms(1, 1024)[0][500:600, 100:220] * 255).astype(np.uint8)
    options = Harmonising(patches=True, levels=False)
    assert framing(patch / np.float32(255), options).largest_size == 100
    assert np.array_equal(harmonise(patch / np.float32(255), 100, options), patch[:, 10:110])


def test_the_common_size_enlarges_nothing_and_fills_both_arms():
    small = [np.pad(each, ((0, 56), (0, 56))) for each in phantoms(4, 200)]
    framings = [framing(each) for each in small + phantoms(4, 512)]
    size = common_size([each.side for each in framings], [each.largest_size for each in framings])
    assert 180 < size <= 205
    assert all(each.side_at(size) >= size for each in framings)


@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([0, 0.02, 1]), st.booleans())
def test_any_picture_gives_a_square(rows, columns, level, noisy):
    noise = np.random.default_rng(0).random((rows, columns)) if noisy else np.ones((rows, columns))
    assert harmonise(level * noise, 32).shape == (32, 32)


def as_display(pixels):
    return pixels / np.float32(255)


@pytest.mark.parametrize("name", ["mini-mias", "cbis-ddsm-mass-800", "cdd-cesm-fullres"])
def test_a_second_pass_at_full_size_changes_next_to_nothing(shared_data, name):
    paths = image_files(shared_data / name)
    for path in paths[:: len(paths) // 4]:
        display = read(path)
        size = min(1024, max(display.shape))
        once = harmonise(display, size)
        assert apart(harmonise(as_display(once), size), once) < 0.3, path.name


def test_a_small_breast_keeps_its_own_pixels():
    breast = np.rint(phantoms(1, 320)[0] * 255)
    shown = harmonise(as_display(np.pad(breast, ((0, 192), (0, 192)))), 512)
    lit = np.flatnonzero(shown.any(axis=1))
    assert abs(len(lit) - np.count_nonzero((breast > 2).any(axis=1))) < 8


def test_specks_and_a_ragged_fringe_leave_the_air():
    clean = grainy(1, 512)[0]
    speckled = np.maximum(clean, as_display(np.random.default_rng(0).random(clean.shape) > 0.9) * 6)
    shown = harmonise(speckled, 512, breast=find_breast(clean))
    assert cv2.connectedComponents((shown > 0).view(np.uint8))[0] == 2
    assert np.mean((shown > 0) != (harmonise(clean, 512) > 0)) < 0.004


@pytest.mark.parametrize("ink", [-0.2, 0.05])
def test_a_scanner_s_lines_are_filled_in(ink):
    clean = grainy(1, 512)[0]
    lined = with_lines(clean, ink)
    shown, expected = harmonise(lined, 512), harmonise(clean, 512)
    difference = shown.astype(int) - expected
    planted = np.abs(lined - clean).mean(axis=1).max() * 255
    assert max(np.abs(difference.mean(axis=axis)).max() for axis in (0, 1)) < planted / 10


def test_a_line_leaves_no_trace_in_a_film_that_is_shrunk_a_little(shared_data):
    film = read(shared_data / "mini-mias" / "images" / "mdb219.png")
    assert "lines" in marks_on(harmonise(film, 800, Harmonising(remove_labels=False)))
    assert not marks_on(harmonise(film, 800))


def test_a_white_border_under_the_breast_is_cut_off():
    film = 0.8 * grainy(1, 512)[0]
    film[-14:, :150] = 1
    film[400:, :40] = np.maximum(film[400:, :40], 0.3)
    assert harmonise(film, 512, Harmonising(levels=False)).max() < 230


def test_a_scan_that_ends_short_of_its_frame_looks_like_one_that_does_not():
    tall = np.pad(grainy(1, 512)[0][128:384, :256].repeat(2, axis=0), ((0, 0), (0, 256)))
    short = np.pad(tall[:-4], ((4, 0), (0, 0)))
    rows = [harmonise(each, 512).any(axis=1) for each in (tall, short)]
    assert np.array_equal(*rows) and rows[0].sum() > 500


def test_a_slight_shrink_leaves_the_grain_even():
    grain = np.random.default_rng(0).normal(size=(520, 520))
    strength = resampled(grain, 512, 512).std(axis=0).reshape(-1, 8).mean(axis=1)
    assert strength.max() / strength.min() < 1.1


def test_a_mask_follows_its_image():
    film = as_film(phantoms(1, 512)[0] * 0.7)
    mask = np.zeros(film.shape, bool)
    mask[250:270, -130:-110] = True
    framed = framing(np.where(mask, 1, film))
    for size in (200, 450, 600):
        bright, marked = render(framed, size) > 240, render_mask(framed, mask, size)
        assert marked[bright].mean() > 0.95 and bright[marked].mean() > 0.7
