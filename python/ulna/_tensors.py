"""Descriptions of tensors, and which arrays can stand for them."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int | None, ...] | None
"""None stands for a dynamic dimension or rank."""
Layout: TypeAlias = Literal["channels_last", "channels_first"]

WIDER_TYPES = {"bfloat16": "float32", "int4": "int8", "uint4": "uint8"}
"""Arrays hold the types that NumPy lacks in these."""


@dataclass(frozen=True, eq=False)
class Quantization:
    """real = scale * (stored - zero_point), for the tensor, along `axis`, or in blocks there."""

    scale: ArrayLike
    zero_point: ArrayLike = 0
    axis: int = 0
    block_size: int = 0

    def pack(self) -> tuple[bytes, bytes, int, int]:
        scales = np.asarray(self.scale, np.float32)
        zero_points = np.broadcast_to(np.asarray(self.zero_point, np.int32), scales.shape)
        return scales.tobytes(), zero_points.tobytes(), self.axis, self.block_size


@dataclass(frozen=True, eq=False)
class TensorInfo:
    name: str
    type: str
    """NumPy's name for it, or bfloat16, int4 or uint4."""
    shape: Shape
    quantization: Quantization | None

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the arrays that hold it."""
        return np.dtype(WIDER_TYPES.get(self.type, self.type))

    def quantize(self, reals: ArrayLike) -> Array:
        """The stored numbers that are nearest to real ones."""
        if not self.quantization:
            return np.asarray(reals, self.dtype)
        scale, zero_point = self._spread(self.quantization, np.shape(reals))
        stored = np.rint(np.asarray(reals, np.float64) / scale) + zero_point
        return np.clip(stored, *integer_range(self.type)).astype(self.dtype)

    def dequantize(self, stored: ArrayLike) -> Array:
        """The real numbers, as float32, that stored ones stand for."""
        if not self.quantization:
            return np.asarray(stored, np.float32)
        scale, zero_point = self._spread(self.quantization, np.shape(stored))
        return np.asarray((np.asarray(stored, np.int64) - zero_point) * scale, np.float32)

    @staticmethod
    def _spread(quantization: Quantization, shape: tuple[int, ...]) -> list[Array]:
        """The scales and the zero points, such that they broadcast to `shape`."""
        axis, block = quantization.axis, quantization.block_size
        pairs = [np.asarray(quantization.scale), np.asarray(quantization.zero_point)]
        if pairs[0].ndim == 0:
            return pairs
        if not block:
            return [values.reshape([-1] + [1] * (len(shape) - axis - 1)) for values in pairs]
        blocks = (*shape[:axis], -1, *shape[axis + 1 :])
        indices = np.arange(shape[axis]) // block
        return [values.reshape(blocks).take(indices, axis) for values in pairs]


def integer_range(element_type: str) -> tuple[int, int]:
    """The least and the greatest number of an integer type."""
    limits = np.iinfo(WIDER_TYPES.get(element_type, element_type))
    narrowing = 4 if element_type in WIDER_TYPES else 0
    return limits.min >> narrowing, limits.max >> narrowing


def read_description(description: tuple[Any, ...]) -> dict[str, Any]:
    """The fields of a TensorInfo, from the extension's tuple."""
    name, element_type, shape, scale_bytes, zero_point_bytes, axis, block_size = description
    quantization = None
    if scale_bytes:
        scale: Any = np.frombuffer(scale_bytes, np.float32)
        zero_point: Any = np.frombuffer(zero_point_bytes, np.int32)
        if scale.size == 1:
            scale, zero_point = scale.item(), zero_point.item()
        quantization = Quantization(scale, zero_point, axis, block_size)
    return {"name": name, "type": element_type, "shape": shape, "quantization": quantization}


def is_channels_first(layout: Layout) -> bool:
    if layout not in ("channels_last", "channels_first"):
        raise ValueError(f"layout is 'channels_last' or 'channels_first', not {layout!r}")
    return layout == "channels_first"


def type_name(dtype: DTypeLike) -> str:
    return dtype if isinstance(dtype, str) and dtype in WIDER_TYPES else np.dtype(dtype).name


def to_array(given: Any) -> Array:
    if hasattr(given, "__dlpack__") and not isinstance(given, np.ndarray):
        return np.from_dlpack(given)
    return np.asarray(given)


def coerce(given: Any, wanted: str, name: str) -> Array:
    """A dense, aligned array for an input. Only int64 and float64, the defaults, are converted."""
    array, dtype = to_array(given), np.dtype(wanted)
    if array.dtype == np.int64 and dtype.kind in "iu":
        if not np.array_equal(array.astype(dtype), array):
            raise ValueError(f"input '{name}' is {wanted}, which cannot hold the numbers given")
    elif not (
        WIDER_TYPES.get(array.dtype.name, array.dtype.name) == wanted
        or (array.dtype == np.float64 and dtype.kind == "f")
        or (array.dtype == np.int64 and dtype.kind == "f" and not hasattr(given, "dtype"))
    ):
        raise TypeError(f"input '{name}' is {wanted}, but was given {array.dtype}")
    array = np.asarray(array, dtype, order="C")
    return array.copy() if array.ctypes.data % dtype.itemsize else array
