"""The C extension, whose sources say what its functions take. Only this package calls it."""

from collections.abc import Callable
from typing import Any

def __getattr__(name: str) -> Callable[..., Any]: ...
