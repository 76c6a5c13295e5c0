#include "backends/cpu/steps/nest.h"

#include <string.h>

#include "backends/cpu/codings.h"

/* Rows are cut only if there are too few to share out evenly, and each piece is still long. */
enum {
    ROWS_PER_SHARE = 32,
    SHORTEST_PIECE = 512,
    GRAIN = 64, /* of a row that is cut, so that threads share no cache line */
};

void ulna_nest_start(ulna_nest *nest, int operand_count, const ulna_nest_axis *innermost) {
    *nest = (ulna_nest){1, operand_count, innermost->length, {*innermost}};
}

void ulna_nest_wrap(ulna_nest *nest, const ulna_nest_axis *axis) {
    ulna_nest_axis *last = &nest->axes[nest->rank - 1];
    bool continues = true;
    for (int i = 0; i < nest->operand_count; i++)
        continues &= axis->strides[i] == last->length * last->strides[i];
    if (continues || axis->length == 1)
        last->length *= axis->length;
    else
        nest->axes[nest->rank++] = *axis;
    nest->count *= axis->length;
}

void ulna_nest_block_at(const ulna_nest *nest, int64_t position, int64_t limit,
                        ulna_nest_block *block) {
    int64_t indices[ULNA_NEST_AXES] = {0};
    memset(block->offsets, 0, sizeof block->offsets);
    for (int i = 0; position > 0; i++) {
        const ulna_nest_axis *axis = &nest->axes[i];
        int64_t outer = position < axis->length ? 0 : position / axis->length;
        indices[i] = position - outer * axis->length;
        for (int operand = 0; operand < nest->operand_count; operand++)
            block->offsets[operand] += indices[i] * axis->strides[operand];
        position = outer;
    }
    block->length = ulna_min(nest->axes[0].length - indices[0], limit);
    block->count = 1;
    if (nest->rank > 1 && block->length == nest->axes[0].length)
        block->count = ulna_min(nest->axes[1].length - indices[1], limit / block->length);
}

typedef struct grains {
    ulna_range_fn *range;
    void *context;
    int64_t size, end;
} grains;

static void run_grains(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    const grains *g = context;
    g->range(g->context, first * g->size, ulna_min(end * g->size, g->end), thread);
}

void ulna_nest_run(const ulna_step_call *call, const ulna_nest *nest, double cycles_each,
                   ulna_range_fn *range, void *context) {
    const double cycles = (double)nest->count * cycles_each;
    const int64_t shares = ulna_cpu_shares_for(call, cycles);
    if (shares == 1) {
        range(context, 0, nest->count, (ulna_cpu_thread){0, call->scratch});
        return;
    }
    int64_t row = nest->axes[0].length;
    bool cuts_rows = row >= 2 * SHORTEST_PIECE && nest->count / row < ROWS_PER_SHARE * shares;
    grains g = {range, context, cuts_rows ? GRAIN : row, nest->count};
    ulna_cpu_run_ranges(call, ulna_divide_up(g.end, g.size), cycles, run_grains, &g);
}

ulna_byte_strides ulna_byte_strides_of(const ulna_value *value) {
    ulna_byte_strides strides = {{0}};
    int64_t stride = ulna_element_size(value->type);
    for (int axis = value->shape.rank - 1; axis >= 0; axis--) {
        strides.of[axis] = stride;
        stride *= axis == value->shape.rank - 1 ? ulna_row_stride(value) : value->shape.dims[axis];
    }
    return strides;
}

ulna_byte_strides ulna_broadcast_byte_strides(const ulna_value *value, int rank) {
    ulna_byte_strides own = ulna_byte_strides_of(value), strides = {{0}};
    for (int axis = 0; axis < value->shape.rank; axis++)
        if (value->shape.dims[axis] != 1)
            strides.of[axis + rank - value->shape.rank] = own.of[axis];
    return strides;
}
