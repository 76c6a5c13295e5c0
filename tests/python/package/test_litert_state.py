"""The same sequences of calls on models with state, in LiteRT and in ulna.litert."""

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from numpy.testing import assert_allclose

import ulna.litert
from tflite_format.stateful import TANH, FloatWeights
from tflite_format.writer import Graph, Model, Options, Spec

WIDTH = 3
SEQUENCE = Spec(np.float32, shape=(1, -1, 2))
PAIR = Spec(np.float32, shape=(2,))


def handle(graph):
    options = Options("VarHandle", container="", shared_name="total")
    return graph.op("VAR_HANDLE", [], Spec("resource", shape=()), options)


def add_layer(graph, rng, x):
    weights = FloatWeights(graph, rng)
    operands = [weights.matrix(2, WIDTH), weights.matrix(2, 2), weights.vector(2)]
    options = Options("SequenceRNN", fused_activation_function=TANH)
    return graph.op(
        "UNIDIRECTIONAL_SEQUENCE_RNN", [x, *operands, weights.state(1, 2)], SEQUENCE, options
    )


def add_every_kind_of_state(graph, rng, start, body):
    """Its outputs depend on a variable tensor, a resource variable, a seeded generator, and a
    variable tensor in a branch."""
    graph.op("CALL_ONCE", [], [], Options("CallOnce", init_subgraph_index=start))
    weights = FloatWeights(graph, rng)
    x = graph.input(np.zeros((1, 2, WIDTH), np.float32))
    layer = add_layer(graph, rng, x)
    variable = handle(graph)
    total = graph.op("ADD", [graph.op("READ_VARIABLE", [variable], PAIR), weights.vector(2)], PAIR)
    graph.op("ASSIGN_VARIABLE", [variable, total], [])
    noise = graph.op("RANDOM_UNIFORM", [graph.ints([2])], PAIR, Options("Random", seed=1, seed2=2))
    branches = Options("If", then_subgraph_index=body, else_subgraph_index=body)
    branched = graph.op("IF", [graph.constant([True]), x], SEQUENCE, branches)
    graph.output(layer, total, noise, branched)


def stateful_model():
    model, rng = Model(), np.random.default_rng(1)
    second, start, body = Graph(model), Graph(model), Graph(model)
    body.output(add_layer(body, rng, body.parameter(Spec(np.float32, shape=(1, -1, WIDTH)))))
    start.op("ASSIGN_VARIABLE", [handle(start), start.constant(np.float32([10, 20]))], [])
    for graph, name in ((model, "first"), (second, "second")):
        add_every_kind_of_state(graph, rng, start.index, body.index)
        graph.sign(name, ["x"], ["layer", "total", "noise", "branched"])
    second.subgraph.tensors[second.subgraph.inputs[0]].shapeSignature = [1, -1, WIDTH]
    return model.to_bytes()


def play(api, seed, kernels):
    """Gives all that a random sequence of calls puts out."""
    interpreter = api.Interpreter(
        model_content=stateful_model(), experimental_op_resolver_type=api.OpResolverType[kernels]
    )
    interpreter.allocate_tensors()
    interpreter.get_signature_runner("second")(x=np.zeros((1, 2, WIDTH), np.float32))
    rng, results = np.random.default_rng(seed), []
    index = interpreter.get_input_details()[0]["index"]

    def any_shape():
        return 1, rng.choice([2, 2, 2, 1, 4]), WIDTH

    calls = ["invoke", "first", "second", "allocate", "resize", "reset"]
    for call in rng.choice(calls, 60):
        if call == "invoke":
            shape = interpreter.get_input_details()[0]["shape"]
            interpreter.set_tensor(index, rng.normal(size=shape).astype(np.float32))
            interpreter.invoke()
            results += [
                interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()
            ]
        elif call == "allocate":
            interpreter.allocate_tensors()
        elif call == "resize":
            for _ in range(rng.integers(1, 3)):  # perhaps there and back
                interpreter.resize_tensor_input(index, any_shape())
            interpreter.allocate_tensors()
        elif call == "reset":
            interpreter.reset_all_variables()
        else:
            x = rng.normal(size=any_shape()).astype(np.float32)
            outputs = interpreter.get_signature_runner(str(call))(x=x)
            results += [outputs[name] for name in sorted(outputs)]
    return results


@pytest.mark.parametrize("kernels", ["AUTO", "BUILTIN_WITHOUT_DEFAULT_DELEGATES"])
@pytest.mark.parametrize("seed", range(8))
def test_state_is_kept_and_reset_as_in_litert(seed, kernels):
    pairs = zip(play(ulna.litert, seed, kernels), play(litert, seed, kernels), strict=True)
    for position, (got, expected) in enumerate(pairs):
        assert_allclose(got, expected, 1e-5, 1e-5, err_msg=f"result {position}")
