"""ONNX Runtime's module, as far as programs that run models use it."""

import json
import logging
import os
import threading
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Unpack

from ulna import _ort_errors as errors
from ulna._graph import CompileOptions, Graph, Source
from ulna._loading import load_for_compiling
from ulna._model import Model, Session
from ulna._ort_file import Declarations, ModelMetadata, NodeArg
from ulna._ort_options import (
    PROVIDER,
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    Providers,
    RunOptions,
    SessionOptions,
    warn_of_other_providers,
)
from ulna._ort_values import IOBinding, OrtValue
from ulna._reports import Timing
from ulna._tensors import Array

__all__ = [
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "RunOptions",
    "SessionOptions",
    "__version__",
    "capi",
    "disable_telemetry_events",
    "enable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "get_ep_devices",
    "get_version_string",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_seed",
]
__version__ = "1.32.0"
"""Of the ONNX Runtime that this follows, since programs compare it with what they need."""

capi = SimpleNamespace(onnxruntime_pybind11_state=errors)
_seed: int | None = None


def get_available_providers() -> list[str]:
    return [PROVIDER]


get_all_providers = get_available_providers


def get_ep_devices() -> list[object]:
    """The devices of providers that are plug-ins."""
    return []


def get_device() -> str:
    return "CPU"


def get_version_string() -> str:
    return __version__


def set_default_logger_severity(severity: int) -> None:
    """From 0, for everything, to 4, for fatal errors."""
    logging.getLogger("ulna").setLevel(logging.DEBUG * (severity + 1))


def set_seed(seed: int) -> None:
    """For the random operators of later sessions."""
    global _seed
    _seed = seed


def _do_nothing(*arguments: object, **keywords: object) -> None:
    """Ulna has no telemetry, no verbose log and no libraries to load."""


disable_telemetry_events = enable_telemetry_events = _do_nothing
set_default_logger_verbosity = preload_dlls = _do_nothing


