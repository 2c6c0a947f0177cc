from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np
import pytest
from pydicom import uid
from pydicom.sr.codedict import codes

from mammoreader.collection.account import Reason
from mammoreader.collection.files import mirrored
from mammoreader.collection.masks import lesion_shapes, read_mask
from mammoreader.collection.patients import TruthLesion
from mammoreader.collection.reading import read_collection
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.names import read_name
from mammoreader.imaging.sources import read_source
from tests.collection.sets import SIDE, SPOT, blob, exam, film, pictures, save, table, view
from tests.imaging.dicom_samples import item, write_dicom


def typed(*values):
    return {"ImageType": ["DERIVED", "PRIMARY", *values]}


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ({}, ""),
        (typed("PRE_CONTRAST"), ""),
        ({"EstimatedRadiographicMagnificationFactor": 1.07, "PartialView": "NO"}, ""),
        ({"modifier": SPOT}, "spot"),
        (
            {"modifier": "R-102D7", "EstimatedRadiographicMagnificationFactor": 1.8},
            "spot, magnified",
        ),
        ({"modifier": "399209000"}, "implant displaced"),
        ({"SeriesDescription": "L CCID"}, "implant displaced"),
        ({"SeriesDescription": "LMCC"}, "magnified"),
        ({"SeriesDescription": "L CC C-View"}, "generated 2D"),
        ({"PartialView": "YES"}, "partial"),
        ({"QualityControlImage": "YES"}, "quality control"),
        (typed("TOMOSYNTHESIS", "GENERATED_2D"), "generated 2D"),
        (typed("TOMOSYNTHESIS", "NONE"), "tomosynthesis"),
        (typed("TOMO_PROJ"), "projection"),
        (typed("POST_CONTRAST", "", "LOW_ENERGY"), "contrast"),
        (typed("POST_CONTRAST", "SUBTRACTION"), "contrast"),
        (typed("POSTBIOPSY"), "biopsy"),
        (typed("POSTMARKER_PLUS"), "biopsy"),
        ({"PresentationIntentType": "FOR PROCESSING"}, "For Processing"),
    ],
)
def test_a_header_gives_the_label_that_a_stored_image_keeps(tmp_path, header, label):
    path = view(tmp_path / "a.dcm", "L CC", **header)
    image = load(path)
    restored = Mammogram.restore(image.pixels, image.describe())
    assert read_source(path).view_label == restored.view_label == f"L CC {label}".strip()
    assert bool(image.unsuitable) == bool(label)


def test_no_modifier_of_the_standard_passes_for_a_routine_view(tmp_path):
    for code in codes.CID4015.concepts.values():
        assert read_source(view(tmp_path / "a.dcm", "L CC", code.value)).kinds, code.meaning


def test_a_description_from_before_there_were_kinds_restores():
    image = Mammogram.from_display(film())
    described = image.describe()
    del described["kinds"], described["burned_in_text"]
    assert Mammogram.restore(image.pixels, described).kinds == ()


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("7_L_CC_spot", "spot"),
        ("7_RMCC", "magnified"),
        ("7_LMLOID", "implant_displaced"),
        ("P7_L_CM_CC", "contrast"),
        ("7_LMLO", ""),
        ("ID_7_L_CC", ""),
        ("SCC_7", ""),
        ("spot the difference", ""),
    ],
)
def test_kinds_in_names(name, kinds):
    assert " ".join(read_name(name).kinds) == kinds


@pytest.mark.parametrize("in_table", [False, True])
def test_a_table_gets_the_checks_that_a_folder_gets(tmp_path, in_table):
    study = {"PatientID": "W1", "StudyInstanceUID": "1.2", "StudyDate": "20230110"}
    exam(tmp_path, "W1", StudyInstanceUID="1.2", LossyImageCompression="01")
    view(tmp_path / "spot.dcm", "L CC", SPOT, BurnedInAnnotation="YES", **study)
    view(tmp_path / "raw.dcm", "L CC", PresentationIntentType="FOR PROCESSING", **study)
    view(tmp_path / "needle.dcm", "L CC", **typed("PREFIRE"), **study)
    if in_table:
        table(tmp_path, "file", *(file.name for file in tmp_path.iterdir()))
    collection = read_collection(tmp_path)
    assert {each.path.stem for each in collection.account.left_out} == {"raw", "needle"}
    assert collection.account.lines() == [
        "1 patient, 1 exam and 5 images.",
        "Special views: spot (1).",
        "Left out: raw, biopsy, specimen or test images (2).",
        "4 DICOM images compressed with loss.",
        "1 image marked as having burned-in text.",
    ]
    routine = collection.routine()
    assert len(routine.images) == routine.account.images == 4
    assert "spot compression" in routine.account.left_out[-1].cause


