"""The example of batch inference, on a cluster of this machine alone."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from cli.models import SHAPES, STAR
from package import PACKAGE_PATH
from support import IS_SANITIZED, ROOT

# Starts a cluster, and runs its own arguments as a command on it.
WITH_CLUSTER = """
import os, subprocess, sys, ray
cluster = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=100 << 20)
address = {"RAY_ADDRESS": cluster.address_info["gcs_address"]}
sys.exit(subprocess.call([sys.executable, *sys.argv[1:]], env={**os.environ, **address}))
"""


@pytest.mark.skipif(IS_SANITIZED, reason="Ray's own programs do not run under a preloaded ASan")
def test_a_folder_is_classified(tmp_path):
    pictures, results = tmp_path / "pictures", tmp_path / "results"
    pictures.mkdir()
    for number in range(6):
        shutil.copy(STAR, pictures / f"{number}.png")
    (pictures / "cut.png").write_bytes(STAR.read_bytes()[:100])

    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory() as home:
        # Without this file Ray asks the metadata servers of clouds which one it is in.
        (Path(home) / "ray_bootstrap_config.yaml").write_text("max_workers: 0")
        settings = {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, keeps it to the loopback
            "PYTHONPATH": str(PACKAGE_PATH),
        }
        example = [ROOT / "examples/ray_batch.py", SHAPES, pictures, results]
        command = [sys.executable, "-c", WITH_CLUSTER, *example]
        subprocess.run(command, env={**os.environ, **settings}, check=True, timeout=900)

    rows = [
        json.loads(line) for path in results.iterdir() for line in path.read_text().splitlines()
    ]
    classes = {Path(row["file"]).name: (row["class"], bool(row["error"])) for row in rows}
    assert classes == {"cut.png": (-1, True)} | {f"{i}.png": (5, False) for i in range(6)}
