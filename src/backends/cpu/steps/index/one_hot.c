/* ONE_HOT: y is [outer, depth, inner], and the indices are [outer, inner]. */
#include "backends/cpu/codings.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/steps/index/addresses.h"
#include "backends/cpu/steps/index/elements.h"
#include "backends/cpu/steps/steps.h"
#include "ops/support/copy.h"

enum {
    INDICES,
    DEPTH,
    ON,
    OFF,
};

typedef struct encoder {
    const ulna_copy_kernels *copies;
    int32_t axis;
} encoder;

typedef struct job {
    const ulna_step_call *call;
    int64_t depth, inner, size;
    uint64_t on, off; /* the element, repeated */
} job;

static void encode_block(void *context, const ulna_block *block, ulna_cpu_thread thread) {
    (void)thread;
    const job j = *(const job *)context;
    const encoder *e = j.call->compiled;
    const ulna_index_list indices = ulna_index_list_of(j.call->inputs[INDICES]);
    const int64_t rows = block->end_row - block->first_row, stride = j.inner * j.size;
    const int64_t width = (block->end_column - block->first_column) * j.size;
    char *y = j.call->outputs[0]->data;
    const ulna_even_rows filled = {
        y + block->first_row * j.depth * stride + block->first_column * j.size, stride};
    if (width == stride)
        e->copies->fill(filled, j.off, 1, rows * j.depth * width);
    else
        e->copies->fill(filled, j.off, rows * j.depth, width);
    for (int64_t row = block->first_row; row < block->end_row; row++) {
        for (int64_t column = block->first_column; column < block->end_column; column++) {
            const int64_t index = ulna_load_index(indices, row * j.inner + column);
            if (index >= 0 && index < j.depth)
                ulna_copy_element(y + (row * j.depth + index) * stride + column * j.size, &j.on,
                                  j.size);
        }
    }
}

static ulna_status run(ulna_step_call *call) {
    const ulna_value *y = call->outputs[0];
    const int axis = ulna_axis_index(((const encoder *)call->compiled)->axis, y->shape.rank);
    const int64_t outer = ulna_shape_span(&y->shape, 0, axis);
    job j = {
        .call = call,
        .depth = y->shape.dims[axis],
        .inner = ulna_shape_span(&y->shape, axis + 1, y->shape.rank),
        .size = ulna_element_size(y->type),
        .on = ulna_fill_pattern(y, call->inputs[ON]),
        .off = ulna_fill_pattern(y, call->inputs[OFF]),
    };
    ulna_cpu_run_blocks(call, outer, j.inner, ULNA_ALIGNMENT,
                        ulna_cycles_for_slices(outer * j.inner, j.depth * j.size), encode_block,
                        &j);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_one_hot(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (!ulna_has_whole_bytes(node->outputs[0]) || node->outputs[0]->quant.count > 1)
        return ULNA_OK;
    encoder e = {compiler->cpu->kernels.copy, ((const ulna_one_hot_attrs *)node->attrs)->axis};
    ulna_step_desc step = {.kernel = "one_hot", .run = run};
    return ulna_cpu_add_node_step(compiler, node, step, &e, sizeof e);
}
