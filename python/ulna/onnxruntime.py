"""ONNX Runtime's InferenceSession, as far as everyday scripts use it."""

import enum
import logging
import mmap
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from numpy.typing import ArrayLike

from ulna import __version__, _core
from ulna._graph import CompileOptions, Source
from ulna._loading import load
from ulna._model import Port
from ulna._tensors import Array

__all__ = [
    "ExecutionMode",
    "GraphOptimizationLevel",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "RunOptions",
    "SessionOptions",
    "__version__",
    "get_available_providers",
    "get_device",
    "set_default_logger_severity",
]

_PROVIDER = "CPUExecutionProvider"
_TYPE_NAMES = {"float32": "float", "float64": "double"}


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass(slots=True)
class SessionOptions:
    """The first two take effect. The others only tune ONNX Runtime."""

    intra_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    inter_op_num_threads: int = 0
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    log_severity_level: int = -1
    log_verbosity_level: int = 0

    def add_session_config_entry(self, key: str, value: str) -> None:
        logging.getLogger("ulna").info("%s=%s means nothing to Ulna", key, value)


@dataclass(slots=True)
class RunOptions:
    log_severity_level: int = -1
    log_verbosity_level: int = 0


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | None]
    """A dynamic dimension is None, even where the file names it."""


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


def get_available_providers() -> list[str]:
    return [_PROVIDER]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """From 0, for everything, to 4, for fatal errors."""
    logging.getLogger("ulna").setLevel(logging.DEBUG * (severity + 1))


def _describe(port: Port) -> NodeArg:
    element = _TYPE_NAMES.get(port.type, port.type)
    return NodeArg(port.name, f"tensor({element})", list(port.shape or ()))


def _read_metadata(source: Source) -> ModelMetadata:
    if not isinstance(source, str | os.PathLike):
        fields = _core.onnx_metadata(source)
    elif not Path(source).is_file():  # a pipe cannot be read twice
        fields = _core.onnx_metadata(b"")
    else:
        with Path(source).open("rb") as file:
            fields = _core.onnx_metadata(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
    producer, graph, domain, text, graph_text, version, pairs = fields
    return ModelMetadata(producer, graph, domain, text, graph_text, version, dict(pairs))


class InferenceSession:
    def __init__(
        self,
        path_or_bytes: Source,
        sess_options: SessionOptions | None = None,
        providers: Sequence[str | tuple[str, Mapping[str, Any]]] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        **compiling: Unpack[CompileOptions],
    ) -> None:
        """Further keywords are those of ulna.Graph.compile()."""
        self._options = options = sess_options or SessionOptions()
        self.set_providers(providers, provider_options)
        compiling.setdefault("threads", options.intra_op_num_threads or None)
        compiling.setdefault("passes", int(options.graph_optimization_level) > 0)
        self._model = load(path_or_bytes, **compiling)
        self._metadata = _read_metadata(path_or_bytes if self._model.format == "onnx" else b"")
        self._positions = {port.name: index for index, port in enumerate(self._model.outputs)}

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: RunOptions | None = None,
    ) -> list[Array]:
        for name in output_names or ():
            if name not in self._positions:
                raise ValueError(f"the model has no output '{name}'; it has {[*self._positions]}")
        try:
            outputs = self._model.run(**input_feed)
        except TypeError as error:
            raise ValueError(str(error)) from None
        return [outputs[self._positions[name]] for name in output_names or self._positions]

    def get_inputs(self) -> list[NodeArg]:
        return [_describe(port) for port in self._model.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [_describe(port) for port in self._model.outputs]

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return get_available_providers()

    def set_providers(
        self,
        providers: Sequence[str | tuple[str, Mapping[str, Any]]] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        """Warns of any but the CPU's, as ONNX Runtime does where it lacks them."""
        for provider in providers or ():
            name = provider if isinstance(provider, str) else provider[0]
            if name != _PROVIDER:
                warnings.warn(
                    f"Ulna has no {name}; choose its back ends with backends=[...]", stacklevel=2
                )

    def get_modelmeta(self) -> ModelMetadata:
        return self._metadata
