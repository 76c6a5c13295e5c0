"""The same scripts, on LiteRT or ONNX Runtime and on Ulna's look-alikes."""

import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert import interpreter as litert
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import ulna.litert
import ulna.onnx_backend
import ulna.onnxruntime
from cli.models import SHAPES, STAR_PIXELS
from onnx_format.models import floats, parse
from tflite_format.writer import Graph, Model

X, Y = floats(2, 3, seed=1), floats(2, 3, seed=2)
on_both_interpreters = pytest.mark.parametrize("api", [litert, ulna.litert], ids=["litert", "ulna"])
on_both_sessions = pytest.mark.parametrize(
    "api", [onnxruntime, ulna.onnxruntime], ids=["ort", "ulna"]
)


def two_signatures(count=2):
    model = Model()
    for index, name in enumerate(["SUB", "MUL"][:count]):
        graph = Graph(model) if index else model
        graph.output(graph.op(name, [graph.input(X), graph.input(Y)]))
        graph.sign(name.lower(), ["y", "x"], ["result"])
    return model.to_bytes()


def test_tensors_have_litert_s_details():
    def details(api):
        interpreter = api.Interpreter(str(SHAPES), num_threads=2)
        interpreter.allocate_tensors()
        ports = interpreter.get_input_details() + interpreter.get_output_details()
        return [{**port, "index": None} for port in ports]

    assert_equal(details(ulna.litert), details(litert))


@on_both_interpreters
def test_a_picture_is_classified(api):
    interpreter = api.Interpreter(model_content=SHAPES.read_bytes())
    (image,), (scores,) = interpreter.get_input_details(), interpreter.get_output_details()
    with pytest.raises(RuntimeError):
        interpreter.invoke()
    interpreter.allocate_tensors()
    frame = np.frombuffer(STAR_PIXELS, image["dtype"]).reshape(image["shape"])
    for wrong in (frame[0], frame.astype(np.float32)):
        with pytest.raises(ValueError, match="Cannot set tensor"):
            interpreter.set_tensor(image["index"], wrong)
    interpreter.tensor(image["index"])()[0] = frame[0]
    interpreter.invoke()
    first = interpreter.get_tensor(scores["index"])
    interpreter.set_tensor(image["index"], 0 * frame)
    interpreter.invoke()
    assert first.argmax() == 5 != interpreter.get_tensor(scores["index"]).argmax()
    with pytest.raises(ValueError, match="Could not open"):
        api.Interpreter("missing.tflite")


@on_both_interpreters
def test_even_static_dimensions_can_be_resized(api):
    interpreter = api.Interpreter(model_content=two_signatures())
    indices = [port["index"] for port in interpreter.get_input_details()]
    with pytest.raises(RuntimeError):
        interpreter.resize_tensor_input(indices[0], [5, 3], strict=True)
    for rows in (5, 1, 7):
        arrays = floats(rows, 3, seed=1), floats(rows, 3, seed=2)
        for index in indices:
            interpreter.resize_tensor_input(index, [rows, 3])
        interpreter.allocate_tensors()
        (output,) = interpreter.get_output_details()
        assert output["shape"].tolist() == [rows, 3]
        for index, array in zip(indices, arrays, strict=True):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        assert_array_equal(interpreter.get_tensor(output["index"]), arrays[0] - arrays[1])


@on_both_interpreters
def test_signatures_are_listed_and_run(api):
    interpreter = api.Interpreter(model_content=two_signatures())
    ports = {"inputs": ["x", "y"], "outputs": ["result"]}
    assert interpreter.get_signature_list() == {"mul": ports, "sub": ports}
    multiply = interpreter.get_signature_runner("mul")
    assert_equal(multiply(x=X, y=Y), {"result": X * Y})
    assert multiply.get_input_details()["x"]["shape"].tolist() == [2, 3]
    assert multiply.get_output_details().keys() == {"result"}
    for misuse in (interpreter.get_signature_runner, lambda: multiply(x=X, z=Y)):
        with pytest.raises(ValueError):
            misuse()
    subtract = api.Interpreter(model_content=two_signatures(1)).get_signature_runner()
    assert_equal(subtract(y=X[:1], x=Y[:1]), {"result": X[:1] - Y[:1]})


