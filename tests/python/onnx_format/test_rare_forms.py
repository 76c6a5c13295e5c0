"""Forms of operators that few exporters write."""

import numpy as np
import pytest

from onnx_format.models import (
    agree,
    as_source,
    ask,
    assert_close,
    floats,
    ints,
    node_agrees,
    one_node,
    oracle,
    parse,
    refusal,
)
from support.library import Session


def run(model, *inputs):
    return Session(as_source(model), "cpu").run(list(inputs))


@pytest.mark.parametrize(
    ("operator", "attributes"),
    [("MaxPool", {}), ("AveragePool", {}), ("AveragePool", {"count_include_pad": 1})],
)
def test_a_pool_overhangs_a_small_image(operator, attributes):
    node_agrees(operator, [floats(1, 5, 2, 7)], kernel_shape=[3, 3], strides=[2, 2], **attributes)


@pytest.mark.parametrize("flags", ["A", "B", "AB"])
def test_a_fused_matmul_has_its_rows_before_its_batch(flags):
    left = floats(3, 2, 6, 4) if "A" in flags else floats(2, 6, 3, 4)
    right = floats(5, 2, 6, 4) if "B" in flags else floats(2, 6, 5, 4)
    attributes = {f"transBatch{side}": 1 for side in flags}
    node_agrees("com.microsoft:FusedMatMul", [left, right], transB=1, **attributes)


def test_an_inverse_needs_pivots():
    matrices = floats(2, 3, 5, 5) + 4 * np.eye(5, dtype=np.float32)[::-1]
    matrices[..., 0, 0] = 0
    node_agrees("com.microsoft:Inverse", [matrices])


def test_regions_are_pooled():
    regions = np.array([[0, 1, 2, 13, 9], [1, -4, -3, 40, 5], [1, 5, 5, 5, 5], [0, 50, 50, 60, 60]])
    operands = [floats(2, 3, 8, 9), regions.astype(np.float32)]
    node_agrees("MaxRoiPool", operands, pooled_shape=[3, 2], spatial_scale=0.5)


def test_samples_follow_their_chances():
    chances = np.array([[0.1, 0, 0.6, 0.3], [0, 0, 0, 1]], np.float32)
    with np.errstate(divide="ignore"):
        logits = np.log(chances) + 5
    (samples,) = run(one_node("Multinomial", [logits], sample_size=4000, seed=1.0), logits)
    assert samples.dtype == np.int32
    shares = [np.bincount(row, minlength=4) / 4000 for row in samples]
    np.testing.assert_allclose(shares, chances, rtol=0.15)


def test_dropout_drops_only_when_it_is_told_to():
    x, ratio = floats(4000), np.array(0.25, np.float32)
    model = one_node("Dropout", [x, ratio, np.array(True)], fed=3, outputs=2, seed=1)
    agree(model, [x, ratio, np.array(False)])
    y, mask = run(model, x, ratio, np.array(True))
    assert abs(mask.mean() - 0.75) < 0.03
    np.testing.assert_allclose(y, x * mask / 0.75, rtol=1e-6)


@pytest.mark.parametrize("mask", [[3, 2], [3, 2, 1, 0], [3, 2, 0, 3, 6, 0, 3, 6]])
def test_attention_s_mask_has_ends_and_starts(mask):
    operands = [floats(2, 3, 8), floats(8, 24), floats(24), np.array(mask, np.int32)]
    node_agrees("com.microsoft:Attention", operands, num_heads=2, rotary_embedding_dim=0)


def grouped_operands(tokens, total, capacity):
    fresh = [floats(1, tokens, 32), floats(1, tokens, 16, seed=1), floats(1, tokens, 16, seed=2)]
    past = [floats(1, 2, capacity, 8, seed=seed) for seed in (3, 4)]
    return [*fresh, *past, np.array([total - 1], np.int32), np.array(total, np.int32)]


@pytest.mark.parametrize("causal", [0, 1])
def test_grouped_attention_spells_out_its_defaults(causal):
    defaults = {"k_quant_type": "NONE", "v_quant_type": "NONE", "sliding_window_cache": 0}
    operands = grouped_operands(3, 7, 4)
    options = {"num_heads": 4, "kv_num_heads": 2, "causal": causal, "outputs": 3}
    node_agrees("com.microsoft:GroupQueryAttention", operands, **options, **defaults)


@pytest.mark.parametrize(("tokens", "total"), [(1, 5), (1, 6), (1, 8), (3, 11), (8, 14), (8, 8)])
def test_a_cache_slides_with_its_window(tokens, total):
    operands = grouped_operands(tokens, total, 5)
    options = {"num_heads": 4, "kv_num_heads": 2, "local_window_size": 3, "sliding_window_cache": 1}
    model = one_node("com.microsoft:GroupQueryAttention", operands, fed=7, outputs=3, **options)
    held = total - 3 * -(-(total - 5) // 3)  # the rest of the cache is unspecified
    ours, theirs = (
        [y, *(cache[:, :, :held] for cache in caches)]
        for y, *caches in (run(model, *operands), ask(oracle(model), operands))
    )
    assert_close(ours, theirs)


def test_constant_operands_may_be_computed():
    text = """g (float[2,64] x) => (y) {
        bytes = Cast<to = 2>(wide)
        flipped = Transpose<perm = [2, 1, 0]>(bytes)
        scales = Abs(signed)
        y = com.microsoft.MatMulNBits<K = 64, N = 40, block_size = 32, weight_prepacked = 0>
            (x, flipped, scales)
    }"""
    wide = np.random.default_rng(0).integers(0, 256, (16, 2, 40), np.int32)
    agree(parse(text, wide=wide, signed=floats(80)), [floats(2, 64)])


def test_an_unsupported_output_is_refused_only_if_it_is_read():
    text = """g (float[1,2,8] x) => (%s) {
        y, mean = com.microsoft.SkipLayerNormalization(x, x, scale)
    }"""
    agree(parse(text % "y", scale=floats(8)), [floats(1, 2, 8)])
    assert "output 1 is not supported" in refusal(parse(text % "mean", scale=floats(8)))


def test_einsum_broadcasts_an_axis_that_it_sums():
    for shapes in [((3, 1), (2, 4)), ((3, 2), (1, 4))]:
        operands = [floats(*shape) for shape in shapes]
        agree(one_node("Einsum", operands, fed=2, equation="ij,jk->ik"), operands)


def test_a_scalar_may_be_fed_as_a_vector():
    model = parse("g (int64 rate) => (y) { y = Add(rate, rate) }")
    assert run(model, ints(21))[0] == 42
