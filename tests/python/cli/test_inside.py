"""inspect, bench and backends, and names in all that the program writes."""

import functools
import json
import os
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from cli.models import SHAPES, identity, refusal, save, written
from onnx_format.models import ints, parse
from support import BUILD
from support.cli import inspect_model, output_of, ulna
from tflite_format.writer import Model, Options

QUICK = "--seconds", 0.001
AWKWARD = '<script>"a\\b"&amp;</script>/../é'


@pytest.fixture
def awkward(tmp_path):
    """Its tensors have names that mean something in JSON, DOT, HTML, paths and terminals."""
    model = Model()
    tensors = [model.input(np.zeros((1, 4), np.float32))]
    for _ in range(2):
        tensors.append(model.op("SOFTMAX", tensors[-1:], options=Options("Softmax", beta=1.0)))
    model.output(tensors[-1])
    for n, tensor in enumerate(tensors):
        tensor.table.name = f"{AWKWARD}{n}".encode() + b"\x1b\n\xff"
    return save(model, tmp_path)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def drawn_texts(*args):
    svg = subprocess.check_output(["dot", "-Tsvg"], input=output_of(*args).encode())
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_backends():
    found = json.loads(output_of("backends", "--json"))["backends"]
    assert {"cpu", "reference"} <= {backend["name"] for backend in found if backend["available"]}
    assert "portable" in output_of("backends", env={"ULNA_ISA": "portable"})


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_inspect_says_where_each_node_went(backend):
    found = inspect_model(SHAPES, "--backends", backend)
    assert found["format"] == "tflite"
    assert (found["inputs"][0]["type"], found["inputs"][0]["shape"]) == ("uint8", [1, 32, 32, 3])
    convolutions = [node for node in found["nodes"] if node["op"] == "conv"]
    assert [node["backend"] for node in convolutions] == [backend] * 4
    text = output_of("inspect", SHAPES, "--backends", backend)
    assert all(node["kernel"] in text for node in convolutions)


def test_the_graph_is_drawn_before_and_after_the_passes(tmp_path):
    model = Model()
    x = model.input(np.zeros((2, 3), np.float32))
    for _ in range(2):
        x = model.op("TRANSPOSE", [x, model.ints([1, 0])])
    model.output(model.op("ABS", [x]))
    command = "inspect", save(model, tmp_path), "--dot"
    assert drawn_texts(*command, "--no-passes").count("transpose") == 2
    assert drawn_texts(*command).count("transpose") == 0


def test_bench_reports_time_and_memory():
    found = json.loads(output_of("bench", SHAPES, "--json", "--threads", 2, *QUICK))
    assert 0 < found["min_ms"] <= found["median_ms"] <= found["p99_ms"]
    assert 0 < found["load_ms"] < found["start_ms"]
    assert 0 < found["live_bytes"] <= found["arena_bytes"] < found["peak_rss_bytes"]
    assert (found["runs"] >= 5, found["threads"], "scratch_bytes" in found) == (True, 2, True)


def test_the_profile_adds_up():
    found = json.loads(output_of("bench", SHAPES, "--json", "--profile", *QUICK))
    for rows in (found["layers"], found["kernels"]):
        assert sum(row["share"] for row in rows) == pytest.approx(1)
        assert sum(row["median_ms"] for row in rows) == pytest.approx(found["profiled_ms"])
        assert [row["kernel"] for row in rows].count("runtime:between_steps") == 1
        assert "runtime:reshape" not in [row["kernel"] for row in rows]
    first = next(layer for layer in found["layers"] if "conv" in layer["ops"].split("+"))
    assert first["operations"] == 2 * (16 * 16 * 16) * (3 * 3 * 3)

    slowest = json.loads(output_of("bench", SHAPES, "--json", "--top", 2, *QUICK))["layers"]
    assert len(slowest) == 2
    assert slowest[0]["median_ms"] >= slowest[1]["median_ms"]
    assert "GFLOP/s" in output_of("bench", SHAPES, "--profile", *QUICK)


def test_the_profile_counts_reshaping_within_a_run(tmp_path):
    """The loop's tensor doubles in length in each of its three rounds."""
    text = """g (float[N] x) => (float[M] y) {
        y = Loop<body = b (int64 i, bool go, float[K] a) => (bool on, float[L] twice) {
            on = Identity(go)  twice = Concat<axis = 0>(a, a)
        }>(rounds, , x)
    }"""
    model = written(tmp_path, "m.onnx", parse(text, rounds=ints(3)[0]).SerializeToString())
    found = json.loads(output_of("bench", model, "--json", "--profile", "--shape", 5, *QUICK))
    (reshape,) = [row for row in found["layers"] if row["kernel"] == "runtime:reshape"]
    assert (reshape["calls"] >= 3, reshape["step"]) == (True, None)
    assert all(row["median_ms"] > 0 for row in found["layers"])
    assert "[20] -> [40]" in [row["shapes"] for row in found["layers"]]


