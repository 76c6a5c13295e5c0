"""Calls libneuralnetworks.so. Its constants are read from Ulna's header."""

import ctypes as c
import re

import numpy as np

from support.build import BUILD, ROOT

HEADER = (ROOT / "integrations/nnapi/NeuralNetworks.h").read_text()
CODES = {name: int(value) for name, value in re.findall(r"ANEURALNETWORKS_(\w+) = (\d+)", HEADER)}
RESULTS = list(CODES)[list(CODES).index("NO_ERROR") :]
LIBRARY = c.CDLL(str(BUILD / "libneuralnetworks.so"))
ELEMENTS = {
    "FLOAT32": "f4",
    "FLOAT16": "f2",
    "INT32": "i4",
    "UINT32": "u4",
    "BOOL": "?",
    "BOOL8": "?",
    "QUANT8_ASYMM": "u1",
    "QUANT16_ASYMM": "u2",
    "QUANT16_SYMM": "i2",
}


class NnapiError(Exception):
    """Its one argument is the name of the result code."""


class OperandType(c.Structure):
    _fields_ = (
        ("type", c.c_int32),
        ("rank", c.c_uint32),
        ("dimensions", c.POINTER(c.c_uint32)),
        ("scale", c.c_float),
        ("zero_point", c.c_int32),
    )


class Channels(c.Structure):
    _fields_ = (("axis", c.c_uint32), ("count", c.c_uint32), ("scales", c.POINTER(c.c_float)))


def dtype_of(type_name):
    return np.dtype(ELEMENTS.get(type_name.removeprefix("TENSOR_"), "i1"))


def numbers(values):
    return (c.c_uint32 * len(values))(*values)


def operand_type(name, shape=(), scale=0, zero_point=0):
    return c.pointer(OperandType(CODES[name], len(shape), numbers(shape), scale, zero_point))


def result_of(name, *arguments):
    """Integers are passed at the width of a pointer, and arrays as their address."""

    def convert(value):
        if isinstance(value, np.ndarray):
            return c.c_void_p(value.ctypes.data)
        return c.c_ssize_t(value) if isinstance(value, int) else value

    result = getattr(LIBRARY, f"ANeuralNetworks{name}")(*map(convert, arguments))
    return "NO_ERROR" if name.endswith("free") else RESULTS[result]


def call(name, *arguments):
    if (result := result_of(name, *arguments)) != "NO_ERROR":
        raise NnapiError(result)


def make(name, *arguments, kind=c.c_void_p):
    """For a call whose last parameter receives something."""
    made = kind()
    call(name, *arguments, c.byref(made))
    return made


def devices():
    count = make("_getDeviceCount", kind=c.c_uint32).value
    found = [make("_getDevice", index) for index in range(count)]
    return {make("Device_getName", one, kind=c.c_char_p).value.decode(): one for one in found}


def output_shape(execution, index):
    rank = c.c_uint32()
    result_of("Execution_getOutputOperandRank", execution, index, c.byref(rank))
    dimensions = numbers([0] * rank.value)
    if rank.value:
        result_of("Execution_getOutputOperandDimensions", execution, index, dimensions)
    return tuple(dimensions)


class Model:
    def __init__(self):
        self.handle = make("Model_create")
        self.values = []

    def operand(self, *declaration, value=None):
        index = len(self.values)
        call("Model_addOperand", self.handle, operand_type(*declaration))
        if value is not None:
            value = np.ascontiguousarray(value, dtype_of(declaration[0]))
            call("Model_setOperandValue", self.handle, index, value, value.nbytes)
        self.values.append(value)
        return index

    def quantize_channels(self, index, axis, scales):
        channels = Channels(axis, len(scales), (c.c_float * len(scales))(*scales))
        call("Model_setOperandSymmPerChannelQuantParams", self.handle, index, c.byref(channels))

    def operation(self, name, inputs, outputs):
        lists = (len(inputs), numbers(inputs), len(outputs), numbers(outputs))
        call("Model_addOperation", self.handle, CODES[name], *lists)

    def finish(self, inputs, outputs):
        lists = (len(inputs), numbers(inputs), len(outputs), numbers(outputs))
        call("Model_identifyInputsAndOutputs", self.handle, *lists)
        call("Model_finish", self.handle)

    def compile(self, device="ulna-cpu"):
        chosen = devices()[device]
        compilation = make("Compilation_createForDevices", self.handle, c.byref(chosen), 1)
        call("Compilation_finish", compilation)
        return compilation


def execution_of(compilation, inputs, outputs, types=None):
    """An input of None is left out. `types` has one for each input."""
    execution = make("Execution_create", compilation)
    for index, value in enumerate(inputs):
        size = 0 if value is None else value.nbytes
        call("Execution_setInput", execution, index, types and types[index], value, size)
    for index, value in enumerate(outputs):
        call("Execution_setOutput", execution, index, None, value, value.nbytes)
    return execution