def test_masks_and_crops_are_left_out_wherever_they_lie(tmp_path):
    kept = pictures(tmp_path, "a", "unmasked", "cropped/b", "Segal_L_CC")
    for name in ("a_mask", "Ground truth masks/a", "x/a-SEG", "plain"):
        save(tmp_path / f"{name}.png", blob())
    save(tmp_path / "labels 1 and 2.png", blob((1, 2)))
    save(tmp_path / "bitmap.bmp", blob())
    save(tmp_path / "Mass-Test_P_00016_LEFT_CC_1.png", film()[:30, :30])
    write_dicom(tmp_path / "1.dcm", blob())
    write_dicom(tmp_path / "2.dcm", blob(), ViewPosition="CC", SeriesDescription="ROI mask images")
    write_dicom(tmp_path / "3.dcm", blob(), Modality="SEG", SOPClassUID=uid.SegmentationStorage)
    collection = read_collection(tmp_path)
    assert {image.path for image in collection.images} == set(kept)
    assert [each.reason for each in collection.account.left_out] == [Reason.MASK] * 10


@pytest.mark.parametrize("labels", [(1, 2), (100, 255), (1, 255)])
def test_each_label_of_a_mask_is_a_lesion(tmp_path, labels):
    path = save(tmp_path / "mask.png", blob(labels))
    assert np.array_equal(read_mask(path, (SIDE, SIDE)), blob(labels) > 0)
    shapes = lesion_shapes(TruthLesion(mask=path, frame=3), (SIDE, SIDE))
    assert [(s.pixel_box, s.frame) for s in shapes] == [
        ((10, 30, 12, 12), 3),
        ((10, 42, 12, 12), 3),
    ]


def test_a_mask_keeps_its_shape_as_jpeg_and_at_another_scale(tmp_path):
    assert np.array_equal(read_mask(save(tmp_path / "m.jpg", blob()), (SIDE, SIDE)), blob() > 0)
    assert read_mask(save(tmp_path / "m.png", blob()), (2 * SIDE, 2 * SIDE)).sum() == 24 * 24


def test_a_projection_is_measured_by_the_magnification_in_its_geometry(tmp_path):
    shared = item(
        XRayGeometrySequence=[item(EstimatedRadiographicMagnificationFactor=1.25)],
        FramePixelDataPropertiesSequence=[item(ImagerPixelSpacing=[0.1, 0.1])],
    )
    path = write_dicom(tmp_path / "a.dcm", film(), SharedFunctionalGroupsSequence=[shared])
    assert load(path).spacing_mm == pytest.approx((0.08, 0.08))


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["C:/exams/a"], "1.dcm"),
        (["C:/exams/a", "c:/Exams/b"], "a/1.dcm"),
        (["C:/exams/a", "D:/exams/a"], "C/exams/a/1.dcm"),
        (["C:/exams/a", "//server/share/a"], "C/exams/a/1.dcm"),
    ],
)
def test_outputs_have_a_place_for_inputs_on_two_drives(folders, expected):
    path = PureWindowsPath("C:/exams/a/1.dcm")
    assert mirrored(path, [*map(PureWindowsPath, folders)]).as_posix() == expected


@pytest.mark.parametrize(
    ("count", "image_type"), [(3, "TOMOSYNTHESIS"), (10, "VOLUME")], ids=["declared", "many"]
)
def test_a_file_for_each_slice_is_one_stack(tmp_path, count, image_type):
    same = {"PatientID": "W1", "StudyInstanceUID": "1.2", "SeriesInstanceUID": "1.2.3"}
    same |= {"ImageType": ["DERIVED", "PRIMARY", image_type]}
    files = [
        view(tmp_path / f"{-n}.dcm", "L CC", InstanceNumber=n, SliceLocation=-0.5 * n, **same)
        for n in range(1, count + 1)
    ]
    (stack,) = read_collection(tmp_path).sources
    assert (stack.view_label, stack.frames, stack.frame_mm) == ("L CC tomosynthesis", count, 0.5)
    assert np.array_equal(load(replace(stack, frame=1)).pixels, load(files[1]).pixels)


def test_a_screenshot_and_an_archive_are_named_and_a_scanned_film_is_kept(tmp_path):
    captured = {"SOPClassUID": uid.SecondaryCaptureImageStorage}
    exam(tmp_path / "digital", "W1", StudyInstanceUID="1.1")
    view(tmp_path / "key.dcm", "L CC", PatientID="W1", StudyInstanceUID="1.1", **captured)
    exam(tmp_path / "film", "W2", **captured)
    (tmp_path / "more.zip").write_bytes(b"PK")
    account = read_collection(tmp_path).account
    assert account.images == 8
    assert {each.path.name for each in account.left_out} == {"key.dcm", "more.zip"}
