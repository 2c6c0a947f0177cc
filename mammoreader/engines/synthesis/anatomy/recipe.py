"""How the anatomical generator learns."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor
from torch.nn import functional

from mammoreader.engines.synthesis.adversarial import R1_INTERVAL, Adversaries, cut
from mammoreader.engines.synthesis.anatomy.batches import INNER, Scale, scales_of
from mammoreader.engines.synthesis.anatomy.breasts import MeasuredBreast
from mammoreader.engines.synthesis.anatomy.critic import Critic, Shown, bands_of
from mammoreader.engines.synthesis.anatomy.examples import Examples, has_detail
from mammoreader.engines.synthesis.anatomy.feature_critic import (
    FeatureCritic,
    Features,
    ResidualFeatures,
    TransformerFeatures,
    features_of,
)
from mammoreader.engines.synthesis.anatomy.networks import (
    CONTEXT,
    ZOOM,
    AnatomicalGenerator,
    Painting,
    Style,
    described,
    halved,
)
from mammoreader.engines.synthesis.anatomy.sketch import LANDMARKS, SHARP_PLANES
from mammoreader.engines.synthesis.settings import ANATOMICAL, LATENT_SIZE
from mammoreader.engines.training import TrainingStep, descend, mixed_precision

GENERATOR_PACE = 0.5
SETTLING_STEPS = 4000
_GREY_A_LOGIT = 0.22  # The slope of the logits' curve, in tissue.
_MOST_UNLIKE = 0.5  # between two textures, for one to stand in for the other


class _Level(NamedTuple):
    """A critic's width and R1 weight, and the finest band of texture in its pictures."""

    width: int
    penalty: float
    band: int


_LEVELS = (_Level(64, 0.5, 4), _Level(96, 0.7, 2), _Level(64, 1.0, 0))


class _Pair(NamedTuple):
    """Real and painted pictures of one size, and what is known of both."""

    real: Tensor
    fake: Tensor
    contrast: Tensor
    landmarks: Tensor
    told: Tensor

    def shown(self, pictures: Tensor) -> Shown:
        return Shown(bands_of(pictures, self.contrast), self.landmarks, self.told)


class _Seen(NamedTuple):
    """A pair in a pretrained network's features, and the critic for those."""

    judge: FeatureCritic
    real: list[Tensor]
    fake: list[Tensor]
    told: Tensor


