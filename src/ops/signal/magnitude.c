/* MAGNITUDE */
#include <math.h>

#include "ops/signal/signal.h"
#include "ops/support/operands.h"

static ulna_status infer(ulna_call *call) {
    const ulna_shape *x = &call->inputs[0]->shape;
    if (!ulna_dims_agree(ulna_shape_last(x), 2))
        return ulna_refuse(call->error,
                           "the last axis of %s must hold a real and an imaginary part",
                           ulna_shape_text(x).text);
    call->outputs[0]->shape = (ulna_shape){0};
    return ulna_append_dims(&call->outputs[0]->shape, x, 0, x->rank - 1, call->error);
}

/* A float's square always fits in a double, which saves the cost of hypot(). */
static void run_on_floats(const float *x, float *y, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        double real = x[2 * i], imaginary = x[2 * i + 1];
        y[i] = (float)sqrt(real * real + imaginary * imaginary);
    }
}

static ulna_status run(ulna_call *call) {
    const ulna_value *x = call->inputs[0], *y = call->outputs[0];
    int64_t count = ulna_shape_count(&y->shape);
    if (x->type == ULNA_FLOAT32 && y->type == ULNA_FLOAT32)
        run_on_floats(x->data, y->data, count);
    else
        for (int64_t i = 0; i < count; i++)
            ulna_value_set(y, i, hypot(ulna_value_get(x, 2 * i), ulna_value_get(x, 2 * i + 1)));
    return ULNA_OK;
}

const ulna_op_def ulna_magnitude_op = {
    .op = ULNA_OP_MAGNITUDE,
    .name = "magnitude",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .check = ulna_check_signal,
    .infer = infer,
    .run = run,
};
