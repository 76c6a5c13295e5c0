/* REDUCE and CUMULATE: totals and running totals along axes. */
#include "ops/elementwise/binary.h"
#include "ops/reduce/axes.h"
#include "ops/reduce/totals.h"
#include "ops/support/broadcast.h"
#include "ops/support/types.h"

uint32_t ulna_reduction_mask(const ulna_value *axes, int rank) {
    if (!axes)
        return (1U << rank) - 1;
    uint32_t mask = 0;
    for (int64_t i = 0; i < ulna_shape_count(&axes->shape); i++)
        mask |= 1U << ulna_axis_index(ulna_integer_at(axes, i), rank);
    return mask;
}

static ulna_status infer_reduce(ulna_call *call) {
    const ulna_reduce_attrs *attrs = call->attrs;
    const ulna_shape *from = &call->inputs[0]->shape;
    ulna_shape *to = &call->outputs[0]->shape;
    uint32_t mask = ulna_reduction_mask(NULL, from->rank);
    if (call->inputs[1]) {
        ulna_int_list axes;
        ULNA_TRY(ulna_read_int_list(call->inputs[1], "the axes", ULNA_UNKNOWN, &axes, call->error));
        if (!axes.is_known) {
            /* Several axes may turn out to be the same one. */
            if (attrs->keep_dims || (axes.count == 1 && from->rank > 0))
                *to = ulna_dynamic_shape(from->rank - !attrs->keep_dims);
            return ULNA_OK;
        }
        ULNA_TRY(ulna_axis_mask(&axes, from->rank, true, &mask, call->error));
    }
    *to = ulna_shape_without(from, mask, attrs->keep_dims);
    return ulna_reserve_scratch(call, ulna_shape_count(to), sizeof(ulna_number));
}

ulna_number ulna_reduction_identity(ulna_reduce_kind kind, ulna_domain domain, ulna_type type) {
    if (kind != ULNA_REDUCE_MAX && kind != ULNA_REDUCE_MIN)
        return ulna_number_from(domain, kind == ULNA_REDUCE_PRODUCT);
    bool is_max = kind == ULNA_REDUCE_MAX;
    if (domain == ULNA_DOMAIN_REAL)
        return (ulna_number){.real = is_max ? -INFINITY : INFINITY};
    if (domain == ULNA_DOMAIN_UNSIGNED)
        return (ulna_number){.bits = is_max ? 0 : UINT64_MAX};
    return (ulna_number){.integer = is_max ? ulna_type_min(type) : ulna_type_max(type)};
}

ulna_binary_kind ulna_reduction_operation(ulna_reduce_kind kind) {
    static const ulna_binary_kind operations[] = {
        [ULNA_REDUCE_SUM] = ULNA_BINARY_ADD,     [ULNA_REDUCE_MEAN] = ULNA_BINARY_ADD,
        [ULNA_REDUCE_MAX] = ULNA_BINARY_MAX,     [ULNA_REDUCE_MIN] = ULNA_BINARY_MIN,
        [ULNA_REDUCE_PRODUCT] = ULNA_BINARY_MUL,
    };
    return operations[kind];
}

static ulna_number combine(ulna_reduce_kind kind, ulna_domain domain, ulna_number total,
                           ulna_number x) {
    return ulna_binary_combine(ulna_reduction_operation(kind), domain, total, x);
}

ulna_number ulna_mean_of(ulna_domain domain, ulna_number sum, int64_t count) {
    if (domain == ULNA_DOMAIN_REAL)
        sum.real /= (double)count;
    else if (count > 0 && domain == ULNA_DOMAIN_SIGNED)
        sum.integer /= count;
    else if (count > 0)
        sum.bits /= (uint64_t)count;
    return sum;
}

