"""LSTM and RNN. Each model runs several times in a row, so that its state counts."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from support import BACKENDS
from support.library import Session, UlnaError
from tflite_format.compare import LiteRT, check, expect
from tflite_format.stateful import (
    NONE,
    TANH,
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
class Cell:
    inputs: int
    units: int
    projected: int | None = None
    coupled: bool = False
    peepholes: bool = False
    projection_bias: bool = False

    @property
    def outputs(self):
        return self.projected or self.units

    def gates(self, make, count=4):
        return [None if self.coupled and gate == 0 else make(gate) for gate in range(count)]

    def weights(self, maker):
        """The 17 operands that follow an LSTM's input."""
        return [
            *self.gates(lambda _: maker.matrix(self.units, self.inputs)),
            *self.gates(lambda _: maker.matrix(self.units, self.outputs)),
            *self.gates(lambda _: maker.peephole(self.units) if self.peepholes else None, 3),
            *self.gates(lambda _: maker.vector(self.units)),
            self.projected and maker.matrix(self.outputs, self.units),
            maker.vector(self.outputs) if self.projected and self.projection_bias else None,
        ]

    def states(self, maker, batch):
        return [maker.state(batch, self.outputs), maker.state(batch, self.units)]


cells = st.builds(
    Cell, sizes, st.integers(4, 19), st.none() | sizes, st.booleans(), st.booleans(), st.booleans()
)


@dataclass
class Sequence:
    """The leading axes of a layer's input. With no `timesteps`, it is a single timestep."""

    batch: int
    timesteps: int | None
    time_major: bool = False

    def shape(self, width):
        if self.timesteps is None:
            return (self.batch, width)
        return (
            *((self.timesteps, self.batch) if self.time_major else (self.batch, self.timesteps)),
            width,
        )

    def lstm(self, **fields):
        if self.timesteps is None:
            return "LSTM", Options("LSTM", **fields)
        options = Options("UnidirectionalSequenceLSTM", time_major=self.time_major, **fields)
        return "UNIDIRECTIONAL_SEQUENCE_LSTM", options


sequences = st.builds(Sequence, few, st.integers(1, 5), st.booleans())
steps_or_sequences = sequences | st.builds(Sequence, few, st.none())
clips = st.sampled_from([0.0, 0.7, 10.0])


def add_float_lstm(model, maker, cell, sequence, normalized=False, **fields):
    x = model.input(np.zeros(sequence.shape(cell.inputs), np.float32))
    norms = cell.gates(lambda _: maker.vector(cell.units)) if normalized else [None] * 4
    name, options = sequence.lstm(**{"fused_activation_function": TANH, **fields})
    operands = [x, *cell.weights(maker), *cell.states(maker, sequence.batch), *norms]
    model.output(model.op(name, operands, options=options))


@settings(max_examples=60)
@given(
    generators, cells, steps_or_sequences, weight_forms, st.booleans(), activations, clips, clips
)
def test_lstm(rng, cell, sequence, form, normalized, activation, cell_clip, projection_clip):
    assume(activation != NONE)  # LiteRT then gates a stale buffer instead of the cell
    # A state that is clipped at both ends puts its zero point on an exact tie, 127.5.
    assume(not (form == "asymmetric" and cell.projected and projection_clip == 0.7))
    model = Model()
    add_float_lstm(
        model,
        FloatWeights(model, rng, form),
        cell,
        sequence,
        normalized,
        fused_activation_function=activation,
        cell_clip=cell_clip,
        proj_clip=projection_clip,
        asymmetric_quantize_inputs=form == "asymmetric",
    )
    check(model, fresh_runs(model, rng), tolerance=1e-4)


class HalfWeights(FloatWeights):
    """Weights that are computed, as after conversion to float16."""

    def constant(self, array):
        half = self.model.constant(array.astype(np.float16))
        return self.model.op("DEQUANTIZE", [half], Spec(np.float32, shape=array.shape))


@settings(max_examples=5)
@given(generators, cells, sequences)
def test_lstm_with_computed_weights(rng, cell, sequence):
    model = Model()
    add_float_lstm(model, HalfWeights(model, rng), cell, sequence)
    check(model, fresh_runs(model, rng))


