"""Attention that hides keys, exported and run on the reference model."""

from onnx_format.models import floats, ints, one_node
from tosa_format.test_export import check


def test_a_mask_a_count_a_window_and_a_cap():
    operands = [floats(1, 2, 4, 8), floats(1, 1, 6, 8), floats(1, 1, 6, 3), floats(4, 6) > -0.5]
    options = {"is_causal": 1, "left_window_size": 2, "softcap": 1.5}
    model = one_node("Attention", [*operands, None, None, ints(5)], opset=25, fed=4, **options)
    check(model.SerializeToString(), operands)