class AnatomicalTrainee(Adversaries[AnatomicalGenerator]):
    """Three critics see the whole draft, a crop four times as large, and a part of that in full.

    Each real picture is set against a painting of its own layout, cut at the same place. Both
    crops are also judged in the features of pretrained networks.
    """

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
        self.judges = [Critic(labels.shape[1], level.width) for level in _LEVELS]
        networks: list[Features] = [ResidualFeatures(), TransformerFeatures()]
        self.feature_judges = [
            [FeatureCritic(labels.shape[1], network.channels) for _ in _LEVELS[1:]]
            for network in networks
        ]
        super().__init__(generator, [*self.judges, *chain(*self.feature_judges)], rate)
        self.networks = [network.to(self.device) for network in networks]

    def step(self, step: TrainingStep) -> dict[str, float]:
        self.schedule(step, GENERATOR_PACE * min(1, SETTLING_STEPS / (step.index + 1)) ** 0.5)
        examples = self.examples.draw(step.index, ANATOMICAL.batch, step.rng)
        indices = [example.index for example in examples]
        labels, texture = (
            torch.from_numpy(rows[indices]).to(self.device) for rows in (self.labels, self.textures)
        )
        scales = scales_of(examples, step.rng, self.device)
        pictures, straying = self._paint(scales, labels, texture)
        pairs = _paired(scales, pictures, labels, texture, self._donors(indices))
        real = [pair.shown(pair.real) for pair in pairs]
        fake = [pair.shown(pair.fake) for pair in pairs]
        seen = [self._seen(step.index, crop, pair) for crop, pair in enumerate(pairs[1:])]

        terms = [self._critic_loss(*each) for each in zip(self.judges, real, fake, strict=True)]
        for judge, truths, paintings, told in seen:
            both = [torch.cat([a, b.detach()]) for a, b in zip(truths, paintings, strict=True)]
            with mixed_precision(self.device):
                terms.append(_judging(judge(both, told.repeat(2, 1))))
        critic_loss = torch.stack(terms).sum()
        penalty = self._gradient_penalty(real) if step.index % R1_INTERVAL == 0 else 0
        descend(self.critic_optimisers, critic_loss + penalty)

        self.critics.requires_grad_(False)
        with mixed_precision(self.device):
            verdicts = [critic(shown)[0] for critic, shown in zip(self.judges, fake, strict=True)]
            verdicts += [each.judge(each.fake, each.told) for each in seen]
        fooling = torch.stack([functional.softplus(-v).mean() for v in verdicts]).sum()
        descend(self.generator_optimisers, fooling + straying)
        self.critics.requires_grad_(True)

        self.update_average(step.index)
        return {"generator": fooling.item(), "discriminator": critic_loss.item()}

    def _seen(self, step: int, crop: int, pair: _Pair) -> _Seen:
        """The pretrained networks take turns at each crop, which halves their cost."""
        turn = (step + crop) % len(self.networks)
        with mixed_precision(self.device):
            real, fake = features_of(self.networks[turn], pair.real, pair.fake, pair.contrast)
        return _Seen(self.feature_judges[turn][crop], real, fake, pair.told)

    def _paint(
        self, scales: Sequence[Scale], labels: Tensor, texture: Tensor
    ) -> tuple[list[Tensor], Tensor]:
        """The picture at each scale, and how far each strays from the one before."""
        generator, whole = self.generator, scales[0]

        def noise(like: Tensor) -> Tensor:
            return torch.randn(len(like), 1, *like.shape[2:], device=self.device)

        with mixed_precision(self.device):
            latents = torch.randn(len(labels), LATENT_SIZE, device=self.device)
            style = generator.style(latents, labels, texture)
            painting = generator.draft(whole.planes[:, :-1], style, noise)
            pictures = [generator.picture(painting, whole.inner, style)]
            # The draft keeps to the broad shading that its layout was measured from.
            strays = [_stray(functional.avg_pool2d(pictures[0] - whole.real, 8), style, -1)]
            refiners = (generator.middle, generator.fine)
            for refiner, scale, before in zip(refiners, scales[1:], _LEVELS, strict=False):
                context = (cut(part, scale.corners, INNER + 2 * CONTEXT) for part in painting)
                painting = refiner(Painting(*context), scale.planes[:, :-1], style, noise)
                picture = generator.picture(painting, scale.inner, style)
                promised = cut(pictures[-1], scale.corners, INNER)
                change = functional.avg_pool2d(picture, ZOOM) - promised
                strays.append(_stray(change, style, before.band))
                pictures.append(picture)
        return pictures, torch.stack(strays).sum()

    def _donors(self, indices: list[int]) -> list[int]:
        """An image that lacks the finest detail is judged against the most alike that has it."""
        textures, sharp = self.textures[indices][:, 2:], self.has_detail[indices]
        unlike = np.where(sharp, np.abs(textures[:, None] - textures).mean(2), np.inf)
        return [
            int(row.argmin()) if row.min() < _MOST_UNLIKE else own for own, row in enumerate(unlike)
        ]

    def _critic_loss(self, critic: Critic, real: Shown, fake: Shown) -> Tensor:
        both = Shown(*(torch.cat([a, b.detach()]) for a, b in zip(real, fake, strict=True)))
        count = len(real.bands)
        with mixed_precision(self.device):
            verdicts, maps = critic(both)
            redrawing = critic.redrawing_error(maps[:count], real)
        return _judging(verdicts) + redrawing / 2

    def _gradient_penalty(self, real: Sequence[Shown]) -> Tensor:
        """R1 (Mescheder et al., 2018) on half the batch, weighted up for the steps it skips."""
        terms = []
        for critic, shown, level in zip(self.judges, real, _LEVELS, strict=True):
            half = Shown(*(part[: len(part) // 2].clone() for part in shown))
            half.bands.requires_grad_(True)
            with mixed_precision(self.device):
                verdicts, _ = critic(half)
            (slope,) = torch.autograd.grad(verdicts.mean(1).sum(), half.bands, create_graph=True)
            terms.append(slope.square().sum() / len(slope) * level.penalty / 2)
        return R1_INTERVAL * torch.stack(terms).sum()


def _paired(
    scales: Sequence[Scale],
    pictures: Sequence[Tensor],
    labels: Tensor,
    texture: Tensor,
    donors: list[int],
) -> list[_Pair]:
    pairs = []
    for scale, picture, level in zip(scales, pictures, _LEVELS, strict=True):
        truth = scale.real
        landmarks = scale.inner[:, SHARP_PLANES : SHARP_PLANES + LANDMARKS]
        if scale is scales[0]:
            truth, picture, landmarks = _shifted(truth, picture, landmarks)
        if scale is scales[-1]:
            labels, texture, truth = labels[donors], texture[donors], truth[donors]
            landmarks = truth.new_zeros(len(truth), LANDMARKS, *truth.shape[2:])
            # Real grain is rounded to eight bits, and in a film that shows.
            picture = picture + ((255 * picture).round() / 255 - picture).detach()
        contrast = _GREY_A_LOGIT * texture[:, level.band, None, None, None].exp()
        pairs.append(_Pair(truth, picture, contrast, halved(landmarks), described(labels, texture)))
    return pairs


def _judging(verdicts: Tensor) -> Tensor:
    real, fake = verdicts.chunk(2)
    return (functional.softplus(-real) + functional.softplus(fake)).mean()


def _stray(difference: Tensor, style: Style, band: int) -> Tensor:
    return (difference.abs() / style.amplitudes[:, band, None]).mean() / _GREY_A_LOGIT


def _shifted(*batches: Tensor) -> list[Tensor]:
    """All by the same few pixels, so that a critic cannot learn places (Zhao et al., 2020)."""
    columns = batches[0].shape[3]
    down, right = torch.randint(8, (2,)).tolist()
    spare = (columns + 15) // 8 * 8 - columns
    return [functional.pad(batch, (right, spare - right, down, 8 - down)) for batch in batches]
