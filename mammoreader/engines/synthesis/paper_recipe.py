"""The paper's DCGAN at 64x64: Tables 2 to 4, with the choices listed in docs/synthesis.md."""

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor, nn
from torch.nn import functional

from mammoreader.engines.synthesis.networks import Noise
from mammoreader.engines.synthesis.settings import PAPER, PAPER_LATENT_SIZE
from mammoreader.engines.training import Part, TrainingStep, best_device, descend, mixed_precision

LEARNING_RATE = 0.0002
BETAS = (0.5, 0.999)
WEIGHT_CLIP = 0.01


class PaperGenerator(nn.Module):
    def __init__(self, label_count: int) -> None:
        super().__init__()
        self.dense = nn.Linear(PAPER_LATENT_SIZE + label_count, 256 * 4 * 4)
        self.layers = nn.Sequential()
        for width in (256, 128, 64):
            enlarge = nn.ConvTranspose2d(width, width // 2, 4, 2, 1)
            self.layers.extend([enlarge, nn.ReLU(), nn.BatchNorm2d(width // 2)])
        self.layers.extend([nn.ConvTranspose2d(32, 1, 4, 2, 1), nn.Tanh()])
        self.apply(_initialise)

    def forward(self, latents: Tensor, labels: Tensor, noise: Noise | None = None) -> Tensor:
        """Grey values in 0..1. This generator takes no noise beyond its latent vector."""
        maps = self.dense(torch.cat([latents, labels], 1)).unflatten(1, (4, 4, 256))
        signed: Tensor = self.layers(maps.permute(0, 3, 1, 2))
        return (signed.float() + 1) / 2


class PaperDiscriminator(nn.Module):
    def __init__(self, label_count: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(1 + label_count, 64, 4, 2, 1), nn.LeakyReLU(0.2))
        for inputs, outputs in ((64, 64), (64, 128), (128, 256)):
            reduce = nn.Conv2d(inputs, outputs, 4, 2, 1)
            self.layers.extend([reduce, nn.LeakyReLU(0.2), nn.BatchNorm2d(outputs)])
        self.layers.extend([nn.Conv2d(256, 512, 3, 1, 1), nn.BatchNorm2d(512), nn.LeakyReLU(0.2)])
        self.layers.extend([nn.Flatten(), nn.Linear(512 * 4 * 4, 1)])
        self.apply(_initialise)

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        planes = labels[:, :, None, None].expand(-1, -1, *images.shape[2:])
        maps = torch.cat([2 * images - 1, planes], 1).contiguous(memory_format=torch.channels_last)
        verdicts: Tensor = self.layers(maps)
        return verdicts.float()


def _initialise(layer: nn.Module) -> None:
    # Radford et al., ICLR 2016, whose optimiser settings the paper takes.
    if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
        nn.init.normal_(layer.weight, std=0.02)


class PaperTrainee:
    def __init__(
        self, images: npt.NDArray[np.uint8], labels: npt.NDArray[np.float32], loss: str, seed: int
    ) -> None:
        self.images, self.labels, self.seed = images, labels, seed
        self.wasserstein = loss == "wasserstein"
        self.device = best_device()
        self.generator = PaperGenerator(labels.shape[1]).to(self.device)
        self.critic = PaperDiscriminator(labels.shape[1]).to(self.device)
        self.generator_optimiser = _adam(self.generator)
        self.critic_optimiser = _adam(self.critic)

    @property
    def parts(self) -> dict[str, Part]:
        return {
            "generator": self.generator,
            "critic": self.critic,
            "generator_optimiser": self.generator_optimiser,
            "critic_optimiser": self.critic_optimiser,
        }

    @property
    def keepsakes(self) -> dict[str, nn.Module]:
        return {"weights": self.generator}

    def step(self, step: TrainingStep) -> dict[str, float]:
        self.generator.train()
        real, labels = self._batch(step.index)
        with mixed_precision(self.device):
            latents = torch.randn(len(real), PAPER_LATENT_SIZE, device=self.device)
            fake = self.generator(latents, labels)
            on_real, on_fake = self.critic(real, labels), self.critic(fake.detach(), labels)
        critic_loss = descend(self.critic_optimiser, self._loss(on_real) + self._loss(-on_fake))
        if self.wasserstein:
            for weight in self.critic.parameters():
                weight.detach().clamp_(-WEIGHT_CLIP, WEIGHT_CLIP)
        with mixed_precision(self.device):
            on_fake = self.critic(fake, labels)
        generator_loss = descend(self.generator_optimiser, self._loss(on_fake))
        return {"generator": generator_loss, "discriminator": critic_loss}

    def _loss(self, verdicts: Tensor) -> Tensor:
        """The cost of these logits when "real" is the answer wanted."""
        return -verdicts.mean() if self.wasserstein else functional.softplus(-verdicts).mean()

    def _batch(self, index: int) -> tuple[Tensor, Tensor]:
        epoch, position = divmod(index, PAPER.steps_an_epoch(len(self.images)))
        order = np.random.default_rng([self.seed, epoch, 1]).permutation(len(self.images))
        # An epoch's last batch is filled up from its first.
        chosen = order.take(np.arange(PAPER.batch) + position * PAPER.batch, mode="wrap")
        images = torch.from_numpy(self.images[chosen]).to(self.device)[:, None] / 255
        return images, torch.from_numpy(self.labels[chosen]).to(self.device)


def _adam(network: nn.Module) -> torch.optim.Adam:
    return torch.optim.Adam(network.parameters(), LEARNING_RATE, BETAS)
