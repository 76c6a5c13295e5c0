"""The NNAPI library's objects and result codes. AOSP's specifications run in tests/clients."""

import ctypes as c
import mmap
import os
import re

import numpy as np
import pytest

from integrations import nnapi
from integrations.nnapi import CODES, Model, NnapiError, call, execution_of, make, result_of

FLOATS = "TENSOR_FLOAT32"
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def doubler(shape=(2, 3)):
    model = Model()
    x, y = model.operand(FLOATS, shape), model.operand(FLOATS, shape)
    model.operation("ADD", [x, x, model.operand("INT32", value=0)], [y])
    model.finish([x], [y])
    return model


def run_one(name, x, parameters):
    """`parameters` are arrays, or scalars whose Python type gives NNAPI's."""
    model = Model()
    scalars = {int: "INT32", bool: "BOOL", float: "FLOAT32"}
    inputs = [model.operand(FLOATS, x.shape)]
    for value in parameters:
        if isinstance(value, np.ndarray):
            kind = FLOATS if value.dtype.kind == "f" else "TENSOR_INT32"
            inputs.append(model.operand(kind, value.shape, value=value))
        else:
            inputs.append(model.operand(scalars[type(value)], value=value))
    output = model.operand(FLOATS)
    model.operation(name, inputs, [output])
    model.finish(inputs[:1], [output])
    y = np.zeros(1000, np.float32)
    execution = execution_of(model.compile(), [np.ascontiguousarray(x)], [y])
    call("Execution_compute", execution)
    shape = nnapi.output_shape(execution, 0)
    return y[: np.prod(shape)].reshape(shape)


IMAGE = np.random.default_rng(1).uniform(-1, 1, (1, 4, 6, 2)).astype(np.float32)


@pytest.mark.parametrize("is_nchw", [False, True])
def test_explicit_padding_in_both_layouts(is_nchw):
    x = IMAGE.transpose(0, 3, 1, 2) if is_nchw else IMAGE
    y = run_one(
        "CONV_2D", x, [np.eye(2).reshape(2, 1, 1, 2), np.zeros(2), 1, 2, 3, 0, 1, 1, 1, is_nchw]
    )
    expected = np.pad(np.maximum(IMAGE, 0), [(0, 0), (3, 0), (1, 2), (0, 0)])
    np.testing.assert_array_equal(y.transpose(0, 2, 3, 1) if is_nchw else y, expected)


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("SOFTMAX", [2.0, 1], np.exp(2 * IMAGE) / np.exp(2 * IMAGE).sum(1, keepdims=True)),
        ("L2_NORMALIZATION", [2], IMAGE / np.linalg.norm(IMAGE, axis=2, keepdims=True)),
        ("ELU", [0.5], np.where(IMAGE > 0, IMAGE, 0.5 * np.expm1(IMAGE))),
        ("CHANNEL_SHUFFLE", [2, 2], IMAGE[:, :, [0, 3, 1, 4, 2, 5]]),
        ("RESIZE_NEAREST_NEIGHBOR", [2.0, 1.0, False], IMAGE.repeat(2, axis=2)),
        ("REDUCE_SUM", [np.arange(4), False], IMAGE.sum().reshape(1)),
        ("REVERSE", [np.array([2])], IMAGE[:, :, ::-1]),
        ("BATCH_MATMUL", [IMAGE, False, True], IMAGE @ IMAGE.swapaxes(2, 3)),
        (
            "MIRROR_PAD",
            [np.array([[0, 0], [1, 2], [0, 0], [0, 0]]), 1],
            np.pad(IMAGE, [(0, 0), (1, 2), (0, 0), (0, 0)], "symmetric"),
        ),
    ],
)
def test_operation(name, parameters, expected):
    y = run_one(name, IMAGE, parameters)
    assert y.shape == expected.shape
    np.testing.assert_allclose(y, expected, atol=1e-5)


def test_pack():
    model = Model()
    x, y = model.operand(FLOATS, X.shape), model.operand(FLOATS)
    model.operation("PACK", [model.operand("INT32", value=1), x, x], [y])
    model.finish([x], [y])
    packed = np.zeros((2, 2, 3), np.float32)
    call("Execution_compute", execution_of(model.compile(), [X], [packed]))
    np.testing.assert_array_equal(packed, np.stack([X, X], 1))


