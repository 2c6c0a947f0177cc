"""Windows and look-up tables, as DICOM PS3.3 C.11 defines them."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
WindowFunction = Literal["LINEAR", "LINEAR_EXACT", "SIGMOID"]
WINDOW_FUNCTIONS: tuple[WindowFunction, ...] = ("LINEAR", "LINEAR_EXACT", "SIGMOID")
_PRESET_WORDS = {
    *("normal", "standard", "default", "current", "custom", "automatic", "full", "range"),
    *("hard", "harder", "soft", "softer", "smooth", "contrast", "low", "medium", "high"),
    *("linear", "sigmoid", "lut", "window", "table", "preset", *map(str, range(20))),
}


@dataclass(frozen=True)
class Window:
    name: str
    center: float
    width: float
    function: WindowFunction = "LINEAR"

    def __post_init__(self) -> None:
        if self.function not in WINDOW_FUNCTIONS:
            raise ValueError(f"unknown window function {self.function}")
        if not (math.isfinite(self.center) and math.isfinite(self.width) and self.width > 0):
            raise ValueError("a window needs a finite centre and a positive width")

    @classmethod
    def between(cls, name: str, low: float, high: float) -> "Window":
        """The straight line from black at `low` to white at `high`."""
        return cls(name, (low + high) / 2, (high - low) or 1.0, "LINEAR_EXACT")

    def brightness(self, values: Values) -> Values:
        """Values in 0..1, by C.11.2.1.2 (LINEAR) and C.11.2.1.3 (the others)."""
        if self.function == "SIGMOID":
            # The standard's logistic function, written so that it cannot overflow.
            return 0.5 + 0.5 * np.tanh(2 * (values - self.center) / self.width)
        if self.function == "LINEAR_EXACT":
            return np.clip((values - self.center) / self.width + 0.5, 0, 1)
        if self.width <= 1:
            return (values > self.center - 0.5).astype(np.float64)
        return np.clip((values - (self.center - 0.5)) / (self.width - 1) + 0.5, 0, 1)


@dataclass(frozen=True, repr=False)
class LookUpTable:
    """A look-up table whose first entry belongs to the input value `first`."""

    name: str
    first: int
    bits: int
    entries: tuple[int, ...]

    def __post_init__(self) -> None:
        if not (0 < len(self.entries) <= 65536 and 0 < self.bits <= 16):
            raise ValueError("a table has 1 to 65,536 entries of 1 to 16 bits")

    def __repr__(self) -> str:
        return f"Table({self.name!r}, {len(self.entries)} entries from {self.first})"

    def look_up(self, values: Values) -> Values:
        """The entries, held constant beyond both ends and interpolated between whole inputs."""
        inputs = np.arange(self.first, self.first + len(self.entries), dtype=np.float64)
        return np.asarray(np.interp(values, inputs, self._array))

    def brightness(self, values: Values) -> Values:
        return self.look_up(values) / ((1 << self.bits) - 1)

    @property
    def center(self) -> float:
        """The input at which the curve has made half of its rise."""
        return self._input_at(0.5)

    @property
    def width(self) -> float:
        """The width of a straight window as steep as the middle half of the curve."""
        return max(2 * (self._input_at(0.75) - self._input_at(0.25)), 1.0)

    @cached_property
    def _array(self) -> Values:
        return np.array(self.entries, dtype=np.float64)

    def _input_at(self, share: float) -> float:
        rise = np.abs(np.diff(self._array, prepend=self._array[0])).cumsum()
        return float(self.first + np.searchsorted(rise, share * rise[-1]))


Transform = Window | LookUpTable


def impersonal_name(transform: Transform, number: int) -> str:
    """A name from a file is free text, so it is kept only if made of the trade's own words."""
    words = set(re.findall(r"\w+", transform.name.lower()))
    plain = len(transform.name) <= 32 and words <= _PRESET_WORDS
    return transform.name if plain else f"Preset {number}"


def describe_transform(transform: Transform) -> dict[str, Any]:
    if isinstance(transform, Window):
        return {
            "kind": "window",
            "name": transform.name,
            "center": transform.center,
            "width": transform.width,
            "function": transform.function,
        }
    return {
        "kind": "table",
        "name": transform.name,
        "first": transform.first,
        "bits": transform.bits,
        "entries": list(transform.entries),
    }


def restore_transform(described: dict[str, Any]) -> Transform:
    if described["kind"] == "table":
        return restore_table(described)
    center, width = float(described["center"]), float(described["width"])
    return Window(str(described["name"]), center, width, described["function"])


def restore_table(described: dict[str, Any]) -> LookUpTable:
    entries = tuple(map(int, described["entries"]))
    return LookUpTable(
        str(described["name"]), int(described["first"]), int(described["bits"]), entries
    )
