"""Writes small ONNX models, and holds Ulna's answers against ONNX Runtime's."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from support import BACKENDS, UlnaError
from support.library import Session

Model = onnx.ModelProto | Path
IR_VERSION = 10


def floats(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def integers(dtype: type, *shape: int, seed: int = 0) -> np.ndarray:
    limits = np.iinfo(dtype)
    return np.random.default_rng([seed, *shape]).integers(limits.min, limits.max, shape, dtype)


def ints(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


def parse(text: str, opset: int = 21, **constants: np.ndarray) -> onnx.ModelProto:
    """A model from ONNX's text form, with initializers."""
    opsets = f'"": {opset}, "com.microsoft": 1, "local": 1'
    model = onnx.parser.parse_model(f"<ir_version: {IR_VERSION}, opset_import: [{opsets}]>{text}")
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
    return model


def one_node(
    operator: str,
    operands: Sequence[np.ndarray | None],
    opset: int = 21,
    outputs: int = 1,
    fed: int = 1,
    is_open: bool = False,
    **attributes: object,
) -> onnx.ModelProto:
    """The first `fed` operands are inputs, with dynamic dimensions if asked; the rest constants."""
    names = ["" if value is None else f"x{i}" for i, value in enumerate(operands)]
    given = [(i, np.asarray(value)) for i, value in enumerate(operands) if value is not None]
    inputs = [
        helper.make_tensor_value_info(
            names[i],
            helper.np_dtype_to_tensor_dtype(value.dtype),
            [None] * value.ndim if is_open and value.ndim > 1 else value.shape,
        )
        for i, value in given
        if i < fed
    ]
    constants = [numpy_helper.from_array(value, names[i]) for i, value in given if i >= fed]
    results = [f"y{i}" for i in range(outputs)]
    domain, _, name = operator.rpartition(":")
    node = helper.make_node(name, names, results, "the node", domain=domain, **attributes)
    declared = [helper.make_empty_tensor_value_info(result) for result in results]
    return helper.make_model(
        helper.make_graph([node], "test", inputs, declared, constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)],
    )


def as_source(model: Model) -> bytes | Path:
    return model if isinstance(model, Path) else model.SerializeToString()


def oracle(model: Model) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(as_source(model), options)


def ask(session: onnxruntime.InferenceSession, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
    names = [given.name for given in session.get_inputs()]
    return session.run(None, dict(zip(names, map(np.asarray, inputs), strict=True)))


def assert_close(
    got: Sequence[np.ndarray], expected: Sequence[np.ndarray], share: float = 1e-5, lsbs: int = 0
) -> None:
    """Floats may be off by a share of the largest magnitude, and integers by some LSBs."""
    for ours, theirs in zip(got, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.dtype.kind == "f":
            largest = float(np.abs(theirs[np.isfinite(theirs)]).max(initial=0))
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=share * largest)
        else:
            assert np.abs(ours.astype(np.int64) - theirs.astype(np.int64)).max(initial=0) <= lsbs


def agree(model: Model, *runs: Sequence[np.ndarray], **tolerance: float) -> None:
    """Each list of inputs in turn, in one session of each back end, with and without passes."""
    theirs = oracle(model)
    answers = [ask(theirs, inputs) for inputs in runs]
    for backend, passes in [("reference", False), *((name, True) for name in BACKENDS)]:
        ours = Session(as_source(model), backend, passes=passes)
        for inputs, expected in zip(runs, answers, strict=True):
            assert_close(ours.run(inputs), expected, **tolerance)


def node_agrees(
    operator: str,
    operands: Sequence[np.ndarray | None],
    tolerance: Mapping[str, float] | None = None,
    **options: object,
) -> None:
    """With constant operands and static shapes, and with fed operands and dynamic shapes."""
    for fed, is_open in [(1, False), (len(operands), True)]:
        model = one_node(operator, operands, fed=fed, is_open=is_open, **options)
        agree(model, [value for value in operands[:fed] if value is not None], **(tolerance or {}))


def refusal(model: Model | bytes) -> str:
    with pytest.raises(UlnaError) as raised:
        Session(model if isinstance(model, bytes) else as_source(model), "reference")
    return raised.value.stderr
