"""Builds or fetches the AArch64 form of each engine, and says how to run it under qemu."""

import importlib.metadata
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import peers
from emulation import HERE, run

ROOT = HERE.parent.parent
WHEELS = ["litert", "ncnn", "onnxruntime"]
PYTHON = "3.11"
DEBIAN_WITH_PYTHON, DEBIAN_WITH_LLAMA_CPP = "bookworm", "forky"


@dataclass(frozen=True)
class Program:
    root: Path  # of its libraries
    command: list[object]  # up to the model


def fetch_root(root: Path, release: str, *packages: str) -> None:
    run("env", f"RELEASE={release}", ROOT / "scripts/fetch_packages.sh", "arm64", root, *packages)
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")


class Engines:
    def __init__(self, build: Path, work: Path) -> None:
        self.build, self.work = build, work

    @cached_property
    def ulna(self) -> Program:
        root, program = self.work / "ulna", self.work / "run_ulna"
        if not root.exists():
            root.mkdir()
            (root / "lib").symlink_to("/usr/aarch64-linux-gnu/lib")
        sources = [HERE / "run_ulna.c", self.build / "libulna.a"]
        run("aarch64-linux-gnu-gcc", "-O2", f"-I{ROOT}/include", *sources, "-lm", "-o", program)
        return Program(root, [program])

    @cached_property
    def wheels(self) -> Program:
        """They have the versions that are installed on this machine."""
        root = self.work / "python"
        if not root.exists():
            packages = [f"python{PYTHON}-minimal", f"libpython{PYTHON}-stdlib", "libstdc++6"]
            fetch_root(root, DEBIAN_WITH_PYTHON, *packages)
        if not (root / "wheels").exists():
            names = ["numpy", *(peers.PEERS[name].package for name in WHEELS)]
            wanted = [f"{name}=={importlib.metadata.version(name)}" for name in names]
            flags = [f"--platform=manylinux_2_{minor}_aarch64" for minor in (27, 28)]
            flags += [f"--python-version={PYTHON}", "--only-binary=:all:", "--no-deps"]
            run(
                sys.executable, "-m", "pip", "install", *flags, "--target", root / "wheels", *wanted
            )
        settings = {"PYTHONHOME": root / "usr", "PYTHONPATH": f"{root / 'wheels'}:{HERE.parent}"}
        flags = [word for key, value in settings.items() for word in ("-E", f"{key}={value}")]
        return Program(root, [*flags, root / f"usr/bin/python{PYTHON}", HERE / "run_peer.py"])

    @cached_property
    def llama_cpp(self) -> Program:
        root, program = self.work / "llama", self.work / "run_llama"
        if not root.exists():
            fetch_root(root, DEBIAN_WITH_LLAMA_CPP, "libllama-dev")
        libraries = [root / f"usr/lib/aarch64-linux-gnu/lib{name}.so" for name in ("llama", "ggml")]
        flags = ["-O1", f"-idirafter{root}/usr/include", "-Wl,--allow-shlib-undefined"]
        run("aarch64-linux-gnu-g++", *flags, HERE / "run_llama.cpp", *libraries, "-o", program)
        return Program(root, [program])
