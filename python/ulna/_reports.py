"""What models and sessions report: steps, times, memory and the findings of verification."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Step:
    """One kernel, which covers one or more nodes."""

    name: str
    operators: list[str]
    backend: str
    kernel: str
    declined: str | None
    """Why back ends that were preferred did not take it."""


@dataclass(frozen=True)
class Timing:
    step: Step
    start_ns: int
    duration_ns: int
    depth: int
    """How deep in control flow it is. A loop's timing spans those of its body."""
    operations: float
    bytes: int
    reshape_ns: int
    """Spent just before the step, on shapes and memory for it and for those that follow it."""


@dataclass(frozen=True)
class Memory:
    """In bytes. The weights are the model's, which all its sessions share."""

    weights: int
    arena: int
    scratch: int
    variables: int


@dataclass(frozen=True)
class Finding:
    """How one tensor compares with the reference's, in the element that is worst."""

    step: Step | None
    """None for an output that no step makes."""
    name: str
    verdict: Literal["ok", "ill-conditioned", "wrong"]
    difference: float
    allowed: float


class VerificationError(RuntimeError):
    """A tensor is wrong. The message names the first, and `findings` has all tensors."""

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)
