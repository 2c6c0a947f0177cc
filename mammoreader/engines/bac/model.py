"""A trained calcification model, ready to run. Only the very first run imports torch."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoreader.engines.bac.candidates import OUTLINE, Candidates, find_candidates, machine_scores
from mammoreader.engines.bac.card import BacCard
from mammoreader.engines.bac.contrast import Floats
from mammoreader.engines.bac.probability import Maps, Spacing, probability_maps
from mammoreader.engines.bac.recognition import is_familiar, stored_familiarity
from mammoreader.engines.bac.segments import Segment
from mammoreader.engines.model_folder import ModelFolder, open_folder, shared_model
from mammoreader.engines.runtime import Predictor, load_predictor
from mammoreader.engines.weights import load_weights
from mammoreader.imaging.breast import Side, from_left, to_left
from mammoreader.imaging.shapes import BooleanImage
from mammoreader.locations import shipped_model

if TYPE_CHECKING:
    from torch import nn

SHAPES = [(1, 1, -256, -256)]


class Segmentation(NamedTuple):
    """The masks are at the image's own size, and the probabilities on a coarser grid."""

    mask: BooleanImage
    doubtful: BooleanImage
    probability: Floats


class BacModel:
    """Safe to call from several threads. `predict` may stand in for the folder's own network."""

    def __init__(self, folder: ModelFolder[BacCard], predict: Predictor | None = None) -> None:
        self.folder = folder
        own = partial(network_of, folder)
        self.predict = predict or load_predictor(folder.weights_hash, own, SHAPES)
        self.familiarity = stored_familiarity(folder)
        self._machine = folder.arrays("filter") if folder.card.rule.score == "msvm" else None

    def recognises(self, display: Floats) -> bool:
        return self.familiarity is None or is_familiar(self.familiarity, display)

    def segment(self, display: Floats, spacing: Spacing) -> Segmentation:
        multiple = self.folder.card.network.multiple
        # A breast is always turned one way, so that its mirror image gets the same figures.
        side = _brighter_side(display)
        maps = probability_maps(to_left(display, side), spacing, self.predict, multiple)
        masks = self.masks_from(maps, display.shape)
        sure, doubtful = (np.ascontiguousarray(from_left(mask, side)) for mask in masks)
        return Segmentation(sure, doubtful, np.ascontiguousarray(from_left(maps.probability, side)))

    def masks_from(self, maps: Maps, shape: tuple[int, ...]) -> tuple[BooleanImage, BooleanImage]:
        """The segments that count, and the doubtful ones."""
        candidates, rule = find_candidates(maps), self.folder.card.rule
        kept = self._kept(candidates)
        shown = candidates.evidence > rule.doubtful_mm2
        sure, doubtful = np.zeros(shape, bool), np.zeros(shape, bool)
        for index in np.flatnonzero(kept | shown):
            _draw(sure if kept[index] else doubtful, candidates.segments[index], maps.probability)
        return sure, doubtful

    def _kept(self, candidates: Candidates) -> NDArray[np.bool_]:
        rule = self.folder.card.rule
        if self._machine:
            return machine_scores(self._machine, candidates.features()) > rule.decision_value
        sure = candidates.evidence > rule.evidence_mm2
        return sure | (sure.any() & (candidates.evidence > rule.companion_mm2))


def model_folder(path: str | Path | None = None) -> ModelFolder[BacCard]:
    return open_folder(path or shipped_model("bac"), BacCard)


def load_model(path: str | Path | None = None) -> BacModel:
    """The model in this folder, or the shipped one."""
    return shared_model(BacModel, model_folder(path))


def network_of(folder: ModelFolder[BacCard]) -> "nn.Module":
    from mammoreader.engines.bac.network import DenseKUNet

    shape = folder.card.network
    return load_weights(DenseKUNet(shape.k, shape.widths), folder.arrays())


def _brighter_side(display: Floats) -> Side:
    """Unlike the search for the chest wall, this gives a mirror image exactly the other answer."""
    columns = display[::16].mean(axis=0)
    return "right" if columns @ np.linspace(-1, 1, len(columns)) > 0 else "left"


def _draw(mask: BooleanImage, segment: Segment, probability: Floats) -> None:
    """Enlarge the probabilities, not the coarse mask, so that the outline is smooth."""
    rows, columns = segment.box
    own = cv2.dilate(np.pad(segment.pixels, 1).view(np.uint8), np.ones((3, 3), np.uint8))
    centre = (columns.start + columns.stop - 1) / 2, (rows.start + rows.stop - 1) / 2
    values = cv2.getRectSubPix(probability, own.shape[::-1], centre) * own
    zoom = np.divide(mask.shape, probability.shape)
    origin = np.array([rows.start - 1, columns.start - 1])
    top, left = np.maximum(origin * zoom, 0).astype(int)
    bottom, right = np.minimum(np.ceil((origin + own.shape) * zoom), mask.shape).astype(int)
    shift = (origin + 0.5) * zoom - 0.5 - (top, left)
    placing = np.array([[zoom[1], 0, shift[1]], [0, zoom[0], shift[0]]])
    enlarged = cv2.warpAffine(values, placing, (right - left, bottom - top))
    mask[top:bottom, left:right] |= enlarged > OUTLINE
