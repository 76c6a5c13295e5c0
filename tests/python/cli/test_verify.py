"""verify and --dump, over every format and both layouts."""

import re

import numpy as np
import pytest

from armnn_format.test_files import RUNNING, file_of, inputs_of
from cli.models import SHAPES, STAR, build_toy, save, written
from graphdef_format.graphs import ops, trace
from onnx_format.models import floats, parse
from support import ROOT
from support.cli import input_flags, output_of, ulna
from tflite_format.writer import Model, Options

# Each network below computes a = conv(x), b = relu(a), c = conv(b), p = b * c and y = pool(p).
# All axes differ in length, so that no wrong permutation can pass.
X = floats(2, 3, 4, 6)
WEIGHTS = floats(3, 3)
TO_LAST = (0, 2, 3, 1)


def layers():
    a = np.einsum("oc,nchw->nohw", WEIGHTS, X)
    b = np.maximum(a, 0)
    c = np.einsum("oc,nchw->nohw", WEIGHTS, b)
    return {"a": a, "b": b, "c": c, "p": b * c, "y": (b * c).reshape(2, 3, 2, 2, 3, 2).max((3, 5))}


def onnx_network(folder):
    text = """g (float[2,3,4,6] x) => (float[2,3,2,3] y) {
        a = Conv(x, w)  b = Relu(a)  c = Conv(b, w)  p = Mul(b, c)
        y = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(p)
    }"""
    return written(folder, "m.onnx", parse(text, w=WEIGHTS[..., None, None]).SerializeToString())


def graphdef_network(folder, layout):
    def conv(x, name):
        kernel = WEIGHTS.T[None, None]
        return ops.Conv2D(
            input=x, filter=kernel, strides=[1] * 4, padding="VALID", data_format=layout, name=name
        )

    def network(x):
        b = ops.Relu(features=conv(x, "a"), name="b")
        p = ops.Mul(x=b, y=conv(b, "c"), name="p")
        size = [1, 1, 2, 2] if layout == "NCHW" else [1, 2, 2, 1]
        return ops.MaxPool(
            input=p, ksize=size, strides=size, padding="VALID", data_format=layout, name="y"
        )

    graph = trace(network, X if layout == "NCHW" else X.transpose(TO_LAST))
    return written(folder, "m.pb", graph.SerializeToString())


def tflite_network(folder):
    model = Model()
    operands = [model.constant(WEIGHTS[:, None, None]), model.constant(np.zeros(3, np.float32))]
    conv = Options("Conv2D", stride_w=1, stride_h=1)
    pool = Options("Pool2D", stride_w=2, stride_h=2, filter_width=2, filter_height=2)
    a = model.op("CONV_2D", [model.input(X.transpose(TO_LAST)), *operands], options=conv)
    b = model.op("RELU", [a])
    c = model.op("CONV_2D", [b, *operands], options=conv)
    p = model.op("MUL", [b, c])
    y = model.op("MAX_POOL_2D", [p], options=pool)
    model.output(y)
    for name, tensor in zip("abcpy", (a, b, c, p, y), strict=True):
        tensor.table.name = name
    return save(model, folder)


def converted(path, extension):
    output_of("convert", path, path.with_suffix(extension))
    return path.with_suffix(extension)


NETWORKS = {
    "onnx NCHW": onnx_network,
    "graphdef NCHW": lambda folder: graphdef_network(folder, "NCHW"),
    "graphdef NHWC": lambda folder: graphdef_network(folder, "NHWC"),
    "tflite NHWC": tflite_network,
    "ulna NCHW": lambda folder: converted(onnx_network(folder), ".ulna"),
    "ulna NHWC": lambda folder: converted(tflite_network(folder), ".ulna"),
    "tosa NCHW": lambda folder: converted(onnx_network(folder), ".tosa"),
    "tosa NHWC": lambda folder: converted(tflite_network(folder), ".tosa"),
}


def in_layout(kind, value):
    return value if kind.endswith("NCHW") else value.transpose(TO_LAST)


def arguments(kind, folder):
    return [NETWORKS[kind](folder), *input_flags([in_layout(kind, X)], folder)]


def dumped(folder, *args):
    output_of("run", *args, "--dump", folder / "dump")
    return [(path.stem[5:], np.load(path)) for path in sorted((folder / "dump").iterdir())]


