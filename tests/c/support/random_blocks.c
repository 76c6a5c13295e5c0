#include "support/random_layers.h"

static ulna_tensor *pointwise(const generator *g, ulna_tensor *x, int64_t channels) {
    return conv_like(g, x, (conv_outline){channels, .groups = 1, .size = 1, .stride = 1});
}

static ulna_tensor *global_mean(const generator *g, ulna_tensor *x, bool keeps_axes) {
    ulna_shape axes = {.rank = x->shape.rank - 2};
    ulna_pool_attrs pool = {.kind = ULNA_POOL_AVERAGE};
    for (int i = 0; i < axes.rank; i++) {
        axes.dims[i] = spatial_axis(g, i);
        pool.size[i] = (int32_t)x->shape.dims[axes.dims[i]];
    }
    if (keeps_axes && !g->is_dynamic && one_in(3))
        return COMPUTE(g, ULNA_OP_POOL, INPUTS(x), .attrs = &pool, .attrs_size = sizeof pool,
                       .layout = g->layout);
    return COMPUTE(g, ULNA_OP_REDUCE, INPUTS(x, list_for(x, axes)),
                   ATTRS(reduce, ULNA_REDUCE_MEAN, keeps_axes));
}

ulna_tensor *squeeze_excite(const generator *g, ulna_tensor *x) {
    int64_t channels = channels_of(g, x);
    ulna_tensor *gate = pointwise(g, global_mean(g, x, true), ulna_divide_up(channels, 4));
    gate = pointwise(g, gate, channels);
    ulna_unary_kind kind = one_in(2) ? ULNA_UNARY_SIGMOID : ULNA_UNARY_HARD_SIGMOID;
    gate = COMPUTE(g, ULNA_OP_UNARY, INPUTS(gate), ATTRS(unary, kind, 1.0F / 6, 0.5F));
    bool swaps = one_in(2);
    return COMPUTE(g, ULNA_OP_BINARY, INPUTS(swaps ? gate : x, swaps ? x : gate),
                   ATTRS(binary, ULNA_BINARY_MUL));
}

ulna_tensor *inverted_residual(const generator *g, ulna_tensor *x) {
    bool has_shortcut = one_in(2);
    ulna_tensor *y = one_in(5) ? x : pointwise(g, x, 2 * random_channels(g, x));
    int64_t wide = channels_of(g, y);
    y = conv_like(
        g, y, (conv_outline){wide, wide, PICK(int, 3, 3, 3, 5, 7), .stride = has_shortcut ? 1 : 0});
    if (one_in(3))
        y = squeeze_excite(g, y);
    y = pointwise(g, y, has_shortcut ? channels_of(g, x) : random_channels(g, y));
    return has_shortcut ? random_join(g, x, y) : y;
}

ulna_tensor *residual_block(const generator *g, ulna_tensor *x) {
    ulna_tensor *y = conv_like(g, x, (conv_outline){.groups = 1, .size = 3, .stride = 1});
    bool projects = one_in(3);
    int64_t channels = projects ? random_channels(g, x) : channels_of(g, x);
    y = conv_like(g, y, (conv_outline){channels, 1, PICK(int, 1, 3), .stride = 1});
    y = random_join(g, y, projects ? pointwise(g, x, channels) : x);
    return one_in(3) ? y : random_activation(g, y);
}

/* The stride comes in the pointwise layers, as in the first ResNets. */
ulna_tensor *shrinking_block(const generator *g, ulna_tensor *x) {
    x = residual_block(g, x);
    conv_outline outline = {random_channels(g, x), .groups = 1, .size = 1, .stride = 2};
    ulna_tensor *y = conv_like(g, x, outline);
    return one_in(3) ? y : random_join(g, y, conv_like(g, x, outline));
}

ulna_tensor *transition_block(const generator *g, ulna_tensor *x) {
    if (one_in(2))
        return pointwise(g, random_resize(g, x), random_between(1, channels_of(g, x)));
    return random_pool(g, pointwise(g, x, random_channels(g, x)));
}

ulna_tensor *inception_block(const generator *g, ulna_tensor *x) {
    ulna_tensor *branches[4];
    size_t count = (size_t)random_between(2, ULNA_COUNT_OF(branches));
    for (size_t i = 0; i < count; i++) {
        conv_outline outline = {ulna_divide_up(random_channels(g, x), 2), 1, .stride = 1};
        branches[i] = one_in(4) ? x : conv_like(g, x, outline);
        /* Converters give the parts one quantization, so that joining them only copies. */
        if (g->style == IN_INTEGERS && i > 0 && !one_in(4))
            branches[i] = converted(branches[i], encoding_of(branches[0]));
    }
    node_spec join = {ULNA_OP_CONCAT, .inputs = branches, .input_count = count,
                      ATTRS(concat, channel_axis(g, x))};
    return one_in(4) ? compute(g, join) : add_node(g->graph, join);
}

