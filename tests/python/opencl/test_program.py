"""Devices, fallback, the cache and tuning, as the program's user meets them."""

import json
import os
import re

import numpy as np
import pytest

from cli.models import identity, refusal, save
from support.cli import inspect_model, output_of, run_model, ulna
from tflite_format.writer import Model

ON_DEVICE = ("--backends", "opencl")
X = np.arange(32, dtype=np.float32).reshape(4, 8)
WEIGHTS = np.arange(64, dtype=np.float32).reshape(8, 8) % 5


@pytest.fixture
def dense(tmp_path):
    model = Model()
    model.output(model.op("FULLY_CONNECTED", [model.input(X), model.constant(WEIGHTS)]))
    return save(model, tmp_path)


def cached_in(folder):
    return "--option", f"opencl.cache={folder}"


def built_and_loaded(model, folder, *flags):
    log = ulna("bench", model, *ON_DEVICE, *cached_in(folder), "--seconds", 1e-3, "-v", *flags)
    assert log.returncode == 0
    return tuple(map(int, re.search(r"(\d+) built and (\d+) loaded", log.stderr).groups()))


def test_devices_are_listed_and_chosen(dense):
    (line,) = re.findall(r"^opencl .*", output_of("backends"), re.MULTILINE)
    name = re.search(r"0: (.+?) \((CPU|GPU)", line)[1]
    for choice in ("0", name.upper()):
        done = ulna("inspect", dense, *ON_DEVICE, "--option", f"opencl.device={choice}", "-v")
        assert f"on {name}:" in done.stderr
    done = ulna("inspect", dense, *ON_DEVICE, "--option", "opencl.device=abacus")
    assert done.returncode == 1
    assert re.search(rf"no device matches 'abacus'.*0: {re.escape(name)}", done.stderr)


def test_without_a_driver_the_cause_is_given_and_cpu_takes_over(dense, tmp_path):
    env = {"OCL_ICD_VENDORS": str(tmp_path)}
    assert "not available: no OpenCL driver is registered" in output_of("backends", env=env)
    (result,) = run_model(dense, [X], backends="opencl,cpu", env=env)
    np.testing.assert_array_equal(result, X @ WEIGHTS.T)
    assert ulna("tune", dense, env=env).stderr.endswith("it did not start\n")


def test_what_is_declined_is_reported(tmp_path):
    model = Model()
    x = model.input(np.zeros(3, np.uint64))
    model.output(model.op("ADD", [x, x]))
    (node,) = inspect_model(save(model, tmp_path), "--backends", "opencl,cpu")["nodes"]
    assert (node["backend"], node["declined"]) == ("cpu", "opencl: no kernel does this on uint64")


@pytest.mark.parametrize("option", ["colour=red", "winograd=yes", "tile=3,1,1,1,1,1", "tile=1,1"])
def test_bad_options_are_refused(dense, option):
    assert "opencl" in refusal("inspect", dense, *ON_DEVICE, "--option", f"opencl.{option}")


def test_a_profile_has_the_devices_times(dense):
    report = json.loads(
        output_of("bench", dense, *ON_DEVICE, "--profile", "--json", "--seconds", 1e-3)
    )
    (layer,) = [row for row in report["layers"] if row["backend"] == "opencl"]
    assert layer["kernel"] == "dense"
    assert layer["median_ms"] > 0


def test_programs_are_cached_and_damaged_ones_built_again(dense, tmp_path):
    folder = tmp_path / "new/cache"
    assert built_and_loaded(dense, folder) == (1, 0)
    assert built_and_loaded(dense, folder) == (0, 1)
    (file,) = folder.iterdir()
    good = file.read_bytes()
    for damaged in (
        b"",
        good[:-1],
        bytes(8) + good[8:],
        good[:99] + bytes([good[99] ^ 1]) + good[100:],
    ):
        file.write_bytes(damaged)
        assert built_and_loaded(dense, folder) == (1, 0)
        assert built_and_loaded(dense, folder) == (0, 1)
    assert built_and_loaded(dense, folder, "--fast-math") == (1, 0)
    (other,) = set(folder.iterdir()) - {file}
    other.replace(file)
    assert built_and_loaded(dense, folder) == (1, 0)


def test_the_cache_loses_its_least_recently_used_programs_and_nothing_else(dense, tmp_path):
    folder = tmp_path / "cache"
    assert built_and_loaded(dense, folder) == (1, 0)
    (used,) = folder.iterdir()
    os.utime(used, (0, 0))
    assert built_and_loaded(dense, folder) == (0, 1)

    key = "0123456789abcde"
    dropped = ["ulna-123-0.part", f"{key}1.program"]
    kept = ["my.program", f"{key}2.backup", f"{key}3.tiles", f"{key}4.program", f"{key}5.program"]
    for second, name in enumerate(dropped + kept, 1):
        (folder / name).touch()
        os.truncate(folder / name, 100 << 20)  # sparse
        os.utime(folder / name, (second, second))
    assert built_and_loaded(dense, folder, "--fast-math") == (1, 0)
    names = {file.name for file in folder.iterdir()}
    assert names >= {used.name, *kept}
    assert names.isdisjoint(dropped)


def test_a_cache_that_cannot_be_written_is_a_warning_but_stops_tuning(dense):
    flags = cached_in(dense / "below_a_file")
    done = ulna("inspect", dense, *ON_DEVICE, *flags)
    assert done.returncode == 0
    assert "warning: opencl: programs will be built anew at each start" in done.stderr
    done = ulna("tune", dense, *flags)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("ulna: cannot write '")


def test_tuning_saves_where_the_next_run_finds_it(dense, tmp_path):
    folder = tmp_path / "cache"
    text = output_of("tune", dense, *cached_in(folder), "--seconds", 2)
    assert [line.split()[0] for line in text.splitlines()] == ["before", "tuned", "saved", "after"]
    (saved,) = folder.glob("*.tiles")
    assert str(saved) in text
    improved = int(re.search(r"(\d) of 1 kind of layer", text)[1])
    assert len(list(folder.glob("*.program"))) == 1 + improved
    assert built_and_loaded(dense, folder) == (0, 1)
    saved.write_bytes(b"x" * 56)
    (result,) = run_model(dense, [X], *cached_in(folder), backends="opencl")
    np.testing.assert_array_equal(result, X @ WEIGHTS.T)


def test_a_model_without_gemms_has_nothing_to_tune(tmp_path):
    done = ulna("tune", identity(tmp_path, [3]), *cached_in(tmp_path))
    assert done.returncode == 1
    assert "nothing to tune" in done.stderr
