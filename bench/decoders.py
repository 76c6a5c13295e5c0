"""A seeded decoder with SmolLM2's layers and heads, whose key-value cache is inputs and outputs.

Its widths are small, so that its time is the engine's overhead and not arithmetic.
"""

import numpy as np
from onnx import ModelProto, TensorProto, helper

from onnx_networks import Network

LAYERS, HEADS, KEY_HEADS, HEAD_SIZE = 30, 9, 3, 16
WIDTH, KEY_WIDTH = HEADS * HEAD_SIZE, KEY_HEADS * HEAD_SIZE
HIDDEN, VOCABULARY, CONTEXT = 192, 256, 2048
EPSILON = 1e-5
FREQUENCIES = 1e5 ** -(np.arange(0, HEAD_SIZE, 2) / HEAD_SIZE)
CACHES = [f"{layer}.{part}" for layer in range(LAYERS) for part in ("key", "value")]


class Decoder(Network):
    def integers(self, value: int | list[int]) -> str:
        return self.constant(value, np.int64)

    def project(self, x: str, inputs: int, outputs: int) -> str:
        return self.op("MatMul", x, self.normal(inputs**-0.5, inputs, outputs))

    def gain(self) -> str:
        return self.constant(self.random.uniform(0.5, 1.5, WIDTH))

    def dimension(self, x: str, axis: int) -> str:
        return self.op("Gather", self.op("Shape", x), self.integers(axis))

    def shape(self, *sizes: str | int) -> str:
        first = self.integers([0])
        parts = [
            self.integers([size]) if isinstance(size, int) else self.op("Unsqueeze", size, first)
            for size in sizes
        ]
        return self.op("Concat", *parts, axis=0)

    def embed(self) -> str:
        return self.op("Gather", self.normal(1, VOCABULARY, WIDTH), "input_ids")

    def feed_forward(self, x: str) -> str:
        gate = self.project(x, WIDTH, HIDDEN)
        silu = self.op("Mul", gate, self.op("Sigmoid", gate))
        return self.project(self.op("Mul", silu, self.project(x, WIDTH, HIDDEN)), HIDDEN, WIDTH)

    def finish_decoder(self, x: str) -> ModelProto:
        declare = helper.make_tensor_value_info
        cache: list[str | int] = ["batch", KEY_HEADS, "past", HEAD_SIZE]
        inputs = [
            declare("input_ids", TensorProto.INT64, ["batch", "length"]),
            declare("attention_mask", TensorProto.INT64, ["batch", "total"]),
            *(declare(f"past.{name}", TensorProto.FLOAT, cache) for name in CACHES),
        ]
        results = [self.project(x, WIDTH, VOCABULARY), *(f"present.{name}" for name in CACHES)]
        outputs = [declare(name, TensorProto.FLOAT, None) for name in results]
        graph = helper.make_graph(self.nodes, "decoder", inputs, outputs, self.weights)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)


class FusedDecoder(Decoder):
    """As onnxruntime-genai's model builder writes it."""

    def contrib(self, kind: str, inputs: list[str], more: list[str], **attributes: float) -> str:
        name = self.op(kind, *inputs, domain="com.microsoft", **attributes)
        self.nodes[-1].output.extend(more)
        return name

    def add_and_normalize(self, x: str, residual: str) -> tuple[str, str]:
        total = f"sum{len(self.nodes)}"
        inputs, kind = [x, residual, self.gain()], "SkipSimplifiedLayerNormalization"
        return self.contrib(kind, inputs, ["", "", total], epsilon=EPSILON), total

    def build(self) -> ModelProto:
        lengths = self.op("ReduceSum", "attention_mask", self.integers([1]), keepdims=0)
        last = self.op("Cast", self.op("Sub", lengths, self.integers([1])), to=TensorProto.INT32)
        total = self.op("Cast", self.dimension("attention_mask", 1), to=TensorProto.INT32)
        angles = np.outer(np.arange(CONTEXT), FREQUENCIES)
        shared = [last, total, self.constant(np.cos(angles)), self.constant(np.sin(angles))]
        heads = {"num_heads": HEADS, "kv_num_heads": KEY_HEADS, "do_rotary": 1}
        residual = self.embed()
        x = self.op("SimplifiedLayerNormalization", residual, self.gain(), epsilon=EPSILON)
        for layer in range(LAYERS):
            caches = CACHES[2 * layer : 2 * layer + 2]
            packed = self.project(x, WIDTH, WIDTH + 2 * KEY_WIDTH)
            inputs = [packed, "", "", *(f"past.{name}" for name in caches), *shared]
            presents = [f"present.{name}" for name in caches]
            x = self.contrib("GroupQueryAttention", inputs, presents, **heads)
            x, residual = self.add_and_normalize(self.project(x, WIDTH, WIDTH), residual)
            x, residual = self.add_and_normalize(self.feed_forward(x), residual)
        return self.finish_decoder(x)


