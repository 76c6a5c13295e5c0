"""Times staged tiles, and the default direct one, on generated layers. The cost model in
src/backends/opencl/gemm/ is fitted to what this writes: microseconds by the device's clock."""

import argparse
import json
import math
import multiprocessing
import statistics
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ulna

LAYER_COUNT, RUNS = 120, 5
MAX_MULTIPLICATIONS, MAX_WEIGHTS, MAX_ELEMENTS = 6e9, 3.2e6, 3e7
WIDTHS = [16, 24, 32, 48, 64, 80, 96, 128, 160, 192, 256, 320, 384, 512, 640, 768, 1024, 1280]
WIDTHS += [1536, 2048, 2560, 3072, 4096]


class Layer(NamedTuple):
    side: int
    columns: int
    channels: int
    window: int
    has_residual: bool


def generate_layers() -> list[Layer]:
    random = np.random.default_rng(0)
    layers: list[Layer] = []
    while len(layers) < LAYER_COUNT:
        side = round(math.exp(random.uniform(math.log(4), math.log(320))))
        columns, channels = map(int, random.choice(WIDTHS, 2))
        window = 3 if random.random() < 0.4 else 1
        weights = columns * channels * window**2
        if (
            weights <= MAX_WEIGHTS
            and 10 ** random.uniform(6, 9.3) <= side**2 * weights <= MAX_MULTIPLICATIONS
            and side**2 * max(columns, channels) <= MAX_ELEMENTS
        ):
            layers.append(Layer(side, columns, channels, window, bool(random.random() < 0.3)))
    return layers


def build(layers: list[Layer]) -> ulna.Graph:
    """Each layer's input is written just before it, and its weights have left the cache."""
    graph = ulna.Graph()
    seed = graph.input([1, 1, 1, 1])
    for side, columns, channels, window, has_residual in layers:
        residual = graph.node("broadcast", seed, [1, side, side, columns]) if has_residual else None
        x = graph.node("broadcast", seed, [1, side, side, channels])
        weights = np.full((columns, window, window, channels), 1e-3, np.float32)
        y = graph.node("conv", x, weights, np.ones(columns, np.float32), padding="same")
        if residual is not None:
            y = graph.node("binary", y, residual, kind="add")
        y = graph.node("unary", y, kind="clamp", alpha=0, beta=6)
        seed = graph.node("slice", y, [0, 0, 0, 0], [1, 1, 1, 1])
    graph.output(seed)
    return graph


def compile_with(graph: ulna.Graph, tile: str, fast_math: bool) -> ulna.Model:
    options: dict[str, object] = {"opencl.winograd": False}
    if tile != "default":
        options |= {"opencl.tile": tile, "opencl.specialise": False}
    return graph.compile(backends="opencl", options=options, fast_math=fast_math, passes=False)


def fill_cache(layers: list[Layer], tile: str, fast_math: bool) -> None:
    compile_with(build(layers), tile, fast_math)


def time_layers(model: ulna.Model) -> list[float]:
    runs = [
        [
            t.duration_ns / 1e3
            for t in model.profile(np.ones((1, 1, 1, 1), np.float32))
            if "conv" in t.step.kernel
        ]
        for _ in range(RUNS)
    ]
    return [statistics.median(times) for times in zip(*runs, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON file to write")
    parser.add_argument("tiles", nargs="+", help='as for opencl.tile, or "default"')
    parser.add_argument("--fast-math", action="store_true")
    arguments = parser.parse_args()
    layers, fast_math = generate_layers(), arguments.fast_math
    # Drivers build one program at a time in each process.
    kinds = list({(layer.window, layer.has_residual): layer for layer in layers}.values())
    jobs = [(kinds, tile, fast_math) for tile in arguments.tiles if tile != "default"]
    if "default" in arguments.tiles:
        jobs += [(layers[i : i + 4], "default", fast_math) for i in range(0, len(layers), 4)]
    with multiprocessing.get_context("spawn").Pool() as pool:
        pool.starmap(fill_cache, jobs, chunksize=1)
    graph = build(layers)
    times = {tile: time_layers(compile_with(graph, tile, fast_math)) for tile in arguments.tiles}
    arguments.results.write_text(json.dumps({"layers": layers, "times": times}))


if __name__ == "__main__":
    main()
