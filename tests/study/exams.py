"""Small studies of four-view exams, with priors and stacks if wanted."""

from dataclasses import replace

import numpy as np

from mammoreader.imaging.image_kinds import ImageKind
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.study.creation import write_study
from mammoreader.study.drafts import CaseContent, DraftCase, DraftImage, Stack
from mammoreader.study.protocol_file import make_protocol
from tests.study.building import QUICK
from tests.workflows.study_inputs import picture

VIEWS = (("R", "CC"), ("L", "CC"), ("R", "MLO"), ("L", "MLO"))
"""In the order of their slots. The priors follow, and then the stacks."""
FRAMES = 6


def view(index, side, name):
    pixels = picture(index % 4)
    shown = Mammogram.from_display(pixels if side == "L" else pixels[:, ::-1].copy())
    facts = {"spacing_mm": (0.5, 0.5), "transforms": shown.transforms * 2}
    return replace(shown, laterality=side, view=name, **facts)


def stack_of(mammogram, modality):
    def frame(index):
        return np.roll(mammogram.pixels, index - FRAMES // 2, axis=0)

    middle = replace(mammogram, kinds=(ImageKind.TOMOSYNTHESIS,))
    return DraftImage(middle, modality=modality, stack=Stack(tuple(range(FRAMES)), frame))


def exam_study(path, cases=2, views=VIEWS, prior=False, aids=(), clinical=None, **settings):
    """Its last modality has stacks of the CC views if its first has no tomosynthesis."""
    reading = {**QUICK, **settings.pop("reading", {})}
    defaults = {"template": "diagnostic", "seed": 1, "readers": ["ana", "ben"]}
    protocol = make_protocol({**defaults, **settings, "reading": reading})
    current = [view(index, *each) for index, each in enumerate(views)]
    images = [DraftImage(each) for each in current]
    images += [DraftImage(each, prior=1, prior_days=730) for each in current if prior]
    if not protocol.modalities[0].tomosynthesis:
        images += [stack_of(each, protocol.modalities[-1].name) for each in current[:2]]
    content = CaseContent(images, aids=aids)
    drafts = [
        DraftCase(str(index), lambda: content, index % 2, clinical=clinical or {})
        for index in range(cases)
    ]
    return write_study(path, protocol, drafts, {})