class TorchDecoder(Decoder):
    """As torch.onnx exports the Llama of Hugging Face's transformers."""

    def normalize(self, x: str) -> str:
        mean = self.op("ReduceMean", self.op("Pow", x, self.constant(2)), axes=[-1])
        root = self.op("Sqrt", self.op("Add", mean, self.constant(EPSILON)))
        scaled = self.op("Mul", x, self.op("Div", self.constant(1), root))
        return self.op("Mul", self.gain(), scaled)

    def split_heads(self, x: str, heads: int) -> str:
        shape = self.shape(self.dimension(x, 0), self.dimension(x, 1), heads, HEAD_SIZE)
        split = self.op("Reshape", self.project(x, WIDTH, heads * HEAD_SIZE), shape)
        return self.op("Transpose", split, perm=[0, 2, 1, 3])

    def rotate(self, x: str, cos: str, sin: str) -> str:
        start, middle, end, axis = (self.integers([n]) for n in (0, HEAD_SIZE // 2, 2**62, 3))
        high = self.op("Neg", self.op("Slice", x, middle, end, axis))
        turned = self.op("Concat", high, self.op("Slice", x, start, middle, axis), axis=-1)
        return self.op("Add", self.op("Mul", x, cos), self.op("Mul", turned, sin))

    def append_and_repeat(self, x: str, cache: str) -> str:
        present = f"present.{cache}"
        self.nodes.append(helper.make_node("Concat", [f"past.{cache}", x], [present], axis=-2))
        batch, total = self.dimension(present, 0), self.dimension(present, 2)
        wanted = self.shape(batch, KEY_HEADS, HEADS // KEY_HEADS, total, HEAD_SIZE)
        is_kept = self.op("Equal", wanted, self.integers([-1] * 5))
        wanted = self.op("Where", is_kept, self.integers([1] * 5), wanted)
        repeated = self.op("Expand", self.op("Unsqueeze", present, self.integers([2])), wanted)
        return self.op("Reshape", repeated, self.shape(batch, HEADS, total, HEAD_SIZE))

    def attend(self, x: str, layer: int, cos: str, sin: str, mask: str) -> str:
        query = self.rotate(self.split_heads(x, HEADS), cos, sin)
        key = self.rotate(self.split_heads(x, KEY_HEADS), cos, sin)
        keys = self.append_and_repeat(key, CACHES[2 * layer])
        values = self.append_and_repeat(self.split_heads(x, KEY_HEADS), CACHES[2 * layer + 1])
        scores = self.op("MatMul", query, self.op("Transpose", keys, perm=[0, 1, 3, 2]))
        scores = self.op("Mul", scores, self.constant(HEAD_SIZE**-0.5))
        end = self.shape(self.dimension(keys, 2))
        mask = self.op("Slice", mask, self.integers([0]), end, self.integers([3]))
        mixed = self.op("MatMul", self.op("Softmax", self.op("Add", scores, mask), axis=-1), values)
        shape = self.shape(self.dimension(x, 0), self.dimension(x, 1), -1)
        joined = self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), shape)
        return self.project(joined, WIDTH, WIDTH)

    def causal_mask(self, positions: str) -> str:
        one, total = self.integers(1), self.dimension("attention_mask", 1)
        columns = self.op("Range", self.integers(0), total, one)
        is_future = self.op("Greater", columns, self.op("Unsqueeze", positions, self.integers([1])))
        padding = self.op("Unsqueeze", "attention_mask", self.integers([1, 2]))
        is_hidden = self.op("Or", is_future, self.op("Equal", padding, self.integers(0)))
        lowest = self.constant(np.finfo(np.float32).min)
        return self.op("Where", is_hidden, lowest, self.constant(0))

    def build(self) -> ModelProto:
        past = self.dimension("past.0.key", 2)
        end = self.op("Add", past, self.dimension("input_ids", 1))
        positions = self.op("Range", past, end, self.integers(1))
        column = self.op("Unsqueeze", positions, self.integers([1]))
        column = self.op("Cast", column, to=TensorProto.FLOAT)
        angles = self.op("MatMul", column, self.constant(FREQUENCIES[None]))
        angles = self.op("Concat", angles, angles, axis=-1)
        cos, sin, mask = self.op("Cos", angles), self.op("Sin", angles), self.causal_mask(positions)
        x = self.embed()
        for layer in range(LAYERS):
            x = self.op("Add", x, self.attend(self.normalize(x), layer, cos, sin, mask))
            x = self.op("Add", x, self.feed_forward(self.normalize(x)))
        return self.finish_decoder(self.normalize(x))


def inputs_for(past: int, length: int = 1) -> list[np.ndarray]:
    random = np.random.RandomState(past)
    cache = random.normal(0, 1, (1, KEY_HEADS, past, HEAD_SIZE)).astype(np.float32)
    tokens = random.randint(VOCABULARY, size=(1, length), dtype=np.int64)
    return [tokens, np.ones((1, past + length), np.int64), *[cache] * len(CACHES)]
