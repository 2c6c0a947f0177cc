"""One case as a reader would get it, without building the study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from msgspec.structs import replace

from mammoreader.cases.arm_pools import Pool
from mammoreader.cases.case_content import case_content
from mammoreader.cases.clinical import clinical_of
from mammoreader.cases.diagnostic_cases import ExamCases
from mammoreader.imaging.display import display_values
from mammoreader.imaging.harmonise import framing, render
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.phantom import phantom
from mammoreader.study.drafts import DraftImage
from mammoreader.study.protocol import Protocol

_SIZE = 512


@dataclass(frozen=True)
class Preview:
    images: Sequence[DraftImage]
    has_phantoms: bool = False
    clinical: Mapping[str, str] = field(default_factory=dict)


def stand_in(protocol: Protocol) -> Preview:
    """Phantoms in place of images that are not known yet."""
    images = [DraftImage(_phantom(index), text) for index, text in enumerate(protocol.captions)]
    return Preview(images, has_phantoms=True)


def preview_arms(protocol: Protocol, real: Pool) -> Preview:
    if not real.images:
        return stand_in(protocol)
    options = protocol.harmonising()
    framed = framing(display_values(load(real.images[0].path)), options)
    pixels = render(framed, min(options.size or _SIZE, framed.largest_size), options)
    *phantoms, last = stand_in(protocol).images
    shown = DraftImage(Mammogram.from_display(pixels), last.caption)
    return Preview([*phantoms, shown], has_phantoms=bool(phantoms))


def preview_exam(found: ExamCases) -> Preview:
    # Running a model takes too long for a preview.
    first = replace(found.protocol.modalities[0], findings="none")
    case = next(case for case in found.cases if not case.warm_up)
    content = case_content(case, found.meanings, replace(found.protocol, modalities=(first,)))
    shown = [image for image in content.images if image.modality in (None, first.name)]
    return Preview(shown, clinical=clinical_of(case, found.protocol))


@cache
def _phantom(index: int) -> Mammogram:
    picture = phantom(np.random.default_rng(index + 1), _SIZE, "MLO")
    return Mammogram.from_display(np.asarray(np.rint(picture * 255), np.uint8))
