"""Labels, folders of inputs, and accuracy."""

import json
import os
import pty
import subprocess
import zipfile

import numpy as np
import pytest

from cli.models import LABELS, SHAPES, STAR, identity, refusal, save, written
from support import BUILD
from support.cli import output_of, ulna
from tflite_format.writer import Model, Options, Spec

RANKING = "0.7000  1  crème brûlée\n0.2000  2  owl, barn owl\n0.1000  0  cat\n"
NAMES = "cat\ncrème brûlée\nowl, barn owl\n"


@pytest.fixture
def three_classes(tmp_path):
    return "run", identity(tmp_path, [1, 3]), "-i", written(tmp_path, "x.txt", "0.1 0.7 0.2")


def test_the_demo_sees_a_star():
    lines = output_of("run", SHAPES, "-i", STAR, "--labels", LABELS).splitlines()
    score, _, name = lines[0].split()
    assert (len(lines), name) == (5, "star")
    assert float(score) > 0.9


@pytest.mark.parametrize(
    "text",
    [
        NAMES,
        NAMES.strip(),
        "\ufeff" + NAMES.replace("\n", "\r\n") + "\r\n\r\n",
        NAMES.replace("\n", "\r"),
        "\n" + NAMES.replace("\n", " \t\n\n"),
        "background\n" + NAMES,
    ],
)
def test_labels_as_people_save_them(tmp_path, three_classes, text):
    assert output_of(*three_classes, "--labels", written(tmp_path, "l.txt", text)) == RANKING


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (
            "cat\nowl\n",
            "2 labels, one a line, but no output has that many classes: 't0_0' is [1,3]",
        ),
        ("title\n" + NAMES, "4 labels"),
        ("cat\n\nowl\n", "line 2"),
        (" \n", "no labels"),
        (NAMES.encode("utf-16"), "UTF-16"),
    ],
)
def test_labels_that_do_not_fit(tmp_path, three_classes, contents, cause):
    assert cause in refusal(*three_classes, "--labels", written(tmp_path, "l.txt", contents))


def test_imagenet_labels_without_the_background(tmp_path):
    labels = written(tmp_path, "l.txt", "".join(f"class {n}\n" for n in range(1000)))
    scores = written(tmp_path, "x.npy", np.eye(1, 1001, 286, np.float32))
    lines = output_of("run", identity(tmp_path, [1, 1001]), "-i", scores, "--labels", labels)
    assert lines.splitlines()[:2] == ["1.0000  286  class 285", "0.0000    0  background"]


def test_dropping_the_first_label_is_told(tmp_path):
    labels = written(tmp_path, "l.txt", "".join(f"class {n}\n" for n in range(1001)))
    scores = written(tmp_path, "x.npy", np.eye(1, 1000, 285, np.float32))
    done = ulna("run", identity(tmp_path, [1, 1000]), "-i", scores, "--labels", labels)
    assert done.stdout.startswith("1.0000  285  class 286")
    assert "the model lacks the first, 'class 0'" in done.stderr


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_labels_from_the_metadata(tmp_path, three_classes, method):
    with zipfile.ZipFile(three_classes[1], "a", method) as archive:
        archive.writestr("vocab.txt", "a\nb\nc\n")
        archive.writestr("Labels.txt", NAMES)
    assert output_of(*three_classes) == RANKING
    assert "0.7000  1  y" in output_of(
        *three_classes, "--labels", written(tmp_path, "l", "x\ny\nz")
    )


def test_top_without_labels_and_for_each_row(tmp_path):
    scores = written(tmp_path, "x.txt", "1 nan 3\n6 5 6")
    command = "run", identity(tmp_path, [2, 3]), "-i", scores, "--top", 1
    assert output_of(*command) == "3.0000  2\n\n6.0000  0\n"
    assert json.loads(output_of(*command, "--json"))["classes"] == [
        [{"index": 2, "label": None, "score": 3}],
        [{"index": 0, "label": None, "score": 6}],
    ]


