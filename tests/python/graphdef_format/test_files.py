"""Whole files: their order, constants, cuts and branches, and the ways in which they go wrong."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from graphdef_format.graphs import assert_same, evaluate, expect, normal, tf, trace, v1
from support import BACKENDS
from support.cli import inspect_model, run_model
from support.library import Session, UlnaError

IMAGE = normal(1, 6, 6, 2)


def network(x):
    features = tf.nn.relu(tf.nn.conv2d(x, normal(3, 3, 2, 4), 1, "SAME"), "features")
    left, right = tf.split(features, 2, -1, name="halves")
    return tf.nn.softmax(tf.reduce_mean(left - right, [1, 2], name="logits"))


def double_until_nine(x):
    return tf.while_loop(lambda y: y < 9, lambda y: y * 2, [x])


def run(graph, inputs, *flags):
    return run_model(graph.SerializeToString(), inputs, *flags, backends=BACKENDS[-1])


def refusal(data, *flags):
    with pytest.raises(UlnaError) as caught:
        inspect_model(data.SerializeToString() if hasattr(data, "node") else data, *flags)
    assert caught.value.returncode == 1
    return caught.value.stderr


def node_named(graph, name):
    return next(node for node in graph.node if node.name == name)


@pytest.fixture
def graphs_of_version_1():
    v1.disable_control_flow_v2()
    yield
    v1.enable_control_flow_v2()


# What a file holds


def test_an_unknown_attribute_is_refused_but_a_tools_note_is_not():
    graph = trace(network, IMAGE)
    node_named(graph, "features").attr["_device_hint"].s = b"any"
    expect(graph, [IMAGE], evaluate(network, IMAGE))
    # Another operator reads an attribute of this name.
    node_named(graph, "features").attr["alpha"].f = 0.5
    assert "node 'features' (Relu): attribute 'alpha' is not supported" in refusal(graph)


def test_an_attribute_is_dismissed_only_for_its_own_operators():
    graph = trace(network, IMAGE)
    node_named(graph, "features").attr["use_cudnn_on_gpu"].b = True
    assert "(Relu): attribute 'use_cudnn_on_gpu' is not supported" in refusal(graph)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: tf.gather_nd(x, [[0, 1]], name="indexed"),
        lambda x: tf.scatter_nd([[1]], x, [2, 6, 6, 2], name="indexed"),
    ],
)
def test_stray_indices_cannot_be_ignored(function):
    graph = trace(function, IMAGE)
    node_named(graph, "indexed").attr["bad_indices_policy"].s = b"ERROR"
    expect(graph, [IMAGE], evaluate(function, IMAGE))
    node_named(graph, "indexed").attr["bad_indices_policy"].s = b"IGNORE"
    assert "bad_indices_policy=IGNORE is not supported" in refusal(graph)


@settings(max_examples=8)
@given(st.data())
def test_nodes_may_come_in_any_order(data):
    nodes = data.draw(st.permutations(list(trace(network, IMAGE).node)))
    expect(v1.GraphDef(node=nodes), [IMAGE], evaluate(network, IMAGE))


def test_ports_are_the_placeholders_and_the_unread_nodes_in_file_order():
    with tf.Graph().as_default() as graph:
        b, a, _ = (v1.placeholder(tf.float32, [2], name) for name in ("b", "a", "unused"))
        tf.constant(1.0, name="forgotten")
        tf.subtract(a, b, "difference")
        tf.unstack(a, name="parts")
    report = inspect_model(graph.as_graph_def().SerializeToString())
    assert [port["name"] for port in report["inputs"]] == ["b", "a", "unused"]
    assert [port["name"] for port in report["outputs"]] == ["difference", "parts", "parts:1"]


def test_a_chain_may_be_very_long():
    graph = trace(lambda x: x, IMAGE)
    last = "y0"
    for index in range(50_000):
        last = graph.node.add(name=f"n{index}", op="Identity", input=[last]).name
    expect(graph, [IMAGE], [IMAGE])


@pytest.mark.parametrize(
    "dtype", ["float16", "float32", "float64", "int8", "uint8", "int16", "int32", "int64", "bool"]
)
@pytest.mark.parametrize("listed", [[], [-3], [0, 5, -1]])
def test_a_short_list_of_elements_repeats_its_last(dtype, listed):
    values = np.array(listed).astype(np.int8).astype(dtype)
    graph = trace(lambda: tf.zeros([], dtype))
    tensor = node_named(graph, "zeros").attr["value"].tensor
    tensor.Clear()
    for value in values:
        tensor.MergeFrom(tf.make_tensor_proto(value))
    tensor.dtype = tf.as_dtype(dtype).as_datatype_enum
    tensor.tensor_shape.CopyFrom(tf.TensorShape([2, 2]).as_proto())
    expect(graph, [], [tf.make_ndarray(tensor)])


def test_an_old_file_writes_an_unknown_shape_as_a_scalar():
    graph = trace(network, IMAGE)
    node_named(graph, "x0").attr["shape"].shape.ClearField("dim")
    graph.versions.producer = 21
    expect(graph, [IMAGE], evaluate(network, IMAGE))


def test_a_frozen_keras_model():
    layers = tf.keras.layers
    tf.keras.utils.set_random_seed(0)
    model = tf.keras.Sequential(
        [
            layers.Input(IMAGE.shape[1:]),
            layers.SeparableConv2D(4, 3, padding="same", activation="swish"),
            layers.BatchNormalization(moving_mean_initializer="random_normal"),
            layers.Conv2DTranspose(3, 2, 2, activation="gelu"),
            layers.Conv2D(6, 3, padding="same", groups=3),
            layers.UpSampling2D(),
            layers.Dropout(0.5),
            layers.AveragePooling2D(4),
            layers.Flatten(),
            layers.Dense(5, activation="softmax"),
        ]
    )
    function = tf.function(model).get_concrete_function(tf.TensorSpec([None, *IMAGE.shape[1:]]))
    graph = convert_variables_to_constants_v2(function).graph.as_graph_def()
    expect(graph, [IMAGE], evaluate(model, IMAGE))


# Functions


def test_calls_are_inlined():
    @tf.function
    def inner(x, unused, factor):
        values, indices = tf.math.top_k(x * factor, 2)
        return indices, tf.unstack(values, axis=-1)[1], factor

    @tf.function
    def outer(x):
        return *inner(x, x, tf.constant(2.0)), *inner(-x, x, x), network(x)

    expect(trace(outer, IMAGE), [IMAGE], evaluate(outer, IMAGE))


def test_a_missing_or_endless_function_is_refused():
    graph = trace(tf.function(lambda x: -x), IMAGE)
    call = next(node for node in graph.node if node.op == "PartitionedCall")
    body = graph.library.function[0]
    again = body.node_def.add(name="again", op=call.op, input=[body.signature.input_arg[0].name])
    again.attr["f"].CopyFrom(call.attr["f"])
    assert "recursive" in refusal(graph)
    graph.ClearField("library")
    assert "the file lacks its function" in refusal(graph)


# Cuts


def test_any_node_can_be_an_output():
    features = evaluate(lambda x: tf.nn.relu(tf.nn.conv2d(x, normal(3, 3, 2, 4), 1, "SAME")), IMAGE)
    names = ["halves:1", "features:0", "x0", "Conv2D/filter"]
    actual = run(trace(network, IMAGE), [IMAGE], *(f"--output={name}" for name in names))
    assert_same(actual, [features[0][..., 2:], features[0], IMAGE, normal(3, 3, 2, 4)])


def test_any_node_can_be_an_input():
    left, right = normal(2, 1, 6, 6, 2)
    cuts = ["--input-node=halves:1", "--input-node=halves", "--output=logits"]
    assert_same(run(trace(network, IMAGE), [right, left], *cuts), [(left - right).mean((1, 2))])
    report = inspect_model(trace(network, IMAGE).SerializeToString(), "--input-node=features")
    assert [(port["name"], port["shape"]) for port in report["inputs"]] == [
        ("features", [1, 6, 6, 4])
    ]


def test_a_cut_leaves_out_what_ulna_cannot_run():
    def function(_):
        picture = tf.io.decode_jpeg(tf.constant(b"JFIF"), name="decoded")
        return tf.strings.as_string(tf.multiply(tf.cast(picture, tf.float32), 0.5, "halved"))

    picture = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
    actual = run(trace(function, IMAGE), [picture], "--input-node=decoded", "--output=halved")
    assert_same(actual, [np.float32(picture / 2)])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--output=nothing"], "no node named 'nothing'"),
        (["--output=halves:2"], "'halves' (Split) gives no output 2"),
        (["--input-node=halves:2"], "'halves' (Split) gives no output 2"),
        (["--input-node=halves:1"], "also depend on 'x0'"),
        (["--input-node=x0", "--input-node=x0:0"], "'x0:0' is named as an input twice"),
    ],
)
def test_a_bad_cut_is_refused(flags, message):
    assert message in refusal(trace(network, IMAGE), *flags)


# Control flow


@pytest.mark.usefixtures("graphs_of_version_1")
@pytest.mark.parametrize("is_training", [False, True])
def test_a_constant_condition_picks_its_branch(is_training):
    def function(x):
        phase = v1.placeholder_with_default(is_training, [])

        def taken():
            return tf.cond(phase, lambda: x + 1, lambda: x - 1), tf.constant(2.0)

        def other():
            return tf.random.uniform(x.shape), tf.constant(3.0)

        y, factor = tf.cond(phase, *((taken, other) if is_training else (other, taken)))
        return y * factor

    expect(trace(function, IMAGE), [IMAGE], [(IMAGE + (1 if is_training else -1)) * 2])


def test_a_condition_may_pass_through_a_long_chain_of_switches():
    graph = trace(lambda x: [x, tf.constant(True)], IMAGE)
    last = "y1"
    for index in range(50_000):
        last = graph.node.add(name=f"n{index}", op="Switch", input=[last, last]).name + ":1"
    graph.node.add(name="choice", op="Switch", input=["y0", last])
    graph.node.add(name="if_false", op="Abs", input=["choice:0"])
    graph.node.add(name="if_true", op="Neg", input=["choice:1"])
    expect(graph, [IMAGE], [-IMAGE])


@pytest.mark.usefixtures("graphs_of_version_1")
@pytest.mark.usefixtures("graphs_of_version_1")
def test_loops_and_dynamic_conditions_are_refused_with_advice():
    loop = trace(double_until_nine, np.float32(1))
    assert "part of a TensorFlow 1 loop" in refusal(loop)
    assert "TFLiteConverter" in refusal(loop)
    branch = trace(lambda x: tf.cond(x > 0, lambda: x, lambda: -x), np.float32(1))
    assert "which is not a constant" in refusal(branch)


# Refusals


def test_one_message_lists_all_missing_operators():
    def function(x):
        return tf.math.digamma(tf.math.lgamma(x, "first") + tf.math.lgamma(-x)), tf.linalg.det(x)

    message = refusal(trace(function, normal(2, 2)))
    assert "Lgamma (node 'first'), Digamma (node 'Digamma'), MatrixDeterminant" in message


def test_variables_are_refused_with_advice():
    assert "not frozen" in refusal(trace(lambda x: x * tf.Variable(2.0), IMAGE))


@pytest.mark.parametrize("start", ["", "# A graph.\r\n\r\n"])
def test_text_is_refused_with_advice(start):
    assert "as_text=False" in refusal((start + str(trace(network, IMAGE))).encode())


def test_a_saved_model_is_refused_with_advice(tmp_path):
    tf.saved_model.save(tf.Module(), str(tmp_path))
    assert "from_saved_model" in refusal(tmp_path)
    assert "from_saved_model" in refusal(tmp_path / "saved_model.pb")


def shorten_weights(graph):
    tensor = node_named(graph, "Conv2D/filter").attr["value"].tensor
    tensor.tensor_content = tensor.tensor_content[:-4]


def set_attribute(name, **value):
    return lambda graph: node_named(graph, "Conv2D").attr[name].CopyFrom(v1.AttrValue(**value))


def set_inputs(*names):
    return lambda graph: node_named(graph, "Conv2D").input.__setitem__(slice(None), names)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            shorten_weights,
            "'Conv2D/filter' (Const): it holds 284 bytes, but float32[3,3,2,4] takes",
        ),
        (set_attribute("padding", s=b"FULL"), "'Conv2D' (Conv2D): the padding is not"),
        (set_attribute("data_format", s=b"NCHW_VECT_C"), "must be NHWC or NCHW"),
        (set_attribute("strides", list={"i": [2, 1, 1, 1]}), "must be 1 along the batch"),
        (set_attribute("strides", list={"i": [1, 0, 1, 1]}), "'strides' must be positive"),
        (set_attribute("dilations", list={"i": [1, 1]}), "'dilations' must have 4 entries"),
        (set_inputs("x0"), "input 1 is missing"),
        (set_inputs("x0", "gone"), "reads 'gone', which the file lacks"),
        (set_inputs("x0", "features"), "depends on itself"),
        (set_inputs("^x0", "x0"), "an input after a control input"),
        (lambda graph: graph.node.append(graph.node[0]), "two nodes are named 'x0'"),
    ],
)
def test_a_damaged_graph_is_refused(damage, message):
    graph = trace(network, IMAGE)
    damage(graph)
    assert message in refusal(graph)


def test_a_truncated_file_is_called_that():
    data = trace(network, IMAGE).SerializeToString()
    assert "truncated" in refusal(data[: len(data) // 3])


def test_no_changed_byte_crashes_the_importer():
    data = trace(lambda x: network(tf.function(tf.abs)(x)), IMAGE).SerializeToString()
    refused = 0
    for position in range(len(data)):
        for change in (0x01, 0x80):
            damaged = data[:position] + bytes([data[position] ^ change]) + data[position + 1 :]
            try:
                Session(damaged, "reference")
            except UlnaError:
                refused += 1
    assert refused > len(data) // 2
