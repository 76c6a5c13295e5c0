"""ulna convert, and the cache of packed weights."""

import os
import resource
import signal
import subprocess
import zipfile

import numpy as np
import pytest

from cli.models import LABELS, SHAPES, STAR, refusal, written
from support import BUILD, ROOT
from support.cli import inspect_model, output_of, run_model, ulna

CASES = sorted((ROOT / "tests/cases").glob("*.npz"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.ulna"


@pytest.mark.parametrize("answer", CASES, ids=lambda path: path.stem)
def test_outputs_stay_identical(answer, out):
    model, arrays = answer.with_suffix(""), np.load(answer)
    inputs = [arrays[name] for name in sorted(arrays) if name.startswith("input")]
    output_of("convert", model, out)
    for before, after in zip(run_model(model, inputs), run_model(out, inputs), strict=True):
        np.testing.assert_array_equal(before, after, strict=True)


def test_edits_are_saved(out):
    edits = "--pixels", "bgra", "--range", "0,1", "--shape", "?,32,32,3"
    output_of("convert", SHAPES, out, *edits)
    assert inspect_model(out)["inputs"] == inspect_model(SHAPES, *edits)["inputs"]
    assert inspect_model(out)["format"] == "ulna"


def test_labels_in_the_metadata_come_along(tmp_path, out):
    model = written(tmp_path, "model.tflite", SHAPES.read_bytes() + bytes(100_000))
    with zipfile.ZipFile(model, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.write(LABELS, "labels.txt")
    output_of("convert", model, out)
    once = out.read_bytes()
    output_of("convert", out, out)
    assert out.read_bytes() == once
    assert output_of("run", out, "-i", STAR, "--top", 1).split()[2] == "star"
    assert zipfile.ZipFile(out).read("labels.txt") == LABELS.read_bytes()


def test_damaged_weights_are_found_and_never_saved_anew(tmp_path, out):
    output_of("convert", SHAPES, out)
    *rest, last = out.read_bytes()
    out.write_bytes(bytes([*rest, last ^ 1]))
    assert "fail their checksum" in refusal("inspect", out)
    assert "fail their checksum" in refusal("inspect", out, "--check-weights")
    assert "fail their checksum" in refusal("convert", out, tmp_path / "again.ulna")


@pytest.mark.parametrize("on_overflow", [signal.SIG_IGN, signal.SIG_DFL], ids=["failed", "killed"])
def test_a_write_that_ends_early_leaves_the_old_file(tmp_path, out, on_overflow):
    def limit_files():
        signal.signal(signal.SIGXFSZ, on_overflow)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    out.write_text("the old file")
    command = [BUILD / "ulna", "convert", SHAPES, out]
    done = subprocess.run(command, preexec_fn=limit_files, capture_output=True, check=False)
    assert out.read_text() == "the old file"
    if on_overflow == signal.SIG_IGN:
        assert (done.returncode, list(tmp_path.iterdir())) == (1, [out])
        assert done.stderr.decode() == f"ulna: cannot write '{out}': File too large\n"
    else:
        assert done.returncode == -signal.SIGXFSZ


def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path, out):
    out.touch()
    out.chmod(0o660)
    link = tmp_path / "LINK.ULNA"
    link.symlink_to(out)
    output_of("convert", SHAPES, link)
    assert link.is_symlink()
    assert (out.stat().st_mode & 0o777, out.read_bytes()[1:5]) == (0o660, b"ULNA")


def test_bad_destinations(tmp_path, out):
    assert "needs a file to write" in refusal("convert", SHAPES, status=2)
    assert "it writes .tosa .ulna" in refusal("convert", SHAPES, tmp_path / "out.onnx", status=2)
    assert "only with --pixels" in refusal("convert", SHAPES, out, "--mean", 1, status=2)
    assert "No such file" in refusal("convert", SHAPES, tmp_path / "missing/out.ulna")
    assert not any(tmp_path.iterdir())
    os.mkfifo(out)
    assert "not a regular file" in refusal("convert", SHAPES, out)


def test_a_second_start_takes_its_weights_from_the_cache(tmp_path):
    command = "run", SHAPES, "-i", STAR, "--cache", tmp_path / "cache", "--verbose"
    first, second = ulna(*command), ulna(*command)
    assert first.stdout == second.stdout == output_of(*command[:4])
    assert "0 bytes of packed weights" in first.stderr
    assert "written anew" in first.stderr
    assert "packed weights came from" in second.stderr
    assert "written anew" not in second.stderr