@settings(max_examples=8)
@given(generators, sizes, sizes, st.booleans(), sequences)
def test_lstm_with_diagonal_recurrence(rng, inputs, units, coupled, sequence):
    model, cell = Model(), Cell(inputs, units, coupled=coupled)
    maker = FloatWeights(model, rng)
    weights = cell.weights(maker)
    weights[4:8] = cell.gates(lambda _: maker.peephole(units))
    x = model.input(np.zeros(sequence.shape(inputs), np.float32))
    name, options = sequence.lstm(fused_activation_function=TANH, diagonal_recurrent_tensors=True)
    model.output(model.op(name, [x, *weights, *cell.states(maker, sequence.batch)], None, options))
    check(model, fresh_runs(model, rng))


def test_lstm_takes_sequences_of_any_length_and_can_be_reset():
    rng, model, cell = np.random.default_rng(0), Model(), Cell(3, 5)
    maker = FloatWeights(model, rng)
    x = model.input(np.zeros((1, 1, 3), np.float32), dynamic_axes=[1])
    name, options = Sequence(1, 1).lstm(fused_activation_function=TANH)
    model.output(model.op(name, [x, *cell.weights(maker), *cell.states(maker, 1)], None, options))
    whole = normal(rng, 1, 9, 3)
    (expected,) = LiteRT(model.to_bytes()).run([whole])
    for backend in BACKENDS:
        session = Session(model.to_bytes(), backend)
        for cuts in ([2, 3], [8]):
            pieces = [session.run([piece])[0] for piece in np.split(whole, cuts, axis=1)]
            np.testing.assert_allclose(np.concatenate(pieces, axis=1), expected, atol=1e-5)
            session.reset()


def integer_lstm(rng, cell, sequence, normalized=False, cell_bits=4, **fields):
    model = Model()
    maker = IntegerWeights(model, rng)
    x_quant, y_quant = (Quant(scale, rng.integers(-30, 30)) for scale in (0.02, 0.009))
    x = model.input(np.zeros(sequence.shape(cell.inputs), np.int8), x_quant)
    states = [
        model.variable(Spec(np.int8, y_quant, (sequence.batch, cell.outputs))),
        model.variable(
            Spec(np.int16, Quant(2.0 ** (cell_bits - 15)), (sequence.batch, cell.units))
        ),
    ]
    norms = cell.gates(lambda _: maker.peephole(cell.units)) if normalized else [None] * 4
    inner = [Spec(np.int16, Quant(rng.uniform(2e-4, 6e-4))) for _ in range(4)]
    inner.append(Spec(np.int8, Quant(0.004, 30) if cell.projected else y_quant))
    name, options = sequence.lstm(fused_activation_function=TANH, **fields)
    operands = [x, *cell.weights(maker), *states, *norms]
    model.output(model.op(name, operands, Spec(np.int8, y_quant), options, inner))
    return model


@settings(max_examples=60)
@given(generators, cells, steps_or_sequences, st.booleans(), st.integers(0, 6), clips, clips)
def test_integer_lstm_is_exact(rng, cell, sequence, normalized, cell_bits, cell_clip, proj_clip):
    if cell.peepholes and cell.projected:
        cell.projected = cell.units  # LiteRT applies only as many peepholes as it has outputs
    model = integer_lstm(
        rng, cell, sequence, normalized, cell_bits, cell_clip=cell_clip, proj_clip=proj_clip
    )
    check(model, fresh_runs(model, rng), lsb=0)


def test_integer_lstm_does_not_drift_over_long_sequences():
    rng = np.random.default_rng(1)
    model = integer_lstm(rng, Cell(28, 20), Sequence(1, 28), cell_clip=10.0)
    check(model, fresh_runs(model, rng, 20), lsb=0)


class RoundedWeights(FloatWeights):
    """The same numbers whether they are stored as floats or as the integers of a 16x8 model."""

    def rounded(self, array, dtype, scale):
        if self.form == "float":
            return self.model.constant(np.round(array / scale) * np.float32(scale))
        return quantized(self.model, array, dtype, scale)

    def constant(self, array):
        return self.rounded(np.clip(array, -1.9, 1.9), np.int8, 2.0**-6)

    def vector(self, size):
        return self.rounded(normal(self.rng, size), np.int64, 2.0**-18)


