"""Races the opencl back end against PyTorch with cuDNN and CUDA graphs, on an NVIDIA GPU.

Both run torchvision's networks with seeded weights and folded batch norms, at batch 1, with their
inputs and outputs on the device. A time is the median of single runs, each waited for.
"""

import argparse
import copy
import json
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
import torch
import torchvision
from torch.fx.experimental.optimization import fuse

NETWORKS = ["mobilenet_v2", "resnet50"]
PICTURE = (1, 3, 224, 224)
WARM_UP_RUNS, TIMED_RUNS = 200, 1001
COLUMNS = [
    "Network",
    "Precision",
    "PyTorch",
    "Ulna",
    "Ratio",
    "Ulna with transfers",
    "First result",
    "Error",
]


def make_network(name: str) -> torch.nn.Module:
    torch.manual_seed(1)
    network = torchvision.models.get_model(name).cuda()
    for layer in network.modules():  # real statistics keep the activations from vanishing
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    network(torch.randn(8, *PICTURE[1:], device="cuda"))
    return fuse(network.eval())


def time_torch(network: torch.nn.Module, x: torch.Tensor, dtype: torch.dtype) -> float:
    network = copy.deepcopy(network).to(dtype=dtype, memory_format=torch.channels_last)
    x = x.to(dtype=dtype, memory_format=torch.channels_last)
    for _ in range(3):  # cuDNN chooses its algorithms
        network(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        network(x)
    times = []
    for _ in range(WARM_UP_RUNS + TIMED_RUNS):
        began = time.perf_counter()
        graph.replay()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return 1e3 * statistics.median(times[WARM_UP_RUNS:])


def output_of(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, check=True, text=True
    ).stdout


def race(name: str, build: Path, folder: Path) -> None:
    network, x = make_network(name), torch.randn(PICTURE, device="cuda")
    model, input_file = folder / f"{name}.onnx", folder / "input.npy"
    torch.onnx.export(network, (x,), model, dynamo=False)
    np.save(input_file, x.cpu().numpy())
    expected = network(x).cpu().numpy()
    for dtype, flags in [(torch.float32, []), (torch.float16, ["--fast-math"])]:
        # This also fills the cache of programs.
        files = [model, "-i", input_file, "-o", folder]
        output_of(build / "ulna", "run", *files, "--backends", "opencl", *flags)
        error = np.abs(np.load(folder / "output_0.npy") - expected).max() / np.abs(expected).max()
        ours = json.loads(output_of(build / "time_opencl", model, *flags))
        theirs = time_torch(network, x, dtype)
        print(
            f"| {name} | {dtype} | {theirs:.3f} | {ours['on_device_ms']:.3f} "
            f"| {ours['on_device_ms'] / theirs:.2f} | {ours['with_transfers_ms']:.3f} "
            f"| {ours['first_result_ms']:.0f} | {error:.1e} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with ulna and time_opencl")
    build = parser.parse_args().build.resolve()
    folder = build / "gpu-race"
    folder.mkdir(exist_ok=True)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.set_grad_enabled(False)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; times in ms\n")
    print("| " + " | ".join(COLUMNS) + " |\n" + "|---" * len(COLUMNS) + "|")
    for name in NETWORKS:
        race(name, build, folder)


if __name__ == "__main__":
    main()
