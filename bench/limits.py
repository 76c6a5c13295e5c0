"""Measures that cost stays in proportion: endless resizing, special floats, and refusals.

PYTHONPATH=build/python python bench/limits.py
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

import ulna
from growth import model_of

MEMORY_CAP = 2 << 30


def convolutions() -> ulna.Model:
    graph, random = ulna.Graph(), np.random.default_rng(0)
    x = graph.input([1, None, None, 16])
    for size in (3, 1):
        weights = random.standard_normal((16, size, size, 16), np.float32)
        x = graph.node("unary", graph.node("conv", x, weights, padding="same"), kind="tanh")
    graph.output(graph.node("softmax", x, axis=-1, beta=1))
    return graph.compile(threads=1)


def resident_kib() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 10


def measure_resizing(runs: int) -> None:
    session = convolutions().session()
    images = [np.ones((1, 1 + i % 7, 1 + i % 11, 16), np.float32) for i in range(77)]
    for tenth in range(1, 11):
        for i in range(runs // 10):
            session.run(images[i % len(images)])
        if tenth in (1, 10):
            print(f"after {runs // 10 * tenth:,} runs of changing shapes: {resident_kib()} KiB")


def measure_special_values() -> None:
    session = convolutions().session()

    def seconds(number: float) -> float:
        image = np.full((1, 64, 64, 16), number, np.float32)
        return min(timeit.repeat(lambda: session.run(image), number=1, repeat=200))

    for number in (1e-40, np.inf, np.nan):
        print(f"an input of {number} takes {seconds(number) / seconds(0.5):.2f} of the usual time")


def expansion(*sizes: int) -> onnx.ModelProto:
    node = helper.make_node("Expand", ["t0", "sizes"], ["y"])
    return model_of([node], ["y"], (1,), sizes=np.array(sizes))


def doubling_functions(depth: int) -> onnx.ModelProto:
    """Each function calls the one before it twice."""
    model = model_of([helper.make_node(f"f{depth}", ["t0"], ["y"], domain="local")], ["y"])
    model.opset_import.append(helper.make_opsetid("local", 1))
    for level in range(depth + 1):
        call = partial(helper.make_node, f"f{level - 1}", domain="local")
        if level == 0:
            call = partial(helper.make_node, "Tanh")
        body = [call(["a"], ["b"]), call(["b"], ["c"])]
        model.functions.append(
            helper.make_function("local", f"f{level}", ["a"], ["c"], body, model.opset_import)
        )
    return model


def measure_refusals(folder: Path, program: Path) -> None:
    models = {
        "a tensor of 4 TiB": expansion(2**20, 2**20),
        "a tensor of 8 GiB": expansion(2**15, 2**16),
        "nine axes": expansion(*[1] * 9),
        "functions that unfold to 2^29 nodes": doubling_functions(28),
        "functions 1,000 deep": doubling_functions(1000),
    }
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    for name, model in models.items():
        onnx.save(model, folder / "refused.onnx")
        start = time.monotonic()
        command = [str(program), "bench", str(folder / "refused.onnx")]
        done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, check=False)
        cause = done.stderr.strip().rpartition(": ")[2]
        print(f"{name}: status {done.returncode} after {time.monotonic() - start:.3f} s; {cause}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=1_000_000)
    parser.add_argument("--ulna", type=Path, default=Path("build/ulna"))
    arguments = parser.parse_args()
    measure_resizing(arguments.runs)
    measure_special_values()
    with tempfile.TemporaryDirectory() as folder:
        measure_refusals(Path(folder), arguments.ulna)


if __name__ == "__main__":
    main()
