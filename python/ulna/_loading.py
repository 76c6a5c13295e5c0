"""From a file to a compiled model in one call."""

import math
import mmap
import os
import pathlib
import time
from collections.abc import Callable, Iterable
from typing import Any, Unpack

from ulna._graph import CompileOptions, Graph, Source
from ulna._model import Model
from ulna._operators import Operator
from ulna._pixels import Pixels
from ulna._runtime import Limits, Path


def load_for_compiling(
    source: Source, compiling: CompileOptions, **loading: Any
) -> tuple[Graph, CompileOptions]:
    """Loads within the options' timeout, and gives the options with what is left of it."""
    timeout, began = compiling.get("timeout"), time.monotonic()
    graph = Graph.load(source, timeout=timeout, **loading)
    left = timeout and max(timeout - (time.monotonic() - began), math.ulp(0))
    return graph, {**compiling, "timeout": left}


def read_declarations(source: Source, read: Callable[[Any], Any]) -> Any:
    """Gives a model's bytes to one of the extension's readers. A pipe has none left."""
    if not isinstance(source, str | os.PathLike):
        return read(source)
    if not pathlib.Path(source).is_file():
        return read(b"")
    with (
        pathlib.Path(source).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped,
    ):
        return read(mapped)


def load(
    source: Source,
    *,
    pixels: Pixels | None = None,
    plugins: Iterable[Path] = (),
    limits: Limits | None = None,
    operators: Iterable[Operator] = (),
    **compiling: Unpack[CompileOptions],
) -> Model:
    """Reads and compiles a file or bytes. With `pixels`, the first input takes uint8 frames."""
    # The graph ends with this call, and its model does not depend on the file unless it is told to.
    graph, compiling = load_for_compiling(
        source, compiling, keep_mapped=True, plugins=plugins, limits=limits, operators=operators
    )
    if pixels:
        graph.accept_pixels(pixels)
    model = graph.compile(**compiling)
    if isinstance(source, str | os.PathLike):
        model._folder = pathlib.Path(source).absolute().parent
    return model
