"""What the tests of layers with state share: their weights, and inputs for a series of runs."""

import numpy as np
from hypothesis import strategies as st

from tflite_format.writer import Quant, Spec

NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)
RUNS = 3

sizes = st.integers(1, 19)
few = st.integers(1, 3)
generators = st.integers(0, 2**31).map(np.random.default_rng)
activations = st.sampled_from([TANH, NONE, RELU, RELU_N1_TO_1, RELU6])
weight_forms = st.sampled_from(["float", "symmetric", "asymmetric"])


def normal(rng, *shape):
    return rng.normal(size=shape).astype(np.float32)


def fresh_runs(model, rng, count=RUNS):
    """Other values in the shapes of the model's examples."""

    def like(example):
        if example.dtype.kind == "f":
            return normal(rng, *example.shape)
        limits = np.iinfo(example.dtype)
        return rng.integers(limits.min, limits.max, example.shape, example.dtype, endpoint=True)

    return [[like(example) for example in model.examples] for _ in range(count)]


def quantized(model, array, dtype=np.int8, scale=None):
    scale = scale or float(np.abs(array).max()) / np.iinfo(dtype).max
    return model.constant(np.round(array / scale).astype(dtype), Quant(scale))


class FloatWeights:
    """Makes a float layer's operands. Any `form` but "float" has int8 weights."""

    def __init__(self, model, rng, form="float"):
        self.model, self.rng, self.form = model, rng, form

    def constant(self, array):
        return self.model.constant(array) if self.form == "float" else quantized(self.model, array)

    def matrix(self, rows, columns):
        return self.constant(normal(self.rng, rows, columns) / np.float32(np.sqrt(columns)))

    def peephole(self, units):
        return self.constant(normal(self.rng, units) / 2)

    def vector(self, size):
        return self.model.constant(normal(self.rng, size))

    def state(self, *shape):
        return self.model.variable(Spec(np.float32, shape=shape))


class IntegerWeights(FloatWeights):
    def __init__(self, model, rng):
        super().__init__(model, rng, "symmetric")

    def peephole(self, units):
        return quantized(self.model, normal(self.rng, units) / 2, np.int16)

    def vector(self, size):
        return self.model.constant(self.rng.integers(-4000, 4000, size, np.int32), Quant(1e-4))
