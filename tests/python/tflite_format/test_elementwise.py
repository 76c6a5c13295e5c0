import math

import numpy as np
import pytest

from tflite_format.compare import OPTIMIZED, XNNPACK
from tflite_format.draws import ACTIVATIONS, BYTES, QUANTIZED, REAL, cases, dtype
from tflite_format.writer import Options, Quant, Spec

FLOAT = ["float32"]
SIGNED = ["float32", "qint8", "qint16"]
UNARY = {
    "ABS": [*SIGNED, "int32"],
    "CEIL": FLOAT,
    "COS": FLOAT,
    "ELU": ["float32", "qint8"],
    "EXP": ["float32", "qint8"],
    "FLOOR": FLOAT,
    "HARD_SWISH": ["float32", *BYTES],
    "NEG": ["float32", "int32", "int64"],
    "RELU": REAL,
    "RELU_0_TO_1": ["float32", *BYTES],
    "RELU_N1_TO_1": ["float32", *BYTES],
    "ROUND": FLOAT,
    "SIGN": ["float32", "float64", "int32"],
    "SIN": FLOAT,
    "SQUARE": FLOAT,
}


@pytest.mark.parametrize("name", UNARY)
@cases
def test_unary(name, d):
    kind = d.choice(UNARY[name])
    d.check(name, [d.input(kind, d.shape(1, 5))], d.spec(kind))


@cases
def test_relu6_keeps_its_quantization(d):
    kind = d.choice(REAL)
    d.check("RELU6", [d.input(kind, d.shape(), d.quant(kind, 8))])


@cases
def test_logical_not(d):
    d.check("LOGICAL_NOT", [d.input("bool", d.shape())])


@pytest.mark.parametrize("name", ["LOG", "SQRT", "RSQRT"])
@cases
def test_unary_on_positive_numbers(name, d):
    kind = d.choice(["float32", "qint8"])
    low = 0.01 if kind == "float32" else 31
    d.check(name, [d.input(kind, d.shape(), low=low)], d.spec(kind))


@pytest.mark.parametrize("name", ["LOGISTIC", "TANH"])
@cases
def test_squashing(name, d):
    kind = d.choice(["float32", *BYTES])
    quants = {
        "LOGISTIC": {"qint8": Quant(1 / 256, -128), "quint8": Quant(1 / 256, 0)},
        "TANH": {"qint8": Quant(1 / 128, 0), "quint8": Quant(1 / 128, 128)},
    }
    d.check(name, [d.input(kind, d.shape())], Spec(dtype(kind), quants[name].get(kind)))


def real(tensor, array):
    return (array.astype(np.float64) - tensor.quant.zero_point) * np.float32(tensor.quant.scale)


def stored(spec, reals):
    limits = np.iinfo(spec.type)
    levels = np.rint(reals / np.float32(spec.quant.scale)) + spec.quant.zero_point
    return levels.clip(limits.min, limits.max).astype(spec.type)


TABULATED = {
    "EXP": np.exp,
    "GELU": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
    "LOG": np.log,
    "LOGISTIC": lambda x: 1 / (1 + np.exp(-x)),
    "RSQRT": lambda x: x**-0.5,
    "TANH": np.tanh,
}


@pytest.mark.parametrize("name", TABULATED)
@cases
def test_functions_of_16_bits_are_exact(name, d):
    """LiteRT interpolates a table for these, and strays from the function."""
    x = d.input("qint16", d.shape(), low=1 if name in ("LOG", "RSQRT") else None)
    output = Spec(np.int16, Quant(2**-15)) if name in ("LOGISTIC", "TANH") else d.spec("qint16")
    d.expect(stored(output, TABULATED[name](real(x, d.model.examples[0]))), name, [x], output)


@cases
def test_leaky_relu(d):
    kind = d.choice(REAL)
    options = Options("LeakyRelu", alpha=d.choice([0.0, 0.01, 0.3, 1.5]))
    d.check("LEAKY_RELU", [d.input(kind, d.shape())], d.spec(kind), options)


@cases
def test_gelu(d):
    kind = d.choice(["float32", *BYTES])
    d.check("GELU", [d.input(kind, d.shape())], d.spec(kind), Options("Gelu", approximate=d.flag()))


