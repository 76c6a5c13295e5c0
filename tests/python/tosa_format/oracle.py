"""Runs a TOSA file on the reference model, and holds Ulna's import of it against that.

python -m tosa_format.oracle MODEL...

converts each model, runs it on the inputs in MODEL.npz, and prints how far the reference model is
from the outputs there, and Ulna from the reference model.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from tosa_tools import tosa_reference_model

from support import BACKENDS
from support.library import Session
from support.saving import saved


def run_reference_model(data, inputs, like):
    """It gives bytes, which take the types and shapes of the arrays in `like`."""
    signed = [x.view(np.int8) if x.dtype == np.uint8 else x for x in map(np.asarray, inputs)]
    outputs, status = tosa_reference_model.run(data, signed, tosa_level="EIGHTK")
    assert status == tosa_reference_model.GraphStatus.TOSA_VALID
    return [
        np.frombuffer(output.tobytes(), model.dtype).reshape(model.shape)
        for output, model in zip(outputs, like, strict=True)
    ]


def as_text(data, folder):
    """The file as JSON, by TOSA's own schema."""
    tools = Path(tosa_reference_model.__file__).parents[1] / "bin"
    (folder / "model.tosa").write_bytes(data)
    command = [
        tools / "flatc",
        "--json",
        "-o",
        folder,
        tools / "tosa.fbs",
        "--",
        folder / "model.tosa",
    ]
    subprocess.run(command, check=True, env={})
    return (folder / "model.json").read_text()


def _gap(results, expected):
    pairs = zip(results, expected, strict=True)
    gaps = np.concatenate([np.abs(a.astype(np.float64) - b).ravel() for a, b in pairs])
    return f"{gaps.max():.3g} (mean {gaps.mean():.3g})"


def report(model):
    answer = np.load(f"{model}.npz")
    inputs, expected = (
        [answer[name] for name in sorted(answer) if name.startswith(prefix)]
        for prefix in ("input", "output")
    )
    data = saved(model.read_bytes(), to="tosa")
    oracle = run_reference_model(data, inputs, expected)
    gaps = [f"{name} {_gap(Session(data, name).run(inputs), oracle)}" for name in BACKENDS]
    print(f"{model.name}: reference model {_gap(oracle, expected)}; {', '.join(gaps)}", flush=True)


if __name__ == "__main__":
    for path in sys.argv[1:]:
        report(Path(path))
