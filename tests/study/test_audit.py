import subprocess
import sys
from dataclasses import replace

import cv2
import msgspec
import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from mammoreader.cases.audit.examining import examine
from mammoreader.cases.audit.inputs import AuditImage
from mammoreader.cases.audit.likeness import alike_pairs
from mammoreader.cases.audit.run import judge, run_audit
from mammoreader.cases.audit.separation import detectable_auc, separation
from mammoreader.cases.audit.summary import summary_text
from mammoreader.imaging.harmonise import Harmonising, framing, harmonise, render
from mammoreader.study.audit_record import Audit
from tests.imaging.planting import (
    harmonised,
    image_files,
    lettering,
    overwritten,
    phantoms,
    read,
    with_lines,
    with_text,
)


def in_arm(each, arm):
    return replace(each, image=replace(each.image, arm=arm))


def keys(result, state):
    return {cue.key for cue in result.cues if getattr(cue, state)}


def cue_named(result, key):
    return next(cue for cue in result.cues if cue.key == key)


@pytest.fixture(scope="module")
def films(shared_data):
    paths = image_files(shared_data / "mini-mias")[::3]
    return [examine(harmonised(path.stem, read(path))) for path in paths]


def planted(films, change, count=24, of=24):
    """One half as it is, against another half with the change made to `count` of its images."""
    others = [in_arm(each, "other") for each in films[1 : 2 * of : 2]]
    for index, each in enumerate(others[:count]):
        shown = np.ascontiguousarray(change(each.image.shown))
        others[index] = examine(replace(each.image, shown=shown, scale=1.0))
    return judge(films[: 2 * of : 2] + others)


def jpeg(pixels):
    return cv2.imdecode(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], 0)


def enlarged(size, method):
    def change(pixels):
        small = cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA)
        return cv2.resize(small, (256, 256), interpolation=method)

    return change


def bordered(pixels):
    return np.where(np.arange(256) > 251, 230, pixels).astype(np.uint8)


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("size", lambda pixels: cv2.resize(pixels, (224, 224), interpolation=cv2.INTER_AREA)),
        ("framing", lambda pixels: np.pad(pixels, ((0, 0), (12, 0)))[:, :256]),
        ("orientation", np.fliplr),
        ("orientation", np.transpose),
        ("background", lambda pixels: np.maximum(pixels, 4)),
        ("grey_levels", lambda pixels: pixels // 2 * 2),
        ("compression", jpeg),
        ("resampling", enlarged(128, cv2.INTER_LINEAR)),
        ("resampling", enlarged(100, cv2.INTER_CUBIC)),
        ("resampling", enlarged(128, cv2.INTER_CUBIC)),
        ("resampling", enlarged(128, cv2.INTER_NEAREST)),
        ("window", lambda pixels: np.rint(pixels * 0.8).astype(np.uint8)),
    ],
)
def test_a_planted_cue_of_format_blocks(films, key, change):
    result = planted(films, change)
    assert key in keys(result, "blocks"), cue_named(result, key)
    assert cue_named(result, key).auc > 0.85
    assert key not in ("compression", "resampling") or keys(result, "blocks") == {key}


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("text", lambda pixels: with_text(pixels, 0.72, 0.08)),
        ("text", lambda pixels: with_text(pixels, 0.05, 0.88)),
        ("text", lambda pixels: pixels * ~lettering(pixels.shape, 0.02, 0.6)),
        ("text", lambda pixels: overwritten(pixels, lettering(pixels.shape, 0.02, 0.6), 60)),
        ("borders", bordered),
    ],
)
def test_a_mark_on_four_of_forty_blocks_and_names_them(films, key, change):
    result = planted(films, change, count=4, of=40)
    assert keys(result, "blocks") == {key}
    assert cue_named(result, key).flagged == tuple(each.image.name for each in films[1:8:2])


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("softness", lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 1.2)),
        ("outline", lambda pixels: pixels * (cv2.blur(pixels, (3, 3)) > 40)),
        ("tone", lambda pixels: np.rint(255 * (pixels / 255) ** 0.5).astype(np.uint8)),
    ],
)
def test_a_difference_of_content_is_reported(films, key, change):
    result = planted(films, change)
    assert cue_named(result, key).found
    assert not cue_named(result, key).blocks
    assert key in ("tone", "outline") or not result.blocking


