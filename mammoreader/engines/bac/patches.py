"""Cutting training patches from mammograms, ahead of training so that it never waits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mammoreader.engines.bac.contrast import INPUT_MM, Floats, local_contrast, resample
from mammoreader.engines.bac.simulator import (
    CALCIFIED,
    PATCH,
    UNSURE,
    Labels,
    Scene,
    lay_in,
    transplant,
)
from mammoreader.engines.bac.tubes import log_uniform
from mammoreader.parallel import in_parallel
from mammoreader.progress import Progress, silent

Places = NDArray[np.intp]
LEVELS_PER_UNIT = 21
"""Local contrast, which lies within ±6, is stored in one signed byte."""


@dataclass
class Tissue:
    """A training image, reduced if finer than the input grid. Places are (row, column) pairs."""

    display: NDArray[np.float16]
    labels: Labels
    spacing_mm: float
    patient: str
    anywhere: Places
    calcified: Places
    clusters: Places = field(default_factory=lambda: np.empty((0, 2), np.intp))
    """Where the set's own labels put calcifications that are not arterial."""
    deceptive: Places = field(default_factory=lambda: np.empty((0, 2), np.intp))


def tissue_of(
    display: Floats, spacing_mm: tuple[float, float], labels: Labels, patient: str
) -> Tissue:
    kept_mm = max(*spacing_mm, INPUT_MM)
    rows, columns = (
        round(n * mm / kept_mm) for n, mm in zip(display.shape, spacing_mm, strict=True)
    )
    display = resample(display, (rows, columns))
    kept = labels_at(labels, (rows, columns))
    # Labels and tape count as tissue: the network should learn to pass over them too.
    exposed = display[::16, ::16] >= min(0.06, float(display.mean()))
    anywhere = np.argwhere(exposed & (kept[::16, ::16] != UNSURE)) * 16
    return Tissue(
        display.astype(np.float16), kept, kept_mm, patient, anywhere, np.argwhere(kept == CALCIFIED)
    )


@dataclass(frozen=True)
class Patches:
    inputs: NDArray[np.int8]
    labels: Labels


