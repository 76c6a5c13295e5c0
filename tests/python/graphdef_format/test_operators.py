"""Each operator that does not work on images, once or more."""

import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphdef_format.graphs import check, evaluate, expect, normal, ops, tf, trace

X = normal(2, 3, 4)
Y = normal(3, 1, seed=1)
INTEGERS = (X * 9).astype(np.int32)
DIVISORS = np.int32([[3], [-2], [5]])
FLAGS = X > 0

UNARY = """Abs Asinh Atan Ceil Cos Cosh Elu Erf Erfc Exp Floor Identity Inv IsNan LeakyRelu
LogSoftmax Neg OnesLike PreventGradient Rank Reciprocal Relu Relu6 Rint Round Selu Shape Sigmoid
Sign Sin Sinh Size Snapshot Softmax Softplus Softsign Square StopGradient Tan Tanh ZerosLike"""
BINARY = """Add AddV2 Atan2 Div DivNoNan Equal FloorDiv FloorMod Greater GreaterEqual Less LessEqual
Maximum Minimum Mod Mul NotEqual RealDiv SquaredDifference Sub"""


def positional(name, *constants, **attributes):
    """The operator as a function of its first inputs, with `constants` for the rest."""
    operator = inspect.unwrap(getattr(ops, name))
    return lambda *inputs: operator(*inputs, *constants, **attributes)


def case(name, inputs, *constants, **attributes):
    return pytest.param(positional(name, *constants, **attributes), inputs, id=name)


CASES = [
    *(case(name, [X * 3]) for name in UNARY.split()),
    *(case(name, [np.abs(X)]) for name in ("Log", "Rsqrt", "Sqrt")),
    *(case(name, [np.tanh(X)]) for name in ("Acos", "Asin", "Atanh")),
    *(case(name, [X, Y]) for name in BINARY.split()),
    *(case(name, [INTEGERS, DIVISORS]) for name in ("Div", "FloorDiv", "FloorMod", "Mod", "Equal")),
    *(case(name, [FLAGS, Y > 0]) for name in ("LogicalAnd", "LogicalOr")),
    *(case(name, [X], [0, -1]) for name in ("Max", "Mean", "Min", "Prod", "Sum")),
    *(case(name, [FLAGS], 1, keep_dims=True) for name in ("All", "Any")),
    case("Acosh", [np.abs(X) + 1]),
    case("ArgMax", [X], -1),
    case("ArgMin", [X], 0, output_type=tf.int32),
    case("BatchMatMul", [X, X], adj_y=True),
    case("BatchMatMulV2", [X, Y], adj_x=True),
    case("BatchMatMulV3", [X, Y], adj_x=True, Tout=tf.float32),
    case("BroadcastTo", [Y], [2, 3, 5]),
    case("Cast", [X * 9], DstT=tf.int32),
    case("Cast", [X.astype(np.float16)], DstT=tf.float32),
    case("Cast", [INTEGERS], DstT=tf.bool),
    case("Cast", [INTEGERS.astype(np.uint8)], DstT=tf.float32),
    case("CheckNumerics", [X], message="x"),
    case("ClipByValue", [X], -0.5, 0.7),
    case("Cumsum", [X], 1, exclusive=True, reverse=True),
    case("DivNoNan", [X, np.float32([0, 1, 0, 2])]),
    case("EnsureShape", [X], shape=[2, None, 4]),
    case("ExpandDims", [X], -2),
    case("FakeQuantWithMinMaxArgs", [X * 4]),
    case("FakeQuantWithMinMaxArgs", [X], min=-0.4, max=1.3, num_bits=5, narrow_range=True),
    case("FakeQuantWithMinMaxVars", [X], -0.9, 1.7),
    case("Fill", [np.int32([2, 3]), np.float32(1.5)]),
    case("Gather", [X, np.int32([[1, 0, 1]])]),
    case("GatherNd", [X, np.int32([[1, 2], [0, 0]])]),
    case("GatherV2", [X, np.int64([[3, 0], [1, 1]])], 2, batch_dims=1),
    case("LeakyRelu", [X], alpha=0.01),
    case("LogicalNot", [FLAGS]),
    case("MatMul", [X[0], X[1]], transpose_a=True),
    case("MatMul", [X[0]], X[1], transpose_b=True),
    case("Mean", [INTEGERS], [1], keep_dims=True),
    case("MirrorPad", [X], [[0, 1], [2, 1], [0, 3]], mode="REFLECT"),
    case("MirrorPad", [X], [[0, 2], [2, 1], [4, 0]], mode="SYMMETRIC"),
    case("OneHot", [INTEGERS[0]], 5, 2.0, -1.0),
    case("OneHot", [INTEGERS[0]], 5, 1, 0, axis=0),
    case("Pad", [X], [[0, 1], [2, 0], [1, 1]]),
    case("PadV2", [X], [[0, 1], [2, 0], [1, 1]], -3.0),
    case("PlaceholderWithDefault", [X], shape=None),
    case("Pow", [np.abs(X), Y]),
    case("Range", [np.int32(3)], 20, 4),
    case("Range", [np.float32(1)], -1.0, -0.25),
    case("Reshape", [X], [4, -1]),
    case("ReverseV2", [X], [0, -1]),
    case("ScatterNd", [np.int32([[3], [1], [3]]), X[0]], [5, 4]),
    case("Select", [FLAGS[:, 0, 0], X, -X]),
    case("SelectV2", [FLAGS[0, 0], X, Y]),
    case("Shape", [X], out_type=tf.int64),
    case("Slice", [X], [1, 0, 1], [1, -1, 2]),
    case("Split", [np.int32(2), X], num_split=2),
    case("SplitV", [X], [1, -1, 2], -1, num_split=3),
    case("Squeeze", [Y[None]]),
    case("Squeeze", [Y[None]], axis=[-1]),
    case("Tile", [X], [2, 1, 3]),
    case("TopKV2", [X], 2),
    case("Transpose", [X], [2, 0, 1]),
    case("Unpack", [X], num=3, axis=-2),
    case("Where", [FLAGS]),
    pytest.param(lambda *xs: ops.AddN(inputs=xs), [X, X * 2, -X / 3], id="AddN"),
    pytest.param(lambda *xs: ops.Concat(concat_dim=1, values=xs), [X[0], Y], id="Concat"),
    pytest.param(lambda *xs: ops.ConcatV2(values=xs, axis=-1), [X[0], Y, Y], id="ConcatV2"),
    pytest.param(lambda *xs: ops.IdentityN(input=xs), [X, INTEGERS], id="IdentityN"),
    pytest.param(lambda *xs: ops.Pack(values=xs, axis=1), [X, -X], id="Pack"),
]


