"""The race, on a tiny model. No figure is judged."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np

from cli.models import SHAPES, written
from support import BUILD, ROOT


def race(folder, program):
    quick = ["--against", "litert", "--threads", "1", "--rounds", "1", "--seconds", "0.01"]
    command = [sys.executable, ROOT / "bench/race.py", SHAPES, "--ulna", program, *quick]
    status = subprocess.run([*command, "--report", folder], check=False).returncode
    (result,) = json.loads((folder / "results.json").read_text())["results"]
    return status, result


def test_a_race_is_reported(tmp_path):
    status, result = race(tmp_path, BUILD / "ulna")
    times = {engine: figures["median_ms"] for engine, figures in result["engines"].items()}
    lead = f"{times['litert'] / times['ulna']:.2f}"
    assert status == 0
    assert f" | {lead} |" in (tmp_path / "results.md").read_text()
    assert lead in [text.text for text in ElementTree.parse(tmp_path / "leads.svg").iter()]


def test_a_wrong_answer_is_not_timed(tmp_path):
    ones = written(tmp_path, "ones.npy", np.ones((1, 8), np.float32))
    script = f"""#!/bin/sh
        "{BUILD}/ulna" "$@"
        for last; do :; done
        [ "$1" != run ] || cp "{ones}" "$last/output_0.npy"
        """
    liar = written(tmp_path, "liar", script)
    liar.chmod(0o755)
    status, result = race(tmp_path, liar)
    assert (status, result["engines"]) == (1, {})
    assert "output 0 is off" in result["problem"]
