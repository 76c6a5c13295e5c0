"""The graph builder."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ulna
from cli.models import SHAPES

RANDOM = np.random.default_rng(1)


def test_a_network_is_built_saved_and_loaded(tmp_path):
    weights = RANDOM.standard_normal((4, 2, 2, 3), np.float32)
    graph = ulna.Graph()
    x = graph.input([None, 3, 4, 6], name="image")
    x = graph.node("conv", x, weights, None, strides=[2, 2], layout="channels_first")
    x = graph.node("unary", x, kind="clamp", beta=np.inf)
    assert (x.shape, x.dtype) == ((None, 4, 2, 3), np.float32)
    for index, half in enumerate(graph.multi_node("split", x, 1, outputs=2)):
        graph.output(half, f"half {index}")
    graph.save(tmp_path / "model.ulna")

    image = RANDOM.standard_normal((5, 3, 4, 6), np.float32)
    expected = np.einsum("ncyhxw,ohwc->noyx", image.reshape(5, 3, 2, 2, 3, 2), weights).clip(0)
    for model in (graph.compile(), ulna.load(tmp_path / "model.ulna")):
        assert [port.name for port in model.outputs] == ["half 0", "half 1"]
        assert_allclose(np.concatenate(model.run(image=image), 1), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("dtype", "quantization"),
    [
        ("uint8", ulna.Quantization(0.5, 100)),
        ("int8", ulna.Quantization([0.5, 0.25], [1, -1], axis=0)),
        ("int4", ulna.Quantization([[1, 2], [0.5, 4]], axis=1, block_size=3)),
    ],
)
def test_quantizing_agrees_with_the_library(dtype, quantization):
    graph = ulna.Graph()
    declared = graph.declare(dtype, quantization=quantization)
    stored = graph.node("convert", graph.input([2, 5]), output=declared)
    graph.output(stored)
    graph.output(graph.node("convert", stored, output=graph.declare(np.float32)))
    reals = np.float32([[-99, -3.1, 0.2, 2.6, 99], [1.4, -0.9, 0, 7.1, -20]])
    integers, rounded = graph.compile(passes=False).run(reals)
    assert_array_equal(stored.quantize(reals), integers, strict=True)
    assert_array_equal(stored.dequantize(integers), rounded, strict=True)


@pytest.mark.parametrize("dtype", ["int4", "uint4", "bfloat16", "float16"])
def test_constants_of_types_that_numpy_lacks_keep_their_values(dtype):
    values = [1, 7, 0] if dtype == "uint4" else [-8, 7, 3]
    graph = ulna.Graph()
    graph.output(graph.node("cast", graph.constant(values, dtype), output=graph.declare("int32")))
    assert_array_equal(graph.compile().run(), [values])


@pytest.mark.parametrize(
    ("number", "dtype"),
    [
        (300, "int8"),
        (-1, "uint64"),
        (8, "int4"),
        (1.5, "int32"),
        (np.nan, "int8"),
        (2.0**63, "int64"),
    ],
)
def test_a_constant_is_never_changed_to_fit_its_integers(number, dtype):
    with pytest.raises(ValueError, match=f"{dtype} cannot hold"):
        ulna.Graph().constant([0, number, 2], dtype)


def test_pythons_floats_become_float32():
    graph = ulna.Graph()
    state = graph.node("read_variable", variable=graph.variable([0.5]))
    assert state.dtype == graph.constant([0.5]).dtype == np.float32
    assert graph.constant([0.5], np.float64).dtype == graph.constant(np.ones(1)).dtype == np.float64


def test_nested_attributes_are_dicts():
    graph = ulna.Graph()
    x = graph.input([1, 1, 1])
    activation = {"kind": "linear", "alpha": 2, "beta": 1}
    graph.output(graph.node("recurrent", x, [[3.0]], [[0.0]], candidate_activation=activation))
    assert graph.compile().run([[[1]]])[0].item() == 7


@pytest.mark.parametrize(
    ("operator", "attributes", "exception", "words"),
    [
        ("convolve", {}, ValueError, "no operator 'convolve'"),
        ("softmax", {"axes": 1}, TypeError, "it has .'axis'"),
        ("unary", {"kind": "relu"}, ValueError, "one of .'clamp'"),
        ("softmax", {"axis": 0.5}, ValueError, "axis cannot be 0.5"),
        ("softmax", {"axis": 7}, ValueError, "7"),
        ("pool", {"size": 2}, ValueError, "a list of up to 3"),
        ("pool", {"layout": "nchw"}, ValueError, "channels_first"),
    ],
)
def test_a_bad_node_is_refused(operator, attributes, exception, words):
    graph = ulna.Graph()
    with pytest.raises(exception, match=words):
        graph.node(operator, graph.input([1, 4, 4, 2]), **attributes)


def test_tensors_stay_in_their_graph_and_subgraphs_keep_it_alive():
    subgraph = ulna.Graph().subgraph()
    x = subgraph.input([2])
    assert subgraph.node("unary", x, kind="abs").shape == (2,)
    with pytest.raises(ValueError, match="another graph"):
        ulna.Graph().output(x)
    with pytest.raises(TypeError, match="no tensors of complex128"):
        subgraph.input([2], complex)


def test_a_loaded_graph_can_be_cut_and_reshaped():
    name = ulna.load(SHAPES, passes=False).steps()[0].name
    graph = ulna.Graph.load(SHAPES, outputs=[name])
    graph.set_input_shape(graph.inputs[0].name, [None, 32, 32, 3])
    assert graph.outputs[0].name == name
    assert graph.compile().run(np.zeros((3, 32, 32, 3), np.uint8))[0].shape[0] == 3
    assert graph.dot().startswith("digraph")
    with pytest.raises(ValueError, match="no input 1"):
        graph.set_input_shape(1, [])
