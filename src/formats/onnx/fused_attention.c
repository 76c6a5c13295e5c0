/* The attention operators that ONNX Runtime's transformer optimizer and model builder write. */
#include "formats/onnx/attention.h"
#include "formats/onnx/quantization.h"

/* For an option that is supported only when it is off. */
static void require_off(const ulna_onnx_node *n, const char *name) {
    if (ulna_onnx_int(n, name, 0) > 0)
        ulna_onnx_unsupported(n, "attribute '%s' is not supported", name);
}

static ulna_onnx_attention begin(const ulna_onnx_node *n) {
    return (ulna_onnx_attention){.attrs = {.scale = ulna_onnx_float(n, "scale", 0),
                                           .causal = ulna_onnx_flag(n, "unidirectional", false)}};
}

/* A mask of one axis begins with where each sequence's keys end. If it is twice as long as the
 * batch, where they start follows. Any other rest is for packed sequences, and says nothing new. */
static ulna_tensor *keys_in_range(ulna_builder *b, const ulna_onnx_attention *a,
                                  ulna_tensor *mask) {
    ulna_tensor *keys = integer_range(b, 0, dimension(b, a->k, 2)), *batch = dimension(b, a->q, 0);
    if (b->status == ULNA_OK && count_of(mask) > 0 && a->q->shape.rank > 0 &&
        count_of(mask) == a->q->shape.dims[0])
        return less(b, keys, ulna_onnx_per_sequence(b, reshape(b, mask, batch)));
    ulna_tensor *sequences = integer_range(b, 0, batch);
    ulna_tensor *has_starts = equal(b, dimension(b, mask, 0), times(b, batch, 2));
    ulna_tensor *starts = zero_unless(
        b, has_starts, gather(b, mask, 0, add(b, sequences, zero_unless(b, has_starts, batch))));
    return binary(b, ULNA_BINARY_AND,
                  less(b, keys, ulna_onnx_per_sequence(b, gather(b, mask, 0, sequences))),
                  binary(b, ULNA_BINARY_GREATER_EQUAL, keys, ulna_onnx_per_sequence(b, starts)));
}

/* `mask` has each sequence's range of keys, or a flag for each key, or one for each query and key.
 * It does not omit keys, but adds a penalty to their scores. */
static void add_mask(const ulna_onnx_node *n, ulna_onnx_attention *a, ulna_tensor *mask) {
    ulna_builder *b = n->b;
    float penalty = ulna_onnx_float(n, "mask_filter_value", -10000);
    int rank = mask ? ulna_onnx_rank(n, mask) : 0;
    if (rank > 3)
        ulna_onnx_unsupported(n, "a mask of %d axes is not supported", rank);
    if (!mask || ulna_onnx_failed(n))
        return;
    ulna_tensor *is_kept;
    if (rank == 1) {
        is_kept = keys_in_range(b, a, mask);
    } else {
        is_kept = unsqueeze(b, with_number(b, ULNA_BINARY_GREATER, mask, 0), 1);
        is_kept = rank == 2 ? unsqueeze(b, is_kept, 1) : is_kept;
    }
    if (a->attrs.causal) { /* which does omit keys, so the penalty has to be a bias */
        ulna_tensor *bias =
            choose(b, is_kept, number_like(b, a->q, 0), number_like(b, a->q, penalty));
        a->bias = add_optional(b, bias, a->bias);
    } else {
        a->mask = is_kept;
        a->attrs.masking = ULNA_MASKING_ADD;
        a->attrs.fill = penalty;
    }
}

static ulna_tensor *attend_and_join_heads(const ulna_onnx_node *n, ulna_onnx_attention *a) {
    return ulna_onnx_from_heads(n->b, ulna_onnx_attend(n->b, a));
}

/* Self-attention with its own projection */

