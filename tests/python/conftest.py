"""Makes property tests repeatable and free of time limits, and keeps the oracles off the net."""

import os

from hypothesis import HealthCheck, settings

os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1")

settings.register_profile(
    "ulna",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("ulna")
