"""Operators that a user registers."""

import numpy as np
import pytest

from support import BACKENDS
from support.custom import runtime_with_operator
from support.library import Session
from tflite_format.writer import Model, Spec


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", ["Append", "MaxPool3D"], ids=["new", "in place of Ulna's"])
def test_a_registered_operator_gets_its_options_and_follows_resizing(name, backend):
    model = Model()
    x = model.input(np.float32([0]), dynamic_axes=[0])
    model.output(model.op("NEG", [model.op(name, [x, None], Spec(np.float32), bytes([7, 8, 9]))]))
    with runtime_with_operator(name) as runtime:
        session = Session(model.to_bytes(), backend, runtime=runtime)
    assert session.run([np.float32([1, 2])])[0].tolist() == [-1, -2, -7, -8, -9]
    assert session.run([np.float32([3])])[0].tolist() == [-3, -7, -8, -9]