/* `projected` has the queries, keys and values side by side, and `past` the last two stacked. */
static ulna_tensor *attend_to_self(ulna_onnx_node *n, ulna_tensor *projected, ulna_tensor *mask,
                                   ulna_tensor *past, ulna_tensor *bias) {
    ulna_builder *b = n->b;
    require_off(n, "do_rotary");
    ulna_onnx_skip(n, "rotary_embedding_dim"); /* it is for do_rotary */
    require_off(n, "past_present_share_buffer");
    ulna_tensor *parts[3] = {NULL};
    split(b, projected, -1, ulna_onnx_ints(n, "qkv_hidden_sizes"), parts, 3);
    int32_t heads = ulna_onnx_positive(n, "num_heads");
    ulna_onnx_attention a = begin(n);
    a.q = ulna_onnx_to_heads(b, parts[0], heads);
    a.k = ulna_onnx_to_heads(b, parts[1], heads);
    a.v = ulna_onnx_to_heads(b, parts[2], heads);
    a.bias = bias;
    if (past) {
        a.offset = dimension(b, past, 3);
        a.k = CONCAT(b, 2, element(b, past, 0), a.k);
        a.v = CONCAT(b, 2, element(b, past, 1), a.v);
    }
    if (ulna_onnx_wants(n, 1))
        n->outputs[1] = CONCAT(b, 0, unsqueeze(b, a.k, 0), unsqueeze(b, a.v, 0));
    add_mask(n, &a, mask);
    return attend_and_join_heads(n, &a);
}

/* x, weights, bias, mask, past, attention bias */
static ulna_tensor *lower_attention(ulna_onnx_node *n) {
    ulna_tensor *const *in = n->inputs;
    ulna_tensor *projected = ULNA_BUILD(n->b, ULNA_OP_MATMUL, NULL, in[0], in[1], in[2]);
    return attend_to_self(n, projected, in[3], in[4], in[5]);
}

/* x, weights, bias, their two scales, mask, their two zero points, past */
static ulna_tensor *lower_q_attention(ulna_onnx_node *n) {
    ulna_tensor *const *in = n->inputs;
    return attend_to_self(n, ulna_onnx_dequantized_matmul(n, 3, 6, in[2]), in[5], in[8], NULL);
}

/* Attention on projections that are made already */

static ulna_tensor *lower_multi_head_attention(ulna_onnx_node *n) {
    /* clang-format off */
    enum { QUERY, KEY, VALUE, BIAS, MASK, SCORE_BIAS, PAST_KEY };
    /* clang-format on */
    ulna_builder *b = n->b;
    if (!n->inputs[KEY] || !n->inputs[VALUE])
        return ulna_onnx_unsupported(n, "packed queries, keys and values are not supported");
    ulna_tensor *operands[3], *start = ULNA_INTEGERS(b, 0);
    for (size_t i = QUERY; i <= VALUE; i++) {
        ulna_tensor *x = n->inputs[i];
        /* Keys and values that come by head have had their bias. */
        if (n->inputs[BIAS] && ulna_onnx_rank(n, x) == 3) {
            ulna_tensor *end = add(b, start, dimension(b, x, 2));
            x = add(b, x, slice_between(b, n->inputs[BIAS], 0, start, end));
            start = end;
        }
        operands[i] = ulna_onnx_to_heads_if_needed(n, x, "num_heads");
    }
    ulna_onnx_attention a = begin(n);
    a.q = operands[QUERY];
    a.k = operands[KEY];
    a.v = operands[VALUE];
    a.bias = n->inputs[SCORE_BIAS];
    ulna_onnx_join_cache(n, &a, PAST_KEY);
    add_mask(n, &a, n->inputs[MASK]);
    return attend_and_join_heads(n, &a);
}

/* Grouped queries */

/* clang-format off */
enum {
    GROUPED_QUERY, GROUPED_KEY, GROUPED_VALUE, GROUPED_PAST_KEY, GROUPED_PAST_VALUE,
    GROUPED_LAST_INDICES, GROUPED_TOTAL_LENGTH, GROUPED_COS, GROUPED_SIN, GROUPED_POSITIONS,
    GROUPED_SCORE_BIAS, GROUPED_SLOTS
};
/* clang-format on */

static void read_grouped_operands(const ulna_onnx_node *n, ulna_onnx_attention *a) {
    ulna_builder *b = n->b;
    int64_t heads = ulna_onnx_positive(n, "num_heads");
    int64_t key_heads = ulna_onnx_positive(n, "kv_num_heads");
    ulna_tensor *parts[3] = {NULL};
    if (n->inputs[GROUPED_KEY]) {
        for (size_t i = 0; i < 3; i++)
            parts[i] = ulna_onnx_to_heads(b, n->inputs[i], i == GROUPED_QUERY ? heads : key_heads);
    } else {
        split(b, ulna_onnx_to_heads(b, n->inputs[GROUPED_QUERY], heads + 2 * key_heads), 1,
              ULNA_INTEGERS(b, heads, key_heads, key_heads), parts, 3);
    }
    a->q = parts[0];
    a->k = parts[1];
    a->v = parts[2];
}

