"""Downloads published models, and exports them as their users would.

Files are kept in ULNA_LARGE_MODELS, or else in the build folder, and made only once.
"""

import os
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import hf_hub_download

from support.build import BUILD

FOLDER = Path(os.environ.get("ULNA_LARGE_MODELS", BUILD / "large_models"))
CACHE = FOLDER / "downloads"
EXPORTERS = ("dynamo", "torchscript")
GPT2_LAYERS, GPT2_HEADS, GPT2_DEPTH = 6, 12, 64


def download(repository: str, name: str) -> Path:
    return Path(hf_hub_download(repository, name, cache_dir=CACHE))


def _export(name: str, exporter: str, describe: Callable[[], tuple]) -> Path:
    """`describe` gives a module, and for each input its name, an example and its open axes."""
    path = FOLDER / f"{name}_{exporter}" / "model.onnx"
    if path.exists():
        return path
    import torch

    module, inputs = describe()
    if exporter == "dynamo":
        shapes = [dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for _, _, axes in inputs]
        options = {"dynamic_shapes": shapes}
    else:
        options = {"dynamic_axes": {input_name: axes for input_name, _, axes in inputs}}
    unfinished = path.parent.with_suffix(".part")
    unfinished.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        module.eval(),
        tuple(example for _, example, _ in inputs),
        unfinished / path.name,
        input_names=[input_name for input_name, _, _ in inputs],
        dynamo=exporter == "dynamo",
        **options,
    )
    unfinished.rename(path.parent)
    return path


def _images() -> list[tuple]:
    import torch

    return [("images", torch.zeros(2, 3, 224, 224), {0: "batch"})]


def resnet18(exporter: str) -> Path:
    def describe() -> tuple:
        import timm

        return timm.create_model("resnet18.a1_in1k", pretrained=True, cache_dir=CACHE), _images()

    return _export("resnet18", exporter, describe)


def vit(exporter: str) -> Path:
    def describe() -> tuple:
        from transformers import AutoModelForImageClassification

        name = "google/vit-base-patch16-224"
        return AutoModelForImageClassification.from_pretrained(name, cache_dir=CACHE), _images()

    return _export("vit", exporter, describe)


def distilgpt2(exporter: str) -> Path:
    """Takes tokens, a mask and the cached keys and values; gives logits and the new cache."""

    def describe() -> tuple:
        import torch
        from transformers import AutoModelForCausalLM, DynamicCache

        class Step(torch.nn.Module):
            def __init__(self) -> None:
                super().__init__()
                self.model = AutoModelForCausalLM.from_pretrained(
                    "distilbert/distilgpt2", cache_dir=CACHE
                )

            def forward(self, tokens, mask, keys, values):
                cache = DynamicCache([(keys[i], values[i]) for i in range(GPT2_LAYERS)])
                logits = self.model(tokens, attention_mask=mask, past_key_values=cache).logits
                return (
                    logits,
                    torch.stack([layer.keys for layer in cache.layers]),
                    torch.stack([layer.values for layer in cache.layers]),
                )

        past = (GPT2_LAYERS, 2, GPT2_HEADS, 4, GPT2_DEPTH)
        return Step(), [
            ("tokens", torch.ones(2, 3, dtype=torch.int64), {0: "batch", 1: "new"}),
            ("mask", torch.ones(2, 7, dtype=torch.int64), {0: "batch", 1: "all"}),
            ("keys", torch.zeros(past), {1: "batch", 3: "past"}),
            ("values", torch.zeros(past), {1: "batch", 3: "past"}),
        ]

    return _export("distilgpt2", exporter, describe)
