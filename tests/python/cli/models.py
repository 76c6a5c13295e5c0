"""Small models for testing the program, and a way to see what it makes of a file."""

import subprocess

import numpy as np
from PIL import Image

from support import ROOT
from support.cli import output_of, ulna
from tflite_format.writer import Model

DEMO = ROOT / "examples/demo"
SHAPES, STAR, LABELS = DEMO / "shapes.tflite", DEMO / "star.png", DEMO / "labels.txt"
TOY_SOURCE = ROOT / "examples/plugin"
STAR_PIXELS = Image.open(STAR).convert("RGB").resize((32, 32)).tobytes()


def save(model, folder):
    path = folder / "model.tflite"
    path.write_bytes(model.to_bytes())
    return path


def identity(folder, shape, dtype=np.float32, quant=None, inputs=1):
    """Its outputs are its inputs, which are named t0_0, t0_1... A size of -1 is dynamic."""
    model = Model()
    example = np.zeros([abs(size) for size in shape], dtype)
    dynamic_axes = [axis for axis, size in enumerate(shape) if size < 0]
    model.output(*[model.input(example, quant, dynamic_axes) for _ in range(inputs)])
    return save(model, folder)


def written(folder, name, contents):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(contents, np.ndarray):
        np.save(path, contents)
    else:
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def result(model, file, *flags):
    """The first output of a run on `file`."""
    folder = file.parent / "result"
    output_of("run", model, "-i", file, "-o", folder, *flags)
    return np.load(folder / "output_0.npy")


def refusal(*args, status=1):
    """The one line with which the program refuses."""
    done = ulna(*args)
    assert (done.returncode, done.stdout) == (status, "")
    (line,) = done.stderr.splitlines()
    assert line.startswith("ulna: ")
    return line


def build_toy(path, old, new):
    """The example plug-in, with one piece of its source replaced."""
    sources = {name: (TOY_SOURCE / name).read_text() for name in ("toy.c", "device.c")}
    assert sum(text.count(old) for text in sources.values()) == 1
    for name, text in sources.items():
        (path.parent / name).write_text(text.replace(old, new))
    flags = ["-shared", "-fPIC", f"-I{ROOT / 'include'}", f"-I{TOY_SOURCE}", "-o", path]
    subprocess.run(["cc", *sources, *flags], cwd=path.parent, check=True)
