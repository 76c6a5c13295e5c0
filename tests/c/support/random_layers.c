#include "support/random_layers.h"

encoding random_encoding(const generator *g) {
    int32_t middle = g->quantized_type == ULNA_UINT8 ? 128 : 0;
    int32_t zero_point = middle + (one_in(8) ? -128 : (int32_t)random_between(-30, 30));
    return QUANTIZED(g->quantized_type, (float)random_real(0.02, 0.05), zero_point);
}

ulna_tensor *compute(const generator *g, node_spec spec) {
    if (g->style == IN_INTEGERS && !one_in(8))
        spec.result = random_encoding(g);
    ulna_tensor *y = add_node(g->graph, spec);
    return g->style == IN_PAIRS && !one_in(6) ? rounded(y, random_encoding(g)) : y;
}

ulna_tensor *random_operand(const generator *g, const ulna_tensor *x, ulna_shape shape, double low,
                            double high) {
    encoding form = g->style == IN_FLOATS ? F32 : random_encoding(g);
    ulna_tensor *constant = random_for(x, form, shape, low, high);
    return g->style == IN_PAIRS ? converted(constant, F32) : constant;
}

ulna_tensor *size_along(const generator *g, ulna_tensor *x, int axis) {
    return g->is_dynamic || one_in(3) ? dimension_of(x, axis) : SIZE(x, x->shape.dims[axis]);
}

ulna_tensor *random_join(const generator *g, ulna_tensor *a, ulna_tensor *b) {
    ulna_binary_kind kind = ULNA_BINARY_ADD;
    if (one_in(3))
        kind = PICK(ulna_binary_kind, ULNA_BINARY_SUB, ULNA_BINARY_MUL, ULNA_BINARY_MIN,
                    ULNA_BINARY_MAX, ULNA_BINARY_PRELU, ULNA_BINARY_SQUARED_DIFFERENCE);
    /* Products of products would soon leave the range that tolerances are set for. */
    bool multiplies = kind == ULNA_BINARY_MUL || kind >= ULNA_BINARY_SQUARED_DIFFERENCE;
    if (multiplies && !b->is_constant && g->style != IN_INTEGERS)
        b = UNARY(TANH, b);
    bool swaps = one_in(3);
    return COMPUTE(g, ULNA_OP_BINARY, INPUTS(swaps ? b : a, swaps ? a : b), ATTRS(binary, kind));
}

/* Now and then a constant is a little off, which must not be taken for the real thing. */
static double roughly(double constant) {
    return one_in(12) ? constant * 1.02 : constant;
}

static ulna_tensor *spelled_activation(ulna_tensor *x) {
    ulna_tensor *gate = NULL;
    switch (random_between(0, 5)) {
    case 0:
        return BINARY(MUL, x, UNARY(SIGMOID, one_in(8) ? WITH(MUL, x, 1.702) : x));
    case 1:
        gate = clamp_of(WITH(ADD, x, roughly(3)), 0, 6);
        return one_in(2) ? WITH(DIV, BINARY(MUL, x, gate), 6)
                         : BINARY(MUL, WITH(MUL, gate, 1.0 / 6), x);
    case 2:
        gate = WITH(ADD, UNARY(ERF, WITH(DIV, x, roughly(M_SQRT2))), 1);
        return one_in(2) ? WITH(MUL, BINARY(MUL, x, gate), 0.5)
                         : BINARY(MUL, WITH(MUL, x, 0.5), gate);
    case 3:
        gate = BINARY(ADD, x, WITH(MUL, WITH(POW, x, 3), 0.044715));
        gate = WITH(ADD, UNARY(TANH, WITH(MUL, gate, roughly(sqrt(2 / M_PI)))), 1);
        return BINARY(MUL, WITH(MUL, x, 0.5), gate);
    case 4:
        return BINARY(MAX, x, WITH(MUL, x, PICK(double, 0.1, 0.2, -0.5, 1.5)));
    default:
        return WITH(MIN, WITH(MAX, x, PICK(double, 0, -1, 0.25)), 1);
    }
}