@cases
def test_fake_quant(d):
    low, high = -d.int(0, 30) / 10, d.int(1, 30) / 10
    options = Options("FakeQuant", min=low, max=high, num_bits=d.int(2, 8))
    d.check("FAKE_QUANT", [d.input("float32", d.shape())], options=options)


def pair(d, kind, rank=5, same_quant=False, **second):
    """Two operands that broadcast, of which the second may be a constant."""
    shape = d.shape(0, rank)
    shapes = [shape, d.broadcastable(shape)] if d.flag() else [d.broadcastable(shape), shape]
    x = d.input(kind, shapes[0])
    quant = x.quant if same_quant else d.quant(kind)
    return [x, d.operand(d.array(kind, shapes[1], **second), kind, quant)]


@pytest.mark.parametrize("name", ["Add", "Sub", "Mul"])
@cases
def test_arithmetic(name, d):
    kind = d.choice([*REAL, "int32", "int64"])
    options = Options(name, fused_activation_function=d.choice(ACTIVATIONS))
    if name != "Mul":
        options.table.potScaleInt16 = False
    d.check(name.upper(), pair(d, kind, 6 if kind[0] != "q" else 5), d.spec(kind, 8), options)


@cases
def test_complex_mul(d):
    shape = d.shape()
    parts = [d.array("float32", [*dims, 2]) for dims in (shape, d.broadcastable(shape))]
    d.check("MUL", [d.feed(pairs.view(np.complex64)[..., 0]) for pairs in parts])


@cases
def test_div(d):
    kind = d.choice(["float32", "int32"])
    options = Options("Div", fused_activation_function=d.choice(ACTIVATIONS))
    d.check("DIV", pair(d, kind, low=1), options=options)