@pytest.fixture(scope="module")
def large_films(shared_data):
    paths = image_files(shared_data / "mini-mias")[::13][:20]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mammoreader.cases.audit.examining.has_lettering", lambda _: False)
        return [examine(harmonised(path.stem, read(path), size=1024)) for path in paths]


def speckled(pixels):
    return np.maximum(pixels, np.random.default_rng(0).random(pixels.shape) < 0.02)


def frayed(pixels):
    fringe = cv2.dilate(pixels, np.ones((9, 9), np.uint8)) > 0
    return np.maximum(pixels, fringe & (np.random.default_rng(0).random(pixels.shape) < 0.5))


def slightly_shrunk(pixels):
    return np.pad(cv2.resize(pixels, (994, 994), interpolation=cv2.INTER_AREA), (0, 30))


def lined(pixels):
    return np.rint(with_lines(pixels / np.float32(255), -0.04) * 255).astype(np.uint8)


def on_white_border(pixels):
    last = np.flatnonzero(pixels.any(axis=1))[-1]
    bordered = pixels.copy()
    bordered[last - 16 : last + 1, :] = 250
    bordered[last - 60 : last - 16, 20:] = 0
    return np.where(np.arange(1024) < 140, bordered, pixels)


@pytest.mark.parametrize(
    ("key", "change", "count", "is_harmonised_away"),
    [
        ("background", speckled, 10, True),
        ("blanking", frayed, 10, True),
        ("tartan", slightly_shrunk, 10, False),
        ("lines", lined, 2, True),
        ("borders", on_white_border, 2, True),
    ],
)
def test_what_shows_only_at_full_size_blocks(
    large_films, monkeypatch, key, change, count, is_harmonised_away
):
    monkeypatch.setattr("mammoreader.cases.audit.examining.has_lettering", lambda _: False)
    assert key in keys(planted(large_films, change, count, of=10), "blocks")
    if is_harmonised_away:
        again = planted(
            large_films, lambda pixels: harmonise(change(pixels) / 255, 1024), count, 10
        )
        assert not again.blocking


def test_light_jpeg_blocks_are_harmonised_away(shared_data):
    for path in image_files(shared_data / "cbis-ddsm-mass-800")[:3]:
        as_saved, shown = (
            examine(harmonised("", read(path), options=Harmonising(remove_labels=on), size=800))
            for on in (False, True)
        )
        assert shown.measures["blockiness"] < 0.06 < as_saved.measures["blockiness"]


def test_two_halves_of_one_set_are_seldom_blocked(films):
    blocked = 0
    for seed in range(200):
        chosen = np.random.default_rng(seed).permutation(len(films))[:80]
        halves = [in_arm(films[index], "real" if n < 40 else "b") for n, index in enumerate(chosen)]
        blocked += bool(judge(halves).blocking)
    assert blocked <= 2


def test_another_group_s_simulations_differ_in_content_and_repeat_one_breast(films, shared_data):
    paths = image_files(shared_data / "msynth")
    others = [examine(harmonised(path.stem, read(path), "msynth")) for path in paths]
    result = judge(films[:40] + others)
    assert keys(result, "blocks") == {"duplicates"}
    assert {name[:4] for name in cue_named(result, "duplicates").flagged} == {"P162"}
    assert "outline" in keys(result, "found")


@pytest.fixture(scope="module")
def practice():
    pictures = phantoms(30, 300)
    return [
        harmonised(f"image {n}", each, ("real", "gan")[n % 2]) for n, each in enumerate(pictures)
    ]


