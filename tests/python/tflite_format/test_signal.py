"""Fourier transforms, complex numbers and audio features."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.library import Session, UlnaError
from tflite_format.compare import OPTIMIZED, check, expect
from tflite_format.writer import Model, Spec

generators = st.integers(0, 2**31).map(np.random.default_rng)
batches = st.lists(st.integers(1, 3), max_size=2)


def rfft(x, lengths, are_constant=True):
    model = Model()
    operands = [
        model.input(x),
        (model.constant if are_constant else model.input)(np.int32(lengths)),
    ]
    model.output(model.op("RFFT2D", operands, Spec(np.complex64)))
    return model


@given(generators, batches, st.integers(1, 9), st.integers(1, 70), st.data())
def test_rfft_crops_or_pads_to_its_lengths(rng, batch, height, width, data):
    lengths = [2 ** data.draw(st.integers(0, 3)), 2 ** data.draw(st.integers(1, 7))]
    x = rng.normal(size=(*batch, height, width)).astype(np.float32)
    check(rfft(x, lengths, data.draw(st.booleans())))


@given(generators, st.integers(1, 7), st.integers(1, 50))
def test_rfft_of_any_length(rng, height, width):
    """LiteRT takes only powers of two."""
    x = rng.normal(size=(2, height, width)).astype(np.float32)
    expect(rfft(x, [height, width]), [[np.fft.rfft2(x).astype(np.complex64)]])


@pytest.mark.parametrize("name", ["REAL", "IMAG", "COMPLEX_ABS"])
@given(generators, batches, st.sampled_from([1, 1e30]))
def test_parts_of_complex_numbers(name, rng, shape, scale):
    x = (rng.normal(size=shape) + 1j * rng.normal(size=shape)) * scale
    model = Model()
    model.output(model.op(name, [model.input(np.complex64(x))], Spec(np.float32)))
    check(model)


def test_real_part_of_a_float_is_refused():
    model = Model()
    model.output(model.op("REAL", [model.input(np.ones((3, 2), np.float32))]))
    with pytest.raises(UlnaError, match="must be complex64, not float32"):
        Session(model.to_bytes(), "reference")


@given(generators, st.integers(1, 300), st.integers(2, 70), st.integers(1, 40), st.booleans())
def test_spectrogram(rng, samples, window, stride, is_squared):
    model = Model()
    x = model.input(rng.uniform(-1, 1, (samples, rng.integers(1, 3))).astype(np.float32))
    options = {"window_size": window, "stride": stride, "magnitude_squared": is_squared}
    model.output(model.op("AudioSpectrogram", [x], options=options))
    check(model, kernels=OPTIMIZED)


@given(
    generators,
    st.sampled_from([129, 257, 513]),
    st.sampled_from([16000, 22050, 44100]),
    st.sampled_from([(20, 4000), (0, 7600), (125, 3800)]),
    st.integers(13, 40),
    st.booleans(),
)
def test_mfcc(rng, bins, rate, limits, bands, is_rate_constant):
    model = Model()
    spectrogram = model.input(rng.exponential(size=(2, 3, bins)).astype(np.float32))
    rate = (model.constant if is_rate_constant else model.input)(np.int32([rate]))
    options = {
        "lower_frequency_limit": limits[0],
        "upper_frequency_limit": limits[1],
        "filterbank_channel_count": bands,
        "dct_coefficient_count": int(rng.integers(1, 14)),
    }
    model.output(model.op("Mfcc", [spectrogram, rate], options=options))
    check(model, kernels=OPTIMIZED)
