"""A language model in blocks, on the default OpenCL device."""

import numpy as np
import pytest

import ulna
from gguf_format.models import make

TOKENS = np.random.default_rng(1).integers(0, 24, 70, np.int32)


@pytest.fixture(scope="module")
def models():
    file = bytes(make(kind="Q4_0", width=32, tied=True))
    return {backend: ulna.load(file, backends=backend) for backend in ("opencl", "cpu")}


def assert_close_but_for_rounding(ours, theirs):
    """An activation that lies on a rounding boundary may go either way."""
    np.testing.assert_allclose(ours, theirs, atol=5e-2)


def test_no_step_of_a_token_runs_on_the_host(models):
    generator = models["opencl"].generator()
    generator.feed(TOKENS[:3])
    steps = [timing.step for timing in generator.profile(TOKENS[3:4])]
    assert {step.backend for step in steps} == {"opencl", "runtime"}
    kernels = [step.kernel for step in steps]
    assert kernels.count("block_matmul") == 2 * 4 + 1
    assert sum(kernel.endswith("to_host") for kernel in kernels) == 1
    first = kernels.index("block_matmul")
    layer = ["block_matmul", "cached_attention", *["block_matmul"] * 3]
    assert kernels[first : first + 7] == layer + layer[:2]


def test_a_sequence_moves_between_back_ends(models, tmp_path):
    ours, theirs = (model.generator() for model in models.values())
    for part in np.split(TOKENS[:-2], [66, 67]):
        assert_close_but_for_rounding(ours.feed(part), theirs.feed(part))
    for source, target, token in [(ours, theirs, TOKENS[-2:-1]), (theirs, ours, TOKENS[-1:])]:
        source.save(tmp_path / "sequence")
        target.reset()
        target.feed(TOKENS[5:9])
        target.load(tmp_path / "sequence")
        assert_close_but_for_rounding(target.feed(token), source.feed(token))
