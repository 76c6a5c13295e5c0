"""Every operator has a kernel in the cpu back end and a case in bench/operators.py, or a reason."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest

import ulna
from package import PACKAGE_PATH
from support import ROOT

NO_KERNEL = {
    "batch_norm": "the passes turn it into elementwise nodes",
    "custom": "its kernel is the user's",
    "assert": "it reads one truth",
}


@pytest.fixture
def cases(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module("operator_cases")


def steps_that_no_case_shows():
    graph = ulna.Graph()
    x, ones = graph.input([None, 4]), np.ones(4, np.float32)
    integers, one = graph.input([4], np.int32), np.int32(1)
    image = graph.input([1, 2, 2, 4])
    variable = graph.variable(ones)
    graph.multi_node("call_once", outputs=0, graph=graph.subgraph().index)
    graph.multi_node("assign_variable", graph.input([4]), outputs=0, variable=variable)
    graph.multi_node("assert", graph.input([], bool), np.zeros(1, np.uint8), outputs=0)
    for y in [
        graph.node("batch_norm", x, ones, ones, ones, ones),
        graph.node("channel_shuffle", x, groups=2),
        # The first cases of these two are on planes, and become transposes.
        graph.node("space_to_depth", image, block_size=2),
        graph.node("depth_to_space", image, block_size=2),
        graph.node("rescale", integers, one, one, output=graph.declare(np.int8)),
        graph.node("read_variable", variable=variable),
        graph.node("shape", x),
        graph.node("seed"),
        graph.node("cached_attention", image, image, image, np.int64(0)),
    ]:
        graph.output(y)
    graph.accept_pixels(ulna.Pixels("rgba", fit="stretch"), 2)
    leaf, none = np.int32([-1]), np.zeros(0)
    tree = leaf, np.zeros((0, 4), np.int32), none, np.int32([0, 1]), np.int32([0]), np.ones(1)
    graph.output(graph.node("forest", x, *tree, target_count=1))
    return graph.compile(backends="cpu", passes=False).steps()


def test_an_operator_has_a_cpu_kernel_or_a_reason(cases):
    steps = steps_that_no_case_shows()
    first_cases = {case.subject: case for case in reversed(cases.CASES)}
    for case in first_cases.values():
        own = ulna.load(case.make().data, backends="cpu", threads=1).steps()
        assert not any(step.kernel.startswith("reference:") for step in own), case.name
        steps += own
    served = {
        operator
        for step in steps
        if not step.kernel.startswith("reference:")
        for operator in step.operators
    }
    operators = {subject.split()[0] for subject in cases.subjects()}
    assert operators - served == set(NO_KERNEL)


def test_an_operator_has_a_case_or_a_reason(cases, monkeypatch):
    assert cases.gaps() == []
    monkeypatch.delitem(cases.table.NO_CASE, "seed")
    monkeypatch.setitem(cases.table.NO_CASE, "tile", "none")
    assert [gap.split()[0] for gap in cases.gaps()] == ["seed", "tile"]


def test_the_benchmark_races_and_checks_answers():
    command = [sys.executable, ROOT / "bench/operators.py", "^unary tanh (float32|qint8)$"]
    paths = {"PYTHONPATH": f"{PACKAGE_PATH}:{ROOT / 'tests/python'}"}
    report = subprocess.run(
        [*command, "--floor", "1e-9"], env=os.environ | paths, capture_output=True, text=True
    )
    assert report.returncode == 0, report.stdout + report.stderr
    assert "2 cases" in report.stdout
