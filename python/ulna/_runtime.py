"""The runtime behind each graph: its limits and its back ends."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TypeAlias

from ulna import _core

Path: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a model may take. None leaves a limit at its default, which is far above real models."""

    tensor_bytes: int | None = None
    memory_bytes: int | None = None
    """For the graph, its models and their sessions together."""
    nodes: int | None = None
    nesting: int | None = None
    loop_iterations: int | None = None

    def __post_init__(self) -> None:
        for name, limit in asdict(self).items():
            if limit is not None and not 1 <= limit < 2**64:
                raise ValueError(f"{name} must be from 1 to 2**64 - 1, not {limit}")


def create_runtime(plugins: Iterable[Path], limits: Limits | None = None) -> object:
    folders = [plugins] if isinstance(plugins, str | os.PathLike) else plugins
    numbers = tuple(int(limit or 0) for limit in asdict(limits or Limits()).values())
    return _core.create_runtime(b":".join(map(os.fsencode, folders)), numbers)


def backends(plugins: Iterable[Path] = ()) -> dict[str, str]:
    """The back ends that can be used, each with a line about its hardware."""
    return dict(_core.backends(create_runtime(plugins)))
