"""A model's tensors as LiteRT numbers and describes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ulna import _core
from ulna._graph import Source
from ulna._loading import read_declarations
from ulna._model import Port, Session
from ulna._tensors import Array, Shape

# In the schema's order. An object stands for a resource or a variant.
DTYPES = (
    np.float32, np.float16, np.int32, np.uint8, np.int64, np.bytes_, np.bool_, np.int16,
    np.complex64, np.int8, np.float64, np.complex128, np.uint64, np.object_, np.object_, np.uint32,
    np.uint16, np.int8, np.float32, np.int8, np.uint8, np.uint8, np.uint8,
)  # fmt: skip


def sizes(shape: Shape, in_place_of_dynamic: int) -> Array:
    return np.array([in_place_of_dynamic if n is None else n for n in shape or ()], np.int32)


@dataclass(frozen=True)
class FileTensor:
    name: str
    dtype: type
    shape: Array
    signature: Array
    scales: Array
    zero_points: Array
    axis: int
    block_size: int = 0

    @classmethod
    def from_file(cls, index: int, fields: tuple[Any, ...]) -> Self:
        name, code, shape, signature, scales, zero_points, axis = fields
        return cls(
            name.decode(errors="backslashreplace") or f"tensor_{index}",
            DTYPES[code] if code < len(DTYPES) else np.object_,
            np.frombuffer(shape, np.int32),
            np.frombuffer(signature or shape, np.int32),
            np.frombuffer(scales, np.float32),
            np.frombuffer(zero_points if scales else b"", np.int64).astype(np.int32),
            axis if scales else 0,
        )

    @classmethod
    def from_port(cls, port: Port) -> Self:
        pairs = port.quantization
        return cls(
            port.name,
            port.dtype.type,
            sizes(port.first_shape, 1),
            sizes(port.shape, -1),
            np.array(pairs.scale if pairs else [], np.float32, ndmin=1),
            np.array(pairs.zero_point if pairs else [], np.int32, ndmin=1),
            pairs.axis if pairs and np.size(pairs.scale) > 1 else 0,
            pairs.block_size if pairs else 0,
        )

    def details(self, index: int, present: Array | None = None) -> dict[str, Any]:
        is_plain = self.scales.size == self.zero_points.size == 1
        return {
            "name": self.name,
            "index": index,
            "shape": np.array(self.shape if present is None else present.shape, np.int32),
            "shape_signature": self.signature.copy(),
            "dtype": self.dtype,
            "quantization": (self.scales.item(), self.zero_points.item()) if is_plain else (0.0, 0),
            "quantization_parameters": {
                "scales": self.scales.copy(),
                "zero_points": self.zero_points.copy(),
                "quantized_dimension": self.axis,
                "block_size": self.block_size,
            },
            "sparsity_parameters": {},
        }


@dataclass(frozen=True)
class Subgraph:
    inputs: list[int]
    outputs: list[int]
    tensors: list[FileTensor]

    @classmethod
    def from_session(cls, session: Session) -> Self:
        """For a model of another format, which has only its inputs and then its outputs."""
        ports: Sequence[Port] = (*session.inputs, *session.outputs)
        indices, count = list(range(len(ports))), len(session.inputs)
        return cls(indices[:count], indices[count:], [FileTensor.from_port(port) for port in ports])


def read_subgraphs(source: Source) -> tuple[list[Subgraph], dict[str, int]]:
    """Also gives each signature's subgraph."""
    graphs, signatures = read_declarations(source, _core.tflite_declarations)
    subgraphs = [
        Subgraph(
            np.frombuffer(inputs, np.int32).tolist(),
            np.frombuffer(outputs, np.int32).tolist(),
            [FileTensor.from_file(*numbered) for numbered in enumerate(tensors)],
        )
        for inputs, outputs, tensors in graphs
    ]
    return subgraphs, {key.decode(errors="backslashreplace"): index for key, index in signatures}
