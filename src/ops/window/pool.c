#include "ops/support/number.h"
#include "ops/support/types.h"
#include "ops/support/walk.h"
#include "ops/window/rules.h"

static ulna_status check_pool(const ulna_node *node, ulna_error *error) {
    const ulna_pool_attrs *attrs = node->attrs;
    const ulna_tensor *x = node->inputs[0];
    if (ulna_tensor_is_plain(x) && ulna_type_bits(x->type) == 64)
        return ulna_fail(error, ULNA_ERROR_UNSUPPORTED, "%s cannot be pooled",
                         ulna_type_name(x->type));
    for (int i = 0; i < 3; i++)
        if (attrs->size[i] < 0)
            return ulna_refuse(error, "the window's size cannot be negative");
    ULNA_TRY(ulna_window_check(node, error));
    return ulna_check_arithmetic(node, error);
}

static ulna_status infer_pool(ulna_call *call) {
    const ulna_value *x = call->inputs[0];
    ULNA_TRY(ulna_expect_rank(x, "the input", 3, 5, call->error));
    ULNA_TRY(ulna_window_infer(call));
    int64_t channels = ulna_shape_last(&x->shape);
    call->outputs[0]->shape.dims[x->shape.rank - 1] = channels;
    return ulna_reserve_scratch(call, channels, 2 * sizeof(double));
}

/* A walk over the pixels in the window of an output at [image, z, y, x]. Also gives the number of
 * taps on the image and its padding together. */
static ulna_walk window_at(const ulna_window_geometry *g, const int64_t *position,
                           double *padded_taps) {
    ulna_walk taps = {.shape.rank = 3};
    int64_t stride = g->input_channels;
    *padded_taps = 1;
    for (int i = 2; i >= 0; i--) {
        const ulna_window_axis *axis = &g->axes[i];
        int64_t start = position[1 + i] * axis->stride - axis->pad_before;
        int64_t first = ulna_window_taps_before(axis, start, 0);
        int64_t count = ulna_window_taps_before(axis, start, axis->input) - first;
        taps.shape.dims[i] = count;
        if (count > 0)
            taps.offsets[0] += (start + first * axis->dilation) * stride;
        if (count > 1)
            taps.strides[0].of[i] = axis->dilation * stride;
        *padded_taps *= (double)ulna_window_taps_before(axis, start, axis->input + axis->pad_after);
        stride *= axis->input;
    }
    taps.offsets[0] += position[0] * stride;
    return taps;
}

static double accumulate(ulna_pool_kind kind, double total, double x) {
    if (kind == ULNA_POOL_MAX)
        return ulna_real_max(total, x);
    return total + (kind == ULNA_POOL_L2 ? x * x : x);
}

static double result_of(ulna_pool_kind kind, double total, double taps) {
    if (kind == ULNA_POOL_MAX || taps == 0)
        return total;
    return kind == ULNA_POOL_L2 ? sqrt(total / taps) : total / taps;
}

static ulna_status run_pool(ulna_call *call) {
    const ulna_pool_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    const ulna_value *y = call->outputs[0];
    ulna_window_geometry g = ulna_window_geometry_of(call->node, &x->shape, NULL, &y->shape);
    int64_t channels = g.input_channels;
    double *totals = call->scratch;
    double *pixel = totals + channels;

    ulna_walk outputs = {
        .shape = {4, {g.batch, g.axes[0].output, g.axes[1].output, g.axes[2].output}}};
    ULNA_FOR_EACH_POSITION (output, &outputs) {
        if (ulna_is_interrupted(call->interruption))
            break;
        double padded_taps;
        ulna_walk taps = window_at(&g, outputs.position, &padded_taps);
        for (int64_t c = 0; c < channels; c++)
            totals[c] = attrs->kind == ULNA_POOL_MAX ? -INFINITY : 0;
        ULNA_FOR_EACH_POSITION (tap, &taps) {
            ulna_value_get_many(x, taps.offsets[0], 1, channels, pixel);
            for (int64_t c = 0; c < channels; c++)
                totals[c] = accumulate(attrs->kind, totals[c], pixel[c]);
        }
        double divisor = attrs->count_padding ? padded_taps : (double)ulna_shape_count(&taps.shape);
        for (int64_t c = 0; c < channels; c++)
            ulna_value_set(y, output * channels + c, result_of(attrs->kind, totals[c], divisor));
    }
    return ULNA_OK;
}

static double count_pool(const ulna_call *call) {
    const ulna_pool_attrs *attrs = call->attrs;
    const ulna_shape *shape = &call->outputs[0]->shape;
    double count = (double)ulna_shape_count(shape);
    for (int i = 0; i < shape->rank - 2; i++)
        count *= attrs->size[i];
    return count;
}

static const char *const kind_names[] = {"max", "average", "l2", NULL};

static const ulna_attr_info pool_attrs[] = {
    ULNA_ENUM_ATTR(ulna_pool_attrs, kind, kind_names),
    ULNA_INT_ATTR(ulna_pool_attrs, size),
    ULNA_WINDOW_ATTRS(ulna_pool_attrs),
    ULNA_BOOL_ATTR(ulna_pool_attrs, ceil_mode),
    ULNA_BOOL_ATTR(ulna_pool_attrs, count_padding),
    {0},
};

const ulna_op_def ulna_pool_op = {
    .op = ULNA_OP_POOL,
    .name = "pool",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_ON_IMAGES,
    .attrs = pool_attrs,
    .attrs_size = sizeof(ulna_pool_attrs),
    .check = check_pool,
    .infer = infer_pool,
    .run = run_pool,
    .operations = count_pool,
};
