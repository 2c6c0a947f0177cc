"""How layouts vary among the training images of each look: a mixture of Gaussians."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.random import Generator

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.canvas import blurred
from mammoreader.engines.synthesis.anatomy.layout import FRAME, HALF_OUTLINE, Layout
from mammoreader.engines.weights import Arrays

_LEAST_GROUP = 12  # Fewer layouts would be drawn almost as they are.
_MOST_GROUPS = 48
_DIRECTIONS = 16
_SMOOTHEST_SHARE = 0.88
_LOOSEST_END = 16  # pixels from the edge of the picture
_TRIES = 60
_SHARPEST_TURN = 0.6  # radians, between neighbouring steps of the outline


def fit_population(layouts: Sequence[Layout], looks: Sequence[int], seed: int) -> Arrays:
    """For each group of alike layouts: its look, its size, its mean, and how it varies."""
    groups = [
        (look, *group)
        for look in sorted(set(looks))
        for group in _groups(
            _usual([layout for layout, own in zip(layouts, looks, strict=True) if own == look]),
            seed,
        )
    ]
    return {
        "looks": np.array([look for look, _, _ in groups], np.int32),
        "counts": np.array([count for _, count, _ in groups], np.int32),
        "means": np.array([members.mean(0) for _, _, members in groups]),
        "spreads": np.array([_spread(members) for _, _, members in groups], np.float16),
    }


def _usual(layouts: Sequence[Layout]) -> Floats:
    """A film's edge that was taken for skin would put a kink into every sample of its group."""
    roughness = np.array([_roughness(layout) for layout in layouts])
    kept = roughness <= np.quantile(roughness, _SMOOTHEST_SHARE)
    muscular = np.array([layout.muscle.width >= 1 for layout in layouts])
    if muscular[kept].mean() > 0.4:  # Then the others' muscles were missed.
        kept &= muscular
    return np.array([layout.as_vector() for layout in compress(layouts, kept)])


def _turns(layout: Layout) -> Floats:
    steps = np.diff(layout.outline)
    return np.asarray(np.angle(steps[1:] * steps[:-1].conj()))


def _roughness(layout: Layout) -> float:
    return float(np.abs(np.diff(_turns(layout))).max())


def _groups(vectors: Floats, seed: int) -> list[tuple[int, Floats]]:
    """Each cluster's size, and its layouts. A small one is made up with the nearest others."""
    from sklearn.cluster import KMeans

    count = min(len(vectors) // _LEAST_GROUP, _MOST_GROUPS, len(np.unique(vectors, axis=0)))
    if count < 2:
        return [(len(vectors), vectors)]
    distances = KMeans(count, n_init=4, random_state=seed % 2**32).fit_transform(vectors)
    members = distances.argmin(1)
    groups = []
    for group, size in enumerate(np.bincount(members).tolist()):
        nearest = np.where(members == group, -1, distances[:, group]).argsort(kind="stable")
        groups.append((size, vectors[nearest[: max(size, _LEAST_GROUP)]]))
    return groups


def _spread(members: Floats) -> Floats:
    _, strengths, directions = np.linalg.svd(members - members.mean(0), full_matrices=False)
    spread = (strengths[:, None] * directions)[:_DIRECTIONS] / np.sqrt(max(len(members) - 1, 1))
    return np.pad(spread, ((0, _DIRECTIONS - len(spread)), (0, 0)))


def draw_layout(population: Arrays, look: int, rng: Generator) -> Layout:
    chances = population["counts"] * (population["looks"] == look)
    group = rng.choice(len(chances), p=chances / chances.sum())
    mean, spread = population["means"][group], population["spreads"][group].astype(np.float32)
    for boldness in np.linspace(2, 0.1, _TRIES, dtype=np.float32).clip(0, 1):
        step = rng.standard_normal(_DIRECTIONS, np.float32) @ spread
        if _is_possible(layout := Layout.from_vector(mean + boldness * step)):
            break
    return _uncut(_evened(layout, Layout.from_vector(mean)))


def _evened(layout: Layout, usual: Layout) -> Layout:
    """A Gaussian makes a dark hole as likely as a bright lump, but fat is as dark as it gets."""
    change = layout.shading - usual.shading
    broad = blurred(change, 1.5)
    local = change - broad
    return replace(layout, shading=usual.shading + broad + np.maximum(local, 0.45 * local))


def _uncut(layout: Layout) -> Layout:
    """A sample ends at the chest wall or at the frame's edge. A cut between them would mark it."""
    at_wall = layout.outline[-1].real < 0
    return replace(layout, height=min(layout.height + 40, FRAME) if at_wall else FRAME)


def _is_possible(layout: Layout) -> bool:
    outline = layout.outline
    first, last = outline[[0, -1]]
    return bool(
        np.abs(_turns(layout)).max() < _SHARPEST_TURN
        and min(first.real, first.imag) < _LOOSEST_END
        and min(last.real, layout.height - last.imag) < _LOOSEST_END
        and outline.imag.max() < layout.height + 3 * _LOOSEST_END
        and layout.nipple.real > FRAME / 6
        and layout.width + layout.nipple_length < FRAME - 16
        and 0.2 < layout.nipple.imag / layout.height < 0.9
        and layout.outward.real > 0.3
        and outline[HALF_OUTLINE // 2 : -HALF_OUTLINE // 2].real.min() > 0
    )
