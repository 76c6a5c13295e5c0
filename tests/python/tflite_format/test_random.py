import numpy as np
import pytest

from support.library import Session
from support.saving import saved
from tflite_format.compare import OPTIMIZED
from tflite_format.draws import INDICES, cases
from tflite_format.writer import Model, Options, Spec


def seeds(d):
    """LiteRT keeps 32 bits of each, and takes two zeros for no seed."""
    return Options("Random", seed=d.int(0, 2**62) | 1, seed2=d.int(-(2**62), 2**62))


@pytest.mark.parametrize("name", ["RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"])
@cases
def test_seeded_numbers_are_litert_s_from_run_to_run(name, d):
    shape = d.operand([*d.shape(0, 2), 2 * d.int(1, 4)])
    runs = [d.model.examples] * 3
    d.check(name, [shape], Spec(np.float32), seeds(d), runs=runs, kernels=OPTIMIZED)


@cases
def test_multinomial(d):
    inputs = [d.input("float32", d.shape(2, 2, 9), static=[1]), d.operand(d.int(1, 9))]
    runs = [d.model.examples] * 3
    d.check("MULTINOMIAL", inputs, Spec(d.choice(INDICES)), seeds(d), runs=runs, kernels=OPTIMIZED)


def test_unseeded_operators_differ_and_a_reset_repeats_them():
    model = Model()
    for _ in range(2):
        model.output(model.op("RANDOM_UNIFORM", [model.ints([999])], Spec(np.float32)))
    session = Session(model.to_bytes(), "reference", seed=1)
    draws = np.array(session.run([]) + session.run([]))
    assert np.abs(np.corrcoef(draws) - np.eye(4)).max() < 0.15
    assert np.abs(draws.mean(axis=1) - 0.5).max() < 0.05
    session.reset()
    np.testing.assert_array_equal(session.run([]), draws[:2])


def test_unseeded_operators_follow_the_seed_of_the_session():
    model = Model()
    model.output(model.op("RANDOM_STANDARD_NORMAL", [model.ints([16])], Spec(np.float32)))
    for data in (model.to_bytes(), saved(model.to_bytes())):
        draws = [Session(data, seed=seed).run([])[0].tobytes() for seed in (0, 0, 1, 2, 1)]
        assert len(set(draws)) == 4
        assert draws[2] == draws[4]


@cases
def test_bit_generator(d):
    algorithm = d.int(0, 2)
    state = d.random.integers(0, 2**64, 2 if algorithm == 2 else d.int(2, 3), np.uint64)
    bits = Spec(d.choice(["uint32", "uint64", *INDICES]), shape=d.shape())
    d.check(
        "STABLEHLO_RNG_BIT_GENERATOR",
        [d.model.input(state)],
        [Spec(np.uint64, shape=state.shape), bits],
        Options("StablehloRngBitGenerator", algorithm=algorithm),
        kernels=OPTIMIZED,
    )


@cases
def test_lsh_projection(d):
    count = d.int(1, 6)
    inputs = [d.input("float32", d.shape(2, 2, 6))]
    inputs.append(d.model.input(d.array("int32", [count, *d.shape(0, 1, 3)])))
    if d.flag():
        inputs.append(d.input("float32", [count]))
    d.check("LSH_PROJECTION", inputs, Spec(np.int32), Options("LSHProjection", type=d.int(1, 2)))
