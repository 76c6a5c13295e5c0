"""Plug-ins, options, pins, edges and the conformance suite."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest

from cli.models import SHAPES, build_toy, refusal, save
from support import BACKENDS, BUILD
from support.cli import inspect_model, output_of, run_model, ulna
from tflite_format.writer import Model

TOY_FOLDER = BUILD / "examples/plugin"
WITH_TOY = ("--plugins", TOY_FOLDER)
EDGES = {"private": "copied", "shared": "imported", "host": "direct"}


def listed(*flags, env=None):
    report = json.loads(output_of("backends", "--json", *flags, env=env))
    return {backend["name"]: backend for backend in report["backends"]}, report["skipped"]


@pytest.fixture
def network(tmp_path):
    """tanh(x + x) * x, through tensors that are named t0_1 to t0_3."""
    model = Model()
    x = model.input(np.zeros((2, 5), np.float32))
    model.output(model.op("MUL", [model.op("TANH", [model.op("ADD", [x, x])]), x]))
    return save(model, tmp_path)


def test_plug_ins_are_found_by_flag_by_variable_and_beside_the_program(tmp_path):
    assert "toy" not in listed()[0]
    assert listed(*WITH_TOY)[0]["toy"]["path"] == str(TOY_FOLDER / "toy.so")
    backends, skipped = listed(*WITH_TOY, env={"ULNA_PLUGIN_PATH": f":{TOY_FOLDER}/../plugin"})
    assert (backends["toy"]["available"], skipped) == (True, [])
    assert "toy" in listed(env={"ULNA_PLUGIN_PATH": f"{tmp_path}:{TOY_FOLDER}"})[0]

    shutil.copy(BUILD / "ulna", tmp_path)
    (tmp_path / "ulna-plugins").symlink_to(TOY_FOLDER)
    assert "toy" in subprocess.check_output([tmp_path / "ulna", "backends"], text=True)


def test_bad_plug_ins_are_skipped_with_their_reasons(tmp_path):
    good = (TOY_FOLDER / "toy.so").read_bytes()
    (tmp_path / "copy.so").write_bytes(good)
    (tmp_path / "cut.so").write_bytes(good[:2000])
    (tmp_path / "text.so").write_text("not a library")
    (tmp_path / "folder.so").mkdir()
    build_toy(tmp_path / "future.so", "= ULNA_PLUGIN_VERSION", "= 99")
    build_toy(tmp_path / "mute.so", "ulna_plugin_entry", "another_name")
    build_toy(tmp_path / "partial.so", ".compile = compile,", "")
    build_toy(tmp_path / "rival.so", '.name = "toy"', '.name = "reference"')
    flags = [*WITH_TOY, "--plugins", tmp_path, "--plugins", tmp_path / "missing"]
    backends, skipped = listed(*flags)
    assert backends["toy"]["path"] == str(TOY_FOLDER / "toy.so")
    reasons = dict(line.removeprefix(f"{tmp_path}/").split(": ", 1) for line in skipped)
    expected = {
        "copy.so": "'toy' already",
        "cut.so": "truncated",
        "text.so": "does not load",
        "folder.so": "not a regular file",
        "future.so": "needs version 99",
        "mute.so": "no ulna_plugin_entry",
        "partial.so": "required functions",
        "rival.so": "'reference' already",
        "missing": "No such file",
    }
    assert reasons.keys() == expected.keys()
    assert all(expected[name] in reason for name, reason in reasons.items())
    assert output_of("backends", *flags).count("\nskipped ") == len(expected)
    assert "version 99" in refusal("inspect", SHAPES, *flags, "--backends", "npu")


@pytest.mark.parametrize("memory", EDGES)
def test_a_model_is_split_over_each_kind_of_edge(network, memory):
    flags = [*WITH_TOY, "--option", f"toy.memory={memory}"]
    x = np.linspace(-2, 2, 10, dtype=np.float32).reshape(2, 5)
    (y,) = run_model(network, [x], *flags, backends="toy,cpu")
    np.testing.assert_allclose(y, np.tanh(x + x) * x, rtol=1e-5)

    flags += ["--backends", "toy,cpu"]
    report = inspect_model(network, *flags)
    assert [node["backend"] for node in report["nodes"]] == ["toy", "cpu", "toy"]
    assert report["nodes"][1]["declined"] == "toy: it only adds, multiplies and clamps"
    edges = {(edge["from"], edge["to"]): edge["strategy"] for edge in report["edges"]}
    assert edges["toy", "cpu"] == edges["cpu", "toy"] == EDGES[memory]
    text = output_of("inspect", network, *flags)
    assert re.search(rf"^{EDGES[memory]} +toy +cpu +float32\[2,5\] +t0_1$", text, re.MULTILINE)
    assert re.search(r"declined by toy: it only adds.* \(step \d\)", text)
    assert "agree" in output_of("verify", network, *flags)


def test_the_memory_plan_is_shown(network, tmp_path):
    flags = [*WITH_TOY, "--backends", "toy,cpu"]
    plan = inspect_model(network, *flags)["plan"]
    assert {place["memory"] for place in plan} == {"host", "toy"}
    assert {place["bytes"] for place in plan} == {40}
    assert re.search(r"^toy +0 +40 +1-2 +t0_1$", output_of("inspect", network, *flags), re.M)
    output_of("bench", network, *flags, "--seconds", 0.01, "--report", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count("<svg") == 2
    assert page.count("<rect") == sum("shares" not in place for place in plan)
    assert "only adds" in page


def test_weights_on_a_device_are_counted(tmp_path):
    model = Model()
    x = model.input(np.zeros(100, np.float32))
    model.output(model.op("MUL", [x, model.constant(np.arange(100, dtype=np.float32))]))
    report = inspect_model(save(model, tmp_path), *WITH_TOY, "--backends", "toy")
    assert report["memory"]["weight_bytes"] == 400


def test_nodes_can_be_pinned(network):
    report = inspect_model(network, *WITH_TOY, "--pin", "t0_3=toy", "--pin", "t0_2=reference")
    assert [node["backend"] for node in report["nodes"]] == ["cpu", "reference", "toy"]
    assert "only adds" in refusal("inspect", network, *WITH_TOY, "--pin", "t0_2=toy")
    assert "no node of that name" in refusal("inspect", network, "--pin", "a=b=cpu")
    assert "NODE=BACKEND" in refusal("inspect", network, "--pin", "t0_2", status=2)


@pytest.mark.parametrize("setting", ["cpu.colour=1", "toy.colour=1", "colour=1", "npu.colour=1"])
def test_an_unknown_option_is_an_error(setting):
    assert "unknown option" in refusal("inspect", SHAPES, *WITH_TOY, "--option", setting)


@pytest.mark.parametrize("backend", BACKENDS)
def test_built_in_back_ends_pass_the_suite(backend):
    assert output_of("backends", "--test", backend).endswith(" passed, 0 declined, 0 failed\n")


@pytest.mark.parametrize("memory", EDGES)
def test_the_example_passes_the_suite(memory):
    text = output_of("backends", *WITH_TOY, "--test", "toy", "--option", f"toy.memory={memory}")
    assert re.search(r"^arithmetic/int8 +ok, for \d+ of \d+ nodes", text, re.MULTILINE)
    assert re.search(r"^pools/float32 +declined \(toy: it only adds", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("old", "new", "case", "words"),
    [
        ("y *= host", "y *= 1.001 * host", "arithmetic/float32", "kernel 'toy_multiply'"),
        ("walk.offsets[0]", "walk.offsets[0] & ~8", "arithmetic/int8", "is off by"),
        ("i = 0; i < count; i++", "i = 0; i < count - 1; i++", "broadcasts/uint8", "is off by"),
        ("    drain(stream);", "", "activations/float32", "is off by"),
        (".run = toy_launch,", "", "chain/float32", "compiling failed"),
        ("i < config->option_count", "0", "unknown_option", "must refuse"),
    ],
)
def test_the_suite_finds_faults(tmp_path, old, new, case, words):
    build_toy(tmp_path / "toy.so", old, new)
    done = ulna("backends", "--plugins", tmp_path, "--test", "toy", "--match", case)
    assert done.returncode == 1
    assert words in done.stdout
    assert done.stdout.endswith("0 passed, 0 declined, 1 failed\n")


def test_the_suite_needs_a_back_end_and_a_case():
    assert "no back end named 'npu'" in refusal("backends", "--test", "npu")
    assert "no case matches" in ulna("backends", "--test", "cpu", "--match", "nothing").stderr
    assert "go with --test" in refusal("backends", "--match", "x", status=2)
