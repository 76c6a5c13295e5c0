"""The forms that operators had in older opsets, which ONNX's own tests no longer cover."""

import numpy as np
import pytest

from onnx_format.models import (
    agree,
    as_source,
    ask,
    assert_close,
    floats,
    ints,
    node_agrees,
    one_node,
    oracle,
)
from support.library import Session

X = floats(2, 3, 4, 5)
POSITIVE = np.abs(X) + 0.1
PER_CHANNEL = [np.abs(floats(3, seed=seed)) for seed in range(4)]
PER_ELEMENT = [np.abs(floats(3, 4, 5, seed=seed)) for seed in range(4)]
NOTHING = np.zeros(0, np.float32)


def scales(*values):
    return np.array([1, 1, *values], np.float32)


FORMS = [
    ("ArgMax", 7, [X], {"axis": 2, "keepdims": 0}),
    ("AveragePool", 7, [X], {"kernel_shape": [3, 2], "pads": [1, 0, 1, 1]}),
    ("BatchNormalization", 7, [X, *PER_CHANNEL], {"spatial": 1, "momentum": 0.5}),
    ("BatchNormalization", 7, [X, *PER_ELEMENT], {"spatial": 0}),
    ("BatchNormalization", 9, [X[:, :, 0, 0], *PER_CHANNEL], {"epsilon": 0.1}),
    ("Clip", 7, [X], {"min": -0.5}),
    ("Clip", 10, [X], {"min": -0.5, "max": 0.25}),
    ("Clip", 11, [X, None, np.float32(0.25)], {}),
    ("DepthToSpace", 7, [floats(1, 8, 2, 3)], {"blocksize": 2}),
    ("Dropout", 7, [X], {"ratio": 0.25}),
    ("Flatten", 7, [X], {"axis": 4}),
    ("Gemm", 7, [floats(4, 3), floats(5, 4), floats(3, 1)], {"transA": 1, "transB": 1}),
    ("Gemm", 9, [floats(3, 4), floats(4, 5), floats(1, 5)], {"beta": 0.5}),
    ("GridSample", 16, [X, floats(2, 3, 3, 2)], {"mode": "bicubic"}),
    ("GroupNormalization", 18, [floats(2, 6, 4), *PER_CHANNEL[:2]], {"num_groups": 3}),
    ("Hardmax", 11, [X], {}),
    ("LogSoftmax", 11, [X], {"axis": -2}),
    ("MaxPool", 7, [X], {"kernel_shape": [2, 2], "auto_pad": "SAME_LOWER"}),
    ("OneHot", 9, [ints(0, 2, 1), np.float32([3]), np.float32([5, 7])], {"axis": 0}),
    ("Pad", 7, [X], {"pads": [0, 1, 2, 0, 0, 0, 1, 3], "value": 1.5}),
    ("Pad", 10, [X], {"pads": [0, 0, 2, 1, 0, 0, 1, 3], "mode": "reflect"}),
    ("Pad", 11, [X, ints(0, -1, 2, 0, 0, 0, -1, 3)], {}),
    ("PRelu", 7, [X, floats(3, 1, 1)], {}),
    ("ReduceL2", 11, [X], {"axes": [-1, 1]}),
    ("ReduceLogSum", 13, [POSITIVE], {"axes": [1], "keepdims": 0}),
    ("ReduceLogSumExp", 7, [X * 50], {"axes": [0, 2], "keepdims": 0}),
    ("ReduceMax", 17, [X], {}),
    ("ReduceSum", 11, [X], {"axes": [2]}),
    ("Resize", 10, [X, scales(2.5, 0.6)], {}),
    ("Resize", 10, [X, scales(1.5, 0.7)], {"mode": "linear"}),
    ("Resize", 11, [X, NOTHING, NOTHING, ints(2, 3, 7, 3)], {}),
    (
        "Resize",
        11,
        [X, NOTHING, scales(2, 3)],
        {"coordinate_transformation_mode": "tf_half_pixel_for_nn"},
    ),
    ("RoiAlign", 10, [X, np.float32([[0.5, 0, 3, 2.5]]), ints(1)], {"output_width": 2}),
    ("Scatter", 9, [floats(3, 3), ints(1, 0, 2)[None], floats(1, 3)], {}),
    ("Slice", 9, [X], {"starts": [1, -3], "ends": [1000, -1], "axes": [1, 3]}),
    ("Slice", 7, [X], {"starts": [1], "ends": [2]}),
    ("Softmax", 7, [X], {}),
    ("Softmax", 12, [X], {"axis": 0}),
    ("Split", 11, [X], {"axis": -1, "split": [2, 3], "outputs": 2}),
    ("Split", 13, [X], {"axis": 1, "outputs": 3}),
    ("Squeeze", 11, [X[:1, :, :1]], {"axes": [-2]}),
    ("Squeeze", 7, [X[:1, :, :1]], {}),
    ("TopK", 9, [X], {"k": 2, "axis": 2, "outputs": 2}),
    ("TopK", 10, [X, ints(3)], {"outputs": 2}),
    ("Unsqueeze", 11, [X], {"axes": [0, -1]}),
    ("Upsample", 7, [X], {"scales": [1.0, 1.0, 2.0, 1.5]}),
    ("Upsample", 9, [X, scales(2, 3)], {"mode": "linear"}),
]


@pytest.mark.parametrize(
    ("operator", "opset", "operands", "options"), FORMS, ids=[f"{f[0]}-{f[1]}" for f in FORMS]
)
def test_form(operator, opset, operands, options):
    node_agrees(operator, operands, opset=opset, **options)


def test_softmax_spans_the_last_axes_of_any_rank():
    model = one_node("Softmax", [X], opset=11, axis=-2)
    model.graph.input[0].type.tensor_type.ClearField("shape")
    agree(model, [X])


@pytest.mark.parametrize(
    ("operator", "operands", "options"),
    [
        ("Clip", [X, np.float32(0), np.float32(0.25)], {}),
        ("Resize", [X, None, None, ints(2, 3, 7, 3)], {}),
        (
            "RoiAlign",
            [X, np.float32([[0.5, 0, 3, 2.5]]), ints(1)],
            {"coordinate_transformation_mode": "half_pixel"},
        ),
        ("TopK", [X, ints(3)], {"outputs": 2}),
    ],
)
def test_a_newer_form_is_obeyed_under_an_older_opset(operator, operands, options):
    older, newer = (one_node(operator, operands, opset=opset, **options) for opset in (9, 21))
    assert_close(Session(as_source(older), "reference").run([X]), ask(oracle(newer), [X]))
