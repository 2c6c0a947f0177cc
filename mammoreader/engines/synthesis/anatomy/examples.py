"""What a training step is drawn from: real pictures beside fresh sketches of their layouts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt

from mammoreader.engines.runtime import Floats
from mammoreader.engines.synthesis.anatomy.breasts import MeasuredBreast
from mammoreader.engines.synthesis.anatomy.canvas import COARSE, MARGIN, Canvas, pooled
from mammoreader.engines.synthesis.anatomy.layout import FRAME, to_logits
from mammoreader.engines.synthesis.anatomy.lesions import Mass
from mammoreader.engines.synthesis.anatomy.sketch import KEEP, SHARP_PLANES, SLANT, sketch

Planes = npt.NDArray[np.float16]

CROP = 96
CROP_MARGIN = 8
_PLACES = 16
_WINDOW = 384
_STEPS_AN_EXAMPLE = 4
_AT_A_MASS, _AT_THE_NIPPLE, _AT_THE_SKIN = 1, 1, 1
_SHARPEST_ENLARGED = 1.5
_LAST_ROWS = 3  # of a measured height may be black, which the generator would learn to paint.


@dataclass(frozen=True)
class Example:
    """Planes are (rows, columns, planes), with the real picture last."""

    index: int
    draft: Planes
    middle: Planes
    places: npt.NDArray[np.int64]
    """The corner of each of `fine`, less its margin, in pixels of `middle`."""
    fine: Planes


class Examples:
    """A window on an endless row of examples, which moves on as training does.

    Sketching is slow, so each example serves many steps. It depends on its number alone.
    """

    def __init__(
        self,
        breasts: Sequence[MeasuredBreast],
        chances: npt.NDArray[np.float64],
        seed: int,
    ) -> None:
        self._breasts, self._chances, self._seed = breasts, chances, seed
        self._window = min(_WINDOW, 2 * len(breasts))
        self._made: dict[int, Example] = {}

    def draw(self, step: int, count: int, rng: np.random.Generator) -> list[Example]:
        first = step // _STEPS_AN_EXAMPLE
        self._made = {number: made for number, made in self._made.items() if number >= first}
        numbers = first + rng.choice(min(self._window, count + step), count, replace=False)
        for number in set(numbers.tolist()) - set(self._made):
            self._made[number] = self._make(np.random.default_rng([self._seed, number, 2]))
        return [self._made[number] for number in numbers]

    def _make(self, rng: np.random.Generator) -> Example:
        index = int(rng.choice(len(self._breasts), p=self._chances))
        breast = self._breasts[index]
        canvas = Canvas(breast.layout)
        real = canvas.holding(breast.image / np.float32(255), 0)
        drawn = sketch(rng, canvas, [_as_seen(mass, real, canvas) for mass in breast.masses])
        drawn.sharp[KEEP, MARGIN + round(breast.layout.height) - _LAST_ROWS :] = 0
        real *= drawn.sharp[KEEP]
        sharp = [*drawn.sharp, real]
        middle = np.dstack([*map(pooled, drawn.sharp), *drawn.smooth, pooled(real)])
        places = _places(rng, breast, canvas)
        span = CROP + 2 * CROP_MARGIN
        fine = np.array(
            [
                [plane[row : row + span, column : column + span] for plane in sharp]
                for row, column in COARSE * places - CROP_MARGIN
            ],
            np.float16,
        ).transpose(0, 2, 3, 1)
        if breast.harmonised.view == "CC" and rng.random() < 0.5:
            middle, fine = middle[::-1], fine[:, ::-1]
            middle[..., SHARP_PLANES + SLANT] *= -1
            places[:, 0] = len(middle) - CROP // COARSE - places[:, 0]
        rows, columns, planes = middle.shape
        draft = middle.reshape(rows // 4, 4, columns // 4, 4, planes).mean((1, 3))
        return Example(index, draft.astype(np.float16), middle.astype(np.float16), places, fine)


def _as_seen(mass: Mass, real: Floats, canvas: Canvas) -> Mass:
    """If a subtle mass were sketched as a plain one, the generator would learn to erase masses."""
    excess = to_logits(pooled(real)) - canvas.shading
    distance = np.abs(canvas.places - mass.centre) / max(mass.radius, COARSE)
    within, around = distance < 0.8, (np.abs(distance - 1.8) < 0.4) & (canvas.body_depth > 20)
    if not (within.any() and around.any()):
        return mass
    return replace(mass, contrast=max(float(excess[within].mean() - excess[around].mean()), 0))


def _places(
    rng: np.random.Generator, breast: MeasuredBreast, canvas: Canvas
) -> npt.NDArray[np.int64]:
    """Most lie anywhere in the breast. The nipple, skin and masses get more than their share."""
    depth = canvas.body_depth
    centres = [
        *[breast.layout.nipple] * _AT_THE_NIPPLE,
        *canvas.somewhere(rng, _AT_THE_SKIN, np.abs(depth - 10) < 10),
        *[mass.centre + mass.radius * 1j ** (4 * rng.random()) for mass in breast.masses[:2]]
        * _AT_A_MASS,
    ]
    centres += list(canvas.somewhere(rng, _PLACES - len(centres), depth > 10))
    corners = np.array([(centre.imag, centre.real) for centre in centres]) - CROP / 2
    corners += rng.uniform(-12, 12, corners.shape)
    last = np.minimum(np.subtract(canvas.shape, 2 * MARGIN), FRAME) - CROP
    return np.asarray((corners.clip(0, last) + MARGIN) // COARSE, np.int64)


def has_detail(breasts: Sequence[MeasuredBreast]) -> npt.NDArray[np.bool_]:
    """Images that were much enlarged to fill the frame cannot teach its finest grain."""
    return np.array([breast.harmonised.zoom < _SHARPEST_ENLARGED for breast in breasts])
