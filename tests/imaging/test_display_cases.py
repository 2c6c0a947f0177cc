"""Faults seen in other viewers. The expected values follow DICOM PS3.3 C.11."""

import json

import numpy as np
import pytest
from pydicom import uid

from mammoreader.errors import UserError
from mammoreader.imaging.display import Adjustment, display_bytes, display_values
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.sources import ImageSource
from tests.imaging.dicom_samples import breast, dicom, item, save, table_item, texture, write_dicom

WINDOW = {"WindowCenter": 1000, "WindowWidth": 400}


@pytest.fixture
def opened(tmp_path):
    return lambda pixels, **header: load(write_dicom(tmp_path / "a.dcm", pixels, **header))


def row(mammogram, *adjustment):
    return display_bytes(mammogram, *adjustment)[0].tolist()


def test_a_table_is_applied_and_clamped_beyond_its_ends(opened):
    table = table_item([51, 102, 204], first=100, bits=8)
    image = opened([[0, 100, 101, 102, 4000]], VOILUTSequence=[table])
    assert row(image) == [51, 51, 102, 204, 204]


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("LINEAR", [0, 1 / 3, 2 / 3, 1, 1]),
        ("LINEAR_EXACT", [0, 0.25, 0.5, 0.75, 1]),
        ("SIGMOID", [0.119203, 0.268941, 0.5, 0.731059, 0.880797]),
    ],
)
def test_the_named_function_is_applied(opened, function, expected):
    image = opened([[8, 9, 10, 11, 12]], WindowCenter=10, WindowWidth=4, VOILUTFunction=function)
    assert display_values(image)[0] == pytest.approx(expected, abs=1e-6)


def test_a_window_of_width_one_is_a_threshold(opened):
    assert row(opened([[9, 10]], WindowCenter=10, WindowWidth=1)) == [0, 255]


def test_windows_and_tables_are_alternatives_offered_by_name(opened):
    image = opened(
        [[10, 11]],
        VOILUTSequence=[table_item([60, 70], first=10, bits=8, name="NORMAL")],
        WindowCenter=[11, 500],
        WindowWidth=[1, 10],
        WindowCenterWidthExplanation=["NORMAL", "HARD"],
    )
    assert [each.name for each in image.transforms] == ["NORMAL", "NORMAL (window)", "HARD"]
    assert [row(image, Adjustment(preset)) for preset in range(3)] == [[60, 70], [0, 255], [0, 0]]


def test_dragging_bends_a_table_without_a_jump(opened):
    curve = table_item(np.linspace(0, 1, 2000) ** 2 * 4095, first=1000)
    image = opened(np.arange(4096)[None], VOILUTSequence=[curve])
    start = display_values(image)
    nudged = display_values(image, Adjustment().dragged(0.001, 0.001))
    darker = display_values(image, Adjustment().dragged(0, 0.2))
    assert 0 < np.abs(nudged - start).max() < 0.005
    assert (darker <= start).all() and (start - darker).max() > 0.2


def test_darker_is_darker_for_monochrome1_too(opened):
    image = opened([[1000]], PhotometricInterpretation="MONOCHROME1", **WINDOW)
    assert row(image, Adjustment().dragged(0, 0.2)) < row(image)


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian])
def test_an_unsigned_descriptor_can_mean_a_negative_first_value(opened, syntax):
    table = table_item([0, 100, 200], first=65536 - 2, bits=8)
    image = opened(np.int16([[-3, -2, -1, 0, 9]]), syntax=syntax, VOILUTSequence=[table])
    assert row(image) == [0, 0, 100, 200, 200]


def test_a_first_value_above_32767_stays_positive_for_unsigned_pixels(opened):
    table = table_item([0, 100, 200], first=40000, bits=8)
    assert row(opened([[5, 40001]], bits=16, VOILUTSequence=[table])) == [0, 100]


