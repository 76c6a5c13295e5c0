"""Measures the time that a decoder of 30 layers spends on reshaping, for each token.

PYTHONPATH=build/python python bench/reshaping.py
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx

import ulna
from decoders import FusedDecoder, TorchDecoder, inputs_for

# The cache's lengths. They are short, since resizing an input also zeroes it.
PAST_LENGTHS = range(16, 144)


def seconds_to_prepare(session: ulna.Session, inputs: list[np.ndarray]) -> float:
    start = time.perf_counter()
    session.output_shapes(*inputs)
    return time.perf_counter() - start


def seconds_to_reshape(session: ulna.Session, past: int) -> float:
    """Preparing again for the same shapes costs only the call from Python, which is taken off."""
    inputs = inputs_for(past)
    seconds = seconds_to_prepare(session, inputs) - seconds_to_prepare(session, inputs)
    session.run(*inputs)
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, decoder in ("onnxruntime-genai", FusedDecoder()), ("torch.onnx", TorchDecoder()):
            path = Path(folder, f"{name}.onnx")
            onnx.save(decoder.build(), path)
            model = ulna.load(path, threads=1)
            session = model.session()
            times = [1e6 * seconds_to_reshape(session, past) for past in PAST_LENGTHS][1:]
            print(
                f"{name}: {len(model.steps())} steps, a median of {statistics.median(times):.0f} µs"
                f" and a mean of {statistics.mean(times):.0f} µs,"
                f" an arena of {session.memory().arena} bytes"
            )


if __name__ == "__main__":
    main()
