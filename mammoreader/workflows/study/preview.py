"""A first look at the cases a protocol would give, without building the study."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from mammoreader.cases.arm_sources import list_candidates
from mammoreader.cases.arms import arm_counts, harmonising_options
from mammoreader.cases.diagnostic_cases import draft_diagnostic_study
from mammoreader.errors import UserError
from mammoreader.imaging.breast import Picture
from mammoreader.imaging.display import display_values
from mammoreader.imaging.harmonise import framing, render
from mammoreader.imaging.loading import load
from mammoreader.imaging.mammogram import Mammogram
from mammoreader.imaging.phantom import phantom
from mammoreader.progress import Progress, silent
from mammoreader.study.protocol import Protocol

_SIZE = 512


@dataclass(frozen=True)
class Preview:
    """`found` says what the source holds. `cases` is their number, where the source decides it."""

    mammograms: list[Mammogram]
    captions: list[str]
    found: str
    cases: int | None = None
    has_phantoms: bool = False


def preview_study(protocol: Protocol, progress: Progress = silent) -> Preview:
    """One case as a reader would get it. Phantoms stand in for images that are not known yet."""
    if protocol.has_arms and protocol.cases.real:
        return _from_real_arm(protocol, progress)
    if not protocol.has_arms and protocol.cases.source:
        return _from_case_source(protocol, progress)
    return stand_in(protocol)


def stand_in(protocol: Protocol) -> Preview:
    captions = _captions(protocol)
    pictures = [_phantom(index) for index in range(len(captions))]
    return Preview(list(map(Mammogram.from_display, pictures)), captions, "", has_phantoms=True)


def _from_real_arm(protocol: Protocol, progress: Progress) -> Preview:
    candidates, problems = list_candidates(Path(protocol.cases.real), progress)
    if not candidates:
        raise UserError(f"{protocol.cases.real} holds no usable image. {' '.join(problems[:1])}")
    patients = len({each.patient or each.key for each in candidates})
    found = f"{len(candidates):,} images"
    if patients < len(candidates):
        found += f" of {patients:,} patients"
    if problems:
        found += f"; files that cannot be used: {len(problems):,}"
    needed = arm_counts(protocol)[0]
    if patients < needed:
        raise UserError(f"Found {found}, but the real arm needs {needed}, one a patient.")

    options = harmonising_options(protocol)
    framed = framing(display_values(load(candidates[0].path)), options)
    real = render(framed, min(options.size or _SIZE, framed.largest_size), options)
    preview = stand_in(protocol)
    mammograms = [*preview.mammograms[:-1], Mammogram.from_display(real)]
    return Preview(
        mammograms, preview.captions, f"Found {found}.", has_phantoms=len(mammograms) > 1
    )


def _from_case_source(protocol: Protocol, progress: Progress) -> Preview:
    # Running a model takes too long for a preview.
    unaided = tuple(replace(each, findings="none") for each in protocol.modalities)
    draft = draft_diagnostic_study(replace(protocol, modalities=unaided), progress)
    cases = [case for case in draft.cases if not case.warm_up]
    found = f"Found {len(cases):,} cases" + (f": {draft.summary}" if draft.summary else ".")
    if draft.left_out:
        found += f" Files that cannot be used: {len(draft.left_out):,}."
    first = protocol.modalities[0].name
    images = [each for each in cases[0].content().images if each.modality in (None, first)]
    mammograms, captions = [each.mammogram for each in images], [each.caption for each in images]
    return Preview(mammograms, captions, found, len(cases))


def _captions(protocol: Protocol) -> list[str]:
    if protocol.design == "panel-review":
        return ["Synthetic", *["Real reference"] * protocol.cases.references]
    return ["A", "B"] if protocol.design == "forced-choice" else [""]


@cache
def _phantom(index: int) -> Picture:
    picture = phantom(np.random.default_rng(index + 1), _SIZE, "MLO")
    return np.asarray(np.rint(picture * 255), np.uint8)
