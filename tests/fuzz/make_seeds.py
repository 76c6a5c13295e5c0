"""Gathers the fuzzers' seeds: the small models that the Python tests write, and some arrays.

usage: make_seeds.py FOLDER [PYTEST_ARGUMENT]...

It makes a subfolder for each format, one for npy and one for caches.
ULNA_BUILD names a build, as for the tests, and its Python package must be on the path.
"""

import sys
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import ulna

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests/python"
SIGNATURES = {b"\x89ULNA": "ulna", b"TFL3": "tflite", b"TOSA": "tosa"}
LARGEST = 8 << 10
EACH_TEST = 3


class Gatherer:
    """A plug-in for pytest that saves what the tests open."""

    def __init__(self, folder):
        self.folder = folder
        self.counts = Counter()

    def keep(self, model, test):
        signed = (kind for signature, kind in SIGNATURES.items() if signature in model[:8])
        kind = next(signed, test.path.parent.name.split("_")[0])
        self.counts[test.nodeid, kind] += 1
        if len(model) <= LARGEST and self.counts[test.nodeid, kind] <= EACH_TEST:
            (self.folder / kind).mkdir(exist_ok=True)
            (self.folder / kind / f"{zlib.crc32(model):08x}").write_bytes(model)

    @pytest.fixture(autouse=True)
    def watch_sessions(self, monkeypatch, request):
        from support.library import Session

        begin = Session.__init__

        def keep_and_begin(session, model, *more, **options):
            if not isinstance(model, Path):
                self.keep(bytes(model), request.node)
            elif model.is_file():
                self.keep(model.read_bytes(), request.node)
            begin(session, model, *more, **options)

        monkeypatch.setattr(Session, "__init__", keep_and_begin)


def add_saved_forms(folder):
    """As .ulna files, the other seeds reach every operator with no importer's checks before it."""
    (folder / "ulna").mkdir(exist_ok=True)
    for kind in ("tflite", "onnx", "tosa"):
        for seed in folder.glob(f"{kind}/*"):
            with suppress(ValueError, NotImplementedError, MemoryError, OSError):
                ulna.Graph.load(seed.read_bytes()).save(folder / "ulna" / f"{seed.name}.ulna")


def main(folder, arguments):
    (folder / "npy").mkdir(parents=True, exist_ok=True)
    for index, dtype in enumerate(["<f4", ">f8", "<f2", "u1", ">i2", "<i8", "?", "<c8"]):
        array = np.arange(24).reshape(2, 3, 4).astype(dtype)
        np.save(folder / "npy" / f"{index}.npy", array.T if index % 2 else array)
    (folder / "caches").mkdir(exist_ok=True)
    ulna.load((ROOT / "examples/demo/shapes.tflite").read_bytes(), cache=folder / "caches/demo")
    tests = arguments or map(str, TESTS.glob("*_format"))
    status = pytest.main(["-q", *tests], [Gatherer(folder)])
    add_saved_forms(folder)
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
