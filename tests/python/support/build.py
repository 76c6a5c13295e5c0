"""Where the things under test are. ULNA_BUILD names another build folder than build/."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / os.environ.get("ULNA_BUILD", "build")
IS_SANITIZED = "ULNA_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


class UlnaError(Exception):
    """A refusal by the program or the library, which gives `returncode` 1 as the program would."""

    def __init__(self, returncode: int, stderr: str) -> None:
        super().__init__(stderr)
        self.returncode = returncode
        self.stderr = stderr
