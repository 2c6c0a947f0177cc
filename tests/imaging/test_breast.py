import cv2
import numpy as np
import pytest

from mammoreader.engines.text.removal import plan_removal
from mammoreader.imaging.breast import breast_mask, distance_from, find_breast
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.pectoral import pectoral_mask
from mammoreader.imaging.phantom import phantom
from mammoreader.imaging.redaction import black_out, blanked, kept_area
from mammoreader.imaging.shapes import Shape
from tests.imaging.planting import image_files, lettering, phantoms, read
from tests.picture_files import imread


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def test_masks_agree_with_the_published_tissue_masks(shared_data):
    breast, muscle = [], []
    for path in image_files(shared_data / "ddsm-tissue" / "images"):
        truth = imread(path.parents[1] / "masks" / path.name, cv2.IMREAD_GRAYSCALE)
        breast.append(dice(breast_mask(read(path)), truth > 96))
        muscle.append(dice(pectoral_mask(read(path)), truth > 224))
    print(f"Dice: breast {np.mean(breast):.3f}, least {min(breast):.3f}; ", end="")
    print(
        f"pectoral {np.mean(muscle):.3f}, median {np.median(muscle):.3f}, least {min(muscle):.3f}"
    )
    assert len(breast) == 22
    assert np.mean(breast) > 0.94
    assert np.median(muscle) > 0.88


@pytest.mark.parametrize(("turns", "side"), [(0, "left"), (1, "bottom"), (2, "right"), (3, "top")])
def test_the_chest_wall_is_found_on_any_side(turns, side):
    assert {find_breast(np.rot90(each, turns)).chest_wall for each in phantoms(4)} == {side}


def test_only_oblique_phantoms_have_a_muscle():
    for seed in range(3):
        assert pectoral_mask(phantom(np.random.default_rng(seed), 256, "MLO"))[10, 10]
        assert not pectoral_mask(phantom(np.random.default_rng(seed), 256, "CC")).any()


def test_a_phantom_follows_its_seed():
    first, second = phantoms(2, 300)
    assert first.shape == (300, 300) and first.dtype == np.float32
    assert np.array_equal(first, phantoms(1, 300)[0])
    assert not np.array_equal(first, second)


def test_a_picture_without_air_is_all_breast():
    assert breast_mask(phantoms(1, 1024)[0][450:650, 20:220]).all()


@pytest.mark.parametrize("name", ["mini-mias", "cdd-cesm-malignant-512"])
def test_text_that_touches_the_skin_is_left_out(shared_data, name):
    for path in image_files(shared_data / name)[1:80:10]:
        image = read(path)
        image = image if find_breast(image).chest_wall == "left" else image[:, ::-1]
        clean = breast_mask(image)
        skin = np.flatnonzero(clean[int(0.74 * len(image))]).max() / image.shape[1]
        text = lettering(image.shape, skin, 0.75) & ~clean
        assert breast_mask(np.where(text, np.float32(1), image))[text].mean() < 1 / len(
            "JANE DOE"
        ), path.name


@pytest.mark.parametrize("inverted", [False, True])
def test_blanking_removes_text_and_keeps_tissue_that_the_window_clips(inverted):
    for picture in phantoms(6, 512):
        clean = np.rint(picture * 4000).astype(np.uint16)
        marked = np.where(lettering(clean.shape, 0.68, 0.1), 4095, clean).astype(np.uint16)
        display = np.clip((marked - np.float32(400)) / 3000, 0, 1)
        if inverted:
            clean, marked = 4095 - clean, 4095 - marked
        removal = plan_removal(marked, display)
        assert not removal.on_breast
        cleaned = removal.applied(marked, display)
        assert cleaned.dtype == np.uint16
        assert np.array_equal(cleaned, clean)


def test_blanking_keeps_the_published_breast_area(shared_data):
    for path in image_files(shared_data / "ddsm-tissue" / "images"):
        stored = imread(path, cv2.IMREAD_GRAYSCALE)
        truth = imread(path.parents[1] / "masks" / path.name, cv2.IMREAD_GRAYSCALE)
        changed = (blanked(stored, kept_area(stored, read(path))) != stored)[truth > 96].mean()
        assert changed < 0.0001, path.name


