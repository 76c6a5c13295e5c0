"""Instructions per inference under qemu, for Ulna and for Debian 13's build of Arm NN."""

import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
ARMNN_PACKAGES = ["libarmnn-dev", "libarmnntfliteparser-dev", "libarmnn-cpuacc-backend33"]


def run(*command: object) -> str:
    """Gives what the command wrote to standard error."""
    done = subprocess.run([str(word) for word in command], stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    return done.stderr


def prepare_ulna(build: Path, work: Path) -> list[object]:
    """Gives qemu's arguments up to the model, as does prepare_armnn()."""
    program = work / "repeat_ulna"
    sources = [HERE / "repeat_ulna.c", build / "libulna.a"]
    run("aarch64-linux-gnu-gcc", "-O2", f"-I{ROOT}/include", *sources, "-lm", "-o", program)
    return ["-L", "/usr/aarch64-linux-gnu", program]


def prepare_armnn(work: Path) -> list[object]:
    root, program = work / "armnn", work / "repeat_armnn"
    if not root.exists():
        fetch = ROOT / "scripts/fetch_packages.sh"
        run("env", "RELEASE=trixie", fetch, "arm64", root, *ARMNN_PACKAGES)
        (root / "lib").symlink_to("usr/lib")
    libraries = root / "usr/lib/aarch64-linux-gnu"
    sources = [HERE / "repeat_armnn.cpp", libraries / "libarmnn.so"]
    sources.append(libraries / "libarmnnTfLiteParser.so")
    flags = ["-O1", f"-idirafter{root}/usr/include", "-Wl,--allow-shlib-undefined"]
    run("aarch64-linux-gnu-g++", *flags, *sources, "-o", program)
    return ["-L", root, program, libraries / "armnn33"]


def per_inference(counter: Path, program: list[object], model: Path) -> float:
    """Three runs less one leave two, without loading and warming up."""
    qemu = ["qemu-aarch64", "-cpu", "cortex-a76", "-plugin", counter]
    one, three = (
        int(re.findall(r"instructions: (\d+)", run(*qemu, *program, model, runs))[0])
        for runs in (1, 3)
    )
    return (three - one) / 2


def table(build: Path, models: list[Path]) -> list[list[str]]:
    work = build.resolve() / "simulation"
    work.mkdir(exist_ok=True)
    counter = work / "counter.so"
    run("cc", "-O2", "-shared", "-fPIC", HERE / "counter.c", "-o", counter)
    programs = [prepare_ulna(build, work), prepare_armnn(work)]
    rows = [["Model", "Ulna, millions", "Arm NN, millions", "Ratio"]]
    for model in models:
        ours, theirs = (per_inference(counter, program, model) / 1e6 for program in programs)
        rows.append([f"`{model.stem}`", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.3f}"])
    return rows
