"""What a model keeps of its graph, so that it can be pickled without holding the weights twice."""

import os
import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Recipe:
    """How a graph was loaded, and then changed."""

    source: Path | bytes
    stamp: tuple[int, int, int] | None
    loading: dict[str, Any]
    edits: tuple[tuple[Callable[..., Any], tuple[object, ...]], ...] = ()

    @classmethod
    def of(cls, source: Any, loading: dict[str, Any]) -> Self | None:
        """None for a source that may not hold the same bytes later."""
        if isinstance(source, bytes):
            return cls(source, None, loading)
        if isinstance(source, str | os.PathLike) and (path := Path(source).absolute()).is_file():
            return cls(path, _stamp(path), loading)
        return None

    def then(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> Self:
        return replace(self, edits=(*self.edits, (function, arguments)))

    def follow(self, load: Callable[..., Any]) -> Any:
        path = self.source
        if isinstance(path, Path) and not (path.exists() and _stamp(path) == self.stamp):
            raise pickle.PicklingError(f"'{path}' has changed since the model was loaded from it")
        graph = load(self.source, **self.loading)
        for function, arguments in self.edits:
            graph._edit(function, *arguments)
        return graph