static ulna_status run_reduce(ulna_call *call) {
    const ulna_reduce_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    const ulna_value *y = call->outputs[0];
    ulna_domain domain = ulna_domain_with(ulna_domain_of(x), y);
    ulna_number *totals = call->scratch;
    int64_t count = ulna_shape_count(&y->shape);
    for (int64_t i = 0; i < count; i++)
        totals[i] = ulna_reduction_identity(attrs->kind, domain, x->type);

    int rank = x->shape.rank;
    ulna_shape kept =
        ulna_shape_without(&x->shape, ulna_reduction_mask(call->inputs[1], rank), true);
    ulna_walk walk = {.shape = x->shape, .strides[0] = ulna_broadcast_strides(&kept, rank)};
    ULNA_FOR_EACH_POSITION (i, &walk) {
        ulna_number *total = &totals[walk.offsets[0]];
        *total = combine(attrs->kind, domain, *total, ulna_number_get(domain, x, i));
    }

    bool is_mean = attrs->kind == ULNA_REDUCE_MEAN;
    int64_t terms = ulna_shape_count(&x->shape) / ulna_max(count, 1);
    for (int64_t i = 0; i < count; i++)
        ulna_number_set(domain, y, i, is_mean ? ulna_mean_of(domain, totals[i], terms) : totals[i]);
    return ULNA_OK;
}

static ulna_status infer_cumulate(ulna_call *call) {
    int axis;
    ULNA_TRY(ulna_read_axis(call->inputs[1], call->inputs[0]->shape.rank, &axis, call->error));
    return ulna_infer_same_shape(call);
}

static ulna_status run_cumulate(ulna_call *call) {
    const ulna_cumulate_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    const ulna_value *y = call->outputs[0];
    ulna_reduce_kind kind = attrs->product ? ULNA_REDUCE_PRODUCT : ULNA_REDUCE_SUM;
    ulna_domain domain = ulna_domain_with(ulna_domain_of(x), y);
    int axis = ulna_axis_operand(call->inputs[1], x->shape.rank);
    ulna_lines lines = ulna_lines_of(&x->shape, axis, axis);
    for (int64_t line = 0; line < lines.count; line++) {
        int64_t start = ulna_line_start(&lines, line);
        ulna_number total = ulna_reduction_identity(kind, domain, x->type);
        for (int64_t i = 0; i < lines.length; i++) {
            int64_t index = start + (attrs->reverse ? lines.length - 1 - i : i) * lines.stride;
            ulna_number previous = total;
            total = combine(kind, domain, total, ulna_number_get(domain, x, index));
            ulna_number_set(domain, y, index, attrs->exclusive ? previous : total);
        }
    }
    return ULNA_OK;
}

static const char *const kind_names[] = {"sum", "mean", "max", "min", "product", NULL};

static const ulna_attr_info reduce_attrs[] = {
    ULNA_ENUM_ATTR(ulna_reduce_attrs, kind, kind_names),
    ULNA_BOOL_ATTR(ulna_reduce_attrs, keep_dims),
    {0},
};

static const ulna_attr_info cumulate_attrs[] = {
    ULNA_BOOL_ATTR(ulna_cumulate_attrs, product),
    ULNA_BOOL_ATTR(ulna_cumulate_attrs, exclusive),
    ULNA_BOOL_ATTR(ulna_cumulate_attrs, reverse),
    {0},
};

const ulna_op_def ulna_reduce_op = {
    .op = ULNA_OP_REDUCE,
    .name = "reduce",
    .min_inputs = 1,
    .max_inputs = 2,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1,
    .attrs = reduce_attrs,
    .attrs_size = sizeof(ulna_reduce_attrs),
    .check = ulna_check_arithmetic,
    .infer = infer_reduce,
    .run = run_reduce,
    .operations = ulna_count_input_elements,
};

const ulna_op_def ulna_cumulate_op = {
    .op = ULNA_OP_CUMULATE,
    .name = "cumulate",
    .min_inputs = 2,
    .max_inputs = 2,
    .min_outputs = 1,
    .max_outputs = 1,
    .shape_operands = 1U << 1,
    .attrs = cumulate_attrs,
    .attrs_size = sizeof(ulna_cumulate_attrs),
    .check = ulna_check_arithmetic,
    .infer = infer_cumulate,
    .run = run_cumulate,
};
