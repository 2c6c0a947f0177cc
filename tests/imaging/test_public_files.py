"""Files from real equipment and public test suites, with DCMTK as the independent reference."""

import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from mammoreader.collection.reading import browse_collection
from mammoreader.imaging.display import Adjustment, display_bytes
from mammoreader.imaging.loading import load, load_overlay
from mammoreader.imaging.sources import read_source
from mammoreader.imaging.transforms import LookUpTable


@pytest.fixture(scope="module")
def files(shared_data):
    return shared_data / "dicom"


def test_every_file_shows_or_names_its_cause(files):
    listing = browse_collection(files)
    assert len(listing.sources) + len(listing.unreadable) == len(list(files.rglob("*.dcm")))
    assert all(load(source).shape == source.shape for source in listing.sources)
    (failed,) = listing.unreadable
    assert "Hologic" in failed.path.name and "private tags" in failed.cause


@pytest.mark.skipif(not shutil.which("dcmj2pnm"), reason="DCMTK is not installed")
def test_every_transform_agrees_with_dcmtk_within_one_grey_level(files, tmp_path):
    compared = 0
    for source in browse_collection(files).sources:
        if source.has_preview or "JLS" in source.path.name:  # dcmj2pnm cannot decode these.
            continue
        image = load(source)
        tables = sum(isinstance(each, LookUpTable) for each in image.transforms)
        for index, transform in enumerate(image.transforms):
            if transform.name == "Automatic":
                continue
            choice = ["+Wl", index + 1] if index < tables else ["+Wi", index - tables + 1]
            choice = ["-W"] if transform.name == "Full range" else choice
            command = ["dcmj2pnm", "-O", "+op", *map(str, choice), source.path, tmp_path / "a.pgm"]
            subprocess.run(command, check=True, capture_output=True)
            reference = np.asarray(Image.open(tmp_path / "a.pgm")).astype(int)
            difference = np.abs(display_bytes(image, Adjustment(index)) - reference)
            if image.padding:  # DCMTK windows padding like any other value.
                difference[image.pixels <= image.padding[1]] = 0
            assert difference.max() <= 1, (source.path.name, transform.name)
            compared += 1
    assert compared > 40


def test_the_lut_patterns_all_show_the_same_picture(files):
    reference = display_bytes(load(files / "lut-patterns/vlut_02.dcm")).astype(int)
    for path in set((files / "lut-patterns").glob("*.dcm")) - {files / "lut-patterns/vlut_11.dcm"}:
        coarse = path.stem in ("vlut_03", "vlut_08")  # About 50 greys, and another last row.
        assert np.abs(display_bytes(load(path)) - reference)[:-1].max() <= (5 if coarse else 1), (
            path
        )


def test_all_syntaxes_hold_the_same_radiograph(files):
    reference = load(files / "syntaxes/RG3_RLE.dcm").pixels.astype(int)
    for path in (files / "syntaxes").glob("*.dcm"):
        image = load(path)
        assert image.lossy == (path.stem[-4:] in ("J2KI", "JLSN", "JPLY"))
        assert np.abs(image.pixels - reference).mean() <= (3 if image.lossy else 0)


def test_the_mammography_spacing_pattern_measures_67_mm(files):
    assert round(200 * load(files / "spacing-patterns/spacing_102.dcm").spacing_mm[0]) == 67


def test_stored_overlays_are_placed_by_their_origin(files):
    source = read_source(next(files.glob("mammograms/siemens*")))
    rows, columns = np.nonzero(load_overlay(source).shape.pixels(source.shape)[500:])
    assert source.has_overlay
    assert abs(500 + np.median(rows) - 753) <= 2 and abs(np.median(columns) - 458) <= 2
