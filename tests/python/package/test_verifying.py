"""Verifying a model against the reference back end."""

import signal
import time

import numpy as np
import pytest

import ulna
from cli.models import SHAPES, STAR_PIXELS, build_toy

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def square_plus_x(dtype=np.float32, **loading):
    graph = ulna.Graph(**loading)
    x = graph.input([None, 3], dtype, name="x")
    square = graph.node("binary", x, x, kind="mul", output=graph.declare(name="square"))
    graph.output(graph.node("binary", square, x, kind="add", output=graph.declare(name="sum")))
    return graph


def test_a_loaded_model_agrees_with_its_file():
    frame = np.frombuffer(STAR_PIXELS, np.uint8).reshape(1, 32, 32, 3)
    model = ulna.load(SHAPES)
    before = model.run(frame)
    findings = model.verify(ulna.Graph.load(SHAPES), frame)
    assert {finding.verdict for finding in findings} == {"ok"}
    assert findings[-1].step == model.steps()[-1]
    np.testing.assert_array_equal(model.run(frame), before)


@pytest.mark.parametrize("dtype", [np.float32, "bfloat16"])
def test_inputs_are_taken_as_in_a_run(dtype):
    graph = square_plus_x(dtype)
    session = graph.compile().session()
    assert session.verify(graph, x=X.tolist())[-1].name == "sum"
    with pytest.raises(TypeError, match="given 0 input"):
        session.verify(graph)
    with pytest.raises(ValueError, match="'x'"):
        session.verify(graph, X.T)


def test_a_wrong_kernel_is_named(tmp_path):
    build_toy(tmp_path / "toy.so", "y *= host->value_get", "y = (i == 4) + y * host->value_get")
    graph = square_plus_x(plugins=[tmp_path])
    model = graph.compile(backends="toy", passes=False)
    with pytest.raises(ulna.VerificationError, match="'square', from toy_multiply") as raised:
        model.verify(graph, X)
    found = [(each.name, each.verdict, each.difference) for each in raised.value.findings]
    assert found == [("square", "wrong", 1), ("sum", "ok", 0)]
    assert model.verify(graph, X, tolerance=0.1)[0].allowed == 2.5


def test_the_state_is_left_as_it_is():
    graph = ulna.Graph()
    total = graph.variable([0.0])
    old = graph.node("read_variable", variable=total)
    new = graph.node("binary", old, graph.input([1]), kind="add")
    graph.multi_node("assign_variable", new, variable=total, outputs=0)
    graph.output(new)
    model = graph.compile()
    model.run([2.0])
    assert model.verify(graph, [5.0])
    assert model.run([1.0]) == [3]


def test_another_graph_is_refused():
    other = ulna.Graph()
    other.output(other.input([None, 3]))
    with pytest.raises(ValueError, match="not compiled from this graph"):
        square_plus_x().compile().verify(other, X)


def test_a_signal_ends_the_references_run():
    graph = ulna.Graph()
    x = graph.input([4096, 4096])
    graph.output(graph.node("matmul", x, x))  # minutes on the reference back end
    model, ones = graph.compile(), np.ones([4096, 4096], np.float32)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        began = time.process_time()
        with pytest.raises(KeyboardInterrupt):
            model.verify(graph, ones)
        assert time.process_time() - began < 20
    finally:
        signal.signal(signal.SIGALRM, before)
