/* REVERSE_SEQUENCE, as a gather of slices. The later of its two axes gives the columns of a grid of
 * slices, and all axes before that give the rows. */
#include "backends/cpu/codings.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/steps/index/addresses.h"
#include "backends/cpu/steps/steps.h"
#include "ops/index/addressing.h"
#include "ops/support/operands.h"

typedef struct reverser {
    const ulna_copy_kernels *copies;
    ulna_reverse_sequence_attrs attrs;
} reverser;

typedef struct job {
    const ulna_step_call *call;
    const int64_t *lengths;
    bool columns_are_time;
    int64_t columns, size;
    int64_t earlier_length, rows_per_index; /* of the earlier axis */
    int64_t time_stride;                    /* in bytes */
} job;

static ulna_status reshape(ulna_step_call *call) {
    call->scratch_size = (size_t)ulna_shape_count(&call->inputs[1]->shape) * sizeof(int64_t);
    return ULNA_OK;
}

static void reverse_block(void *context, const ulna_block *block, ulna_cpu_thread thread) {
    (void)thread;
    const job j = *(const job *)context;
    const reverser *r = j.call->compiled;
    const ulna_even_rows y = {j.call->outputs[0]->data, j.size};
    int64_t offsets[ULNA_OFFSET_CHUNK];
    for (int64_t row = block->first_row; row < block->end_row; row++) {
        const int64_t earlier = row / j.rows_per_index % j.earlier_length;
        for (int64_t first = block->first_column; first < block->end_column;
             first += ULNA_OFFSET_CHUNK) {
            const int64_t count = ulna_min(block->end_column - first, ULNA_OFFSET_CHUNK);
            const int64_t start = (row * j.columns + first) * j.size;
            for (int64_t i = 0; i < count; i++) {
                const int64_t time = j.columns_are_time ? first + i : earlier;
                const int64_t length = j.lengths[j.columns_are_time ? earlier : first + i];
                const int64_t shift = time < length ? length - 1 - 2 * time : 0;
                offsets[i] = start + i * j.size + shift * j.time_stride;
            }
            r->copies->gather(ulna_even_rows_at(y, start), j.call->inputs[0]->data, offsets, count,
                              j.size);
        }
    }
}

static ulna_status run(ulna_step_call *call) {
    const reverser *r = call->compiled;
    const ulna_shape *shape = &call->inputs[0]->shape;
    const int batch = ulna_axis_index(r->attrs.batch_axis, shape->rank);
    const int time = ulna_axis_index(r->attrs.time_axis, shape->rank);
    const int earlier = batch < time ? batch : time, later = batch < time ? time : batch;
    int64_t *lengths = call->scratch;
    for (int64_t i = 0; i < shape->dims[batch]; i++)
        ULNA_TRY(ulna_read_length(call->inputs[1], i, shape->dims[time], &lengths[i], call->error));
    const ulna_byte_strides strides = ulna_byte_strides_of(call->inputs[0]);
    const int64_t rows = ulna_shape_span(shape, 0, later);
    job j = {
        .call = call,
        .lengths = lengths,
        .columns_are_time = later == time,
        .columns = shape->dims[later],
        .size = strides.of[later],
        .earlier_length = shape->dims[earlier],
        .rows_per_index = ulna_shape_span(shape, earlier + 1, later),
        .time_stride = strides.of[time],
    };
    ulna_cpu_run_blocks(call, rows, j.columns, 1, ulna_cycles_for_slices(rows * j.columns, j.size),
                        reverse_block, &j);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_reverse_sequence(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (!ulna_codings_match(node->inputs[0], node->outputs[0]))
        return ULNA_OK;
    reverser r = {compiler->cpu->kernels.copy, *(const ulna_reverse_sequence_attrs *)node->attrs};
    ulna_step_desc step = {.kernel = "reverse_sequence", .reshape = reshape, .run = run};
    return ulna_cpu_add_node_step(compiler, node, step, &r, sizeof r);
}
