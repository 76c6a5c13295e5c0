/* The layers of state-space language models, which hand their state back to the caller. */
#include "formats/onnx/subgraph.h"

static ulna_tensor *lower_causal_conv(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0], *weights = n->inputs[1], *past = n->inputs[3];
    int32_t dilation = ulna_onnx_has(n, "dilation") ? ulna_onnx_positive(n, "dilation") : 1;
    int64_t channels = ulna_onnx_rank(n, weights) == 3 ? weights->shape.dims[0] : ULNA_UNKNOWN;
    if (channels < 1 || channels > INT32_MAX)
        return ulna_onnx_unsupported(n,
                                     "the weights must be [channels,1,size], with known channels");
    ulna_tensor *history = times(b, plus(b, dimension(b, weights, 2), -1), dilation);
    if (!past)
        past = zeros(b, x->type, CONCAT(b, 0, dimensions(b, x, 0, 2), history));
    ulna_tensor *joined = CONCAT(b, 2, past, x), *length = dimension(b, x, 2);
    n->outputs[1] = slice_between(b, joined, 2, length, ULNA_INTEGERS(b, INT64_MAX));

    /* With one element of padding the window fits even if there is no input. */
    ulna_conv_attrs attrs = {.window = {.dilations = {dilation}, .pads_after = {1}},
                             .weight_layout = ULNA_WEIGHTS_OIHW,
                             .groups = (int32_t)channels};
    ulna_tensor *y =
        ULNA_BUILD(b, ULNA_OP_CONV, &attrs, to_channels_last(b, joined, 3), weights, n->inputs[2]);
    y = to_channels_first(b, slice(b, y, 1, 0, -1), 3, NULL);
    bool is_plain = ULNA_ONNX_CHOICE(n, "activation", "none", "silu", "swish") == 0;
    return is_plain ? y : unary(b, ULNA_UNARY_SILU, y);
}

enum {
    QUERY,
    KEY,
    VALUE,
    STATE,
    DECAY,
    RATE,
    SLOT_COUNT,
};

static ulna_tensor *head_rows(const ulna_onnx_node *n, size_t slot, int64_t heads) {
    ulna_tensor *x = n->inputs[slot];
    return x ? split_heads(n->b, cast(n->b, x, ULNA_FLOAT32), heads) : NULL;
}

/* Each operand as [batch, tokens, the state's heads, rows, depth], where only queries have several
 * rows; and the state as [batch, heads, key depth, value depth]. */
static void arrange_operands(const ulna_onnx_node *n, ulna_tensor **operands) {
    ulna_builder *b = n->b;
    int32_t key_heads = ulna_onnx_positive(n, "kv_num_heads");
    int32_t query_heads = ulna_onnx_positive(n, "q_num_heads");
    int32_t heads = ulna_onnx_int(n, "v_num_heads", 0);
    if (heads < 0 || heads % key_heads || query_heads % key_heads ||
        (heads && query_heads != key_heads))
        ulna_onnx_invalid(n, "its numbers of heads do not fit together");
    heads = heads > 0 ? heads : key_heads;

    ulna_tensor *repeats = ULNA_INTEGERS(b, heads / key_heads);
    ulna_tensor *q = repeat_each(b, head_rows(n, QUERY, query_heads), 2, repeats);
    ulna_tensor *k = repeat_each(b, head_rows(n, KEY, key_heads), 2, repeats);
    ulna_tensor *v = head_rows(n, VALUE, heads), *depth = dimension(b, k, 3);
    float scale = ulna_onnx_float(n, "scale", 0);
    q = scale != 0 ? times(b, q, scale)
                   : multiply(b, q, unary(b, ULNA_UNARY_RSQRT, cast_like(b, depth, q)));
    operands[QUERY] = reshape(b, q,
                              CONCAT(b, 0, dimensions(b, q, 0, 2),
                                     ULNA_INTEGERS(b, heads, query_heads / key_heads), depth));
    operands[KEY] = unsqueeze(b, k, 3);
    operands[VALUE] = unsqueeze(b, v, 3);
    ulna_tensor *shape =
        CONCAT(b, 0, dimension(b, k, 0), ULNA_INTEGERS(b, heads), depth, dimension(b, v, 3));
    operands[STATE] =
        n->inputs[STATE] ? cast_like(b, n->inputs[STATE], q) : zeros(b, ULNA_FLOAT32, shape);
    if (n->inputs[DECAY])
        operands[DECAY] = unsqueeze(b, unary(b, ULNA_UNARY_EXP, head_rows(n, DECAY, heads)), 4);
    if (n->inputs[RATE])
        operands[RATE] = unsqueeze(b, unsqueeze(b, cast_like(b, n->inputs[RATE], q), 3), 3);
}