def sum_and_best():
    model = parse("""
        main (float[N, 3] x, float[2, 3] y) => (float[2, 3] sum, int64[N, 1] best) {
            sum = Add(x, y)
            best = ArgMax<axis = 1>(x)
        }""")
    onnx.helper.set_model_props(model, {"names": "cat, dog"})
    return model


@on_both_sessions
def test_a_session_runs_and_describes_its_model(api, tmp_path):
    onnx.save(sum_and_best(), tmp_path / "model.onnx")
    options = api.SessionOptions()
    options.intra_op_num_threads = 2
    options.graph_optimization_level = api.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = api.InferenceSession(tmp_path / "model.onnx", options, ["CPUExecutionProvider"])
    ports = [
        (port.name, port.type, port.shape[1])
        for port in session.get_inputs() + session.get_outputs()
    ]
    floats = "tensor(float)"
    assert ports == [
        ("x", floats, 3),
        ("y", floats, 3),
        ("sum", floats, 3),
        ("best", "tensor(int64)", 1),
    ]
    feed = {"y": Y, "x": X}
    best = X.argmax(axis=1, keepdims=True)
    assert_equal(session.run(None, feed), [X + Y, best])
    assert_equal(session.run(["best", "sum"], feed), [best, X + Y])
    assert session.get_modelmeta().custom_metadata_map == {"names": "cat, dog"}
    assert session.get_providers() == ["CPUExecutionProvider"]
    with pytest.raises(ValueError, match="y"):
        session.run(None, {"x": X})
    with pytest.raises(Exception, match="worst"):
        session.run(["worst"], feed)


def test_nothing_depends_on_the_file_once_it_is_loaded(tmp_path):
    path = tmp_path / "model"
    model = sum_and_best()
    model.producer_name, model.domain, model.model_version = "me", "org.example", 7
    model.doc_string, model.graph.doc_string = "Of the model.", "Of the graph."
    onnx.save(model, path)
    session, peer = (api.InferenceSession(path) for api in (ulna.onnxruntime, onnxruntime))
    path.write_bytes(b"")
    metadata = vars(session.get_modelmeta())
    assert metadata == {name: getattr(peer.get_modelmeta(), name) for name in metadata}

    path.write_bytes(SHAPES.read_bytes())
    interpreter, graph, loaded = (
        ulna.litert.Interpreter(path),
        ulna.Graph.load(path),
        ulna.load(path),
    )
    path.write_bytes(b"")
    frames = np.frombuffer(STAR_PIXELS * 2, np.uint8).reshape(2, 32, 32, 3)
    assert loaded.run(frames[:1])[0].argmax() == graph.compile().run(frames[:1])[0].argmax() == 5
    interpreter.resize_tensor_input(0, frames.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, frames)
    interpreter.invoke()
    (scores,) = interpreter.get_output_details()
    assert interpreter.get_tensor(scores["index"]).argmax(axis=1).tolist() == [5, 5]


@on_both_sessions
def test_a_missing_provider_is_a_warning(api):
    providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        session = api.InferenceSession(sum_and_best().SerializeToString(), providers=providers)
    assert_equal(session.run(["sum"], {"x": X, "y": Y}), [X + Y])


def test_the_onnx_backend_runs_models_and_nodes():
    backend = ulna.onnx_backend
    assert_equal(backend.prepare(sum_and_best(), threads=1).run({"x": X, "y": Y})["sum"], X + Y)
    assert_equal(backend.run_model(sum_and_best(), [X, Y])[0], X + Y)
    assert_allclose(
        backend.run_node(onnx.helper.make_node("Exp", ["x"], ["y"]), [X])[0], np.exp(X), 1e-6
    )
    cast = onnx.helper.make_node("Cast", ["x"], ["y"], to=onnx.TensorProto.BFLOAT16)
    (bf16,) = backend.run_node(cast, [X])
    assert bf16.dtype.name == "bfloat16"
    cast = onnx.helper.make_node("Cast", ["x"], ["y"], to=onnx.TensorProto.FLOAT)
    assert_array_equal(backend.run_node(cast, [bf16])[0], X.astype(bf16.dtype).astype(X.dtype))

    assert (backend.supports_device("CPU"), backend.supports_device("CUDA:0")) == (True, False)
    assert backend.is_compatible(sum_and_best())
    assert not backend.is_compatible(
        parse("main (float[2] x) => (float[2] y) { y = Bernoulli2(x) }")
    )