/* Reshapes axis `axis`, and the `count - 1` after it, to `sizes`. */
static ulna_tensor *regroup(const generator *g, ulna_tensor *x, int axis, int count,
                            ulna_shape sizes) {
    ulna_tensor *parts[ULNA_MAX_RANK];
    size_t length = 0;
    for (int i = 0; i < x->shape.rank; i += i == axis ? count : 1)
        parts[length++] = i == axis ? list_for(x, sizes) : size_along(g, x, i);
    return reshaped_to(x, NODE(g->graph, ULNA_OP_CONCAT, .inputs = parts, .input_count = length));
}

ulna_tensor *shuffle_block(const generator *g, ulna_tensor *x) {
    if (channels_of(g, x) % 2 != 0)
        x = pointwise(g, x, channels_of(g, x) + 1);
    int axis = channel_axis(g, x);
    int64_t half = channels_of(g, x) / 2;
    ulna_tensor **halves = split_of(x, axis, 2);
    ulna_tensor *changed = pointwise(g, halves[1], half);
    x = CONCAT(axis, halves[0], changed);
    if (one_in(3))
        return NODE(g->graph, ULNA_OP_CHANNEL_SHUFFLE, INPUTS(x), ATTRS(channel_shuffle, 2),
                    .layout = g->layout);
    ulna_shape order = {x->shape.rank + 1, {0, 1, 2, 3, 4, 5}};
    order.dims[axis] = axis + 1;
    order.dims[axis + 1] = axis;
    x = moved(ULNA_OP_TRANSPOSE, regroup(g, x, axis, 1, SHAPE(2, half)), order);
    return regroup(g, x, axis, 2, SHAPE(2 * half));
}

ulna_tensor *dilated_sandwich(const generator *g, ulna_tensor *x) {
    if (g->is_dynamic || g->layout != ULNA_CHANNELS_LAST || x->shape.rank != 4)
        return random_conv(g, x);
    int64_t rate = random_between(2, 3);
    int64_t extra[2];
    for (int i = 0; i < 2; i++)
        extra[i] = ulna_round_up(x->shape.dims[1 + i], rate) - x->shape.dims[1 + i];
    ulna_tensor *block = INTEGERS(g->graph, rate, rate);
    ulna_tensor *pads = add_integers(g->graph, SHAPE(2, 2),
                                     (int64_t[]){rate, rate + extra[0], rate, rate + extra[1]});
    ulna_tensor *crops = add_integers(g->graph, SHAPE(2, 2), (int64_t[]){0, extra[0], 0, extra[1]});
    x = NODE(g->graph, ULNA_OP_SPACE_TO_BATCH, INPUTS(x, block, pads));
    int64_t channels = channels_of(g, x);
    ulna_tensor *weights = random_operand(g, x, SHAPE(1, 3, 3, channels), -0.5, 0.5);
    x = COMPUTE(g, ULNA_OP_CONV, INPUTS(x, weights),
                ATTRS(conv, .weight_layout = ULNA_WEIGHTS_IHWO, .groups = (int32_t)channels));
    if (one_in(2))
        x = random_activation(g, x);
    return NODE(g->graph, ULNA_OP_BATCH_TO_SPACE, INPUTS(x, block, crops));
}

ulna_tensor *pixel_shuffle(const generator *g, ulna_tensor *x) {
    if (x->shape.rank != 4)
        return random_conv(g, x);
    int64_t channels = ulna_divide_up(random_channels(g, x), 4);
    x = pointwise(g, x, 4 * channels);
    if (g->layout == ULNA_CHANNELS_LAST || one_in(3))
        return NODE(g->graph, ULNA_OP_DEPTH_TO_SPACE, INPUTS(x), ATTRS(depth, 2, one_in(2)),
                    .layout = g->layout);
    ulna_tensor *batch = size_along(g, x, 0);
    ulna_tensor *height = WITH(MUL, size_along(g, x, 2), 2);
    ulna_tensor *width = WITH(MUL, size_along(g, x, 3), 2);
    x = regroup(g, x, 1, 1, SHAPE(channels, 2, 2));
    x = one_in(5) ? TRANSPOSE(x, 0, 1, 4, 3, 5, 2) : TRANSPOSE(x, 0, 1, 4, 2, 5, 3);
    return RESHAPE_TO(x, batch, SIZE(x, channels), height, width);
}

