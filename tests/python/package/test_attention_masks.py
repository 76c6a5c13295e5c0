"""Masks as exporters spell them out: right on any numbers, and not built at length x length."""

import numpy as np
import pytest

import ulna
from onnx_format.models import agree, as_source, floats, ints, one_node, parse
from support import BACKENDS
from support.library import Session

LOWEST = np.finfo(np.float32).min
TRIANGLE = np.tri(600, dtype=bool)[None, None]
CONSTANTS = {
    **{f"i{n}": np.int64(n) for n in range(4)},
    **{f"v{n}": ints(n) for n in range(4)},
    "v12": ints(1, 2),
    "most": np.int64(2**63 - 1),
    "zero": np.float32(0),
    "one": np.float32(1),
    "five": np.float32(5),
    "triangle": TRIANGLE,
    "float_triangle": np.float32(TRIANGLE),
    "holes": TRIANGLE & (np.arange(600) != 1),
}
# The queries are the last S of T tokens. `pad` is 1 for each key that is not padding.
FRAME = """
g (float[b,2,s,4] q, float[b,2,t,4] k, float[b,2,t,4] v, int64[c,u] pad) => (float[b,2,m,4] y) {{
    qs = Shape(q) ks = Shape(k) S = Gather(qs, i2) T = Gather(ks, i2) P = Sub(T, S)
    B1 = Gather(qs, v0) S1 = Gather(qs, v2) T1 = Gather(ks, v2) P1 = Sub(T1, S1)
    col = Range(i0, T, i1) own = Range(i0, S, i1) place = Range(P, T, i1) row = Unsqueeze(place, v1)
    ST = Concat<axis=0>(S1, T1) SS = Concat<axis=0>(S1, S1) all = Concat<axis=0>(B1, v1, S1, T1)
    pad4 = Unsqueeze(pad, v12) kept = Cast<to=9>(pad4)
    kt = Transpose<perm=[0,1,3,2]>(k) x = MatMul(q, kt)
    {mask}
    w = Softmax<axis=-1>(z)
    {guard}
    y = MatMul(p, v)
}}"""
PADDING = """wide = Expand(pad4, all) real = Cast<to=1>(wide) inverse = Sub(one, real)
    is_pad = Cast<to=9>(inverse) padding = Where(is_pad, fill, inverse) """
PAST = """full = Expand(fill, SS) next = Add(own, i1) nexts = Unsqueeze(next, v1)
    lower = Less(own, nexts) square = Where(lower, zero, full) SP = Concat<axis=0>(S1, P1)
    before = Expand(zero, SP) joined = Concat<axis=-1>(before, square)
    causal = Expand(joined, all) """
