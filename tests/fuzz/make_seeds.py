"""Gathers the fuzzers' seeds: the small models that the Python tests write, and some arrays.

usage: make_seeds.py FOLDER [PYTEST_ARGUMENT]...

It makes a subfolder for each format, and one for npy. ULNA_BUILD names a build, as for the tests.
"""

import sys
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

TESTS = Path(__file__).parents[1] / "python"
LARGEST = 8 << 10
EACH_TEST = 3


class Gatherer:
    """A plug-in for pytest that saves what the tests open from memory."""

    def __init__(self, folder):
        self.folder = folder
        self.counts = Counter()

    def keep(self, model, test):
        kind = "ulna" if model.startswith(b"\x89ULNA") else test.path.parent.name.split("_")[0]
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
            begin(session, model, *more, **options)

        monkeypatch.setattr(Session, "__init__", keep_and_begin)


def main(folder, arguments):
    (folder / "npy").mkdir(parents=True, exist_ok=True)
    for index, dtype in enumerate(["<f4", ">f8", "<f2", "u1", ">i2", "<i8", "?", "<c8"]):
        array = np.arange(24).reshape(2, 3, 4).astype(dtype)
        np.save(folder / "npy" / f"{index}.npy", array.T if index % 2 else array)
    return pytest.main(["-q", *(arguments or map(str, TESTS.glob("*_format")))], [Gatherer(folder)])


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
