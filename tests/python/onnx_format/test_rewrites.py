"""Patterns that the passes simplify, on values for which a careless rewrite would show."""

import numpy as np
import pytest

from onnx_format.models import agree, as_source, ask, floats, ints, oracle, parse
from support import BACKENDS
from support.library import Session

INF = np.inf
EDGES = np.float32([0, -0.0, 1, -1.5, 100, -200, 1e10, -1e30, 1e-20, INF, -INF, np.nan])


def agree_by_element(model, *inputs, rtol=1e-5):
    expected = ask(oracle(model), inputs)
    for backend in BACKENDS:
        for got, wanted in zip(
            Session(as_source(model), backend).run(inputs), expected, strict=True
        ):
            np.testing.assert_allclose(got, wanted, rtol, strict=True, err_msg=backend)


@pytest.mark.parametrize(
    ("body", "a", "b"),
    [
        ("t = Add(x, a) y = Div(b, t)", 0, 1),
        ("s = Mul(x, a) t = Mul(s, b) y = Reciprocal(t)", -2, 3),
        ("t = Mul(x, a) y = Mul(t, b)", 1e30, 1e-30),
        ("t = Mul(x, a) y = Mul(t, b)", 1e-30, 1e30),
        ("y = Pow(x, a)", 0.5, 0),
        ("y = Pow(x, a)", -0.5, 0),
        ("r = Relu(x) m = Abs(x) d = Sub(x, m) n = Mul(d, a) y = Add(r, n)", 0.125, 0),
        ("r = Relu(x) m = Min(x, b) n = Mul(m, a) y = Add(r, n)", INF, 0),
    ],
)
def test_arithmetic(body, a, b):
    model = parse(f"g (float[N] x) => (y) {{ {body} }}", a=np.float32(a), b=np.float32(b))
    agree_by_element(model, EDGES)


@pytest.mark.parametrize("ending", ["Floor(t)", "Ceil(t)", "Cast<to=6>(t)"])
def test_scalings_ahead_of_rounding(ending):
    text = f"g (float[N] x) => (y) {{ s = Div(x, a) t = Mul(s, a) y = {ending} }}"
    agree_by_element(parse(text, a=np.float32(49)), np.arange(256, dtype=np.float32))


@pytest.mark.parametrize("holds", [False, True])
@pytest.mark.parametrize("shape", [(), (3,), (2, 3)])
def test_a_choice_that_is_the_same_everywhere(holds, shape):
    text = "g (float[3] x, float[1] other) => (y) { y = Where(holds, x, other) }"
    agree(parse(text, holds=np.full(shape, holds)), [floats(3), floats(1)])


def test_a_gate_on_infinity():
    model = parse("g (float[1,2,2,2] x, float[1,1,1,2] g) => (y) { t = Mul(x, g) y = Add(x, t) }")
    agree_by_element(model, np.full((1, 2, 2, 2), INF, "f"), np.float32([[[[0, -0.5]]]]))


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 5e-7), (np.float64, 1e-14)])
@pytest.mark.parametrize("sixth", [0.1666674, 0.16666667])
def test_a_constant_near_an_activation_s_own(dtype, rtol, sixth):
    name = "float" if dtype == np.float32 else "double"
    model = parse(
        f"""g ({name}[N] x) => (y) {{
            s = Add(x, three) c = Clip(s, zero, six) t = Mul(x, c) y = Mul(t, sixth)
        }}""",
        **{key: dtype(value) for key, value in {"three": 3, "zero": 0, "six": 6}.items()},
        sixth=dtype(sixth),
    )
    agree_by_element(model, np.arange(1, 9, dtype=dtype), rtol=rtol)


def test_exponentials_that_overflow_are_no_softmax():
    text = "g (float[N,2] x) => (y) { e = Exp(x) s = ReduceSum(e, last) y = Div(e, s) }"
    agree_by_element(parse(text, last=ints(1)), np.float32([[100, 1], [-200, -300], [1, 2]]))


@pytest.mark.parametrize("name", ["Floor", "Ceil", "Round"])
@pytest.mark.parametrize("scale", [0.1, 0.3, 0.7])
def test_rounding_between_quantizations(name, scale):
    model = parse(
        f"""g (int8[N] x) => (y) {{
            r = DequantizeLinear(x, scale, zero) s = {name}(r) y = QuantizeLinear(s, one, zero)
        }}""",
        scale=np.float32(scale),
        one=np.float32(1),
        zero=np.int8(0),
    )
    agree(model, [np.arange(-128, 128).astype(np.int8)])


def test_one_hot_vectors_meet_every_row():
    table = np.float32([[1, 2, 3], [INF, 4, 5], [6, np.nan, 7]])
    model = parse(
        """g (int64[N,1] x) => (y) { e = Equal(x, all) v = Cast<to=1>(e) y = MatMul(v, table) }""",
        all=ints(0, 1, 2),
        table=table,
    )
    agree_by_element(model, ints(0, 1, 2)[:, None])


def test_a_scale_that_would_overflow_the_weights():
    text = "g (float[N,2] x) => (y) { t = MatMul(x, w) y = Mul(t, scale) }"
    model = parse(text, w=np.float32([[1e30, 1], [2, 1]]), scale=np.float32(1e20))
    agree_by_element(model, np.float32([[1e-25, 1], [0, 1]]))


def test_a_slice_of_an_axis_longer_than_its_end():
    text = "g (float[N,M] x) => (y) { y = Slice(x, start, end) }"
    agree(parse(text, start=ints(0), end=ints(10**9)), [np.zeros((2 * 10**9, 0), "f")])


def test_a_computed_zero_copies_an_axis_of_an_empty_tensor():
    model = parse(
        """g (float[A,B] x) => (y) {
            first = Shape<start=1>(x)
            target = Concat<axis=0>(first, rest)
            y = Reshape(x, target)
        }""",
        rest=ints(-1),
    )
    agree(model, [floats(2, 0)], [floats(2, 3)])


def test_a_computed_zero_copies_an_axis():
    model = parse(
        """g (float[A,B,C] x, float[N] other) => (y, size) {
            first = Shape(other)
            target = Concat<axis=0>(first, rest)
            y = Reshape(x, target)
            size = Shape(y)
        }""",
        rest=ints(-1),
    )
    agree(model, [floats(2, 3, 4), floats(0)], [floats(2, 3, 4), floats(3)])
