"""The classic delegate in LiteRT. Every operator also goes through it in tflite_format."""

import re
import subprocess

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from support import BUILD, ROOT
from tflite_format.compare import LiteRT, assert_close, ulna_delegate
from tflite_format.writer import Graph, Model, Options, Spec

RANDOM = np.random.default_rng(1)
SAME_CONV = Options("Conv2D", stride_w=1, stride_h=1)


def floats(*shape):
    return RANDOM.uniform(-1, 1, shape).astype(np.float32)


def convolution():
    model = Model()
    inputs = [
        model.input(floats(1, 5, 5, 3)),
        *map(model.constant, (floats(4, 3, 3, 3), floats(4))),
    ]
    model.output(model.op("TANH", [model.op("CONV_2D", inputs, options=SAME_CONV)]))
    return model


def cut_in_two():
    """Float16 weights on both sides of an IF, which stays with LiteRT."""
    model = Model()
    x, condition = model.input(floats(1, 4, 4, 2)), model.input(np.array([True]))
    image = Spec(np.float32, shape=(1, 4, 4, 2))
    f16_weights = model.constant(floats(2, 1, 1, 2).astype(np.float16))
    weights = model.op("DEQUANTIZE", [f16_weights], Spec(np.float32, shape=(2, 1, 1, 2)))
    bias = model.constant(floats(2))
    branch = Graph(model)
    branch.output(branch.op("NEG", [branch.parameter(image)], image))
    x = model.op("CONV_2D", [x, weights, bias], image, SAME_CONV)
    branches = Options("If", then_subgraph_index=1, else_subgraph_index=1)
    x = model.op("IF", [condition, x], image, branches)
    model.output(model.op("CONV_2D", [x, weights, bias], image, SAME_CONV))
    return model


def agree(model, runs=None, **options):
    plain, delegated = (
        LiteRT(model.to_bytes(), delegate=d) for d in (None, ulna_delegate(**options))
    )
    for inputs in runs or [model.examples]:
        for got, expected in zip(delegated.run(inputs), plain.run(inputs), strict=True):
            assert_close(got, expected)


def test_resizing_compiles_only_once_more(capfd):
    runs = [[floats(1, size, size, 3)] for size in (5, 9, 2, 7, 5)]
    agree(convolution(), runs, logging_severity="debug")
    assert capfd.readouterr().err.count("compiled 2 nodes") == 2


@pytest.mark.parametrize(
    ("asked", "options", "count"), [(1, {}, 1), (3, {}, 3), (1, {"number_of_threads": 5}, 5)]
)
def test_the_interpreter_s_threads_apply_unless_the_delegate_has_its_own(
    capfd, asked, options, count
):
    Interpreter(
        model_content=convolution().to_bytes(),
        experimental_delegates=[ulna_delegate(logging_severity="debug", **options)],
        num_threads=asked,
    ).allocate_tensors()
    assert f"for {count} thread(s)" in capfd.readouterr().err


def test_outputs_are_written_in_place(capfd):
    agree(convolution(), logging_severity="debug")
    log = capfd.readouterr().err
    assert "took 2 of 2 nodes" in log
    assert "copied" not in log


def test_a_shape_may_depend_on_data_after_resizing():
    model = Model()
    model.output(model.op("WHERE", [model.input(np.array([True, False]))], Spec(np.int64)))
    agree(model, [[RANDOM.random(size) < 0.7] for size in (2, 9, 9, 30)])


def test_what_is_left_is_reported_and_weights_stay_constant(capfd, tmp_path):
    agree(cut_in_two(), logging_severity="debug", serialize_to_dot=tmp_path / "graph.dot")
    log = capfd.readouterr().err
    assert "left to TFLite: node 2 (IF): the delegate lacks this operator" in log
    assert log.count("compiled 2 nodes") == 2
    assert (tmp_path / "graph.dot").read_text().startswith("digraph")
    assert (tmp_path / "graph.dot.1").exists()


def test_a_graph_that_cannot_be_written_is_warned_of(capfd):
    agree(convolution(), serialize_to_dot="/dev/full")
    assert "cannot write '/dev/full': No space left" in capfd.readouterr().err


def test_fallback_can_be_forbidden():
    with pytest.raises(RuntimeError, match=r"node 2 \(IF\)"):
        agree(cut_in_two(), disable_tflite_runtime_fallback=True)


def test_state_lives_in_the_interpreter():
    model = Model()
    x, state = model.input(floats(1, 3)), model.variable(Spec(np.float32, shape=(1, 2)))
    weights = map(model.constant, (floats(2, 3), floats(2, 2), floats(2)))
    model.output(model.op("RNN", [x, *weights, state], options=Options("RNN")))
    engine = LiteRT(model.to_bytes(), delegate=ulna_delegate(disable_tflite_runtime_fallback=1))
    first, second = engine.run(model.examples)[0], engine.run(model.examples)[0]
    engine.reset()
    assert not np.array_equal(first, second)
    assert_close(engine.run(model.examples)[0], first)


@pytest.mark.parametrize("backends", ["GpuAcc,CpuAcc", "CpuRef", "EthosNAcc, CpuAcc", "cpu"])
def test_arm_nn_names_its_back_ends(backends):
    agree(convolution(), backends=backends, number_of_threads=2, enable_fast_math=False)


def test_a_key_with_no_meaning_warns(capfd):
    agree(convolution(), gpu_tuning_level=2)
    assert "option 'gpu-tuning-level' has no effect" in capfd.readouterr().err
    agree(convolution(), gpu_tuning_level=2, logging_severity="error")
    assert "Ulna" not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("speed", "high", "unknown option 'speed'"),
        ("backends", "Abacus", "no back end named 'Abacus'"),
        ("backends", "EthosNAcc", "none of the back ends"),
        ("number-of-threads", "many", "must be 0 to"),
        ("enable-fast-math", "maybe", "the choices are false, true"),
        ("cpu.speed", "1", "speed"),
    ],
)
def test_a_bad_option_is_an_error(key, value, message):
    with pytest.raises(ValueError, match=message):
        ulna_delegate(**{key: value})


def test_only_the_interfaces_are_exported():
    def exports(library):
        command = ["nm", "--dynamic", "--defined-only", "--just-symbols", BUILD / library]
        names = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
        return {name for name in names if not name.startswith("_")}

    assert exports("libulna_tflite_delegate.so") == {
        "TFL_TheStableDelegate",
        "tflite_plugin_create_delegate",
        "tflite_plugin_destroy_delegate",
    }
    header = (ROOT / "integrations/nnapi/NeuralNetworks.h").read_text()
    declared = set(re.findall(r"\b(ANeuralNetworks\w+)\(", header))
    assert exports("libneuralnetworks.so") == declared | {"ANeuralNetworks_getSLDriverImpl"}