/* [batch, tokens, heads, depth] */
static ulna_tensor *project_heads(const generator *g, ulna_tensor *x, int64_t heads,
                                  int64_t depth) {
    x = dense_to(g, x, heads * depth);
    return regroup(g, x, 2, 1, SHAPE(heads, depth));
}

/* Hides some keys, by a rule that follows from the tokens themselves. */
static ulna_tensor *mask_scores(ulna_tensor *scores, ulna_tensor *tokens) {
    ulna_tensor *marks = UNSQUEEZE(TRANSPOSE(slice_of(tokens, 2, 0, 1), 0, 2, 1), 1);
    if (one_in(2))
        return BINARY(ADD, scores, one_in(2) ? marks : TRANSPOSE(marks, 0, 1, 3, 2));
    ulna_tensor *zero = add_constant(scores->graph, I64, SCALAR, REALS(0));
    ulna_tensor *count = SQUEEZE(dimension_of(tokens, 1), 0);
    ulna_tensor *keys =
        NODE(scores->graph, ULNA_OP_RANGE, INPUTS(zero, count, scalar_for(zero, 1)));
    ulna_tensor *is_past = BINARY(LESS_EQUAL, keys, UNSQUEEZE(keys, 1));
    ulna_tensor *fill = scalar_for(scores, PICK(double, -INFINITY, -3e38, -2));
    return NODE(scores->graph, ULNA_OP_SELECT, INPUTS(is_past, scores, fill));
}

static ulna_tensor *self_attention(const generator *g, ulna_tensor *x) {
    int64_t heads = random_between(1, 4);
    int64_t key_heads = one_in(5) ? 1 : heads;
    int64_t depth = PICK(int64_t, 1, 3, 8, 16, 20, 32);
    ulna_tensor *q = TRANSPOSE(project_heads(g, x, heads, depth), 0, 2, 1, 3);
    ulna_tensor *k = TRANSPOSE(project_heads(g, x, key_heads, depth), 0, 2, 3, 1);
    ulna_tensor *v = TRANSPOSE(project_heads(g, x, key_heads, depth), 0, 2, 1, 3);
    bool scales_early = one_in(2);
    if (scales_early && g->style != IN_INTEGERS)
        q = WITH(DIV, q, sqrt((double)depth));
    ulna_tensor *scores = COMPUTE(g, ULNA_OP_MATMUL, INPUTS(q, k));
    if (!scales_early && g->style != IN_INTEGERS)
        scores = WITH(MUL, scores, 1 / sqrt((double)depth));
    if (g->style == IN_FLOATS && one_in(2))
        scores = mask_scores(scores, x);
    ulna_tensor *y = COMPUTE(g, ULNA_OP_MATMUL, INPUTS(softmax_of(scores, -1), v));
    y = regroup(g, TRANSPOSE(y, 0, 2, 1, 3), 2, 2, SHAPE(heads * depth));
    return dense_to(g, y, x->shape.dims[2]);
}

/* Takes an image's pixels as tokens. */
ulna_tensor *transformer_block(const generator *g, ulna_tensor *x) {
    int64_t channels = channels_of(g, x);
    if (ulna_shape_count(&x->shape) / channels > 200)
        return random_pool(g, x);
    bool is_first = g->layout == ULNA_CHANNELS_FIRST;
    ulna_tensor *shape = NODE(g->graph, ULNA_OP_SHAPE, INPUTS(x));
    x = regroup(g, x, spatial_axis(g, 0), x->shape.rank - 2, SHAPE(-1));
    x = is_first ? TRANSPOSE(x, 0, 2, 1) : x;
    x = random_join(g, x, self_attention(g, x));
    if (g->style != IN_INTEGERS)
        x = COMPUTE(g, ULNA_OP_NORMALIZE, INPUTS(x),
                    ATTRS(normalize, ULNA_NORMALIZE_STANDARD, -1, -1, 0.05F));
    ulna_tensor *hidden = random_activation(g, dense_to(g, x, 2 * channels));
    x = random_join(g, x, dense_to(g, hidden, channels));
    return reshaped_to(is_first ? TRANSPOSE(x, 0, 2, 1) : x, shape);
}

ulna_tensor *classifier(const generator *g, ulna_tensor *x) {
    if (g->is_dynamic || one_in(2))
        x = global_mean(g, x, one_in(2));
    x = dense_to(g, RESHAPE(x, 0, -1), random_between(1, 40));
    return one_in(2) ? x : COMPUTE(g, ULNA_OP_SOFTMAX, INPUTS(x), ATTRS(softmax, 1, .beta = 1));
}
