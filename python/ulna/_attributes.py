"""Operators' attributes, as the library's descriptors lay them out."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ulna import _core

FIELD_SIZE = 4


class Attribute(NamedTuple):
    name: str
    is_float: bool
    offset: int
    length: int
    choices: Sequence[str]

    def pack(self, value: Any) -> bytes:
        if self.choices:
            if value not in self.choices:
                raise ValueError(f"{self.name} is one of {self.choices}, not {value!r}")
            value = self.choices.index(value)
        values = np.ravel(value).tolist()
        # One number for the axes of a window would leave all but the first at their defaults.
        if len(values) > self.length or (self.length > 1 and np.ndim(value) == 0):
            wanted = f"a list of up to {self.length} numbers" if self.length > 1 else "one number"
            raise ValueError(f"{self.name} takes {wanted}, not {value!r}")
        try:
            return struct.pack(f"{len(values)}{'f' if self.is_float else 'i'}", *values)
        except struct.error as error:
            raise ValueError(f"{self.name} cannot be {value!r}: {error}") from None


@cache
def _operators() -> dict[str, tuple[int, dict[str, Attribute]]]:
    return {
        name: (code, {attr[0].removeprefix("window."): Attribute(*attr) for attr in attrs})
        for name, code, attrs in _core.operators()
    }


def _flatten(given: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in given.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield (prefix + name).removeprefix("window."), value


def pack(operator: str, given: Mapping[str, Any]) -> tuple[int, bytes]:
    """The operator's code and its attribute struct."""
    if operator not in _operators():
        raise ValueError(f"there is no operator '{operator}'; there are {sorted(_operators())}")
    code, known = _operators()[operator]
    size = max((attr.offset + attr.length * FIELD_SIZE for attr in known.values()), default=0)
    packed = bytearray(size)
    for name, value in _flatten(given):
        if name not in known:
            raise TypeError(f"{operator} has no attribute '{name}'; it has {list(known)}")
        field = known[name].pack(value)
        packed[known[name].offset : known[name].offset + len(field)] = field
    return code, bytes(packed)
