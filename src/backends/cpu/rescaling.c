#include "backends/cpu/rescaling.h"

#include "graph/graph.h"
#include "graph/match.h"

enum {
    SPARE_COLUMNS = 16, /* the lanes of the widest vector */
    /* With one multiplier for all, a tensor is seen as rows of this length. */
    UNIFORM_COLUMNS = 16,
    CYCLES_PER_ELEMENT = 2, /* as the products have 64 bits */
    BLOCK_ROWS = 64, /* stay in the cache while the kernel goes down each vector of columns */
};

static bool is_vector_type(ulna_type type) {
    return type == ULNA_INT8 || type == ULNA_UINT8 || type == ULNA_INT16 || type == ULNA_INT32;
}

static int32_t zero_point_of(const ulna_tensor *tensor) {
    return tensor->quant.count > 0 ? tensor->quant.zero_points[0] : 0;
}

/* Of a constant with one element for all columns, or one for each. */
static int64_t at_column(const ulna_tensor *constant, int64_t column) {
    ulna_value value = ulna_tensor_value(constant);
    return ulna_value_get_integer(&value, column % ulna_shape_count(&value.shape));
}

static int64_t column_count(const ulna_node *node) {
    return ulna_max(ulna_shape_last(&node->inputs[1]->shape),
                    ulna_shape_last(&node->inputs[2]->shape));
}

bool ulna_suits_rescaling(const ulna_node *node) {
    if (!node || node->op != ULNA_OP_RESCALE)
        return false;
    const ulna_tensor *x = node->inputs[0], *y = node->outputs[0];
    if (!is_vector_type(x->type) || !is_vector_type(y->type) ||
        (x->type == ULNA_INT32 && zero_point_of(x)) || (y->type == ULNA_INT32 && zero_point_of(y)))
        return false;
    for (int i = 1; i <= 2; i++) {
        const ulna_shape *shape = &node->inputs[i]->shape;
        int64_t count = ulna_shape_count(shape);
        if (!node->inputs[i]->is_constant || shape->rank > x->shape.rank || count < 1 ||
            !ulna_is_per_channel(node->inputs[i]) ||
            (count > 1 && count != ulna_shape_last(&x->shape)))
            return false;
    }
    int64_t spare_bits = 31 - ulna_min((int64_t)ulna_type_bits(x->type), 31);
    for (int64_t i = 0; i < column_count(node); i++) {
        int64_t multiplier = at_column(node->inputs[1], i), shift = at_column(node->inputs[2], i);
        if (multiplier < 0 || multiplier > INT32_MAX || shift < 0 || shift > 62 ||
            multiplier > INT64_C(1) << ulna_min(shift + spare_bits, 31))
            return false;
    }
    return true;
}

ulna_rescaling *ulna_pack_rescaling(const ulna_cpu_compiler *compiler, const ulna_node *node,
                                    const ulna_tensor *bias, int64_t columns) {
    const ulna_tensor *y = node->outputs[0];
    int64_t length = columns + SPARE_COLUMNS;
    ulna_rescaling *r = ulna_cpu_allocate(compiler, sizeof *r);
    int32_t *arrays = ulna_cpu_allocate(compiler, 3 * (size_t)length * sizeof *arrays);
    if (!r || !arrays)
        return NULL;
    for (int64_t i = 0; i < columns; i++) {
        arrays[i] = bias ? (int32_t)at_column(bias, i) : -zero_point_of(node->inputs[0]);
        arrays[length + i] = (int32_t)at_column(node->inputs[1], i);
        arrays[2 * length + i] = (int32_t)at_column(node->inputs[2], i);
    }
    *r = (ulna_rescaling){
        .offsets = arrays,
        .multipliers = arrays + length,
        .shifts = arrays + 2 * length,
        .double_rounding = ((const ulna_rescale_attrs *)node->attrs)->double_rounding,
        .low = (int32_t)(ulna_type_min(y->type) - zero_point_of(y)),
        .high = (int32_t)(ulna_type_max(y->type) - zero_point_of(y)),
        .zero_point = zero_point_of(y),
    };
    return r;
}

/* The step */

typedef struct rescale_step {
    const ulna_rescale_kernels *kernels;
    const ulna_rescaling *rescaling;
    int64_t columns;
} rescale_step;

static void rescale_rows(const ulna_step_call *call, int64_t first, int64_t rows, int64_t columns) {
    const rescale_step *step = call->compiled;
    const ulna_value *x = call->inputs[0], *y = call->outputs[0];
    ulna_rescale_job job = {
        .from = x->type,
        .to = y->type,
        .x_stride = (int64_t)ulna_type_bytes(x->type, step->columns),
        .y_stride = (int64_t)ulna_type_bytes(y->type, step->columns),
        .rows = rows,
        .columns = columns,
    };
    job.x = (const char *)x->data + first * job.x_stride;
    job.y = (char *)y->data + first * job.y_stride;
    step->kernels->rescale(step->rescaling, &job);
}

static void rescale_range(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    (void)thread;
    const ulna_step_call *call = context;
    const rescale_step *step = call->compiled;
    for (; first < end; first += BLOCK_ROWS)
        rescale_rows(call, first, ulna_min(end - first, BLOCK_ROWS), step->columns);
}

static ulna_status run(ulna_step_call *call) {
    int64_t columns = ((const rescale_step *)call->compiled)->columns;
    int64_t count = ulna_shape_count(&call->outputs[0]->shape);
    ulna_cpu_run_ranges(call, count / columns, CYCLES_PER_ELEMENT * (double)count, rescale_range,
                        call);
    rescale_rows(call, count / columns, 1, count % columns);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_rescale(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (!ulna_suits_rescaling(node))
        return ULNA_OK;
    int64_t columns = column_count(node) > 1 ? column_count(node) : UNIFORM_COLUMNS;
    rescale_step step = {compiler->cpu->kernels.rescale,
                         ulna_pack_rescaling(compiler, node, NULL, columns), columns};
    if (!step.rescaling)
        return ulna_out_of_memory(compiler->error);
    return ulna_cpu_add_node_step(compiler, node, (ulna_step_desc){.kernel = "rescale", .run = run},
                                  &step, sizeof step);
}