def test_the_profile_has_the_shapes_of_a_step_that_also_transposes(tmp_path):
    text = """g (float[N,3,16,12] x) => (float[N,8,14,10] y) {
        q = QuantizeLinear(x, s, z)  a = DequantizeLinear(q, s, z)  v = DequantizeLinear(w, s, z)
        b = Conv(a, v)  r = QuantizeLinear(b, s, z)  y = DequantizeLinear(r, s, z)
    }"""
    model = parse(text, s=np.float32(0.1), z=np.int8(0), w=np.ones((8, 3, 3, 3), np.int8))
    path = written(tmp_path, "m.onnx", model.SerializeToString())
    layers = json.loads(output_of("bench", path, "--json", "--profile", *QUICK))["layers"]
    (conv,) = [row for row in layers if "conv" in row["ops"].split("+")]
    assert conv["shapes"] == "[1,3,16,12] -> [1,14,10,8]"


def test_a_trace_has_every_step_in_order(tmp_path):
    output_of("bench", SHAPES, "--trace", tmp_path / "trace.json", *QUICK)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {event["args"]["step"] for event in events} >= {
        node["step"] for node in inspect_model(SHAPES)["nodes"] if node["op"] == "conv"
    }
    assert {event["ph"] for event in events} == {"X"}
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)


def test_the_report_needs_no_other_file(tmp_path):
    output_of("bench", SHAPES, "--report", tmp_path / "report.html", *QUICK)
    page = Page(tmp_path / "report.html")
    assert not any({"src", "href"} & attrs.keys() for _, attrs in page.tags)
    for words in ("shapes.tflite", "Layers by time", "[1,32,32,3]", "Fallbacks"):
        assert words in page.text


def test_names_stay_text(tmp_path, awkward):
    assert inspect_model(awkward)["inputs"][0]["name"] == f"{AWKWARD}0\x1b\n\\xff"
    assert f"{AWKWARD}0\\x1b\\x0a\\xff" in output_of("inspect", awkward)
    assert any(text.startswith(AWKWARD) for text in drawn_texts("inspect", awkward, "--dot"))

    output_of("bench", awkward, "--report", tmp_path / "report.html", *QUICK)
    page = Page(tmp_path / "report.html")
    assert AWKWARD in page.text
    assert "script" not in dict(page.tags)


def test_dump_saves_each_tensor_inside_its_folder(tmp_path, awkward):
    output_of("run", awkward, "-i", written(tmp_path, "x.txt", "0 1 2 3"), "--dump", tmp_path / "d")
    files, x = sorted((tmp_path / "d").iterdir()), np.arange(4.0)
    assert len(files) == 2
    for file in files:
        x = np.exp(x) / np.exp(x).sum()
        np.testing.assert_allclose(np.load(file), x[None], rtol=1e-5)


@pytest.mark.parametrize("flag", ["--trace", "--report"])
def test_a_file_that_cannot_be_written(flag):
    assert "No space left" in refusal("bench", SHAPES, flag, "/dev/full", *QUICK)


def test_bench_says_which_shapes_it_assumed(tmp_path):
    model = identity(tmp_path, [-1, 3], inputs=2)
    done = ulna("bench", model, "--json", "--shape", "t0_0=2,3", *QUICK)
    assert "assuming the shape [1,3] for the input 't0_1' of [?,3]; --shape" in done.stderr
    inputs = [(x["shape"], x["is_shape_assumed"]) for x in json.loads(done.stdout)["inputs"]]
    assert inputs == [([2, 3], False), ([1, 3], True)]
    assert "assuming" not in ulna("bench", SHAPES, *QUICK).stderr


@pytest.mark.parametrize("command", ["bench", "verify"])
def test_an_assumed_shape_that_does_not_fit(tmp_path, command):
    model = parse("g (float[N] x) => (float[2,2] y) { y = Reshape(x, s) }", s=ints(2, 2))
    line = refusal(command, written(tmp_path, "m.onnx", model.SerializeToString()))
    assert "assuming the shape [1] for the input 'x' of [?], and --shape" in line


def test_bench_notices_a_rival_for_its_core():
    pin = functools.partial(os.sched_setaffinity, 0, {min(os.sched_getaffinity(0))})
    command = [BUILD / "ulna", "bench", SHAPES, "--json", "--threads", "1", "--seconds", "0.3"]
    with subprocess.Popen(["sh", "-c", "while :; do :; done"], preexec_fn=pin) as rival:
        try:
            done = subprocess.run(command, preexec_fn=pin, capture_output=True, check=True)
        finally:
            rival.kill()
    found = json.loads(done.stdout)
    assert found["cpu_ms"] < found["mean_ms"]
    assert found["is_busy"]
    assert b"the machine is busy" in done.stderr
