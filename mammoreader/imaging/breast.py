"""Finding the breast in a mammogram: out to the faint skin line, without labels or borders.

The work is done on a small copy. Solid tissue is found first; the air is then measured in a ring
around it, and the outline grows from the tissue to wherever the picture sinks into that air.
"""

from dataclasses import dataclass
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.imaging.shapes import BooleanImage

Picture = NDArray[Any]
Side = Literal["left", "right", "top", "bottom"]

WORKING_SIZE = 256
_SOLID_SHARE = 0.2  # of the way from air to typical tissue
_SKIN_REACH = 20  # how far, in working pixels, faint skin may lie outside solid tissue
_FAINTEST_SKIN = 0.014  # of the way from air to typical tissue
_BRIGHTEST_AIR = 0.5  # of the tissue's level; anything brighter is fat, in a picture with no air
_ENHANCED_DETAIL = 0.035  # local contrast, as a share of the tissue's level
_DIMMEST_SKIN_LINE = 0.3  # of the tissue's level, in a processed digital image


@dataclass(frozen=True)
class Breast:
    """`mask` covers the whole image at the working size; `air` is the level beside the skin."""

    mask: BooleanImage
    air: float
    chest_wall: Side

    def mask_at(self, shape: tuple[int, ...]) -> BooleanImage:
        return enlarge_mask(self.mask, shape)


def breast_mask(display: Picture) -> BooleanImage:
    """True on the breast, pectoral muscle included. An image without air is all breast."""
    return find_breast(display).mask_at(display.shape)


def find_breast(display: Picture) -> Breast:
    small = cv2.GaussianBlur(shrink(display), (0, 0), 0.7)
    darkest, tissue = _air_and_tissue_levels(small)
    solid = _solid_tissue(small, darkest, tissue)
    if not solid.any() or darkest > _BRIGHTEST_AIR * tissue:
        return Breast(np.ones(small.shape, bool), 0.0, "left")
    detail = np.abs(small - cv2.GaussianBlur(small, (0, 0), 3))
    enhanced = _level(detail, solid, 0.0) > _ENHANCED_DETAIL * tissue
    breast = _enhanced_breast(small, darkest, tissue) if enhanced else None
    return _without_spurs(breast or _fading_breast(small, solid, darkest, tissue), small)


def _without_spurs(breast: Breast, small: Picture) -> Breast:
    """Cut off labels that touch the skin: they are bright, and jut out further than a nipple."""
    core = distance_from(~breast.mask) > 16
    if not core.any():
        return breast
    beyond = distance_from(largest_part(core)) - 16
    _, parts = cv2.connectedComponents((breast.mask & (beyond > 1.5)).astype(np.uint8))
    turned = to_left(parts, breast.chest_wall)
    folds = turned[:, : extent(to_left(breast.mask, breast.chest_wall))[2] + 6]
    spurs = np.setdiff1d(parts[(beyond > 12) & (small > 0.5)], np.append(folds, 0))
    if not spurs.size:
        return breast
    mask = largest_part(breast.mask & ~grow(np.isin(parts, spurs), 5))
    return Breast(mask, breast.air, breast.chest_wall)


def _enhanced_breast(small: Picture, air: float, tissue: float) -> Breast | None:
    """A processed digital image: flat air, a bright skin line, and fat that may be black."""
    lit = largest_part(small > air + 0.03 * (tissue - air))
    if _level(np.abs(small - air), ~grow(lit, 2), 1.0) > 0.002:
        return None
    margin = 12  # so that closing does not bridge to the image's own edge
    closed = ~opened(~np.pad(lit, margin), 5)[margin:-margin, margin:-margin]
    outline = largest_part(opened(filled(closed), 2))
    if not outline.any() or _follows_film_borders(outline, closed, small / tissue):
        return None
    hull = np.zeros(small.shape, np.uint8)
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(outline.astype(np.uint8))), 1)
    chest_wall = _chest_wall(np.ones_like(small), hull > 0)
    mask = _filled_to_wall(outline, chest_wall)
    # Bright borders above and below the breast can pass for skin, with the air between them.
    holds_air = np.count_nonzero(mask & opened(~closed, 24)) > mask.size / 5
    return None if holds_air else Breast(mask, air, chest_wall)