RECOGNIZED = {
    "ranges": "m = LessOrEqual(col, row) z = Where(m, x, fill)",
    "masked_fill": "m = Greater(col, row) z = Where(m, fill, x)",
    "added": "m = GreaterOrEqual(row, col) a = Where(m, zero, fill) z = Add(x, a)",
    "tril": """ones = Expand(one, ST) t = Trilu<upper=0>(ones) m = Equal(t, zero)
        z = Where(m, fill, x)""",
    "triu": "f = Expand(fill, ST) d = Add(P, i1) a = Trilu(f, d) z = Add(a, x)",
    "square": "f = Expand(fill, SS) a = Trilu(f, i1) z = Add(x, a)",
    "window": """d = Sub(row, col) far = GreaterOrEqual(d, i3) ahead = Less(d, i0)
        m = Or(far, ahead) z = Where(m, fill, x)""",
    "square_window": """r = Unsqueeze(own, v1) d = Sub(own, r) m = Greater(d, i1) n = Sub(r, own)
        o = Greater(n, i1) h = Or(m, o) z = Where(h, fill, x)""",
    "product": """m = LessOrEqual(col, row) c = Cast<to=1>(m) n = Sub(one, c) a = Mul(n, fill)
        z = Add(x, a)""",
    "count": """n = ReduceSum(pad4, v3) m = Less(col, n) c = LessOrEqual(col, row) h = And(m, c)
        z = Where(h, x, fill)""",
    "gpt2": """r = Slice(triangle, P1, T1, v2) m = Slice(r, v0, T1, v3) u = Where(m, x, fill)
        a = Where(kept, zero, fill) z = Add(u, a)""",
    "nanogpt": """r = Slice(float_triangle, v0, S1, v2) c = Slice(r, v0, S1, v3) m = Equal(c, zero)
        z = Where(m, fill, x)""",
    "capped": """d = Div(x, five) h = Tanh(d) u = Mul(h, five) m = LessOrEqual(col, row)
        z = Where(m, u, fill)""",
    "bias_first": "a = Cast<to=1>(pad4) u = Add(x, a) m = Greater(col, row) z = Where(m, fill, u)",
    "two_selects": "m = Greater(col, row) u = Where(m, fill, x) z = Where(kept, u, fill)",
    "causal_and_padding": """c = LessOrEqual(col, row) m = And(c, kept) e = Expand(m, all)
        a = Where(e, zero, fill) cut = Slice(a, v0, T1, v3) z = Add(x, cut)""",
    "expanded_padding": PADDING + "z = Add(x, padding)",
    "past": PAST + "z = Add(x, causal)",
    "past_plus_padding": PAST + PADDING + "a = Add(padding, causal) z = Add(x, a)",
    "past_filled": PAST
    + PADDING
    + "m = Cast<to=9>(padding) a = Where(m, fill, causal) z = Add(x, a)",
}
NEAR_MISSES = {
    "either": "c = LessOrEqual(col, row) n = Not(kept) m = Or(c, n) z = Where(m, x, fill)",
    "diagonal": "m = Equal(col, row) z = Where(m, fill, x)",
    "every_other": "d = Add(col, col) m = LessOrEqual(d, row) z = Where(m, x, fill)",
    "steps": "e = Add(T, T) d = Range(i0, e, i2) m = LessOrEqual(d, row) z = Where(m, x, fill)",
    "holes": "r = Slice(holes, P1, T1, v2) m = Slice(r, v0, T1, v3) z = Where(m, x, fill)",
    "shifted": "r = Slice(triangle, P1, T1, v2) e = Add(T1, v1) m = Slice(r, v1, e, v3)"
    " z = Where(m, x, fill)",
    "deep": "n0 = LessOrEqual(col, row) "
    + "".join(f"n{i + 1} = Not(n{i}) " for i in range(100))
    + "z = Where(n100, x, fill)",
    "endless": "d = Sub(col, row) m = LessOrEqual(d, most) z = Where(m, x, fill)",
    "not_zero": "m = LessOrEqual(col, row) a = Where(m, one, fill) z = Add(x, a)",
    "two_fills": "m = Greater(col, row) u = Where(m, fill, x) z = Where(kept, u, five)",
    "cap_last": "m = Greater(col, row) u = Where(m, fill, x) z = Tanh(u)",
    "biases_around": """a = Cast<to=1>(pad4) u = Add(x, a) m = Greater(col, row)
        r = Where(m, fill, u) z = Add(r, a)""",
}
MASKS = RECOGNIZED | NEAR_MISSES
NO_GUARD = "p = Identity(w)"
NAN_GUARD = "bad = IsNaN(w) p = Where(bad, zero, w)"


def model_of(mask, fill, guard=NO_GUARD):
    return parse(FRAME.format(mask=mask, guard=guard), fill=np.float32(fill), **CONSTANTS)


def inputs_of(queries, keys, spoilt=None):
    pad = np.ones((2, keys), np.int64)
    pad[0, -2:] = pad[1, :2] = 0
    inputs = [
        floats(2, 2, queries, 4),
        floats(2, 2, keys, 4, seed=1),
        floats(2, 2, keys, 4, seed=2),
    ]
    if spoilt:
        inputs[spoilt][0, 0, -1, 0] = np.nan
    return [*inputs, pad]


def assert_passes_change_nothing(model, runs):
    expected = Session(as_source(model), "reference", passes=False)
    for backend in BACKENDS:
        ours = Session(as_source(model), backend)
        for inputs in runs:
            np.testing.assert_allclose(ours.run(inputs)[0], expected.run(inputs)[0], atol=1e-5)


