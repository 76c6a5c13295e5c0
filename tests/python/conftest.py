"""Makes property tests repeatable and free of time limits, and keeps the oracles off the net."""

import os
from pathlib import Path

from hypothesis import HealthCheck, settings

os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1")
# As for the C tests, so that PoCL compiles each program once and nothing lands in the user's home.
os.environ.update(
    XDG_CACHE_HOME=str(Path(__file__).resolve().parents[2] / "build/cache"),
    POCL_WORK_GROUP_SPECIALIZATION="0",
)

settings.register_profile(
    "ulna",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("ulna")
