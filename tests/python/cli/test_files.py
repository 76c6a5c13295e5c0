"""Files that the program cannot read, that take too long, or that it is stopped from writing."""

import os
import resource
import signal
import subprocess

import numpy as np
import pytest
from PIL import Image

from cli.models import SHAPES, STAR, identity, refusal, written
from support import BUILD
from support.cli import output_of


@pytest.mark.parametrize("kind", ["GIF", "WebP", "TIFF", "PPM"])
def test_other_pictures_are_named(tmp_path, kind):
    Image.open(STAR).convert("RGB").save(tmp_path / "x.jpg", kind)
    assert f"is a {kind} picture; save it as" in refusal("run", SHAPES, "-i", tmp_path / "x.jpg")


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        (b"\0\0\0\x18ftypheic", "HEIC"),
        (b"\0\0\0\x1cftypavif", "AVIF"),
        (b"\0\0\0\x18ftypisom", "MP4"),
        (b"ID3\4", "MP3"),
        (b"\xff\xfb\x90", "MP3"),
        (b"fLaC", "FLAC"),
        (b"OggS", "Ogg"),
    ],
)
def test_other_files_are_named(tmp_path, start, kind):
    assert kind in refusal("run", SHAPES, "-i", written(tmp_path, "x", start + bytes(64)))


def test_a_file_keeps_to_the_limit_on_memory(tmp_path):
    file = written(tmp_path, "x.raw", bytes(4 << 20))
    command = "run", identity(tmp_path, [1]), "-i", file
    assert "the limit memory_bytes" in refusal(*command, "--limit", "memory_bytes=2M")


def test_the_timeout_covers_reading_an_input(tmp_path):
    """Nobody ever writes to the pipe."""
    os.mkfifo(tmp_path / "x.png")
    command = "run", identity(tmp_path, [1]), "-i", tmp_path / "x.png"
    assert "deadline" in refusal(*command, "--timeout", 0.2)


@pytest.mark.parametrize("command", ["inspect", "verify", "convert"])
def test_the_timeout_covers_loading(tmp_path, command):
    destination = [tmp_path / "out.ulna"] * (command == "convert")
    assert "deadline" in refusal(command, SHAPES, *destination, "--timeout", 1e-12)


def test_a_model_may_be_kept_mapped():
    command = "run", SHAPES, "-i", STAR
    assert output_of(*command, "--keep-mapped") == output_of(*command)


@pytest.mark.parametrize("is_killed", [True, False])
def test_an_output_that_is_cut_short_leaves_the_old_one(tmp_path, is_killed):
    """A limit on the size of files sends a signal, or else an error, in the midst of writing."""

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)

    old = written(tmp_path, "out/output_0.npy", b"old")
    old.chmod(0o600)
    x = written(tmp_path, "x.npy", np.ones(4000, np.float32))
    command = [BUILD / "ulna", "run", identity(tmp_path, [4000]), "-i", x, "-o", old.parent]
    done = subprocess.run(command, preexec_fn=limit_files, capture_output=True, check=False)
    assert done.returncode == (-signal.SIGXFSZ if is_killed else 1)
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]

    output_of(*command[1:])
    assert (np.load(old).sum(), old.stat().st_mode & 0o777) == (4000, 0o600)
