"""Makes the tests of TOSA's conformance suite, and judges Ulna by the suite's own verifier."""

import contextlib
import io
import json
import os
import subprocess
from collections.abc import Iterator
from ctypes import c_size_t
from pathlib import Path

import ml_dtypes
import numpy as np
import tosa_tools.conformance
from tosa_tools.generator import tosa_verif_build_tests

from support import UlnaError
from support.library import Session, call

TOOLS = Path(tosa_tools.conformance.__file__).parents[1]
CONFIG_FILE = TOOLS / "conformance" / "cts-config_v1.0.json"
CONFIG = {
    name: entry for name, entry in json.loads(CONFIG_FILE.read_text()).items() if name[0] != "$"
}

VERSION = "1.0.2"
PROFILES = ["tosa-pro-int", "tosa-pro-fp"]
EXTENSIONS = [
    f"tosa-ext-{name}"
    for name in ["bf16", "controlflow", "doubleround", "fft", "int16", "int4", "variable"]
]


def generate(operator: str, folder: Path, *flags: object) -> None:
    library = TOOLS / "tosa_reference_model" / "libtosa_reference_generate_lib.so"
    arguments = [
        *("--filter", f"^{operator}$", "-o", folder, "--seed", 42, "--tosa-version", VERSION),
        *("--generate-lib-path", library, "--profile", *PROFILES, "--extension", *EXTENSIONS),
        *flags,
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        assert tosa_verif_build_tests.main([str(argument) for argument in arguments]) == 0


def _is_current(entry: dict) -> bool:
    first, last = entry.get("from_version", "0"), entry.get("to_version", VERSION)
    return first <= VERSION <= last


def groups_of(operator: str) -> dict[str, dict]:
    """The suite's groups of tests for an operator, as far as Ulna has their extensions."""
    known = {*PROFILES, *EXTENSIONS}
    return {
        name: group
        for name, group in CONFIG[operator]["generation"].items()
        if _is_current(CONFIG[operator])
        and _is_current(group)
        and known >= set(group.get("supports_all", []))
        and known & set(group.get("supports_any", known))
    }


def types_of(group: dict) -> list[str]:
    types, flag = [], ""
    for word in (word for batch in group["generator_args"] for word in batch):
        flag = word if word.startswith("--") else flag
        if flag == "--target-dtype" and word not in (flag, *types):
            types.append(word)
    return types


def generate_group(operator: str, group: dict, folder: Path) -> None:
    """As tosa_verif_conformance_generator does, but without a process for each batch."""
    flags = ["--test-selection-config", CONFIG_FILE]
    flags += ["--test-selection-criteria", group.get("selector", "default")]
    if "random_const_inputs" in CONFIG[operator].get("support_for", []):
        flags.append("--random-const-inputs")
    for batch in group["generator_args"]:
        generate(operator, folder, *flags, "--test-type", "positive", *batch)
    if not group.get("no_negative_tests"):
        flags += ["--tensor-dim-range", group.get("negative_dim_range", "1,16")]
        flags += [word for name in types_of(group) for word in ("--target-dtype", name)]
        generate(operator, folder, *flags, "--test-type", "negative")


class _BytesSession(Session):
    """The suite's files give integers no sign, and NumPy has neither int4 nor bfloat16."""

    def _set_input(self, index, array):
        if self.input_type(index) == "int4":
            nibbles = np.resize(array.view(np.uint8) & 15, (-(-array.size // 2), 2))
            array = nibbles[:, 0] | nibbles[:, 1] << 4
        data = array.tobytes()
        call("ulna_session_set_input", self._handle, index, data, c_size_t(len(data)))


class Case:
    """One generated test: a folder with a model, its inputs and desc.json."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.desc = json.loads((folder / "desc.json").read_text())
        self._passed: list[bytes] | None = None
        self.model = folder / self.desc["tosa_file"]

    def _tool(self, name: str, *flags: object) -> subprocess.CompletedProcess[str]:
        command = [TOOLS / "bin" / name, "--test_desc", self.folder / "desc.json", *flags]
        environment = {**os.environ, "OMP_NUM_THREADS": "1", "LD_PRELOAD": ""}
        return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)

    def _run_ulna(self, backend: str) -> list[np.ndarray]:
        inputs = [np.load(self.folder / name) for name in self.desc["ifm_file"]]
        return _BytesSession(self.model, backend).run(inputs)

    def _judge(self, name: str, file: str, result: np.ndarray) -> str | None:
        expected = self.folder / file
        rules = self.desc.get("meta", {}).get("compliance", {}).get("tensors", {}).get(name, {})
        if result.dtype.kind != "f":
            wanted = np.load(expected)
            if result.itemsize == wanted.itemsize:  # TOSA's integers have no sign
                result = result.view(wanted.dtype)
            return None if np.array_equal(result, wanted) else f"{name} differs"
        if rules.get("data_type") == "BF16":
            result = (result.view(np.uint32) >> 16).astype(np.uint16).view(ml_dtypes.bfloat16)
        np.save(self.folder / "ulna.npy", result)
        flags = ["--ofm_name", name, "--ref_result_file", expected]
        flags += ["--imp_result_file", self.folder / "ulna.npy"]
        if self.desc["test_requirements"].get("bounds_file_required"):
            flags += ["--bnd_result_file", self.folder / f"bounds_{file}"]
        done = self._tool("tosa_verify", *flags)
        return " ".join(done.stderr.split())[:400] or "wrong" if done.returncode else None

    def fault(self, backend: str) -> str | None:
        """Why Ulna fails the test, or None."""
        try:
            results = self._run_ulna(backend)
        except UlnaError as error:
            return None if self.desc["expected_failure"] else error.stderr
        if self.desc["expected_failure"]:
            return "an invalid model ran"
        contents = [result.tobytes() for result in results]
        if contents == self._passed:  # on another back end
            return None
        if not (self.folder / self.desc["ofm_file"][-1]).exists():
            done = self._tool("tosa_reference_model", "--precise_mode=1", "--tosa_level=NONE")
            assert done.returncode == 0, f"{self.folder}: {done.stderr}"
        outputs = zip(self.desc["ofm_name"], self.desc["ofm_file"], results, strict=True)
        fault = next(filter(None, (self._judge(*output) for output in outputs)), None)
        self._passed = None if fault else contents
        return fault


def cases_in(folder: Path) -> Iterator[Case]:
    return (Case(desc.parent) for desc in sorted(folder.rglob("desc.json")))
