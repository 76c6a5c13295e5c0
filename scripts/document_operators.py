"""Writes the page on operators from the tables of a built library.

usage: document_operators.py build/libulna.so docs/operators.md
"""

import ctypes
import itertools
import sys
import textwrap
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_char_p, c_int32, c_size_t, c_uint32
from pathlib import Path
from typing import Any

INTRODUCTION = """\
# Operators

`make docs` writes this page from the code's tables.

Each importer lowers its format's operators onto [Ulna's own](#ulnas-own). A model that uses others
is refused with one message that lists them all, and `ulna inspect MODEL` is the quickest way to
see it. A listed operator may still be refused for a type or an attribute, with a message that names
the node. [Custom operators](api.md#custom-operators) fill the gaps.
"""
OWN_INTRODUCTION = """\
## Ulna's own

These are what the builder takes, as `ULNA_OP_` and the name in capitals. Their operands and meaning
are in the header of their family, under `include/ulna/ops/`.

| Operator | Attributes |
|---|---|"""
TITLES = {
    "tflite": "TFLite",
    "onnx": "ONNX",
    "graphdef": "TensorFlow GraphDef",
    "armnn": "Arm NN",
    "tosa": "TOSA",
}


class Attribute(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int32),
        ("offset", c_uint32),
        ("count", c_uint32),
        ("choices", POINTER(c_char_p)),
    )


def listed(item_at: Callable[..., Any], *leading: object) -> Iterator[Any]:
    """All that `item_at(*leading, index)` gives before its first NULL."""
    return itertools.takewhile(bool, (item_at(*leading, index) for index in itertools.count()))


def open_library(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path.resolve()))
    prototypes: list[tuple[Any, Any, Any]] = [
        (library.ulna_format_name, c_char_p, [c_size_t]),
        (library.ulna_format_operator, c_char_p, [c_size_t, c_size_t]),
        (library.ulna_op_at, c_int32, [c_size_t]),
        (library.ulna_op_name, c_char_p, [c_int32]),
        (library.ulna_op_attr, POINTER(Attribute), [c_int32, c_size_t]),
    ]
    for function, result, arguments in prototypes:
        function.restype, function.argtypes = result, arguments
    return library


def describe_format(title: str, operators: list[str]) -> Iterator[str]:
    """A name such as "com.microsoft:QLinearAdd" goes in a group of its own."""
    groups: dict[str, list[str]] = {}
    for operator in sorted(set(operators), key=lambda name: name.lower().rpartition(":")):
        group, _, name = operator.rpartition(":")
        groups.setdefault(group, []).append(f"`{name}`")
    yield f"## {title}\n"
    for group, names in groups.items():
        sentence = f"**{len(names)} {group or 'standard'}:** {', '.join(names)}."
        yield textwrap.fill(sentence, 100) + "\n"


def describe_attribute(attribute: Attribute) -> str:
    text = f"`{attribute.name.decode()}`" + (f" [{attribute.count}]" if attribute.count > 1 else "")
    if attribute.choices:
        text += f" ({', '.join(name.decode() for name in listed(attribute.choices.__getitem__))})"
    return text


def page(library: ctypes.CDLL) -> Iterator[str]:
    yield INTRODUCTION
    for index, name in enumerate(map(bytes.decode, listed(library.ulna_format_name))):
        if operators := [op.decode() for op in listed(library.ulna_format_operator, index)]:
            yield from describe_format(TITLES.get(name, name), operators)
    yield OWN_INTRODUCTION
    for op in listed(library.ulna_op_at):
        attributes = [describe_attribute(a.contents) for a in listed(library.ulna_op_attr, op)]
        yield f"| `{library.ulna_op_name(op).decode()}` | {', '.join(attributes)} |"


if __name__ == "__main__":
    library_path, page_path = map(Path, sys.argv[1:])
    page_path.write_text("\n".join(page(open_library(library_path))) + "\n")
