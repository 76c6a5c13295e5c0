"""Runs the ulna program, or the command in ULNA_TEST_PROGRAM, such as an emulator with its own."""

import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from support.build import BUILD, ROOT, UlnaError

__all__ = ["UlnaError", "input_flags", "inspect_model", "output_of", "run_model", "ulna"]

Environment = Mapping[str, str] | None

_PROGRAM = shlex.split(os.environ.get("ULNA_TEST_PROGRAM", "")) or [str(BUILD / "ulna")]

# In a sanitized build, a finding must not pass for the program's own exit status 1.
_SANITIZER_OPTIONS = {
    # The leak checker can misjudge the thread-local storage of a loaded driver, and crash.
    "ASAN_OPTIONS": "exitcode=99:allocator_may_return_null=1:intercept_tls_get_addr=0",
    "LD_PRELOAD": "",  # it is for Python, and would reach the linker that PoCL starts
    "LSAN_OPTIONS": f"suppressions={ROOT}/tests/c/opencl/leaks.txt:print_suppressions=0",
    "UBSAN_OPTIONS": "exitcode=99",
}


def ulna(*args: object, env: Environment = None) -> subprocess.CompletedProcess[str]:
    """Runs the program, with `env` added to the environment. A crash is never a fair answer."""
    done = subprocess.run(
        [*_PROGRAM, *map(str, args)],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **_SANITIZER_OPTIONS, **(env or {})},
        timeout=600,
        check=False,
    )
    assert done.returncode in (0, 1, 2), f"ulna crashed with {done.returncode}: {done.stderr}"
    return done


def output_of(*args: object, env: Environment = None) -> str:
    """What the program prints, if it succeeds."""
    done = ulna(*args, env=env)
    if done.returncode:
        raise UlnaError(done.returncode, done.stderr)
    return done.stdout


def input_flags(inputs: Sequence[np.ndarray], folder: Path) -> list[str]:
    """Saves the inputs, and gives the flags that name them."""
    flags = []
    for index, value in enumerate(inputs):
        path = folder / f"input_{index}.npy"
        np.save(path, value)
        flags += ["-i", str(path)]
    return flags


def _as_file(model: bytes | Path, folder: Path) -> Path:
    if isinstance(model, Path):
        return model
    path = folder / "model"
    path.write_bytes(model)
    return path


def run_model(
    model: bytes | Path,
    inputs: Sequence[np.ndarray],
    *flags: str,
    backends: str = "cpu",
    env: Environment = None,
) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [_as_file(model, folder), *input_flags(inputs, folder), "-o", folder]
        output_of("run", *files, "--backends", backends, *flags, env=env)
        count = len(list(folder.glob("output_*.npy")))
        return [np.load(folder / f"output_{index}.npy") for index in range(count)]


def inspect_model(model: bytes | Path, *flags: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        return json.loads(output_of("inspect", _as_file(model, Path(name)), "--json", *flags))