ulna_tensor *random_activation(const generator *g, ulna_tensor *x) {
    if (g->style != IN_INTEGERS && one_in(4))
        return spelled_activation(x);
    ulna_unary_attrs attrs = {ULNA_UNARY_CLAMP, PICK(float, 0, 0, -1), PICK(float, INFINITY, 6, 1)};
    if (one_in(2) && g->style == IN_INTEGERS)
        return clamp_of(x, attrs.alpha, attrs.beta);
    if (one_in(2)) {
        attrs.kind = PICK(ulna_unary_kind, ULNA_UNARY_HARD_SWISH, ULNA_UNARY_HARD_SWISH,
                          ULNA_UNARY_SILU, ULNA_UNARY_SILU, ULNA_UNARY_GELU, ULNA_UNARY_GELU_TANH,
                          ULNA_UNARY_SIGMOID, ULNA_UNARY_HARD_SIGMOID, ULNA_UNARY_TANH,
                          ULNA_UNARY_LEAKY_RELU, ULNA_UNARY_ELU, ULNA_UNARY_LINEAR, ULNA_UNARY_ABS,
                          ULNA_UNARY_NEG, ULNA_UNARY_SOFTPLUS, ULNA_UNARY_ERF, ULNA_UNARY_SIN);
        attrs.alpha = (float)random_real(0.1, 0.9);
        attrs.beta = 0.5F;
    }
    return COMPUTE(g, ULNA_OP_UNARY, INPUTS(x), .attrs = &attrs, .attrs_size = sizeof attrs);
}

ulna_tensor *random_broadcast(const generator *g, ulna_tensor *x) {
    if (x->shape.rank == 0)
        return x;
    ulna_shape shape = {.rank = (int32_t)random_between(0, x->shape.rank)};
    for (int i = 0; i < shape.rank; i++) {
        int axis = i + x->shape.rank - shape.rank;
        shape.dims[i] = !g->is_dynamic && one_in(2) ? x->shape.dims[axis] : 1;
    }
    return random_join(g, x, random_operand(g, x, shape, -1, 1));
}

static ulna_shape row_or_scalar(const generator *g, const ulna_tensor *x) {
    return g->is_dynamic || x->shape.rank == 0 || one_in(3)
               ? SCALAR
               : SHAPE(x->shape.dims[x->shape.rank - 1]);
}

/* Divisors keep clear of zero, where the least error would have no bound. */
ulna_tensor *random_division(const generator *g, ulna_tensor *x) {
    ulna_shape shape = row_or_scalar(g, x);
    if (g->style == IN_INTEGERS || one_in(2))
        return COMPUTE(g, ULNA_OP_BINARY, INPUTS(x, random_operand(g, x, shape, 0.5, 2)),
                       ATTRS(binary, ULNA_BINARY_DIV));
    ulna_tensor *divisor = one_in(2) ? WITH(ADD, UNARY(ABS, x), 0.5) : WITH(MAX, x, 0.5);
    return COMPUTE(g, ULNA_OP_BINARY,
                   INPUTS(one_in(2) ? x : random_operand(g, x, shape, -1, 1), divisor),
                   ATTRS(binary, ULNA_BINARY_DIV));
}

static ulna_tensor *selected(ulna_tensor *condition, ulna_tensor *if_true, ulna_tensor *if_false) {
    return NODE(condition->graph, ULNA_OP_SELECT, INPUTS(condition, if_true, if_false));
}

static ulna_tensor *cast_of(ulna_tensor *x, ulna_type type) {
    return NODE(x->graph, ULNA_OP_CAST, INPUTS(x), .result = PLAIN(type));
}

/* Both sides of a comparison meet at its threshold, so one that falls the other way does no harm.
 */
ulna_tensor *random_mask(const generator *g, ulna_tensor *x) {
    ulna_binary_kind comparison = PICK(ulna_binary_kind, ULNA_BINARY_LESS, ULNA_BINARY_LESS_EQUAL,
                                       ULNA_BINARY_GREATER, ULNA_BINARY_GREATER_EQUAL);
    ulna_tensor *threshold = random_for(x, encoding_of(x), SCALAR, -0.5, 0.5);
    ulna_shape shape = row_or_scalar(g, x);
    switch (random_between(0, g->style == IN_INTEGERS ? 1 : 3)) {
    case 0:
        return selected(binary_of(comparison, x, threshold), x, threshold);
    case 1:
        return selected(WITH(LESS, random_for(x, F32, shape, -1, 1), 0), threshold, x);
    case 2:
        return selected(one_in(2) ? UNARY(IS_NAN, x) : BINARY(NOT_EQUAL, x, x), threshold, x);
    default:
        return BINARY(MUL, x, cast_of(binary_with(comparison, x, 0), ULNA_FLOAT32));
    }
}

