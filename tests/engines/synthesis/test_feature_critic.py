import pytest
import torch
from torch.nn import functional

from mammoreader.engines.synthesis.anatomy.examples import CROP
from mammoreader.engines.synthesis.anatomy.feature_critic import (
    FeatureCritic,
    ResidualFeatures,
    TransformerFeatures,
    features_of,
)
from mammoreader.engines.synthesis.anatomy.layout import BANDS
from mammoreader.engines.training import descend


def strands(count, broken):
    """Bright lines across grain. Broken ones have the same grey values, in shuffled stretches."""
    lines = (torch.rand(count, 1, CROP, 12 if broken else 1) < 0.1).float()
    return (
        0.4 + 0.1 * functional.interpolate(lines, CROP) + 0.01 * torch.randn(count, 1, CROP, CROP)
    )


@pytest.mark.parametrize("kind", [ResidualFeatures, TransformerFeatures])
def test_a_critic_on_frozen_features_soon_tells_long_strands_from_broken_ones(kind):
    torch.manual_seed(0)
    network, critic = kind(), FeatureCritic(0, kind.channels)
    told, optimiser = torch.zeros(2, 1 + BANDS), torch.optim.Adam(critic.parameters(), 0.05)
    lesson = features_of(network, strands(2, False), strands(2, True), torch.tensor(0.02))
    for _ in range(10):
        real, fake = (critic(levels, told) for levels in lesson)
        descend(optimiser, (functional.softplus(-real) + functional.softplus(fake)).mean())

    painted = strands(2, True).requires_grad_()
    unseen = features_of(network, strands(2, False), painted, torch.tensor(0.02))
    real, fake = (critic(levels, told).mean(1) for levels in unseen)
    assert real.min() > 0 > fake.max()
    fake.sum().backward()
    assert painted.grad.abs().max() > 0
    assert all(weight.grad is None for weight in network.parameters())
