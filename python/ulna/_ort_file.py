"""What ONNX Runtime tells of a file: its ports with their named dimensions, and its metadata."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from ulna import _core
from ulna._graph import Graph, Source
from ulna._loading import read_declarations
from ulna._ort_options import SessionOptions
from ulna._ort_values import ELEMENT_TYPES, tensor_type
from ulna._tensors import TensorInfo

Dimension: TypeAlias = int | str | None


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[Dimension]


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


def _dimension(options: SessionOptions, size: int, name: str, denotation: str) -> Dimension:
    if size >= 0:
        return size
    by_denotation = options._sizes_by_denotation.get(denotation.lower(), name or None)
    return options._sizes_by_name.get(name, by_denotation)


class Declarations:
    def __init__(
        self, source: Source, graph: Graph, is_onnx: bool, options: SessionOptions
    ) -> None:
        about, inputs, outputs, initializers, maps = read_declarations(
            source if is_onnx else b"", _core.onnx_declarations
        )
        texts = {
            key: data.decode(errors="backslashreplace") for key, data in graph.metadata.items()
        }
        fields: list[Any] = [*about, texts]
        self.metadata = ModelMetadata(*fields)
        self.maps: dict[str, list[Any]] = dict(maps)
        """The keys of each output that is a list of dicts."""
        self._shapes = {
            name: [_dimension(options, *dimension) for dimension in shape]
            for name, _, shape in (*outputs, *inputs)
            if shape is not None
        }
        stored = set(initializers)
        self.overridable = [
            NodeArg(
                name, tensor_type(ELEMENT_TYPES.get(code, "undefined")), self._shapes.get(name, [])
            )
            for name, code, _ in inputs
            if name in stored
        ]

    def sizes_of(self, port: TensorInfo) -> list[int | None] | None:
        """An input's shape, with the sizes that the options give to its named dimensions."""
        shape = self._shapes.get(port.name)
        return None if shape is None else [n if isinstance(n, int) else None for n in shape]

    def describe(self, port: TensorInfo) -> NodeArg:
        """A size that follows from the graph comes first, and then what the file declares."""
        if keys := self.maps.get(port.name):
            key_type = "string" if isinstance(keys[0], str) else "int64"
            return NodeArg(port.name, f"seq(map({key_type},tensor(float)))", [])
        shape = list(self._shapes.get(port.name, []))
        if port.shape is not None:
            names = shape if len(shape) == len(port.shape) else [None] * len(port.shape)
            shape = [
                name if size is None else size for size, name in zip(port.shape, names, strict=True)
            ]
        return NodeArg(port.name, tensor_type(port.type), shape)