def test_a_box_is_blacked_out_in_either_polarity_and_nothing_else_changes():
    display = phantoms(1)[0]
    stored = np.rint(display * 4095).astype(np.uint16)
    for pixels, black in ((stored, 0), (4095 - stored, 4095)):
        expected = pixels.copy()
        expected[120:140, :25] = black
        assert np.array_equal(black_out(pixels, display, [Shape.box(-5, 120, 30, 20)]), expected)


def test_the_air_stays_dark_beside_a_wide_white_border():
    film = phantoms(1)[0]
    film[:, 190:] = 1
    assert not blanked(film, kept_area(film, film))[:, 190:].any()


@pytest.mark.parametrize(
    "name",
    ["mini-mias/images/mdb140.png", "cbis-ddsm-mass-800/images/Mass-Test_P_01348_LEFT_MLO.jpg"],
)
def test_labels_and_borders_that_crowd_the_air_are_not_taken_for_tissue(name, shared_data):
    film = imread(shared_data / name, cv2.IMREAD_GRAYSCALE)
    assert kept_area(film, film / np.float32(255)).whole.mean() < 0.8


def test_fat_is_not_blanked_where_tissue_fills_the_picture(shared_data):
    for path in image_files(shared_data / "cdd-cesm-fullres" / "images")[1::30]:
        whole = imread(path, cv2.IMREAD_REDUCED_GRAYSCALE_4)
        assert not kept_area(whole, whole / np.float32(255)).whole.all(), "its air is blanked"
        inside = distance_from(~breast_mask(whole / np.float32(255)))
        y, x = np.unravel_index(inside.argmax(), inside.shape)
        reach = int(0.7 * inside.max())
        part = whole[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
        assert np.array_equal(blanked(part, kept_area(part, part / np.float32(255))), part), path


def test_a_cleavage_view_keeps_both_breasts_and_loses_its_text():
    one = phantoms(1, 512)[0]
    both = np.rint(np.vstack([one, one * 0.8]) * 4000).astype(np.uint16)
    letters = lettering(both.shape, 0.68, 0.03)
    marked = np.where(letters, 4095, both).astype(np.uint16)
    display = marked / np.float32(4095)
    cleaned = plan_removal(marked, display, (ImageKind.CLEAVAGE,)).applied(marked, display)
    assert np.array_equal(cleaned[150:], both[150:]) and not cleaned[letters].any()


@pytest.mark.parametrize("sides", [2, 4])
def test_a_contrasty_film_s_borders_and_label_are_no_part_of_its_breast(sides):
    plain = phantoms(1, 512)[0]
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(size=plain.shape), (0, 0), 2)
    film = np.clip(plain**2 * (1 + 3 * texture), 0, 1).astype(np.float32)
    film = np.pad(film, ((40, 40), (0, 60)))
    letters = lettering(film.shape, 0.66, 0.2)
    film[letters] = film[:10] = film[:, :10] = 1
    if sides == 4:
        film[-10:] = film[:, -10:] = 1
    mask = breast_mask(film)
    assert not mask[letters].any() and not mask[:, 400:].any()
    assert mask[300, 30:120].all()


def test_a_crop_of_a_film_loses_no_tissue(shared_data):
    rng = np.random.default_rng(0)
    for path in image_files(shared_data / "cbis-ddsm-mass-800")[400::25]:
        whole = imread(path, cv2.IMREAD_GRAYSCALE)
        depth = distance_from(np.pad(whole, 1) < 35)[1:-1, 1:-1]
        reach = int(0.5 * depth.max())
        y, x = rng.choice(np.argwhere(depth > 1.42 * reach))
        part = whole[y - reach : y + reach, x - reach : x + reach]
        assert kept_area(part, part / np.float32(255)).whole.all(), path.name
