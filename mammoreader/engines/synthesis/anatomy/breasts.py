"""Training images with the layout that was measured on each."""

from dataclasses import dataclass

import numpy as np

from mammoreader.engines.fingerprints import Image
from mammoreader.engines.synthesis.anatomy.layout import Layout
from mammoreader.engines.synthesis.anatomy.lesions import Mass
from mammoreader.engines.synthesis.anatomy.measuring import measure_layout
from mammoreader.engines.synthesis.harmonised import Harmonised

USUAL_HEIGHT_MM = 200
"""Taken for the frame of an image whose spacing is not known."""
_LARGEST_MASS_MM = 25  # in radius. A wider outline is a region, not a mass.
_MASS_IN_OUTLINE = 0.85  # Outlines are drawn around a mass, not on its edge.


@dataclass(frozen=True)
class MeasuredBreast:
    harmonised: Harmonised
    top: int
    layout: Layout
    masses: tuple[Mass, ...]

    @property
    def image(self) -> Image:
        """From the first row of the breast down."""
        return self.harmonised.image[self.top :]


def measure_breast(harmonised: Harmonised) -> MeasuredBreast | None:
    image = harmonised.image
    top = int(np.argmax((image > 8).sum(1) > 8))
    spacing = harmonised.spacing_mm or USUAL_HEIGHT_MM / len(image)
    layout = measure_layout(image[top:], spacing, oblique=harmonised.view != "CC")
    malignant = harmonised.record.label == "malignant"
    masses = tuple(
        Mass(complex(*circle.centre) - 1j * top, _MASS_IN_OUTLINE * circle.radius, malignant)
        for circle in harmonised.lesions
        if 2 < circle.radius * spacing < _LARGEST_MASS_MM and circle.centre[1] > top
    )
    return MeasuredBreast(harmonised, top, layout, masses) if layout else None
