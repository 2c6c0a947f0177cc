"""What a DICOM header says about the breast, the view, the spacing and the purpose."""

import math
import re
from collections.abc import MutableSequence
from datetime import date
from functools import cache, lru_cache
from typing import Any

import numpy as np
from pydicom import uid
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.dataset import Dataset
from pydicom.tag import Tag

from mammoreader.imaging.mammogram import OTHER_BODY_PART, OTHER_MODALITY, is_plausible_spacing
from mammoreader.imaging.names import NameFacts, read_name

# PS3.16 CID 4014, in SNOMED CT and in the older SNOMED RT codes.
_VIEW_CODES = {
    "CC": ("399162004", "R-10242"),
    "MLO": ("399368009", "R-10226"),
    "ML": ("399260004", "R-10224"),
    "LM": ("399352003", "R-10228"),
    "LMO": ("399099002", "R-10230"),
    "FB": ("399196006", "R-10244"),
    "SIO": ("399188001", "R-102D0"),
    "ISO": ("441555000", "R-40AAA"),
    "XCC": ("399265009", "R-102CF"),
    "XCCL": ("399192008", "R-1024A", "Y-X1770"),
    "XCCM": ("399101009", "R-1024B", "Y-X1771"),
    "SPECIMEN": ("127457009", "G-8310"),
}
_VIEW_BY_CODE = {code: view for view, codes in _VIEW_CODES.items() for code in codes}
_OTHER_POSITIONS = {"AP", "PA", "LL", "RL", "FLATFIELD"}
_BREAST_MODALITIES = {"", "MG", "OT", "SC", "CR", "DX", "RG"}
SEGMENTATION_CLASSES = (uid.SegmentationStorage, uid.UID("1.2.840.10008.5.1.4.1.1.66.7"))
"""The second is the Label Map Segmentation, which pydicom does not name yet."""
_RAW_CLASSES = {
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.DigitalXRayImageStorageForProcessing,
    uid.BreastProjectionXRayImageStorageForProcessing,
}


_tag = cache(Tag)
# Their values need no other attribute to decode, and are mostly the same from file to file.
_PLAIN_VRS = {"AS", "CS", "DA", "DS", "IS", "TM", "UI", "US"}


def value_of(dataset: Dataset, keyword: str) -> Any:
    """As `Dataset.get`, which is slow to find that an attribute is absent, as most are, and to
    decode it. The value may be shared with other files, so it must not be changed."""
    tag = _tag(keyword)
    if (element := dataset.get_item(tag)) is None:
        return None
    if not isinstance(element, RawDataElement):
        return element.value
    if _is_plain(keyword) and element.VR in (None, *_PLAIN_VRS):
        return _decoded(element._replace(tag=tag, value_tell=0))
    return dataset[tag].value


@cache
def _is_plain(keyword: str) -> bool:
    return dictionary_VR(keyword) in _PLAIN_VRS


@lru_cache(maxsize=1024)
def _decoded(element: RawDataElement) -> Any:
    return convert_raw_data_element(element).value


def text(dataset: Dataset, keyword: str) -> str:
    return str(value_of(dataset, keyword) or "").strip()


def day(dataset: Dataset, keyword: str) -> str | None:
    """As YYYY-MM-DD."""
    try:
        return date.fromisoformat(text(dataset, keyword).replace(".", "")).isoformat()
    except ValueError:
        return None


def age(header: Dataset) -> int | None:
    """In years at the exam."""
    if stated := re.fullmatch(r"0*([1-9]\d*)Y?", text(header, "PatientAge")):
        return int(stated[1])
    born, seen = day(header, "PatientBirthDate"), day(header, "StudyDate")
    return int(seen[:4]) - int(born[:4]) - (seen[5:] < born[5:]) if born and seen else None


