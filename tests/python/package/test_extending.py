"""Looking at a graph's tensors, binding arrays, adding operators and pickling."""

import io
import json
import pickle
import zipfile

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_equal

import ulna
from cli.models import SHAPES
from onnx_format.models import ask, floats, oracle, parse

X = floats(1, 3, 6, 5)
TEXT = """g (float[N, 3, 6, 5] x) => (%s) {
    features = Conv(x, w)
    pooled = MaxPool<kernel_shape = [2, 1]>(features)
    y = ReduceSum(pooled)
}"""
WEIGHTS = floats(4, 3, 3, 3)
NETWORK = parse(TEXT % "y", w=WEIGHTS).SerializeToString()
CUSTOM = parse(
    "g (float[N, 3] x) => (y) { a, b = local.Both<k = 2>(x) y = Add(a, b) }"
).SerializeToString()


def test_tensors_are_listed_and_observed():
    graph = ulna.Graph.load(NETWORK)
    assert graph.tensors["pooled"].shape == (None, 4, 3, 3)
    assert_equal((graph.tensors["w"].values(), graph.tensors["x"].values()), (WEIGHTS, None))
    seen = graph.compile().observe(graph, X)
    names = ["features", "pooled", "y"]
    expected = ask(oracle(parse(TEXT % ", ".join(names), w=WEIGHTS)), [X])
    for name, array in zip(names, expected, strict=True):
        assert_allclose(seen[name], array, rtol=1e-5, atol=1e-5)


def test_outputs_are_written_to_given_arrays():
    model = ulna.load(parse("g (float[N, N] x) => (y) { y = MatMul(x, x) }").SerializeToString())
    x = floats(40, 40)
    (expected,) = model.run(x)
    for target in (np.empty_like(x), np.empty((40, 80), np.float32)[:, ::2], x):
        assert model.run_into([target], x)[0] is target
        assert_equal(target, expected)
    with pytest.raises(ValueError, match=r"output 'y' is float32\[40, 40\]"):
        model.run_into([np.empty((40, 40))], x)


def both(x, attributes):
    return x * onnx.NodeProto.FromString(attributes).attribute[0].i, x.sum(1, keepdims=True)


BOTH = ulna.Operator("local:Both", both, takes_attributes=True)


def test_an_operator_is_written_in_python():
    model = ulna.load(CUSTOM, operators=[BOTH])
    for x in (floats(2, 3), floats(5, 3)):
        assert_allclose(model.run(x)[0], 2 * x + x.sum(1, keepdims=True))
    for function, message in [(lambda x: x[9], "index 9"), (lambda x: (x, x.T), "foretold")]:
        broken = ulna.Operator("local:Both", function, infer=lambda x: [x, x])
        with pytest.raises((IndexError, ValueError), match=message):
            ulna.load(CUSTOM, operators=[broken]).run(floats(2, 3))


def test_models_and_graphs_are_pickled(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(NETWORK)
    model = ulna.load(path, pixels=ulna.Pixels("bgr", mean=9), threads=1)
    frames, pickled = np.arange(90, dtype=np.uint8).reshape(1, 6, 5, 3), pickle.dumps(model)
    path.write_bytes(CUSTOM)
    assert_equal(pickle.loads(pickled).run(frames), model.run(frames))
    with pytest.raises(pickle.PicklingError, match="has changed"):
        pickle.dumps(model)

    graph = ulna.Graph()
    graph.output(graph.node("unary", graph.input([2]), kind="neg"))
    assert_equal(pickle.loads(pickle.dumps(graph.compile())).run([1, 2]), [[-1, -2]])
    custom = ulna.load(CUSTOM, operators=[BOTH])
    assert_equal(pickle.loads(pickle.dumps(custom)).run(X[0, 0, :, :3]), custom.run(X[0, 0, :, :3]))


NAMES = [
    "cat",
    "it's",
    'a "b" \\',
    "crème\u00a0😀",
    *(f"class {i % 7}" * (i % 40) + "." for i in range(3000)),
]


def with_archive(name, text, **options):
    file = io.BytesIO(SHAPES.read_bytes())
    with zipfile.ZipFile(file, "a", **options) as archive:
        archive.writestr("other", b"")
        archive.writestr(name, text)
    return file.getvalue()


@pytest.mark.parametrize("level", [None, 0, 1, 9])
@pytest.mark.parametrize("count", [4, len(NAMES)])
def test_class_names_are_read_from_an_archive(level, count):
    names = NAMES[:count]
    options = {} if level is None else {"compression": zipfile.ZIP_DEFLATED, "compresslevel": level}
    lines = "\ufeff" + " \r\n".join(names) + "\n\n"
    graph = ulna.Graph.load(with_archive("Labels.txt", lines, **options))
    assert (graph.class_names, graph.files) == (names, {"other": b"", "Labels.txt": lines.encode()})
    text = json.dumps({"task": "detect", "names": dict(enumerate(names))}, indent=1)
    assert ulna.Graph.load(with_archive("metadata.json", text, **options)).class_names == names


def test_class_names_are_read_from_an_entry():
    graph = ulna.Graph.load(NETWORK)
    for text, names in [(repr(dict(enumerate(NAMES))), NAMES), ("cat, dog", []), ("{1: 'a'}", [])]:
        graph.add_metadata("names", text)
        assert graph.class_names == names


def test_a_damaged_archive_is_an_error_or_has_other_names():
    sound = with_archive("labels", "\n".join(NAMES[:60]), compression=zipfile.ZIP_DEFLATED)
    refusals = 0
    for position in range(SHAPES.stat().st_size, len(sound)):
        damaged = bytearray(sound)
        damaged[position] ^= 1 << position % 8
        try:
            assert isinstance(ulna.Graph.load(damaged).class_names, list)
        except ValueError as error:
            refusals += "archive" in str(error)
    assert refusals > 50