ulna_tensor *random_cast(const generator *g, ulna_tensor *x) {
    const double levels = 256; /* so many that one more is within the tolerances */
    if (g->style == IN_INTEGERS)
        return x;
    if (one_in(2))
        return cast_of(cast_of(x, ULNA_FLOAT16), ULNA_FLOAT32);
    ulna_tensor *whole = cast_of(WITH(MUL, clamp_of(x, -4, 4), levels), ULNA_INT32);
    return WITH(DIV, cast_of(whole, ULNA_FLOAT32), levels);
}

static ulna_tensor *spelled_normalization(ulna_tensor *x, ulna_shape axes) {
    ulna_tensor *mean = reduction_of(ULNA_REDUCE_MEAN, x, axes);
    ulna_tensor *top = one_in(3) ? x : BINARY(SUB, x, mean);
    ulna_tensor *squares = one_in(2) ? WITH(POW, top, 2) : BINARY(MUL, top, top);
    if (one_in(8))
        axes = SHAPE(random_between(0, x->shape.rank - 1));
    ulna_tensor *spread = WITH(ADD, reduction_of(ULNA_REDUCE_MEAN, squares, axes), 0.05);
    return one_in(2) ? BINARY(DIV, top, UNARY(SQRT, spread))
                     : BINARY(MUL, top, UNARY(RSQRT, spread));
}

ulna_tensor *random_normalization(const generator *g, ulna_tensor *x) {
    int rank = x->shape.rank;
    if (rank == 0)
        return x;
    int first = one_in(2) ? rank - 1 : (int)random_between(0, rank - 1);
    int last = (int)random_between(first, rank - 1);
    if (one_in(3))
        return COMPUTE(g, ULNA_OP_SOFTMAX, INPUTS(x),
                       ATTRS(softmax, one_in(2) ? first : first - rank, 1, one_in(4)));
    if (g->style == IN_INTEGERS)
        return x;
    if (one_in(2)) {
        x = spelled_normalization(x, first == last ? SHAPE(first) : SHAPE(first, last));
    } else {
        ulna_normalize_kind kind = (ulna_normalize_kind)random_between(0, ULNA_NORMALIZE_L2);
        x = COMPUTE(g, ULNA_OP_NORMALIZE, INPUTS(x), ATTRS(normalize, kind, first, last, 0.05F));
    }
    if (g->is_dynamic || one_in(3))
        return x;
    ulna_shape row = SHAPE(x->shape.dims[rank - 1]);
    x = BINARY(MUL, x, random_for(x, F32, row, 0.5, 1.5));
    return one_in(3) ? x : BINARY(ADD, x, random_for(x, F32, row, -1, 1));
}

ulna_tensor *random_pad(const generator *g, ulna_tensor *x) {
    ulna_pad_mode mode = one_in(2) ? ULNA_PAD_CONSTANT : (ulna_pad_mode)random_between(0, 4);
    int64_t pads[2 * ULNA_MAX_RANK] = {0};
    for (int i = 0; i < 2 * x->shape.rank; i++)
        if (one_in(3))
            pads[i] = random_between(0, ulna_min(2, x->shape.dims[i / 2] - 1));
    ulna_tensor *amounts = add_integers(g->graph, SHAPE(x->shape.rank, 2), pads);
    ulna_tensor *value = mode == ULNA_PAD_CONSTANT && one_in(3) ? scalar_for(x, 0.5) : NULL;
    return NODE(g->graph, ULNA_OP_PAD, INPUTS(x, amounts, value), ATTRS(pad, mode));
}

ulna_tensor *random_slice(const generator *g, ulna_tensor *x) {
    if (x->shape.rank == 0)
        return x;
    int64_t axis = random_between(0, x->shape.rank - 1);
    int64_t start = random_between(0, x->shape.dims[axis] / 2);
    int64_t end = one_in(2) ? INT64_MAX : random_between(start + 1, x->shape.dims[axis]);
    int64_t stride = PICK(int64_t, 1, 1, 1, 2, -1);
    if (stride < 0) {
        start = -1 - start;
        end = INT64_MIN;
    }
    return NODE(g->graph, ULNA_OP_SLICE,
                INPUTS(x, SIZE(x, start), SIZE(x, end), SIZE(x, axis), SIZE(x, stride)));
}
