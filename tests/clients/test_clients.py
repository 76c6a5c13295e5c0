"""Runs models through the opaque delegate and TFLite's NNAPI delegate: `make test-clients`.

ULNA_MODELS is a list of .tflite files, each with its inputs, answers and tolerances in FILE.npz.
Every node must go to Ulna.
"""

import ctypes
import os
import subprocess
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert.interpreter import load_delegate

from support import BUILD, ROOT
from tflite_format.compare import LiteRT

CLIENTS = Path(os.environ.get("ULNA_CLIENTS", BUILD / "clients"))
USUAL = ["depthwise_multiplier_stride", "int8_per_channel_conv_depthwise", "reshape_minus_one"]
MODELS = os.environ.get("ULNA_MODELS", "").split() or [
    f"{ROOT}/tests/cases/{name}.tflite" for name in USUAL
]
for_each_model = pytest.mark.parametrize("model", MODELS, ids=lambda path: Path(path).stem)


def recorded(model, prefix):
    answer = np.load(f"{model}.npz")
    return [answer[f"{prefix}_{n}"] for n in range(sum(key.startswith(prefix) for key in answer))]


def check(model, outputs):
    answers = zip(outputs, recorded(model, "output"), recorded(model, "tolerance"), strict=True)
    for got, expected, (largest, mean) in answers:
        gap = np.abs(got.reshape(expected.shape).astype(float) - expected)
        assert gap.max() <= largest
        assert gap.mean() <= mean


def run_opaque(model, parameters, folder):
    builder = flatbuffers.Builder()
    texts = {0: builder.CreateString("CpuAcc"), 2: builder.CreateString(parameters)}
    builder.StartObject(3)
    for slot, text in texts.items():
        builder.PrependUOffsetTRelativeSlot(slot, text, 0)
    armnn = builder.EndObject()
    builder.StartObject(16)
    builder.PrependUOffsetTRelativeSlot(15, armnn, 0)
    builder.Finish(builder.EndObject())
    (folder / "settings").write_bytes(builder.Output())

    loader = next(CLIENTS.glob("sid/usr/lib/*/ld-linux*"))
    host = [loader, "--library-path", loader.parent, CLIENTS / "opaque_host"]
    return subprocess.run(
        [*host, BUILD / "libulna_tflite_delegate.so", folder / "settings", model],
        input=b"".join(value.tobytes() for value in recorded(model, "input")),
        capture_output=True,
        check=False,
    )


@for_each_model
def test_opaque_delegate(model, tmp_path):
    done = run_opaque(model, "disable-tflite-runtime-fallback=1, logging-severity = info", tmp_path)
    assert done.returncode == 0, done.stderr
    assert b"Ulna: took" in done.stderr
    outputs, offset = [], 0
    for expected in recorded(model, "output"):
        outputs.append(np.frombuffer(done.stdout, expected.dtype, expected.size, offset))
        offset += expected.nbytes
    check(model, outputs)


def test_opaque_settings_may_be_json(tmp_path):
    done = run_opaque(MODELS[0], '{"number-of-threads": 1, "speed": "a,b"}', tmp_path)
    assert (done.returncode, done.stderr) == (1, b"Ulna: unknown option 'speed'\n")


@for_each_model
@pytest.mark.parametrize("route", ["exports", "support_library"])
def test_nnapi_delegate(model, route):
    library = str(BUILD / "libneuralnetworks.so")
    ctypes.CDLL(library)  # the client asks for it by name
    options = {"device": "ulna-cpu"} | ({"library": library} if route != "exports" else {})
    delegate = load_delegate(str(CLIENTS / "libnnapi_client.so"), options)
    engine = LiteRT(Path(model).read_bytes(), delegate=delegate)
    check(model, engine.run(recorded(model, "input")))
    last = engine.interpreter._get_ops_details()[-1]
    ends = {end["index"] for end in engine.interpreter.get_output_details()}
    makers = {
        tensor for node in engine.interpreter._get_ops_details() for tensor in node["outputs"]
    }
    assert last["op_name"] == "DELEGATE"
    assert ends <= set(last["outputs"]), "a node after the delegate's was left"
    assert not makers & set(last["inputs"]), "a node before the delegate's was left"
