"""The example programs."""

import subprocess

from cli.models import SHAPES, STAR, STAR_PIXELS
from support import BUILD


def example(name, *args, given=b""):
    command = [BUILD / "examples" / name, *args]
    return subprocess.run(command, input=given, capture_output=True, check=False)


def test_classify():
    assert example("classify", SHAPES, given=STAR_PIXELS).stdout.startswith(b"class 5,")
    assert b"does not fill" in example("classify", SHAPES, given=STAR_PIXELS[1:]).stderr
    assert b"PNG picture" in example("classify", STAR).stderr


def test_build_network():
    table = b"0 xor 0 = 0\n0 xor 1 = 1\n1 xor 0 = 1\n1 xor 1 = 0\n"
    assert example("build_network").stdout == table
