"""Loading models, and running them on arrays."""

import array
import gc
import logging
import multiprocessing
import sys
import threading
import time
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ulna
from cli.models import SHAPES, STAR, STAR_PIXELS
from onnx_format.models import as_source, parse
from support import BUILD

STAR_FRAME = np.frombuffer(STAR_PIXELS, np.uint8).reshape(1, 32, 32, 3)
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def difference(dtype=np.float32, **compiling):
    graph = ulna.Graph()
    a, b = (graph.input([None, None], dtype, name=name) for name in ("a", "b:0"))
    graph.output(graph.node("binary", a, b, kind="sub"), "difference")
    return graph.compile(**compiling)


def transposer(dtype):
    graph = ulna.Graph()
    graph.output(graph.node("transpose", graph.input([None, 3], dtype), [1, 0]))
    return graph.compile()


def counter(limits=None):
    """Counts up to its input, in a loop."""
    graph = ulna.Graph(limits=limits)
    condition, body = graph.subgraph(), graph.subgraph()
    count, limit = (condition.input([], np.int64) for _ in range(2))
    condition.output(condition.node("binary", count, limit, kind="less"))
    count, _ = (body.input([], np.int64) for _ in range(2))
    body.output(body.node("binary", count, 1, kind="add"))
    limit = graph.input([], np.int64)
    graph.output(graph.node("while", 0, limit, condition=condition.index, body=body.index))
    return graph.compile()


def accumulator():
    graph = ulna.Graph()
    total = graph.variable(np.zeros(2, np.float32))
    x = graph.node(
        "binary", graph.node("read_variable", variable=total), graph.input([2]), kind="add"
    )
    graph.multi_node("assign_variable", x, outputs=0, variable=total)
    graph.output(x)
    peek = graph.subgraph()
    peek.output(peek.node("read_variable", variable=total))
    peek.sign("peek")
    return graph.compile()


@pytest.mark.parametrize("source", [SHAPES, str(SHAPES), SHAPES.read_bytes()], ids=type)
def test_a_path_or_bytes_is_loaded_and_run(source):
    model = ulna.load(source, threads=2, backends=["cpu"], options={"cpu.winograd": False})
    (scores,) = model.run(STAR_FRAME)
    assert (model.format, scores.argmax(), scores.flags.owndata) == ("tflite", 5, True)
    assert (model.inputs[0].shape, model.inputs[0].dtype) == ((1, 32, 32, 3), np.uint8)
    assert {step.backend for step in model.steps()} == {"cpu"}
    assert model.dot().startswith("digraph")


@pytest.mark.parametrize("name", ["cache", "not UTF-8 \udcff"], ids=["plain", "undecodable"])
def test_packed_weights_are_cached(tmp_path, name):
    cache, expected = tmp_path / name, ulna.load(SHAPES).run(STAR_FRAME)

    def start():
        """Gives the file's identity, which changes when it is written anew."""
        assert_array_equal(ulna.load(SHAPES, cache=cache).run(STAR_FRAME), expected)
        return cache.stat().st_ino

    first = start()
    assert start() == first
    with cache.open("r+b") as file:
        file.seek(cache.stat().st_size // 2)
        file.write(b"damage")
    assert start() != first


def test_a_cache_that_cannot_be_written_is_warned_of(tmp_path, caplog):
    model = ulna.load(SHAPES, cache=str(tmp_path / "missing/cache"))
    assert model.run(STAR_FRAME)[0].argmax() == 5
    assert "packed weights are not cached" in caplog.text


def test_inputs_go_by_position_by_name_or_in_a_dict():
    model = difference()
    for outputs in (
        model.run(3 * X, X),
        model.run(3 * X, **{"b:0": X}),
        model.run({"b:0": X, "a": 3 * X}),
    ):
        assert_array_equal(outputs, [2 * X])
    for arrays, named, words in [
        ([X], {}, r"given 1 input\(s\); it takes \['a', 'b:0'\]"),
        ([X, X, X], {}, "given 3"),
        ([X], {"a": X}, "given twice"),
        ([X], {"b": X}, "no input 'b'"),
    ]:
        with pytest.raises(TypeError, match=words):
            model.run(*arrays, **named)


class OnlyDLPack:
    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


def misaligned(values):
    return np.frombuffer(b"." + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: x.astype(">f4"),
        lambda x: x.astype(np.float64),
        lambda x: x.astype(int).tolist(),
        lambda x: memoryview(array.array("f", x.ravel())).cast("B").cast("f", x.shape),
        misaligned,
        OnlyDLPack,
    ],
)
def test_any_form_of_an_array_will_do(disguise):
    assert_array_equal(transposer(np.float32).run(disguise(X)), [X.T])