def test_each_back_end_is_a_device():
    for name in ("ulna-cpu", "ulna-reference"):
        y = np.zeros_like(X)
        call("Execution_compute", execution_of(doubler().compile(name), [X], [y]))
        np.testing.assert_array_equal(y, 2 * X)


def test_operations_run_in_any_order_and_options_may_be_inputs():
    model = Model()
    x, middle, y = (model.operand(FLOATS, X.shape) for _ in range(3))
    fuse = model.operand("INT32")
    model.operation("ADD", [middle, middle, fuse], [y])
    model.operation("NEG", [x], [middle])
    model.finish([x, fuse], [y])
    compilation, got = model.compile(), np.zeros_like(X)
    for code, expected in [(0, -2 * X), (1, 0 * X), (0, -2 * X)]:
        inputs = [X, np.array(code, np.int32)]
        call("Execution_compute", execution_of(compilation, inputs, [got]))
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize("declared", [(0, 3), ()])
def test_dynamic_shapes_and_a_buffer_that_is_too_small(declared):
    compilation, y = doubler(declared).compile(), np.zeros_like(X)
    for rows, result in [(2, "NO_ERROR"), (5, "OUTPUT_INSUFFICIENT_SIZE"), (1, "NO_ERROR")]:
        x = np.full((rows, 3), rows, np.float32)
        execution = execution_of(compilation, [x], [y], [nnapi.operand_type(FLOATS, x.shape)])
        assert result_of("Execution_compute", execution) == result
        assert nnapi.output_shape(execution, 0) == x.shape
    np.testing.assert_array_equal(y, [[2] * 3, [4] * 3])


def test_a_missing_operation_is_reported():
    model = Model()
    x, middle, y = (model.operand(FLOATS, X.shape) for _ in range(3))
    model.operation("NEG", [x], [middle])
    model.operation("ROI_ALIGN", [middle], [y])
    model.finish([x], [y])
    supported, device = np.zeros(2, bool), nnapi.devices()["ulna-cpu"]
    call("Model_getSupportedOperationsForDevices", model.handle, c.byref(device), 1, supported)
    assert list(supported) == [True, False]
    with pytest.raises(NnapiError, match="BAD_DATA"):
        model.compile()


def test_files_and_described_memory():
    compilation = doubler().compile()
    file = os.memfd_create("tensor")
    os.write(file, X.tobytes())
    shared = make("Memory_createFromFd", X.nbytes, mmap.PROT_READ | mmap.PROT_WRITE, file, 0)
    desc = make("MemoryDesc_create")
    assert result_of("MemoryDesc_finish", desc) == "BAD_DATA"
    call("MemoryDesc_addOutputRole", desc, compilation, 0, c.c_float(1))
    call("MemoryDesc_finish", desc)
    own = make("Memory_createFromDesc", desc)
    assert result_of("Memory_copy", own, shared) == "BAD_DATA"

    execution = make("Execution_create", compilation)
    assert result_of("Execution_setInputFromMemory", execution, 0, None, own, 0, 0) == "BAD_DATA"
    assert (
        result_of("Execution_setInputFromMemory", execution, 0, None, shared, 4, 24) == "BAD_DATA"
    )
    call("Execution_setInputFromMemory", execution, 0, None, shared, 0, X.nbytes)
    call("Execution_setOutputFromMemory", execution, 0, None, own, 0, 0)
    call("Execution_compute", execution)
    call("Memory_copy", own, shared)
    assert os.pread(file, X.nbytes, 0) == (2 * X).tobytes()


def test_a_burst_with_a_reusable_timed_execution():
    compilation, x, y = doubler().compile(), X.copy(), np.zeros_like(X)
    execution, burst = execution_of(compilation, [x], [y]), make("Burst_create", compilation)
    call("Execution_setReusable", execution, 1)
    call("Execution_setMeasureTiming", execution, 1)
    for _ in range(2):
        x += 1
        call("Execution_burstCompute", execution, burst)
        np.testing.assert_array_equal(y, 2 * x)
    inner, outer = (make("Execution_getDuration", execution, i, kind=c.c_uint64) for i in (0, 1))
    assert inner.value <= outer.value < 2**63
    other = make("Burst_create", doubler().compile())
    assert result_of("Execution_burstCompute", execution, other) == "BAD_DATA"


