"""Boxes and masks in a picture's own coordinates, metadata, and the names that inspect prints."""

import json

import numpy as np
import onnx
import pytest
from PIL import Image

from cli.models import SHAPES, STAR, refusal, save, written
from onnx_format.models import floats, parse
from support.cli import inspect_model, output_of
from tflite_format.test_detection import OPTIONS
from tflite_format.writer import Model, Spec

SIDE, CELLS = 64, 8 * 8 + 4 * 4 + 2 * 2
# In the input's pixels: centre, size, and a score for each of two classes.
OBJECTS = [
    [32, 32, 16, 8, 0.9, 0.1],
    [33, 32, 16, 8, 0.8, 0.1],  # hidden by the first
    [32, 32, 16, 8, 0.1, 0.7],  # of another class
    [4, 18, 16, 8, 0.6, 0.0],  # over the picture's corner
    [50, 40, 4, 4, 0.2, 0.0],
]
# A picture of 256 by 128 lies between bars of 16 pixels.
EXPECTED = [
    ("cat", 0.9, 96, 48, 160, 80),
    ("dog", 0.7, 96, 48, 160, 80),
    ("cat", 0.6, 0, 0, 48, 24),
]


def table(layout):
    rows = np.array(OBJECTS, np.float32)
    if layout == "final":
        kept = rows[[0, 2, 3, 4]]
        centre, half, scores = kept[:, :2], kept[:, 2:4] / 2, kept[:, 4:]
        rows = np.c_[centre - half, centre + half, scores.max(1), scores.argmax(1)]
    elif layout == "v5":
        rows = np.c_[rows[:, :4], np.full(len(rows), 0.5), rows[:, 4:] * 2]
    elif layout == "shares":
        rows[:, :4] /= SIDE
    count = {"final": 300, "v5": 3 * CELLS}.get(layout, CELLS)
    rows = np.pad(rows, [(0, count - len(rows)), (0, 0)]).astype(np.float32)
    return (rows if layout in ("final", "v5") else rows.T)[None].copy()


def yolo(folder, layout="v8", sides=f"{SIDE}, {SIDE}"):
    """It always finds the same. Its second output is its input."""
    model = parse(
        f"""g (float[1, 3, {sides}] x) => (y, seen) {{
            total = ReduceSum<keepdims = 0>(x)
            nothing = Mul(total, zero)
            y = Add(found, nothing)
            seen = Identity(x)
        }}""",
        found=table(layout),
        zero=np.array(0, np.float32),
    )
    notes = {"names": "{0: 'cat', 1: 'dog'}", "task": "detect", "imgsz": f"[{SIDE}, {SIDE}]"}
    onnx.helper.set_model_props(model, notes)
    return written(folder, "yolo.onnx", model.SerializeToString())


@pytest.fixture
def picture(tmp_path):
    Image.new("RGB", (256, 128), "white").save(tmp_path / "white.png")
    return tmp_path / "white.png"


def boxes(*args):
    found = json.loads(output_of("run", *args, "--json"))["boxes"]
    corners = ("left", "top", "right", "bottom")
    return [(b["label"], round(b["score"], 3), *(round(b[c]) for c in corners)) for b in found]


@pytest.mark.parametrize("layout", ["v8", "shares", "v5", "final"])
def test_yolo_s_boxes_are_named_and_in_the_picture(tmp_path, picture, layout):
    assert boxes(yolo(tmp_path, layout), "-i", picture) == EXPECTED


@pytest.mark.parametrize("sides", [f"{SIDE}, {SIDE}", "H, W"])
def test_yolo_gets_a_letterbox(tmp_path, picture, sides):
    lines = output_of("run", yolo(tmp_path, sides=sides), "-i", picture, "-o", tmp_path)
    assert lines.splitlines()[1].split() == ["0.9000", "96", "48", "160", "80", "0", "cat"]
    column = np.load(tmp_path / "output_1.npy")[0, 0, :, 0]
    np.testing.assert_allclose(column, [114 / 255] * 16 + [1] * 32 + [114 / 255] * 16, rtol=1e-6)


