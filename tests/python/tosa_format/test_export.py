"""Models as TOSA: valid to the reference model, near their source there, and alike in Ulna."""

from ctypes import c_uint64

import numpy as np
import pytest

from onnx_format.models import floats, integers, ints, one_node, parse
from support import BACKENDS, ROOT, UlnaError
from support.cli import inspect_model, output_of, run_model, ulna
from support.library import Session, call, library
from support.saving import saved
from tflite_format.compare import assert_close
from tflite_format.writer import Model, Options, Quant, Spec, type_code
from tosa_format.oracle import as_text, run_reference_model

IMAGE = floats(2, 4, 7, 6)


def check(source, inputs, lsbs=1):
    data = saved(source, to="tosa")
    expected = Session(source, "reference").run(inputs)
    expected = [y.astype(np.int32) if y.dtype == np.int64 else y for y in expected]
    oracle = run_reference_model(data, inputs, expected)
    for got, wanted in zip(oracle, expected, strict=True):
        assert_close(got, wanted, lsbs if got.itemsize == 1 and got.dtype != bool else 0)
    for backend in BACKENDS:
        for got, wanted in zip(Session(data, backend).run(inputs), oracle, strict=True):
            assert_close(got, wanted, context=backend)
    return data


UNARY = "Abs Neg Exp Erf Floor Ceil Round Sign Sin Cos Tanh Sigmoid Relu LeakyRelu Elu HardSigmoid"
UNARY += " HardSwish Gelu Softplus Softsign Softmax LogSoftmax GlobalAveragePool ArgMax ArgMin"
FLOAT_NODES = [
    *[(name, [IMAGE], 1, {}) for name in UNARY.split()],
    *[(name, [abs(IMAGE) + 1], 1, {}) for name in ("Sqrt", "Log", "Reciprocal")],
    *[
        (name, [IMAGE, floats(7, 1)], 2, {})
        for name in ("Add", "Sub", "Mul", "Div", "Min", "Max", "PRelu", "Less", "GreaterOrEqual")
    ],
    *[(f"Reduce{name}", [IMAGE, ints(1, 3)], 1, {}) for name in ("Sum", "Mean", "Max", "Prod")],
    *[("Pow", [IMAGE, np.float32(exponent)], 1, {}) for exponent in (3, 9, 10)],
    ("Cast", [IMAGE * 9], 1, {"to": 6}),
    ("Conv", [IMAGE, floats(5, 4, 3, 2), floats(5)], 1, {"strides": [3, 2], "pads": [1, 0, 0, 1]}),
    ("Conv", [IMAGE, floats(6, 2, 2, 2)], 1, {"group": 2, "dilations": [2, 1]}),
    ("Conv", [IMAGE, floats(8, 1, 3, 3)], 2, {"group": 4}),
    ("Conv", [floats(1, 3, 9), floats(2, 3, 2)], 1, {"strides": [2]}),
    ("Conv", [floats(1, 2, 4, 5, 4), floats(3, 2, 2, 3, 1)], 1, {}),
    ("ConvTranspose", [IMAGE, floats(4, 3, 3, 2)], 1, {"strides": [2, 2], "pads": [1, 0, 1, 1]}),
    ("MatMul", [IMAGE, floats(6, 5)], 1, {}),
    ("MatMul", [IMAGE, floats(4, 6, 3)], 2, {}),
    ("Gemm", [floats(5, 3), floats(4, 5), floats(4)], 2, {"transA": 1, "transB": 1}),
    ("MaxPool", [IMAGE], 1, {"kernel_shape": [2, 3], "strides": [2, 2], "ceil_mode": 1}),
    ("AveragePool", [IMAGE], 1, {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]}),
    ("AveragePool", [IMAGE], 1, {"kernel_shape": [3, 3], "pads": [1] * 4, "count_include_pad": 1}),
    ("LayerNormalization", [IMAGE, floats(6), floats(6, seed=1)], 1, {}),
    ("Resize", [IMAGE, None, None, ints(2, 4, 10, 15)], 1, {"mode": "linear"}),
    ("Resize", [IMAGE, None, None, ints(2, 6, 14, 5)], 1, {"mode": "nearest"}),
    *[
        ("Pad", [IMAGE, ints(0, 1, 2, 0, 0, 0, 1, 3)], 1, {"mode": mode})
        for mode in ("constant", "reflect", "edge")
    ],
    ("Slice", [IMAGE, ints(1, 5, 0), ints(3, 0, 6), ints(1, 2, 3), ints(1, -1, 2)], 1, {}),
    ("Gather", [IMAGE, np.array([[0, -1], [3, 2]], np.int32)], 2, {"axis": 2}),
    ("Concat", [IMAGE, floats(2, 1, 7, 6)], 2, {"axis": 1}),
    ("Split", [IMAGE, ints(1, 3)], 1, {"axis": 1, "outputs": 2}),
    ("Tile", [IMAGE, ints(1, 2, 1, 3)], 1, {}),
    ("DepthToSpace", [IMAGE], 1, {"blocksize": 2}),
    ("Where", [IMAGE > 0, IMAGE, floats(6)], 3, {}),
    ("Add", [integers(np.uint8, 9), integers(np.uint8, 9, seed=1)], 2, {}),
]


