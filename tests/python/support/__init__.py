"""Drives the built program (`support.cli`) and library (`support.library`)."""

import json

from support.build import BUILD, IS_SANITIZED, ROOT, UlnaError
from support.cli import ulna

_BUILT = {backend["name"] for backend in json.loads(ulna("backends", "--json").stdout)["backends"]}
BACKENDS = [name for name in ("reference", "cpu") if name in _BUILT]

__all__ = ["BACKENDS", "BUILD", "IS_SANITIZED", "ROOT", "UlnaError"]
