"""TensorFlow 2's loops, branches and lists, and its operators in TFLite files."""

import numpy as np
import pytest
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from graphdef_format.graphs import assert_same, check, evaluate, expect, normal, ops, tf
from support import BACKENDS, UlnaError
from support.library import Session

WEIGHTS = normal(3, 3)


def recur(x):
    items = tf.TensorArray(tf.float32, size=tf.shape(x)[0]).unstack(x)
    results = tf.TensorArray(tf.float32, size=0, dynamic_size=True)
    weights = tf.constant(WEIGHTS)

    def step(i, state, results):
        state = tf.cond(
            i % 2 == 0, lambda: tf.tanh(state @ weights + items.read(i)), lambda: -state
        )
        return i + 1, state, results.write(2 * i, state)

    _, state, results = tf.while_loop(lambda i, *_: i < tf.shape(x)[0], step, (0, x[0], results))
    return state, results.stack()


def frozen(function, *shapes):
    traced = tf.function(function).get_concrete_function(*map(tf.TensorSpec, shapes))
    return convert_variables_to_constants_v2(traced, lower_control_flow=False).graph.as_graph_def()


@pytest.mark.parametrize("length", [1, 6])
def test_a_loop_branches_and_reads_and_writes_lists(length):
    x = normal(length, 2, 3)
    expect(frozen(recur, [None, None, 3]), [x], evaluate(tf.function(recur), x))


def test_the_items_of_a_list_must_have_one_shape():
    def ragged(x):
        items = tf.TensorArray(tf.float32, size=2, infer_shape=False)
        return items.write(0, x).write(1, tf.transpose(x)).stack()

    with pytest.raises(UlnaError, match="must all have one shape"):
        Session(frozen(ragged, [None, None]).SerializeToString(), "cpu").run([normal(2, 3)])


def test_a_tflite_file_has_tensorflow_s_operators():
    def function(x):
        return tf.linalg.band_part(tf.math.erf(x), 0, 1)

    traced = tf.function(function).get_concrete_function(tf.TensorSpec([2, 3, 3]))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced], tf.Module())
    converter.target_spec.supported_ops = [tf.lite.OpsSet.SELECT_TF_OPS]
    model, x = converter.convert(), normal(2, 3, 3)
    assert b"FlexMatrixBandPart" in model
    for backend in BACKENDS:
        assert_same(Session(model, backend).run([x]), evaluate(function, x))


@pytest.mark.parametrize("method", ["bilinear", "nearest"])
@pytest.mark.parametrize("size", [[3, 4], [1, 2]])
def test_boxes_are_cropped_and_resized(method, size):
    boxes = np.array([[0, 0, 1, 1], [0.8, 0.1, 0.2, 0.7], [-0.3, 0.4, 0.6, 1.3]], np.float32)
    check(
        lambda x, boxes: tf.image.crop_and_resize(x, boxes, [1, 0, 1], size, method, 7),
        normal(2, 6, 5, 3),
        boxes,
    )


def test_bands_and_einsum():
    for lower, upper in [(-1, 0), (1, 2), (0, -1)]:
        check(lambda x, at=(lower, upper): tf.linalg.band_part(x, *at), normal(2, 4, 5))
    check(
        lambda x, y: ops.Einsum(inputs=[x, y], equation="...ab,bc->...ca"),
        normal(2, 4, 5),
        normal(5, 3),
    )
