"""Subgraphs, variables, signatures and shapes that change."""

import numpy as np
import pytest

from support import BACKENDS, UlnaError
from support.library import Session
from tflite_format.compare import OPTIMIZED, LiteRT, check, expect
from tflite_format.draws import cases
from tflite_format.stateful import fresh_runs, normal, quantized
from tflite_format.writer import Graph, Model, Options, Quant, Spec

COUNT = Spec(np.int32, shape=())
FLAG = Spec(bool, shape=())
VECTOR = Spec(np.float32, shape=[-1])
FLOATS = Spec(np.float32)
HANDLE = Spec("resource", shape=())


def subgraph(model, parameters, body):
    """`body` takes the graph and its parameters, and gives its results."""
    graph = Graph(model)
    graph.output(*body(graph, *map(graph.parameter, parameters)))
    return graph.index


def applying(model, name):
    return subgraph(model, [VECTOR] * 2, lambda graph, x, y: [graph.op(name, [x, y], VECTOR)])


def loop(graph, count, values, specs, iterate, name="WHILE"):
    """Applies `iterate` to `values`, `count` times."""
    specs = [COUNT, *specs]

    def condition(inner, left, *_):
        return [inner.op("GREATER", [left, inner.ints(0)], FLAG)]

    def body(inner, left, *rest):
        return [inner.op("SUB", [left, inner.ints(1)], COUNT), *iterate(inner, *rest)]

    options = Options(
        name.title().replace("_", ""),
        cond_subgraph_index=subgraph(graph.model, specs, condition),
        body_subgraph_index=subgraph(graph.model, specs, body),
    )
    return graph.op(name, [count, *values], specs, options)[1:]


def vector_runs(d, firsts):
    return [[np.asarray(first), d.array("float32", [d.int(1, 5)])] for first in firsts]


def scalar_and_vector(model, scalar):
    return model.input(scalar), model.input(np.zeros(1, np.float32), dynamic_axes=[0])


@cases
def test_if_with_branches_of_different_shapes(d):
    flag, x = scalar_and_vector(d.model, True)
    options = Options(
        "If",
        then_subgraph_index=applying(d.model, "MUL"),
        else_subgraph_index=applying(d.model, "CONCATENATION"),
    )
    y = d.model.constant(d.array("float32", [1])) if d.flag() else x
    d.check("IF", [flag, x, y], VECTOR, options, runs=vector_runs(d, [True, False, False, True]))


@cases
def test_case(d):
    selector, x = scalar_and_vector(d.model, np.int32(0))
    names = ["ADD", "SUB", "MUL", "MAXIMUM", "MINIMUM"][: d.int(1, 5)]
    options = Options(
        "StablehloCase", branch_subgraph_indices=[applying(d.model, n) for n in names]
    )
    inputs = [selector, x, d.model.constant(d.array("float32", [1]))]
    runs = [[index, np.float32([index])] for index in np.arange(-1, 6, dtype=np.int32)]
    d.check("STABLEHLO_CASE", inputs, VECTOR, options, runs=runs, kernels=OPTIMIZED)


@cases
def test_while_whose_value_grows(d):
    def iterate(graph, x, tail):
        return [graph.op("CONCATENATION", [graph.op("TANH", [x], VECTOR), tail], VECTOR), tail]

    count, x = scalar_and_vector(d.model, np.int32(0))
    tail = d.model.constant(d.array("float32", [2])) if d.flag() else x
    d.model.output(*loop(d.model, count, [x, tail], [VECTOR] * 2, iterate))
    check(d.model, vector_runs(d, np.int32([3, 0, d.int(1, 9)])))


def test_stablehlo_while():
    def iterate(graph, x):
        return [graph.op("ADD", [x, x], VECTOR)]

    model = Model()
    count, x = model.input(np.int32(3)), model.input(np.float32([1, 2]))
    model.output(*loop(model, count, [x], [VECTOR], iterate, "STABLEHLO_WHILE"))
    expect(model, [[np.float32([8, 16])]])


@cases
def test_nested_loops_that_swap_their_values(d):
    def inner(graph, x, y):
        return [y, graph.op("SUB", [x, y], VECTOR)]

    def outer(graph, x, y):
        return loop(graph, graph.ints(d.int(0, 3)), [x, y], [VECTOR] * 2, inner)[::-1]

    count, x = scalar_and_vector(d.model, np.int32(0))
    d.model.output(*loop(d.model, count, [x, d.model.op("COS", [x], VECTOR)], [VECTOR] * 2, outer))
    check(d.model, vector_runs(d, np.int32([2, 1, 3])))


@cases
def test_composite_runs_its_decomposition(d):
    inputs = [d.input("float32", [3]), d.operand(d.array("float32", [3]), "float32")]
    options = Options(
        "StableHLOComposite",
        name="example.difference",
        decomposition_subgraph_index=applying(d.model, "SUB"),
        composite_attributes=[0, 0, 1, 0, 0, 36, 1],
    )
    d.check("STABLEHLO_COMPOSITE", inputs, Spec(np.float32, shape=[3]), options, kernels=OPTIMIZED)


def handle(graph, name="total"):
    return graph.op("VAR_HANDLE", [], HANDLE, Options("VarHandle", container="", shared_name=name))


def initialize(graph, value):
    def body(inner):
        inner.op("ASSIGN_VARIABLE", [handle(inner), inner.constant(np.float32(value))], [])
        return []

    graph.op(
        "CALL_ONCE",
        [],
        [],
        Options("CallOnce", init_subgraph_index=subgraph(graph.model, [], body)),
    )