def cut_patches(
    tissues: Sequence[Tissue], count: int, rng: Generator, progress: Progress = silent
) -> Patches:
    """A mix of labelled calcification, places that fooled a network, and simulated scenes."""
    patches = Patches(
        np.empty((count, PATCH, PATCH), np.int8),
        np.empty((count, PATCH // 2, PATCH // 2), np.uint8),
    )
    scenes = _Scenes(tissues)

    def cut(own: Generator) -> tuple[Floats, Labels]:
        scene = scenes.draw(own)
        return local_contrast(scene.display), labels_at(scene.labels, patches.labels.shape[1:])

    results = in_parallel(cut, rng.spawn(count), "Cutting patches", progress)
    for index, (contrast, labels) in enumerate(results):
        patches.inputs[index], patches.labels[index] = np.rint(contrast * LEVELS_PER_UNIT), labels
    return patches


class _Scenes:
    def __init__(self, tissues: Sequence[Tissue]) -> None:
        self._tissues = tissues
        self._calcified = _chances([len(each.calcified) * each.spacing_mm**2 for each in tissues])
        self._deceptive = _chances([len(each.deceptive) for each in tissues])
        self._clusters = _chances([len(each.clusters) for each in tissues])
        self._anywhere = _balanced_by_spacing(tissues)
        labelled = np.mean([len(each.calcified) > 0 for each in tissues])
        self._real_share = np.clip(labelled, 0.04, 0.3)

    def draw(self, rng: Generator) -> Scene:
        kind = rng.random()
        if 0.6 < kind <= 0.7 and self._clusters is not None:
            return self._real_clusters(rng, self._clusters)
        if kind < self._real_share and self._calcified is not None:
            tissue = self._pick(rng, self._calcified)
            places, arteries, others = tissue.calcified, 0, 0
        elif kind > 0.7 and self._deceptive is not None:
            tissue = self._pick(rng, self._deceptive)
            places, arteries, others = tissue.deceptive, int(rng.random() < 0.35), 0
        else:
            tissue = self._pick(rng, self._anywhere)
            places, arteries = tissue.anywhere, int(rng.choice(3, p=[0.2, 0.62, 0.18]))
            others = int(rng.poisson(0.8 if arteries else 2))
        scene = crop(rng, tissue, rng.choice(places))
        if self._deceptive is not None and rng.random() < 0.3:
            donor = self._pick(rng, self._deceptive)
            scene = transplant(rng, scene, crop(rng, donor, rng.choice(donor.deceptive)))
        return lay_in(rng, scene, arteries, others)

    def _real_clusters(self, rng: Generator, chances: NDArray[np.float64]) -> Scene:
        """There are few, so they are also heaped together, bolder, and laid over other tissue."""
        donors = [self._pick(rng, chances) for _ in range(rng.integers(1, 5))]
        scenes = [crop(rng, donor, rng.choice(donor.clusters)) for donor in donors]
        if rng.random() < 0.5:
            host = self._pick(rng, self._anywhere)
            scenes.append(crop(rng, host, rng.choice(host.anywhere)))
        scene = scenes.pop()
        for donor in scenes:
            scene = transplant(rng, scene, donor, boldest=3)
        return lay_in(rng, scene, arteries=int(rng.random() < 0.2), look_alikes=0)

    def _pick(self, rng: Generator, chances: NDArray[np.float64]) -> Tissue:
        return self._tissues[rng.choice(len(chances), p=chances)]


def _chances(amounts: Sequence[float]) -> NDArray[np.float64] | None:
    # The root keeps one heavily marked image from crowding out the rest.
    weights = np.sqrt(amounts)
    return weights / weights.sum() if weights.any() else None


def _balanced_by_spacing(tissues: Sequence[Tissue]) -> NDArray[np.float64]:
    coarse = np.array([tissue.spacing_mm > 0.15 for tissue in tissues])
    weights = 1 / np.where(coarse, coarse.sum(), (~coarse).sum())
    weights *= [len(tissue.anywhere) > 0 for tissue in tissues]
    return np.asarray(weights / weights.sum())


def crop(rng: Generator, tissue: Tissue, place: Places, side: int = PATCH) -> Scene:
    """A square on the input grid that holds the place, at random zoom, stretch, turn and gamma."""
    acquired_mm = tissue.spacing_mm * log_uniform(rng, 0.65, 1.3)
    zoom = acquired_mm / INPUT_MM
    reach = int(side * 1.45 / zoom)
    top, left = np.maximum(place - reach, 0)
    window = np.s_[top : place[0] + reach, left : place[1] + reach]
    centre = np.array([place[1] - left, place[0] - top], float)
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 90) * (rng.random() < 0.7), zoom)
    stretch = log_uniform(rng, 0.87, 1.15)
    turn = np.diag([stretch, 1 / stretch]) @ turn
    turn[:, 2] = rng.uniform(0.2, 0.8, 2) * side - turn[:, :2] @ centre

    def warp(image: NDArray[Any], method: int) -> NDArray[Any]:
        size = (side, side)
        return cv2.warpAffine(image, turn, size, flags=method, borderMode=cv2.BORDER_REFLECT)

    display = np.clip(warp(tissue.display[window].astype(np.float32), cv2.INTER_CUBIC), 0, 1)
    labels = warp(tissue.labels[window], cv2.INTER_NEAREST).astype(np.uint8)
    return Scene(display.astype(np.float32) ** log_uniform(rng, 0.7, 1.4), labels, acquired_mm)


def labels_at(labels: Labels, shape: tuple[int, ...]) -> Labels:
    size = shape[0], shape[1]
    resized = np.zeros(size, np.uint8)
    if labels.any():
        resized[resample(labels == UNSURE, size) > 0.2] = UNSURE
        resized[resample(labels == CALCIFIED, size) >= 0.5] = CALCIFIED
    return resized
