"""How the improved DCGAN learns."""

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor
from torch.nn import functional

from mammoreader.engines.synthesis.adversarial import R1_INTERVAL, Adversaries, cut
from mammoreader.engines.synthesis.networks import (
    DRAFT_SIZE,
    MARGIN,
    Discriminator,
    Generator,
    to_image,
)
from mammoreader.engines.synthesis.settings import IMPROVED, LATENT_SIZE
from mammoreader.engines.training import (
    TrainingStep,
    descend,
    mixed_precision,
)

BATCH = IMPROVED.batch
CROP = 64
GENERATOR_PACE = 0.4
SETTLING_STEPS = 4000
R1_WHOLE = 0.05
R1_CROP = 0.004
AGREEMENT_WEIGHT = 20.0
MAX_SHIFT = 6


class ImprovedTrainee(Adversaries[Generator]):
    """One discriminator sees each image reduced to 64x64, another a full-resolution crop of it.

    `chances` are the images' probabilities of being drawn. Those marked `symmetric` (CC views)
    are as plausible upside down.
    """

    def __init__(
        self,
        images: npt.NDArray[np.uint8],
        labels: npt.NDArray[np.float32],
        chances: npt.NDArray[np.float64],
        symmetric: npt.NDArray[np.bool_],
        rate: float,
    ) -> None:
        self.images, self.labels, self.chances, self.symmetric = images, labels, chances, symmetric
        generator = Generator(labels.shape[1], images.shape[-1])
        self.whole = Discriminator(labels.shape[1], local=False)
        self.local = Discriminator(labels.shape[1], local=True)
        super().__init__(generator, [self.whole, self.local], rate)

    def step(self, step: TrainingStep) -> dict[str, float]:
        self.schedule(step, GENERATOR_PACE * min(1, SETTLING_STEPS / (step.index + 1)))
        real, labels = self._draw_real(step.rng)
        fake, disagreement = self._draw_fake(labels)

        critic_loss = self._critic_loss(real, [picture.detach() for picture in fake], labels)
        penalty = self._gradient_penalty(real, labels) if step.index % R1_INTERVAL == 0 else 0
        descend(self.critic_optimisers, critic_loss + penalty)

        self.critics.requires_grad_(False)
        with mixed_precision(self.device):
            verdicts = [self.whole(augment(fake[0]), labels)[0], self.local(fake[1], labels)[0]]
        fooling = torch.stack([functional.softplus(-v).mean() for v in verdicts]).sum()
        descend(self.generator_optimisers, fooling + AGREEMENT_WEIGHT * disagreement)
        self.critics.requires_grad_(True)

        self.update_average(step.index)
        return {"generator": fooling.item(), "discriminator": critic_loss.item()}

    def _draw_real(self, rng: np.random.Generator) -> tuple[list[Tensor], Tensor]:
        chosen = rng.choice(len(self.images), BATCH, p=self.chances)
        pixels = self.images[chosen]
        flipped = self.symmetric[chosen] & (rng.random(BATCH) < 0.5)
        pixels[flipped] = pixels[flipped, ::-1]
        images = torch.from_numpy(pixels).to(self.device)[:, None] / 255
        zoom = self.generator.zoom
        reduced = functional.avg_pool2d(images, zoom)
        crops = cut(images, choose_corners(reduced, CROP // zoom) * zoom, CROP)
        return [reduced, crops], torch.from_numpy(self.labels[chosen]).to(self.device)

    def _draw_fake(self, labels: Tensor) -> tuple[list[Tensor], Tensor]:
        """Drafts and detailed crops, and how far the crops stray from what their drafts show."""

        def noise(side: int) -> Tensor:
            return torch.randn(BATCH, 1, side, side, device=self.device)

        side = CROP // self.generator.zoom
        with mixed_precision(self.device):
            latents = torch.randn(BATCH, LATENT_SIZE, device=self.device)
            code = self.generator.encode(latents, labels)
            maps, logits = self.generator.draft(code, noise)
            drafts = to_image(logits[:, :, MARGIN:-MARGIN, MARGIN:-MARGIN])
            corners = choose_corners(drafts.detach(), side)
            context = side + 2 * MARGIN
            crops = self.generator.detail(
                cut(maps, corners, context), cut(logits, corners, context), code, noise
            )
        reduced = functional.avg_pool2d(crops, self.generator.zoom)
        return [drafts, crops], functional.l1_loss(reduced, cut(drafts, corners, side))

    def _critic_loss(self, real: list[Tensor], fake: list[Tensor], labels: Tensor) -> Tensor:
        wholes, crops = augment(torch.cat([real[0], fake[0]])), torch.cat([real[1], fake[1]])
        terms = []
        for critic, images in ((self.whole, wholes), (self.local, crops)):
            with mixed_precision(self.device):
                verdicts, maps = critic(images, labels.repeat(2, 1))
                drawn = critic.reconstruct(maps[:BATCH])
            terms += [
                functional.softplus(-verdicts[:BATCH]).mean(),
                functional.softplus(verdicts[BATCH:]).mean(),
                functional.l1_loss(drawn, functional.avg_pool2d(images[:BATCH], 2)),
            ]
        return torch.stack(terms).sum()

    def _gradient_penalty(self, real: list[Tensor], labels: Tensor) -> Tensor:
        """R1 (Mescheder et al., 2018) on half the batch, weighted up for the steps it skips."""
        half = BATCH // 2
        terms = []
        for critic, images, weight in (
            (self.whole, augment(real[0][:half]), R1_WHOLE),
            (self.local, real[1][:half].clone(), R1_CROP),
        ):
            images.requires_grad_(True)
            with mixed_precision(self.device):
                verdicts, _ = critic(images, labels[:half])
            (slope,) = torch.autograd.grad(verdicts.mean(1).sum(), images, create_graph=True)
            terms.append(slope.square().sum() / half * weight / 2)
        return R1_INTERVAL * torch.stack(terms).sum()


def choose_corners(drafts: Tensor, side: int) -> Tensor:
    """The (row, column) of one square in each draft, drawn by how much of it is breast."""
    centres = torch.multinomial((drafts > 0.04).flatten(1) + 0.02, 1)[:, 0]
    corners = torch.stack([centres // DRAFT_SIZE, centres % DRAFT_SIZE], 1) - side // 2
    jitter = torch.randint_like(corners, -side // 4, side // 4 + 1)
    return (corners + jitter).clamp(0, DRAFT_SIZE - side)


def augment(images: Tensor) -> Tensor:
    """Differentiable gain, shift and cut-out, for real and generated alike (Zhao et al., 2020)."""
    count, side, device = len(images), images.shape[-1], images.device
    gains = 1 + 0.3 * (torch.rand(count, 1, 1, 1, device=device) - 0.5)
    corners = torch.randint(2 * MAX_SHIFT + 1, (count, 2), device=device)
    shifted = cut(functional.pad(images * gains, (MAX_SHIFT,) * 4), corners, side)
    centres = torch.randint(side, (count, 2, 1), device=device)
    near = (torch.arange(side, device=device) - centres).abs() < side // 6
    return (shifted * ~(near[:, 0, None, :, None] & near[:, 1, None, None, :])).contiguous()
