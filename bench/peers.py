"""Runs a model in another engine. As a program it times one, as `ulna bench --json` does.

usage: peers.py PEER MODEL THREADS SECONDS [INPUT.npy]...
"""

import importlib
import json
import os
import re
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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


def load_onnxruntime(ort: Any, model: str, threads: int, inputs: Arrays) -> Loaded:
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feed = {port.name: value for port, value in zip(session.get_inputs(), inputs, strict=True)}
    return (lambda: session.run(None, feed)), (lambda: session.run(None, feed))


def load_openvino(ov: Any, model: str, threads: int, inputs: Arrays) -> Loaded:
    settings = {"INFERENCE_NUM_THREADS": str(threads), "INFERENCE_PRECISION_HINT": "f32"}
    request = ov.Core().compile_model(model, "CPU", settings).create_infer_request()
    for index, value in enumerate(inputs):
        request.set_input_tensor(index, ov.Tensor(value))
    return (lambda: request.infer(share_outputs=True)), (lambda: request.infer().to_tuple())


@dataclass(frozen=True)
class Peer:
    title: str
    package: str
    module: str
    suffixes: tuple[str, ...]
    loader: Callable[[Any, str, int, Arrays], Loaded]

    def load(self, model: Path, threads: int, inputs: Arrays) -> Loaded:
        return self.loader(importlib.import_module(self.module), str(model), threads, inputs)


# The first that reads a format is that format's own runtime, and the oracle for answers.
PEERS = {
    "litert": Peer(
        "LiteRT", "ai-edge-litert", "ai_edge_litert.interpreter", (".tflite",), load_litert
    ),
    "onnxruntime": Peer("ONNX Runtime", "onnxruntime", "onnxruntime", (".onnx",), load_onnxruntime),
    "openvino": Peer("OpenVINO", "openvino", "openvino", (".tflite", ".onnx"), load_openvino),
}


def resident_bytes(key: str) -> int:
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(peer: Peer, model: Path, threads: int, seconds: float, inputs: Arrays) -> dict:
    """Neither the time nor the memory that Python and the import take is held against the peer."""
    importlib.import_module(peer.module)
    imported_bytes = resident_bytes("VmRSS")
    began = time.perf_counter()
    run, _ = peer.load(model, threads, inputs)
    run()
    started = time.perf_counter()
    times: list[float] = []
    while len(times) < FEWEST_RUNS or time.perf_counter() < started + seconds:
        before = time.perf_counter()
        run()
        times.append(time.perf_counter() - before)
    return {
        "median_ms": 1e3 * statistics.median(times),
        "start_ms": 1e3 * (started - began),
        "peak_rss_bytes": resident_bytes("VmHWM") - imported_bytes,
    }


def main(name: str, model: str, threads: str, seconds: str, *files: str) -> None:
    inputs = [np.load(file) for file in files]
    print(json.dumps(measure(PEERS[name], Path(model), int(threads), float(seconds), inputs)))


if __name__ == "__main__":
    main(*sys.argv[1:])