@pytest.mark.parametrize(("name", "operands", "fed", "attributes"), FLOAT_NODES)
def test_plain_operators(name, operands, fed, attributes):
    check(one_node(name, operands, fed=fed, **attributes).SerializeToString(), operands[:fed], 0)


def test_attention_with_shared_heads():
    operands = [floats(2, 4, 5, 8), floats(2, 2, 3, 8), floats(2, 2, 3, 6)]
    check(one_node("Attention", operands, opset=23, fed=3).SerializeToString(), operands)


def test_attention_gives_zeros_where_the_mask_hides_every_key():
    mask = np.float32([[0, -np.inf, 1], [-np.inf] * 3])
    operands = [floats(1, 2, 2, 8), floats(1, 2, 3, 8), floats(1, 2, 3, 6), mask]
    data = check(one_node("Attention", operands, opset=23, fed=4).SerializeToString(), operands)
    assert not Session(data, "reference").run(operands)[0][:, :, 1].any()


class Quantized(Model):
    def __init__(self, dtype, shape=(2, 6, 8, 5)):
        super().__init__()
        self.dtype, self.middle = dtype, 128 * (dtype == np.uint8)
        self.x = self.input(integers(dtype, *shape), Quant(0.05, self.middle - 9))

    def other(self, *shape):
        return self.input(integers(self.dtype, *shape, seed=1), Quant(0.02, self.middle + 20))

    def like(self, scale):
        return Spec(self.dtype, Quant(scale, self.middle + 3))

    def layer(self, name, x, shape, options, scale):
        axis = 3 if name == "DEPTHWISE_CONV_2D" else 0
        scales = np.linspace(0.001, 0.002, shape[axis] if self.dtype == np.int8 else 1)
        quant = Quant(scales, 121 if self.middle else 0, axis)
        weights = self.constant(integers(self.dtype, *shape), quant)
        bias = integers(np.int8, shape[axis]).astype(np.int32) * 20
        bias = self.constant(bias, Quant(scales * x.quant.scale))
        return self.op(name, [x, weights, bias], self.like(scale), options)


def conv_options(stride=1):
    return Options("Conv2D", stride_w=stride, stride_h=stride, fused_activation_function=3)


