"""Files that Arm NN 20.08 and 23.08 wrote, against its own answers. See recording/record.py."""

import contextlib
import json
import lzma
import re

import numpy as np
import pytest

from onnx_format.models import refusal
from support import BACKENDS, ROOT, UlnaError
from support.cli import inspect_model, run_model
from support.custom import runtime_with_operator
from support.library import Session
from support.saving import saved
from tflite_format.compare import assert_close

CASES = json.loads(lzma.decompress((ROOT / "tests/cases/armnn.json.xz").read_bytes()))
RUNNING = [case for case in CASES if "refusal" not in case]
REFUSED = [case for case in CASES if "refusal" in case]


def name_of(case):
    return f"{case['kind']} by {case['writer']}"


def file_of(case):
    return bytes.fromhex(case["file"])


def as_array(entry):
    return np.frombuffer(bytes.fromhex(entry["bytes"]), entry["dtype"]).reshape(entry["shape"])


def inputs_of(case):
    return [as_array(entry) for entry in case["inputs"]]


def first(kind, writer="23.08"):
    return next(case for case in CASES if (case["kind"], case["writer"]) == (kind, writer))


@pytest.mark.parametrize("case", RUNNING, ids=name_of)
def test_layer(case):
    for backend in BACKENDS:
        file = saved(file_of(case)) if backend == "reference" else file_of(case)
        results = Session(file, backend).run(inputs_of(case))
        for got, expected, lsb in zip(results, case["outputs"], case["lsb"], strict=True):
            if expected:
                assert_close(got, as_array(expected), lsb, context=backend)


@pytest.mark.parametrize("case", REFUSED, ids=name_of)
def test_refusal(case):
    assert case["refusal"] in refusal(file_of(case))


def test_every_layer_has_a_case():
    listed = (ROOT / "docs/operators.md").read_text().partition("## Arm NN")[2].partition("##")[0]
    untested = set(re.findall(r"`(\w+)`", listed)) - {case["kind"] for case in RUNNING}
    assert untested == {"Constant", "Input", "Output", "StandIn"}


def test_a_sequence_lstm_gives_its_last_states():
    case = first("UnidirectionalSequenceLstm")
    x, *states = inputs_of(case)
    hidden, cell, y = Session(file_of(case)).run([x, *states])
    np.testing.assert_array_equal(hidden, y[:, -1])
    assert np.all(np.abs(hidden) <= np.abs(np.tanh(cell)))


def test_a_stand_in_runs_the_operator_of_its_name():
    with runtime_with_operator("the layer") as runtime:
        session = Session(file_of(first("StandIn")), runtime=runtime)
    assert session.run([np.float32([3, 4])])[0].tolist() == [3, 4]


def test_ports_have_their_layers_names_and_the_batch_can_be_made_dynamic():
    case = first("Convolution2d")
    facts = inspect_model(file_of(case))
    assert facts["format"] == "armnn"
    assert [port["name"] for port in facts["inputs"] + facts["outputs"]] == ["input_0", "output_0"]
    (x,), y = inputs_of(case), as_array(case["outputs"][0])
    (got,) = run_model(file_of(case), [np.concatenate([x, x])], "--shape", "?,4,6,2")
    assert_close(got, np.concatenate([y, y]))


def test_a_file_cut_short_is_called_truncated():
    file = file_of(first("Lstm"))
    for size in range(200, len(file) - 4, 7):
        assert "truncated" in refusal(file[:size]), size


def test_a_damaged_file_loads_or_is_refused():
    rng = np.random.default_rng(0)
    loaded = tried = 0
    for case in RUNNING:
        for _ in range(20):
            file = bytearray(file_of(case))
            file[rng.integers(len(file))] = rng.choice([0, 1, 2, 4, 9, 60, 128, 255])
            tried += 1
            with contextlib.suppress(UlnaError):
                saved(file)
                loaded += 1
    assert 0 < loaded < tried
