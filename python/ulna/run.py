"""Runs a program with Ulna in the place of ONNX Runtime and LiteRT.

usage: python -m ulna.run SCRIPT [ARGUMENT]...
       python -m ulna.run -m MODULE [ARGUMENT]...
"""

import importlib.abc
import importlib.machinery
import importlib.metadata
import re
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from ulna import _ort_errors, _ort_values, litert, onnxruntime

__all__ = ["replace_engines"]

_MODULES: dict[str, list[ModuleType]] = {
    "onnxruntime": [onnxruntime],
    "onnxruntime.capi": [],
    "onnxruntime.capi._pybind_state": [onnxruntime, _ort_errors],
    "onnxruntime.capi.onnxruntime_inference_collection": [onnxruntime],
    "onnxruntime.capi.onnxruntime_pybind11_state": [onnxruntime, _ort_errors],
    "onnxruntime.transformers": [],
    "onnxruntime.transformers.io_binding_helper": [_ort_values],
    "ai_edge_litert": [],
    "ai_edge_litert.interpreter": [litert],
    "tflite_runtime": [],
    "tflite_runtime.interpreter": [litert],
}
"""The modules that are replaced, and those whose public names each gets."""
_VERSIONS = {
    "onnxruntime": onnxruntime.__version__,
    "ai_edge_litert": litert.__version__,
    "tflite_runtime": "2.14.0",
}


class _Distribution(importlib.metadata.Distribution):
    """Packages ask whether an engine is installed, and some install it if it is not."""

    def __init__(self, package: str) -> None:
        self._package = package

    def read_text(self, filename: str) -> str | None:
        name, version = self._package.replace("_", "-"), _VERSIONS[self._package]
        texts = {
            "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            "top_level.txt": self._package,
        }
        return texts.get(filename)

    def locate_file(self, path: Any) -> Any:
        return Path(__file__).parent / path


class _Finder(importlib.metadata.DistributionFinder, importlib.abc.Loader):
    def find_spec(self, name: str, *context: Any) -> importlib.machinery.ModuleSpec | None:
        if name not in _MODULES:
            return None
        spec = importlib.machinery.ModuleSpec(name, self, origin=__file__, is_package=True)
        spec.has_location = True
        return spec

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        for source in _MODULES[name]:
            public = getattr(source, "__all__", [key for key in vars(source) if key[0] != "_"])
            vars(module).update({key: getattr(source, key) for key in public})
        vars(module)["__version__"] = _VERSIONS[name.partition(".")[0]]
        for child in _MODULES:
            if child.rpartition(".")[0] == name:
                importlib.import_module(child)

    def find_distributions(self, context: Any = None) -> Iterator[_Distribution]:
        wanted = context and context.name and re.sub(r"[-.]", "_", context.name.lower())
        return (_Distribution(name) for name in _VERSIONS if not wanted or wanted == name)


def replace_engines() -> None:
    """From now on, importing onnxruntime, ai_edge_litert or tflite_runtime gives Ulna's modules."""
    if _finder in sys.meta_path:
        return
    if imported := [name for name in _VERSIONS if name in sys.modules]:
        raise RuntimeError(f"{imported[0]} is imported already; call replace_engines() before that")
    sys.meta_path.insert(0, _finder)


_finder = _Finder()


def main() -> None:
    arguments = sys.argv[1:]
    is_module = arguments[:1] == ["-m"]
    sys.argv = arguments[is_module:]
    if not sys.argv or sys.argv[0].startswith("-"):
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    # Not this module's own, which is __main__: the program may call the function again.
    importlib.import_module("ulna.run").replace_engines()
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        if not sys.flags.safe_path:
            sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
