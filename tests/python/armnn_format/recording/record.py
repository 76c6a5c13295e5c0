"""Has Debian's Arm NN write and run each of the cases, and stores its files and answers.

usage: record.py SCHEMA ROOT_20_08 ROOT_23_08 tests/cases/armnn.json.xz

SCHEMA is ArmnnSchema.fbs, from the source of Arm NN 24.05 or later. The roots hold libarmnn-dev,
the CpuRef back end and all that they depend on, from Debian 12 and Debian 13 for x86-64, unpacked
with `dpkg -x`. flatc and g++ must be on the PATH.
"""

import json
import lzma
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from cases import all_cases
from drafts import draft

# Which of Debian's releases reads a draft in the form of each release.
READERS = {"19.11": "20.08", "20.08": "20.08", "23.08": "23.08"}


def build_rewriter(root, program):
    """Gives the command that runs it, on that root's own C library."""
    libraries = root / "usr/lib/x86_64-linux-gnu"
    source = Path(__file__).with_name("rewrite.cpp")
    flags = [f"-I{root}/usr/include", f"-L{libraries}", "-Wl,--allow-shlib-undefined"]
    names = ["-larmnn", "-larmnnSerializer"]
    subprocess.run(["g++", "-std=c++17", source, "-o", program, *flags, *names], check=True)
    loader = next(root.glob("**/x86_64-linux-gnu/ld-linux-x86-64.so.2"))
    backends = next(libraries.glob("armnn*/Arm_CpuRef_backend.so*")).parent
    return [loader, "--library-path", f"{libraries}:{loader.parent}", program, backends]


def as_json(array):
    return {"dtype": array.dtype.name, "shape": array.shape, "bytes": array.tobytes().hex()}


def record(case, release, schema, rewriters, folder):
    (folder / "draft.json").write_text(json.dumps(draft(case, release)))
    subprocess.run(
        ["flatc", "--no-warnings", "--binary", schema, "draft.json"], cwd=folder, check=True
    )
    for index, array in enumerate(case.inputs):
        array.tofile(folder / f"input_{index}")
    if release in READERS:
        command = [*rewriters[READERS[release]], str(len(case.inputs)), str(len(case.outputs))]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode and case.expected is None:
            raise SystemExit(f"{release} fails on {case.kind} {case.descriptor}: {done.stderr}")

    is_draft = case.keeps_draft or release not in rewriters
    entry = {
        "kind": case.kind,
        "writer": f"flatc as {release}" if is_draft else release,
        "file": (folder / ("draft.armnn" if is_draft else "model.armnn")).read_bytes().hex(),
    }
    if isinstance(case.expected, str):
        return entry | {"refusal": case.expected}
    answers = case.expected or [
        np.fromfile(folder / f"output_{index}", tensor.array.dtype).reshape(tensor.array.shape)
        for index, tensor in enumerate(case.outputs)
    ]
    is_quantized = [bool(tensor.scale) and case.kind != "Cast" for tensor in case.outputs]
    return entry | {
        "inputs": [as_json(array) for array in case.inputs],
        "outputs": [None if i in case.unchecked else as_json(a) for i, a in enumerate(answers)],
        "lsb": case.lsb or [int(flag) for flag in is_quantized],
    }


def main(schema, old_root, new_root, destination):
    entries = []
    with tempfile.TemporaryDirectory() as name:
        roots = {"20.08": old_root, "23.08": new_root}
        rewriters = {r: build_rewriter(root, Path(name, r)) for r, root in roots.items()}
        for case in all_cases():
            for release in case.releases:
                folder = Path(tempfile.mkdtemp(dir=name))
                entries.append(record(case, release, schema, rewriters, folder))
    destination.write_bytes(lzma.compress(json.dumps(entries).encode()))


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
