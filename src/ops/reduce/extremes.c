/* Finding the largest or smallest elements along an axis. */
#include "ops/support/copy.h"
#include "ops/support/number.h"
#include "ops/support/sort.h"
#include "ops/support/types.h"

/* How to rank the elements of one line, best first. */
typedef struct ranking {
    const ulna_value *x;
    ulna_domain domain;
    int64_t start, stride;
    bool smallest;
    bool skips_nan;
} ranking;

static ulna_number element_of(const ranking *r, int64_t index) {
    return ulna_number_get(r->domain, r->x, r->start + index * r->stride);
}

static bool is_nan(const ranking *r, int64_t index) {
    return r->domain == ULNA_DOMAIN_REAL && isnan(element_of(r, index).real);
}

static int compare_ranks(const void *context, int64_t a, int64_t b) {
    const ranking *r = context;
    int order = ulna_number_compare(r->domain, element_of(r, a), element_of(r, b));
    bool nan_comes_last = r->skips_nan && (is_nan(r, a) || is_nan(r, b));
    return r->smallest || nan_comes_last ? order : -order;
}

static ranking ranking_of(const ulna_value *x, const ulna_lines *lines, int64_t line,
                          bool smallest) {
    return (ranking){x, ulna_domain_of(x), ulna_line_start(lines, line), lines->stride,
                     .smallest = smallest};
}

static ulna_status check_arg_reduce(const ulna_node *node, ulna_error *error) {
    ULNA_TRY(ulna_check_not_complex(node, error));
    return ulna_settle_indices(node->outputs[0], error);
}

static ulna_status infer_arg_reduce(ulna_call *call) {
    const ulna_arg_reduce_attrs *attrs = call->attrs;
    const ulna_shape *from = &call->inputs[0]->shape;
    ulna_value *y = call->outputs[0];
    int axis;
    ULNA_TRY(ulna_read_axis(call->inputs[1], from->rank, &axis, call->error));
    if (axis == ULNA_UNKNOWN) {
        y->shape = ulna_dynamic_shape(from->rank - !attrs->keep_dims);
        return ULNA_OK;
    }
    y->shape = ulna_shape_without(from, 1U << axis, attrs->keep_dims);
    if (from->dims[axis] == 0 && ulna_shape_count(&y->shape) > 0)
        return ulna_refuse(call->error, "axis %d is empty, so it has no element to choose", axis);
    return ulna_expect_index_fits(y, from->dims[axis] - 1, call->error);
}

static ulna_status run_arg_reduce(ulna_call *call) {
    const ulna_arg_reduce_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    int axis = ulna_axis_operand(call->inputs[1], x->shape.rank);
    ulna_lines lines = ulna_lines_of(&x->shape, axis, axis);
    for (int64_t line = 0; line < lines.count; line++) {
        ranking r = ranking_of(x, &lines, line, attrs->smallest);
        r.skips_nan = attrs->nan_rank != ULNA_NAN_LARGEST;
        bool keeps_first = attrs->nan_rank == ULNA_NAN_ONLY_FIRST && is_nan(&r, 0);
        int64_t best = 0;
        for (int64_t i = 1; i < lines.length && !keeps_first; i++) {
            int order = compare_ranks(&r, i, best);
            if (order < 0 || (order == 0 && attrs->last_index))
                best = i;
        }
        ulna_value_set_integer(call->outputs[0], line, best);
    }
    return ULNA_OK;
}

static ulna_status check_top_k(const ulna_node *node, ulna_error *error) {
    ULNA_TRY(ulna_check_arithmetic(node, error));
    return ulna_settle_indices(node->outputs[1], error);
}

static ulna_status infer_top_k(ulna_call *call) {
    const ulna_top_k_attrs *attrs = call->attrs;
    ulna_shape shape = call->inputs[0]->shape;
    int axis;
    ulna_int_list k;
    ULNA_TRY(ulna_resolve_axis(attrs->axis, shape.rank, &axis, call->error));
    ULNA_TRY(ulna_read_sizes(call->inputs[1], "k", 1, &k, call->error));
    int64_t length = shape.dims[axis];
    if (length != ULNA_UNKNOWN && k.at[0] > length)
        return ulna_refuse(call->error, "k is %" PRId64 ", but the axis has only %" PRId64, k.at[0],
                           length);
    ULNA_TRY(ulna_expect_index_fits(call->outputs[1], length - 1, call->error));
    shape.dims[axis] = k.at[0];
    call->outputs[0]->shape = call->outputs[1]->shape = shape;
    return ulna_reserve_scratch(call, k.at[0], sizeof(int64_t));
}

static ulna_status run_top_k(ulna_call *call) {
    const ulna_top_k_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    int axis = ulna_axis_index(attrs->axis, x->shape.rank);
    ulna_lines from = ulna_lines_of(&x->shape, axis, axis);
    ulna_lines to = ulna_lines_of(&call->outputs[0]->shape, axis, axis);
    int64_t *best = call->scratch;
    for (int64_t line = 0; line < from.count; line++) {
        ranking r = ranking_of(x, &from, line, attrs->smallest);
        ulna_sort_indices(best, to.length, from.length, compare_ranks, &r);
        for (int64_t i = 0; i < to.length; i++) {
            int64_t index = ulna_line_start(&to, line) + i * to.stride;
            ulna_copy_elements(call->outputs[0], index, x, r.start + best[i] * r.stride, 1);
            ulna_value_set_integer(call->outputs[1], index, best[i]);
        }
    }
    return ULNA_OK;
}

static const char *const nan_rank_names[] = {"largest", "skipped", "only_first", NULL};

static const ulna_attr_info arg_reduce_attrs[] = {
    ULNA_BOOL_ATTR(ulna_arg_reduce_attrs, smallest),
    ULNA_BOOL_ATTR(ulna_arg_reduce_attrs, keep_dims),
    ULNA_BOOL_ATTR(ulna_arg_reduce_attrs, last_index),
    ULNA_ENUM_ATTR(ulna_arg_reduce_attrs, nan_rank, nan_rank_names),
    {0},
};

static const ulna_attr_info top_k_attrs[] = {
    ULNA_INT_ATTR(ulna_top_k_attrs, axis),
    ULNA_BOOL_ATTR(ulna_top_k_attrs, smallest),
    {0},
};

const ulna_op_def ulna_arg_reduce_op = {
    .op = ULNA_OP_ARG_REDUCE,
    .name = "arg_reduce",
    .min_inputs = 2,
    .max_inputs = 2,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1,
    .attrs = arg_reduce_attrs,
    .attrs_size = sizeof(ulna_arg_reduce_attrs),
    .check = check_arg_reduce,
    .infer = infer_arg_reduce,
    .run = run_arg_reduce,
    .operations = ulna_count_input_elements,
};

const ulna_op_def ulna_top_k_op = {
    .op = ULNA_OP_TOP_K,
    .name = "top_k",
    .min_inputs = 2,
    .max_inputs = 2,
    .min_outputs = 2,
    .max_outputs = 2,
    .shape_operands = 1U << 1,
    .attrs = top_k_attrs,
    .attrs_size = sizeof(ulna_top_k_attrs),
    .check = check_top_k,
    .infer = infer_top_k,
    .run = run_top_k,
    .operations = ulna_count_input_elements,
};