def test_an_ssd_s_boxes_are_stretched(tmp_path, picture):
    model = Model()
    x = model.input(np.zeros((1, 1, 1, 4), np.float32))
    scores = model.op("RESHAPE", [x, model.constant(np.int32([1, 1, 4]))])
    encodings = model.constant(np.zeros((1, 1, 4), np.float32))
    anchors = model.constant(np.float32([[0.5, 0.25, 0.5, 0.25]]))
    operands = [encodings, scores, anchors]
    found = model.op("TFLite_Detection_PostProcess", operands, [Spec(np.float32)] * 4, OPTIONS)
    model.output(*reversed(found))
    Image.new("RGBA", (256, 128), (0, 0, 255, 9)).save(picture)
    labels = written(tmp_path, "labels.txt", "green\nblue\nalpha")
    found = boxes(save(model, tmp_path), "-i", picture, "--labels", labels)
    assert found == [("blue", 1, 32, 32, 96, 96)]


def test_flags_change_the_boxes(tmp_path, picture):
    command = yolo(tmp_path), "-i", picture
    assert boxes(*command, "--min-score", 0.75) == EXPECTED[:1]
    assert boxes(*command, "--crop", 1)[0] == ("cat", 0.9, 112, 56, 144, 72)
    assert boxes(*command, "--labels", written(tmp_path, "l", "none\na\nb"))[1][0] == "b"
    assert "has 2 classes" in refusal("run", *command, "--labels", written(tmp_path, "l", "a"))


def test_boxes_are_drawn(tmp_path, picture):
    output_of("run", yolo(tmp_path), "-i", picture, "--draw", tmp_path / "drawn.png")
    is_painted = (np.asarray(Image.open(tmp_path / "drawn.png")) < 255).any(axis=2)
    assert is_painted.shape == (128, 256)
    assert is_painted[48:80, [96, 159]].all()
    assert not is_painted[52:76, 100:156].any()
    assert not is_painted[80:].any()


@pytest.mark.parametrize("classes", [1, 3])
def test_a_mask_is_drawn(tmp_path, picture, classes):
    mask = np.zeros((1, classes, 8, 8), np.float32)
    mask[0, -1, :4, 6:] = 2
    text = "g (float[1, 1, 8, 8] x) => (y) { y = Mul(x, mask) }"
    model = written(tmp_path, "m.onnx", parse(text, mask=mask).SerializeToString())
    output_of("run", model, "-i", picture, "--draw", tmp_path / "drawn.bmp")
    is_painted = (np.asarray(Image.open(tmp_path / "drawn.bmp")) < 255).any(axis=2)
    np.testing.assert_equal(is_painted, np.kron(mask[0, -1], np.ones((16, 32))) > 0)


def test_what_cannot_be_drawn(tmp_path):
    command = "run", SHAPES, "-i"
    assert "not a mask" in refusal(*command, STAR, "--draw", tmp_path / "a.png")
    assert ".png" in refusal(*command, STAR, "--draw", tmp_path / "a.gif", status=2)
    assert "one picture" in refusal(*command, STAR.parent, "--draw", tmp_path / "a.png", status=2)


def test_inspect_shows_the_metadata(tmp_path):
    found = inspect_model(yolo(tmp_path))
    assert {"name": "task", "bytes": 6, "text": "detect"} in found["metadata"]
    assert found["classes"] == ["cat", "dog"]
    assert "classes  2: cat, dog" in output_of("inspect", yolo(tmp_path))


def test_a_name_that_inspect_prints_can_be_an_output(tmp_path):
    text = """g (float[1, 3, 6, 6] x) => (y) {
        a = Conv(x, w) b = MaxPool<kernel_shape = [2, 2]>(a) c = Flatten(b) y = Softmax(c)
    }"""
    model = parse(text, w=floats(4, 3, 3, 3))
    for node in model.graph.node:
        node.name = f"/block/{node.op_type}"
    for path in (written(tmp_path, "m.onnx", model.SerializeToString()), SHAPES):
        nodes = inspect_model(path)["nodes"]
        tensors = [t for node in nodes for t in node["inputs"] + node["outputs"] if t]
        names = sorted({item["name"] for item in nodes + tensors} - {""})
        outputs = inspect_model(path, *(f"--output={name}" for name in names))["outputs"]
        assert [output["name"] for output in outputs] == names