def test_repeats_are_found_through_a_flip_a_window_and_jpeg(practice):
    def copy_of(index, arm):
        pixels = jpeg(np.rint(255 * (practice[index].shown[:, ::-1] / 255) ** 1.3).astype(np.uint8))
        return harmonised(f"copy {index}", pixels / np.float32(255), arm)

    result = run_audit([*practice, copy_of(0, "real"), copy_of(2, "gan")])
    assert cue_named(result, "duplicates").flagged == ("image 0", "copy 0")
    assert cue_named(result, "source").flagged == ("image 2", "copy 2")
    assert keys(result, "blocks") == {"duplicates", "source"}


def test_what_flatters_a_generator_is_recorded_and_does_not_block(practice):
    images = [replace(practice[0], seen_in_training=True), *practice[1:]]
    result = msgspec.json.decode(
        msgspec.json.encode(run_audit(images, samples_dropped=3)), type=Audit
    )
    assert not result.blocking
    assert cue_named(result, "training").flagged == ("image 0",)
    assert "shrunk 1.2 times" in result.notes[0]
    assert ": 3." in result.notes[1]
    assert "image 0" in summary_text(result)
    assert "image 0" not in summary_text(result, name_images=False)


def test_a_step_left_off_is_caught_and_its_remedy_pictured():
    options = Harmonising(orient=False)
    pictures = phantoms(24)
    images = [harmonised(f"r{n}", pictures[n][:, ::-1], "real", options) for n in range(12)]
    images += [harmonised(f"s{n}", pictures[n], "gan", options) for n in range(12, 24)]
    result = run_audit(images, options)
    assert "orientation" in [cue.key for cue in result.blocking]
    for name in cue_named(result, "orientation").examples:
        assert set(result.pictures[name]) == {"before", "after", "detail", "remedied"}


def test_lesion_patches_are_audited():
    options = Harmonising(patches=True)
    patches = [each[180:244, 20:84] for each in phantoms(30, 384)]
    shown = [render(framing(each, options), 64, options) for each in patches]
    fair = [AuditImage(str(n), ("real", "gan")[n % 2], each) for n, each in enumerate(shown)]
    assert not run_audit(fair, options).blocking
    coarse = [
        each if each.arm == "real" else replace(each, shown=each.shown & 252) for each in fair
    ]
    assert "grey_levels" in keys(run_audit(coarse, options), "blocks")


def test_the_rank_test_matches_scipy():
    rng = np.random.default_rng(0)
    real, synthetic = rng.integers(0, 6, 30), rng.integers(1, 8, 22)
    expected = mannwhitneyu(synthetic, real, method="asymptotic")
    assert separation(real, synthetic).p == pytest.approx(expected.pvalue)
    assert separation(real, synthetic).auc == pytest.approx(expected.statistic / (30 * 22))


def test_a_cue_of_the_stated_size_is_found_about_four_times_in_five():
    from statistics import NormalDist

    rng = np.random.default_rng(0)
    shift = np.sqrt(2) * NormalDist().inv_cdf(detectable_auc(40, 40, 0.0004))
    hits = [
        separation(rng.normal(size=40), rng.normal(shift, size=40)).p < 0.0004 for _ in range(600)
    ]
    assert 0.75 < np.mean(hits) < 0.9
    assert detectable_auc(4, 4, 0.0004) is None


def test_the_audit_loads_no_heavy_library():
    code = (
        "import sys, mammoreader.cases.audit.run;"
        "sys.exit(bool({'torch', 'sklearn', 'matplotlib', 'scipy.stats'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_only_the_new_images_are_compared_with_all_before_them():
    one, other = np.random.default_rng(0).normal(size=(2, 48, 48)) / 48
    signatures = [each.ravel() for each in (one, one, other, other[:, ::-1], one[::-1])]
    assert alike_pairs(signatures) == [(0, 1), (2, 3), (0, 4)]
    assert alike_pairs(signatures, first=3) == [(2, 3), (0, 4)]


def test_a_cue_that_could_not_be_tested_is_not_called_clear(films):
    lines = summary_text(planted(films, lambda pixels: pixels, of=3)).splitlines()
    assert "too few images to compare" in lines[0]
    assert next(line for line in lines if line.lower().startswith("sharp")).endswith("too few")
    assert next(line for line in lines if line.lower().startswith("dupl")).endswith("clear")