def test_lstm_with_16_bit_activations_follows_the_float_one():
    """LiteRT has no kernel for these, which the converter writes for microcontrollers."""
    cell, sequence, x_step, y_scale = Cell(6, 7), Sequence(2, 5), 2.0**-12, 2.0**-14
    real, model = Model(), Model()
    add_float_lstm(real, RoundedWeights(real, np.random.default_rng(2)), cell, sequence)
    maker = RoundedWeights(model, np.random.default_rng(2), "symmetric")
    example = (normal(np.random.default_rng(3), *sequence.shape(6)) / x_step).astype(np.int16)
    x = model.input(example, Quant(x_step))
    states = [model.variable(Spec(np.int16, Quant(scale), (2, 7))) for scale in (y_scale, 2.0**-11)]
    name, options = sequence.lstm(fused_activation_function=TANH)
    y = model.op(name, [x, *cell.weights(maker), *states], Spec(np.int16, Quant(y_scale)), options)
    model.output(y)
    (expected,) = LiteRT(real.to_bytes()).run([example * np.float32(x_step)])
    expect(model, [[np.round(expected / y_scale).astype(np.int16)]])


@given(generators, few, sizes, sizes, st.booleans())
def test_basic_lstm(rng, batch, inputs, units, is_quantized):
    model = Model()

    def spec(dtype, scale, zero_point=0, shape=None):
        if is_quantized:
            return Spec(dtype, Quant(scale, zero_point), shape)
        return Spec(np.float32, None, shape)

    hidden = spec(np.uint8, 2.0**-7, 128, (batch, units))
    cell = spec(np.int16, 2.0**-11, 0, (batch, units))
    weights, bias = normal(rng, 4 * units, inputs + units) / 4, normal(rng, 4 * units)
    if is_quantized:
        weights = model.constant((weights * 64 + 120).astype(np.uint8), Quant(2.0**-6, 120))
        bias = quantized(model, bias, np.int32, 2.0**-13)
    else:
        weights, bias = model.constant(weights), model.constant(bias)
    x = model.input(np.zeros((batch, inputs), hidden.type), hidden.quant)
    last_hidden, last_cell = (
        model.input(np.zeros(s.shape, s.type), s.quant) for s in (hidden, cell)
    )
    outputs = [hidden, cell, spec(np.uint8, 2.0**-7, 128), spec(np.int16, 2.0**-12)]
    options = Options("LSTM", fused_activation_function=TANH, kernel_type=1)
    model.output(model.op("LSTM", [x, last_hidden, weights, bias, last_cell], outputs, options)[0])
    check(model, fresh_runs(model, rng))


second_inputs = st.sampled_from([None, "backward", "weighted"])


def check_both_ways(model, name, operands, options, rng):
    """LiteRT overruns its buffers when it merges some outputs, so here that is done for it."""
    is_merged, options.table.mergeOutputs = options.table.mergeOutputs, False
    model.output(*model.op(name, operands, [Spec(np.float32)] * 2, options))
    oracle, runs = LiteRT(model.to_bytes()), fresh_runs(model, rng)
    expected = [oracle.run(inputs) for inputs in runs]
    if is_merged:
        options.table.mergeOutputs = True
        del model.subgraph.operators[0].outputs[1], model.subgraph.outputs[1]
        expected = [[np.concatenate(pair, axis=-1)] for pair in expected]
    expect(model, expected, runs, tolerance=1e-4)


