"""Real packages, unchanged, on their own engine and on Ulna.

ULNA_BARE_PYTHON may name a Python that has the packages but neither engine, for Ulna's side.
ULNA_LITERT_PYTHON names the one that has LiteRT's converter, which needs an older PyTorch.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from package import PACKAGE_PATH

HERE = Path(__file__).parent
FOLDER = PACKAGE_PATH.parent / "package_models"


def run(*command):
    environment = os.environ | {"PYTHONPATH": str(PACKAGE_PATH), "YOLO_CONFIG_DIR": str(FOLDER)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def model_path(name):
    if not (FOLDER / name).exists():
        is_onnx = name.endswith(".onnx")
        python = sys.executable if is_onnx else os.environ.get("ULNA_LITERT_PYTHON", sys.executable)
        run(python, HERE / "networks.py", FOLDER, "onnx" if is_onnx else "litert")
    return FOLDER / name


def leaves(tree):
    if isinstance(tree, list | dict):
        return [
            leaf
            for item in (tree.values() if isinstance(tree, dict) else tree)
            for leaf in leaves(item)
        ]
    return [tree]


@pytest.mark.parametrize(
    "program",
    [
        "piper",
        "silero",
        "openwakeword",
        "rapidocr",
        "magika",
        "optimum",
        "insightface face.onnx",
        "ultralytics static.onnx",
        "ultralytics dynamic.onnx",
        "ultralytics static.tflite",
    ],
)
def test_a_package_gives_its_usual_result(program):
    FOLDER.mkdir(exist_ok=True)
    name, *models = program.split()
    arguments = [HERE / "programs.py", name, FOLDER, *map(model_path, models)]
    theirs, ours = (
        leaves(json.loads(run(*python, *arguments).splitlines()[-1]))
        for python in (
            [sys.executable],
            [os.environ.get("ULNA_BARE_PYTHON", sys.executable), "-m", "ulna.run"],
        )
    )
    assert theirs
    assert ours == [
        leaf if isinstance(leaf, str | None) else pytest.approx(leaf, rel=1e-3, abs=1e-3)
        for leaf in theirs
    ]