@pytest.mark.parametrize(
    "dtype",
    [
        *(f"{sign}int{bits}" for sign in ("", "u") for bits in (4, 8, 16, 32, 64)),
        *("float16", "bfloat16", "float32", "float64", "bool", "complex64"),
    ],
)
def test_every_type_passes_through(dtype):
    model = transposer(dtype)
    x = (X - 3 * dtype.startswith("int")).astype(model.inputs[0].dtype)
    for given in (x, x[:1], x[:0], x):
        assert_array_equal(model.run(given)[0], given.T, strict=True)


def test_a_type_that_is_likely_a_mistake_is_refused():
    with pytest.raises(TypeError, match="input 'a' is float32, but was given uint8"):
        difference().run(X.astype(np.uint8), X)
    with pytest.raises(TypeError, match="is int8, but was given float32"):
        transposer(np.int8).run(X)
    with pytest.raises(ValueError, match="cannot hold"):
        transposer(np.int8).run([[1, 2, 300]])
    with pytest.raises(TypeError, match="given object"):
        transposer(np.int8).run(None)


@pytest.mark.parametrize(
    ("dtype", "fitting", "misfit"),
    [("int4", [-8, 7], 8), ("int4", [0, 0], -9), ("uint4", [0, 15], 16)],
)
def test_four_bits_take_only_what_they_hold(dtype, fitting, misfit):
    model = transposer(dtype)
    with pytest.raises(ValueError, match=f"is {dtype}, which cannot hold {misfit}"):
        model.run([[*fitting, misfit]])
    assert model.run([[*fitting, 1]])[0].ravel().tolist() == [*fitting, 1]