@given(generators, cells, sequences, weight_forms, second_inputs, st.booleans(), clips)
def test_bidirectional_lstm(rng, cell, sequence, form, second, merged, clip):
    model = Model()
    maker = FloatWeights(model, rng, "float" if second == "weighted" else form)
    x = model.input(np.zeros(sequence.shape(cell.inputs), np.float32))
    operands = [x, *cell.weights(maker), *cell.weights(maker)]
    operands += [*cell.states(maker, sequence.batch), *cell.states(maker, sequence.batch)]
    operands.append(second and model.input(model.examples[0]))
    for _ in range(2):
        operands += cell.gates(
            lambda _: maker.matrix(cell.units, cell.inputs) if second == "weighted" else None
        )
    options = Options(
        "BidirectionalSequenceLSTM",
        fused_activation_function=TANH,
        cell_clip=clip,
        proj_clip=clip,
        merge_outputs=merged,
        time_major=sequence.time_major,
        asymmetric_quantize_inputs=form == "asymmetric",
    )
    check_both_ways(model, "BIDIRECTIONAL_SEQUENCE_LSTM", operands, options, rng)


def rnn_operands(maker, batch, inputs, units):
    weights = [maker.matrix(units, inputs), maker.matrix(units, units)]
    return [*weights, maker.vector(units), maker.state(batch, units)]


@given(generators, sizes, sizes, steps_or_sequences, weight_forms, activations)
def test_rnn(rng, inputs, units, sequence, form, activation):
    model = Model()
    x = model.input(np.zeros(sequence.shape(inputs), np.float32))
    operands = [x, *rnn_operands(FloatWeights(model, rng, form), sequence.batch, inputs, units)]
    fields = {
        "fused_activation_function": activation,
        "asymmetric_quantize_inputs": form == "asymmetric",
    }
    if sequence.timesteps is None:
        model.output(model.op("RNN", operands, options=Options("RNN", **fields)))
    else:
        options = Options("SequenceRNN", time_major=sequence.time_major, **fields)
        model.output(model.op("UNIDIRECTIONAL_SEQUENCE_RNN", operands, options=options))
    check(model, fresh_runs(model, rng), tolerance=1e-4)


@given(generators, sizes, sizes, sizes, sequences, weight_forms, second_inputs, st.booleans())
def test_bidirectional_rnn(rng, inputs, forward, backward, sequence, form, second, merged):
    # Batch-major, LiteRT ignores a backward input. Time-major with int8 weights, its forward half
    # differs from its own one-way RNN.
    assume(form == "float" if sequence.time_major else second != "backward")
    model = Model()
    maker = FloatWeights(model, rng, "float" if second == "weighted" else form)
    operands = [model.input(np.zeros(sequence.shape(inputs), np.float32))]
    for units in (forward, backward):
        operands += rnn_operands(maker, sequence.batch, inputs, units)
    operands.append(second and model.input(model.examples[0]))
    for units in (forward, backward):
        operands.append(maker.matrix(units, inputs) if second == "weighted" else None)
    options = Options(
        "BidirectionalSequenceRNN",
        fused_activation_function=TANH,
        merge_outputs=merged,
        time_major=sequence.time_major,
        asymmetric_quantize_inputs=form == "asymmetric",
    )
    check_both_ways(model, "BIDIRECTIONAL_SEQUENCE_RNN", operands, options, rng)


@pytest.mark.parametrize(
    ("slot", "replacement", "message"),
    [
        (5, None, "input 5 is missing"),
        (14, None, "input 14 is missing"),
        (19, None, "input 19 is missing"),
        (18, np.zeros((1, 4), np.float32), "input 18 must be a variable tensor"),
        (3, np.zeros((5, 3), np.float32), r"the weights must have shape \[16,3\], not \[17,3\]"),
    ],
)
def test_malformed_lstm_is_refused(slot, replacement, message):
    model = Model()
    add_float_lstm(model, FloatWeights(model, np.random.default_rng(0)), Cell(3, 4), Sequence(1, 2))
    index = -1 if replacement is None else model.constant(replacement).index
    model.subgraph.operators[0].inputs[slot] = index
    with pytest.raises(UlnaError, match=f"UNIDIRECTIONAL_SEQUENCE_LSTM.*{message}"):
        Session(model.to_bytes(), "reference")


def test_integer_lstm_with_8_bit_gates_is_refused():
    model = integer_lstm(np.random.default_rng(0), Cell(3, 4), Sequence(1, None))
    model.subgraph.operators[0].intermediates = model.subgraph.operators[0].intermediates[:4] * 3
    with pytest.raises(UlnaError, match="16-bit gates, and this has 12"):
        Session(model.to_bytes(), "reference")