/* The cache may be longer than its contents, so new tokens are placed rather than joined on.
 * `places` is [batch, 1, tokens, 1]. */
static ulna_tensor *extend_cache(ulna_builder *b, ulna_tensor *past, ulna_tensor *fresh,
                                 ulna_tensor *total, ulna_tensor *places) {
    if (!past)
        past = slice(b, fresh, 2, 0, 0);
    static const int64_t end_of_tokens[4][2] = {[2] = {0, 1}};
    ulna_tensor *missing =
        with_number(b, ULNA_BINARY_MAX, subtract(b, total, dimension(b, past, 2)), 0);
    ulna_tensor *where = ulna_build_constant(b, ULNA_INT64, (ulna_shape){2, {4, 2}}, end_of_tokens);
    ulna_tensor *cache = pad(b, ULNA_PAD_CONSTANT, past, multiply(b, where, missing), NULL);
    return scatter_elements(b, ULNA_SCATTER_REPLACE, cache, 2,
                            broadcast(b, places, shape_of(b, fresh)), fresh);
}

/* A cache for a sliding window drops its oldest tokens several at a time. This gives how many it
 * holds after `total` have passed. */
static ulna_tensor *tokens_held(ulna_builder *b, ulna_tensor *total, ulna_tensor *capacity,
                                int32_t window) {
    ulna_tensor *dropped_at_once = plus(b, capacity, 1.0 - window);
    ulna_tensor *room = with_number(b, ULNA_BINARY_MIN, subtract(b, capacity, total), 0);
    return add(
        b, total,
        multiply(b, binary(b, ULNA_BINARY_FLOOR_DIV, room, dropped_at_once), dropped_at_once));
}

/* The new tokens are joined to all that the cache holds, which then keeps the last of them. */
static void slide_caches(ulna_onnx_node *n, ulna_onnx_attention *a) {
    ulna_builder *b = n->b;
    ulna_tensor *const *past = &n->inputs[GROUPED_PAST_KEY];
    if (!past[0] || !past[1] || a->attrs.window < 1 || n->inputs[GROUPED_SCORE_BIAS]) {
        ulna_onnx_unsupported(n, "sliding_window_cache needs a window and a past, and no bias");
        return;
    }
    ulna_tensor *capacity = dimension(b, past[0], 2), *tokens = dimension(b, a->q, 2);
    assert_that(b, with_number(b, ULNA_BINARY_GREATER_EQUAL, capacity, a->attrs.window),
                "the cache is shorter than the window");
    ulna_tensor *held_before = tokens_held(b, a->offset, capacity, a->attrs.window);
    ulna_tensor *held_after = tokens_held(b, a->key_count, capacity, a->attrs.window);
    a->key_count = add(b, held_before, subtract(b, a->key_count, a->offset));
    a->offset = held_before;
    ulna_tensor *places = add(b, a->offset, unsqueeze(b, integer_range(b, 0, tokens), 1));
    ulna_tensor *total = add(b, capacity, tokens);
    ulna_tensor *kept = add(b, subtract(b, a->key_count, held_after),
                            unsqueeze(b, integer_range(b, 0, capacity), 1));
    kept = minimum(b, kept, plus(b, total, -1));
    ulna_tensor **joined[] = {&a->k, &a->v};
    for (size_t i = 0; i < 2; i++) {
        *joined[i] = extend_cache(b, past[i], *joined[i], total, places);
        n->outputs[1 + i] =
            gather_elements(b, *joined[i], 2, broadcast(b, kept, shape_of(b, past[i])));
    }
}

static void require_plain_operands(const ulna_onnx_node *n) {
    require_off(n, "smooth_softmax");
    require_off(n, "qk_output");
    require_off(n, "kv_cache_bit_width");
    ULNA_ONNX_CHOICE(n, "k_quant_type", "NONE");
    ULNA_ONNX_CHOICE(n, "v_quant_type", "NONE");
    /* These are for the weights of normalizations, which the row refuses as inputs. */
    ulna_onnx_skip(n, "q_norm_epsilon");
    ulna_onnx_skip(n, "k_norm_epsilon");
    ulna_onnx_skip(n, "qk_norm_epsilon");
}

