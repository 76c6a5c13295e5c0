"""Races the opencl back end against PyTorch with cuDNN and CUDA graphs, on an NVIDIA GPU.

Both run networks with seeded weights and folded batch norms, with their inputs and outputs on the
device. A time is the median of single runs, each waited for. An error is the largest difference
from PyTorch in float64, as a share of the largest output.
"""

import argparse
import copy
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networks
import numpy as np
import torch

NETWORKS = ["mobilenet_v2", "resnet50", "resnet50@32", "convnext_tiny", "vit_b_16", "bert"]
FLAGS = {torch.float32: [], torch.float16: ["--fast-math"]}
WARM_UP_RUNS, TIMED_RUNS = 50, 301
HEADER = (
    "| Network | PyTorch | Ulna | Lead | With transfers | First result | With no cache "
    "| PyTorch's error | Ulna's |\n|---|---|---|---|---|---|---|---|---|"
)


def capture(work: Callable[[], torch.Tensor]) -> tuple[torch.cuda.CUDAGraph, torch.Tensor]:
    for _ in range(3):  # cuDNN chooses its algorithms
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        return graph, work()


def time_torch(
    network: torch.nn.Module, x: torch.Tensor, dtype: torch.dtype
) -> tuple[float, np.ndarray]:
    network = copy.deepcopy(network).to(dtype=dtype, memory_format=torch.channels_last)
    if x.is_floating_point():
        x = x.to(dtype=dtype, memory_format=torch.channels_last)
    graph, y = capture(lambda: network(x))
    times = []
    for _ in range(WARM_UP_RUNS + TIMED_RUNS):
        began = time.perf_counter()
        graph.replay()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return 1e3 * statistics.median(times[WARM_UP_RUNS:]), y.float().cpu().numpy()


def output_of(*command: object, **variables: str) -> str:
    return subprocess.run(
        list(map(str, command)),
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        check=True,
        text=True,
    ).stdout


def export(network: torch.nn.Module, x: torch.Tensor, model: Path) -> None:
    torch.backends.mha.set_fastpath_enabled(False)  # ONNX has no such operator
    torch.onnx.export(network, (x,), model, dynamo=False)
    torch.backends.mha.set_fastpath_enabled(True)
    np.save(model.with_suffix(".npy"), x.cpu().numpy())


def run_ulna(build: Path, model: Path, flags: list[str]) -> np.ndarray:
    """This also fills the caches."""
    with tempfile.TemporaryDirectory() as folder:
        files = [model, "-i", model.with_suffix(".npy"), "-o", folder]
        output_of(build / "ulna", "run", *files, "--backends", "opencl", *flags)
        result: np.ndarray = np.load(Path(folder, "output_0.npy"))
    return result


def time_cold_start(build: Path, model: Path, flags: list[str]) -> float:
    """With the making of the context, and with Ulna's cache and NVIDIA's both empty."""
    with tempfile.TemporaryDirectory() as empty:
        command = [build / "time_opencl", model, "--once", *flags]
        figures = json.loads(output_of(*command, XDG_CACHE_HOME=empty, CUDA_CACHE_PATH=empty))
    return float(figures["context_ms"] + figures["first_result_ms"])


def race(names: list[str], build: Path, folder: Path) -> None:
    made, results = {}, {}
    with ThreadPoolExecutor() as pool:
        for name in names:
            made[name] = networks.make(name)
            export(*made[name], folder / f"{name}.onnx")
            for dtype, flags in FLAGS.items():
                results[name, dtype] = pool.submit(run_ulna, build, folder / f"{name}.onnx", flags)
    for name, (network, x) in made.items():
        model = folder / f"{name}.onnx"
        exact = copy.deepcopy(network).double()(x.double() if x.is_floating_point() else x)
        expected = exact.cpu().numpy()
        for dtype, flags in FLAGS.items():
            ours = json.loads(output_of(build / "time_opencl", model, *flags))
            their_ms, their_result = time_torch(network, x, dtype)
            errors = [
                f"{np.abs(y - expected).max() / np.abs(expected).max():.1e}"
                for y in (their_result, results[name, dtype].result())
            ]
            print(
                f"| {name}, fp{8 * dtype.itemsize} | {their_ms:.3f} | {ours['on_device_ms']:.3f} "
                f"| {their_ms / ours['on_device_ms']:.2f} | {ours['with_transfers_ms']:.3f} "
                f"| {ours['first_result_ms']:.0f} | {time_cold_start(build, model, flags):.0f} "
                f"| {' | '.join(errors)} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with ulna and time_opencl")
    parser.add_argument("names", nargs="*", default=NETWORKS, help=networks.make.__doc__)
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    folder = build / "gpu-race"
    folder.mkdir(exist_ok=True)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.set_grad_enabled(False)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; times in ms\n")
    print(HEADER)
    race(arguments.names, build, folder)


if __name__ == "__main__":
    main()
