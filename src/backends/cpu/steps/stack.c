/* A CONCAT of single channels. Part by part, it would write each cache line many times over, an
 * element at a time. So a chunk of every part is laid side by side, and transposed. */
#include <string.h>

#include "backends/cpu/codings.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/steps/steps.h"
#include "ops/support/operands.h"

enum {
    ELEMENTS_PER_CYCLE = 2,              /* that are copied and transposed */
    CHUNK_SIZE = 1024,                   /* in bytes */
    PITCH = CHUNK_SIZE + ULNA_ALIGNMENT, /* so that the rows fall in different sets of the cache */
};

static double cycles_of(const ulna_step_call *call) {
    return (double)ulna_shape_count(&call->outputs[0]->shape) / ELEMENTS_PER_CYCLE;
}

static ulna_status reshape(ulna_step_call *call) {
    ulna_cpu_ask_scratch(call, cycles_of(call), (int64_t)call->input_count * PITCH);
    return ULNA_OK;
}

static void stack_pixels(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    const ulna_step_call *call = context;
    const ulna_copy_kernels *copies = call->compiled;
    const int64_t size = ulna_element_size(call->outputs[0]->type),
                  parts = (int64_t)call->input_count;
    ulna_even_rows y = {call->outputs[0]->data, ulna_row_stride(call->outputs[0]) * size};
    ulna_even_rows stretches = {thread.scratch, PITCH};
    for (int64_t count; first < end; first += count) {
        count = ulna_min(end - first, CHUNK_SIZE / size);
        for (int64_t i = 0; i < parts; i++)
            memcpy(ulna_even_row(stretches, i), (char *)call->inputs[i]->data + first * size,
                   (size_t)(count * size));
        copies->transpose(ulna_even_rows_at(y, first * y.stride), stretches, count, parts,
                          (int)size);
    }
}

static ulna_status run(ulna_step_call *call) {
    ulna_cpu_run_ranges(call, ulna_shape_count(&call->inputs[0]->shape), cycles_of(call),
                        stack_pixels, call);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_stack(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_concat_attrs *attrs = node->attrs;
    const ulna_tensor *y = node->outputs[0];
    if (y->shape.rank < 2 || ulna_axis_index(attrs->axis, y->shape.rank) != y->shape.rank - 1 ||
        ulna_element_size(y->type) > 4)
        return ULNA_OK;
    for (size_t i = 0; i < node->input_count; i++)
        if (ulna_shape_last(&node->inputs[i]->shape) != 1 ||
            !ulna_codings_match(node->inputs[i], y))
            return ULNA_OK;
    ulna_step_desc step = {
        .kernel = "concat_channels", .strided_outputs = 1, .reshape = reshape, .run = run};
    return ulna_cpu_add_node_step(compiler, node, step, compiler->cpu->kernels.copy,
                                  sizeof(ulna_copy_kernels));
}