def test_a_computation_waits_for_its_fence():
    x, y = np.zeros_like(X), np.zeros_like(X)
    execution, signal = execution_of(doubler().compile(), [x], [y]), os.eventfd(0)
    fence = make("Event_createFromSyncFenceFd", signal)
    event = make("Execution_startComputeWithDependencies", execution, c.byref(fence), 1, 0)
    assert result_of("Execution_compute", execution) == "BAD_STATE"
    call("Event_free", fence)
    call("Execution_free", execution)
    x[:] = X
    os.eventfd_write(signal, 1)
    call("Event_wait", event)
    call("Event_free", event)
    np.testing.assert_array_equal(y, 2 * X)


def test_a_missed_deadline():
    execution = execution_of(doubler().compile(), [X], [X.copy()])
    call("Execution_setTimeout", execution, 1)
    event = make("Execution_startCompute", execution)
    assert result_of("Event_wait", event) == "MISSED_DEADLINE_TRANSIENT"


def test_a_compilation_misses_its_deadline_too():
    model, device = doubler(), nnapi.devices()["ulna-cpu"]
    compilation = make("Compilation_createForDevices", model.handle, c.byref(device), 1)
    call("Compilation_setTimeout", compilation, 1)
    assert result_of("Compilation_finish", compilation) == "MISSED_DEADLINE_TRANSIENT"


def test_misuse_of_a_model():
    model = Model()
    x, y, flag = model.operand(FLOATS, (2,)), model.operand(FLOATS, (2,)), model.operand("BOOL")
    for declaration in [
        ("INT32", (1,)),
        (FLOATS, (1,), 1.0),
        ("TENSOR_QUANT8_ASYMM", (1,), 1.0, 256),
    ]:
        with pytest.raises(NnapiError, match="BAD_DATA"):
            model.operand(*declaration)
    for inputs in [[x, x], [x, x, flag], [x, x, 99]]:
        with pytest.raises(NnapiError, match="BAD_DATA"):
            model.operation("ADD", inputs, [y])
    assert result_of("Model_setOperandValue", model.handle, x, X, 4) == "BAD_DATA"
    assert result_of("Model_setOperandValue", model.handle, x, None, 8) == "UNEXPECTED_NULL"
    assert result_of("Compilation_create", model.handle, c.byref(c.c_void_p())) == "BAD_STATE"
    model.operation("MAXIMUM", [x, y], [y])
    with pytest.raises(NnapiError, match="BAD_DATA"):
        model.finish([x], [y])
    assert result_of("Model_finish", model.handle) == "BAD_STATE"


def test_misuse_of_a_compilation_and_an_execution():
    compilation = make("Compilation_create", doubler().handle)
    assert result_of("Compilation_setPreference", compilation, 7) == "BAD_DATA"
    assert result_of("Compilation_setTimeout", compilation, 1) == "BAD_DATA"
    assert result_of("Execution_create", compilation, c.byref(c.c_void_p())) == "BAD_STATE"
    call("Compilation_finish", compilation)
    assert result_of("Compilation_setPriority", compilation, CODES["PRIORITY_LOW"]) == "BAD_STATE"

    execution, y = make("Execution_create", compilation), X.copy()
    for name, arguments, result in [
        ("setInput", (1, None, X, 24), "BAD_DATA"),
        ("setInput", (0, None, X, 20), "BAD_DATA"),
        ("setInput", (0, nnapi.operand_type(FLOATS, (3, 2)), X, 24), "BAD_DATA"),
        ("setInput", (0, None, X, 24), "NO_ERROR"),
        ("setInput", (0, None, X, 24), "BAD_STATE"),
        ("enableInputAndOutputPadding", (1,), "BAD_STATE"),
        ("setMeasureTiming", (1,), "BAD_DATA"),
        ("compute", (), "BAD_DATA"),
        ("getOutputOperandRank", (0, y), "BAD_STATE"),
        ("setOutput", (0, None, y, 24), "NO_ERROR"),
        ("compute", (), "NO_ERROR"),
        ("compute", (), "BAD_STATE"),
    ]:
        assert result_of(f"Execution_{name}", execution, *arguments) == result, name


def test_every_call_refuses_null():
    for name in re.findall(r"int\s+ANeuralNetworks(\w+)\(", nnapi.HEADER):
        assert result_of(name, *[None] * 6) == "UNEXPECTED_NULL", name