def _follows_film_borders(outline: BooleanImage, lit: BooleanImage, level: Picture) -> bool:
    """A contrasty film can pass for digital. Its rim is dim, and its borders stray far from it."""
    strays = np.count_nonzero(outline & ~grow(opened(lit, 8), 14))
    depth = distance_from(~outline)
    rim = _level(level, (depth > 1) & (depth < 4), 0.0)
    return bool(rim < _DIMMEST_SKIN_LINE and strays > (30 if rim < 0.26 else 300))


def _fading_breast(small: Picture, solid: BooleanImage, darkest: float, tissue: float) -> Breast:
    """A film or an unprocessed image, whose tissue fades into air that may be foggy."""
    chest_wall = _chest_wall(small, solid)
    film = _film(small, solid, chest_wall)
    dim = small < (darkest + tissue) / 2
    air = _level(small, film & dim & (distance_from(solid) > _SKIN_REACH / 2), darkest)
    labels = _labels(small, tissue - air)
    small = np.where(grow(labels, 2), np.minimum(small, air), small)

    # Fog can lift the air above the first threshold, so the tissue is found again from that level.
    again = _solid_tissue(small, air, tissue)
    solid = again if again.any() else solid
    distance = distance_from(solid)
    bright = small > air + _SOLID_SHARE * (tissue - air)
    clear = film & ~grow(labels | (bright & (distance > 4)), 2)
    ring = clear & (distance > _SKIN_REACH * 0.7) & (distance < _SKIN_REACH * 1.6)
    air = _level(small, ring, air)

    air_map = _air_map(small, ring, air)
    noise = _level(np.abs(small - air_map), ring, 0.0)
    faint = small - air_map > max(_FAINTEST_SKIN * (tissue - air), 3 * noise)
    skin = opened(faint & clear & (distance < _SKIN_REACH), 6)
    mask = _filled_to_wall(largest_part(skin | solid), chest_wall)
    rounded = (cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 2.5) > 0.5) | solid
    outside = labels & (distance_from(~rounded) < 8)
    mask = filled(largest_part(rounded & ~grow(outside, 6)))
    beside_skin = ring & (distance_from(mask) < _SKIN_REACH)
    return Breast(mask if mask.any() else solid, _level(small, beside_skin, air), chest_wall)


def _labels(small: Picture, contrast: float) -> BooleanImage:
    """Small things far brighter than their surroundings, and not joined to the bright tissue."""
    standing_out = cv2.morphologyEx(small, cv2.MORPH_TOPHAT, np.ones((41, 41), np.uint8))
    bright = standing_out > 0.55 * contrast
    body = largest_part(small > small.min() + 0.55 * contrast)
    return np.asarray(bright & ~body)


def shrink(display: Picture, long_side: int = WORKING_SIZE) -> Picture:
    scale = long_side / max(display.shape)
    width, height = (max(1, round(side * scale)) for side in display.shape[::-1])
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(np.asarray(display, np.float32), (width, height), interpolation=method)


def enlarge_mask(mask: BooleanImage, shape: tuple[int, ...]) -> BooleanImage:
    soft = cv2.resize(mask.astype(np.uint8) * 255, (shape[1], shape[0]))
    return np.asarray(soft > 127)


def to_left(image: Picture, side: Side) -> Picture:
    """A view with that side at the left. Applied twice with `from_left`, it changes nothing."""
    turned = image.T if side in ("top", "bottom") else image
    return turned[:, ::-1] if side in ("right", "bottom") else turned


def from_left(image: Picture, side: Side) -> Picture:
    mirrored = image[:, ::-1] if side in ("right", "bottom") else image
    return mirrored.T if side in ("top", "bottom") else mirrored


