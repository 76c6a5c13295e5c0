"""Runs a model in another engine. As a program it times one, as `ulna bench --json` does.

usage: peers.py PEER MODEL THREADS SECONDS OUTPUTS.npz [INPUT.npy]...

MODEL is the converted file, if the peer needs one.
"""

import importlib
import importlib.util
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

# Two of the peers report to their makers unless they are told not to.
os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1")

FEWEST_RUNS = 5  # as in `ulna bench`

Arrays = Sequence[np.ndarray]
# One call runs the model, as cheaply as the peer allows. The other gives the outputs of a run.
Loaded = tuple[Callable[[], object], Callable[[], Arrays]]


def load_litert(litert: Any, model: str, threads: int, inputs: Arrays) -> Loaded:
    interpreter = litert.Interpreter(model, num_threads=threads)
    interpreter.allocate_tensors()
    for port, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(port["index"], value)

    def answer() -> Arrays:
        interpreter.invoke()
        return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]

    return interpreter.invoke, answer


def onnxruntime_session(ort: Any, model: str, threads: int) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def load_onnxruntime(ort: Any, model: str, threads: int, inputs: Arrays) -> Loaded:
    session = onnxruntime_session(ort, model, threads)
    feed = {port.name: value for port, value in zip(session.get_inputs(), inputs, strict=True)}
    return (lambda: session.run(None, feed)), (lambda: session.run(None, feed))


def load_openvino(ov: Any, model: str, threads: int, inputs: Arrays) -> Loaded:
    settings = {"INFERENCE_NUM_THREADS": str(threads), "INFERENCE_PRECISION_HINT": "f32"}
    request = ov.Core().compile_model(model, "CPU", settings).create_infer_request()
    for index, value in enumerate(inputs):
        request.set_input_tensor(index, ov.Tensor(value))
    return (lambda: request.infer(share_outputs=True)), (lambda: request.infer().to_tuple())


def convert_for_mnn(model: Path, _shape: tuple[int, ...], folder: Path) -> Path:
    """Calls the converter's C++ module, since MNN.tools would report to its makers."""
    converted = folder / f"{model.name}.mnn"
    code = "import sys, MNN, _tools; _tools.mnnconvert(sys.argv)"
    flags = ["--framework", model.suffix[1:].upper(), "--bizCode", "race"]
    files = ["--modelFile", str(model), "--MNNModel", str(converted)]
    subprocess.run([sys.executable, "-c", code, *flags, *files], capture_output=True, check=False)
    return converted


def load_mnn(mnn: Any, model: str, threads: int, inputs: Arrays) -> Loaded:
    """A run may overwrite its input, and tensors have a layout of MNN's own. So both ends are
    copied in every run."""
    is_nchw = model.endswith(".onnx.mnn")
    layout = mnn.Tensor_DimensionType_Caffe if is_nchw else mnn.Tensor_DimensionType_Tensorflow

    def on_host(value: np.ndarray) -> Any:
        return mnn.Tensor(value.shape, mnn.Halide_Type_Float, value, layout)

    interpreter = mnn.Interpreter(model)
    session = interpreter.createSession({"numThread": threads})
    input_port, source = interpreter.getSessionInput(session), on_host(inputs[0])
    outputs = [
        (port, on_host(np.zeros(port.getShape(), np.float32)))
        for port in interpreter.getSessionOutputAll(session).values()
    ]

    def run() -> Arrays:
        input_port.copyFrom(source)
        interpreter.runSession(session)
        for port, target in outputs:
            port.copyToHostTensor(target)
        return [target.getNumpyData() for _, target in outputs]

    return run, lambda: [view.copy() for view in run()]


def convert_for_ncnn(model: Path, shape: tuple[int, ...], folder: Path) -> Path:
    """pnnx writes beside the model, so it gets a copy. Its package would import PyTorch, and its
    program needs none."""
    package = importlib.util.find_spec("pnnx")
    if package and package.origin:
        program = Path(package.origin).with_name("pnnx")
        copy = shutil.copyfile(model, folder / "model.onnx")
        settings = [f"inputshape=[{','.join(map(str, shape))}]", "fp16=0"]
        subprocess.run([program, copy, *settings], capture_output=True, check=False)
    return folder / "model.ncnn.param"


def load_ncnn(ncnn: Any, model: str, threads: int, inputs: Arrays, rounds: bool = False) -> Loaded:
    """Left to itself, it rounds to float16 on any Arm core that can."""
    net = ncnn.Net()
    net.opt.num_threads = threads
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = rounds
    if net.load_param(model) != 0 or net.load_model(str(Path(model).with_suffix(".bin"))) != 0:
        raise ValueError("ncnn refuses the converted model")
    unbatched, names = inputs[0][0], net.output_names()

    def run() -> Arrays:
        extractor = net.create_extractor()
        extractor.input(net.input_names()[0], ncnn.Mat(unbatched))
        return [np.array(extractor.extract(name)[1]) for name in names]

    return run, run


@dataclass(frozen=True)
class Peer:
    title: str
    package: str
    module: str
    suffixes: tuple[str, ...]
    loader: Callable[[Any, str, int, Arrays], Loaded]
    # For a peer that has a format of its own. It takes float models of one input, whose shape it is
    # given, and writes into a folder. It may fail, or lose a part of the model.
    convert: Callable[[Path, tuple[int, ...], Path], Path] | None = None

    def load(self, model: Path, threads: int, inputs: Arrays) -> Loaded:
        return self.loader(importlib.import_module(self.module), str(model), threads, inputs)


# The first that reads a format is that format's own runtime, and the oracle for answers.
PEERS = {
    "litert": Peer(
        "LiteRT", "ai-edge-litert", "ai_edge_litert.interpreter", (".tflite",), load_litert
    ),
    "onnxruntime": Peer("ONNX Runtime", "onnxruntime", "onnxruntime", (".onnx",), load_onnxruntime),
    "openvino": Peer("OpenVINO", "openvino", "openvino", (".tflite", ".onnx"), load_openvino),
    "mnn": Peer("MNN", "mnn", "MNN", (".tflite", ".onnx"), load_mnn, convert_for_mnn),
    "ncnn": Peer("ncnn", "ncnn", "ncnn", (".onnx",), load_ncnn, convert_for_ncnn),
}
NCNN_IN_16_BITS = replace(PEERS["ncnn"], loader=partial(load_ncnn, rounds=True))


def resident_bytes(key: str) -> int:
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(
    peer: Peer, model: Path, threads: int, seconds: float, inputs: Arrays
) -> tuple[dict, Arrays]:
    """Gives the figures and the outputs. Neither the time nor the memory that Python and the import
    take is held against the peer."""
    importlib.import_module(peer.module)
    imported_bytes = resident_bytes("VmRSS")
    began = time.perf_counter()
    run, answer = peer.load(model, threads, inputs)
    run()
    started = time.perf_counter()
    times: list[float] = []
    while len(times) < FEWEST_RUNS or time.perf_counter() < started + seconds:
        before = time.perf_counter()
        run()
        times.append(time.perf_counter() - before)
    figures = {
        "median_ms": 1e3 * statistics.median(times),
        "start_ms": 1e3 * (started - began),
        "peak_rss_bytes": resident_bytes("VmHWM") - imported_bytes,
    }
    return figures, answer()


def main(name: str, model: str, threads: str, seconds: str, saved: str, *files: str) -> None:
    inputs = [np.load(file) for file in files]
    figures, outputs = measure(PEERS[name], Path(model), int(threads), float(seconds), inputs)
    np.savez(saved, *outputs)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
