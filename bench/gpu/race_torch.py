"""Races the opencl back end against PyTorch with cuDNN and CUDA graphs, on an NVIDIA GPU.

Both run torchvision's networks with seeded weights and folded batch norms, at batch 1, with their
inputs and outputs on the device. A time is the median of single runs, each waited for. An
error is the largest difference from PyTorch in float64, as a share of the largest output.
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
HEADER = """| Network | PyTorch | Ulna | With transfers | First result | PyTorch's error | Ulna's |
|---|---|---|---|---|---|---|"""


def make_network(name: str) -> torch.nn.Module:
    torch.manual_seed(1)
    network = torchvision.models.get_model(name).cuda()
    for layer in network.modules():  # real statistics keep the activations from vanishing
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    network(torch.randn(8, *PICTURE[1:], device="cuda"))
    return fuse(network.eval())


def time_torch(
    network: torch.nn.Module, x: torch.Tensor, dtype: torch.dtype
) -> tuple[float, np.ndarray]:
    network = copy.deepcopy(network).to(dtype=dtype, memory_format=torch.channels_last)
    x = x.to(dtype=dtype, memory_format=torch.channels_last)
    for _ in range(3):  # cuDNN chooses its algorithms
        network(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = network(x)
    times = []
    for _ in range(WARM_UP_RUNS + TIMED_RUNS):
        began = time.perf_counter()
        graph.replay()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return 1e3 * statistics.median(times[WARM_UP_RUNS:]), y.float().cpu().numpy()


def output_of(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, check=True, text=True
    ).stdout


def race(name: str, build: Path, folder: Path) -> None:
    network, x = make_network(name), torch.randn(PICTURE, device="cuda")
    model, input_file = folder / f"{name}.onnx", folder / "input.npy"
    torch.onnx.export(network, (x,), model, dynamo=False)
    np.save(input_file, x.cpu().numpy())
    expected = copy.deepcopy(network).double()(x.double()).cpu().numpy()

    def error_of(y: np.ndarray) -> str:
        return f"{np.abs(y - expected).max() / np.abs(expected).max():.1e}"

    for dtype, flags in [(torch.float32, []), (torch.float16, ["--fast-math"])]:
        files = [model, "-i", input_file, "-o", folder]
        output_of(build / "ulna", "run", *files, "--backends", "opencl", *flags)  # fills the cache
        ours = json.loads(output_of(build / "time_opencl", model, *flags))
        their_ms, their_result = time_torch(network, x, dtype)
        print(
            f"| {name}, fp{8 * dtype.itemsize} | {their_ms:.3f} | {ours['on_device_ms']:.3f} "
            f"| {ours['with_transfers_ms']:.3f} | {ours['first_result_ms']:.0f} "
            f"| {error_of(their_result)} | {error_of(np.load(folder / 'output_0.npy'))} |",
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
    print(HEADER)
    for name in NETWORKS:
        race(name, build, folder)


if __name__ == "__main__":
    main()
