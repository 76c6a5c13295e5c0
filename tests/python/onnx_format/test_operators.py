"""Combinations of attributes that ONNX's own tests leave out, against ONNX Runtime."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onnx_format.models import (
    agree,
    as_source,
    assert_close,
    floats,
    ints,
    node_agrees,
    one_node,
    parse,
)
from support import BACKENDS
from support.library import Session

IMAGE = floats(2, 4, 7, 6)
PADDINGS = [
    {"pads": [1, 0, 2, 1]},
    *({"auto_pad": p} for p in ("SAME_UPPER", "SAME_LOWER", "VALID")),
]


@pytest.mark.parametrize("padding", PADDINGS)
def test_padding(padding):
    window = {"strides": [2, 1], **padding}
    node_agrees("Conv", [IMAGE, floats(6, 2, 3, 2), floats(6)], group=2, **window)
    node_agrees("ConvTranspose", [IMAGE, floats(4, 3, 3, 2), floats(6)], group=2, **window)
    window["kernel_shape"] = [3, 2]
    node_agrees("AveragePool", [IMAGE], count_include_pad=1, **window)
    node_agrees("LpPool", [IMAGE], p=3, **window)
    for order in (0, 1):
        node_agrees("MaxPool", [IMAGE], outputs=2, storage_order=order, **window)


@pytest.mark.parametrize("padding", ["NOTSET", "SAME_UPPER", "SAME_LOWER"])
@pytest.mark.parametrize("size", [[14, 12], [13, 13], [15, 10]])
def test_conv_transpose_to_a_size(padding, size):
    operands = [IMAGE, floats(4, 3, 3, 3)]
    node_agrees("ConvTranspose", operands, strides=[2, 2], output_shape=size, auto_pad=padding)


COORDINATES = "half_pixel asymmetric align_corners pytorch_half_pixel half_pixel_symmetric"


@pytest.mark.parametrize("coordinates", COORDINATES.split())
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_resize(mode, coordinates):
    options = {"mode": mode, "coordinate_transformation_mode": coordinates}
    node_agrees("Resize", [IMAGE, None, None, ints(2, 4, 12, 5)], **options)
    node_agrees("Resize", [IMAGE, None, np.float32([2, 0.5])], axes=[2, 3], **options)


@pytest.mark.parametrize(
    ("mode", "border", "corners"),
    list(
        itertools.product(["nearest", "linear", "cubic"], ["zeros", "border", "reflection"], [0, 1])
    ),
)
def test_grid_sample(mode, border, corners):
    options = {"mode": mode, "padding_mode": border, "align_corners": corners}
    grid = floats(2, 5, 3, 2)
    if mode == "cubic":  # outside the image, ONNX Runtime departs from the standard and PyTorch
        grid = np.tanh(grid) * 0.99
    else:
        node_agrees("GridSample", [floats(1, 2, 3, 4, 5), floats(1, 2, 3, 4, 3)], **options)
    node_agrees("GridSample", [IMAGE, grid], **options)


@pytest.mark.parametrize("mode", ["avg", "max"])
def test_roi_align(mode):
    boxes = np.float32([[0, 0, 11, 13], [-4, 3, 5, 20], [2, 2, 2.5, 3]])
    options = {"output_height": 3, "output_width": 2, "spatial_scale": 0.5, "mode": mode}
    node_agrees("RoiAlign", [IMAGE, boxes, ints(0, 1, 1)], opset=16, **options)


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    ("operator", "gates", "activations", "options"),
    [
        ("RNN", 1, [], {}),
        ("RNN", 1, ["Relu"], {"clip": 0.5}),
        ("GRU", 3, [], {"linear_before_reset": 1}),
        ("GRU", 3, ["Sigmoid", "Softsign"], {"clip": 0.5}),
        ("LSTM", 4, [], {"input_forget": 1}),
        ("LSTM", 4, ["HardSigmoid", "Tanh", "Relu"], {}),
    ],
)
def test_recurrent(operator, gates, activations, options, direction):
    sides, units = 1 + (direction == "bidirectional"), 5
    operands = [
        floats(6, 3, 4),
        floats(sides, gates * units, 4) / 2,
        floats(sides, gates * units, units) / 2,
        floats(sides, 2 * gates * units),
        np.int32([6, 2, 4]),
        floats(sides, 3, units),
    ]
    if operator == "LSTM":
        operands += [floats(sides, 3, units, seed=1), floats(sides, 3 * units)]
    if activations:
        options = {**options, "activations": activations * sides}
    if "HardSigmoid" in activations:
        options |= {"activation_alpha": [0.3] * sides, "activation_beta": [0.4] * sides}
    outputs = 2 + (operator == "LSTM")
    node_agrees(
        operator, operands, outputs=outputs, hidden_size=units, direction=direction, **options
    )


@st.composite
def equations(draw):
    terms = draw(st.lists(st.text("abcD", max_size=3), min_size=1, max_size=3))
    start = draw(st.sampled_from(["", "..."]))
    letters = draw(st.permutations(sorted(set("".join(terms)))))
    result = draw(st.none() | st.integers(0, len(letters)))
    equation = " , ".join(start + term for term in terms)
    equation += "" if result is None else "->" + start + "".join(letters[:result])
    sizes = {"a": 2, "b": 3, "c": 4, "D": 1}
    batches = [draw(st.sampled_from([(), (1,), (2,), (3, 2)])) if start else () for _ in terms]
    return equation, [floats(*b, *map(sizes.get, t)) for b, t in zip(batches, terms, strict=True)]


@given(equations())
def test_einsum(case):
    equation, operands = case
    model = one_node("Einsum", operands, fed=len(operands), is_open=True, equation=equation)
    for backend in BACKENDS:
        (got,) = Session(as_source(model), backend).run(operands)
        np.testing.assert_allclose(got, np.einsum(equation, *operands), atol=1e-4, strict=True)


def test_attention_with_a_growing_cache():
    model = parse(
        """step (float[N,T,24] q, float[N,T,8] k, float[N,T,8] v, float[N,2,P,4] keys,
                 float[N,2,P,4] values) => (y, new_keys, new_values) {
            y, new_keys, new_values = Attention<is_causal=1, q_num_heads=6, kv_num_heads=2>(
                q, k, v, , keys, values)
        }""",
        opset=23,
    )
    runs = [
        [floats(2, new, 24), floats(2, new, 8), floats(2, new, 8, seed=1)]
        + [floats(2, 2, past, 4, seed=seed) for seed in (0, 1)]
        for new, past in [(3, 1), (1, 4), (2, 5)]
    ]
    agree(model, *runs)


@pytest.mark.parametrize(
    ("operator", "operands", "options"),
    [
        ("com.microsoft:BiasGelu", [IMAGE, floats(6)], {}),
        ("com.microsoft:FastGelu", [IMAGE, floats(6)], {}),
        ("com.microsoft:FusedMatMul", [IMAGE, floats(5, 6)], {"transB": 1, "alpha": 0.5}),
        ("com.microsoft:Gelu", [IMAGE], {}),
        ("com.microsoft:GridSample", [IMAGE, floats(2, 3, 3, 2)], {}),
        ("com.microsoft:QuickGelu", [IMAGE], {}),
        (
            "com.microsoft:SkipLayerNormalization",
            [IMAGE[0], IMAGE[1], *(floats(6, seed=seed) for seed in range(3))],
            {},
        ),
        ("com.microsoft:SkipSimplifiedLayerNormalization", [*IMAGE, floats(6)], {"epsilon": 0.1}),
        ("SimplifiedLayerNormalization", [IMAGE, floats(6)], {}),
        (
            "Col2Im",
            [floats(2, 12, 12), ints(6, 5), ints(3, 2)],
            {"strides": [2, 1], "pads": [1, 0] * 2},
        ),
        ("DFT", [floats(2, 6, 3, 1), np.int64(9), np.int64(1)], {"onesided": 1}),
        ("Flatten", [floats(0, 3, 2)], {}),
        ("InstanceNormalization", [IMAGE, floats(4), floats(4, seed=1)], {}),
        ("LpPool", [IMAGE], {"kernel_shape": [2, 4], "strides": [2, 3], "ceil_mode": 1}),
        ("ReduceSum", [IMAGE, ints()], {}),
        ("ReduceSum", [IMAGE, ints()], {"noop_with_empty_axes": 1}),
        ("STFT", [floats(2, 40, 1), np.int64(5), floats(12)], {}),
    ],
)
def test_operator(operator, operands, options):
    node_agrees(operator, operands, **options)


def test_an_input_of_unknown_rank():
    model = parse(
        """main (float[] x) => (y, z) {
            n = BatchNormalization(x, scale, scale, scale, scale)
            s = Softmax(n)
            t = Transpose(s)
            y = Flatten<axis=2>(t)
            z = GlobalMaxPool(n)
        }""",
        opset=12,
        scale=np.abs(floats(4)),
    )
    agree(model, [IMAGE], [IMAGE[..., 0]])


@pytest.mark.parametrize("backend", BACKENDS)
def test_random_numbers(backend):
    model = parse(
        """main (float[N] x) => (normal, other, uniform, coins) {
            normal = RandomNormalLike<mean=3.0, scale=2.0>(x)
            other = RandomNormalLike(x)
            uniform = RandomUniform<shape=[100, 200], low=-1.0, high=3.0, seed=7.0>()
            coins = Bernoulli(x)
        }"""
    )
    session, chances = (
        Session(as_source(model), backend, seed=1),
        [np.full(20000, 0.25, np.float32)],
    )
    normal, other, uniform, coins = first = session.run(chances)
    # Each bound is about five standard errors.
    assert (normal.mean(), normal.std()) == pytest.approx((3, 2), abs=0.07)
    assert np.mean(np.abs(other) < 1) == pytest.approx(0.6827, abs=0.017)
    assert abs(np.corrcoef(normal, other)[0, 1]) < 0.035
    assert -1 <= uniform.min() < -0.99
    assert 2.99 < uniform.max() < 3
    assert (uniform.mean(), coins.mean()) == pytest.approx((1, 0.25), abs=0.04)

    assert abs(np.corrcoef(normal, session.run(chances)[0])[0, 1]) < 0.035
    session.reset()
    assert_close(session.run(chances), first, share=0)


ATAN2 = """slope = Div(y, x)
    atan = Atan(slope)
    above = Add(atan, pi)
    below = Sub(atan, pi)
    is_above = Greater(y, zero)
    left = Where(is_above, above, below)
    is_left = Less(x, zero)
    angle = Where(is_left, left, atan)"""
ANGLES = {"pi": np.float32(np.pi), "zero": np.float32(0)}


def test_exported_atan2_is_nan_at_the_origin_as_its_graph_says():
    model = parse(f"g (float[5] y, float[5] x) => (float[5] angle) {{ {ATAN2} }}", **ANGLES)
    agree(model, np.float32([[0, 1, -2, 0, 3], [0, -1, -1, 2, 0]]))


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_spectrum_of_a_constant_signal_has_a_phase(backend):
    model = parse(
        f"""g (float[1,40,1] signal) => (angle) {{
            spectrum = STFT(signal, hop, window)
            turned = Transpose<perm=[0,2,1,3]>(spectrum)
            x = Gather<axis=-1>(turned, real)
            y = Gather<axis=-1>(turned, imaginary)
            {ATAN2}
        }}""",
        hop=np.int64(5),
        window=np.ones(20, np.float32),
        real=np.int64(0),
        imaginary=np.int64(1),
        **ANGLES,
    )
    assert np.isfinite(Session(as_source(model), backend).run([np.ones((1, 40, 1), "f")])).all()


def test_another_choice_of_an_arctangent_is_not_taken_for_atan2():
    model = parse(
        """g (float[2] y, float[2] x) => (float[2] angle) {
            slope = Div(y, x)
            atan = Atan(slope)
            is_small = Less(x, one)
            angle = Where(is_small, one, atan)
        }""",
        one=np.float32(1),
    )
    agree(model, np.float32([[0, 1], [0, 2]]))


def test_layer_normalization_keeps_its_bias_when_the_scale_has_another_type():
    x, scale, bias = floats(2, 6), floats(6).astype(np.float64), np.arange(6.0)
    model = one_node("LayerNormalization", [x, scale, bias], epsilon=0.0)
    expected = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True) * scale + bias
    assert_close(Session(as_source(model), "reference").run([x]), [expected])


@pytest.mark.parametrize("size", [1, 2, 7])
def test_determinants_that_need_pivots_or_are_zero(size):
    matrices = np.stack([floats(size, size), np.eye(size)[::-1], np.ones((size, size))])
    node_agrees("Det", [matrices.astype(np.float32)])
