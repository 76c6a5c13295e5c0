"""Turning arrays and numbers into the bytes of constant tensors."""

import numpy as np
from numpy.typing import ArrayLike

from ulna._tensors import Array, integer_range, to_array


def own_array(values: ArrayLike) -> Array:
    """Python's floats become float32."""
    array = to_array(values)
    is_plain_float = array.dtype == np.float64 and not hasattr(values, "dtype")
    return array.astype(np.float32) if is_plain_float else array


def _check_integers(values: ArrayLike, element_type: str) -> None:
    lowest, highest = integer_range(element_type)
    given = np.ravel(values)
    if given.size == 0 or given.dtype.name == element_type:
        return
    # Python's numbers compare exactly, whatever their types.
    suspects = given[[given.argmin(), given.argmax()]].tolist()
    if given.dtype.kind == "f":
        suspects += given[given != np.floor(given)][:1].tolist()
    for number in suspects:
        if not lowest <= number <= highest or number % 1:
            raise ValueError(f"{element_type} cannot hold {number}")


def stored_bytes(values: ArrayLike, element_type: str) -> bytes:
    if "int" in element_type:
        _check_integers(values, element_type)
    if element_type == "bfloat16":
        bits = np.asarray(values, np.float32).view(np.uint32).astype(np.uint64)
        rounded = np.where(np.isnan(values), 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
        return rounded.astype(np.uint16).tobytes()
    if element_type in ("int4", "uint4"):
        nibbles = np.unpackbits(np.ravel(values).astype(np.uint8)[:, None], 1, 4, "little")
        return np.packbits(nibbles, bitorder="little").tobytes()
    return np.asarray(values, element_type).tobytes()
