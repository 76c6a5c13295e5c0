"""What real packages use of ONNX Runtime and LiteRT. tests/packages runs those packages."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert import interpreter as litert
from numpy.testing import assert_allclose, assert_equal

import ulna.litert
import ulna.onnxruntime
from cli.models import SHAPES
from onnx_format.models import floats, parse
from package import PACKAGE_PATH
from tflite_format.writer import Model

X = floats(2, 3)
on_both_sessions = pytest.mark.parametrize(
    "api", [onnxruntime, ulna.onnxruntime], ids=["ort", "ulna"]
)
on_both_interpreters = pytest.mark.parametrize("api", [litert, ulna.litert], ids=["litert", "ulna"])
SCALED = parse(
    """g (float[batch, 3] x, float[3] gain) => (float[batch, 3] y, float[rows, columns] z) {
        twice = Add(gain, gain)
        y = Mul(x, twice)
        z = Transpose(y)
    }""",
    gain=np.ones(3, np.float32),
).SerializeToString()


@on_both_sessions
def test_dimensions_have_their_names(api):
    session = api.InferenceSession(SCALED)
    assert [port.shape for port in session.get_inputs()] == [["batch", 3]]
    assert session.get_outputs()[0].shape == ["batch", 3]
    assert session.get_outputs()[1].shape[0] == 3
    options = api.SessionOptions()
    options.add_free_dimension_override_by_name("batch", 2)
    assert api.InferenceSession(SCALED, options).get_inputs()[0].shape == [2, 3]


@on_both_sessions
def test_an_initializer_that_is_an_input_can_be_fed(api):
    session = api.InferenceSession(SCALED)
    assert [(port.name, port.shape) for port in session.get_overridable_initializers()] == [
        ("gain", [3])
    ]
    assert_equal(session.run(["y"], {"x": X, "gain": X[0]}), [X * (2 * X[0])])
    assert_equal(session.run(["y"], {"x": X}), [X * 2])


@on_both_sessions
def test_values_are_bound(api):
    session = api.InferenceSession(SCALED)
    x, y, binding = X.copy(), np.zeros_like(X), session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_output("z")
    binding.bind_ortvalue_output("y", api.OrtValue.ortvalue_from_numpy(y))
    for _ in range(2):
        x += 1
        session.run_with_iobinding(binding)
        assert_equal([y, *binding.copy_outputs_to_cpu()], [2 * x, 2 * x.T, 2 * x])
    (z,) = session.run_with_ort_values(["z"], {"x": api.OrtValue.ortvalue_from_numpy(X)})
    assert (z.shape(), z.data_type(), z.element_type()) == ([3, 2], "tensor(float)", 1)


def test_options_have_every_field_and_default():
    for name in ("SessionOptions", "RunOptions"):
        ours, theirs = (getattr(api, name)() for api in (ulna.onnxruntime, onnxruntime))
        for field in (key for key in dir(theirs) if key[0] != "_"):
            if not callable(default := getattr(theirs, field)):
                assert getattr(ours, field) == getattr(default, "value", default), field


@on_both_sessions
def test_runs_are_terminated_profiled_and_left_to_a_thread(api, tmp_path):
    options, stop = api.SessionOptions(), api.RunOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "p")
    options.intra_op_num_threads, stop.terminate = 2, True
    session, done = api.InferenceSession(SCALED, options), threading.Event()
    with pytest.raises(api.capi.onnxruntime_pybind11_state.Fail, match="terminate"):
        session.run(None, {"x": X}, stop)
    results = []
    session.run_async(["y"], {"x": X}, lambda y, *_: (results.extend(y), done.set()), None)
    assert done.wait(60)
    assert_equal(results, [2 * X])
    assert any(
        event["cat"] == "Node" for event in json.loads(Path(session.end_profiling()).read_text())
    )


@on_both_sessions
def test_errors_have_their_classes(api, tmp_path):
    errors = api.capi.onnxruntime_pybind11_state
    with pytest.raises(errors.NoSuchFile):
        api.InferenceSession(str(tmp_path / "missing.onnx"))
    with pytest.raises(errors.InvalidProtobuf):
        api.InferenceSession(SCALED[:40])
    with pytest.raises(errors.InvalidArgument):
        api.InferenceSession(SCALED).run(None, {"x": X.T})


@on_both_sessions
def test_scores_are_zipped_with_their_labels(api):
    model = parse("""g (float[N, 3] x, int64 rate) => (y, int64 twice) {
        y = ai.onnx.ml.ZipMap<classlabels_int64s = [7, -1, 5]>(x)
        twice = Add(rate, rate)
    }""")
    model.opset_import.append(onnx.helper.make_opsetid("ai.onnx.ml", 1))
    session = api.InferenceSession(model.SerializeToString())
    y, twice = session.run(None, {"x": X, "rate": np.array([4])})
    assert y == [dict(zip([7, -1, 5], row, strict=True)) for row in X.tolist()]
    assert twice.item() == 8


def test_tensors_have_the_file_s_indices():
    ours, theirs = (
        api.Interpreter(str(SHAPES), experimental_preserve_all_tensors=True)
        for api in (ulna.litert, litert)
    )
    details = ours.get_tensor_details()
    assert_equal(details, theirs.get_tensor_details()[: len(details)])
    for interpreter in (ours, theirs):
        interpreter.allocate_tensors()
        (image,) = interpreter.get_input_details()
        interpreter.set_tensor(image["index"], np.full(image["shape"], 90, image["dtype"]))
        interpreter.invoke()
    for tensor in details:
        if "reduction_indices" in tensor["name"]:
            continue  # it became an attribute
        assert_allclose(
            *(i.get_tensor(tensor["index"]).astype(float) for i in (ours, theirs)), atol=2
        )


@on_both_interpreters
def test_a_shape_may_be_fed(api):
    model, shape = Model(), np.array([3, 2], np.int32)
    model.output(model.op("RESHAPE", [model.input(X), model.input(shape)]))
    interpreter = api.Interpreter(model_content=model.to_bytes())
    interpreter.allocate_tensors()
    for port, array in zip(interpreter.get_input_details(), [X, shape], strict=True):
        interpreter.set_tensor(port["index"], array)
    interpreter.invoke()
    assert_equal(
        interpreter.get_tensor(interpreter.get_output_details()[0]["index"]), X.reshape(3, 2)
    )


def test_a_script_gets_ulna_s_modules(tmp_path):
    (tmp_path / "neighbour.py").write_text("import onnxruntime")
    (tmp_path / "script.py").write_text(
        "import sys, importlib.metadata, neighbour, ulna.run\n"
        "from tflite_runtime.interpreter import Interpreter, load_delegate\n"
        "from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument\n"
        "import ai_edge_litert.interpreter as litert\n"
        "ulna.run.replace_engines()\n"
        "print(__name__, sys.argv[1:], neighbour.onnxruntime.InferenceSession.__module__,\n"
        "      litert.Interpreter.__module__, importlib.metadata.version('tflite-runtime'))\n"
        "sys.exit(3)"
    )
    done = subprocess.run(
        [sys.executable, "-m", "ulna.run", tmp_path / "script.py", "-m", "x"],
        env=os.environ | {"PYTHONPATH": str(PACKAGE_PATH)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 3, done.stderr
    assert done.stdout == "__main__ ['-m', 'x'] ulna.onnxruntime ulna.litert 2.14.0\n"
