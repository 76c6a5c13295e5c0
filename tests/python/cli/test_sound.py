"""WAV files as inputs."""

import struct

import numpy as np
import pytest

from cli.models import identity, refusal, result, written
from support.cli import ulna
from tflite_format.writer import Quant

WAVE = np.array([0, 0.5, -0.25, -1, 0.75])
INTEGERS, FLOATS, MU_LAW, EXTENSIBLE = 1, 3, 7, 0xFFFE


def chunk(name, data):
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def encode(samples, width, encoding):
    if encoding == FLOATS:
        return samples.astype(f"<f{width}").tobytes()
    stored = np.round(samples * 2 ** (8 * width - 1)).astype("<i8") + 128 * (width == 1)
    return stored.reshape(-1, 1).view(np.uint8)[:, :width].tobytes()


def wav(samples, width=2, encoding=INTEGERS, rate=16000, is_extensible=False):
    channels = samples.size // len(samples)
    frame = channels * width
    tag = EXTENSIBLE if is_extensible else encoding
    form = struct.pack("<HHIIHH", tag, channels, rate, rate * frame, frame, 8 * width)
    if is_extensible:
        form += struct.pack("<HHIH14x", 22, 8 * width, 0, encoding)
    data = encode(samples, width, encoding)
    chunks = chunk(b"fmt ", form) + chunk(b"LIST", b"odd") + chunk(b"data", data)
    return chunk(b"RIFF", b"WAVE" + chunks)


@pytest.mark.parametrize("is_extensible", [False, True])
@pytest.mark.parametrize(
    ("width", "encoding"), [(n, INTEGERS) for n in (1, 2, 3, 4)] + [(4, FLOATS), (8, FLOATS)]
)
def test_every_kind_of_sample(tmp_path, width, encoding, is_extensible):
    file = written(tmp_path, "x.wav", wav(WAVE, width, encoding, is_extensible=is_extensible))
    np.testing.assert_array_equal(result(identity(tmp_path, [-1]), file), WAVE)


@pytest.mark.parametrize(
    ("shape", "dtype", "quant", "expected"),
    [
        ([-1, -1], "f4", None, [WAVE]),
        ([1, 3], "f4", None, [WAVE[:3]]),
        ([-1, 7], "f4", None, [[*WAVE, 0, 0]]),
        ([5, 1], "i2", None, WAVE[:, None] * 32768),
        ([6], "i1", Quant(0.25, 1), [1, 3, 0, -3, 4, 1]),
    ],
)
def test_sound_is_fitted_to_its_input(tmp_path, shape, dtype, quant, expected):
    got = result(identity(tmp_path, shape, dtype, quant), written(tmp_path, "x.wav", wav(WAVE)))
    np.testing.assert_array_equal(got, np.array(expected, dtype), strict=True)


def test_channels_are_mixed_and_cutting_is_told(tmp_path):
    model = identity(tmp_path, [4])
    file = written(tmp_path, "x.wav", wav(np.stack([WAVE, 0 * WAVE], axis=1)))
    np.testing.assert_array_equal(result(model, file), WAVE[:4] / 2)
    assert "takes 4 samples" in ulna("run", model, "-i", file).stderr


def test_a_file_that_was_written_to_a_pipe(tmp_path):
    streamed = wav(WAVE).replace(b"data\x0a\0\0\0", b"data\xff\xff\xff\xff")
    got = result(identity(tmp_path, [-1]), written(tmp_path, "x.wav", streamed))
    np.testing.assert_array_equal(got, WAVE)


def tone(hertz, rate):
    return 0.4 * np.sin(2 * np.pi * hertz * np.arange(rate // 10) / rate)


@pytest.mark.parametrize(("rate", "flags"), [(16000, []), (48000, ["--rate", 48000])])
def test_resampling_keeps_a_tone_and_drops_what_would_alias(tmp_path, rate, flags):
    sound = tone(1000, 44100) + (rate < 44100) * tone(12000, 44100)
    file = written(tmp_path, "x.wav", wav(sound, rate=44100))
    got = result(identity(tmp_path, [-1]), file, *flags)
    np.testing.assert_allclose(got[50:-50], tone(1000, rate)[50:-50], atol=1e-3)


@pytest.mark.parametrize(
    ("shape", "contents", "cause"),
    [
        ([-1], wav(WAVE)[:-3], "ends early"),
        ([-1], wav(WAVE)[:20], "ends early"),
        ([-1], wav(WAVE, 1, MU_LAW), "compressed"),
        ([-1], wav(WAVE, rate=1), "too low"),
        ([1, 49, 10], wav(WAVE), "spectrogram"),
    ],
    ids=range(5),
)
def test_bad_sound(tmp_path, shape, contents, cause):
    file = written(tmp_path, "x.wav", contents)
    assert cause in refusal("run", identity(tmp_path, shape), "-i", file)


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF])
def test_streamed_sound_goes_on_to_the_end_of_the_file(tmp_path, size):
    whole, field = wav(WAVE), struct.pack("<I", size)
    head, _, samples = whole.partition(b"data")
    file = written(tmp_path, "x.wav", b"RIFF" + field + head[8:] + b"data" + field + samples[4:])
    np.testing.assert_array_equal(result(identity(tmp_path, [-1]), file), WAVE)


def test_a_chunk_after_empty_sound_is_not_played(tmp_path):
    empty = wav(WAVE).partition(b"data")[0] + chunk(b"data", b"") + chunk(b"LIST", b"INFO")
    file = written(tmp_path, "x.wav", empty)
    assert "no samples" in refusal("run", identity(tmp_path, [-1]), "-i", file)


@pytest.mark.parametrize("limit", ["memory_bytes", "tensor_bytes"])
@pytest.mark.parametrize(("count", "rate"), [(600_000, 16000), (10_000, 250)])
def test_sound_keeps_to_the_limits(tmp_path, limit, count, rate):
    file = written(tmp_path, "x.wav", wav(np.zeros(count), width=1, rate=rate))
    command = "run", identity(tmp_path, [8]), "-i", file, "--rate", 16000, "--limit"
    assert f"the limit {limit}=2097152" in refusal(*command, f"{limit}=2M")
    assert ulna(*command, f"{limit}=4M").returncode == 0
