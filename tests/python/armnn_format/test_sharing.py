"""Arm NN never shares a file's parts between layers, but the format allows it."""

import flatbuffers
import numpy as np
import pytest

from onnx_format.models import refusal
from support.library import Session

CONSTANT, OUTPUT = 5, 11  # in the union Layer
SIGNED_8 = 9


def table(builder, links, words=None):
    """Its fields by slot: references, and scalars of up to four bytes."""
    words = words or {}
    builder.StartObject(max([*links, *words]) + 1)
    for slot, link in links.items():
        builder.PrependUOffsetTRelativeSlot(slot, link, 0)
    for slot, word in words.items():
        builder.PrependUint32Slot(slot, word, None)
    return builder.EndObject()


def tables(builder, links):
    builder.StartVector(4, len(links), 4)
    for link in reversed(links):
        builder.PrependUOffsetTRelative(link)
    return builder.EndVector()


def constants(count, name_length=1, size=1, scale_count=0):
    """Constant layers that share all but their numbers, each with an Output layer."""
    builder = flatbuffers.Builder()
    numbers = builder.CreateNumpyVector
    name = builder.CreateString("n" * name_length)
    lists = {0: numbers(np.uint32([size])), 4: numbers(np.ones(scale_count, np.float32))}
    info = table(builder, lists, {1: SIGNED_8})
    data = table(builder, {0: numbers(np.zeros(size, np.int8))})
    constant = table(builder, {0: info, 2: data}, {1: 1})
    output_slots = tables(builder, [table(builder, {1: info})])
    layers = []
    for index in range(count):
        base = table(builder, {1: name, 4: output_slots}, {0: index})
        layers.append(table(builder, {1: table(builder, {0: base, 1: constant})}, {0: CONSTANT}))
        builder.StartObject(2)
        builder.PrependUint64Slot(1, index, None)  # the connection: this layer, and its slot 0
        base = table(builder, {3: tables(builder, [builder.EndObject()])}, {0: count + index})
        layer = table(builder, {0: table(builder, {0: base})})
        layers.append(table(builder, {1: layer}, {0: OUTPUT}))
    outputs = numbers(np.arange(count, 2 * count, dtype=np.uint32))
    root = table(builder, {0: tables(builder, layers), 1: numbers(np.uint32([])), 2: outputs})
    builder.Finish(root, file_identifier=b"ARMN")
    return bytes(builder.Output())


def test_layers_may_share_their_parts():
    results = Session(constants(3, size=2, scale_count=2), "reference").run([])
    assert [result.tolist() for result in results] == [[0, 0]] * 3


@pytest.mark.parametrize(
    "shared", [{"name_length": 200_000}, {"size": 200_000}, {"size": 20_000, "scale_count": 20_000}]
)
def test_shared_parts_cannot_make_a_small_file_vast(shared):
    assert "out of all proportion" in refusal(constants(1000, **shared))