@pytest.mark.parametrize("fill", [-np.inf, LOWEST, -1e9, -3], ids=str)
@pytest.mark.parametrize("name", MASKS)
def test_a_mask_gives_what_its_graph_gives(name, fill):
    sizes = [(9, 9), (1, 1), (1, 7), (70, 70)]
    if name not in ("square", "square_window", "nanogpt"):
        sizes += [(20, 230)]
    runs = [inputs_of(*size, spoilt) for size in sizes for spoilt in (None, 1, 2)]
    for guard in (NO_GUARD, NAN_GUARD):
        assert_passes_change_nothing(model_of(MASKS[name], fill, guard), runs)


@pytest.mark.parametrize("name", MASKS)
def test_a_mask_agrees_with_onnx_runtime(name):
    agree(model_of(MASKS[name], -1e9), inputs_of(9, 9), inputs_of(1, 7))


@pytest.mark.parametrize("condition", ["m", "kept"])
@pytest.mark.parametrize("fill", [-np.inf, -1e9], ids=str)
def test_weights_may_be_cleared_after_the_softmax(condition, fill):
    mask = "c = LessOrEqual(col, row) m = And(c, kept) z = Where(m, x, fill)"
    model = model_of(mask, fill, f"p = Where({condition}, w, zero)")
    assert_passes_change_nothing(model, [inputs_of(9, 9, spoilt) for spoilt in (None, 1, 2)])
    kernels = [step.kernel for step in ulna.load(as_source(model)).steps()]
    assert ("attention" in kernels) == (condition == "m")


def assert_builds_no_square(model, inputs):
    length = inputs[0].shape[2]
    limits = ulna.Limits(tensor_bytes=2_000_000)
    session = ulna.load(as_source(model), threads=1, limits=limits).session()
    session.run(*inputs)
    assert session.memory().arena < length * length


@pytest.mark.parametrize("name", RECOGNIZED)
def test_no_square_mask_is_built(name):
    assert_builds_no_square(model_of(RECOGNIZED[name], LOWEST, NAN_GUARD), inputs_of(600, 600))


@pytest.mark.parametrize("name", ["square", "nanogpt", "expanded_padding"])
def test_a_mask_that_does_not_fit_is_still_an_error(name):
    inputs = inputs_of(3, 7)
    inputs[3] = inputs[3][:, :5]
    with pytest.raises(ValueError, match=r"broadcast|shape"):
        ulna.load(as_source(model_of(MASKS[name], -1e9))).run(*inputs)


def test_a_mask_may_make_the_batch():
    inputs = inputs_of(5, 5)
    inputs[:3] = [x[:1] for x in inputs[:3]]
    for name in ("two_selects", "causal_and_padding", "expanded_padding", "count"):
        assert_passes_change_nothing(model_of(MASKS[name], -1e9), [inputs])


@pytest.mark.parametrize("options", [{"is_causal": 1}, {"softcap": 2.0, "left_window_size": 9}])
def test_the_operator_builds_no_square_mask(options):
    x = floats(1, 2, 600, 4)
    operands = [x, x, x, None, None, None, ints(500)]
    model = one_node("Attention", operands, opset=25, fed=7, is_open=True, **options)
    assert_builds_no_square(model, [x, x, x, ints(500)])


@pytest.mark.parametrize("queries", [1, 20])
@pytest.mark.parametrize("by_count", [False, True])
def test_the_operator_never_reads_unused_slots(queries, by_count):
    q, k, v = floats(1, 2, queries, 4), floats(1, 2, 30, 4), floats(1, 2, 30, 4, seed=1)
    is_used = np.arange(30) < 21 if by_count else np.arange(30) % 3 > 0
    operands = [q, k[:, :, is_used], v[:, :, is_used]]
    plain = one_node("Attention", operands, opset=24, fed=3)
    expected = Session(as_source(plain), "reference").run(operands)[0]
    k[:, :, ~is_used], v[:, :, ~is_used] = np.inf, np.nan
    operands = [q, k, v, *([None, None, None, ints(21)] if by_count else [is_used[None]])]
    model = as_source(one_node("Attention", operands, opset=24, fed=7))
    for backend in BACKENDS:
        (y,) = Session(model, backend).run([x for x in operands if x is not None])
        np.testing.assert_allclose(y, expected, atol=1e-5)
