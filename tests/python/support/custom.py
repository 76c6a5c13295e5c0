"""A custom operator, through ctypes. It appends the bytes of its options to a vector."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, POINTER, Structure, byref, c_char_p, c_int, c_size_t, c_void_p

import numpy as np

from support.library import Value, call, library


class Node(Structure):
    _fields_ = (
        ("graph", c_void_p),
        ("id", c_size_t),
        ("name", c_char_p),
        ("op", c_int),
        ("attrs", c_void_p),
        ("attrs_size", c_size_t),
    )


class Call(Structure):
    _fields_ = (
        ("node", POINTER(Node)),
        ("attrs", c_void_p),
        ("inputs", POINTER(POINTER(Value))),
        ("input_count", c_size_t),
        ("outputs", POINTER(POINTER(Value))),
    )


Callback = CFUNCTYPE(c_int, c_void_p, POINTER(Call))


class CustomOp(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("infer", Callback),
        ("run", Callback),
        ("shape_operands", ctypes.c_uint32),
        ("user", c_void_p),
    )


def floats(value):
    pointer = ctypes.cast(value.data, POINTER(ctypes.c_float))
    return np.ctypeslib.as_array(pointer, [value.size // 4])


@Callback
def infer(_, pointer):
    use = pointer.contents
    shape = use.outputs[0].contents.shape
    shape.rank = 1
    shape.dims[0] = use.inputs[0].contents.shape.dims[0] + use.node.contents.attrs_size
    return 0


@Callback
def run(_, pointer):
    use = pointer.contents
    options = ctypes.string_at(use.attrs, use.node.contents.attrs_size)
    floats(use.outputs[0].contents)[:] = [*floats(use.inputs[0].contents), *options]
    return 0


@contextmanager
def runtime_with_operator(name: str) -> Iterator[c_void_p]:
    runtime = c_void_p()
    call("ulna_runtime_create", None, byref(runtime))
    op = CustomOp(ctypes.sizeof(CustomOp), name.encode(), infer, run)
    call("ulna_runtime_register_op", runtime, byref(op))
    yield runtime
    library.ulna_runtime_release(runtime)