class InferenceSession:
    def __init__(
        self,
        path_or_bytes: Source,
        sess_options: SessionOptions | None = None,
        providers: Providers = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        **keywords: Any,
    ) -> None:
        """Further keywords are those of ulna.Graph.compile(). Like ONNX Runtime, it takes any."""
        self._sess_options = options = sess_options or SessionOptions()
        self.set_providers(providers, provider_options)
        is_path = isinstance(path_or_bytes, str | os.PathLike)
        self._model_path = os.fspath(path_or_bytes) if is_path else None  # type: ignore[arg-type]
        self._model_bytes = None if is_path else path_or_bytes
        if options.optimized_model_filepath:
            warnings.warn(
                "Ulna writes no optimized_model_filepath; give it cache=...", stacklevel=2
            )
        compiling: Any = {
            key: keywords[key] for key in keywords.keys() & CompileOptions.__annotations__
        }
        compiling.setdefault("threads", options.intra_op_num_threads or None)
        compiling.setdefault("passes", int(options.graph_optimization_level) > 0)
        try:
            self._open_model(path_or_bytes, **compiling)
        except FileNotFoundError as error:
            raise errors.NoSuchFile(*error.args, error.filename) from None
        except NotImplementedError as error:
            raise errors.NotImplemented(str(error)) from None
        except ValueError as error:
            kind = errors.InvalidGraph if "node '" in str(error) else errors.InvalidProtobuf
            raise kind(str(error)) from None
        self._positions = {port.name: index for index, port in enumerate(self._compiled.outputs)}
        self._overridable = frozenset(port.name for port in self._declared.overridable)
        self._variants: dict[frozenset[str], Model] = {}
        self._started_ns = time.time_ns()
        self._timings: list[Timing] | None = [] if options.enable_profiling else None

    def _open_model(self, source: Source, **compiling: Unpack[CompileOptions]) -> None:
        graph, compiling = load_for_compiling(source, compiling, keep_mapped=True)
        self._declared = Declarations(source, graph, graph.format == "onnx", self._sess_options)
        self._compiled = self._compile(graph, compiling)

    def _compile(self, graph: Graph, compiling: Any) -> Model:
        for index, port in enumerate(graph.inputs):
            sizes = self._declared.sizes_of(port)
            if sizes and port.shape and tuple(sizes) != port.shape:
                graph.set_input_shape(index, sizes)
        model = graph.compile(**compiling)
        if _seed is not None and model.has_state:
            model._first = model.session(seed=_seed)
        return model

    def _model_for(self, feed: Mapping[str, Any]) -> Model:
        """Initializers are constants until they are fed, which takes a model of its own."""
        fed = self._overridable and self._overridable.intersection(feed)
        if not fed:
            return self._compiled
        if fed not in self._variants:
            self._compiled._find_graph()  # which fails if the file has changed
            names = [*(port.name for port in self._compiled.inputs), *sorted(fed)]
            graph = Graph.load(self._model_path or self._model_bytes or b"", inputs=names)
            self._variants[fed] = self._compile(graph, self._compiled._compiling | {"cache": None})
        return self._variants[fed]

    def _positions_of(self, names: Sequence[str] | None) -> list[int]:
        try:
            return [self._positions[name] for name in names or self._positions]
        except KeyError as name:
            raise errors.InvalidArgument(
                f"the model has no output {name}; it has {[*self._positions]}"
            ) from None

    def _run_in(
        self, session: Session, feed: dict[str, Any], targets: Sequence[Array | None] | None
    ) -> list[Array]:
        if targets is not None:
            return session.run_into(targets, feed)
        if self._timings is None:
            return session.run(feed)
        outputs, timings = session._profile(session._in_order((), feed))
        self._timings += timings
        return outputs

    def _run_feed(
        self,
        given: Mapping[str, Any],
        options: RunOptions | None,
        targets: Sequence[Array | None] | None = None,
    ) -> list[Array]:
        feed = {
            name: value.numpy() if isinstance(value, OrtValue) else value
            for name, value in given.items()
            if value is not None
        }
        model = self._model_for(feed)
        try:
            if options is None and targets is None and self._timings is None:
                return model.run(**feed)
            options = options or RunOptions()
            with model._borrow() as session:
                options._running.append(session)
                try:
                    if options.terminate:
                        raise RuntimeError("the run options say to terminate")
                    return self._run_in(session, feed, targets)
                finally:
                    options._running.remove(session)
        except (TypeError, ValueError) as error:
            raise errors.InvalidArgument(str(error)) from None
        except RuntimeError as error:
            raise errors.Fail(str(error)) from None

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        positions = self._positions_of(output_names)
        outputs: list[Any] = self._run_feed(input_feed, run_options)
        for name, keys in self._declared.maps.items():
            if (index := self._positions.get(name)) is not None:
                outputs[index] = [
                    dict(zip(keys, row, strict=True)) for row in outputs[index].tolist()
                ]
        return [outputs[position] for position in positions]

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        return [OrtValue(y) for y in self.run(output_names, input_dict_ort_values, run_options)]

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Any], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        def run() -> None:
            try:
                outputs, fault = self.run(output_names, input_feed, run_options), ""
            except Exception as error:
                outputs, fault = [], str(error)
            callback(outputs, user_data, fault)

        threading.Thread(target=run).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if not iobinding._outputs:
            raise RuntimeError("no output is bound")
        positions = self._positions_of(list(iobinding._outputs))
        targets = [iobinding._outputs.get(port.name) for port in self._compiled.outputs]
        outputs = self._run_feed(iobinding._inputs, run_options, targets)
        iobinding._results = [outputs[position] for position in positions]

    def end_profiling(self) -> str:
        """Writes the steps of all runs as a trace for Chrome, and gives the file's name."""
        timings, self._timings = self._timings, None
        if timings is None:
            return ""
        events = [
            {
                "cat": "Node",
                "name": f"{timing.step.name}_kernel_time",
                "ph": "X",
                "pid": os.getpid(),
                "tid": 0,
                "ts": (timing.start_ns - timings[0].start_ns) // 1000,
                "dur": timing.duration_ns // 1000,
                "args": {"op_name": "+".join(timing.step.operators), "provider": PROVIDER},
            }
            for timing in timings
        ]
        path = f"{self._sess_options.profile_file_prefix}_{time.strftime('%Y-%m-%d_%H-%M-%S')}.json"
        Path(path).write_text(json.dumps(events))
        return path

    def get_profiling_start_time_ns(self) -> int:
        return self._started_ns

    def get_inputs(self) -> list[NodeArg]:
        return [self._declared.describe(port) for port in self._compiled.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [self._declared.describe(port) for port in self._compiled.outputs]

    def get_overridable_initializers(self) -> list[NodeArg]:
        return list(self._declared.overridable)

    def get_modelmeta(self) -> ModelMetadata:
        return self._declared.metadata

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def get_providers(self) -> list[str]:
        return self._providers

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return self._provider_options

    def set_providers(
        self,
        providers: Providers = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        warn_of_other_providers(providers)
        self._providers = [PROVIDER]
        self._provider_options: dict[str, dict[str, str]] = {PROVIDER: {}}

    def enable_fallback(self) -> None:
        """There is only one provider, so none to fall back on."""

    disable_fallback = enable_fallback
