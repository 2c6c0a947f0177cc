"""How the anatomical generator learns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor
from torch.nn import functional

from mammoreader.engines.synthesis.adversarial import R1_INTERVAL, Adversaries, cut
from mammoreader.engines.synthesis.anatomy.breasts import MeasuredBreast
from mammoreader.engines.synthesis.anatomy.examples import (
    CROP,
    CROP_MARGIN,
    Example,
    Examples,
    has_detail,
)
from mammoreader.engines.synthesis.anatomy.networks import (
    CONTEXT,
    ZOOM,
    AnatomicalGenerator,
    Critic,
    Painting,
    Style,
    bands_of,
    described,
    halved,
    trimmed,
)
from mammoreader.engines.synthesis.anatomy.sketch import LANDMARKS, SHARP_PLANES
from mammoreader.engines.synthesis.settings import ANATOMICAL, LATENT_SIZE
from mammoreader.engines.training import (
    TrainingStep,
    descend,
    mixed_precision,
)

BATCH = ANATOMICAL.batch
CROPS_AN_IMAGE = 2
GENERATOR_PACE = 0.5
SETTLING_STEPS = 4000
R1_WEIGHTS = (0.5, 0.7, 1.0)
AGREEMENT_WEIGHT = 1.0
_CRITICS = (64, 96, 64)  # Their widths.
_BANDS_SEEN = (4, 2, 0)  # The finest band of texture that each critic sees.
_GREY_A_LOGIT = 0.22
_INNER = CROP // ZOOM


class Scale(NamedTuple):
    """A batch at one size. `planes` have their margin, and the real picture last."""

    planes: Tensor
    margin: int
    labels: Tensor
    texture: Tensor

    @property
    def inner(self) -> Tensor:
        return trimmed(self.planes, self.margin)


class Shown(NamedTuple):
    """What a critic is shown."""

    bands: Tensor
    landmarks: Tensor
    told: Tensor


class AnatomicalTrainee(Adversaries[AnatomicalGenerator]):
    """Three critics see the whole draft, a crop four times as large, and a part of that in full."""

    def __init__(
        self,
        breasts: Sequence[MeasuredBreast],
        labels: npt.NDArray[np.float32],
        chances: npt.NDArray[np.float64],
        seed: int,
        rate: float,
    ) -> None:
        self.examples = Examples(breasts, chances, seed)
        self.labels, self.has_detail = labels, has_detail(breasts)
        self.textures = np.array([breast.layout.texture for breast in breasts])
        generator = AnatomicalGenerator(labels.shape[1])
        super().__init__(generator, [Critic(labels.shape[1], width) for width in _CRITICS], rate)

    def step(self, step: TrainingStep) -> dict[str, float]:
        self.schedule(step, GENERATOR_PACE * min(1, SETTLING_STEPS / (step.index + 1)) ** 0.5)
        examples = self.examples.draw(step.index, BATCH, step.rng)
        scales, corners = self._scales(examples, step.rng)
        pictures, disagreement = self._paint(scales, corners)
        real, fake = self._shown(scales, pictures, examples, step.rng)

        losses = [self._critic_loss(*each) for each in zip(self.critics, real, fake, strict=True)]
        penalty = self._gradient_penalty(real) if step.index % R1_INTERVAL == 0 else 0
        descend(self.critic_optimisers, sum(losses) + penalty)

        self.critics.requires_grad_(False)
        with mixed_precision(self.device):
            verdicts = [critic(*shown)[0] for critic, shown in zip(self.critics, fake, strict=True)]
        fooling = torch.stack([functional.softplus(-v).mean() for v in verdicts])
        descend(self.generator_optimisers, fooling.sum() + AGREEMENT_WEIGHT * disagreement)
        self.critics.requires_grad_(True)

        self.update_average(step.index)
        return {
            **{f"g{i}": v.item() for i, v in enumerate(fooling)},
            **{f"d{i}": v.item() for i, v in enumerate(losses)},
            "dis": disagreement.item(),
        }

    def _scales(
        self, examples: Sequence[Example], rng: np.random.Generator
    ) -> tuple[list[Scale], list[Tensor]]:
        """The three batches, and where each crop lies in the painting that it refines."""
        columns = max(example.draft.shape[1] for example in examples)
        drafts = [_widened(example.draft, columns) for example in examples]
        middles, fines, outer, inner = [], [], [], []
        span = CROP + 2 * CROP_MARGIN
        for example in [*examples] * CROPS_AN_IMAGE:
            chosen = rng.integers(len(example.places))
            place = example.places[chosen] - CROP_MARGIN
            last = np.subtract(example.middle.shape[:2], span)
            offset = ZOOM * rng.integers(1, (CROP - _INNER) // ZOOM, 2)
            corner = (place - offset).clip(0, last) // ZOOM * ZOOM
            middles.append(example.middle[corner[0] :, corner[1] :][:span, :span])
            fines.append(example.fine[chosen])
            outer.append(corner // ZOOM)
            inner.append(place - corner)
        indices = [example.index for example in examples]
        labels, texture = self._tensor(self.labels[indices]), self._tensor(self.textures[indices])
        repeated = [each.repeat(CROPS_AN_IMAGE, 1) for each in (labels, texture)]
        scales = [
            Scale(self._planes(drafts), CONTEXT, labels, texture),
            Scale(self._planes(middles), CROP_MARGIN, *repeated),
            Scale(self._planes(fines[:BATCH]), CROP_MARGIN, labels, texture),
        ]
        return scales, [self._tensor(outer), self._tensor(inner[:BATCH])]

    def _tensor(self, values: npt.ArrayLike) -> Tensor:
        return torch.from_numpy(np.array(values)).to(self.device)

    def _planes(self, planes: Sequence[npt.NDArray[np.float16]]) -> Tensor:
        return self._tensor(planes).float().permute(0, 3, 1, 2)

    def _paint(self, scales: list[Scale], corners: list[Tensor]) -> tuple[list[Tensor], Tensor]:
        """The picture at each scale, and how far each strays from the one before."""
        generator, whole = self.generator, scales[0]

        def noise(like: Tensor) -> Tensor:
            return torch.randn(len(like), 1, *like.shape[2:], device=self.device)

        with mixed_precision(self.device):
            latents = torch.randn(BATCH, LATENT_SIZE, device=self.device)
            style = generator.style(latents, whole.labels, whole.texture)
            painting = generator.draft(whole.planes[:, :-1], style, noise)
            pictures = [generator.picture(painting, whole.inner, style)]
            # The draft keeps to the broad shading that its layout was measured from.
            strays = [
                _stray(
                    *(functional.avg_pool2d(p, 8) for p in (pictures[0], whole.inner[:, -1:])),
                    style,
                    5,
                )
            ]
            refiners = (generator.middle, generator.fine)
            for refiner, scale, corner, band in zip(
                refiners, scales[1:], corners, (4, 2), strict=True
            ):
                items = torch.arange(len(corner), device=self.device) % BATCH
                own = Style(*(part[items] for part in style))
                context = _INNER + 2 * CONTEXT
                painting = Painting(*(cut(part, corner, context, items) for part in painting))
                painting = refiner(painting, scale.planes[:, :-1], own, noise)
                picture = generator.picture(painting, scale.inner, own)
                before = cut(pictures[-1], corner, _INNER, items)
                strays.append(_stray(functional.avg_pool2d(picture, ZOOM), before, own, band))
                pictures.append(picture)
        return pictures, torch.stack(strays).sum()

    def _shown(
        self,
        scales: list[Scale],
        pictures: list[Tensor],
        examples: Sequence[Example],
        rng: np.random.Generator,
    ) -> tuple[list[Shown], list[Shown]]:
        real, fake = [], []
        for scale, picture, band in zip(scales, pictures, _BANDS_SEEN, strict=True):
            pair = torch.cat([scale.inner[:, -1:], picture], 1)
            landmarks = scale.inner[:, SHARP_PLANES : SHARP_PLANES + LANDMARKS]
            told = described(scale.labels, scale.texture)
            contrast = _GREY_A_LOGIT * scale.texture[:, band, None, None, None].exp()
            contrasts = [contrast, contrast]
            if band == 0:
                landmarks = picture.new_zeros(len(picture), LANDMARKS, *picture.shape[2:])
                donors = self._donors(examples)
                # Real grain is rounded to eight bits, and in a film that shows.
                rounded = picture + ((255 * picture).round() / 255 - picture).detach()
                pair = torch.cat([pair[donors, :1], rounded], 1)
                told, contrasts = told[donors], [contrast[donors]] * 2
            both = _augmented(torch.cat([pair, landmarks], 1), whole=scale is scales[0])
            for side, shown in enumerate((real, fake)):
                bands = bands_of(both[:, side : side + 1], contrasts[side])
                shown.append(Shown(bands, halved(both[:, 2:]).detach(), told))
            real[-1] = real[-1]._replace(bands=real[-1].bands.detach())
        return real, fake

    def _donors(self, examples: Sequence[Example]) -> Tensor:
        """An image that lacks the finest detail is judged against the most alike that has it."""
        indices = [example.index for example in examples]
        textures, sharp = self.textures[indices][:, 2:], self.has_detail[indices]
        unlike = np.abs(textures[:, None] - textures).mean(2) + 9 * ~sharp
        return self._tensor(
            np.where(unlike.min(1) < 0.5, unlike.argmin(1), np.arange(len(indices)))
        )

    def _critic_loss(self, critic: Critic, real: Shown, fake: Shown) -> Tensor:
        both = Shown(*(torch.cat([a, b.detach()]) for a, b in zip(real, fake, strict=True)))
        count = len(real.bands)
        with mixed_precision(self.device):
            verdicts, maps = critic(*both)
            redrawn = critic.redraw(maps[:count])
        judging = functional.softplus(-verdicts[:count]) + functional.softplus(verdicts[count:])
        return judging.mean() + 0.5 * functional.l1_loss(redrawn, real.bands[:, 4:5])

    def _gradient_penalty(self, real: list[Shown]) -> Tensor:
        """R1 (Mescheder et al., 2018) on half the batch, weighted up for the steps it skips."""
        terms = []
        for critic, shown, weight in zip(self.critics, real, R1_WEIGHTS, strict=True):
            bands, landmarks, told = (part[: len(part) // 2].clone() for part in shown)
            with mixed_precision(self.device):
                verdicts, _ = critic(bands.requires_grad_(True), landmarks, told)
            (slope,) = torch.autograd.grad(verdicts.mean(1).sum(), bands, create_graph=True)
            terms.append(slope.square().sum() / len(bands) * weight / 2)
        return R1_INTERVAL * torch.stack(terms).sum()


def _widened(planes: npt.NDArray[np.float16], columns: int) -> npt.NDArray[np.float16]:
    return np.pad(planes, ((0, 0), (0, columns - planes.shape[1]), (0, 0)), "edge")


def _stray(picture: Tensor, target: Tensor, style: Style, band: int) -> Tensor:
    return ((picture - target).abs() / style.amplitudes[:, band : band + 1]).mean() / _GREY_A_LOGIT


def _augmented(planes: Tensor, whole: bool) -> Tensor:
    """One shift for a real picture, its painted twin and their landmarks (Zhao et al., 2020)."""
    if not whole:
        return planes
    columns = planes.shape[3]
    down, right = torch.randint(8, (2,)).tolist()
    width = (columns + 15) // 8 * 8
    return functional.pad(planes, (right, width - columns - right, down, 8 - down))
