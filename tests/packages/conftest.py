"""Keeps the packages from reporting to their makers, and from installing others."""

import os

os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", TF_CPP_MIN_LOG_LEVEL="3")
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false")
