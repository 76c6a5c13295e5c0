"""Descriptor fields that Arm NN's schema lacks."""

import flatbuffers
import numpy as np
import pytest

from armnn_format.test_sharing import OUTPUT, table, tables
from onnx_format.models import refusal
from support.library import Session

INPUT, SOFTMAX, FLOOR = 9, 15, 24  # in the union Layer
FLOAT_32 = 1


def one_layer(kind, descriptor):
    """Input, a layer of that kind whose descriptor has these fields by slot, and Output."""
    builder = flatbuffers.Builder()
    info = table(builder, {0: builder.CreateNumpyVector(np.uint32([2]))}, {1: FLOAT_32})
    outputs = tables(builder, [table(builder, {1: info})])

    def base(index):
        builder.StartObject(2)
        builder.PrependUint64Slot(1, max(index - 1, 0), None)  # reads the layer before it
        return table(builder, {3: tables(builder, [builder.EndObject()]), 4: outputs}, {0: index})

    layers = {
        INPUT: table(builder, {0: table(builder, {0: base(0)})}),
        kind: table(builder, {0: base(1), 1: table(builder, {}, descriptor)}),
        OUTPUT: table(builder, {0: table(builder, {0: base(2)})}),
    }
    listed = tables(builder, [table(builder, {1: body}, {0: k}) for k, body in layers.items()])
    first, last = (builder.CreateNumpyVector(np.uint32([index])) for index in (0, 2))
    builder.Finish(table(builder, {0: listed, 1: first, 2: last}), file_identifier=b"ARMN")
    return bytes(builder.Output())


def test_known_fields_are_read():
    (y,) = Session(one_layer(SOFTMAX, {1: 0}), "reference").run([np.float32([3, 3])])
    assert y.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(("kind", "name", "slot"), [(SOFTMAX, "Softmax", 2), (FLOOR, "Floor", 0)])
def test_a_field_that_is_newer_than_ulna_is_refused(kind, name, slot):
    message = refusal(one_layer(kind, {slot: 1}))
    assert f"({name}): the option in field {slot} is newer than Ulna" in message