@cases
def test_quantized_div(d):
    """LiteRT's 8-bit kernel overflows on the smallest quotients."""
    kind, shape = d.choice(QUANTIZED), d.shape()
    inputs = [d.input(kind, shape), d.input(kind, shape, low=np.iinfo(dtype(kind)).max * 2 // 3)]
    x, y = (real(tensor, array) for tensor, array in zip(inputs, d.model.examples, strict=True))
    output = d.spec(kind)
    d.expect(stored(output, x / y), "DIV", inputs, output, Options("Div"))


@pytest.mark.parametrize("name", ["FLOOR_DIV", "FLOOR_MOD"])
@cases
def test_floored_division(name, d):
    bounds = d.choice([{"low": 1}, {"high": -1}])
    d.check(name, pair(d, d.choice(["float32", "int32", "int16", "int8"]), 4, **bounds))


@pytest.mark.parametrize("name", ["MAXIMUM", "MINIMUM"])
@cases
def test_extremes(name, d):
    d.check(name, pair(d, d.choice([*REAL, "int32", "int64"]), same_quant=True))


@cases
def test_squared_difference(d):
    kind = d.choice(["float32", "int32", "qint8"])
    d.check("SQUARED_DIFFERENCE", pair(d, kind, 4), d.spec(kind, 60))


@cases
def test_pow(d):
    kind, shape = d.choice(["float32", "int32"]), d.shape()
    x = d.input(kind, shape, low=0.1 if kind == "float32" else -6, high=6)
    d.check("POW", [x, d.input(kind, d.broadcastable(shape), low=0, high=4)])


@cases
def test_prelu(d):
    kind, shape = d.choice(["float32", *BYTES]), d.shape(2, 4)
    slopes = d.operand(d.array(kind, d.broadcastable(shape)), kind, d.quant(kind, 1))
    d.check("PRELU", [d.input(kind, shape), slopes], d.spec(kind))


@cases
def test_atan2(d):
    kind, shape = d.choice(["float32", "float64"]), d.shape()
    d.check("ATAN2", [d.input(kind, shape), d.input(kind, shape)])


@pytest.mark.parametrize(
    "name", ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]
)
@cases
def test_comparisons(name, d):
    kind = d.choice(["float32", "int32", "int64", *BYTES])
    d.check(name, pair(d, kind, 4, same_quant=True), Spec(bool))


@pytest.mark.parametrize("name", ["LOGICAL_AND", "LOGICAL_OR"])
@cases
def test_logic(name, d):
    d.check(name, pair(d, "bool", 4))


@pytest.mark.parametrize("name", ["BITWISE_XOR", "RIGHT_SHIFT"])
@cases
def test_bits(name, d):
    kind = d.choice(["int8", "uint8", "int16", "uint16", "int32", "uint32"])
    d.check(name, pair(d, kind, 4, low=0, high=7), kernels=OPTIMIZED)


@cases
def test_add_n(d):
    kind, shape = d.choice(["float32", "int32"]), d.shape()
    d.check("ADD_N", [d.input(kind, shape) for _ in range(d.int(2, 5))])


@cases
def test_select_picks_elements_or_rows(d):
    kind, shape = d.choice([*REAL, "int32", "bool"]), d.shape()
    condition = d.input("bool", d.choice([shape, shape[:1], []]))
    x = d.input(kind, shape)
    d.check("SELECT", [condition, x, d.input(kind, shape, x.quant)], Spec(x.type, x.quant, shape))


@cases
def test_select_v2_broadcasts(d):
    kind, shape = d.choice([*REAL, "int64", "bool"]), d.shape()
    condition = d.input("bool", d.broadcastable(shape))
    x = d.input(kind, d.broadcastable(shape))
    d.check(
        "SELECT_V2", [condition, x, d.input(kind, shape, x.quant)], Spec(x.type, x.quant, shape)
    )


@cases
def test_cast(d):
    types = ["float32", "float16", "float64", "int8", "uint8", "int16", "uint16", "int32"]
    types += ["uint32", "int64", "bool"]
    d.check("CAST", [d.input(d.choice(types), d.shape(), low=0)], Spec(d.choice(types)))


@cases
def test_cast_to_and_from_complex(d):
    x = d.array("float32", [*d.shape(), 2]).view(np.complex64)[..., 0]
    source, target = d.choice(
        [(x, "float32"), (x, "int32"), (x, "complex64"), (x.real, "complex64")]
    )
    d.check("CAST", [d.feed(source)], Spec(target))


@cases
def test_cast_truncates_negative_floats(d):
    d.check("CAST", [d.input("float32", d.shape())], Spec(d.choice(["int32", "int64", "int16"])))


@cases
def test_bitcast(d):
    source, target = (d.choice(["uint8", "int16", "int32", "uint32", "int64"]) for _ in range(2))
    ratio = dtype(target).itemsize // dtype(source).itemsize
    x = d.input(source, d.shape(1, 3) + [ratio] * (ratio > 1))
    d.check("BITCAST", [x], Spec(target), kernels=OPTIMIZED)


@cases
def test_quantize(d):
    source, target = d.choice(
        [("float32", kind) for kind in QUANTIZED]
        + [(source, target) for source in BYTES for target in BYTES]
        + [("qint16", "qint8"), ("qint16", "qint16"), ("quint8", "qint16")]
    )
    d.check("QUANTIZE", [d.input(source, d.shape())], d.spec(target))


@cases
def test_dequantize(d):
    x = d.input(d.choice([*QUANTIZED, "float16"]), d.shape())
    d.check("DEQUANTIZE", [x], Spec(np.float32))


@cases
def test_quantization_per_axis(d):
    shape = [size + 1 for size in d.shape()]
    axis = d.int(0, len(shape) - 1)
    quant = Quant(d.array("float32", shape[axis], 0.01, 0.1), d.array("int32", shape[axis]), axis)
    if d.flag():
        d.check("QUANTIZE", [d.input("float32", shape)], Spec(np.int8, quant, shape))
    else:
        d.check("DEQUANTIZE", [d.operand(d.array("qint8", shape), "qint8", quant)], Spec("float32"))


@cases
def test_fused_tanh(d):
    x, y = (d.array("float32", [3, 4]) for _ in range(2))
    options = Options("Add", fused_activation_function=4)
    d.expect(np.tanh(x + y), "ADD", [d.feed(x), d.feed(y)], options=options)


@pytest.mark.parametrize("name", ["ADD", "SUB", "MUL", "MAXIMUM"])
@cases
def test_float16_arithmetic(name, d):
    d.check(name, pair(d, "float16", 4), kernels=XNNPACK, tolerance=2**-10)


@cases
def test_bfloat16_constants_and_results(d):
    weights = np.round(d.array("float32", d.shape()) * 8) / 8
    narrow = d.model.op("CAST", [d.input("float32", weights.shape)], Spec("bfloat16"))
    wide = [
        d.model.op("CAST", [tensor], Spec(np.float32))
        for tensor in (narrow, d.model.constant(weights, stored_as="bfloat16"))
    ]
    d.check("ADD", wide)
