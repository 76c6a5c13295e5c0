"""Seeded inputs for a model, and whether Ulna answers them as the format's own runtime does."""

import sys
from pathlib import Path

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as tflite

from peers import PEERS, Arrays

# Between two engines, over a whole network. `ulna verify` holds each layer to a tenth of this.
FLOAT_NOISE = 1e-3
# A peer is given more room: its answer need only show that its converter kept the whole model.
PEER_NOISE = 1e-2


def seeded_inputs(ports: list[dict]) -> Arrays:
    """`ports` are as `ulna inspect --json` lists them. Wider integers, often indices, are 1."""
    random, inputs = np.random.default_rng(1), []
    for port in ports:
        shape, dtype = [size or 1 for size in port["shape"] or []], np.dtype(port["type"])
        value = np.ones(shape)
        if dtype.kind == "f":
            value = random.uniform(-1, 1, shape)
        elif dtype.kind in "iu" and dtype.itemsize <= 2:
            value = random.uniform(np.iinfo(dtype).min, np.iinfo(dtype).max, shape)
        inputs.append(np.asarray(value, dtype))
    return inputs


def inputs_for(model: Path, ports: list[dict]) -> Arrays:
    """Those in MODEL.npz, if there is such a file, and else seeded ones."""
    if not (path := Path(f"{model}.npz")).exists():
        return seeded_inputs(ports)
    with np.load(path) as arrays:
        return [arrays[f"input_{index}"] for index in range(len(ports))]


def is_quantized(model: Path) -> bool:
    if model.suffix == ".onnx":
        nodes = onnx.load(model, load_external_data=False).graph.node
        return any("quantize" in node.op_type.lower() for node in nodes)
    graph = tflite.Model.GetRootAs(model.read_bytes()).Subgraphs(0)
    encodings = (graph.Tensors(index).Quantization() for index in range(graph.TensorsLength()))
    return any(encoding and encoding.ScaleLength() for encoding in encodings)


def files_for_peers(model: Path, inputs: Arrays, names: list[str], folder: Path) -> dict[str, Path]:
    """The file that each peer reads: the model itself, or what its converter has made of it.
    Converters do not keep the arithmetic of a quantized model."""
    has_one_float_input = [value.dtype for value in inputs] == [np.float32]
    can_convert = has_one_float_input and not is_quantized(model)
    files = {}
    for name in (name for name in names if model.suffix in PEERS[name].suffixes):
        if not (convert := PEERS[name].convert):
            files[name] = model
        elif can_convert and (converted := convert(model, inputs[0].shape, folder)).exists():
            files[name] = converted
        elif can_convert:
            print(f"{name} cannot convert it", file=sys.stderr)
    return files


def nudged(value: np.ndarray, is_rounded: bool) -> np.ndarray:
    """Moves floats in their fourth digit, and one 8- or 16-bit integer in fifty by 1 LSB. Floats
    that the model may round to 8 bits move as those would."""
    random = np.random.default_rng(2)
    if value.dtype.kind == "f" and is_rounded and value.size > 1:
        steps = random.random(value.shape) < 0.02
        return np.asarray(value + steps * np.ptp(value) / 255, value.dtype)
    if value.dtype.kind == "f":
        factors = 1 + random.uniform(-FLOAT_NOISE, FLOAT_NOISE, value.shape)
        return np.asarray(value * factors, value.dtype)
    if value.dtype.kind in "iu" and value.dtype.itemsize <= 2:
        return np.asarray(value ^ (random.random(value.shape) < 0.02), value.dtype)
    return value


def distance(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.abs(a.astype(np.float64) - b).max(initial=0))


def holds_all(outputs: Arrays, expected: Arrays) -> bool:
    """For a converted model, whose outputs may come in any order and lack the batch axis."""
    return all(
        any(
            got.size == wanted.size
            and distance(got.ravel(), wanted.ravel()) <= PEER_NOISE * distance(wanted, 0 * wanted)
            for got in outputs
        )
        for wanted in expected
    )


def fault(model: Path, inputs: Arrays, outputs: Arrays) -> str | None:
    """Rounding grows through a deep network, most of all a quantized one. So an output may be off
    by three times what nudged inputs move it, or else by 1 LSB or by FLOAT_NOISE."""
    oracle = next(peer for peer in PEERS.values() if model.suffix in peer.suffixes)
    expected = oracle.load(model, 1, inputs)[1]()
    is_rounded = is_quantized(model)
    moved = oracle.load(model, 1, [nudged(value, is_rounded) for value in inputs])[1]()
    for index, (got, wanted, other) in enumerate(zip(outputs, expected, moved, strict=True)):
        if got.shape != wanted.shape:
            return f"output {index} has the shape {got.shape}, not {wanted.shape}"
        least = FLOAT_NOISE * distance(wanted, 0 * wanted) if wanted.dtype.kind == "f" else 1
        allowed = max(least, 3 * distance(other, wanted) if other.shape == wanted.shape else 0)
        if not (error := distance(got, wanted)) <= allowed:
            return f"output {index} is off by {error:.3g}, where {allowed:.3g} is allowed"
    return None
