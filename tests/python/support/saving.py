"""Converts models to the formats that Ulna writes, in this process."""

import ctypes
from ctypes import CFUNCTYPE, byref, c_bool, c_char_p, c_int, c_size_t, c_void_p

from support.library import call, library


class _LoadOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("runtime", c_void_p),
        ("inputs", c_void_p),
        ("input_count", c_size_t),
        ("outputs", c_void_p),
        ("output_count", c_size_t),
        ("check_weights", c_bool),
    )


class _SaveOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("format", c_char_p),
        ("appendix", c_void_p),
        ("appendix_size", c_size_t),
    )


def saved(model: bytes, runtime: c_void_p | None = None, to: str = "ulna") -> bytes:
    pieces = []

    @CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, c_void_p)
    def sink(_user, data, size, _error):
        pieces.append(ctypes.string_at(data, size))
        return 0

    graph = c_void_p()
    options = _LoadOptions(ctypes.sizeof(_LoadOptions), runtime, check_weights=True)
    call("ulna_graph_load_memory", bytes(model), c_size_t(len(model)), byref(options), byref(graph))
    try:
        saving = _SaveOptions(ctypes.sizeof(_SaveOptions), to.encode())
        call("ulna_graph_write", graph, byref(saving), sink, None)
    finally:
        library.ulna_graph_release(graph)
    return b"".join(pieces)
