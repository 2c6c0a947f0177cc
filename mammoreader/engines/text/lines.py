"""Deciding which leads are lines of text, and which a person must look at."""

import hashlib
import threading
from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from mammoreader.engines.text.inspection import follow, legibility
from mammoreader.engines.text.leads import Lead, find_leads
from mammoreader.engines.text.strips import Strip
from mammoreader.imaging.breast import Picture
from mammoreader.imaging.shapes import BooleanImage

_ZOOM = 1.7  # Enlarged, the small print of a small image stands clear of the tissue's grain.
_LEAST_SHARE = 0.04
_TALLEST = 0.2  # of the image
_STRONG = 0.5
_FAINT_LEADS = 6
_STRONG_LEADS = 60  # Any more are left to a person.
_PLAINLY_READ = 3.5
_REMEMBERED = 4096
_known: OrderedDict[bytes, tuple["TextLine", ...]] = OrderedDict()
_remembering = threading.Lock()


class TextLine(NamedTuple):
    """`letters` is its `legibility`."""

    strip: Strip
    letters: float
    sure: bool
    frame: int = 0

    @property
    def cover(self) -> Strip:
        """With room for tall letters, tails and a letter lost at either end."""
        return self.strip.grown(0.9, 0.2)


def find_text(image: Picture, region: BooleanImage, thorough: bool = True) -> tuple[TextLine, ...]:
    """The lines that reach into a region, whose mask covers the image at any scale.

    The image's values may be of any range and polarity. Unless `thorough`, only what is plain at a
    first look is followed up. Answers are remembered, as the wizard previews and builds from the
    same images again and again.
    """
    digest = hashlib.sha256(f"{image.shape} {image.dtype} {region.shape} {thorough}".encode())
    for array in (image, region):
        digest.update(np.ascontiguousarray(array).data)
    key = digest.digest()
    if (lines := _known.get(key)) is None:
        lines = tuple(_search(image, region, thorough))
        with _remembering:
            _known[key] = lines
            if len(_known) > _REMEMBERED:
                _known.popitem(last=False)
    return lines


def _search(image: Picture, region: BooleanImage, thorough: bool) -> list[TextLine]:
    step = max(1, min(image.shape) // 256)
    low, high = np.percentile(image[::step, ::step], [0.5, 99.5])
    span = float(high - low) or float(image.max()) - float(image.min())
    if not span or not region.any():
        return []
    lines: list[TextLine] = []
    followed = 0
    for lead in find_leads(image, span, region, _ZOOM if thorough else 1):
        if lead.chance <= _STRONG and followed >= (_FAINT_LEADS + len(lines) if thorough else 0):
            break
        explained = any(line.sure and line.cover.holds(lead.strip) for line in lines)
        if explained or not _may_be_a_line(lead.strip, image, region):
            continue
        followed += 1
        if followed <= _STRONG_LEADS:
            lines += _lines_at(image, span, lead, region)
        else:
            lines.append(TextLine(lead.strip, 0.0, sure=False))
    return without_repeats(lines)


def without_repeats(lines: list[TextLine]) -> list[TextLine]:
    """The sure ones first, and none that adds nothing to those before it."""
    kept: list[TextLine] = []
    for line in sorted(lines, key=lambda line: (not line.sure, -line.strip.length)):
        if not any(each.cover.holds(line.strip) for each in kept):
            kept.append(line)
    return kept


def _may_be_a_line(strip: Strip, image: Picture, region: BooleanImage) -> bool:
    too_tall = strip.height > _TALLEST * max(*image.shape, 512)
    return not too_tall and strip.share_on(region, image.shape) >= _LEAST_SHARE


def _lines_at(image: Picture, span: float, lead: Lead, region: BooleanImage) -> list[TextLine]:
    """Two lines close together can be seen as one, which then reads badly."""
    lines = _judged(image, span, lead, region)
    if lines and lead.chance > _STRONG and lines[0].letters < _PLAINLY_READ:
        halves = [Lead(lead.chance, half) for half in lines[0].strip.halves()]
        found = [line for half in halves for line in _judged(image, span, half, region)[:1]]
        if len(plain := without_repeats([line for line in found if line.sure])) > 1:
            return plain
    return lines


def _judged(image: Picture, span: float, lead: Lead, region: BooleanImage) -> list[TextLine]:
    """Tissue can look like a line, or read as a few letters, but it seldom does both."""
    chance, strip = follow(image, span, lead.strip)
    seen, seen_twice = max(lead.chance, chance), min(lead.chance, chance) > 0.9
    if seen < 0.01:
        return []
    needed = 1.8 if seen_twice else 2.6 if seen > _STRONG else _PLAINLY_READ
    doubted = 1.2 if seen > _STRONG else 2.0
    # The second look can stop short of the first, or stray from it.
    strips = [strip] if strip.grown(0.7, 0.2).holds(lead.strip) else [strip, lead.strip]
    lines = []
    for each in strips:
        if each.length < 1.1 * each.height + 4 or not _may_be_a_line(each, image, region):
            continue  # A ring, a bead or a speck is no line, whatever letter it resembles.
        letters = legibility(image, span, each, _PLAINLY_READ)
        if letters >= doubted or (seen_twice and each.length > 1.5 * each.height):
            lines.append(TextLine(each, letters, sure=letters >= needed))
    return lines
