"""ONNX Runtime's values and I/O binding, on NumPy's arrays."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from ulna._ort_errors import InvalidArgument
from ulna._tensors import Array, to_array

ELEMENT_TYPES = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64",
    9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 14: "complex64",
}  # fmt: skip
"""By ONNX's number for each."""
ONNX_NAMES = {"float32": "float", "float64": "double"}


def tensor_type(element: str) -> str:
    return f"tensor({ONNX_NAMES.get(element, element)})"


def _dtype(element_type: DTypeLike | int) -> np.dtype[Any]:
    return np.dtype(ELEMENT_TYPES[element_type] if isinstance(element_type, int) else element_type)


def _require_cpu(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise RuntimeError(f"Ulna takes values in the memory of the cpu, not of {device_type}")


def _array_at(address: int, element_type: DTypeLike | int, shape: Sequence[int]) -> Array:
    dtype = _dtype(element_type)
    memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype).reshape(shape)


class OrtValue:
    def __init__(self, array: Array) -> None:
        self._array = array

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: Array, device_type: str = "cpu", device_id: int = 0, vendor_id: int = -1
    ) -> Self:
        """It shares the array's memory."""
        _require_cpu(device_type)
        return cls(np.asarray(numpy_obj, order="C"))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: DTypeLike | int,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> Self:
        return cls.ortvalue_from_numpy(np.zeros(shape, _dtype(element_type)), device_type)

    @classmethod
    def from_dlpack(cls, data: Any) -> Self:
        return cls(to_array(data))

    def numpy(self) -> Array:
        return self._array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self._array.astype(dtype or self._array.dtype, copy=bool(copy))

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def update_inplace(self, data: "Array | OrtValue") -> None:
        self._array[...] = np.reshape(data, self._array.shape)

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def data_type(self) -> str:
        return tensor_type(self._array.dtype.name)

    def element_type(self) -> int:
        return next(code for code, name in ELEMENT_TYPES.items() if name == self._array.dtype.name)

    def data_ptr(self) -> int:
        return self._array.ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self._array.nbytes

    def device_name(self) -> str:
        return "cpu"

    def is_tensor(self) -> bool:
        return True

    def is_sparse_tensor(self) -> bool:
        return False

    has_value = is_tensor
    is_tensor_sequence = is_sparse_tensor


class IOBinding:
    """The arrays that a run reads, and those that it writes, by name."""

    def __init__(self, session: Any) -> None:
        self._session = session
        self._inputs: dict[str, Array] = {}
        self._outputs: dict[str, Array | None] = {}
        self._results: list[Array] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: Array) -> None:
        known = (*self._session.get_inputs(), *self._session.get_overridable_initializers())
        if all(port.name != name for port in known):
            raise RuntimeError(f"the model has no input '{name}'")
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self.bind_cpu_input(name, ortvalue.numpy())

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: DTypeLike | int,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        _require_cpu(device_type)
        self.bind_cpu_input(name, _array_at(buffer_ptr, element_type, shape))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = ortvalue.numpy()

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: DTypeLike | int | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without a buffer, each run makes a new one."""
        _require_cpu(device_type)
        if buffer_ptr is None:
            self._outputs[name] = None
        elif element_type is None or shape is None:
            raise InvalidArgument("a buffer needs its element_type and shape")
        else:
            self._outputs[name] = _array_at(buffer_ptr, element_type, shape)

    def get_outputs(self) -> list[OrtValue]:
        return [OrtValue(array) for array in self._results]

    def copy_outputs_to_cpu(self) -> list[Array]:
        return [array.copy() for array in self._results]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._results = []

    def synchronize_inputs(self) -> None:
        """The memory is the host's, so there is nothing to wait for."""

    synchronize_outputs = synchronize_inputs


class TypeHelper:
    """From onnxruntime.transformers.io_binding_helper, which Optimum imports."""

    @staticmethod
    def ort_type_to_numpy_type(ort_type: str) -> type:
        for name in ELEMENT_TYPES.values():
            if tensor_type(name) == ort_type:
                return np.dtype(name).type
        raise ValueError(f"NumPy has no type for {ort_type}")

    @staticmethod
    def ort_type_to_torch_type(ort_type: str) -> Any:
        import torch  # which only those who call this need

        return getattr(torch, np.dtype(TypeHelper.ort_type_to_numpy_type(ort_type)).name)
