"""One program, compiled against integrations/armnn and against Debian's Arm NN."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from armnn_format.test_files import RUNNING, file_of
from onnx_format.models import floats, parse
from support.build import BUILD, IS_SANITIZED, ROOT
from support.cli import inspect_model
from tflite_format.writer import Model

SOURCE = ROOT / "tests/python/integrations/armnn_program.cpp"
ENVIRONMENT = {**os.environ, "LD_PRELOAD": ""}


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def built(path, *flags):
    output_of(os.environ.get("CXX", "c++"), "-std=c++14", SOURCE, "-o", path, *flags)
    return path


def serialized_network(path):
    """Its path, and the names of its input and output."""
    case = next(
        case
        for case in RUNNING
        if case["writer"] == "20.08"
        and [x["dtype"] for x in case["inputs"] + case["outputs"]] == ["float32"] * 2
    )
    path.write_bytes(file_of(case))
    found = inspect_model(path)
    return path, found["inputs"][0]["name"], found["outputs"][0]["name"]


def test_a_program_prints_what_it_does_on_arm_nn(tmp_path):
    model = Model()
    x = np.zeros((1, 2, 3, 2), np.float32)
    model.output(model.op("LOGISTIC", [model.input(x)]))
    model.subgraph.tensors[-1].shape = x.shape  # Arm NN infers none
    tflite, onnx = tmp_path / "model.tflite", tmp_path / "model.onnx"
    tflite.write_bytes(model.to_bytes())
    text = "g (float[N, 3] x) => (y) { y = MatMul(x, w) }"
    onnx.write_bytes(parse(text, w=floats(3, 2)).SerializeToString())
    ours = built(
        tmp_path / "ours",
        *("-Wall", "-Wextra", "-Werror", *["-fsanitize=address,undefined"] * IS_SANITIZED),
        *(f"-I{ROOT}/integrations/armnn/include", f"-I{ROOT}/include"),
        *(f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lulna"),
    )
    arguments = tflite, *serialized_network(tmp_path / "model.armnn")
    printed = output_of(ours, *arguments)
    assert len(output_of(ours, *arguments, onnx)) > len(printed)
    if not Path("/usr/include/armnnTfLiteParser").exists():
        pytest.skip("Arm NN is not installed")
    theirs = built(tmp_path / "theirs", "-larmnn", "-larmnnSerializer", "-larmnnTfLiteParser")
    assert printed == output_of(theirs, *arguments)