def several(dataset: Dataset, keyword: str) -> list[Any]:
    """An attribute's values as a list, however many it has; empty if they cannot be parsed."""
    try:
        value = value_of(dataset, keyword)
    except ValueError:
        return []
    if isinstance(value, MutableSequence):
        return list(value)
    return [] if value is None or value == "" else [value]


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    try:
        values = [float(value) for value in several(dataset, keyword)]
    except (TypeError, ValueError):
        return []
    return values if all(map(math.isfinite, values)) else []


def frame_macro(header: Dataset, frame: int, keyword: str) -> Dataset:
    """A functional group of this frame, else the shared one, else the header (C.7.6.16)."""
    every = value_of(header, "PerFrameFunctionalGroupsSequence") or []
    own = [every[frame]] if frame < len(every) else []
    for groups in (*own, *(value_of(header, "SharedFunctionalGroupsSequence") or [])):
        if items := value_of(groups, keyword):
            macro: Dataset = items[0]
            return macro
    return header


def side_and_view(header: Dataset, file_stem: str) -> tuple[str | None, str | None]:
    """From the attributes made for them, else from descriptions, else from the file's name."""
    sides = [
        text(header, "ImageLaterality"),
        text(frame_macro(header, 0, "FrameAnatomySequence"), "FrameLaterality"),
        text(header, "Laterality"),
    ]
    side = next((each.upper() for each in sides if each.upper() in ("L", "R")), None)
    codes = [text(item, "CodeValue") for item in value_of(header, "ViewCodeSequence") or []]
    views = [*map(_VIEW_BY_CODE.get, codes), text(header, "ViewPosition").upper()]
    view = next((each for each in views if each in _VIEW_CODES or each in _OTHER_POSITIONS), None)
    if side and view:
        return side, view
    names = [text(header, key) for key in ("ViewPosition", "SeriesDescription", "ProtocolName")]
    facts = [*map(read_name, names), cbis_facts(header), read_name(file_stem)]
    side = side or next((each.laterality for each in facts if each.laterality), None)
    # CBIS-DDSM writes the view where the orientation belongs.
    facts.append(read_name(text(header, "PatientOrientation")))
    return side, view or next((each.view for each in facts if each.view), None)


def cbis_facts(header: Dataset) -> NameFacts:
    """CBIS-DDSM gives each image a Patient ID of its own, made of patient, side and view."""
    facts = read_name(text(header, "PatientID"))
    return facts if facts.patient else NameFacts()


def orientation(header: Dataset, frame: int) -> tuple[str, str] | None:
    letters = [str(each).strip().upper() for each in several(header, "PatientOrientation")]
    if len(letters) == 2 and all(re.fullmatch("[APLRHF]{1,3}", each) for each in letters):
        return letters[0], letters[1]
    plane = frame_macro(header, frame, "PlaneOrientationSequence")
    cosines = numbers(plane, "ImageOrientationPatient")
    if len(cosines) != 6:
        return None
    along, down = _direction(cosines[:3]), _direction(cosines[3:])
    return (along, down) if along and down else None


def spacing(header: Dataset, frame: int) -> tuple[tuple[float, float] | None, str | None]:
    """Millimetres between rows and between columns, and the basis of that figure."""
    pixel = _spacing(frame_macro(header, frame, "PixelMeasuresSequence"), "PixelSpacing")
    properties = frame_macro(header, frame, "FramePixelDataPropertiesSequence")
    imager = _spacing(properties, "ImagerPixelSpacing")
    factor = magnification(header, frame)
    # The IHE Mammography Image profile measures by the factor, even where Pixel Spacing is given.
    by_factor = text(header, "Modality") == "MG" or pixel in (None, imager)
    if imager and 0.1 < factor < 100 and by_factor:
        basis = f"detector spacing divided by the magnification factor {factor:.4g}"
        return (imager[0] / factor, imager[1] / factor), basis
    if pixel and pixel != imager:
        calibrated = imager or text(header, "PixelSpacingCalibrationType")
        return pixel, "calibrated pixel spacing" if calibrated else "pixel spacing"
    if imager:
        return imager, "detector spacing, not corrected for magnification"
    if scanned := _spacing(header, "NominalScannedPixelSpacing"):
        return scanned, "film scanner spacing, not corrected for magnification"
    return None, None


