import pytest
import torch
from torch.nn import functional

from mammoreader.engines.muon import orthogonalised
from mammoreader.engines.synthesis.improved_recipe import augment, cut
from mammoreader.engines.synthesis.layers import BOX, TENT, GeneratorLayer
from mammoreader.engines.synthesis.networks import MARGIN, FromRandomness, Generator


def no_noise(side):
    return torch.zeros(1, 1, side, side)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("interpolation", [BOX, TENT])
def test_enlarging_leaves_no_checkerboard(interpolation):
    layer = GeneratorLayer(4, 4, 8, interpolation)
    inner = layer(torch.ones(1, 4, 8, 8), torch.randn(1, 8), no_noise(16))[..., 3:-3, 3:-3]
    assert inner.abs().max() > 0.01
    assert inner.std((2, 3)).max() < 1e-5


@torch.no_grad()
def test_the_crop_that_training_judges_is_that_part_of_the_whole_image():
    generator = Generator(3)
    code = generator.encode(torch.randn(1, 64), torch.ones(1, 3))
    draft = generator.draft(code, no_noise)
    whole = generator.detail(*draft, code, no_noise)
    corner = torch.tensor([[0, 21]])
    crop = generator.detail(*(cut(x, corner, 16 + 2 * MARGIN) for x in draft), code, no_noise)
    assert whole.shape == (1, 1, 256, 256)
    torch.testing.assert_close(crop, whole[:, :, :64, 84:148], atol=0.004, rtol=0)


@torch.no_grad()
def test_the_larger_generator_has_enough_noise():
    network = FromRandomness(Generator(3, 512), 64)
    assert network(torch.randn(1, 64 + 2 * 512**2), torch.ones(1, 3)).shape == (1, 1, 512, 512)


def test_augmentation_changes_images_and_passes_gradients():
    images = torch.rand(4, 1, 64, 64, requires_grad=True)
    changed = augment(images)
    changed.sum().backward()
    assert functional.l1_loss(changed, images) > 0.1
    assert 0.5 < (images.grad > 0).float().mean() < 1


@torch.no_grad()
def test_training_and_sampling_compute_the_same_picture():
    network = FromRandomness(Generator(3), 64)
    inputs = torch.randn(1, 64 + 2 * 256**2), torch.ones(1, 3)
    torch.testing.assert_close(network.train()(*inputs), network.eval()(*inputs))


def test_orthogonalising_evens_out_the_singular_values():
    matrix = torch.randn(96, 24) * torch.logspace(0, -1.3, 24)
    before, after = (torch.linalg.svdvals(m.float()) for m in (matrix, orthogonalised(matrix)))
    assert before.max() / before.min() > 15
    assert 0.5 < after.min() < after.max() < 1.3
