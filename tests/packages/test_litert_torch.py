"""Small networks as LiteRT's converter for PyTorch writes them, against PyTorch."""

import litert_torch
import numpy as np
import pytest
import torch
from torch import nn

import package  # noqa: F401
import ulna

NETWORKS = {
    "convolutions": (
        lambda: nn.Sequential(
            nn.Conv2d(3, 8, 3, 2, 1),
            nn.GroupNorm(2, 8),
            nn.SiLU(),
            nn.ConvTranspose2d(8, 4, 2, 2),
            nn.Upsample(scale_factor=2, mode="bilinear"),
            nn.AdaptiveAvgPool2d(2),
        ),
        (1, 3, 8, 8),
    ),
    "transformer": (
        lambda: nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True),
        (2, 5, 8),
    ),
    "gru": (lambda: nn.GRU(4, 6, batch_first=True), (2, 3, 4)),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_a_converted_network(name, tmp_path):
    torch.manual_seed(0)
    make, shape = NETWORKS[name]
    network, x = make().eval(), torch.randn(shape)
    litert_torch.convert(network, (x,)).export(str(tmp_path / "model.tflite"))
    model, expected = ulna.load(tmp_path / "model.tflite"), network(x)
    results = dict(zip((port.alias for port in model.outputs), model.run(x.numpy()), strict=True))
    for index, theirs in enumerate(expected if isinstance(expected, tuple) else [expected]):
        np.testing.assert_allclose(results[f"output_{index}"], theirs.detach(), atol=1e-4)
