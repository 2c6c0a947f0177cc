from dataclasses import replace

import highdicom as hd
import numpy as np
import pytest
from pydicom import dcmread, uid
from pydicom.sr.codedict import codes

from mammoreader.imaging.annotations import HeatMap
from mammoreader.imaging.file_kinds import ImageError
from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.loading import load
from mammoreader.imaging.segmentation_files import read_segments
from mammoreader.imaging.sources import read_source
from tests.imaging.dicom_samples import texture, write_dicom
from tests.imaging.stacks import stack_pixels, write_stack


def write_segmentation(path, images, masks, kind="BINARY", labels=("Mass",)):
    """`masks` is frames or images, by rows, by columns, by segments."""
    headers = [dcmread(image) for image in images]
    for header in headers:
        header.setdefault("SeriesInstanceUID", "1.2.3")
        header.setdefault("StudyInstanceUID", "1.2.4")
        for keyword in ("ID", "Name", "BirthDate", "Sex"):
            header.setdefault(f"Patient{keyword}", "")
        for keyword in ("AccessionNumber", "StudyID", "StudyDate", "StudyTime"):
            header.setdefault(keyword, "")
    tissue = codes.SCT.MorphologicallyAbnormalStructure
    segments = [
        hd.seg.SegmentDescription(number, label, tissue, codes.SCT.Mass, "MANUAL")
        for number, label in enumerate(labels, 1)
    ]
    maker = "maker", "model", "1", "1"
    hd.seg.Segmentation(headers, masks, kind, segments, hd.UID(), 9, hd.UID(), 1, *maker).save_as(
        path
    )
    return path


def test_a_stack_gives_its_side_depth_and_each_frame(tmp_path):
    pixels = stack_pixels(9, [(120, 60, 6)], side="R")
    source = read_source(write_stack(tmp_path / "a.dcm", pixels, "R", "MLO", frame_mm=0.5))
    assert (source.view_label, source.frames, source.frame_mm) == ("R MLO tomosynthesis", 9, 0.5)
    frames = [load(replace(source, frame=frame)) for frame in range(9)]
    assert np.array_equal([each.pixels for each in frames], pixels)
    assert np.argmax([each.pixels[60, 120] for each in frames]) == 6
    assert frames[0].spacing_mm == (0.1, 0.1)


def test_frames_with_no_positions_have_no_depth_and_share_one_automatic_window(tmp_path):
    frames = np.stack([texture() // 4 + 300 * number for number in range(5)])
    source = read_source(write_dicom(tmp_path / "a.dcm", frames, SliceThickness=40))
    assert source.frame_mm is None
    assert len({load(replace(source, frame=frame)).transforms for frame in range(5)}) == 1


def test_a_stack_that_is_replaced_is_read_afresh(tmp_path):
    for frames, side in enumerate("LR", 2):
        assert load(write_stack(tmp_path / "a.dcm", stack_pixels(frames), side)).laterality == side


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
@pytest.mark.parametrize("by_number", [True, False])
def test_a_segmentation_of_a_stack_lies_on_its_own_frames(tmp_path, kind, by_number):
    pixels = stack_pixels(6, tissue=texture(45, 37, bits=9))  # Frames end in mid-byte.
    stack = write_stack(tmp_path / "a.dcm", pixels, syntax=uid.ExplicitVRLittleEndian)
    masks = np.zeros((*pixels.shape, 2), np.uint8)
    masks[1, 10:14, 5:8, 0] = masks[4, 30:32, 20:27, 1] = 1
    path = write_segmentation(tmp_path / "seg.dcm", [stack], masks, kind, ("Mass", "Other"))
    if not by_number:
        dataset = dcmread(path)
        for groups in dataset.PerFrameFunctionalGroupsSequence:
            del groups.DerivationImageSequence
        dataset.save_as(path)
    image, listed = read_source(stack), read_source(path)
    assert listed.kind is ImageKind.MASK and listed.segments_of == (image.instance_uid,)
    found = {(it.label, it.shape.frame, it.shape.pixel_box) for it in read_segments(path, image)}
    assert found == {("Mass", 1, (5, 10, 3, 4)), ("Other", 4, (20, 30, 7, 2))}


def test_one_segmentation_of_two_views_gives_each_its_own(tmp_path):
    images = [write_dicom(tmp_path / name, texture(), PatientOrientation="A\\R") for name in "ab"]
    masks = np.zeros((2, 48, 40, 1), np.uint8)
    masks[0, 1:3, 2:5] = masks[1, 20:24, 9:10] = 1
    path = write_segmentation(tmp_path / "seg.dcm", images[:1], masks[:1])
    dataset, other = dcmread(path), dcmread(write_segmentation(path, images[1:], masks[1:]))
    dataset.PerFrameFunctionalGroupsSequence.extend(other.PerFrameFunctionalGroupsSequence)
    dataset.NumberOfFrames, dataset.PixelData = 2, dataset.PixelData + other.PixelData
    dataset.save_as(path)
    boxes = [[it.shape.pixel_box for it in read_segments(path, read_source(at))] for at in images]
    assert boxes == [[(2, 1, 3, 2)], [(9, 20, 1, 4)]]


def test_probabilities_stay_a_heat_map_and_another_size_is_refused(tmp_path):
    image = write_dicom(tmp_path / "a.dcm", texture(), PatientOrientation="A\\R")
    chances = texture(bits=8)[None] / 255
    path = write_segmentation(tmp_path / "seg.dcm", [image], chances, "FRACTIONAL")
    (heat,) = read_segments(path, read_source(image))
    assert isinstance(heat, HeatMap) and heat.values == pytest.approx(chances[0], abs=0.004)
    with pytest.raises(ImageError, match="40 x 48 pixels, but its image is 30 x 20"):
        read_segments(path, replace(read_source(image), shape=(20, 30)))
