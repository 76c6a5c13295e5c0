"""The operators that ONNX Runtime's transformer optimizer and model builder write."""

import ml_dtypes
import numpy as np
import pytest

from onnx_format.models import agree, floats, integers, ints, node_agrees, one_node, refusal

LENGTHS = np.int32([5, 3])
FLAGS = np.int32([[1, 1, 0, 1, 1], [0, 1, 1, 1, 0]])
MASKS = pytest.mark.parametrize(
    "mask",
    [None, LENGTHS, FLAGS, np.tril(np.ones((2, 5, 5), np.int32))],
    ids=["no mask", "lengths", "keys", "queries and keys"],
)


def agrees(operator, operands, **options):
    node_agrees(f"com.microsoft:{operator}", operands, **options)


@MASKS
def test_attention(mask):
    operands = [floats(2, 5, 8), floats(8, 20) / 3, floats(20), mask, None, floats(1, 2, 5, 5)]
    agrees("Attention", operands, num_heads=2, qkv_hidden_sizes=[8, 8, 4], scale=0.3)


def test_attention_with_a_past():
    operands = [floats(2, 2, 8), floats(8, 24) / 3, floats(24), FLAGS, floats(2, 2, 2, 3, 4)]
    agrees("Attention", operands, outputs=2, num_heads=2, unidirectional=1)


def test_quantized_attention():
    operands = [integers(np.uint8, 2, 5, 8), integers(np.int8, 8, 24) // 2, floats(24)]
    operands += [np.float32(0.01), np.abs(floats(24)) / 99, LENGTHS, np.uint8(120)]
    agrees("QAttention", [*operands, np.zeros(24, np.int8)], num_heads=2)


@MASKS
def test_multi_head_attention(mask):
    operands = [floats(2, 5, 8), floats(2, 5, 8, seed=1), floats(2, 5, 6), floats(22), mask]
    agrees("MultiHeadAttention", [*operands, floats(2, 2, 5, 5)], num_heads=2)


def test_multi_head_attention_with_a_cache():
    query, past = floats(2, 2, 8), [floats(2, 2, 3, 4, seed=seed) for seed in (0, 1)]
    agrees("MultiHeadAttention", [query, *past, floats(24)], num_heads=2)
    operands = [query, query / 2, -query, None, None, None, *past]
    agrees("MultiHeadAttention", operands, outputs=3, num_heads=2, unidirectional=1)


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"do_rotary": 1},
        {"do_rotary": 1, "rotary_interleaved": 1},
        {"local_window_size": 2},
        {"softcap": 1.5, "scale": 0.4},
    ],
    ids=str,
)
def test_group_query_attention_takes_a_prompt_and_then_a_token(is_packed, options):
    def step(tokens, past):
        fresh = [floats(2, tokens, 64), floats(2, tokens, 32), floats(2, tokens, 32, seed=1)]
        fresh = [np.concatenate(fresh, 2), None, None] if is_packed else fresh
        caches = [floats(2, 2, past, 16, seed=seed) for seed in (0, 1)]
        total = tokens + past
        return [*fresh, *caches, np.int32([total - 1] * 2), np.int32(total)]

    tables = [floats(9, 8), floats(9, 8, seed=1)] if options.get("do_rotary") else []
    options = options | {"num_heads": 4, "kv_num_heads": 2, "outputs": 3, "is_open": True}
    model = one_node("com.microsoft:GroupQueryAttention", step(4, 0) + tables, fed=7, **options)
    agree(model, *([x for x in step(*sizes) if x is not None] for sizes in [(4, 0), (1, 4)]))


def test_group_query_attention_in_a_cache_with_room_to_spare():
    caches = [floats(2, 1, 7, 8, seed=seed) for seed in (0, 1)]
    for cache in caches:
        cache[0, :, 4:] = cache[1, :, 2:] = 0
    operands = [floats(2, 1, 16), floats(2, 1, 8), floats(2, 1, 8, seed=1), *caches]
    operands += [np.int32([4, 2]), np.int32(5)]
    agrees("GroupQueryAttention", operands, outputs=3, num_heads=2, kv_num_heads=1)


@pytest.mark.parametrize(
    "positions", [ints(2), ints(4, 0, 1, 2, 2, 5).reshape(2, 3)], ids=["first", "all"]
)
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((2, 3, 16), {}),
        ((2, 2, 3, 8), {"interleaved": 1}),
        ((2, 3, 24), {"num_heads": 2, "rotary_embedding_dim": 8}),
    ],
)
def test_rotary_embedding(positions, shape, options):
    operands = [floats(*shape), positions, floats(6, 4), floats(6, 4, seed=1)]
    agrees("RotaryEmbedding", operands, **options)


@pytest.mark.parametrize("is_bert", [False, True])
def test_embed_layer_normalization(is_bert):
    words = np.int32([[3, 1, 4, 1, 5], [2, 6, 5, 0, 0]])
    segments, table = (words % 2, floats(2, 8)) if is_bert else (None, None)
    operands = [words, segments, floats(7, 8), floats(6, 8), table, floats(8), floats(8, seed=1)]
    operands += [np.int32(words > 0)] if is_bert else [None, words[::-1] % 6]
    agree(one_node("com.microsoft:EmbedLayerNormalization", operands, outputs=3), [words])


@pytest.mark.parametrize("has_zero_points", [False, True])
@pytest.mark.parametrize(
    ("dtype", "bits"), [(np.uint8, 4), (np.uint8, 8), (ml_dtypes.int4, 4), (ml_dtypes.uint4, 4)]
)
def test_gather_block_quantized(dtype, bits, has_zero_points):
    packing = 8 // bits if dtype == np.uint8 else 1
    table, zero_points = (integers(np.uint8, 5, n // packing).astype(dtype) for n in (32, 2))
    operands = [table, ints(4, 0, 4), floats(5, 2), zero_points if has_zero_points else None]
    operator = "com.microsoft:GatherBlockQuantized"
    agree(one_node(operator, operands, fed=0, block_size=16, bits=bits), [])


def test_what_is_not_supported_is_named():
    operands = [floats(2, 5, 8), floats(8, 24), floats(24)]
    model = one_node("com.microsoft:Attention", operands, num_heads=2, do_rotary=1)
    assert "attribute 'do_rotary' is not supported" in refusal(model)
    model = one_node("com.microsoft:MultiHeadAttention", [floats(2, 5, 2, 3, 4)], num_heads=2)
    assert "packed" in refusal(model)
