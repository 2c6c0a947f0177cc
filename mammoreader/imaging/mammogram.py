"""The one picture type."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoreader.errors import UserError
from mammoreader.imaging.image_kinds import ImageKind, Kinds, view_label
from mammoreader.imaging.transforms import (
    LookUpTable,
    Transform,
    Values,
    Window,
    describe_transform,
    impersonal_name,
    restore_table,
    restore_transform,
)

Pixels = NDArray[Any]
"""Rows by columns of uint8, uint16 or int16."""

Polygon = tuple[tuple[float, float], ...]

PIXEL_TYPES = (np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.int16))
MAX_PIXELS = 150_000_000
MAX_SIDE = 32_000  # OpenCV's resampling stops at 32,767.

OTHER_MODALITY = "its modality is not mammography"
OTHER_BODY_PART = "it shows a body part other than the breast"


class Unreadable(Exception):
    """Why a file cannot be shown, as a clause that follows the file's name."""


def check_size(rows: int, columns: int) -> None:
    if rows < 1 or columns < 1:
        raise Unreadable("its header gives it no rows or no columns")
    if rows * columns > MAX_PIXELS or max(rows, columns) > MAX_SIDE:
        raise Unreadable(
            f"it claims {columns} x {rows} pixels, above the limit of "
            f"{MAX_PIXELS // 10**6} megapixels a frame and {MAX_SIDE:,} pixels a side"
        )


def is_plausible_spacing(spacing_mm: Sequence[float]) -> bool:
    return all(1e-4 <= each <= 1e3 for each in spacing_mm)


@dataclass(frozen=True, eq=False)
class Mammogram:
    """Stored pixels at full depth and how to show them. It holds no patient details."""

    pixels: Pixels
    transforms: tuple[Transform, ...]
    """Alternatives, of which exactly one is applied. The first is the default."""
    rescale: tuple[float, float] = (1.0, 0.0)
    """Slope and intercept from stored values to the transforms' input."""
    modality_table: LookUpTable | None = None
    """Replaces `rescale`."""
    inverted: bool = False
    """Whether high values are dark (MONOCHROME1)."""
    padding: tuple[int, int] | None = None
    """The lowest and highest stored values that are not part of the image."""
    shutters: tuple[Polygon, ...] = ()
    """Only what lies inside all of these (x, y) polygons is shown."""
    spacing_mm: tuple[float, float] | None = None
    """Between rows, then between columns."""
    spacing_basis: str | None = None
    laterality: str | None = None
    view: str | None = None
    orientation: tuple[str, str] | None = None
    """Patient Orientation: the directions along a row and down a column."""
    lossy: bool = False
    unsuitable: str | None = None
    """Why this is not a routine 2D view of a whole breast; None if nothing says so."""
    kinds: Kinds = ()
    burned_in_text: bool = False
    """Whether the file declared text in its pixels."""

    def __post_init__(self) -> None:
        if self.pixels.ndim != 2 or self.pixels.dtype not in PIXEL_TYPES or not self.pixels.size:
            raise ValueError("pixels must be a 2D array of uint8, uint16 or int16")
        if not self.transforms:
            raise ValueError("a mammogram needs at least one display transform")
        if self.spacing_mm and not is_plausible_spacing(self.spacing_mm):
            raise ValueError("the spacing is out of range")
        if self.orientation and not all(self.orientation):
            raise ValueError("an orientation needs two directions")
        pixels = np.ascontiguousarray(self.pixels).view()
        pixels.flags.writeable = False
        object.__setattr__(self, "pixels", pixels)

    @classmethod
    def from_display(cls, pixels: Pixels) -> "Mammogram":
        """A picture that is already fit to show over the whole range of its type."""
        limits = np.iinfo(pixels.dtype)
        return cls(pixels, (Window.between("Full range", limits.min, limits.max),))

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def view_label(self) -> str:
        return view_label(self.laterality, self.view, self.kinds)

    def modality_values(self, stored: Values) -> Values:
        """Stored values in the units that the transforms take."""
        if self.modality_table:
            return self.modality_table.look_up(stored)
        slope, intercept = self.rescale
        return stored * slope + intercept

    def describe(self) -> dict[str, Any]:
        """Everything but the pixels, ready for JSON. Study files store this: keep its keys."""
        described = {field.name: getattr(self, field.name) for field in fields(self)}
        del described["pixels"]
        described["transforms"] = [
            describe_transform(transform) | {"name": impersonal_name(transform, number)}
            for number, transform in enumerate(self.transforms, start=1)
        ]
        if self.modality_table:
            described["modality_table"] = describe_transform(self.modality_table)
        return described

    @classmethod
    def restore(cls, pixels: Pixels, described: dict[str, Any]) -> "Mammogram":
        """The inverse of `describe`."""
        try:
            table = described["modality_table"]
            return cls(
                pixels,
                transforms=tuple(map(restore_transform, described["transforms"])),
                rescale=_pair(float, described["rescale"]),
                modality_table=restore_table(table) if table else None,
                inverted=bool(described["inverted"]),
                padding=_pair(int, described["padding"]),
                shutters=tuple(
                    tuple(_pair(float, point) for point in polygon)
                    for polygon in described["shutters"]
                ),
                spacing_mm=_pair(float, described["spacing_mm"]),
                spacing_basis=described["spacing_basis"],
                laterality=described["laterality"],
                view=described["view"],
                orientation=_pair(str, described["orientation"]),
                lossy=bool(described["lossy"]),
                unsuitable=described["unsuitable"],
                # Format 1 has neither of these.
                kinds=tuple(map(ImageKind, described.get("kinds", ()))),
                burned_in_text=bool(described.get("burned_in_text")),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise UserError(f"A stored image's description is damaged ({error}).") from error


def _pair(kind: type, values: Any) -> Any:
    if values is None:
        return None
    first, second = values
    return kind(first), kind(second)
