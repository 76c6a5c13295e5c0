"""Fits the cost model of staged tiles to time_tiles.py's times. Run it in the project's root.

It prints the costs for gemm/staged_tiles.c, the tiles that do most for a short list, and how much
slower the model's choices are than the best tiles on layers that a fit has not seen.
"""

import argparse
import ctypes
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares

UNITS, CYCLES_PER_MICROSECOND = 132, 1980  # of an H100
EVENT_MICROSECONDS = 4.5  # that the device's clock adds to any kernel
FIRST_COSTS = [2000, 100, 100, 20, 30, 20, 100, 30, 4, 1, 8, 2, 5, 0.05]
UNALIGNED = 6  # a guess: all the layers' channels come in whole chunks


class Tile(ctypes.Structure):
    _fields_ = (("of", ctypes.c_uint8 * 7),)


def load_model() -> Any:
    sources = [f"src/backends/opencl/gemm/{kind}tiles.c" for kind in ("", "direct_", "staged_")]
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-shared", "-fPIC", "-DCL_TARGET_OPENCL_VERSION=120", "-Isrc", "-Iinclude", "-lm"]
        subprocess.run(
            ["cc", *sources, "src/base/status.c", *flags, "-o", f"{folder}/m.so"], check=True
        )
        estimate = ctypes.CDLL(f"{folder}/m.so").ocl_estimate_with_costs
    estimate.restype = ctypes.c_double
    return estimate


def problem_of(layer: list[int], on_tensor_cores: bool) -> Any:
    side, columns, channels, window, _ = layer
    size, k_block = (2, 8) if on_tensor_cores else (4, 4)
    sizes = [1, side**2, columns, channels * window**2, k_block, window**2, size, size]
    return (ctypes.c_int32 * 12)(*sizes, True, on_tensor_cores)


def geometric_mean(ratios: np.ndarray) -> float:
    return float(np.exp(np.log(ratios).mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", type=Path)
    parser.add_argument("--fast-math", action="store_true")
    arguments = parser.parse_args()
    data, estimate = json.loads(arguments.times.read_text()), load_model()
    names = [name for name in data["times"] if name != "default"]
    tiles = [Tile(tuple(map(int, name.split(",")))) for name in names]
    problems = [problem_of(layer, arguments.fast_math) for layer in data["layers"]]
    times = np.array([data["times"][name] for name in names])

    def predict(logarithms: np.ndarray) -> np.ndarray:
        costs = (ctypes.c_double * 15)(*np.exp(logarithms), UNALIGNED)
        cycles = [[estimate(costs, UNITS, problem, tile) for problem in problems] for tile in tiles]
        return np.array(cycles) / CYCLES_PER_MICROSECOND + EVENT_MICROSECONDS

    def fit(layers: slice) -> np.ndarray:
        weights = (times.min(0) / times) ** 2  # the order of slow tiles does not matter
        found: np.ndarray = least_squares(
            lambda x: (weights * np.log(predict(x) / times))[:, layers].ravel(),
            np.log(FIRST_COSTS),
            ftol=1e-3,
        ).x
        return found

    print("{" + ", ".join(f"{cost:.4f}" for cost in np.exp(fit(slice(None)))) + f", {UNALIGNED}}},")
    guesses, chosen = predict(fit(slice(0, None, 2))), list[int]()

    def loss(candidates: list[int], layers: slice) -> float:
        picks = np.take_along_axis(times[candidates], guesses[candidates].argmin(0)[None], 0)
        return geometric_mean((picks[0] / times.min(0))[layers])

    for _ in range(min(8, len(tiles))):
        chosen.append(min(range(len(tiles)), key=lambda k: loss([*chosen, k], slice(0, None, 2))))
        print(f"with {names[chosen[-1]]}: {loss(chosen, slice(1, None, 2)):.3f}")


if __name__ == "__main__":
    main()
