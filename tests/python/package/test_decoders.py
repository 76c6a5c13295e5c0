"""The decoders of bench/reshaping.py, token by token in one session, against ONNX Runtime."""

import importlib

import numpy as np
import onnxruntime
import pytest

import ulna
from support import ROOT


@pytest.mark.parametrize("form", ["FusedDecoder", "TorchDecoder"])
def test_decoding_follows_onnx_runtime(form, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "bench")
    decoders = importlib.import_module("decoders")
    path = tmp_path / "decoder.onnx"
    path.write_bytes(getattr(decoders, form)().build().SerializeToString())
    oracle, session = onnxruntime.InferenceSession(path), ulna.load(path, threads=1).session()
    names = [port.name for port in oracle.get_inputs()]
    for past, length in [(0, 5), *((past, 1) for past in range(5, 14)), (0, 2), (2, 1)]:
        inputs = decoders.inputs_for(past, length)
        expected = oracle.run(None, dict(zip(names, inputs, strict=True)))
        for actual, wanted in zip(session.run(*inputs), expected, strict=True):
            np.testing.assert_allclose(actual, wanted, atol=1e-4 * np.abs(wanted).max())
