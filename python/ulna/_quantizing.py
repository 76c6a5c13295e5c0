"""Quantizing a float model, with samples of its inputs."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import IO, Any, Literal, TypeAlias

import numpy as np

from ulna import _core
from ulna._graph import Graph, Source
from ulna._tensors import Array, TensorInfo, coerce
from ulna._threads import check_threads

Precision: TypeAlias = Literal["float", "int16", "blocks8", "dynamic", "int8", "blocks4"]


@dataclass(frozen=True)
class LayerReport:
    """A convolution, a matmul with weights, or a lookup in an embedding."""

    name: str
    operator: str
    precision: Precision
    reason: str | None
    """Why it has not got a cheaper one, if there is any."""
    share: float
    """Of the float model's time, as estimated for the target."""


@dataclass(frozen=True)
class QuantizationReport:
    error: float
    """Or the mean loss, on the samples that were held back."""
    tolerance: float
    held_back: int
    target: str
    float_ms: float
    quantized_ms: float
    """For one sample, measured on this machine."""
    float_bytes: int
    quantized_bytes: int
    layers: list[LayerReport]


class SampleFile:
    """Keeps samples on disk, since each is needed many times and an iterable gives it once."""

    def __init__(self, file: IO[bytes], inputs: list[TensorInfo]) -> None:
        self._file = file
        self._inputs = {port.name: port for port in inputs}
        self._offsets: list[dict[str, int]] = []

    def __len__(self) -> int:
        return len(self._offsets)

    def add(self, sample: Any) -> None:
        names = list(self._inputs)
        if not isinstance(sample, Mapping):
            arrays = sample if isinstance(sample, tuple) else (sample,)
            if len(arrays) > len(names):
                raise TypeError(f"sample {len(self)} has {len(arrays)} inputs, for {names}")
            sample = dict(zip(names, arrays, strict=False))
        offsets = {}
        for name, array in sample.items():
            if name not in names:
                raise TypeError(f"sample {len(self)}: the model has no input '{name}', but {names}")
            offsets[name] = self._file.tell()
            np.save(self._file, coerce(array, self._inputs[name].dtype.name, name))
        self._offsets.append(offsets)

    def read(self, sample: int, index: int) -> Any:
        name = list(self._inputs)[index]
        if name not in self._offsets[sample]:
            raise TypeError(f"sample {sample}: input '{name}' is not given")
        self._file.seek(self._offsets[sample][name])
        return np.load(self._file)


def quantize(
    model: Source | Graph,
    samples: Iterable[Any],
    *,
    tolerance: float | None = None,
    loss: Callable[[list[Array], list[Array]], float] | None = None,
    target: str | None = None,
    blocks: Literal[4, 8] | None = None,
    threads: int | None = None,
    progress: Callable[[str, int, int], object] | None = None,
) -> tuple[Graph, QuantizationReport]:
    """Gives each layer the cheapest precision that keeps the outputs within the tolerance.

    A sample is an array, or a tuple or a dict of them; about 100 are best. `loss` takes the float
    model's outputs and the quantized one's, and `tolerance` then bounds its mean. `target` is the
    instruction set to be fast on, as in ULNA_ISA. `progress` is told (stage, done, total).
    """
    if tolerance is not None and not tolerance > 0:
        raise ValueError(f"tolerance must be above 0, not {tolerance}")
    graph = model if isinstance(model, Graph) else Graph.load(model)
    with tempfile.TemporaryFile() as file:
        kept = SampleFile(file, graph.inputs)
        for sample in samples:
            kept.add(sample)
        choices = tolerance or 0, loss, target, blocks or 0, check_threads(threads) or 0
        handle, (*figures, layers) = graph._call(
            _core.quantize, len(kept), kept.read, *choices, progress, np.empty, coerce
        )
    result = Graph.__new__(Graph)
    result._adopt(handle, graph._setting)
    figures.append([LayerReport(*layer) for layer in layers])
    return result, QuantizationReport(*figures)