@pytest.mark.parametrize(("function", "inputs"), CASES)
def test_operator(function, inputs):
    check(function, *inputs)


def test_stack_is_read_as_pack():
    def function(x):
        return tf.stack([x, -x], -1)

    graph = trace(function, X)
    next(node for node in graph.node if node.op == "Pack").op = "Stack"
    expect(graph, [X], evaluate(function, X))


bounds = st.none() | st.integers(-5, 5)
subscripts = st.integers(-2, 1) | st.builds(slice, bounds, bounds, st.sampled_from([1, 2, -1, -3]))


@given(
    st.lists(subscripts, max_size=3), st.lists(st.sampled_from([None, ...]), unique=True), st.data()
)
def test_strided_slice(entries, extras, data):
    index = tuple(data.draw(st.permutations(entries + extras)))
    check(lambda x: x[index], X)


def test_shape_arithmetic_follows_the_input():
    check(lambda x: tf.reshape(x, tf.stack([tf.shape(x)[0], -1, tf.shape(x)[2] // 2])), X)


@pytest.mark.parametrize("mode", ["MIN_COMBINED", "MIN_FIRST", "SCALED"])
@pytest.mark.parametrize("element_type", [tf.quint8, tf.qint8, tf.quint16])
def test_weights_that_are_stored_quantized(mode, element_type):
    stored = np.arange(-120, 120, 20).astype(element_type.name[1:])

    def function(x):
        weights = tf.constant(stored.view(element_type.as_numpy_dtype), element_type)
        return x * ops.Dequantize(input=weights, min_range=-0.7, max_range=1.9, mode=mode)

    check(function, normal(12))


@pytest.mark.parametrize(
    ("name", "thresholds"), [("NonMaxSuppressionV2", [0.2]), ("NonMaxSuppressionV3", [0.2, 0.1])]
)
@pytest.mark.parametrize("most", [0, 3, 50])
def test_suppression(name, thresholds, most):
    check(positional(name, most, *thresholds), normal(30, 4), normal(30))


def test_keyword_spotting_front_end():
    def function(audio):
        power = ops.AudioSpectrogram(
            input=audio, window_size=400, stride=160, magnitude_squared=True
        )
        return power, ops.Mfcc(spectrogram=power, sample_rate=16000)

    check(function, normal(1000, 1), tolerance=1e-4)
