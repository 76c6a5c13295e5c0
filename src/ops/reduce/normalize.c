/* Normalizing by statistics: the input's own, or those that training left. */
#include "ops/support/broadcast.h"
#include "ops/support/number.h"
#include "ops/support/types.h"

/* An element becomes (x - centre) / spread. */
typedef struct statistics {
    double centre, spread;
} statistics;

static ulna_status check_epsilon(float epsilon, ulna_error *error) {
    ULNA_TRY(ulna_check_finite(epsilon, "epsilon", error));
    return epsilon < 0 ? ulna_refuse(error, "epsilon cannot be negative") : ULNA_OK;
}

static ulna_status check_normalize(const ulna_node *node, ulna_error *error) {
    const ulna_normalize_attrs *attrs = node->attrs;
    ULNA_TRY(check_epsilon(attrs->epsilon, error));
    return ulna_check_real_arithmetic(node, error);
}

static ulna_status infer_normalize(ulna_call *call) {
    const ulna_normalize_attrs *attrs = call->attrs;
    const ulna_shape *shape = &call->inputs[0]->shape;
    int first, last;
    ULNA_TRY(ulna_resolve_axis(attrs->first_axis, shape->rank, &first, call->error));
    ULNA_TRY(ulna_resolve_axis(attrs->last_axis, shape->rank, &last, call->error));
    if (first > last)
        return ulna_refuse(call->error, "the first axis, %d, comes after the last, %d", first,
                           last);
    ULNA_TRY(ulna_expect_broadcasts_to(call->inputs[1], "the scale", shape, call->error));
    ULNA_TRY(ulna_expect_broadcasts_to(call->inputs[2], "the bias", shape, call->error));
    if (ulna_shape_count(shape) > 0)
        ULNA_TRY(ulna_reserve_scratch(call, ulna_lines_of(shape, first, last).count,
                                      sizeof(statistics)));
    return ulna_infer_same_shape(call);
}

static statistics measure_line(const ulna_normalize_attrs *attrs, const ulna_value *x,
                               const ulna_lines *lines, int64_t line) {
    int64_t start = ulna_line_start(lines, line);
    double sum = 0;
    for (int64_t i = 0; attrs->kind == ULNA_NORMALIZE_STANDARD && i < lines->length; i++)
        sum += ulna_value_get(x, start + i * lines->stride);
    double centre = sum / (double)lines->length;
    double squares = 0;
    for (int64_t i = 0; i < lines->length; i++) {
        double deviation = ulna_value_get(x, start + i * lines->stride) - centre;
        squares += deviation * deviation;
    }
    if (attrs->kind == ULNA_NORMALIZE_L2)
        return (statistics){0, ulna_real_max(sqrt(squares), attrs->epsilon)};
    return (statistics){centre, sqrt(squares / (double)lines->length + attrs->epsilon)};
}

static ulna_status run_normalize(ulna_call *call) {
    const ulna_normalize_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    const ulna_value *scale = call->inputs[1];
    const ulna_value *bias = call->inputs[2];
    int first = ulna_axis_index(attrs->first_axis, x->shape.rank);
    int last = ulna_axis_index(attrs->last_axis, x->shape.rank);
    ulna_lines lines = ulna_lines_of(&x->shape, first, last);
    statistics *measured = call->scratch;
    for (int64_t line = 0; line < lines.count; line++)
        measured[line] = measure_line(attrs, x, &lines, line);

    ulna_shape per_line = ulna_shape_without(&x->shape, (2U << last) - (1U << first), true);
    ulna_walk walk = ulna_broadcast_walk(&x->shape, call->inputs, 3);
    walk.strides[0] = ulna_broadcast_strides(&per_line, per_line.rank);
    ULNA_FOR_EACH_POSITION (i, &walk) {
        statistics line = measured[walk.offsets[0]];
        double real = (ulna_value_get(x, i) - line.centre) / line.spread;
        if (scale)
            real *= ulna_value_get(scale, walk.offsets[1]);
        if (bias)
            real += ulna_value_get(bias, walk.offsets[2]);
        ulna_value_set(call->outputs[0], i, real);
    }
    return ULNA_OK;
}

static ulna_status check_batch_norm(const ulna_node *node, ulna_error *error) {
    const ulna_batch_norm_attrs *attrs = node->attrs;
    ULNA_TRY(check_epsilon(attrs->epsilon, error));
    return ulna_check_real_arithmetic(node, error);
}

static ulna_status infer_batch_norm(ulna_call *call) {
    static const char *const names[] = {"the scale", "the bias", "the mean", "the variance"};
    const ulna_value *x = call->inputs[0];
    ULNA_TRY(ulna_expect_rank(x, "the input", 1, ULNA_MAX_RANK, call->error));
    for (int i = 0; i < 4; i++)
        ULNA_TRY(ulna_expect_count(call->inputs[1 + i], names[i], ulna_shape_last(&x->shape),
                                   call->error));
    return ulna_infer_same_shape(call);
}

static ulna_status run_batch_norm(ulna_call *call) {
    const ulna_batch_norm_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    int64_t count = ulna_shape_count(&x->shape);
    int64_t channels = ulna_shape_last(&x->shape);
    for (int64_t c = 0; c < channels; c++) {
        double scale = ulna_value_get(call->inputs[1], c);
        double bias = ulna_value_get(call->inputs[2], c);
        double mean = ulna_value_get(call->inputs[3], c);
        double spread = sqrt(ulna_value_get(call->inputs[4], c) + attrs->epsilon);
        for (int64_t i = c; i < count; i += channels)
            ulna_value_set(call->outputs[0], i,
                           (ulna_value_get(x, i) - mean) / spread * scale + bias);
    }
    return ULNA_OK;
}

static const char *const kind_names[] = {"standard", "rms", "l2", NULL};

static const ulna_attr_info normalize_attrs[] = {
    ULNA_ENUM_ATTR(ulna_normalize_attrs, kind, kind_names),
    ULNA_INT_ATTR(ulna_normalize_attrs, first_axis),
    ULNA_INT_ATTR(ulna_normalize_attrs, last_axis),
    ULNA_FLOAT_ATTR(ulna_normalize_attrs, epsilon),
    {0},
};

static const ulna_attr_info batch_norm_attrs[] = {
    ULNA_FLOAT_ATTR(ulna_batch_norm_attrs, epsilon),
    {0},
};

const ulna_op_def ulna_normalize_op = {
    .op = ULNA_OP_NORMALIZE,
    .name = "normalize",
    .min_inputs = 1,
    .max_inputs = 3,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = normalize_attrs,
    .attrs_size = sizeof(ulna_normalize_attrs),
    .check = check_normalize,
    .infer = infer_normalize,
    .run = run_normalize,
};

const ulna_op_def ulna_batch_norm_op = {
    .op = ULNA_OP_BATCH_NORM,
    .name = "batch_norm",
    .min_inputs = 5,
    .max_inputs = 5,
    .min_outputs = 1,
    .max_outputs = 1,
    .flags = ULNA_OP_ON_IMAGES,
    .attrs = batch_norm_attrs,
    .attrs_size = sizeof(ulna_batch_norm_attrs),
    .check = check_batch_norm,
    .infer = infer_batch_norm,
    .run = run_batch_norm,
};
