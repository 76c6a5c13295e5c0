import numpy as np
import pytest

from tflite_format.compare import OPTIMIZED
from tflite_format.draws import BYTES, INDICES, MOVABLE, REAL, cases, dtype
from tflite_format.writer import Options, Quant, Spec, type_code

REDUCERS = {
    "MEAN": [*REAL, "int32"],
    "SUM": [*REAL, "int32", "int64"],
    "REDUCE_MAX": [*REAL, "int32", "int64"],
    "REDUCE_MIN": [*REAL, "int32", "int64"],
    "REDUCE_PROD": ["float32", "int32"],
    "REDUCE_ANY": ["bool"],
    "REDUCE_ALL": ["bool"],
}


@pytest.mark.parametrize("name", REDUCERS)
@cases
def test_reduce(name, d):
    kind, shape = d.choice(REDUCERS[name]), d.shape(1, 5, 3)
    x = d.input(kind, shape, **({"low": -1, "high": 1.2} if name == "REDUCE_PROD" else {}))
    axes = [d.axis(len(shape)) for _ in range(d.int(0, len(shape)))]
    axes = d.operand(axes[0] if len(axes) == 1 and d.flag() else axes)
    output = d.spec(kind, 6) if name in ("MEAN", "SUM") and axes.table.shape != [0] else None
    d.check(name, [x, axes], output, Options("Reducer", keep_dims=d.flag()))


@pytest.mark.parametrize(("name", "table"), [("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin")])
@cases
def test_arg_reduce_takes_the_first_of_equals(name, table, d):
    shape, index = d.shape(), d.choice(INDICES)
    x = d.input(d.choice(["float32", "int32", "bool", *BYTES]), shape, low=0, high=3)
    axis = d.operand(np.full([1] * d.flag(), d.axis(len(shape))), d.choice(INDICES))
    d.check(name, [x, axis], Spec(index), Options(table, output_type=type_code(index)))


@cases
def test_cumsum(d):
    shape = d.shape()
    inputs = [d.input(d.choice(["float32", *INDICES]), shape), d.operand(d.axis(len(shape)))]
    d.check("CUMSUM", inputs, options=Options("Cumsum", exclusive=d.flag(), reverse=d.flag()))


@cases
def test_top_k(d):
    shape = [*d.shape(0, 2), d.int(1, 20)]
    x = d.input(d.choice(MOVABLE), shape, low=0, high=9)
    outputs = [Spec(x.type, x.quant), Spec(d.choice(["int32", "int16"]))]
    d.check("TOPK_V2", [x, d.operand(d.int(1, shape[-1]))], outputs, lsb=0)


@cases
def test_softmax(d):
    kind = d.choice(["float32", *BYTES])
    quant = {"qint8": Quant(1 / 256, -128), "quint8": Quant(1 / 256, 0)}.get(kind)
    x = d.input(kind, [*d.shape(0, 3), d.int(1, 20)])
    d.check(
        "SOFTMAX", [x], Spec(dtype(kind), quant), Options("Softmax", beta=d.choice([1, 0.3, 2]))
    )


@cases
def test_softmax_in_16_bits_is_exact(d):
    """LiteRT interpolates two tables here, and strays from the function."""
    x = d.input("qint16", [*d.shape(0, 2), d.int(1, 20)])
    powers = np.exp(d.model.examples[0] * float(np.float32(x.quant.scale)))
    expected = np.rint(powers / powers.sum(-1, keepdims=True) * 32768).clip(0, 32767)
    output = Spec(np.int16, Quant(1 / 32768))
    d.expect(expected.astype(np.int16), "SOFTMAX", [x], output, Options("Softmax", beta=1.0))


@cases
def test_log_softmax(d):
    kind = d.choice(["float32", *BYTES])
    quant = {"qint8": Quant(1 / 16, 127), "quint8": Quant(1 / 16, 255)}.get(kind)
    d.check(
        "LOG_SOFTMAX", [d.input(kind, [*d.shape(0, 3), d.int(1, 20)])], Spec(dtype(kind), quant)
    )


@cases
def test_l2_normalization(d):
    kind = d.choice(["float32", *BYTES])
    quant = {"qint8": Quant(1 / 128, 0), "quint8": Quant(1 / 128, 128)}.get(kind)
    x = d.input(kind, [*d.shape(0, 3), d.int(2, 20)])
    d.check("L2_NORMALIZATION", [x], Spec(dtype(kind), quant), Options("L2Norm"))


@cases
def test_local_response_normalization(d):
    """LiteRT's reference kernel leaves out the last channel of each window."""
    fields = {
        "bias": d.choice([1, 0.5]),
        "alpha": d.choice([1, 1e-2]),
        "beta": d.choice([0.5, 0.75]),
    }
    options = Options("LocalResponseNormalization", radius=d.int(0, 5), **fields)
    x = d.input("float32", [*d.shape(3, 3), d.int(1, 12)])
    d.check("LOCAL_RESPONSE_NORMALIZATION", [x], options=options, kernels=OPTIMIZED)