@pytest.mark.parametrize("packed", [False, True])
def test_a_long_8_bit_table_does_not_wrap(opened, packed):
    table = table_item(np.arange(1024) // 4, bits=8, packed=packed)
    assert row(opened([[4, 260, 1023]], VOILUTSequence=[table])) == [1, 65, 255]


def test_a_table_of_65536_entries(opened):
    table = table_item(np.arange(65536), bits=16)
    assert row(opened([[0, 25700, 65535]], bits=16, VOILUTSequence=[table])) == [0, 100, 255]


@pytest.mark.parametrize("tables", [[], [item()]])
def test_an_empty_table_sequence_and_function_leave_the_linear_window(opened, tables):
    image = opened([[800, 1000, 1199]], VOILUTSequence=tables, VOILUTFunction="", **WINDOW)
    assert row(image) == [0, 128, 255]


@pytest.mark.parametrize("header", [{}, {"WindowCenter": 0, "WindowWidth": 0}])
def test_with_no_window_a_hot_pixel_and_a_label_do_not_wash_the_picture_out(opened, header):
    tissue = breast() > 0
    pixels = tissue * (1000 + texture(400, 300, bits=10))
    pixels[0, -1], pixels[10:40, -60:-10] = 65535, 60000
    shown = display_bytes(opened(pixels, bits=16, **header))
    assert np.ptp(shown[tissue]) > 170
    assert shown[tissue].max() < 255 and shown[-1, -1] == 0


@pytest.mark.parametrize("shape", [{}, {"PresentationLUTShape": "INVERSE"}])
def test_monochrome1_is_inverted_once_after_the_window(opened, shape):
    image = opened([[800, 900, 1000]], PhotometricInterpretation="MONOCHROME1", **WINDOW, **shape)
    assert row(image) == [255, 191, 127]


def test_rescale_comes_before_the_window(opened):
    image = opened([[900, 1000, 1100]], RescaleSlope=2, RescaleIntercept=-1000, **WINDOW)
    assert row(image) == [0, 128, 255]


@pytest.mark.parametrize("adjustment", [Adjustment(inverted=True), Adjustment(shift=-5)])
def test_padding_stays_black(tmp_path, adjustment):
    dataset = dicom([[0, 30, 31]], **WINDOW)
    dataset.add_new("PixelPaddingValue", "US", 30)
    dataset.add_new("PixelPaddingRangeLimit", "US", 0)
    assert row(load(save(tmp_path / "a.dcm", dataset)), adjustment) == [0, 0, 255]


def test_what_a_shutter_hides_is_black(opened):
    image = opened(
        np.full((9, 12), 4000),
        ShutterShape=["RECTANGULAR", "CIRCULAR"],
        ShutterLeftVerticalEdge=3,
        ShutterRightVerticalEdge=12,
        ShutterUpperHorizontalEdge=1,
        ShutterLowerHorizontalEdge=9,
        CenterOfCircularShutter=[5, 4],
        RadiusOfCircularShutter=3,
        **WINDOW,
    )
    assert np.flatnonzero(display_bytes(image)[4]).tolist() == [2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("header", "spacing", "basis"),
    [
        (
            {"ImagerPixelSpacing": [0.1, 0.2], "EstimatedRadiographicMagnificationFactor": 2},
            (0.05, 0.1),
            "magnification factor 2",
        ),
        ({"ImagerPixelSpacing": [0.1, 0.1]}, (0.1, 0.1), "not corrected"),
        (
            {"ImagerPixelSpacing": [0.1, 0.1], "PixelSpacing": [0.09] * 2},
            (0.09, 0.09),
            "calibrated",
        ),
        ({"NominalScannedPixelSpacing": [0.05, 0.05]}, (0.05, 0.05), "scanner"),
    ],
)
def test_spacing_names_its_basis(opened, header, spacing, basis):
    image = opened([[1]], **header)
    assert image.spacing_mm == pytest.approx(spacing)
    assert basis in image.spacing_basis


@pytest.mark.parametrize("header", [{}, {"PixelSpacing": [0, 0]}, {"ImagerPixelSpacing": None}])
def test_no_spacing_is_invented(opened, header):
    assert opened([[1]], **header).spacing_mm is None


def test_tomosynthesis_frames_have_their_own_windows(tmp_path):
    groups = [
        item(FrameVOILUTSequence=[item(WindowCenter=center, WindowWidth=100)])
        for center in (100, 3000)
    ]
    shared = item(PixelMeasuresSequence=[item(PixelSpacing=[0.09, 0.09])])
    path = write_dicom(
        tmp_path / "a.dcm",
        [[[100, 0]], [[3000, 4000]]],
        PerFrameFunctionalGroupsSequence=groups,
        SharedFunctionalGroupsSequence=[shared],
    )
    frames = [load(ImageSource(path, frame)) for frame in (0, 1)]
    assert [row(frame) for frame in frames] == [[129, 0], [129, 255]]
    assert frames[1].spacing_mm == (0.09, 0.09)
    assert "tomosynthesis" in frames[0].unsuitable


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        ({"PresentationIntentType": "FOR PROCESSING"}, "For Processing"),
        ({"Modality": "CT"}, "modality"),
        ({"Modality": "CR", "BodyPartExamined": "CHEST"}, "body part"),
        ({"ImageType": ["DERIVED", "PRIMARY", "STEREO_SCOUT"]}, "biopsy"),
    ],
)
def test_what_is_not_a_mammogram_for_presentation_says_why(opened, header, reason):
    assert opened([[1]]).unsuitable is None
    assert reason in opened([[1]], **header).unsuitable


def test_a_description_restores_the_same_picture_and_names_nobody(opened):
    image = opened(
        texture(),
        PatientName="Doe^Jane",
        PatientID="DOE123",
        ViewPosition="DOE",
        ModalityLUTSequence=[table_item(np.arange(4096) // 2, bits=16)],
        VOILUTSequence=[
            table_item(np.arange(2048), bits=11, name=name) for name in ("Doe", "SOFT")
        ],
        PhotometricInterpretation="MONOCHROME1",
        ImagerPixelSpacing=[0.1, 0.1],
        PatientOrientation="A\\R",
    )
    text = json.dumps(image.describe())
    restored = Mammogram.restore(image.pixels, json.loads(text))
    assert "doe" not in text.lower()
    assert [each.name for each in restored.transforms] == ["Preset 1", "SOFT"]
    assert restored.describe() == image.describe()
    assert np.array_equal(display_bytes(restored), display_bytes(image))


@pytest.mark.parametrize(
    "damage", [{"transforms": []}, {"spacing_mm": [0, 1]}, {"orientation": ["A", ""]}]
)
def test_a_damaged_description_is_refused(damage):
    image = Mammogram.from_display(texture())
    with pytest.raises(UserError, match="damaged"):
        Mammogram.restore(image.pixels, image.describe() | damage)