def extent(mask: BooleanImage) -> tuple[int, int, int, int]:
    """(top, bottom, left, right) of the true pixels, with bottom and right one past the end."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask, np.uint8))
    return top, top + height, left, left + width


def distance_from(mask: BooleanImage) -> Picture:
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5)


def grow(mask: BooleanImage, radius: int) -> BooleanImage:
    return np.asarray(cv2.dilate(mask.astype(np.uint8), _disc(radius)) > 0)


def opened(mask: BooleanImage, radius: int) -> BooleanImage:
    """The mask without anything narrower than a disc of this radius."""
    return np.asarray(cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, _disc(radius)) > 0)


def largest_part(mask: BooleanImage) -> BooleanImage:
    count, parts = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)
    if count <= 2:
        return mask.copy()
    return np.asarray(parts == np.argmax(np.bincount(parts[mask])))


def filled(mask: BooleanImage) -> BooleanImage:
    outlines, _ = cv2.findContours(
        mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    return np.asarray(cv2.drawContours(np.zeros(mask.shape, np.uint8), outlines, -1, 1, -1) > 0)


def _disc(radius: int) -> Picture:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def _level(image: Picture, where: BooleanImage, otherwise: float) -> float:
    return float(np.median(image[where])) if np.count_nonzero(where) > 30 else otherwise


def _air_and_tissue_levels(small: Picture) -> tuple[float, float]:
    # The root keeps dark fat on the tissue's side of Otsu's split; the cap tames white borders.
    cap = float(small.min() + 0.6 * np.ptp(small))
    lifted = (np.sqrt(np.clip(small, 0, cap)) * 255).astype(np.uint8)
    split, _ = cv2.threshold(lifted, 0, 255, cv2.THRESH_OTSU)
    dark, light = small[lifted <= split], small[lifted > split]
    air = float(np.percentile(dark, 20)) if dark.size > 30 else 0.0
    return air, float(np.percentile(light, 40)) if light.size else 1.0


def _solid_tissue(small: Picture, air: float, tissue: float) -> BooleanImage:
    """The breast's bright body. Labels, tape and border strips are too narrow to be part of it."""
    bright = small > air + _SOLID_SHARE * (tissue - air)
    closed = ~opened(~bright, 1)
    bulk = _thickest_part(opened(closed, 4))
    enclosed = filled(bulk)
    if np.count_nonzero(enclosed & ~bulk) > bulk.size / 10:  # A frame all round encloses the air.
        enclosed &= distance_from(opened(small < air + 0.03 * (tissue - air), 16)) > 2
    body = _thickest_part(opened(enclosed, 12))
    return filled(largest_part(opened(closed, 2) & grow(body, 10)))


def _thickest_part(mask: BooleanImage) -> BooleanImage:
    if not mask.any():
        return mask
    _, parts = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)
    depth = distance_from(~np.pad(mask, 1))[1:-1, 1:-1]
    return np.asarray(parts == parts.flat[np.argmax(depth)])


def _chest_wall(small: Picture, solid: BooleanImage) -> Side:
    """The side along which the tissue is cut off: long, straight and bright."""
    top, bottom, left, right = extent(solid)
    tissue = (np.sqrt(np.clip(small, 0, 1)) * solid)[top:bottom, left:right]
    # Nearly all mammograms are stored upright, so a turned one must win by a margin.
    odds: dict[Side, float] = {"left": 1.0, "right": 1.0, "top": 0.7, "bottom": 0.7}
    return max(odds, key=lambda side: odds[side] * to_left(tissue, side)[:, 2:7].sum())


def _film(small: Picture, solid: BooleanImage, chest_wall: Side) -> BooleanImage:
    """Everything but the padding around a film, which is blacker than the film's own air."""
    film = np.outer(small.mean(axis=1) > 0.001, small.mean(axis=0) > 0.001)
    to_left(film, chest_wall)[:, : extent(to_left(solid, chest_wall))[2]] = False
    return film


def _filled_to_wall(mask: BooleanImage, chest_wall: Side) -> BooleanImage:
    """Fill holes, and the bays that dark fat opens on the chest wall."""
    walled = mask.copy()
    turned = to_left(walled, chest_wall)
    wall = extent(turned)[2] + 2
    top, bottom, _, _ = extent(turned[:, : wall + 1])
    turned[top:bottom, wall : wall + 1] = True
    return filled(walled)


def _air_map(small: Picture, ring: BooleanImage, air: float) -> Picture:
    """The air's level at each pixel, carried in from the ring, as fog varies across a film."""
    weight = cv2.stackBlur(ring.astype(np.float32), (61, 61))
    total = cv2.stackBlur(np.where(ring, small - air, 0).astype(np.float32), (61, 61))
    return np.asarray(air + np.maximum(total / (np.maximum(weight, 0) + 0.005), 0))