def accumulate(graph, variable, x, name="ADD"):
    total = graph.op(name, [graph.op("READ_VARIABLE", [variable], FLOATS), x], FLOATS)
    graph.op("ASSIGN_VARIABLE", [variable, total], [])
    return total


@pytest.mark.parametrize("name", ["ADD", "CONCATENATION"])
def test_a_resource_variable_lasts_from_run_to_run(name):
    model = Model()
    x = model.input(np.float32([1, 2]))
    initialize(model, [10, 20])
    model.output(accumulate(model, handle(model), x, name))
    check(model, [model.examples] * 3)


def test_a_resource_passes_through_a_loop():
    def iterate(graph, variable, x):
        accumulate(graph, variable, x)
        return [variable, x]

    model = Model()
    count, x = model.input(np.int32(3)), model.input(np.float32([1, 2]))
    initialize(model, [10, 20])
    variable, _ = loop(model, count, [handle(model), x], [HANDLE, VECTOR], iterate)
    model.output(model.op("READ_VARIABLE", [variable], FLOATS))
    check(model, [model.examples] * 2)


def test_streaming_convolution_agrees_over_200_frames():
    """A small wake-word model: the latest frames wait in a variable, ahead of a convolution."""
    rng, model, quant = np.random.default_rng(4), Model(), Quant(0.05, -20)
    frame = model.input(np.zeros((1, 1, 1, 8), np.int8), quant)
    handle = model.op("VAR_HANDLE", [], Spec("resource"), Options("VarHandle", shared_name="ring"))
    setup = Graph(model)
    zeros = setup.constant(np.full((1, 4, 1, 8), -20, np.int8), quant)
    inner = setup.op("VAR_HANDLE", [], Spec("resource"), Options("VarHandle", shared_name="ring"))
    setup.op("ASSIGN_VARIABLE", [inner, zeros], [])
    model.op("CALL_ONCE", [], [], Options("CallOnce", init_subgraph_index=setup.index))
    past = model.op("READ_VARIABLE", [handle], Spec(np.int8, quant, (1, 4, 1, 8)))
    window = model.op("CONCATENATION", [past, frame], options=Options("Concatenation", axis=1))
    latest = model.op("SLICE", [window, model.ints([0, 1, 0, 0]), model.ints([1, 4, 1, 8])])
    model.op("ASSIGN_VARIABLE", [handle, latest], [])
    weights = quantized(model, normal(rng, 3, 5, 1, 8) / 6, scale=0.006)
    bias = quantized(model, normal(rng, 3), np.int32, 0.05 * 0.006)
    options = Options("Conv2D", padding=1, stride_h=1, stride_w=1)
    model.output(model.op("CONV_2D", [window, weights, bias], Spec(np.int8, Quant(0.1)), options))
    check(model, fresh_runs(model, rng, 200), kernels=OPTIMIZED)


def two_signatures():
    model = Model()
    for graph, key, name in ((model, "add", "ADD"), (Graph(model), "scale", "MUL")):
        x = graph.input(np.float32([2, 3]))
        graph.output(accumulate(graph, handle(graph), x, name))
        graph.sign(key, ["x"], ["total"])
    initialize(model, [10, 20])
    model.subgraph.operators.insert(0, model.subgraph.operators.pop())
    return model.to_bytes()


@pytest.mark.parametrize("backend", BACKENDS)
def test_signatures_share_variables_until_a_reset(backend):
    session, x = Session(two_signatures(), backend), np.float32([2, 3])
    for _ in range(2):
        oracle = LiteRT(two_signatures()).interpreter
        for key in ["add", "scale", "scale", "add"]:
            session.select_signature(key)
            expected = oracle.get_signature_runner(key)(x=x)["total"]
            np.testing.assert_array_equal(session.run([x])[0], expected)
        session.reset()
    with pytest.raises(UlnaError, match=r"subtract.*add.*scale"):
        session.select_signature("subtract")


@cases
def test_one_session_takes_images_of_many_sizes(d):
    model = d.model
    x = model.input(d.array("float32", [1, 1, 1, 3]), dynamic_axes=[0, 1, 2])
    weights = [model.constant(d.array("float32", shape)) for shape in ([4, 3, 3, 3], [4])]
    y = model.op("CONV_2D", [x, *weights], options=Options("Conv2D", stride_w=2, stride_h=2))
    shape = model.op("SHAPE", [x], Spec(np.int32), Options("Shape", out_type=2))
    size = model.op("SLICE", [shape, model.ints([1]), model.ints([2])])
    y = model.op("RESIZE_BILINEAR", [y, size], options=Options("ResizeBilinear"))
    model.output(y, model.op("MEAN", [y, model.ints([1, 2])], options=Options("Reducer")))
    check(model, [[d.array("float32", [*d.ints(3, 1, 9), 3])] for _ in range(4)])


@cases
def test_shapes_that_depend_on_data(d):
    model = d.model
    x = model.input(d.array("float32", [8]))
    is_large = model.op("GREATER", [x, model.constant(np.float32(2))], Spec(bool))
    picked = model.op("GATHER_ND", [x, model.op("WHERE", [is_large], Spec(np.int64))])
    model.output(model.op("EXP", [picked]))
    check(model, [[d.array("float32", [8], high=high)] for high in (3, 1, 9, 4)])
