"""Runs a model in LiteRT and on each of Ulna's back ends, and compares the results."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType, load_delegate

from support import BACKENDS, BUILD
from support.library import Session
from support.saving import saved

REFERENCE = OpResolverType.BUILTIN_REF
OPTIMIZED = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
XNNPACK = OpResolverType.BUILTIN


def ulna_delegate(**options):
    """Keys have underscores for hyphens."""
    options = {key.replace("_", "-"): value for key, value in options.items()}
    return load_delegate(str(BUILD / "libulna_tflite_delegate.so"), options)


class LiteRT:
    """LiteRT's interpreter, with the interface of support.library.Session."""

    def __init__(self, data, kernels=REFERENCE, delegate=None):
        self.interpreter = Interpreter(
            model_content=data,
            experimental_op_resolver_type=kernels,
            experimental_delegates=delegate and [delegate],
        )
        self.is_allocated = False

    def run(self, inputs):
        interpreter = self.interpreter
        ports = list(zip(interpreter.get_input_details(), inputs, strict=True))
        if any(tuple(port["shape"]) != array.shape for port, array in ports):
            for port, array in ports:
                interpreter.resize_tensor_input(port["index"], array.shape)
            self.is_allocated = False
        if not self.is_allocated:
            interpreter.allocate_tensors()
            self.is_allocated = True
        for port, array in ports:
            if array.size:
                interpreter.set_tensor(port["index"], array)
        interpreter.invoke()
        return [self._read(port) for port in interpreter.get_output_details()]

    def reset(self):
        self.interpreter.reset_all_variables()

    def _read(self, port):
        if 0 in port["shape"]:
            return np.zeros(port["shape"], port["dtype"])
        return np.asarray(self.interpreter.get_tensor(port["index"]))


def assert_close(actual, expected, lsb=0, tolerance=1e-5, context=""):
    """Integers may differ by `lsb`, and floats by `tolerance` of the largest, or of 1."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), context
    if np.issubdtype(expected.dtype, np.inexact):
        scale = max(1.0, float(np.abs(expected[np.isfinite(expected)]).max(initial=0)))
        np.testing.assert_allclose(actual, expected, 0, tolerance * scale, err_msg=context)
    elif lsb:
        np.testing.assert_allclose(actual.astype(np.int64), expected, 0, lsb, err_msg=context)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=context)


def expect(model, expected, runs=None, lsb=1, tolerance=1e-5):
    """Every back end must give `expected`, a list of outputs for each list of inputs in `runs`.

    The runs share a session. `lsb` is for quantized outputs: other integers must be exact.
    The reference back end runs a .ulna copy, which tests the saving of every operator.
    """
    data = model.to_bytes()
    for backend in BACKENDS:
        session = Session(saved(data) if backend == "reference" else data, backend)
        _compare(backend, session, model, expected, runs, lsb, tolerance)


def _compare(name, engine, model, expected, runs, lsb=1, tolerance=1e-5):
    tensors = [model.subgraph.tensors[index] for index in model.subgraph.outputs]
    for run, (inputs, wanted) in enumerate(zip(runs or [model.examples], expected, strict=True)):
        for tensor, got, want in zip(tensors, engine.run(inputs), wanted, strict=True):
            context = f"{name}, run {run}, output {tensor.name}"
            allowed = lsb if tensor.quantization else 0
            assert_close(got, np.asarray(want), allowed, tolerance, context)


def check(model, runs=None, kernels=REFERENCE, delegated=True, **limits):
    """Every back end, and the delegate, must agree with LiteRT, by default on the examples of the
    model's inputs. If the model is one graph, and `delegated`, the delegate must take all of it."""
    data = model.to_bytes()
    oracle = LiteRT(data, kernels)
    expected = [oracle.run(inputs) for inputs in runs or [model.examples]]
    expect(model, expected, runs, **limits)
    takes_all = delegated and len(model.table.subgraphs) == 1
    delegate = ulna_delegate(disable_tflite_runtime_fallback=takes_all, number_of_threads=1)
    _compare("delegate", LiteRT(data, kernels, delegate), model, expected, runs, **limits)
