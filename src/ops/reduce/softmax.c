#include "ops/support/number.h"
#include "ops/support/types.h"
#include "ops/support/walk.h"

static ulna_status check_softmax(const ulna_node *node, ulna_error *error) {
    const ulna_softmax_attrs *attrs = node->attrs;
    ULNA_TRY(ulna_check_finite(attrs->beta, "beta", error));
    return ulna_check_real_arithmetic(node, error);
}

static ulna_status infer_softmax(ulna_call *call) {
    const ulna_softmax_attrs *attrs = call->attrs;
    const ulna_shape *shape = &call->inputs[0]->shape;
    int axis;
    ULNA_TRY(ulna_resolve_axis(attrs->axis, shape->rank, &axis, call->error));
    ULNA_TRY(ulna_reserve_scratch(call, shape->dims[axis], sizeof(double)));
    return ulna_infer_same_shape(call);
}

static ulna_status run_softmax(ulna_call *call) {
    const ulna_softmax_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0];
    int axis = ulna_axis_index(attrs->axis, x->shape.rank);
    ulna_lines lines = ulna_lines_of(&x->shape, axis, axis);
    double *logits = call->scratch;
    for (int64_t line = 0; line < lines.count; line++) {
        int64_t start = ulna_line_start(&lines, line);
        ulna_value_get_many(x, start, lines.stride, lines.length, logits);
        double largest = -INFINITY;
        for (int64_t i = 0; i < lines.length; i++) {
            logits[i] *= attrs->beta;
            largest = ulna_real_max(largest, logits[i]);
        }
        /* The sum leaves out the largest term, which is 1, so that a logarithm near zero keeps its
         * digits. */
        double rest = 0, ties = -1;
        for (int64_t i = 0; i < lines.length; i++)
            *(logits[i] == largest ? &ties : &rest) += exp(logits[i] - largest);
        rest += ties;
        for (int64_t i = 0; i < lines.length; i++) {
            double shifted = logits[i] - largest;
            ulna_value_set(call->outputs[0], start + i * lines.stride,
                           attrs->log ? shifted - log1p(rest) : exp(shifted) / (1 + rest));
        }
    }
    return ULNA_OK;
}

static const ulna_attr_info softmax_attrs[] = {
    ULNA_INT_ATTR(ulna_softmax_attrs, axis),
    ULNA_FLOAT_ATTR(ulna_softmax_attrs, beta),
    ULNA_BOOL_ATTR(ulna_softmax_attrs, log),
    {0},
};

const ulna_op_def ulna_softmax_op = {
    .op = ULNA_OP_SOFTMAX,
    .name = "softmax",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = softmax_attrs,
    .attrs_size = sizeof(ulna_softmax_attrs),
    .check = check_softmax,
    .infer = infer_softmax,
    .run = run_softmax,
};
