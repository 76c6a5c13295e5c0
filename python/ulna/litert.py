"""LiteRT's interpreter module, as far as programs that run models use it."""

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ulna._graph import CompileOptions, Source
from ulna._litert_file import Subgraph, read_subgraphs, sizes
from ulna._litert_state import State, carry_over
from ulna._loading import load_for_compiling
from ulna._model import Model, Port, Session
from ulna._runtime import Path
from ulna._tensors import Array, Shape

__all__ = ["Interpreter", "OpResolverType", "SignatureRunner", "load_delegate"]
__version__ = "2.4.1"
"""Of the LiteRT that this follows, since programs compare it with what they need."""


class OpResolverType(enum.Enum):
    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


def load_delegate(library: Path, options: Mapping[str, object] | None = None) -> object:
    """Fails as it does for a library that is missing, so that programs go on without one."""
    raise ValueError(
        f"Failed to load delegate from {library}: Ulna takes no delegates; choose its back ends "
        "with backends=[...]"
    )


def _zeros(port: Port, shape: Shape) -> Array:
    return np.zeros(sizes(shape, 1), port.dtype)


def _fits(shape: Sequence[int], declared: Shape) -> bool:
    return declared is None or (
        len(shape) == len(declared)
        and all(wanted in (None, size) for size, wanted in zip(shape, declared, strict=True))
    )


class SignatureRunner:
    def __init__(self, interpreter: "Interpreter", key: str) -> None:
        self._interpreter, self._key = interpreter, key
        self._session = interpreter._session.signature(key)
        index = interpreter._subgraph_of.get(key)
        self._subgraph = (
            Subgraph.from_session(self._session) if index is None else interpreter._subgraphs[index]
        )

    def __call__(self, /, **inputs: ArrayLike) -> dict[str, Array]:
        session = self._interpreter._allocate_for(self._key, inputs)
        try:
            outputs = session.run(**inputs)
        except TypeError as error:
            raise ValueError(str(error)) from None
        named = zip(session.outputs, outputs, strict=True)
        return {port.alias: array for port, array in named if port.alias}

    def _details(self, ports: Sequence[Port], indices: list[int]) -> dict[str, dict[str, Any]]:
        return {
            port.alias: self._subgraph.tensors[index].details(index)
            for port, index in zip(ports, indices, strict=False)
            if port.alias
        }

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        return self._details(self._session.inputs, self._subgraph.inputs)

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        return self._details(self._session.outputs, self._subgraph.outputs)