@pytest.mark.parametrize("disguise", [np.asarray, OnlyDLPack, memoryview, misaligned])
def test_arrays_are_not_copied_unless_they_are_misaligned(disguise):
    model, x = transposer(np.float32), np.ones((100_000, 3), np.float32)
    given = disguise(x)
    tracemalloc.start()
    (timing,) = model.profile(given)
    _, most_allocated = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most_allocated // x.nbytes == 1 + (disguise is misaligned)
    assert (timing.step.operators, timing.bytes // x.nbytes) == (["transpose"], 2)


def test_outputs_are_the_callers_and_nothing_is_kept():
    model = difference()
    given = X.copy()
    (first,) = model.run(given, 0 * X)
    model.run(X, X)
    assert_array_equal(first, X)
    assert_array_equal(given, X)
    with pytest.raises(ValueError, match=r"\[2,3\]"):
        model.run(given, X.T)
    watchers = weakref.ref(given), weakref.ref(first)
    del given, first
    gc.collect()
    assert [watcher() for watcher in watchers] == [None, None]


def test_outputs_take_none_of_the_session_s_memory():
    graph = ulna.Graph(limits=ulna.Limits(memory_bytes=2**21))
    graph.output(graph.node("unary", graph.input([None]), kind="neg"))
    session, x = graph.compile().session(), np.ones(2**20, np.float32)
    assert session.output_shapes(x) == [x.shape]
    for part in (x[:9], x, x):
        assert_array_equal(session.run(part)[0], -part)
    assert session.memory().arena == 0


def test_runs_leak_no_objects():
    model = difference()

    def exercise():
        for _ in range(300):
            model.run(X, X.tolist())
            model.profile(X, X)
            model.steps()
        gc.collect()
        return sys.getallocatedblocks()

    assert -exercise() + exercise() < 100


def test_shapes_may_follow_the_data():
    graph = ulna.Graph()
    x = graph.input([None])
    places = graph.node("nonzero", graph.node("unary", x, kind="abs"))
    for output in (graph.node("unary", x, kind="neg"), graph.node("gather_nd", x, places), x):
        graph.output(output)
    session = graph.compile().session()
    for values in ([0, 1.0], [2, 3.0], [0, 0, 4.0], []):
        given = np.float32(values)
        negated, chosen, same = session.run(given)
        assert (negated.tolist(), same.tolist()) == ((-given).tolist(), values)
        assert_array_equal(chosen, given[given != 0])
        assert not np.shares_memory(same, given)
        assert session.output_shapes(given)[1:] == [(None,), given.shape]


def test_errors_are_ordinary_exceptions(tmp_path):
    with pytest.raises(FileNotFoundError):
        ulna.load(tmp_path / "missing.onnx")
    with pytest.raises((ValueError, NotImplementedError), match="PNG picture"):
        ulna.load(STAR)
    for keywords, words in [
        ({"backends": "npu"}, "no back end named 'npu'"),
        ({"options": {"cpu.colour": 1}}, "unknown option"),
        ({"pins": {"nobody": "cpu"}}, "no node of that name"),
        ({"threads": -1}, "at least 1"),
    ]:
        with pytest.raises(ValueError, match=words):
            ulna.load(SHAPES, **keywords)
    model = ulna.load(SHAPES)
    with pytest.raises(ValueError, match=r"is uint8\[1,32,32,3\], but .* uint8\[32,32,3\]"):
        model.run(STAR_FRAME[0])
    with pytest.raises(ValueError, match="more than 8 axes"):
        model.run(np.zeros([1] * 9, np.uint8))
    with pytest.raises(ValueError, match="no core 9999"):
        model.session(cores=[9999])
    assert model.run(STAR_FRAME)[0].argmax() == 5


def test_models_and_callers_share_their_threads_which_end_with_them():
    def list_threads():
        return set(Path("/proc/self/task").iterdir())

    x = np.ones((1000, 1000), np.float32)
    before, models = list_threads(), [difference(threads=5) for _ in range(3)]
    sessions = [model.session() for model in models for _ in range(4)]
    assert not any(session.run(x, x)[0].any() for session in sessions)
    started = list_threads() - before
    assert len(started) == 4
    models = sessions = None
    gc.collect()
    for _ in range(10000):  # a thread that has been joined is listed a moment longer
        if not list_threads() & started:
            break
        time.sleep(0.001)
    assert not list_threads() & started


def test_a_seed_repeats_unseeded_noise():
    model = ulna.load(as_source(parse("g (float[2,3] x) => (y) { y = RandomUniformLike(x) }")))
    draws = [model.session(seed=seed).run(X)[0].tobytes() for seed in (0, 0, 1, None, None)]
    assert draws[0] == draws[1]
    assert len(set(draws)) == 4
    with pytest.raises(ValueError, match="seed must be"):
        model.session(seed=-1)


def test_a_profile_has_the_time_of_reshaping():
    session = difference().session()
    assert sum(timing.reshape_ns for timing in session.profile(X, X)) > 0


def test_threads_share_a_model_or_a_session():
    model = difference(threads=1)
    for runner in (model, model.session()):

        def check(size, runner=runner):
            x = np.full((size, 50), size, np.float32)
            return np.array_equal(runner.run(3 * x, x)[0], 2 * x)

        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(check, range(400)))


