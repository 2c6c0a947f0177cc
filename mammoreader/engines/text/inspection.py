"""The second look: one lead, turned level and brought to the size that the networks know best."""

from dataclasses import replace

import numpy as np

from mammoreader.engines.text.leads import cores, line_around
from mammoreader.engines.text.networks import READING_HEIGHT, letter_chances, text_map
from mammoreader.engines.text.strips import Strip, raised, relief
from mammoreader.imaging.breast import Picture

_LINE_HEIGHT = 32
_LEAST_HEIGHT = 13  # No line is taken to be lower, with its margins, in the image's own pixels.
_VIEW_HEIGHT = 128
_LONGEST_VIEW = 1280
_FAINT_CORE = 0.05


def follow(image: Picture, span: float, strip: Strip) -> tuple[float, Strip]:
    """The detector's chance for the line at this place, and the line's whole extent."""
    chance = 0.0
    for _ in range(3):
        zoom = _LINE_HEIGHT / max(strip.height, _LEAST_HEIGHT)
        zoom = min(zoom, (_LONGEST_VIEW - 256) / strip.length)
        width = 64 * round(strip.length * zoom / 64 + 4)
        view = replace(strip, length=width / zoom, height=_VIEW_HEIGHT / zoom)
        chances = text_map(relief(view.cut_from(image, zoom), span))
        middle = (np.array(chances.shape[::-1]) - 1) / 2
        parts = [(peak, core - middle) for peak, core in cores(chances, _FAINT_CORE)]
        joined = _in_line(parts, strip.length * zoom / 2)
        if not joined:
            break
        core = np.concatenate([core for _, core in joined])
        chance = max(peak for peak, _ in joined)
        before, strip = strip, line_around(view.to_image(core / zoom))
        if strip.length < 1.25 * before.length and abs(np.sin(strip.angle - before.angle)) < 0.1:
            break
    return chance, strip


def _in_line(parts: list[tuple[float, Picture]], reach: float) -> list[tuple[float, Picture]]:
    """The patches on the view's middle row that follow each other as words do."""
    joined = []
    for peak, core in sorted(parts, key=lambda part: np.abs(part[1][:, 0]).min()):
        along, across = np.abs(core).T
        if across.min() < _LINE_HEIGHT / 4 and along.min() < reach + 1.5 * _LINE_HEIGHT:
            joined.append((peak, core))
            reach = max(reach, along.max())
    return joined


def legibility(image: Picture, span: float, strip: Strip, enough: float) -> float:
    """About how many different letters and digits are plain, whichever way round they are written.

    A guess counts for little, since a calcified artery gives many. The other ways round are not
    tried once one gives `enough`.
    """
    strip = strip.grown(0.15, 0.05)
    zoom = min(READING_HEIGHT / strip.height, _LONGEST_VIEW / strip.length)
    view = replace(strip, height=2 * READING_HEIGHT / zoom).cut_from(image, zoom)
    heights = raised(view, cell=8)[READING_HEIGHT // 2 : -READING_HEIGHT // 2]
    line = np.clip(heights / (np.percentile(np.abs(heights), 98) + 1e-3 * span), -1, 1)
    best = 0.0
    for turned in (line, line[::-1, ::-1], line[:, ::-1], line[::-1]):
        best = max(best, float(np.sum(letter_chances(turned) ** 4)))
        if best >= enough:
            break
    return best