POOL = Options("Pool2D", stride_w=2, stride_h=2, filter_width=3, filter_height=3)
DEPTHWISE = Options("DepthwiseConv2D", stride_w=1, stride_h=1, depth_multiplier=1)
QUANTIZED_NODES = {
    **{
        name: lambda m, name=name: m.op(name, [m.x], m.like(0.03))
        for name in ("RELU", "RELU6", "LOGISTIC", "TANH", "HARD_SWISH", "QUANTIZE")
    },
    **{
        name: lambda m, name=name: m.op(name, [m.x, m.other(5)], m.like(0.11))
        for name in ("ADD", "SUB", "MUL", "MAXIMUM", "SQUARED_DIFFERENCE", "PRELU")
    },
    "CONV_2D": lambda m: m.layer("CONV_2D", m.x, (7, 3, 3, 5), conv_options(2), 0.03),
    "DEPTHWISE": lambda m: m.layer("DEPTHWISE_CONV_2D", m.x, (1, 3, 3, 5), DEPTHWISE, 0.02),
    "FULLY_CONNECTED": lambda m: m.layer("FULLY_CONNECTED", m.x, (9, 40), None, 0.05),
    "BATCH_MATMUL": lambda m: m.op("BATCH_MATMUL", [m.x, m.other(6, 5, 3)], m.like(0.3)),
    "AVERAGE_POOL_2D": lambda m: m.op("AVERAGE_POOL_2D", [m.x], options=POOL),
    "MAX_POOL_2D": lambda m: m.op("MAX_POOL_2D", [m.x], options=POOL),
    "MEAN": lambda m: m.op("MEAN", [m.x, m.ints([1, 2])], m.like(0.01)),
    "SOFTMAX": lambda m: m.op(
        "SOFTMAX",
        [m.x],
        Spec(m.dtype, Quant(1 / 256, m.middle - 128)),
        Options("Softmax", beta=0.7),
    ),
    "RESIZE_BILINEAR": lambda m: m.op("RESIZE_BILINEAR", [m.x, m.ints([9, 16])]),
    "RESIZE_NEAREST": lambda m: m.op("RESIZE_NEAREST_NEIGHBOR", [m.x, m.ints([12, 16])]),
    "PAD": lambda m: m.op("PAD", [m.x, m.ints([[0, 0], [1, 2], [0, 1], [0, 0]])]),
    "SPACE_TO_BATCH": lambda m: m.op(
        "SPACE_TO_BATCH_ND", [m.x, m.ints([2, 3]), m.ints([[1, 1], [0, 1]])]
    ),
    "BATCH_TO_SPACE": lambda m: m.op(
        "BATCH_TO_SPACE_ND", [m.x, m.ints([1, 2]), m.ints([[1, 0], [2, 1]])]
    ),
}


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("name", QUANTIZED_NODES)
def test_quantized_operators_stay_in_integers(name, dtype, tmp_path):
    model = Quantized(dtype)
    model.output(QUANTIZED_NODES[name](model))
    data = check(model.to_bytes(), model.examples)
    assert "FP32" not in as_text(data, tmp_path)


def test_imported_layers_reach_the_cpu_kernels_and_stay_exact():
    model = Quantized(np.int8, (1, 24, 24, 32))
    x = model.layer("CONV_2D", model.x, (40, 3, 3, 32), conv_options(), 0.06)
    x = model.layer("CONV_2D", x, (35, 1, 1, 40), conv_options(), 0.03)
    x = model.layer("DEPTHWISE_CONV_2D", x, (1, 3, 3, 35), DEPTHWISE, 0.02)
    x = model.layer("CONV_2D", x, (32, 1, 1, 35), conv_options(), 0.01)
    model.output(model.op("ADD", [x, model.x], model.like(0.06)))
    data = saved(model.to_bytes(), to="tosa")
    results = Session(data, "cpu", threads=2).run(model.examples)
    assert len(np.unique(results[0])) > 100
    np.testing.assert_array_equal(results, run_reference_model(data, model.examples, results))
    portable = run_model(data, model.examples, env={"ULNA_ISA": "portable"})
    np.testing.assert_array_equal(portable, results)
    kernels = {node["kernel"] for node in inspect_model(data)["nodes"]}
    assert not any("reference" in kernel for kernel in kernels), kernels


