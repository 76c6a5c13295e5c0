"""Races the opencl back end against PyTorch on a seeded decoder of SmolLM2-135M's shape.

Ulna has the weights in Q4_0. PyTorch has the same numbers in float16, with merged projections, a
static cache and a CUDA graph. Both decode greedily after a prompt, and wait for each token.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import gguf
import numpy as np
import torch
from race_torch import capture
from torch.nn import functional

import ulna

LAYERS, WIDTH, HIDDEN, HEADS, KEY_HEADS, DEPTH, VOCABULARY = 30, 576, 1536, 9, 3, 64, 49152
CONTEXT, EPSILON, ROPE_BASE = 2048, 1e-5, 1e5
PROMPT_LENGTHS, TIMED_TOKENS, ROUNDS = [64, 1024], 128, 3
MATRICES = {
    "attn_q": (WIDTH, WIDTH),
    "attn_k": (KEY_HEADS * DEPTH, WIDTH),
    "attn_v": (KEY_HEADS * DEPTH, WIDTH),
    "attn_output": (WIDTH, WIDTH),
    "ffn_gate": (HIDDEN, WIDTH),
    "ffn_up": (HIDDEN, WIDTH),
    "ffn_down": (WIDTH, HIDDEN),
}
Q4_0 = gguf.GGMLQuantizationType.Q4_0


def write_model(path: Path) -> dict[str, torch.Tensor]:
    """Gives the weights' real values."""
    random, weights, writer = np.random.default_rng(0), {}, gguf.GGUFWriter(path, "llama")
    writer.add_block_count(LAYERS)
    writer.add_context_length(CONTEXT)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_HEADS)
    writer.add_layer_norm_rms_eps(EPSILON)
    writer.add_rope_freq_base(ROPE_BASE)

    def add(name: str, shape: tuple[int, ...]) -> None:
        if len(shape) == 1:
            reals = random.uniform(0.5, 1.5, shape).astype(np.float32)
            writer.add_tensor(f"{name}.weight", reals)
        else:
            blocks = gguf.quantize(
                random.standard_normal(shape, np.float32) / shape[1] ** 0.5, Q4_0
            )
            writer.add_tensor(f"{name}.weight", blocks, raw_dtype=Q4_0)
            reals = gguf.dequantize(blocks, Q4_0)
        weights[name] = torch.from_numpy(reals).cuda().half()

    add("token_embd", (VOCABULARY, WIDTH))
    add("output_norm", (WIDTH,))
    for layer in range(LAYERS):
        for name, shape in (MATRICES | {"attn_norm": (WIDTH,), "ffn_norm": (WIDTH,)}).items():
            add(f"blk.{layer}.{name}", shape)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return weights


class TorchDecoder:
    """Each step reads `token` and `position`, and leaves the next ones there."""

    def __init__(self, weights: dict[str, torch.Tensor], capacity: int) -> None:
        self.weights = dict(weights)
        merged = {"qkv": ("attn_q", "attn_k", "attn_v"), "gate_up": ("ffn_gate", "ffn_up")}
        for layer in range(LAYERS):
            for name, parts in merged.items():
                joined = torch.cat([weights[f"blk.{layer}.{part}"] for part in parts])
                self.weights[f"blk.{layer}.{name}"] = joined
        self.cache = torch.zeros(LAYERS, 2, KEY_HEADS, capacity, DEPTH).cuda().half()
        self.token, self.position = torch.zeros(2, 1, dtype=torch.long).cuda()
        self.slots = torch.arange(capacity).cuda()
        angles = self.slots[:, None] * ROPE_BASE ** -(torch.arange(0, DEPTH, 2).cuda() / DEPTH)
        self.cos = angles.cos()[..., None].half()
        self.sin = torch.stack([-angles.sin(), angles.sin()], -1).half()

    def project(self, x: torch.Tensor, norm: str, matrix: str) -> torch.Tensor:
        normalized = functional.rms_norm(x, [WIDTH], self.weights[norm], EPSILON)
        return functional.linear(normalized, self.weights[matrix])

    def step(self) -> torch.Tensor:
        x = self.weights["token_embd"][self.token]
        cos, sin = self.cos[self.position], self.sin[self.position]
        mask = torch.where(self.slots <= self.position, 0, -torch.inf).half().view(1, 1, 1, -1)
        for layer, cache in enumerate(self.cache):
            block = f"blk.{layer}."
            heads = self.project(x, block + "attn_norm", block + "qkv").view(-1, DEPTH)
            pairs = heads[: HEADS + KEY_HEADS].view(-1, DEPTH // 2, 2)
            pairs.copy_(torch.addcmul(pairs * cos, pairs.flip(-1), sin))
            cache.index_copy_(2, self.position, heads[HEADS:].view(2, KEY_HEADS, 1, DEPTH))
            queries = heads[:HEADS].view(1, KEY_HEADS, -1, DEPTH)  # a group's heads, as its tokens
            attended = functional.scaled_dot_product_attention(queries, cache[:1], cache[1:], mask)
            x.addmm_(attended.reshape(1, WIDTH), self.weights[block + "attn_output"].T)
            gate, up = self.project(x, block + "ffn_norm", block + "gate_up").chunk(2, -1)
            x.addmm_(functional.silu(gate) * up, self.weights[block + "ffn_down"].T)
        logits = self.project(x, "output_norm", "token_embd")
        self.token.copy_(logits.argmax(-1))
        self.position += 1
        return logits


def best_rate(decode: Callable[[], object], tokens: int) -> float:
    def seconds() -> float:
        began = time.perf_counter()
        decode()
        return time.perf_counter() - began

    return tokens / min(seconds() for _ in range(ROUNDS))


def race(model: ulna.Model, weights: dict[str, torch.Tensor], length: int) -> None:
    prompt = np.random.default_rng(1).integers(0, VOCABULARY, length).tolist()
    decoder = TorchDecoder(weights, length + TIMED_TOKENS)
    graph, logits = capture(decoder.step)
    decoder.position.zero_()
    for token in prompt:
        decoder.token.fill_(token)
        graph.replay()
    expected = logits.float().cpu().numpy()[0]
    generator = model.generator()

    def prefill() -> np.ndarray:
        generator.reset()
        return generator.feed(prompt)

    def decode_in_torch() -> None:
        decoder.position.fill_(length)
        for _ in range(TIMED_TOKENS):
            graph.replay()
            decoder.token.item()

    def decode_in_ulna() -> None:
        """The prompt is in the cache, and gives the first token, so one more is asked for."""
        list(generator.generate(prompt, max_tokens=TIMED_TOKENS + 1, stop_tokens=[]))

    difference = np.abs(prefill() - expected).max() / np.abs(expected).max()
    prefill_rate = best_rate(prefill, length)
    theirs, ours = (best_rate(decode, TIMED_TOKENS) for decode in (decode_in_torch, decode_in_ulna))
    print(
        f"| {length} | {theirs:.0f} | {ours:.0f} | {ours / theirs:.2f} | {prefill_rate:.0f} "
        f"| {difference:.1e} |"
    )


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    torch.set_grad_enabled(False)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; tokens per second\n")
    print("| Prompt | PyTorch | Ulna | Lead | Ulna's prefill | Difference of logits |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        weights = write_model(Path(folder, "decoder.gguf"))
        model = ulna.load(Path(folder, "decoder.gguf"), backends="opencl")
    for length in PROMPT_LENGTHS:
        race(model, weights, length)


if __name__ == "__main__":
    main()
