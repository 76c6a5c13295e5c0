"""Signals and forks that come while Ulna is at work."""

import contextlib
import gc
import logging
import os
import signal
import threading

import numpy as np
import pytest

import ulna
import ulna.litert
import ulna.onnxruntime
from cli.models import SHAPES

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")

ENDLESS = 10**15  # rounds of a loop, which no test waits for
UNLIMITED = ulna.Limits(loop_iterations=2**63)


class Stop(BaseException):
    pass


def stop():
    raise Stop


@contextlib.contextmanager
def signals(handler):
    """Sends signals until the block ends, or the handler has raised."""
    is_over = threading.Event()

    def send():
        while not is_over.wait(0.05):
            os.kill(os.getpid(), signal.SIGUSR1)

    def handle(*_):
        try:
            is_over.is_set() or handler()
        except BaseException:
            is_over.set()
            raise

    earlier = signal.signal(signal.SIGUSR1, handle)
    sender = threading.Thread(target=send)
    gc.disable()  # Python drops what a handler raises inside one of the collector's callbacks
    sender.start()
    try:
        yield
    finally:
        gc.enable()
        is_over.set()
        sender.join()
        signal.signal(signal.SIGUSR1, earlier)


def waiter(has_state=False):
    """Loops while a count is below its input, which it reads where it lies, so a test can end the
    loop. With state, its first output is how many runs have begun."""
    graph = ulna.Graph(limits=UNLIMITED)
    condition, body = graph.subgraph(), graph.subgraph()
    count, limit = (condition.input([1], np.int64) for _ in range(2))
    condition.output(condition.node("binary", count, limit, kind="less"))
    count, _ = (body.input([1], np.int64) for _ in range(2))
    body.output(body.node("binary", count, 1, kind="add"))
    if has_state:
        runs = graph.variable([0])
        begun = graph.node("binary", graph.node("read_variable", variable=runs), 1, kind="add")
        graph.multi_node("assign_variable", begun, outputs=0, variable=runs)
        graph.output(begun)
    limit = graph.input([1], np.int64)
    graph.output(graph.node("while", [0], limit, condition=condition.index, body=body.index))
    return graph


@contextlib.contextmanager
def running_beside(runner):
    """Keeps another thread in a run of the session or model."""
    limit, is_inside = np.array([ENDLESS]), threading.Event()

    class Announcer:
        """Is converted once the thread holds the session's lock."""

        def __array__(self, dtype=None, copy=None):
            is_inside.set()
            return limit

    thread = threading.Thread(target=runner.run, args=(Announcer(),))
    thread.start()
    is_inside.wait()
    try:
        yield
    finally:
        limit[0] = 0
        thread.join()


def in_a_child(check):
    if not (child := os.fork()):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(60)
        try:
            check()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def slow_to_compile():
    """Its constants take minutes to fold."""
    graph = ulna.Graph()
    x = weights = graph.constant(np.eye(256, dtype=np.float32))
    for _ in range(20000):
        x = graph.node("matmul", x, weights)
    graph.output(graph.node("binary", x, graph.input([256, 256]), kind="add"))
    return graph


@pytest.mark.parametrize("threads", [1, 3])
def test_what_a_handler_raises_ends_a_run(threads):
    model = waiter().compile(threads=threads)
    for call in (model.run, model.profile, model.session().run):
        with pytest.raises(Stop), signals(stop):
            call([ENDLESS])
    assert model.run([3]) == [3]


def test_a_handler_that_returns_does_not_disturb_the_run():
    session, limit = waiter(has_state=True).compile().session(), np.array([ENDLESS])
    other, seen = waiter().compile(), []

    def handler():
        seen.append(other.run([2])[0].item())
        if len(seen) == 3:
            with pytest.raises(RuntimeError, match="in a call on the session already"):
                session.reset()
            limit[0] = 0

    with signals(handler):
        assert session.run(limit)[0] == 1
    assert set(seen) == {2}


def test_a_wait_for_a_turn_is_ended():
    session = waiter().compile().session()
    with running_beside(session), pytest.raises(Stop), signals(stop):
        session.run([1])
    assert session.run([3]) == [3]


def test_loading_and_compiling_are_ended_and_time_out(tmp_path):
    graph, path = slow_to_compile(), tmp_path / "slow.ulna"
    graph.save(path)
    with pytest.raises(Stop), signals(stop):
        graph.compile()
    for load in (ulna.load, ulna.litert.Interpreter, ulna.onnxruntime.InferenceSession):
        with pytest.raises(Stop), signals(stop):
            load(path)
        with pytest.raises(TimeoutError):
            load(path, timeout=0.2)
    with pytest.raises(TimeoutError):
        ulna.Graph.load(path, timeout=1e-9)
    with pytest.raises(ValueError, match="above 0"):
        ulna.load(SHAPES, timeout=0)


def test_what_is_raised_while_a_warning_is_logged_is_not_lost(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.getLogger("ulna"), "warning", lambda *_: stop())
    with pytest.raises(Stop):
        ulna.load(SHAPES, cache=tmp_path / "no/such/folder")


@pytest.mark.parametrize("is_pooled", [False, True])
def test_a_child_runs_a_model_that_another_thread_was_running(is_pooled):
    model = waiter().compile(threads=2)
    runner = model if is_pooled else model.session()

    def check():
        assert runner.run([3]) == [3]
        assert runner.profile([3])
        with pytest.raises(Stop), signals(stop):
            runner.run([ENDLESS])

    with running_beside(runner):
        in_a_child(check)


def test_a_child_keeps_state_unless_it_was_in_use():
    model = waiter(has_state=True).compile()
    model.run([1])

    def goes_on():
        assert model.run([1])[0] == 2

    def must_reset():
        for _ in range(2):
            with pytest.raises(RuntimeError, match="call reset"):
                model.run([1])
        model.reset()
        assert model.run([1])[0] == 1

    in_a_child(goes_on)
    with running_beside(model):
        in_a_child(must_reset)


def test_a_child_compiles_a_graph_that_another_thread_was_compiling(tmp_path, monkeypatch):
    graph, is_inside, is_over = ulna.Graph.load(SHAPES), threading.Event(), threading.Event()
    monkeypatch.setattr(
        logging.getLogger("ulna"), "warning", lambda *_: (is_inside.set(), is_over.wait())
    )
    thread = threading.Thread(target=lambda: graph.compile(cache=tmp_path / "no/such/folder"))
    thread.start()
    try:
        assert is_inside.wait(60)
        in_a_child(graph.compile)
    finally:
        is_over.set()
        thread.join()
