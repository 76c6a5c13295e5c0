"""The ways a file can store a model, and what a bad one is told."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from onnx_format.models import (
    agree,
    as_source,
    assert_close,
    floats,
    integers,
    ints,
    one_node,
    parse,
    refusal,
)
from support import BACKENDS, ROOT, UlnaError
from support.cli import run_model
from support.custom import runtime_with_operator
from support.library import Session

X = floats(2, 3)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/cases/*.onnx")), ids=lambda p: p.stem)
def test_reported_case(path, backend):
    answer = np.load(f"{path}.npz")
    inputs = [answer[name] for name in sorted(answer) if name.startswith("input")]
    outputs = Session(path, backend).run(inputs)
    assert len(outputs) == sum(name.startswith("output") for name in answer)
    for index, output in enumerate(outputs):
        allowed = answer[f"tolerance_{index}"]
        expected = answer[f"output_{index}"]
        np.testing.assert_allclose(output, expected, rtol=0, atol=allowed[0], strict=True)
        assert np.abs(output - expected).mean() <= allowed[1]


@pytest.mark.parametrize(
    "values",
    [
        *(floats(2, 3).astype(dtype) for dtype in (np.float16, np.float32, np.float64)),
        *(integers(np.dtype(f"{kind}{size}").type, 5) for kind in "iu" for size in (1, 2, 4, 8)),
        np.array([True, False]),
        np.float32(1.5),
        np.zeros((0, 2), np.float32),
    ],
    ids=lambda values: f"{values.dtype}{list(values.shape)}",
)
def test_tensors_as_lists_of_numbers(values):
    model = parse("main () => (y) { y = Identity(c) }")
    code = helper.np_dtype_to_tensor_dtype(values.dtype)
    model.graph.initializer.append(helper.make_tensor("c", code, values.shape, values.ravel()))
    (got,) = Session(as_source(model), "reference").run([])
    np.testing.assert_array_equal(got, values, strict=True)


@pytest.mark.parametrize("indices", [ints(1, 5), ints(0, 1, 1, 2).reshape(2, 2)])
def test_sparse_initializer(indices):
    model = parse("main (float[2,3] x) => (y) { y = Add(x, c) }")
    parts = numpy_helper.from_array(np.float32([7, 9]), "c"), numpy_helper.from_array(indices)
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2, 3]))
    agree(model, [X])


def test_initializers_listed_as_inputs_are_constants():
    agree(parse("main (float[3] c, float[2,3] x) => (y) { y = Add(x, c) }", c=floats(3)), [X])


def test_outputs_that_are_inputs_constants_or_repeats():
    model = parse(
        "main (float[2,3] x) => (float[2,3] x, float[3] c, y, z) { y = Relu(x) z = Identity(y) }",
        c=floats(3),
    )
    agree(model, [X])


def test_a_node_may_have_any_number_of_inputs():
    model = parse("main (float[1] x) => (y) { y = Concat<axis=0>(x) }")
    model.graph.node[0].input.extend(["x"] * 69_999)
    agree(model, [floats(1)])


def test_nodes_out_of_order():
    agree(parse("main (float[2,3] x) => (y) { y = Add(a, b) b = Neg(a) a = Exp(x) }"), [X])


def test_minus_one_is_a_dynamic_dimension():
    model = parse("main (float[1,3] x) => (y) { y = Neg(x) }")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = -1
    assert_close(Session(as_source(model), "reference").run([X]), [-X])


@pytest.mark.parametrize("name", ["inner", "same", "unused"])
def test_any_value_can_be_asked_for(name):
    model = parse(
        """main (float[2,3] x) => (y) {
            inner = Selu<alpha=1.0, gamma=2.0>(x) same = Identity(inner) unused = Identity(same)
            y = Exp(same)
        }"""
    )
    got = run_model(as_source(model), [X], "--output", name, backends="reference")
    assert_close(got, [2 * np.where(X > 0, X, np.expm1(X))])


def test_one_message_lists_all_missing_operators():
    model = parse(
        """main (float[2,3] x, bool go) => (y) {
            a = ImageDecoder(x) b = ImageDecoder(a) c = com.microsoft.Unheard(b) d = local.Own(c)
            y = If(go) <then_branch = yes () => (p) { p = StringConcat(d, d) },
                        else_branch = no () => (q) { q = Neg(d) }>
        }
        <domain: "local", opset_import: ["": 21]> Own (x) => (y) { y = TfIdfVectorizer(x) }"""
    )
    assert refusal(model).endswith(
        "lacks: ImageDecoder, com.microsoft:Unheard, TfIdfVectorizer, StringConcat"
    )


@pytest.mark.parametrize(
    ("operator", "operands", "options", "cause"),
    [
        ("Relu", [X], {"slope": 1}, "attribute 'slope' is not supported"),
        ("Relu", [X, X], {}, "input 1 is not supported"),
        ("Relu", [X], {"outputs": 2}, "output 1 is not supported"),
        ("Add", [X], {}, "input 1 is missing"),
        ("Add", [X, floats(4)], {}, "[2,3]"),
        ("Elu", [X], {"alpha": 1}, "attribute 'alpha' must be a float"),
        ("Concat", [X], {}, "attribute 'axis' is missing"),
        ("Concat", [X], {"axis": 2**40}, "attribute 'axis' cannot be 1099511627776"),
        ("Gelu", [X], {"approximate": "fast"}, "attribute 'approximate' cannot be 'fast'"),
        ("Cast", [X], {"to": TensorProto.STRING}, "the type string is not supported"),
        ("MaxPool", [X[None]], {"kernel_shape": [2], "strides": [0]}, "'strides' cannot be 0"),
        ("MaxPool", [X[None]], {"kernel_shape": [2], "pads": [1]}, "'pads' has 1 entries"),
        ("Conv", [X[None], floats(1, 2, 2)], {"kernel_shape": [3]}, "does not fit the weights"),
        ("Einsum", [X], {"equation": "ij,jk"}, "does not fit 1 inputs"),
        ("Einsum", [X], {"equation": "ij->k"}, "cannot have 'k'"),
        ("Einsum", [X], {"equation": "i.j"}, "malformed"),
    ],
)
def test_a_refusal_names_the_node_and_the_cause(operator, operands, options, cause):
    message = refusal(one_node(operator, operands, **options))
    assert f"node 'the node' ({operator})" in message
    assert cause in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(float[2] x) => (y) { y = Neg(z) }", "nothing defines 'z'"),
        ("(float[2] x) => (y) { y = Neg(x) y = Abs(x) }", "'y' is defined twice"),
        ("(float[2] x) => (y) { y = Neg(z) z = Neg(y) }", "depends on its own output"),
        ("(string[2] x) => (y) { y = Identity(x) }", "input 'x': the type string"),
        ("(seq(float[2]) x) => (y) { y = SequenceLength(x) }", "not declared as a tensor"),
        ("(float[2] x) => (y) { y = SequenceConstruct(x) }", "'y' is a sequence"),
        ("(float[1,1,1,1,1,1,1,1,1] x) => (y) { y = Neg(x) }", "rank is above 8"),
    ],
)
def test_a_bad_graph_is_refused(text, cause):
    assert cause in refusal(parse(f"main {text}"))


def test_an_opset_from_the_future_is_refused():
    assert "opset 1000" in refusal(one_node("Relu", [X], opset=1000))


def test_a_tensor_with_too_little_data_is_refused():
    model = one_node("Add", [X, X])
    model.graph.initializer[0].dims[0] = 1 << 20
    assert "needs 12582912 bytes, but the file holds 24" in refusal(model)


SAMPLE = parse(
    """main (float[1,2,4,4] x, int64 turns) => (y, rows) {
        c = Conv<pads=[1,1,1,1], strides=[2,2]>(x, w)
        q = QuantizeLinear(c, scale)
        d = DequantizeLinear(q, scale)
        e = Einsum<equation="nchw,nchv->nwv">(d, d)
        y, rows = Loop(turns, "", e) <body = turn (int64 i, bool go, float[] s) => (on, next, row) {
            on = Identity(go) next = local.Twice<by=2.0>(s) row = ReduceMax(d)
        }>
    }
    <domain: "local", opset_import: ["": 21]> Twice <by> (x) => (y) {
        k = Constant<value_float: float = @by>() y = Mul(x, k)
    }""",
    w=floats(1, 2, 3, 3),
    scale=np.float32(0.1),
)


def test_a_truncated_file_is_refused():
    whole = as_source(SAMPLE)
    agree(SAMPLE, [floats(1, 2, 4, 4), np.int64(2)])
    for length in range(1, len(whole)):
        message = refusal(whole[:length])
        assert "truncated" in message or "lacks: local:Twice" in message


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, SAMPLE.ByteSize() - 1), st.integers(0, 255)), max_size=3))
def test_a_damaged_file_loads_or_is_refused(changes):
    damaged = bytearray(as_source(SAMPLE))
    for place, byte in changes:
        damaged[place] = byte
    try:
        Session(bytes(damaged), "reference")
    except UlnaError as error:
        assert changes
        assert error.stderr


def test_a_registered_operator_gets_its_node():
    model = one_node("my.domain:Append", [np.float32([0.5])], colour="red")
    with runtime_with_operator("my.domain:Append") as runtime:
        session = Session(model.SerializeToString(), runtime=runtime)
    (result,) = session.run([np.float32([0.5])])
    assert result.tolist() == [0.5, *model.graph.node[0].SerializeToString()]


@pytest.mark.parametrize("shift", range(4))
def test_weights_are_held_once_however_they_are_aligned(shift):
    weights, x = floats(1024, 1024), floats(1, 1024)
    model = parse("main (float[1,1024] x) => (y) { h = MatMul(x, w) y = MatMul(h, w) }", w=weights)
    model.producer_name = "p" * (1 + shift)
    limit = f"memory_bytes={weights.nbytes * 3 // 2}"
    assert_close(run_model(as_source(model), [x], "--limit", limit), [x @ weights @ weights])