/* The state after one token. */
static ulna_tensor *update(ulna_builder *b, ulna_tensor *state, ulna_tensor *const *token) {
    ulna_tensor *value = token[VALUE];
    if (token[DECAY])
        state = multiply(b, state, token[DECAY]);
    if (token[RATE])
        value = multiply(b, token[RATE], subtract(b, value, matmul(b, token[KEY], state, false)));
    return add(b, state, multiply(b, TRANSPOSE(b, token[KEY], 0, 1, 3, 2), value));
}

/* A loop's stack, as [batch, tokens, ...] with the given sizes after those. */
static ulna_tensor *batch_first(const ulna_onnx_node *n, ulna_tensor *stack, ulna_tensor *sizes) {
    ulna_builder *b = n->b;
    ulna_tensor *shape = CONCAT(b, 0, dimensions(b, n->inputs[QUERY], 0, 2), sizes);
    return reshape(b, TRANSPOSE(b, stack, 1, 0, 2, 3, 4), shape);
}

static ulna_tensor *lower_linear_attention(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_onnx_skip(n, "chunk_size"); /* a hint */
    int rule = ULNA_ONNX_CHOICE(n, "update_rule", "gated_delta", "gated", "delta", "linear");
    bool is_gated = rule < 2, is_delta = rule % 2 == 0;
    if (is_gated != (n->inputs[DECAY] != NULL) || is_delta != (n->inputs[RATE] != NULL))
        return ulna_onnx_invalid(n, "its inputs decay and beta do not fit its update_rule");
    ulna_tensor *operands[SLOT_COUNT] = {NULL}, *token[SLOT_COUNT] = {NULL};
    arrange_operands(n, operands);

    ulna_onnx_loop loop = {.limit = dimension(b, n->inputs[QUERY], 1),
                           .initial_states = &operands[STATE],
                           .state_count = 1};
    if (!ulna_onnx_begin_loop(&loop, n))
        return NULL;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        if (slot != STATE && operands[slot])
            token[slot] = gather(b, ulna_onnx_capture_here(n, operands[slot]), 1, loop.iteration);
    ulna_tensor *state = update(b, loop.states[0], token);
    ulna_tensor *values[] = {state, matmul(b, token[QUERY], state, false), state};
    ulna_tensor **results =
        ulna_onnx_end_loop(&loop, loop.proceeds, values, 2 + ulna_onnx_wants(n, 2));
    if (!results)
        return NULL;

    const ulna_tensor *state_like = n->inputs[n->inputs[STATE] ? STATE : QUERY];
    n->outputs[1] = cast_like(b, results[0], state_like);
    if (ulna_onnx_wants(n, 2))
        n->outputs[2] = cast_like(
            b, batch_first(n, results[2], dimensions(b, operands[STATE], 1, 4)), state_like);
    ulna_tensor *width =
        multiply(b, dimension_product(b, operands[QUERY], 2, 4), dimension(b, operands[VALUE], 4));
    return cast_like(b, batch_first(n, results[1], width), n->inputs[QUERY]);
}

const ulna_onnx_row ulna_onnx_stateful_rows[] = {
    {"CausalConvWithState", lower_causal_conv, 2, 4, 0},
    {"LinearAttention", lower_linear_attention, 3, 6, 0},
    {0},
};