def test_the_program_converts_and_names_all_that_has_no_form(tmp_path):
    output_of("convert", ROOT / "examples/demo/shapes.tflite", tmp_path / "shapes.TOSA")
    assert inspect_model(tmp_path / "shapes.TOSA")["format"] == "tosa"
    text = "g (float[4] x) => (float[4] y) { [first] a = Atan(x)\n [second] y = CumSum(a, axis) }"
    model = parse(text, axis=np.array(0))
    (tmp_path / "odd.onnx").write_bytes(model.SerializeToString())
    done = ulna("convert", tmp_path / "odd.onnx", tmp_path / "odd.tosa")
    assert done.returncode == 1
    assert all(word in done.stderr for word in ("first", "'atan'", "second", "cumulate"))
    assert not list(tmp_path.glob("odd.tosa*"))


def test_dynamic_shapes_must_be_made_static():
    with pytest.raises(UlnaError, match="--shape"):
        saved(one_node("Relu", [IMAGE], is_open=True).SerializeToString(), to="tosa")
    with pytest.raises(UlnaError, match="--shape"):
        saved(parse("g (float[N,4] x) => (y) { y = Relu(x) }").SerializeToString(), to="tosa")


def test_suggested_sizes_and_narrowed_ports_are_announced(tmp_path):
    model = Model()
    x = model.input(floats(1, 4), dynamic_axes=[0])
    options = Options("ArgMax", output_type=type_code("int64"))
    model.output(model.op("ARG_MAX", [x, model.ints([1])], Spec(np.int64), options))
    (tmp_path / "m.tflite").write_bytes(model.to_bytes())
    notes = ulna("convert", tmp_path / "m.tflite", tmp_path / "m.tosa").stderr
    assert "is given the [1,4]" in notes
    assert "is int32 in TOSA" in notes


@pytest.mark.parametrize("body", ["y = Mul(x, x)", "y = ReduceSum(x)", "y = Cast<to=7>(real)"])
def test_int64_that_may_outgrow_32_bits_is_refused(body):
    model = parse(f"g (int64[4] x, float[4] real) => (y) {{ {body} }}")
    with pytest.raises(UlnaError, match="may not fit in TOSA's 32 bits"):
        saved(model.SerializeToString(), to="tosa")


@pytest.mark.parametrize("name", ["ArgMax", "ArgMin"])
def test_searches_keep_their_treatment_of_nan(name):
    x = np.float32([[np.nan, 1, -2], [1, np.nan, -2], [-1, 2, np.nan]])
    check(one_node(name, [x], axis=1).SerializeToString(), [x])


@pytest.mark.parametrize("target", ["uint8", "int16", "int32"])
def test_saturating_casts(target):
    model = Model()
    x = model.input(np.float32([-3e9, -1.5, 254.9, 300, 7e4, 3e9]))
    model.output(model.op("CAST", [x], Spec(target)))
    check(model.to_bytes(), model.examples, lsbs=0)


def test_the_back_end_follows_the_batch_and_leaves_the_rest():
    text = "g (float[N,4] x) => (float[N,4] y) { a = Exp(x)\n b = Atan(a)\n y = Softmax(b) }"
    data = parse(text).SerializeToString()
    nodes = inspect_model(data, "--backends", "tosa,reference")["nodes"]
    assert [node["backend"] for node in nodes] == ["tosa", "reference", "tosa"]
    session = Session(data, "tosa,reference")
    for x in (floats(3, 4), floats(5, 4)):
        assert_close(session.run([x])[0], Session(data, "reference").run([x])[0])


def test_the_back_end_ends_at_the_deadline():
    """Without it, the step would take hours."""
    x = np.zeros((1, 1, 1 << 22), np.float32)
    model = one_node("Conv", [x, floats(1, 1, 1 << 21)])
    session = Session(model.SerializeToString(), "tosa")
    call("ulna_session_prepare", session._handle)
    library.ulna_session_set_timeout(session._handle, c_uint64(500_000_000))
    with pytest.raises(UlnaError, match="passed its deadline"):
        session.run([x])


def test_the_back_end_passes_the_suite_for_back_ends():
    assert output_of("backends", "--test", "tosa").endswith(" 0 failed\n")
