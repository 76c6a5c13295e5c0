"""Measures how the time to a first result grows from 10,000 nodes to 100,000.

PYTHONPATH=build/python python bench/growth.py
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import flatbuffers
import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as tflite
from onnx import helper, numpy_helper

import ulna

COUNTS = (10_000, 100_000)
TRIALS = 3

# A process of its own: a second load would find its memory warm, if the graph is small.
FIRST_RESULT = """
import sys, time, numpy, ulna
x = numpy.ones((1, 4), numpy.float32)
start = time.perf_counter()
ulna.load(sys.argv[1], threads=1).run(x)
print(time.perf_counter() - start)
"""


def model_of(
    nodes: list[onnx.NodeProto],
    outputs: list[str],
    shape: tuple[int, ...] = (1, 4),
    **constants: np.ndarray,
) -> onnx.ModelProto:
    declare = partial(helper.make_tensor_value_info, elem_type=onnx.TensorProto.FLOAT)
    graph = helper.make_graph(
        nodes,
        "limits",
        [declare("t0", shape=shape)],
        [declare(name, shape=None) for name in outputs],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)])


def chain(count: int) -> onnx.ModelProto:
    kinds = [("Add", ["k"]), ("Tanh", []), ("Softmax", []), ("MatMul", ["w"])]
    nodes = [
        helper.make_node(kinds[i % 4][0], [f"t{i}", *kinds[i % 4][1]], [f"t{i + 1}"])
        for i in range(count)
    ]
    return model_of(nodes, [f"t{count}"], k=np.ones(4, np.float32), w=np.eye(4, dtype=np.float32))


def branches(count: int) -> list[onnx.NodeProto]:
    """Every one differs, so that none is merged with another."""
    return [
        helper.make_node("LeakyRelu", ["t0"], [f"t{i}"], alpha=i / count)
        for i in range(1, count + 1)
    ]


def fan_into_concat(count: int) -> onnx.ModelProto:
    nodes = branches(count)
    concat = helper.make_node("Concat", [node.output[0] for node in nodes], ["y"], axis=0)
    return model_of([*nodes, concat], ["y"])


def fan_of_outputs(count: int) -> onnx.ModelProto:
    """Each output comes through an identity, which the passes must take out."""
    nodes = branches(count // 2)
    copies = [helper.make_node("Identity", node.output, [f"{node.output[0]}'"]) for node in nodes]
    return model_of(nodes + copies, [node.output[0] for node in copies])


def nested_concats(count: int) -> onnx.ModelProto:
    """Each lies inside the next. They add nothing, or the data would grow with the square."""
    nodes = [
        helper.make_node("Concat", [f"t{i}", "k"], [f"t{i + 1}"], axis=0) for i in range(count)
    ]
    return model_of(nodes, [f"t{count}"], k=np.ones((0, 4), np.float32))


def tflite_model(count: int, is_fan: bool) -> bytes:
    """Leaky ReLUs: each after the one before, or all beside each other as outputs."""
    operators = [
        tflite.OperatorT(
            inputs=[0 if is_fan else i],
            outputs=[i + 1],
            builtinOptionsType=tflite.BuiltinOptions.LeakyReluOptions,
            builtinOptions=tflite.LeakyReluOptionsT(alpha=(i + 1) / count),
        )
        for i in range(count)
    ]
    graph = tflite.SubGraphT(
        tensors=[tflite.TensorT(shape=[1, 4], name=f"t{i}") for i in range(count + 1)],
        inputs=[0],
        outputs=list(range(1 if is_fan else count, count + 1)),
        operators=operators,
    )
    code = tflite.OperatorCodeT(builtinCode=tflite.BuiltinOperator.LEAKY_RELU)
    model = tflite.ModelT(3, [code], [graph], buffers=[tflite.BufferT()])
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def write_models(folder: Path) -> Iterator[tuple[str, str]]:
    """Yields a description and a suffix, once the files of each count are there."""
    forms: dict[str, Callable[[int], onnx.ModelProto]] = {
        "a chain": chain,
        "a fan into a concat": fan_into_concat,
        "a fan of outputs": fan_of_outputs,
        "nested concats": nested_concats,
    }
    for name, make in forms.items():
        for count in COUNTS:
            onnx.save(make(count), folder / f"{count}.onnx")
            ulna.Graph.load(folder / f"{count}.onnx").save(folder / f"{count}.ulna")
        yield name, "onnx"
        yield name, "ulna"
    for name, is_fan in ("a chain", False), ("a fan of outputs", True):
        for count in COUNTS:
            (folder / f"{count}.tflite").write_bytes(tflite_model(count, is_fan))
        yield name, "tflite"


def seconds_to_first_result(path: Path) -> float:
    command = [sys.executable, "-c", FIRST_RESULT, str(path)]
    return min(float(subprocess.check_output(command)) for _ in range(TRIALS))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, suffix in write_models(Path(folder)):
            few, many = (seconds_to_first_result(Path(folder, f"{n}.{suffix}")) for n in COUNTS)
            print(f"{name}, .{suffix}: {few:.3f} s, and {many / few:.1f} times that at 100,000")


if __name__ == "__main__":
    main()