def test_other_threads_go_on_during_a_run_and_can_cancel_it():
    session = counter().session()
    is_over = threading.Event()

    def keep_cancelling():
        while not is_over.wait(0.01):
            session.cancel()

    threading.Thread(target=keep_cancelling, daemon=True).start()
    with pytest.raises(RuntimeError, match="cancelled"):
        session.run(10**9)
    is_over.set()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_of_a_fork_goes_on_with_a_model_that_has_run():
    model, x = difference(threads=2), np.ones((500, 500), np.float32)
    model.run(x, x)

    def check():
        assert_array_equal(model.run(3 * x, x)[0], 2 * x)

    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    child.join()
    assert child.exitcode == 0
    check()


def test_a_run_can_time_out():
    with pytest.raises(TimeoutError):
        counter().session(timeout=0.01).run(10**9)
    assert counter().session(timeout=1e99).run(7) == [7]


def test_limits_can_be_lowered():
    model = counter(ulna.Limits(loop_iterations=50))
    assert model.run(40) == [40]
    with pytest.raises(ValueError, match="50"):
        model.run(60)
    with pytest.raises(ValueError, match="2 nodes"):
        ulna.load(SHAPES, limits=ulna.Limits(nodes=2))
    with pytest.raises(ValueError, match="1024"):
        ulna.load(SHAPES, limits=ulna.Limits(tensor_bytes=1024))
    with pytest.raises(MemoryError, match="memory_bytes"):
        ulna.load(SHAPES, limits=ulna.Limits(memory_bytes=2**12))
    with pytest.raises(ValueError, match="nesting must be from 1"):
        ulna.Limits(nesting=0)


def test_state_belongs_to_the_model_or_to_a_session():
    model = accumulator()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(model.run, [[1, 2]] * 99))
    assert_array_equal(model.run([1, 2]), [[100, 200]])
    session = model.session()
    session.run([5, 5])
    session.trim()
    assert_array_equal(session.signature("peek").run(), [[5, 5]])
    assert_array_equal(session.run([1, 1]), [[6, 6]])
    assert session.memory().variables == 8
    model.reset()
    assert_array_equal(model.run([1, 2]), [[1, 2]])
    with pytest.raises(ValueError, match="it has 'peek'"):
        session.signature("poke")


def test_frames_are_converted_inside_the_model(tmp_path):
    graph = ulna.Graph()
    graph.output(graph.node("unary", graph.input([1, 3, 5, 2]), kind="neg"))
    graph.save(tmp_path / "model.ulna")
    mean, deviation = [10, 20, 30], [2, 4, 8]
    pixels = ulna.Pixels("bgra", mean=mean, deviation=deviation)
    frame = np.arange(40, dtype=np.uint8).reshape(1, 5, 2, 4)
    (y,) = ulna.load(tmp_path / "model.ulna", pixels=pixels).run(frame)
    assert_allclose(y, -((frame[..., 2::-1] - np.float32(mean)) / deviation).transpose(0, 3, 1, 2))
    with pytest.raises(ValueError, match="each of 3 channels"):
        graph.accept_pixels(ulna.Pixels(mean=[1, 2]))


def test_plug_ins_are_found_and_warnings_are_logged(caplog):
    folder = BUILD / "examples/plugin"
    assert "toy" in ulna.backends([folder]).keys() - ulna.backends().keys()
    graph = ulna.Graph(plugins=[folder])
    x = graph.node("reshape", graph.input([2, 3]), [2, 3], name="idle")
    graph.output(graph.node("binary", x, X, kind="add", name="sum"))
    with caplog.at_level(logging.WARNING, "ulna"):
        model = graph.compile(pins={"sum": "toy", "idle": "cpu"}, options={"toy.memory": "shared"})
    assert "'idle' was optimized away" in caplog.text
    assert "toy_add" in [step.kernel for step in model.steps()]
    for factor in range(3):
        assert_array_equal(model.run(factor * X), [(factor + 1) * X])
