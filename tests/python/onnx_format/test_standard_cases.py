"""ONNX's own operator tests, from the onnx package. None may give a wrong answer, and the only ones
refused are those listed here. The reference back end runs a .ulna copy of each."""

import re
import warnings

import numpy as np
import onnx
import pytest
from onnx.backend.test.case.node import collect_testcases

from onnx_format.models import as_source
from support import BACKENDS, UlnaError
from support.library import Session
from support.saving import saved

# Their answers are random, or they are about training.
LEFT_OUT = re.compile("training|bernoulli|random")

# The start of a test's name, and what its refusal must say.
REFUSED = {
    "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": "(AveragePool)",
    "constant_pad_negative_pads": "(pad)",
    "dequantizepacked_": "lacks: DequantizePacked",
    "image_decoder_": "lacks: ImageDecoder",
    "maxunpool_export_4d": "(MaxUnpool)",
    "pack_": "lacks: Pack",
    "tfidfvectorizer_": "lacks: TfIdfVectorizer",
    "unpack_": "lacks: Unpack",
}
REFUSED_COUNT = 36


def as_array(value):
    """None for a string, a sequence, or a type that NumPy lacks."""
    if isinstance(value, onnx.TensorProto):
        value = onnx.numpy_helper.to_array(value)
    if not isinstance(value, np.ndarray | np.generic):
        return None
    return np.asarray(value) if value.dtype.kind in "biuf" and value.dtype.isbuiltin == 1 else None


def exact_inverse_transform(x):
    """These cases' answers come from float32, and its noise around zero passes their own atol."""
    y = np.fft.ifft(x[..., 0].astype(np.complex128) + 1j * x[..., 1], axis=1)
    return np.stack([y.real, y.imag], axis=-1).astype(np.float32)


def runnable_cases():
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases(None)
    for case in cases:
        inputs, outputs = ([as_array(value) for value in side] for side in case.data_sets[0])
        is_standard = all(node.domain in ("", "ai.onnx") for node in case.model.graph.node)
        has_arrays = all(value is not None for value in inputs + outputs)
        if case.name in ("test_dft_inverse", "test_dft_inverse_opset19"):
            outputs = [exact_inverse_transform(inputs[0])]
        if is_standard and has_arrays and not LEFT_OUT.search(case.name):
            yield case, inputs, outputs


def assert_matches(case, got, expected):
    """Each element within the case's own tolerances, as in ONNX's runner."""
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(got, expected)
        return
    np.testing.assert_allclose(got, expected, rtol=case.rtol, atol=case.atol)


def listed_cause(case):
    """An expanded case spells its operator in others, so it passes although that one is missing."""
    name = case.name.removeprefix("test_")
    causes = (cause for start, cause in REFUSED.items() if name.startswith(start))
    return None if name.endswith("_expanded") else next(causes, None)


def fault(case, inputs, outputs, backend):
    cause = listed_cause(case)
    try:
        model = as_source(case.model)
        results = Session(saved(model) if backend == "reference" else model, backend).run(inputs)
        for got, expected in zip(results, outputs, strict=True):
            assert_matches(case, got, expected)
    except UlnaError as error:
        return None if cause and cause in error.stderr else f"is refused: {error}"
    except AssertionError as error:
        return f"is wrong: {error}"
    return cause and "passes, but is listed as refused"


def test_standard_cases():
    """One test, because making the cases takes longer than running them."""
    cases = list(runnable_cases())
    faults = [
        f"{case.name} on {backend} {problem}"
        for case, inputs, outputs in cases
        for backend in BACKENDS
        if (problem := fault(case, inputs, outputs, backend))
    ]
    if faults:
        pytest.fail("\n".join(faults))
    refused = sum(listed_cause(case) is not None for case, *_ in cases)
    print(f"{len(cases) - refused} of {len(cases)} pass")
    assert len(cases) > 1800
    assert refused == REFUSED_COUNT
