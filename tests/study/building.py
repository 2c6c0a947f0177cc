"""Small studies for tests, built straight from arrays."""

import numpy as np

from mammoreader.imaging.mammogram import Mammogram
from mammoreader.study.creation import write_study
from mammoreader.study.drafts import CaseContent, DraftCase, DraftImage
from mammoreader.study.protocol_file import make_protocol
from mammoreader.study.responses import Response
from mammoreader.study.sitting import Sitting

QUICK = {"blank_ms": 0, "ask_experience": False, "display_check": "off"}
LEVELS = ["Guessing", "Unsure", "Fairly sure", "Confident", "Certain"]


def tiny_study(
    path, cases=6, readers=("ana", "ben"), side=16, records=None, force=False, **settings
):
    """Case k (from 0) has truth k % 2, and k in its first two pixels."""
    reading = {**QUICK, **settings.pop("reading", {})}
    defaults = {"template": "real-or-synthetic", "seed": 1, "readers": list(readers)}
    protocol = make_protocol({**defaults, **settings, "reading": reading})

    def draft(index):
        pixels = np.random.default_rng(index).integers(0, 256, (side, side), np.uint8)
        pixels[0, :2] = divmod(index, 256)
        scores = {each.name: 0.5 for each in protocol.modalities if each.findings != "none"}
        content = CaseContent([DraftImage(Mammogram.from_display(pixels))], model_scores=scores)
        warm_up = index >= cases
        feedback = f"It was {index % 2}."
        return DraftCase(str(index), lambda: content, index % 2, warm_up=warm_up, feedback=feedback)

    drafts = [draft(index) for index in range(cases + protocol.reading.warm_up)]
    return write_study(path, protocol, drafts, records or {}, force)


def index_of(mammogram):
    return int(mammogram.pixels[0, 0]) * 256 + int(mammogram.pixels[0, 1])


def verdict(said="Real", confidence=3, **more):
    answers = {"verdict": said, "confidence": LEVELS[confidence - 1]}
    return Response(answers=answers, **more)


def every_case(sitting):
    """Each presentation as a reader is shown it, for a check of the file and not of the rules."""
    return [sitting._load(presentation) for presentation in sitting.schedule]


def read(study, reader, count=None, response=None):
    """Answer `count` cases, or all that are left."""
    with Sitting(study, reader) as sitting:
        done = 0
        while (presentation := sitting.pending()) and done != count:
            sitting.record(presentation, response or verdict())
            done += 1
