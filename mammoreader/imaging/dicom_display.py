"""What a DICOM header says about showing its pixels (PS3.3 C.11, C.7.6.11 and C.9)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom.dataset import Dataset

from mammoreader.imaging.dicom_facts import frame_macro, numbers, several, text
from mammoreader.imaging.mammogram import Polygon, Unreadable
from mammoreader.imaging.transforms import WINDOW_FUNCTIONS, LookUpTable, Transform, Window

OVERLAY_GROUPS = range(0x6000, 0x6020, 2)
_CIRCLE_CORNERS = 360


def rescale(header: Dataset, frame: int) -> tuple[float, float]:
    macro = frame_macro(header, frame, "PixelValueTransformationSequence")
    slope = next(iter(numbers(macro, "RescaleSlope")), 1.0)
    return slope or 1.0, next(iter(numbers(macro, "RescaleIntercept")), 0.0)


def modality_table(header: Dataset, signed: bool) -> LookUpTable | None:
    items = _table_items(header, "ModalityLUTSequence")
    return _table(items[0], "Modality", signed) if items else None


def transforms(header: Dataset, frame: int, signed_input: bool) -> tuple[Transform, ...]:
    """The file's tables, then its windows, each under a name of its own."""
    macro = frame_macro(header, frame, "FrameVOILUTSequence")
    names: set[str] = set()

    def unique(explanation: str, kind: str, number: int) -> str:
        choices = (explanation, f"{explanation} ({kind})") if explanation else ()
        name = next((each for each in choices if each not in names), f"{kind.title()} {number}")
        names.add(name)
        return name

    found: list[Transform] = []
    for number, item in enumerate(_table_items(macro, "VOILUTSequence"), start=1):
        name = unique(text(item, "LUTExplanation"), "table", number)
        found.append(_table(item, name, signed_input))
    named = text(macro, "VOILUTFunction").upper()
    function = next((each for each in WINDOW_FUNCTIONS if each == named), WINDOW_FUNCTIONS[0])
    explanations = dict(enumerate(several(macro, "WindowCenterWidthExplanation"), start=1))
    windows = zip(numbers(macro, "WindowCenter"), numbers(macro, "WindowWidth"), strict=False)
    for number, (center, width) in enumerate(windows, start=1):
        if width > 0:
            name = unique(str(explanations.get(number, "")).strip(), "window", number)
            found.append(Window(name, center, width, function))
    return tuple(found)


def is_inverted(header: Dataset) -> bool:
    """INVERSE restates MONOCHROME1 (C.8.11.3.1.2), so the two together invert once."""
    monochrome1 = text(header, "PhotometricInterpretation") == "MONOCHROME1"
    return monochrome1 or text(header, "PresentationLUTShape") == "INVERSE"


def padding(header: Dataset, signed: bool) -> tuple[int, int] | None:
    values = several(header, "PixelPaddingValue")[:1]
    if not values:
        return None
    values += several(header, "PixelPaddingRangeLimit")[:1]
    words = [int.from_bytes(each, "little") if isinstance(each, bytes) else each for each in values]
    ends = [_as_signed(word) if signed else word & 0xFFFF for word in words]
    return min(ends), max(ends)


def shutters(header: Dataset, shape: tuple[int, int]) -> tuple[Polygon, ...]:
    """The display shutters that hide something. DICOM counts rows and columns from 1."""
    shapes = several(header, "ShutterShape")
    polygons = []
    edges = ("LeftVertical", "RightVertical", "UpperHorizontal", "LowerHorizontal")
    box = [value - 1 for edge in edges for value in numbers(header, f"Shutter{edge}Edge")]
    if "RECTANGULAR" in shapes and len(box) == 4:
        left, right, top, bottom = box
        hides = left > 0 or top > 0 or right < shape[1] - 1 or bottom < shape[0] - 1
        if hides and left < right and top < bottom:
            polygons.append(((left, top), (right, top), (right, bottom), (left, bottom)))
    circle = numbers(header, "CenterOfCircularShutter") + numbers(header, "RadiusOfCircularShutter")
    curved: list[Polygon] = []
    if "CIRCULAR" in shapes and len(circle) == 3 and circle[2] > 0:
        row, column, radius = circle
        angles = [math.tau * step / _CIRCLE_CORNERS for step in range(_CIRCLE_CORNERS)]
        curved.append(
            tuple(
                (column - 1 + radius * math.cos(angle), row - 1 + radius * math.sin(angle))
                for angle in angles
            )
        )
    corners = [value - 1 for value in numbers(header, "VerticesOfThePolygonalShutter")]
    if "POLYGONAL" in shapes and len(corners) >= 6:
        curved.append(tuple(zip(corners[1::2], corners[::2], strict=False)))
    return (*polygons, *curved)


def overlay_planes(header: Dataset, shape: tuple[int, int]) -> NDArray[np.bool_] | None:
    """The file's single-frame overlay planes as one mask. They may hold text about the patient."""
    mask = None
    for group in OVERLAY_GROUPS:
        needed = [header.get((group, element)) for element in (0x0010, 0x0011, 0x0050, 0x3000)]
        if any(element is None or element.is_empty for element in needed):
            continue
        rows, columns, (top, left), data = (element.value for element in needed)
        bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")[: rows * columns]
        y, x = np.divmod(np.flatnonzero(bits), columns)
        y, x = y + top - 1, x + left - 1
        inside = (y >= 0) & (y < shape[0]) & (x >= 0) & (x < shape[1])
        mask = np.zeros(shape, bool) if mask is None else mask
        mask[y[inside], x[inside]] = True
    return mask


def _table_items(dataset: Dataset, keyword: str) -> list[Dataset]:
    items = dataset.get(keyword) or []
    return [item for item in items if item.get("LUTDescriptor") and several(item, "LUTData")]


def _table(item: Dataset, name: str, signed_input: bool) -> LookUpTable:
    """Writers mix up US and SS in the descriptor, so its sign follows the input (C.11.1.1)."""
    count, first, bits = _words(item, "LUTDescriptor").tolist()
    count = count or 65536
    if signed_input or item["LUTDescriptor"].VR == "SS":
        first = _as_signed(first)
    entries = _words(item, "LUTData")
    if len(entries) < count and bits <= 8:
        entries = entries.astype("<u2").view(np.uint8)  # Two 8-bit entries share each word.
    if len(entries) < count:
        raise Unreadable(f"a look-up table declares {count} entries but holds {len(entries)}")
    entries = entries[:count]
    bits = max(min(bits, 16), int(entries.max()).bit_length(), 1)
    return LookUpTable(name, first, bits, tuple(entries.tolist()))


def _words(item: Dataset, keyword: str) -> NDArray[Any]:
    values = several(item, keyword)
    if isinstance(values[0], bytes):
        return np.frombuffer(values[0], ">u2" if item.original_encoding[1] is False else "<u2")
    return np.array(values).astype(np.uint16)


def _as_signed(word: int) -> int:
    return (word + 0x8000) % 0x10000 - 0x8000