class Interpreter:
    def __init__(
        self,
        model_path: Path | None = None,
        model_content: Source | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
        **compiling: Unpack[CompileOptions],
    ) -> None:
        """The last five only tune LiteRT. Further keywords are those of ulna.Graph.compile()."""
        source = model_path or model_content
        if source is None or (model_path and model_content):
            raise ValueError("give either model_path or model_content")
        if experimental_delegates:
            raise ValueError("Ulna takes no delegates; choose its back ends with backends=[...]")
        if num_threads not in (None, -1, 0):
            compiling["threads"] = num_threads
        if experimental_op_resolver_type.name == "BUILTIN_REF":
            compiling["backends"] = "reference"
        try:
            self._graph, first_time = load_for_compiling(
                source, compiling, keep_mapped=compiling.get("keep_mapped", False)
            )
        except TimeoutError:
            raise
        except OSError as error:
            raise ValueError(f"Could not open '{model_path}': {error}") from error
        self._compiling = compiling
        is_tflite = self._graph.format == "tflite"
        self._subgraphs, self._subgraph_of = read_subgraphs(source) if is_tflite else ([], {})
        preserved = self._preserve_tensors() if experimental_preserve_all_tensors else []
        self._use(self._graph.compile(**first_time))
        self._subgraphs = self._subgraphs or [Subgraph.from_session(self._session)]
        self._main = self._subgraphs[0]
        self._ports = dict(zip(self._main.inputs, self._session.inputs, strict=True))
        self._results = self._main.outputs + preserved  # the tensors that a run gives
        self._arrays = {
            index: _zeros(port, port.first_shape) for index, port in self._ports.items()
        }
        self._store([_zeros(port, port.shape) for port in self._session.outputs])
        self._is_allocated = False
        self._signed_shapes: dict[int, list[tuple[int, ...]]] = {}  # by subgraph, but for the main

    def _preserve_tensors(self) -> list[int]:
        """Makes the main subgraph's computed tensors outputs, and gives their indices."""
        indices, known = [], self._graph.tensors
        for main in self._subgraphs[:1]:
            ports = {*main.inputs, *main.outputs}
            for index, tensor in enumerate(main.tensors):
                found = known.get(tensor.name)
                if found and not found.is_constant and index not in ports:
                    self._graph.output(found)
                    indices.append(index)
        return indices

    def _store(self, results: Sequence[Array]) -> None:
        pairs = zip(self._results, results, strict=True)
        self._arrays.update((index, array) for index, array in pairs if index not in self._ports)

    def _inputs(self) -> list[Array]:
        return [self._arrays[index] for index in self._main.inputs]

    def _use(self, model: Model, earlier: Session | None = None) -> None:
        session = model.session()
        if earlier:
            carry_over(earlier, session)
        signed = {key: session.signature(key) for key in model.signatures}
        self._model, self._session, self._signed = model, session, signed
        self._state = State(self._graph, model, session, signed.values())

    def _make_room_for(self, shapes: Sequence[Sequence[int]]) -> None:
        """LiteRT resizes even static dimensions. Those are made dynamic, once and for all."""
        ports = self._session.inputs
        misfits = [i for i, shape in enumerate(shapes) if not _fits(shape, ports[i].shape)]
        for index in misfits:
            shape, declared = shapes[index], ports[index].shape or ()
            kept = declared if len(declared) == len(shape) else [None] * len(shape)
            dynamic = [size if size == old else None for size, old in zip(shape, kept, strict=True)]
            self._graph.set_input_shape(index, dynamic)
        if misfits:
            self._use(self._graph.compile(**self._compiling), self._session)

    def _allocate_for(self, key: str, inputs: dict[str, ArrayLike]) -> Session:
        """As in LiteRT, running a signature first resizes its inputs and allocates."""
        entry = self._signed[key]
        aliases = [port.alias or "" for port in entry.inputs]
        if inputs.keys() != set(aliases):
            return entry  # whose run says what is wrong
        shapes = [np.shape(inputs[alias]) for alias in aliases]
        if entry._subgraph == self._session._subgraph:
            for index, shape in zip(self._main.inputs, shapes, strict=True):
                self.resize_tensor_input(index, shape)
            self.allocate_tensors()
        elif self._signed_shapes.get(entry._subgraph) != shapes:
            self._state.reset_for_allocation(entry)
            self._signed_shapes[entry._subgraph] = shapes
        self._state.reset_for_run()
        return self._signed[key]

    def _input_at(self, index: int) -> Port:
        if index not in self._ports:
            raise ValueError(f"Invalid tensor index {index}; the inputs are {self._main.inputs}")
        return self._ports[index]

    def _output_shapes(self, inputs: list[Array]) -> list[Shape]:
        try:
            return self._session.output_shapes(*inputs)
        except ValueError:
            # An input that holds a shape is still zeros, so only a run can tell.
            if not any(array.dtype.kind == "i" and array.ndim <= 1 for array in inputs):
                raise
            return [port.shape for port in self._session.outputs]

    def allocate_tensors(self) -> None:
        if self._is_allocated:
            return
        inputs = self._inputs()
        try:
            self._make_room_for([array.shape for array in inputs])
            shapes = self._output_shapes(inputs)
        except ValueError as error:
            raise RuntimeError(str(error)) from None
        self._store(list(map(_zeros, self._session.outputs, shapes)))
        self._state.reset_for_allocation(self._session)
        self._is_allocated = True

    def resize_tensor_input(
        self, input_index: int, tensor_size: Sequence[int], strict: bool = False
    ) -> None:
        port, shape = self._input_at(input_index), tuple(map(int, tensor_size))
        if strict and not _fits(shape, port.shape):
            raise RuntimeError(f"input '{port.name}' is {port.shape}, so it cannot take {shape}")
        if shape != self._arrays[input_index].shape:
            self._arrays[input_index] = np.zeros(shape, port.dtype)
            self._is_allocated = False

    def num_subgraphs(self) -> int:
        return len(self._subgraphs)

    def _details(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        return [self._main.tensors[i].details(i, self._arrays.get(i)) for i in indices]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[dict[str, Any]]:
        if not 0 <= subgraph_index < len(self._subgraphs):
            raise ValueError(f"subgraph_index is out of range: {subgraph_index}")
        tensors = self._subgraphs[subgraph_index].tensors
        if subgraph_index == 0:
            return self._details(range(len(tensors)))
        return [tensor.details(index) for index, tensor in enumerate(tensors)]

    def get_input_details(self) -> list[dict[str, Any]]:
        return self._details(self._main.inputs)

    def get_output_details(self) -> list[dict[str, Any]]:
        return self._details(self._main.outputs)

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        port = self._input_at(tensor_index)
        given, array = np.asarray(value), self._arrays[tensor_index]
        if (given.dtype, given.shape) != (array.dtype, array.shape):
            raise ValueError(
                f"Cannot set tensor: input '{port.name}' is "
                f"{array.dtype}{list(array.shape)}, but was given {given.dtype}{list(given.shape)}"
            )
        array[...] = given

    def _array_at(self, index: int) -> Array:
        if index in self._arrays:
            return self._arrays[index]
        if not 0 <= index < len(self._main.tensors):
            raise ValueError(f"Invalid tensor index {index}; take it from the details of a tensor")
        name = self._main.tensors[index].name
        tensor = self._graph.tensors.get(name)
        values = tensor.values() if tensor else None
        if values is None:
            raise ValueError(
                f"tensor '{name}' is not kept: "
                + (
                    "it became an attribute"
                    if tensor is None
                    else "set experimental_preserve_all_tensors"
                )
            )
        return values

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives the tensor's own array."""
        return lambda: self._array_at(tensor_index)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        if subgraph_index != 0:
            raise ValueError("only the tensors of subgraph 0 can be read")
        return self._array_at(tensor_index).copy()

    def invoke(self) -> None:
        if not self._is_allocated:
            raise RuntimeError("call allocate_tensors() before invoke(), and after resizing")
        self._state.reset_for_run()
        try:
            self._store(self._session.run(*self._inputs()))
        except ValueError as error:
            raise RuntimeError(str(error)) from None

    def reset_all_variables(self) -> None:
        self._state.reset_all()

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {
                "inputs": sorted(port.alias for port in session.inputs if port.alias),
                "outputs": sorted(port.alias for port in session.outputs if port.alias),
            }
            for key, session in self._signed.items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        keys = self._model.signatures
        if signature_key is None and len(keys) != 1:
            raise ValueError(f"name one of the model's signatures, which are {keys}")
        return SignatureRunner(self, signature_key or keys[0])