static ulna_tensor *lower_group_query_attention(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *const *in = n->inputs;
    if (!in[GROUPED_LAST_INDICES] || !in[GROUPED_TOTAL_LENGTH])
        return ulna_onnx_invalid(n, "its input seqlens_k or total_sequence_length is missing");
    require_plain_operands(n);
    ulna_onnx_attention a = {
        .attrs = {.scale = ulna_onnx_float(n, "scale", 0),
                  .softcap = ulna_onnx_softcap(n),
                  .causal = ulna_onnx_flag(n, "causal", true),
                  .window = (int32_t)ulna_max(ulna_onnx_int(n, "local_window_size", -1), 0)}};
    if (!a.attrs.causal && a.attrs.window > 0)
        return ulna_onnx_unsupported(n, "a window needs causal attention");
    read_grouped_operands(n, &a);

    /* A first prompt starts at 0 even where it is padded. */
    ulna_tensor *tokens = dimension(b, a.q, 2);
    a.key_count = plus(b, ulna_onnx_per_sequence(b, in[GROUPED_LAST_INDICES]), 1);
    a.offset = with_number(b, ULNA_BINARY_MAX, subtract(b, a.key_count, tokens), 0);
    ulna_tensor *places = add(b, a.offset, unsqueeze(b, integer_range(b, 0, tokens), 1));

    ulna_onnx_skip(n, "rotary_interleaved");
    if (ulna_onnx_flag(n, "do_rotary", false)) {
        ulna_tensor *positions =
            in[GROUPED_POSITIONS] ? in[GROUPED_POSITIONS] : squeeze(b, squeeze(b, places, 3), 1);
        a.q = ulna_onnx_rotate_at(n, a.q, GROUPED_COS, positions, "rotary_interleaved");
        a.k = ulna_onnx_rotate_at(n, a.k, GROUPED_COS, positions, "rotary_interleaved");
    }
    if (ulna_onnx_flag(n, "sliding_window_cache", false)) {
        slide_caches(n, &a);
        return attend_and_join_heads(n, &a);
    }
    ulna_tensor *total = as_vector(b, cast(b, in[GROUPED_TOTAL_LENGTH], ULNA_INT64));
    n->outputs[1] = a.k = extend_cache(b, in[GROUPED_PAST_KEY], a.k, total, places);
    n->outputs[2] = a.v = extend_cache(b, in[GROUPED_PAST_VALUE], a.v, total, places);
    if (in[GROUPED_SCORE_BIAS])
        a.bias = pad_or_crop(b, in[GROUPED_SCORE_BIAS], ULNA_INTEGERS(b, -1), dimension(b, a.k, 2),
                             NULL);
    return attend_and_join_heads(n, &a);
}

/* x, positions, cosines, sines. One position alone is that of the first token. */
static ulna_tensor *lower_rotary_embedding(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    require_off(n, "is_packed_batching");
    if (ulna_onnx_float(n, "scale", 1) != 1)
        return ulna_onnx_unsupported(n, "a scale other than 1 is not supported");
    ulna_tensor *x = n->inputs[0], *positions = n->inputs[1];
    bool has_heads = ulna_onnx_rank(n, x) == 4;
    int64_t heads = ulna_onnx_int(n, "num_heads", 0);
    if (!has_heads && heads > 0) {
        x = ulna_onnx_to_heads(b, x, heads);
    } else if (!has_heads) {
        ulna_tensor *depth = times(b, dimension(b, n->inputs[2], 1), 2);
        ulna_tensor *count = divide(b, dimension(b, x, 2), depth);
        x = reshape(b, x, CONCAT(b, 0, dimensions(b, x, 0, 2), count, depth));
        x = TRANSPOSE(b, x, 0, 2, 1, 3);
    }
    if (ulna_onnx_rank(n, positions) < 2)
        positions = unsqueeze(b, add(b, positions, integer_range(b, 0, dimension(b, x, 2))), 0);
    ulna_tensor *y = ulna_onnx_rotate_at(n, x, 2, positions, "interleaved");
    return has_heads ? y : ulna_onnx_from_heads(b, y);
}

const ulna_onnx_row ulna_onnx_fused_attention_rows[] = {
    {"com.microsoft:Attention", lower_attention, 2, 6, 0},
    {"com.microsoft:GroupQueryAttention", lower_group_query_attention, 1, GROUPED_SLOTS, 0},
    {"com.microsoft:MultiHeadAttention", lower_multi_head_attention, 1, 8, 0},
    {"com.microsoft:QAttention", lower_q_attention, 5, 9, 0},
    {"com.microsoft:RotaryEmbedding", lower_rotary_embedding, 4, 4, 0},
    {0},
};
