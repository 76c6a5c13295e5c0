/* The index of the largest or smallest element along an axis, for f32 and 8-bit tensors. */
#include <math.h>

#include "backends/cpu/codings.h"
#include "backends/cpu/steps/steps.h"
#include "base/float16.h"
#include "ops/support/operands.h"
#include "ops/support/walk.h"

/* What a search costs, which compares one element at a time. */
enum {
    CYCLES_PER_LINE = 10,
    CYCLES_PER_ELEMENT = 2,
};

/* An integer that is ordered as the element is: both zeros are equal. */
static inline int32_t rank_of(ulna_type type, const void *data, int64_t index, int32_t nan_rank) {
    if (type != ULNA_FLOAT32)
        return type == ULNA_INT8 ? ((const int8_t *)data)[index] : ((const uint8_t *)data)[index];
    int32_t bits = ((const int32_t *)data)[index], magnitude = bits & INT32_MAX;
    if (magnitude > (int32_t)ulna_float_to_bits(INFINITY))
        return nan_rank;
    return bits < 0 ? -magnitude : magnitude;
}

/* The index is the low half of a key, so that the search is a plain maximum. */
static inline int64_t search(ulna_type type, const void *data, const ulna_arg_reduce_attrs *attrs,
                             const ulna_lines *lanes, int64_t start) {
    const int64_t weight = attrs->smallest ? -(INT64_C(1) << 32) : INT64_C(1) << 32;
    const uint32_t flip = attrs->last_index ? 0 : UINT32_MAX;
    const int32_t nan_rank =
        attrs->smallest || attrs->nan_rank == ULNA_NAN_LARGEST ? INT32_MAX : -INT32_MAX;
    if (type == ULNA_FLOAT32 && attrs->nan_rank == ULNA_NAN_ONLY_FIRST &&
        isnan(((const float *)data)[start]))
        return 0;
    int64_t best = INT64_MIN;
    for (int64_t i = 0; i < lanes->length; i++)
        best = ulna_max(best, rank_of(type, data, start + i * lanes->stride, nan_rank) * weight +
                                  ((uint32_t)i ^ flip));
    return (uint32_t)best ^ flip;
}

static ulna_status reshape(ulna_step_call *call) {
    const ulna_shape *shape = &call->inputs[0]->shape;
    int axis = ulna_axis_operand(call->inputs[1], shape->rank);
    if (shape->dims[axis] > UINT32_MAX)
        return ulna_fail(call->error, ULNA_ERROR_LIMIT, "axis %d is too long to search", axis);
    *(ulna_lines *)call->state = ulna_lines_of(shape, axis, axis);
    return ULNA_OK;
}

static void search_lines(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    (void)thread;
    const ulna_step_call *call = context;
    const ulna_arg_reduce_attrs *attrs = call->compiled;
    const ulna_value *x = call->inputs[0];
    const ulna_lines *lanes = call->state;
    for (int64_t lane = first; lane < end; lane++) {
        int64_t start = lanes->stride == 1 ? lane * lanes->length : ulna_line_start(lanes, lane);
        int64_t index = x->type == ULNA_FLOAT32 ? search(ULNA_FLOAT32, x->data, attrs, lanes, start)
                        : x->type == ULNA_INT8  ? search(ULNA_INT8, x->data, attrs, lanes, start)
                                                : search(ULNA_UINT8, x->data, attrs, lanes, start);
        ulna_value_set_integer(call->outputs[0], lane, index);
    }
}

static ulna_status run(ulna_step_call *call) {
    const ulna_lines *lanes = call->state;
    const double line_cycles = CYCLES_PER_LINE + CYCLES_PER_ELEMENT * (double)lanes->length;
    ulna_cpu_run_ranges(call, lanes->count, (double)lanes->count * line_cycles, search_lines, call);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_arg_reduce(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_tensor *x = node->inputs[0];
    if ((x->type != ULNA_FLOAT32 && !ulna_holds_ordered_8bit(x)) ||
        ulna_element_size(node->outputs[0]->type) == 0)
        return ULNA_OK;
    ulna_step_desc step = {
        .kernel = "arg_reduce",
        .state_size = sizeof(ulna_lines),
        .reshape = reshape,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, node->attrs, sizeof(ulna_arg_reduce_attrs));
}
