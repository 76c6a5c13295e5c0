"""Files that are not models, and the options that load one."""

import gzip

import numpy as np
import pytest

from cli.models import LABELS, SHAPES, STAR, identity, refusal, result, save, written
from support.cli import inspect_model, output_of, ulna
from tflite_format.writer import Graph, Model

LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
WHOLE = SHAPES.read_bytes()
BAD_MODELS = {
    "is empty": b"",
    "Git LFS pointer": LFS_POINTER,
    "truncated or corrupt": WHOLE[: len(WHOLE) // 2],
    "truncated": WHOLE[:5],
    "not recognized": "Dear diary, this is no model.\n",
    "PNG picture": STAR.read_bytes(),
    "gzip": gzip.compress(WHOLE),
    "web page": "<!DOCTYPE html><html>",
}


@pytest.mark.parametrize("command", ["run", "bench", "inspect", "verify"])
@pytest.mark.parametrize("cause", BAD_MODELS)
def test_a_bad_model_is_named_with_its_cause(tmp_path, command, cause):
    path = written(tmp_path, "bad.tflite", BAD_MODELS[cause])
    message = refusal(command, path)
    assert str(path) in message
    assert cause in message.replace(str(path), "")


def test_a_missing_file_and_a_folder(tmp_path):
    assert "No such file" in refusal("run", tmp_path / "absent.tflite")
    assert "is a directory" in refusal("run", tmp_path)


def test_all_missing_operators_are_listed_at_once(tmp_path):
    model = Model()
    x = model.input(np.zeros(3, np.float32))
    for name in ["Levitate", "ABS", "Teleport", "Levitate"]:
        x = model.op(name, [x])
    model.output(x)
    assert "Levitate, Teleport" in refusal("inspect", save(model, tmp_path))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--backends", "abacus"], "abacus"),
        (["--option", "cpu.colour=red"], "colour"),
        (["--option", "abacus.beads=9"], "abacus"),
        (["--output", "nowhere"], "nowhere"),
        (["--signature", "encore"], "encore"),
        (["--shape", "ghost=1,2"], "no input 'ghost'"),
        (["--shape", "1,32,32,7"], "--shape 1,32,32,7"),
    ],
)
def test_what_a_model_lacks_is_named(flags, words):
    assert words in refusal("inspect", SHAPES, *flags)


@pytest.mark.parametrize(
    "flags",
    [["--fast-math"], ["--option", "cpu.winograd=0"], ["--no-passes"], ["--threads", "3"]],
)
def test_settings_leave_the_answer(flags):
    assert output_of("run", SHAPES, "-i", STAR, "--top", 1, *flags).split()[1] == "5"


def test_the_graph_is_cut_at_named_tensors(tmp_path):
    model = Model()
    x = model.input(np.zeros(2, np.float32))
    model.output(model.op("SQUARE", [model.op("NEG", [model.op("ABS", [x])])]))
    path, numbers = save(model, tmp_path), written(tmp_path, "x.txt", "-2 3")
    assert result(path, numbers).tolist() == [4, 9]
    assert result(path, numbers, "--output", "t0_2").tolist() == [-2, -3]
    assert result(path, numbers, "--input-node", "t0_1", "--output", "t0_2").tolist() == [2, -3]


def test_a_shape_is_declared_anew(tmp_path):
    found = inspect_model(identity(tmp_path, [1, 4]), "--shape", "?,5")
    assert found["outputs"][0]["shape"] == [None, 5]


def test_a_signature_is_chosen(tmp_path):
    model = Model()
    for graph, operator in [(model, "ABS"), (Graph(model), "NEG")]:
        graph.output(graph.op(operator, [graph.input(np.zeros(2, np.float32))]))
        graph.sign(operator.lower(), ["x"], ["y"])
    path, numbers = save(model, tmp_path), written(tmp_path, "x.txt", "-2 3")
    assert result(path, numbers, "--signature", "neg").tolist() == [2, -3]
    assert inspect_model(path)["signatures"] == ["abs", "neg"]


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("nodes=2", "2 nodes"), ("Tensor_Bytes=1k", "1024"), ("memory_bytes=0.125M", "131072")],
)
def test_a_limit_can_be_lowered(limit, cause):
    done = ulna("run", SHAPES, "-i", STAR, "--limit", "nesting=1", "--limit", limit)
    assert done.returncode == 1
    assert cause in done.stderr
    assert "star" in output_of("run", SHAPES, "-i", STAR, "--labels", LABELS, "--limit", "nodes=1K")


@pytest.mark.parametrize(
    "limit", ["node=2", "nodes", "nodes=", "nodes=0", "nodes=2KB", "nodes=nan"]
)
def test_a_bad_limit_is_bad_usage(limit):
    assert f"not '{limit}'" in refusal("inspect", SHAPES, "--limit", limit, status=2)


def test_a_run_can_time_out():
    assert "deadline" in refusal("run", SHAPES, "-i", STAR, "--timeout", "1e-12")
    assert output_of("run", SHAPES, "-i", STAR, "--timeout", "1e99")
