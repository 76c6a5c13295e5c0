"""Seeded inputs for a model, and whether Ulna's answer to them is its home runtime's."""

from pathlib import Path

import numpy as np

from peers import PEERS, Arrays

FLOAT_NOISE = 1e-3


def seeded_inputs(ends: list[dict]) -> Arrays:
    """`ends` are as `ulna inspect --json` lists them. Wide integers are often indices: all 1."""
    random, inputs = np.random.default_rng(1), []
    for end in ends:
        shape, dtype = [size or 1 for size in end["shape"] or []], np.dtype(end["type"])
        value = np.ones(shape)
        if dtype.kind == "f":
            value = random.uniform(-1, 1, shape)
        elif dtype.kind in "iu" and dtype.itemsize <= 2:
            value = random.uniform(np.iinfo(dtype).min, np.iinfo(dtype).max, shape)
        inputs.append(np.asarray(value, dtype))
    return inputs


def nudged(value: np.ndarray) -> np.ndarray:
    """Moves floats in their fourth digit, and one narrow integer in fifty by a step."""
    random = np.random.default_rng(2)
    if value.dtype.kind == "f":
        factors = 1 + random.uniform(-FLOAT_NOISE, FLOAT_NOISE, value.shape)
        return np.asarray(value * factors, value.dtype)
    if value.dtype.kind in "iu" and value.dtype.itemsize <= 2:
        return np.asarray(value ^ (random.random(value.shape) < 0.02), value.dtype)
    return value


def distance(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.abs(a.astype(np.float64) - b).max(initial=0))


def fault(model: Path, inputs: Arrays, outputs: Arrays) -> str | None:
    """Rounding grows through a deep network, most of all a quantised one. So an output may be off
    by three times what nudged inputs move it, or else by a step or the floats' noise."""
    home = next(peer for peer in PEERS.values() if model.suffix in peer.suffixes)
    expected = home.load(model, 1, inputs)[1]()
    moved = home.load(model, 1, [nudged(value) for value in inputs])[1]()
    for index, (got, wanted, other) in enumerate(zip(outputs, expected, moved, strict=True)):
        if got.shape != wanted.shape:
            return f"output {index} has the shape {got.shape}, not {wanted.shape}"
        least = FLOAT_NOISE * distance(wanted, 0 * wanted) if wanted.dtype.kind == "f" else 1
        allowed = max(least, 3 * distance(other, wanted) if other.shape == wanted.shape else 0)
        if not (error := distance(got, wanted)) <= allowed:
            return f"output {index} is off by {error:.3g}, where {allowed:.3g} is allowed"
    return None
