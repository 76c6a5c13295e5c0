"""A few right answers from each format, by the program alone, so that they can be had on any
architecture: `make test-arm` runs this file with ULNA_TEST_PROGRAM."""

import numpy as np
import pytest

from armnn_format.test_files import RUNNING, as_array, file_of, inputs_of, name_of
from cli.test_verify import TO_LAST, X, converted, graphdef_network, layers, onnx_network
from support import ROOT
from support.cli import run_model
from tflite_format.compare import assert_close
from tflite_format.test_files import numbered

ANSWERS = sorted((ROOT / "tests/cases").glob("*.npz"))


@pytest.mark.parametrize("path", ANSWERS, ids=lambda path: path.stem)
def test_tflite_and_onnx(path):
    answer = np.load(path)
    outputs = run_model(path.with_suffix(""), numbered(answer, "input"))
    for actual, expected in zip(outputs, numbered(answer, "output"), strict=True):
        assert_close(actual, expected, 1)


@pytest.mark.parametrize("case", RUNNING[::8], ids=name_of)
def test_armnn(case):
    results = run_model(file_of(case), inputs_of(case))
    for actual, expected, allowed in zip(results, case["outputs"], case["lsb"], strict=True):
        if expected:
            assert_close(actual, as_array(expected), allowed)


def test_graphdef(tmp_path):
    [y] = run_model(graphdef_network(tmp_path, "NHWC"), [X.transpose(TO_LAST)])
    assert_close(y, layers()["y"].transpose(TO_LAST), 0)


@pytest.mark.parametrize("extension", [".ulna", ".tosa"])
def test_formats_that_are_also_written(tmp_path, extension):
    [y] = run_model(converted(onnx_network(tmp_path), extension), [X])
    assert_close(y, layers()["y"], 0)
