"""Assert, CheckNumerics and EnsureShape fail a run where TensorFlow's do."""

import numpy as np
import pytest

from graphdef_format.graphs import assert_same, check, normal, ops, tf, trace, v1
from support import BACKENDS, UlnaError
from support.library import Session
from support.saving import saved

GOOD = np.float32([[1, 2, 3], [4, 5, 6]])


def theirs(graph, x):
    with tf.Graph().as_default():
        tf.import_graph_def(graph, name="")
        with v1.Session() as session:
            return session.run(["y0:0"], {"x0:0": x})


def fails_on(graph, bad, message, good=(GOOD,)):
    with pytest.raises(tf.errors.InvalidArgumentError):
        theirs(graph, bad)
    data = graph.SerializeToString()
    sessions = [Session(data, backend) for backend in BACKENDS]
    for session in [*sessions, Session(saved(data), "reference", passes=False)]:
        for x in good:
            for _ in range(2):
                with pytest.raises(UlnaError, match=message):
                    session.run([bad])
            assert_same(session.run([x]), theirs(graph, x))


@pytest.fixture(params=["functions", "switches"])
def either_control_flow(request):
    if request.param == "switches":
        v1.disable_control_flow_v2()
    yield
    v1.enable_control_flow_v2()


def bounded(x):
    with tf.control_dependencies([tf.Assert(tf.reduce_max(x) < 100, ["large", x], name="bound")]):
        return -x


@pytest.mark.usefixtures("either_control_flow")
def test_assertion():
    fails_on(trace(bounded, GOOD), GOOD * 50, "'bound/.*assertion failed")


def test_assertion_in_a_function():
    @tf.function
    def negate(x):
        tf.debugging.assert_positive(x, name="positive")
        return -x

    fails_on(trace(negate, GOOD), -GOOD, "/positive/.*assertion failed")


def test_assertion_in_a_branch_fails_only_if_that_is_taken():
    def function(x):
        def guarded():
            with tf.control_dependencies([ops.Assert(condition=False, data=[1], name="never")]):
                return tf.constant(True)

        done = v1.cond(
            x[0, 0] < 0, lambda: v1.cond(x[0, 1] < 0, lambda: True, guarded), lambda: False
        )
        with tf.control_dependencies([done]):
            return -x

    v1.disable_control_flow_v2()
    try:
        graph = v1.graph_util.extract_sub_graph(trace(function, GOOD), ["y0"])
    finally:
        v1.enable_control_flow_v2()
    fails_on(graph, GOOD * np.float32([-1, 1, 1]), "never'.*assertion failed", (GOOD, -GOOD))


def test_assertion_on_shapes_fails_ahead_of_what_it_guards():
    def function(x):
        holds = ops.Assert(condition=tf.equal(tf.size(x), 6), data=[1], name="six")
        with tf.control_dependencies([holds]):
            return tf.reshape(x, [6])

    fails_on(trace(function, GOOD, shapes=[[None, 3]]), normal(3, 3), "'six'")


def test_assertion_that_no_output_waits_for_is_not_run():
    graph = trace(lambda x: (ops.Assert(condition=False, data=[x]), -x)[1], GOOD)
    assert_same(Session(graph.SerializeToString()).run([GOOD]), theirs(graph, GOOD))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("is_waited_for", [False, True])
def test_check_numerics(value, is_waited_for):
    def function(x):
        checked = tf.debugging.check_numerics(x, "after the stem", name="finite")
        with tf.control_dependencies([checked]):
            return -(x if is_waited_for else checked)

    bad = np.where(GOOD == 5, np.float32(value), GOOD)
    fails_on(trace(function, GOOD), bad, "'finite'.*after the stem.*NaN or infinity")


@pytest.mark.parametrize(
    ("declared", "bad"), [([None, None], (2, 4)), (None, (2, 4)), (None, (3,)), (None, (2, 3, 1))]
)
def test_ensure_shape(declared, bad):
    graph = trace(lambda x: -tf.ensure_shape(x, [None, 3], name="wide"), GOOD, shapes=[declared])
    fails_on(graph, normal(*bad), r"'wide'.*shape \[\?,3\]")


@pytest.mark.parametrize("operator", [ops.Equal, ops.NotEqual])
@pytest.mark.parametrize("other", [GOOD[0], GOOD[:, 0]])
def test_shapes_that_do_not_broadcast_may_be_unequal(operator, other):
    def function(x, y):
        return operator(x=x, y=y, incompatible_shape_error=False)

    results = Session(trace(function, GOOD, other).SerializeToString()).run([GOOD, other])
    assert_same(results, [function(GOOD, other).numpy()])


def test_tests_for_infinity():
    x = np.float32([0, np.nan, np.inf, -np.inf, 3e38])
    check(lambda x: (tf.math.is_finite(x), tf.math.is_inf(x)), x)


def test_casts_wrap_around_and_searches_skip_nan():
    check(lambda x: tf.cast(x, tf.uint8), np.float32([300.5, -1.7, 255.9]))
    x = np.float32([[np.nan, 1, -2], [1, np.nan, -2], [np.nan] * 3])
    check(lambda x: (tf.argmax(x, 1), tf.argmin(x, 1)), x)
