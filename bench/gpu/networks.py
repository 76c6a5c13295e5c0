"""The seeded networks that race_torch.py times."""

import torch
import torchvision
import transformers
from torch.fx.experimental.optimization import fuse

PICTURE = (3, 224, 224)
TOKENS = 128


class Bert(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = transformers.BertModel(transformers.BertConfig(), add_pooling_layer=False)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        states: torch.Tensor = self.model(input_ids=tokens).last_hidden_state
        return states


def from_torchvision(name: str) -> torch.nn.Module:
    network = torchvision.models.get_model(name).cuda()
    for weight in network.parameters():  # some scales and heads start at zero
        if weight.abs().max() < 1e-3:
            weight.uniform_(-0.1, 0.1)
    norms = [layer for layer in network.modules() if isinstance(layer, torch.nn.BatchNorm2d)]
    if not norms:
        return network.eval()
    for norm in norms:  # real statistics keep the activations from vanishing
        norm.momentum = 1
    network(torch.randn(8, *PICTURE, device="cuda"))
    return fuse(network.eval())


def make(name: str) -> tuple[torch.nn.Module, torch.Tensor]:
    """A network and its input. `name` is "bert" or torchvision's, and may end in @BATCH."""
    name, _, batch = name.partition("@")
    torch.manual_seed(1)
    if name == "bert":
        return Bert().cuda().eval(), torch.randint(30000, (int(batch or 1), TOKENS), device="cuda")
    return from_torchvision(name), torch.randn(int(batch or 1), *PICTURE, device="cuda")
