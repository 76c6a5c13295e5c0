"""SVDF. Each model runs until its memory has filled and moved on."""

from dataclasses import dataclass

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tflite_format.compare import check
from tflite_format.stateful import (
    RELU,
    FloatWeights,
    IntegerWeights,
    activations,
    few,
    fresh_runs,
    generators,
    normal,
    quantized,
    sizes,
    weight_forms,
)
from tflite_format.writer import Model, Options, Quant, Spec


@dataclass
class Svdf:
    batch: int
    inputs: int
    units: int
    rank: int
    memory: int
    has_bias: bool

    @property
    def filters(self):
        return self.units * self.rank

    def add(self, model, x, maker, time_weights, state, output=None, **fields):
        features = maker.matrix(self.filters, self.inputs)
        bias = maker.vector(self.units) if self.has_bias else None
        state.shape = (self.batch, self.filters * self.memory)
        operands = [x, features, time_weights, bias, model.variable(state)]
        return model.op("SVDF", operands, output, Options("SVDF", rank=self.rank, **fields))


svdfs = st.builds(Svdf, few, sizes, sizes, few, st.integers(1, 5), st.booleans())


@given(generators, svdfs, weight_forms, activations)
def test_svdf(rng, svdf, form, activation):
    model = Model()
    maker = FloatWeights(model, rng, form)
    x = model.input(np.zeros((svdf.batch, svdf.inputs), np.float32))
    y = svdf.add(
        model,
        x,
        maker,
        maker.matrix(svdf.filters, svdf.memory),
        Spec(np.float32),
        fused_activation_function=activation,
        asymmetric_quantize_inputs=form == "asymmetric",
    )
    model.output(y)
    check(model, fresh_runs(model, rng, svdf.memory + 2), tolerance=1e-4)


def integer_svdf(rng, svdf):
    model = Model()
    x = model.input(np.zeros((svdf.batch, svdf.inputs), np.int8), Quant(0.02, 7))
    time_weights = quantized(model, normal(rng, svdf.filters, svdf.memory) / 4, np.int16, 2e-3)
    state, output = Spec(np.int16, Quant(1e-3)), Spec(np.int8, Quant(0.03, rng.integers(-128, 20)))
    maker = IntegerWeights(model, rng)
    model.output(
        svdf.add(model, x, maker, time_weights, state, output, fused_activation_function=RELU)
    )
    return model


@given(generators, svdfs)
def test_integer_svdf(rng, svdf):
    model = integer_svdf(rng, svdf)
    check(model, fresh_runs(model, rng, svdf.memory + 2))
