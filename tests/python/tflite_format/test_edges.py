"""Values at and past the edge of what an operator can take, against LiteRT."""

import numpy as np
import pytest

from support import BACKENDS, UlnaError
from support.library import Session
from tflite_format.compare import LiteRT, check
from tflite_format.writer import Model, Options, Quant, Spec, type_code

FAR = [-1.7, 255.9, 256, 300.5, -300.5, 7e4, 2**31, -3e9, 2**63, -1e20, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("source", ["float16", "float32", "float64"])
@pytest.mark.parametrize("target", ["uint8", "int8", "uint16", "int16", "uint32", "int32", "int64"])
def test_casts_from_floats_saturate(source, target):
    model = Model()
    with np.errstate(over="ignore"):
        model.output(model.op("CAST", [model.input(np.array(FAR).astype(source))], Spec(target)))
    check(model)


@pytest.mark.parametrize(("name", "options"), [("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin")])
@pytest.mark.parametrize("axis", [0, 1])
def test_searches_skip_nan(name, options, axis):
    n, model = np.nan, Model()
    x = model.input(np.float32([[n, 1, -2], [1, n, -2], [-1, 2, n], [n, n, n]]))
    attributes = Options(options, output_type=type_code("int32"))
    model.output(model.op(name, [x, model.ints([axis])], Spec("int32"), attributes))
    check(model)


@pytest.mark.parametrize("name", ["ADD", "SUB", "MUL", "DIV", "MAXIMUM", "LESS", "NEG", "SUM"])
def test_a_scale_on_int32_is_ignored(name):
    model = Model()
    inputs = [model.input(np.int32([10, 20]), Quant(0.5))]
    if name != "NEG":
        inputs.append(model.ints([0]) if name == "SUM" else model.input(np.int32([3, 7]), Quant(4)))
    model.output(
        model.op(name, inputs, Spec("bool") if name == "LESS" else Spec("int32", Quant(2)))
    )
    check(model, lsb=0)


@pytest.mark.parametrize(
    ("name", "operands"),
    [
        ("GATHER", [[0, -1]]),
        ("GATHER_ND", [[[0, -1]]]),
        ("SLICE", [[0, 1], [2, 3]]),
        ("SLICE", [[0, -1], [2, 1]]),
        ("SLICE", [[3, 0], [-1, 1]]),
    ],
)
def test_positions_outside_a_tensor_fail(name, operands):
    model = Model()
    inputs = [model.input(np.ones((2, 3), "f")), *(model.input(np.int32(x)) for x in operands)]
    model.output(model.op(name, inputs))
    with pytest.raises(RuntimeError):
        LiteRT(model.to_bytes()).run(model.examples)
    for backend in BACKENDS:
        with pytest.raises(UlnaError, match="out of range"):
            Session(model.to_bytes(), backend).run(model.examples)
