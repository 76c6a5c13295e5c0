"""The list of cases, and the operators of docs/operators.md that it has to cover."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from operator_cases.models import Draw, Model

FLOAT = ["float32"]
FLOATS = [*FLOAT, "float16", "float64"]
INTEGERS = ["int8", "uint8", "int16", "int32", "int64"]
NUMBERS = [*FLOATS, *INTEGERS]
PLAIN = [*NUMBERS, "bool"]
WIDTHS = ["float32", "uint8", "float16", "int64"]  # for what only moves elements
QUANTIZED = ["qint8", "quint8", "qint16"]

NO_CASE = {
    "rescale": "only TOSA has it, and neither peer reads that",
    "scatter_nd sub": "neither peer has it, and it shares the loops of add",
    "scatter_elements sub": "neither peer has it, and it shares the loops of add",
    "cached_attention": "it keeps state, so bench/language.py races it in whole models",
    "forest": "tests/packages checks it on real ensembles; random trees would time nothing real",
    "read_frame": "neither peer has it; bench/frames.py races OpenCV",
    "shape": "it reads no element",
    "call_once": "it runs once",
    "custom": "its kernel is the user's",
    "seed": "it gives one number",
    "assert": "it reads one truth",
    "read_variable": "it is a view of the variable",
    "assign_variable": "it is a plain copy",
}


@dataclass(frozen=True)
class Case:
    subject: str
    """An operator of Ulna's, and then its kind or mode if it has one."""
    detail: str
    type: str
    maker: Callable[..., Model]
    arguments: tuple

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.subject, self.type, self.detail]))

    def make(self, variant: int = 0) -> Model:
        return self.maker(Draw(self.type, variant), *self.arguments)


CASES: list[Case] = []


def add(
    subject: str, detail: str, types: Sequence[str], maker: Callable[..., Model], *arguments: Any
) -> None:
    """Adds a case for each type. `maker` gets a Draw of that type, and then the arguments."""
    CASES.extend(Case(subject, detail, type_, maker, arguments) for type_ in types)


def subjects() -> list[str]:
    page = (Path(__file__).parents[2] / "docs/operators.md").read_text()
    listed = []
    for operator, attributes in re.findall(r"^\| `(\w+)` \|(.*)\|$", page, re.MULTILINE):
        kinds = re.search(r"`(?:kind|mode)` \((.*?)\)", attributes)
        listed += [f"{operator} {kind}" for kind in kinds[1].split(", ")] if kinds else [operator]
    return listed


def gaps() -> list[str]:
    """What is wrong with the list as a whole."""
    listed, covered = set(subjects()), {case.subject for case in CASES}
    return [
        *(f"{name} has neither a case nor a reason" for name in listed - covered - set(NO_CASE)),
        *(f"{name} has a case, and a reason for having none" for name in covered & set(NO_CASE)),
        *(f"{name} is no operator" for name in (covered | set(NO_CASE)) - listed),
    ]
