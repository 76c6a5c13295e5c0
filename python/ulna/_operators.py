"""Operators that the user writes in Python."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ulna import _core

Packed: TypeAlias = tuple[str, tuple[int, ...], bytes]
"""A tensor's type, shape and bytes, as the extension passes them."""
Form: TypeAlias = tuple[DTypeLike, Sequence[int]]


@dataclass(frozen=True)
class Operator:
    """A custom operator, for a model that has one which Ulna lacks.

    `name` is TFLite's custom code, or "domain:Type" in ONNX. `function` takes an array for each
    input, and gives one array or a list of them.
    """

    name: str
    function: Callable[..., Any]
    infer: Callable[..., Sequence[Form]] | None = None
    """From each input's (dtype, shape) to a list of the outputs'. By default `function` is tried on
    zeros whenever the shapes change."""
    takes_attributes: bool = False
    """Both also get the keyword `attributes`: TFLite's custom options, or ONNX's NodeProto."""

    def _call(self, function: Callable[..., Any], inputs: list[Any], attributes: bytes) -> Any:
        return function(*inputs, **({"attributes": attributes} if self.takes_attributes else {}))

    def _compute(self, inputs: list[Any], attributes: bytes) -> list[Any]:
        results = self._call(self.function, inputs, attributes)
        return [
            np.asarray(y) for y in (results if isinstance(results, list | tuple) else [results])
        ]

    def _counted(self, results: list[Packed], count: int) -> list[Packed]:
        if len(results) != count:
            raise ValueError(f"operator '{self.name}' gives {len(results)} outputs, not {count}")
        return results

    def _infer(self, inputs: list[Packed | None], attributes: bytes, count: int) -> list[Packed]:
        if self.infer:
            forms = self._call(
                self.infer, [x and (np.dtype(x[0]), x[1]) for x in inputs], attributes
            )
        else:
            with np.errstate(all="ignore"):
                tried = self._compute([x and np.zeros(x[1], x[0]) for x in inputs], attributes)
            forms = [(y.dtype, y.shape) for y in tried]
        return self._counted([(np.dtype(kind).name, shape, b"") for kind, shape in forms], count)

    def _run(self, inputs: list[Packed | None], attributes: bytes, count: int) -> list[Packed]:
        arrays = [x and np.frombuffer(x[2], x[0]).reshape(x[1]) for x in inputs]
        results = self._compute(arrays, attributes)
        return self._counted([(y.dtype.name, y.shape, y.tobytes()) for y in results], count)


# Sessions and generators may outlive every Python object that could own their operators.
_registered: dict[Operator, Operator] = {}


def register(runtime: object, operator: Operator) -> None:
    _core.register_operator(runtime, operator.name, _registered.setdefault(operator, operator))