def with_toy(folder, multiplication):
    build_toy(folder / "toy.so", "y *= host->value_get", multiplication)
    return "--plugins", folder, "--backends", "toy,cpu"


@pytest.fixture(scope="module")
def wrong_multiplication(tmp_path_factory):
    """It is wrong in one element only."""
    return with_toy(tmp_path_factory.mktemp("toy"), "y = (i == 7) + y * host->value_get")


@pytest.mark.parametrize("kind", NETWORKS)
def test_verify_blames_the_wrong_kernel_and_no_other(tmp_path, kind, wrong_multiplication):
    args = arguments(kind, tmp_path)
    assert "tensors agree with the reference" in output_of("verify", *args)
    done = ulna("verify", *args, *wrong_multiplication)
    assert done.returncode == 1
    assert done.stderr.startswith("ulna: 1 of ")
    assert ("" if kind.startswith("tosa") else "the first is 'p'") + ", from toy_mul" in done.stderr
    assert done.stdout.count("WRONG") == 1


@pytest.mark.parametrize("flags", [[], ["--no-passes", "--backends", "reference"]])
@pytest.mark.parametrize("kind", [kind for kind in NETWORKS if not kind.startswith("tosa")])
def test_dump_keeps_the_files_names_and_layout(tmp_path, kind, flags):
    found = dumped(tmp_path, *arguments(kind, tmp_path), *flags)
    names = "".join(name[0] for name, _ in found)
    assert names.startswith("abcpy") if flags else set("bpy") <= set(names)
    for name, value in found:
        np.testing.assert_allclose(value, in_layout(kind, layers()[name[0]]), atol=1e-5)


@pytest.mark.parametrize("kind", ["tosa NCHW", "tosa NHWC"])
def test_dump_of_tosa_whose_transposes_are_the_files_own(tmp_path, kind):
    args = arguments(kind, tmp_path)
    plain = dict(dumped(tmp_path / "plain", *args, "--no-passes"))
    found = dumped(tmp_path, *args)
    for name, value in found:
        np.testing.assert_allclose(value, plain[name], atol=1e-5)
    np.testing.assert_allclose(found[-1][1], in_layout(kind, layers()["y"]), atol=1e-5)


@pytest.mark.parametrize("kind", ["Convolution2d", "Pooling2d", "BatchNormalization", "Resize"])
@pytest.mark.parametrize("name_length", [b"\t", b"\0"])
def test_armnn_layers_in_both_layouts(tmp_path, kind, name_length):
    for index, case in enumerate(case for case in RUNNING if case["kind"] == kind):
        folder = tmp_path / str(index)
        file = file_of(case).replace(b"\t\0\0\0the layer", name_length + b"\0\0\0the layer")
        args = [written(folder, "m.armnn", file), *input_flags(inputs_of(case), folder)]
        output_of("verify", *args)
        found = dumped(folder, *args, "-o", folder)
        assert len(found) == 1
        np.testing.assert_array_equal(found[0][1], np.load(folder / "output_0.npy"))


@pytest.mark.parametrize(
    "answers", sorted((ROOT / "tests/cases").glob("*.npz")), ids=lambda p: p.stem
)
def test_verify_agrees_on_recorded_cases(tmp_path, answers):
    inputs = [value for key, value in sorted(np.load(answers).items()) if key.startswith("input")]
    output_of("verify", answers.with_suffix(""), *input_flags(inputs, tmp_path))


def test_verify_agrees_on_the_demo():
    assert "tensors agree with the reference" in output_of("verify", SHAPES, "-i", STAR)


@pytest.mark.parametrize(
    ("multiplication", "words"),
    [
        ("y *= 1 * host->value_get", None),
        ("y = i == 0 ? 0 : y * host->value_get", "holds 0 for nan"),
        ("y = i == 1 ? 3e38 : y * host->value_get", "for inf"),
        ("y *= (i == 1 ? -1 : 1) * host->value_get", "holds -inf for inf"),
        ("y = i == 3 ? 0.0 / 0.0 : y * host->value_get", "nan for 4"),
        ("y *= 1.01 * host->value_get", "for 4"),
    ],
)
def test_nan_and_infinity_agree_only_with_their_like(tmp_path, multiplication, words):
    text = "g (float[4] x) => (float[4] y) { y = Mul(x, w) }"
    model = written(tmp_path, "m.onnx", parse(text, w=np.float32([5, 4, 3, 2])).SerializeToString())
    x = written(tmp_path, "x.npy", np.array([np.nan, np.inf, -np.inf, 2], np.float32))
    done = ulna("verify", model, "-i", x, *with_toy(tmp_path, multiplication))
    assert done.returncode == (words is not None)
    assert (words or "") in done.stderr.replace("-nan", "nan")


