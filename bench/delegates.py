"""Checks .tflite files through the delegate in LiteRT, and times it beside `ulna bench`.

usage: delegates.py [--build build] [--threads N] [--rounds N] [--seconds S] MODEL_OR_FOLDER...
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, load_delegate

import answers


def ulna_json(build: Path, *words: object) -> dict:
    command = [str(build / "ulna"), *map(str, words), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def nodes_left(interpreter: Interpreter) -> int:
    """Counts the nodes whose results no delegate node makes, or hides."""
    nodes = interpreter._get_ops_details()
    makers = {tensor: node for node in nodes for tensor in node["outputs"]}  # delegates come last
    pending, left = [port["index"] for port in interpreter.get_output_details()], set()
    while pending:
        if node := makers.pop(pending.pop(), None):
            pending += list(node["inputs"])
            left |= set() if node["op_name"] == "DELEGATE" else {node["index"]}
    return len(left)


def median_ms(interpreter: Interpreter, seconds: float) -> float:
    times, end = [], time.perf_counter() + seconds
    while (start := time.perf_counter()) < end:
        interpreter.invoke()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def race(model: Path, args: argparse.Namespace) -> str:
    options = {"number-of-threads": args.threads}
    delegate = load_delegate(str(args.build / "libulna_tflite_delegate.so"), options)
    interpreter = Interpreter(str(model), experimental_delegates=[delegate])
    interpreter.allocate_tensors()
    inputs = answers.seeded_inputs(ulna_json(args.build, "inspect", model)["inputs"])
    for port, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(port["index"], value)
    interpreter.invoke()
    outputs = [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]
    if problem := answers.fault(model, inputs, outputs):
        return problem

    with tempfile.TemporaryDirectory() as folder:
        flags = ["--threads", args.threads, "--seconds", args.seconds]
        for index, value in enumerate(inputs):
            np.save(path := Path(folder, f"{index}.npy"), value)
            flags += ["-i", path]
        direct, delegated = [], []
        for _ in range(args.rounds):
            direct.append(ulna_json(args.build, "bench", model, *flags)["median_ms"])
            delegated.append(median_ms(interpreter, args.seconds))
    return (
        f"{nodes_left(interpreter)} nodes left, {min(delegated):.3f} ms beside {min(direct):.3f}:"
        f" {min(delegated) / min(direct):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--build", default=Path("build"), type=Path)
    parser.add_argument("--threads", default=1, type=int)
    parser.add_argument("--rounds", default=5, type=int)
    parser.add_argument("--seconds", default=0.5, type=float)
    args = parser.parse_args()
    for path in args.paths:
        for model in sorted(path.glob("*.tflite")) if path.is_dir() else [path]:
            print(f"{model.name:32} {race(model, args)}", flush=True)


if __name__ == "__main__":
    main()
