"""The example programs."""

import subprocess

import ulna
from cli.models import SHAPES, STAR, STAR_PIXELS
from cli.test_detectors import yolo
from gguf_format.models import make
from support import BUILD


def example(name, *args, given=b""):
    command = [BUILD / "examples" / name, *args]
    return subprocess.run(command, input=given, capture_output=True, check=False)


def test_classify():
    assert example("classify", SHAPES, given=STAR_PIXELS).stdout.startswith(b"class 5,")
    assert b"does not fill" in example("classify", SHAPES, given=STAR_PIXELS[1:]).stderr
    assert b"PNG picture" in example("classify", STAR).stderr


def test_build_network():
    assert example("build_network").stdout.decode().splitlines() == [
        "3 x 4: horizontal 0.91, vertical 0.09",
        "2 x 3: horizontal 0.34, vertical 0.66",
    ]


def test_generate(tmp_path):
    model = make().write(tmp_path / "model.gguf")
    expected = list(ulna.load(model).generator().generate([3, 1, 4], max_tokens=32))
    assert len(expected) > 1
    assert list(map(int, example("generate", model, "3", "1", "4").stdout.split())) == expected
    assert b"vocabulary" in example("generate", model, "999").stderr
    assert example("generate", SHAPES, "1").returncode == 1


def test_frames():
    blank = bytes(len(STAR_PIXELS))
    other = example("classify", SHAPES, given=blank).stdout.decode().partition(",")[0]
    assert other != "class 5"
    done = example("frames", SHAPES, given=(STAR_PIXELS + blank) * 4 + b"a partial frame")
    expected = [f"frame {number}: {other if number % 2 else 'class 5'}" for number in range(8)]
    assert (done.returncode, done.stdout.decode().splitlines()) == (0, expected)


def test_detect(tmp_path):
    done = example("detect", yolo(tmp_path), "256", "128", given=bytes(256 * 192) * 2)
    lines = done.stdout.decode().splitlines()
    assert (done.returncode, len(lines)) == (0, 6)
    assert lines[4] == "frame 1: 0.70 at 96,48 to 160,80: class 1 dog"
    assert b"neither" in example("detect", SHAPES, "8", "8").stderr