def test_verify_gives_the_reference_the_same_random_numbers(tmp_path):
    text = "g (float[64] x) => (float[64] y) { r = RandomNormalLike(x)  y = Add(x, r) }"
    output_of("verify", written(tmp_path, "m.onnx", parse(text).SerializeToString()))


def test_the_tolerance_can_be_tightened(tmp_path):
    """The passes fold the factor into the weights, which rounds differently."""
    text = "g (float[1,64,4,4] x) => (float[1,8,4,4] y) { a = Conv(x, w)  y = Mul(a, factor) }"
    model = parse(text, w=floats(8, 64, 1, 1), factor=floats(8, 1, 1))
    path = written(tmp_path, "m.onnx", model.SerializeToString())
    output_of("verify", path)
    done = ulna("verify", path, "--tolerance", 1e-12)
    assert done.returncode == 1
    assert "the first is 'y'" in done.stderr


def test_both_sides_draw_the_same_unseeded_noise(tmp_path):
    model = parse("g (float[64] x) => (y) { noise = RandomNormalLike(x)  y = Add(x, noise) }")
    path = written(tmp_path, "m.onnx", model.SerializeToString())
    assert "agree with the reference" in output_of("verify", path)


# A layer norm as JAX exports it, with the variance as E[x^2] - E[x]^2.
MOMENTS = """
    mean = ReduceMean(x, axes)  squares = Mul(x, x)  mean_square = ReduceMean(squares, axes)
    squared_mean = Mul(mean, mean)  variance = Sub(mean_square, squared_mean)
    padded = Add(variance, epsilon)  deviation = Sqrt(padded)
    centred = Sub(x, mean)  y = Div(centred, deviation)
"""
PLACES_OF_MOMENTS = {
    "alone": f"g (float[4,64] x) => (float[4,64] y) {{ {MOMENTS} }}",
    "in a loop": f"""g (float[4,64] first) => (float[4,64] last) {{
        last = Loop(two, yes, first) <
            body = b (int64 i, bool more, float[4,64] x) => (bool again, float[4,64] y) {{
                again = Identity(more)  {MOMENTS}
            }}>
    }}""",
}


@pytest.mark.parametrize("place", PLACES_OF_MOMENTS)
def test_a_kernel_is_not_blamed_for_the_files_own_cancellation(tmp_path, place):
    constants = {"axes": np.int64([1]), "epsilon": np.float32(1e-6)}
    constants |= {"two": np.int64(2), "yes": np.bool_(True)}
    model = parse(PLACES_OF_MOMENTS[place], **constants)
    path = written(tmp_path, "m.onnx", model.SerializeToString())
    assert "ill-conditioned" not in output_of("verify", path)
    x = written(tmp_path, "x.npy", 300 + floats(4, 64))
    (row,) = (row for row in output_of("verify", path, "-i", x).splitlines() if "normalize" in row)
    assert "ill-conditioned" in row
    assert ulna("verify", path, "-i", x, "--tolerance", 1e-5).returncode == 1


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        # The passes move the reshape last, where it is only a view.
        ("c = Conv(x, w)  r = Reshape(c, sizes)  y = Relu(r)", r"from conv\w*: it holds"),
        # They move the convolution first, where the file has no tensor to compare it with.
        (
            "p = MaxPool<kernel_shape = [2, 2]>(x)  r = Resize(p, , scales)  y = Conv(r, w)",
            r"from resize.* may also lie in conv",
        ),
    ],
)
def test_a_step_whose_tensor_the_file_lacks_is_named(tmp_path, nodes, words):
    """With this tolerance, the convolution's rounding stands for a fault."""
    constants = {"sizes": np.int64([1, 8, 16]), "scales": np.float32([1, 1, 2, 2])}
    model = parse(f"g (float[1,64,4,4] x) => (y) {{ {nodes} }}", w=floats(8, 64, 1, 1), **constants)
    path = written(tmp_path, "m.onnx", model.SerializeToString())
    assert re.search(words, ulna("verify", path, "--tolerance", 1e-12).stderr)
