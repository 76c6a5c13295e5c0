"""Runs models in this process, through libulna.so."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

from support.build import BUILD, UlnaError

__all__ = ["Session", "UlnaError", "Value", "call", "library"]


class _Error(ctypes.Structure):
    _fields_ = (("status", c_int32), ("message", ctypes.c_char * 2044))


class Shape(ctypes.Structure):
    _fields_ = (("rank", c_int32), ("dims", c_int64 * 8))


class _Quant(ctypes.Structure):
    _fields_ = (
        ("count", c_int64),
        ("axis", c_int32),
        ("block_size", c_int32),
        ("scales", c_void_p),
        ("zero_points", c_void_p),
    )


class Value(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int32),
        ("shape", Shape),
        ("quant", _Quant),
        ("data", c_void_p),
        ("size", c_size_t),
        ("row_stride", c_int64),
    )


class _ModelOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("runtime", c_void_p),
        ("backends", c_char_p),
        ("options", c_void_p),
        ("option_count", c_size_t),
        ("threads", c_size_t),
        ("fast_math", c_bool),
        ("skip_passes", c_bool),
    )


class _SessionOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("threads", c_size_t),
        ("handles", c_void_p),
        ("handle_count", c_size_t),
        ("cores", c_void_p),
        ("core_count", c_size_t),
        ("seed", ctypes.c_uint64),
    )


library = ctypes.CDLL(str(BUILD / "libulna.so"))
library.ulna_type_name.restype = c_char_p
library.ulna_session_input.restype = POINTER(Value)
library.ulna_session_output.restype = POINTER(Value)
library.ulna_session_input_count.restype = c_size_t
library.ulna_session_output_count.restype = c_size_t


def call(name: str, *arguments: object) -> None:
    error = _Error()
    if getattr(library, name)(*arguments, byref(error)):
        raise UlnaError(1, error.message.decode(errors="replace"))


def _type_name(value: Value) -> str:
    return library.ulna_type_name(value.type).decode()


def _to_array(value: Value) -> np.ndarray:
    """Types that NumPy lacks are widened, as they are in the program's files."""
    name, shape = _type_name(value), value.shape.dims[: value.shape.rank]
    data = bytearray(ctypes.string_at(value.data, value.size) if value.size else b"")
    if name == "bfloat16":
        array = (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)
    elif name in ("int4", "uint4"):
        pairs = np.frombuffer(data, name.replace("4", "8"))
        array = np.stack([pairs << 4 >> 4, pairs >> 4], axis=1).ravel()[: int(np.prod(shape))]
    else:
        array = np.frombuffer(data, name)
    return array.reshape(shape)


class Session:
    """A model and one session on it."""

    def __init__(
        self,
        model: bytes | Path,
        backends: str = "cpu",
        threads: int = 1,
        passes: bool = True,
        runtime: c_void_p | None = None,
        seed: int = 0,
    ) -> None:
        self._handle = c_void_p()
        compiled = c_void_p()
        options = _ModelOptions(
            size=ctypes.sizeof(_ModelOptions),
            runtime=runtime,
            backends=backends.encode(),
            threads=threads,
            skip_passes=not passes,
        )
        if isinstance(model, Path):
            call("ulna_model_open", bytes(model), byref(options), byref(compiled))
        else:
            source = (bytes(model), c_size_t(len(model)))
            call("ulna_model_open_memory", *source, byref(options), byref(compiled))
        try:
            running = _SessionOptions(ctypes.sizeof(_SessionOptions), threads, seed=seed)
            call("ulna_session_create", compiled, byref(running), byref(self._handle))
        finally:
            library.ulna_model_release(compiled)

    def __del__(self) -> None:
        library.ulna_session_release(self._handle)

    def run(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Resizes the inputs to the arrays' shapes, and gives copies of the outputs."""
        assert len(inputs) == library.ulna_session_input_count(self._handle)
        for index, array in enumerate(inputs):
            self._set_input(c_size_t(index), np.asarray(array))
        call("ulna_session_run", self._handle)
        return [
            _to_array(library.ulna_session_output(self._handle, c_size_t(index)).contents)
            for index in range(library.ulna_session_output_count(self._handle))
        ]

    def reset(self) -> None:
        library.ulna_session_reset(self._handle)

    def select_signature(self, name: str | None) -> None:
        call("ulna_session_select_signature", self._handle, name and name.encode())

    def input_type(self, index: c_size_t) -> str:
        return _type_name(library.ulna_session_input(self._handle, index).contents)

    def _set_input(self, index: c_size_t, array: np.ndarray) -> None:
        wanted = self.input_type(index)
        assert array.dtype.name == wanted, f"input {index.value} takes {wanted}, not {array.dtype}"
        shape = Shape(array.ndim, array.shape)
        call("ulna_session_resize_input", self._handle, index, byref(shape))
        data = array.tobytes()
        call("ulna_session_set_input", self._handle, index, data, c_size_t(len(data)))