def test_a_folder_goes_on_after_a_bad_file(tmp_path):
    files = {"b.txt": "3 4", 'a "1".txt': "1 2", "bad.txt": "1", "deep/c.txt": "5 6", ".x": "?"}
    for name, text in files.items():
        written(tmp_path / "in", name, text)
    (tmp_path / "in/deep/loop").symlink_to(tmp_path / "in")
    done = ulna("run", identity(tmp_path, [2]), "-i", tmp_path / "in")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["file"] for line in lines] == ['a "1".txt', "b.txt", "bad.txt", "deep/c.txt"]
    assert "1 number," in lines.pop(2)["error"]
    assert [line["outputs"][0]["values"] for line in lines] == [[1, 2], [3, 4], [5, 6]]
    assert done.returncode == 1
    assert done.stderr.endswith("1 of 4 files failed\n")


def test_each_file_of_a_folder_starts_afresh_and_is_saved(tmp_path):
    model = Model()
    x = model.input(np.zeros((1, 1), np.float32))
    one, zero = model.constant(np.float32([[1]])), model.constant(np.float32([0]))
    state = model.variable(Spec(np.float32, shape=(1, 1)))
    model.output(model.op("RNN", [x, one, one, zero, state], options=Options("RNN")))
    for name in "ab":
        written(tmp_path / "in", f"{name}.txt", "2")
    output_of("run", save(model, tmp_path), "-i", tmp_path / "in", "-o", tmp_path / "out")
    assert [np.load(tmp_path / f"out/{name}.txt/output_0.npy").item() for name in "ab"] == [2, 2]


def test_a_terminal_gets_a_progress_bar(tmp_path):
    for name in "ab":
        written(tmp_path, f"{name}.png", STAR.read_bytes())
    screen, terminal = pty.openpty()
    command = [BUILD / "ulna", "run", SHAPES, "-i", tmp_path, "--labels", LABELS]
    lines = subprocess.check_output(command, stderr=terminal).splitlines()
    shown = os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
    assert b"1 of 2" in shown
    assert [json.loads(line)["classes"][0][0]["label"] for line in lines] == ["star", "star"]


def labelled_folder(folder, places):
    """For each class's folder, its index and the place at which each of its files ranks it."""
    for name, (index, ranks) in places.items():
        for n, rank in enumerate(ranks):
            scores = np.insert(np.arange(6, 0, -1.0), index, 6.5 - rank)
            written(folder / "data" / name, f"{n}.npy", scores[None])
    labels = "n01 tench, Tinca tinca\nn02 sea lion\ncrane\ncrane\n7\nsix\nlast"
    return (
        "eval",
        identity(folder, [1, 7]),
        folder / "data",
        "--labels",
        written(folder, "l", labels),
    )


def test_eval_counts_top_1_and_top_5(tmp_path):
    places = {"n01": (0, [0, 1]), "Sea_Lion": (1, [4, 5]), "3": (3, [0]), "7": (4, [0, 0, 6])}
    command = labelled_folder(tmp_path, places)
    written(tmp_path, "data/README", "no class")
    found = json.loads(output_of(*command, "--json"))
    assert (found["files"], found["top1"], found["top5"]) == (8, 4 / 8, 6 / 8)
    assert {c["folder"]: c["index"] for c in found["classes"]} == {
        name: index for name, (index, _) in places.items()
    }
    written(tmp_path, "data/3/broken.npy", "?")
    done = ulna(*command)
    assert done.stdout.splitlines()[-1].split() == ["all", "8", "50.00%", "75.00%"]
    assert done.returncode == 1
    assert "broken.npy" in done.stderr


def test_eval_counts_nan_as_a_miss(tmp_path):
    written(tmp_path, "data/0/x.txt", "nan nan nan")
    found = json.loads(output_of("eval", identity(tmp_path, [1, 3]), tmp_path / "data", "--json"))
    assert (found["files"], found["top1"], found["top5"]) == (1, 0, 0)


@pytest.mark.parametrize(("name", "cause"), [("crane", "class 2 or 3"), ("dodo", "'dodo' is not")])
def test_eval_does_not_guess_a_class(tmp_path, name, cause):
    assert cause in refusal(*labelled_folder(tmp_path, {name: (0, [0])}))
