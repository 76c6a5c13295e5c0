"""The operands of convolutions and matmuls, in each way that converters store them."""

from dataclasses import dataclass

import numpy as np

from tflite_format.compare import OPTIMIZED, REFERENCE
from tflite_format.draws import dtype
from tflite_format.writer import Quant, Spec, Tensor

STATIC = [
    "float32",
    "float16 weights",
    "quint8",
    "qint8",
    "qint8 per channel",
    "qint16 per channel",
]
DYNAMIC_RANGE = ["dynamic range", "dynamic range per channel"]


@dataclass
class Operands:
    x: Tensor
    weights: Tensor
    bias: Tensor | None
    output: Spec
    kernels: object = REFERENCE


def _float_operands(d, scheme, shape, weight_shape, channels, static):
    def weights(shape):
        if scheme == "float32":
            return d.operand(d.array("float32", shape, -1, 1), "float32")
        stored = d.model.constant(d.array("float16", shape, -1, 1))
        return d.model.op("DEQUANTIZE", [stored], Spec(np.float32))

    x = d.input("float32", shape, static=static)
    return Operands(x, weights(weight_shape), weights([channels]), Spec(np.float32))


def operands(d, scheme, shape, weight_shape, channel_axis, static=(-1,), stored_as=None):
    """`stored_as` may be "int4", for narrower weights."""
    channels = weight_shape[channel_axis]
    if scheme.startswith("float"):
        return _float_operands(d, scheme, shape, weight_shape, channels, static)

    most = 7 if stored_as else 127
    scales = d.array("float32", [channels if "per channel" in scheme else 1], 0.5, 1) / most
    if scheme == "quint8":
        weights = d.model.constant(d.array(scheme, weight_shape), Quant(scales, d.int(100, 150)))
    else:
        stored = d.array("qint8", weight_shape, -most, most)
        weights = d.model.constant(stored, Quant(scales, 0, channel_axis), stored_as)
    if scheme in DYNAMIC_RANGE:
        bias = d.model.constant(d.array("float32", [channels]))
        x = d.input("float32", shape, static=static)
        return Operands(x, weights, bias, Spec(np.float32), OPTIMIZED)

    kind = scheme.split()[0]
    x = d.input(kind, shape, static=static)
    bias_scales = np.float32(x.quant.scale) * scales
    bias = d.array("float32", [channels]) / bias_scales
    bias = d.model.constant(
        bias.astype("int64" if kind == "qint16" else "int32"), Quant(bias_scales)
    )
    reach = 2 * np.sqrt(np.prod(weight_shape) / channels) + 4
    return Operands(x, weights, bias, Spec(dtype(kind), d.quant(kind, reach)))
