import numpy as np
import torch

from mammoreader.engines.backbone import features, load_backbone


def test_the_folded_network_gives_the_plain_one_s_features_for_any_pixel_type():
    images = np.random.default_rng(0).integers(0, 256, (5, 64, 64), np.uint8)
    with torch.no_grad():
        plain = load_backbone()(torch.from_numpy(images)[:, None] / 255).numpy()
    assert plain.std() > 0.05
    for same in (images, images.astype(np.uint16) * 257, list(images / 255)):
        np.testing.assert_allclose(features(same, 64), plain, atol=2e-3)
