"""LiteRT's Interpreter, as far as everyday scripts use it.

Tensors are numbered inputs first and then outputs, and those between cannot be read.
"""

import enum
from collections.abc import Callable, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ulna._graph import CompileOptions, Source
from ulna._litert_state import State, carry_over
from ulna._loading import load_for_compiling
from ulna._model import Model, Port, Session
from ulna._runtime import Path
from ulna._tensors import Array, Shape

__all__ = ["Interpreter", "OpResolverType", "SignatureRunner"]


class OpResolverType(enum.Enum):
    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


def _sizes(shape: Shape, in_place_of_dynamic: int) -> Array:
    return np.array(
        [in_place_of_dynamic if size is None else size for size in shape or ()], np.int32
    )


def _zeros(port: Port, shape: Shape) -> Array:
    return np.zeros(_sizes(shape, 1), port.dtype)


def _details(port: Port, index: int, shape: Shape) -> dict[str, Any]:
    quantization = port.quantization
    scales = np.array(quantization.scale if quantization else [], np.float32, ndmin=1)
    zero_points = np.array(quantization.zero_point if quantization else [], np.int32, ndmin=1)
    return {
        "name": port.name,
        "index": index,
        "shape": _sizes(shape, 1),
        "shape_signature": _sizes(port.shape, -1),
        "dtype": port.dtype.type,
        "quantization": (scales.item(), zero_points.item()) if scales.size == 1 else (0.0, 0),
        "quantization_parameters": {
            "scales": scales,
            "zero_points": zero_points,
            "quantized_dimension": quantization.axis if scales.size > 1 and quantization else 0,
            "block_size": quantization.block_size if quantization else 0,
        },
        "sparsity_parameters": {},
    }


def _fits(shape: Sequence[int], declared: Shape) -> bool:
    return declared is None or (
        len(shape) == len(declared)
        and all(wanted in (None, size) for size, wanted in zip(shape, declared, strict=True))
    )


class SignatureRunner:
    def __init__(self, interpreter: "Interpreter", key: str) -> None:
        self._interpreter, self._key = interpreter, key
        self._session = interpreter._session.signature(key)

    def __call__(self, /, **inputs: ArrayLike) -> dict[str, Array]:
        session = self._interpreter._allocate_for(self._key, inputs)
        try:
            outputs = session.run(**inputs)
        except TypeError as error:
            raise ValueError(str(error)) from None
        named = zip(session.outputs, outputs, strict=True)
        return {port.alias: array for port, array in named if port.alias}

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        ports = enumerate(self._session.inputs)
        return {port.alias: _details(port, i, port.first_shape) for i, port in ports if port.alias}

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        ports = enumerate(self._session.outputs, len(self._session.inputs))
        return {port.alias: _details(port, i, port.shape) for i, port in ports if port.alias}


class Interpreter:
    def __init__(
        self,
        model_path: Path | None = None,
        model_content: Source | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        **compiling: Unpack[CompileOptions],
    ) -> None:
        """Further keywords are those of ulna.Graph.compile()."""
        source = model_path or model_content
        if source is None or (model_path and model_content):
            raise ValueError("give either model_path or model_content")
        if experimental_delegates:
            raise ValueError("Ulna takes no delegates; choose its back ends with backends=[...]")
        if num_threads not in (None, -1):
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
        self._use(self._graph.compile(**first_time))
        self._ports = (*self._session.inputs, *self._session.outputs)  # as the file declares them
        self._input_count = len(self._session.inputs)
        self._arrays = [_zeros(port, port.first_shape) for port in self._session.inputs]
        self._arrays += [_zeros(port, port.shape) for port in self._session.outputs]
        self._is_allocated = False
        self._signed_shapes: dict[int, list[tuple[int, ...]]] = {}  # by subgraph, but for the main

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
            for index, shape in enumerate(shapes):
                self.resize_tensor_input(index, shape)
            self.allocate_tensors()
        elif self._signed_shapes.get(entry._subgraph) != shapes:
            self._state.reset_for_allocation(entry)
            self._signed_shapes[entry._subgraph] = shapes
        self._state.reset_for_run()
        return self._signed[key]

    def _check_index(self, index: int, end: int) -> None:
        if not 0 <= index < end:
            raise ValueError(f"Invalid tensor index {index}; take it from the details of a tensor")

    def allocate_tensors(self) -> None:
        if self._is_allocated:
            return
        inputs = self._arrays[: self._input_count]
        try:
            self._make_room_for([array.shape for array in inputs])
            shapes = self._session.output_shapes(*inputs)
        except ValueError as error:
            raise RuntimeError(str(error)) from None
        self._arrays[self._input_count :] = map(_zeros, self._session.outputs, shapes)
        self._state.reset_for_allocation(self._session)
        self._is_allocated = True

    def resize_tensor_input(
        self, input_index: int, tensor_size: Sequence[int], strict: bool = False
    ) -> None:
        self._check_index(input_index, self._input_count)
        port, shape = self._ports[input_index], tuple(map(int, tensor_size))
        if strict and not _fits(shape, port.shape):
            raise RuntimeError(f"input '{port.name}' is {port.shape}, so it cannot take {shape}")
        if shape != self._arrays[input_index].shape:
            self._arrays[input_index] = np.zeros(shape, port.dtype)
            self._is_allocated = False

    def get_tensor_details(self) -> list[dict[str, Any]]:
        return [_details(port, i, self._arrays[i].shape) for i, port in enumerate(self._ports)]

    def get_input_details(self) -> list[dict[str, Any]]:
        return self.get_tensor_details()[: self._input_count]

    def get_output_details(self) -> list[dict[str, Any]]:
        return self.get_tensor_details()[self._input_count :]

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        self._check_index(tensor_index, self._input_count)
        given, array = np.asarray(value), self._arrays[tensor_index]
        if (given.dtype, given.shape) != (array.dtype, array.shape):
            raise ValueError(
                f"Cannot set tensor: input '{self._ports[tensor_index].name}' is "
                f"{array.dtype}{list(array.shape)}, but was given {given.dtype}{list(given.shape)}"
            )
        array[...] = given

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives the tensor's own array."""
        self._check_index(tensor_index, len(self._arrays))
        return lambda: self._arrays[tensor_index]

    def get_tensor(self, tensor_index: int) -> Array:
        return self.tensor(tensor_index)().copy()

    def invoke(self) -> None:
        if not self._is_allocated:
            raise RuntimeError("call allocate_tensors() before invoke(), and after resizing")
        self._state.reset_for_run()
        count = self._input_count
        try:
            self._arrays[count:] = self._session.run(*self._arrays[:count])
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
