"""An option that no lowering reads is refused, and one that cannot change a result is not."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from onnx_format.models import refusal as refusal_of_bytes
from support.library import Session
from tflite_format.compare import LiteRT, check, ulna_delegate
from tflite_format.writer import Model, Options, Spec

X = np.float32([[-1, 2]])


def refusal(model):
    return refusal_of_bytes(model.to_bytes())


class FutureTable:
    """An options table with one int32 in a slot that the schema lacks."""

    def __init__(self, slot):
        self.slot = slot

    def Pack(self, builder):
        builder.StartObject(self.slot + 1)
        builder.PrependInt32Slot(self.slot, 256, 0)
        return builder.EndObject()


def one_node(name, options=None, input_count=1, x=X):
    model = Model()
    model.output(model.op(name, [model.input(x)] * input_count, options=options))
    return model


def test_an_option_that_the_lowering_never_reads_is_refused():
    message = refusal(one_node("RELU", Options("LeakyRelu", alpha=0.5)))
    assert "node 't0_1' (RELU): the option 'alpha' is not supported" in message


def test_an_unread_option_may_have_its_default():
    check(one_node("RELU", Options("LeakyRelu", alpha=0.0)))


@pytest.mark.parametrize(
    ("name", "table", "slot"),
    [("ADD", "Add", 2), ("ADD", "Add", 9), ("MAXIMUM", "MaximumMinimum", 0)],
)
def test_a_field_that_is_newer_than_ulna_is_refused(name, table, slot):
    options = Options(table)
    options.table = FutureTable(slot)
    message = refusal(one_node(name, options, input_count=2))
    assert f"({name}): the option in field {slot} is newer than Ulna" in message


def pool(**extra):
    window = {"ksize": [1, 1, 1, 2, 1], "strides": [1] * 5, "padding": "VALID"}
    return one_node("MaxPool3D", window | extra, x=X.reshape(1, 1, 1, 2, 1))


def test_an_unread_key_of_a_custom_operator_is_refused():
    assert "(MaxPool3D): the option 'ceil_mode' is not supported" in refusal(pool(ceil_mode=True))


def test_a_converter_s_notes_in_a_custom_operator_are_not_options():
    model = pool(T=0, _output_quantized=False)
    assert Session(model.to_bytes(), "cpu").run(model.examples)[0].ravel().tolist() == [2]


def test_the_delegate_leaves_a_node_with_an_unread_option_to_the_host(capfd):
    model = pool(ceil_mode=True)
    with pytest.raises(RuntimeError, match="unresolved custom op"):  # LiteRT lacks it
        LiteRT(model.to_bytes(), delegate=ulna_delegate()).run(model.examples)
    assert "(MaxPool3D): the option 'ceil_mode' is not supported" in capfd.readouterr().err


def test_options_that_repeat_the_tensors_are_dismissed():
    model = Model()
    x = model.input(X)
    types = schema.TensorType
    cast = Options("Cast", in_data_type=types.FLOAT32, out_data_type=types.INT32)
    shape = Options("Shape", out_type=types.INT64)
    largest = Options("ArgMax", output_type=types.INT32)
    halves = [Spec(np.float32)] * 2
    model.output(
        model.op("CAST", [x], Spec(np.int32), cast),
        model.op("SHAPE", [x], Spec(np.int64), shape),
        model.op("ARG_MAX", [x, model.ints(1)], Spec(np.int32), largest),
        model.op("ADD", [x, x], options=Options("Add", pot_scale_int16=False)),
        model.op("PACK", [x, x], options=Options("Pack", values_count=2)),
        *model.op("SPLIT", [model.ints(1), x], halves, Options("Split", num_splits=2)),
    )
    check(model)
