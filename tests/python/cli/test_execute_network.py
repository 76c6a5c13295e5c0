"""The stand-in for Arm NN's ExecuteNetwork."""

import numpy as np
import pytest

from cli.models import identity, refusal, written
from support.cli import output_of, ulna
from tflite_format.writer import Quant

COMMAND = "ExecuteNetwork"


def test_files_follow_the_names_and_take_turns(tmp_path):
    texts = ["1 2", "3,4\n", "5:6", "7\n8.5\n"]
    inputs = ",".join(str(written(tmp_path, f"in{i}", text)) for i, text in enumerate(texts))
    outputs = [tmp_path / f"out{i}" for i in range(4)]
    printed = output_of(
        *(COMMAND, "-m", identity(tmp_path, [1, 2], inputs=2), "-c", "CpuAcc", "-c", "CpuRef"),
        *("-i", "t0_1,t0_0", "-d", inputs, "-w", ",".join(map(str, outputs)), "-I", 3),
    )
    assert [path.read_text() for path in outputs] == [
        "t0_0, Float32 : 3 4 ",
        "t0_1, Float32 : 1 2 ",
        "t0_0, Float32 : 7 8.5 ",
        "t0_1, Float32 : 5 6 ",
    ]
    assert printed.splitlines()[0] == "t0_0: 3.000000 4.000000 "
    assert printed.count("Inference time") == 3


def test_numbers_are_stored_ones_unless_flags_say_otherwise(tmp_path):
    model = identity(tmp_path, [2], np.int8, Quant(0.5, 1))
    command = COMMAND, "-m", model, "-d", written(tmp_path, "in", "2 4")
    assert output_of(*command).startswith("t0_0: 2 4 \n")
    assert output_of(*command, "-q").startswith("t0_0: 5 9 \n")
    assert "t0_0" not in output_of(*command, "-l", "-N", "-w", tmp_path / "out.npy")
    assert np.load(tmp_path / "out.npy").tolist() == [0.5, 1.5]


def test_shapes_dot_and_profile(tmp_path):
    printed = output_of(COMMAND, "-m", identity(tmp_path, [-1, 1]), "-s", "2,1", "-v", "-e")
    assert printed.startswith("t0_0: 0.000000 0.000000 \n")
    assert "in a profiled run" in printed
    assert (tmp_path / "model.dot").read_text().startswith("digraph")


def test_a_flag_with_no_meaning_is_named(tmp_path):
    done = ulna(COMMAND, "-m", identity(tmp_path, [1]), "--tuning-level", 2, "-T", "delegate")
    assert done.returncode == 0
    assert "--tuning-level has no effect" in done.stderr
    assert "--tflite-executor has no effect" in done.stderr
    assert "--tuning-level" in output_of(COMMAND, "--help")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["-A"], "ulna verify"), (["--none"], "--none"), (["-I", "x"], "number"), (["-w", "a"], "-w")],
)
def test_bad_usage(tmp_path, flags, cause):
    model = identity(tmp_path, [1], inputs=2)
    assert cause in refusal(COMMAND, "-m", model, *flags, status=2)