def frame_position(header: Dataset, frame: int) -> list[float]:
    """Where the frame's first pixel lies in the patient; empty if that is not said."""
    place = numbers(frame_macro(header, frame, "PlanePositionSequence"), "ImagePositionPatient")
    return place if len(place) == 3 else []


def depth(header: Dataset) -> float | None:
    """Where a slice lies along its normal, in millimetres."""
    place = numbers(header, "ImagePositionPatient")
    cosines = numbers(header, "ImageOrientationPatient") if len(place) == 3 else []
    if len(cosines) == 6:
        return float(np.dot(np.cross(cosines[:3], cosines[3:]), place))
    return next(iter(numbers(header, "SliceLocation")), None)


def frame_spacing(header: Dataset, frames: int) -> float | None:
    """Millimetres between frames. Slice Thickness is no guide: some give the whole breast's."""
    if frames == 1:
        return None
    first, last = frame_position(header, 0), frame_position(header, frames - 1)
    measured = [math.dist(first, last) / (frames - 1)] if first and last else []
    stated = numbers(frame_macro(header, 0, "PixelMeasuresSequence"), "SpacingBetweenSlices")
    return next((each for each in (*measured, *stated) if is_plausible_spacing([each])), None)


def referenced_images(header: Dataset) -> tuple[str, ...]:
    """The instance UIDs that a derived object names as its sources (C.12.2)."""
    items = [*(value_of(header, "SourceImageSequence") or [])]
    for series in value_of(header, "ReferencedSeriesSequence") or []:
        items += value_of(series, "ReferencedInstanceSequence") or []
    for frame in range(len(value_of(header, "PerFrameFunctionalGroupsSequence") or [None])):
        derivation = frame_macro(header, frame, "DerivationImageSequence")
        items += value_of(derivation, "SourceImageSequence") or []
    uids = (text(item, "ReferencedSOPInstanceUID") for item in items)
    return tuple(dict.fromkeys(filter(None, uids)))


def is_for_processing(header: Dataset) -> bool:
    intent = text(header, "PresentationIntentType").upper()
    return intent == "FOR PROCESSING" or value_of(header, "SOPClassUID") in _RAW_CLASSES


def has_private_frames(header: Dataset) -> bool:
    """As Hologic stores tomosynthesis in a Secondary Capture."""
    return bool(header.group_dataset(0x7E01))


def has_burned_in_text(header: Dataset) -> bool:
    return text(header, "BurnedInAnnotation").upper() == "YES"


def magnification(header: Dataset, frame: int) -> float:
    """0 if unknown. A projection has it in a functional group (C.8.31.3)."""
    keyword = "EstimatedRadiographicMagnificationFactor"
    geometry = frame_macro(header, frame, "XRayGeometrySequence")
    return next(iter(numbers(geometry, keyword) or numbers(header, keyword)), 0.0)


def why_no_mammogram(header: Dataset, view: str | None) -> str | None:
    modality, part = text(header, "Modality").upper(), text(header, "BodyPartExamined").upper()
    if modality not in _BREAST_MODALITIES:
        return OTHER_MODALITY
    if modality != "MG" and part not in ("", "BREAST"):
        return OTHER_BODY_PART
    if modality in ("CR", "DX", "RG") and not part and view not in _VIEW_CODES:
        return "it is a radiograph that names neither the breast nor a mammographic view"
    return None


def _spacing(dataset: Dataset, keyword: str) -> tuple[float, float] | None:
    values = numbers(dataset, keyword)
    usable = len(values) in (1, 2) and is_plausible_spacing(values)
    return (values[0], values[-1]) if usable else None


def _direction(cosines: list[float]) -> str:
    axes = sorted(zip(cosines, ("RL", "AP", "FH"), strict=True), key=lambda axis: -abs(axis[0]))
    return "".join(letters[cosine > 0] for cosine, letters in axes if abs(cosine) > 0.2)
