"""Networks with seeded weights, spelled as PyTorch exports them to ONNX."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

PICTURE, CLASSES = [1, 3, 224, 224], 1000


class Network:
    """Collects nodes and weights. Each method gives the name of the tensor that it makes."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []
        self.random = np.random.RandomState(1)

    def constant(self, value: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        name = f"w{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def normal(self, deviation: float, *shape: int) -> str:
        return self.constant(self.random.normal(0, deviation, shape))

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def conv(
        self,
        x: str,
        inputs: int,
        outputs: int,
        size: int,
        stride: int = 1,
        group: int = 1,
        gain: float = 2,
    ) -> str:
        depth = inputs // group
        weights = self.normal((gain / (depth * size * size)) ** 0.5, outputs, depth, size, size)
        window = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [size // 2] * 4}
        return self.op("Conv", x, weights, self.normal(0.05, outputs), group=group, **window)

    def dense(self, x: str, inputs: int, outputs: int) -> str:
        product = self.op("MatMul", x, self.normal(inputs**-0.5, inputs, outputs))
        return self.op("Add", product, self.normal(0.05, outputs))

    def to_model(self, input_shape: list[int], output: str, output_shape: list[int]) -> ModelProto:
        inputs = [helper.make_tensor_value_info("input", TensorProto.FLOAT, input_shape)]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, output_shape)]
        graph = helper.make_graph(self.nodes, "network", inputs, outputs, self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)

    def to_classifier(self, x: str, channels: int) -> ModelProto:
        pooled = self.op("Flatten", self.op("GlobalAveragePool", x))
        weights = self.normal(channels**-0.5, CLASSES, channels)
        scores = self.op("Gemm", pooled, weights, self.normal(0.05, CLASSES), transB=1)
        return self.to_model(PICTURE, scores, [1, CLASSES])


def resnet18() -> ModelProto:
    net, channels = Network(), 64
    x = net.op("Relu", net.conv("input", 3, channels, 7, 2))
    x = net.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for width in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = width // channels
        branch = net.op("Relu", net.conv(x, channels, width, 3, stride))
        branch = net.conv(branch, width, width, 3, gain=0.3)
        shortcut = x if stride == 1 else net.conv(x, channels, width, 1, stride, gain=1)
        x, channels = net.op("Relu", net.op("Add", branch, shortcut)), width
    return net.to_classifier(x, channels)


def mobilenet_v2() -> ModelProto:
    net, channels = Network(), 32
    bounds = net.constant(0), net.constant(6)
    x = net.op("Clip", net.conv("input", 3, channels, 3, 2), *bounds)
    for expansion, width, blocks, first_stride in [
        (1, 16, 1, 1),
        (6, 24, 2, 2),
        (6, 32, 3, 2),
        (6, 64, 4, 2),
        (6, 96, 3, 1),
        (6, 160, 3, 2),
        (6, 320, 1, 1),
    ]:
        for block in range(blocks):
            hidden, stride = channels * expansion, first_stride if block == 0 else 1
            y = x if expansion == 1 else net.op("Clip", net.conv(x, channels, hidden, 1), *bounds)
            y = net.op("Clip", net.conv(y, hidden, hidden, 3, stride, group=hidden), *bounds)
            y = net.conv(y, hidden, width, 1, gain=1)
            x, channels = net.op("Add", x, y) if block else y, width
    return net.to_classifier(net.op("Clip", net.conv(x, channels, 1280, 1), *bounds), 1280)


def encoder(tokens: int = 128, width: int = 384, heads: int = 12, layers: int = 6) -> ModelProto:
    """A BERT encoder of MiniLM-L6's size."""
    net, shape = Network(), [1, tokens, width]
    split = net.constant([1, tokens, heads, width // heads], np.int64)
    merge = net.constant(shape, np.int64)

    def project(x: str, order: list[int]) -> str:
        return net.op("Transpose", net.op("Reshape", net.dense(x, width, width), split), perm=order)

    def attend(x: str) -> str:
        scores = net.op("MatMul", project(x, [0, 2, 1, 3]), project(x, [0, 2, 3, 1]))
        scores = net.op("Div", scores, net.constant((width // heads) ** 0.5))
        mixed = net.op("MatMul", net.op("Softmax", scores, axis=-1), project(x, [0, 2, 1, 3]))
        merged = net.op("Reshape", net.op("Transpose", mixed, perm=[0, 2, 1, 3]), merge)
        return net.dense(merged, width, width)

    def gelu(x: str) -> str:
        erf = net.op("Erf", net.op("Div", x, net.constant(2**0.5)))
        gated = net.op("Mul", x, net.op("Add", erf, net.constant(1)))
        return net.op("Mul", gated, net.constant(0.5))

    def add_and_normalize(x: str, y: str) -> str:
        total, scale = net.op("Add", y, x), net.constant(np.ones(width))
        bias = net.normal(0.05, width)
        return net.op("LayerNormalization", total, scale, bias, axis=-1, epsilon=1e-12)

    x = "input"
    for _ in range(layers):
        x = add_and_normalize(x, attend(x))
        x = add_and_normalize(x, net.dense(gelu(net.dense(x, width, 4 * width)), 4 * width, width))
    return net.to_model(shape, x, shape)


NETWORKS: dict[str, Callable[[], ModelProto]] = {
    "resnet18": resnet18,
    "mobilenetv2": mobilenet_v2,
    "encoder": encoder,
}
