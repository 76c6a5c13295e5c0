/* GATHER: whole slices of [outer, length, inner], which an embedding may have to dequantize. */
#include "backends/cpu/codings.h"
#include "backends/cpu/steps/index/addresses.h"
#include "backends/cpu/steps/index/elements.h"
#include "backends/cpu/steps/move.h"
#include "backends/cpu/steps/steps.h"
#include "ops/index/addressing.h"
#include "ops/support/operands.h"

enum {
    /* With fewer indices, and slices shorter than a cache line, a call for each table would cost
     * more than its copying. Each index is then followed through a batch of tables... */
    FEW_INDICES = 12,
    SHORT_SLICE = 64,
    TABLE_BATCH = 128, /* ...which stays in the first-level cache for the next index. */
};

typedef struct gatherer {
    const ulna_copy_kernels *copies;
    const ulna_coding_kernels *codings;
    int32_t axis;
    bool no_negatives;
    bool decodes;
    ulna_coding x;
} gatherer;

typedef struct schedule {
    int64_t outer, length, inner;
    int64_t index_count;
} schedule;

static ulna_status reshape(ulna_step_call *call) {
    const gatherer *g = call->compiled;
    const ulna_shape *shape = &call->inputs[0]->shape;
    int axis = ulna_axis_index(g->axis, shape->rank);
    schedule *p = call->state;
    *p = (schedule){ulna_shape_span(shape, 0, axis), shape->dims[axis],
                    ulna_shape_span(shape, axis + 1, shape->rank),
                    ulna_shape_count(&call->inputs[1]->shape)};
    call->scratch_size = (size_t)p->index_count * sizeof(int64_t);
    return ULNA_OK;
}

static void gather_slices(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    (void)thread;
    const ulna_step_call *call = context;
    const gatherer *g = call->compiled;
    const schedule *p = call->state;
    int64_t size = p->inner * g->x.size;
    ulna_even_rows y = {call->outputs[0]->data,
                        g->decodes ? p->inner * (int64_t)sizeof(float) : size};
    int64_t table = first / p->index_count, entry = first % p->index_count;
    for (int64_t count; first < end; first += count, table++, entry = 0) {
        const int64_t *offsets = (const int64_t *)call->scratch + entry;
        char *x = (char *)call->inputs[0]->data + table * p->length * size;
        count = ulna_min(p->index_count - entry, end - first);
        if (!g->decodes)
            g->copies->gather(ulna_even_rows_at(y, first * y.stride), x, offsets, count, size);
        for (int64_t i = 0; i < count && g->decodes; i++)
            g->codings->decode(&g->x, ulna_even_row(y, first + i),
                               (ulna_even_rows){x + offsets[i], 0}, 1, p->inner);
    }
}

static void gather_across_tables(void *context, int64_t first, int64_t end,
                                 ulna_cpu_thread thread) {
    (void)thread;
    const ulna_step_call *call = context;
    const gatherer *g = call->compiled;
    const schedule *p = call->state;
    const int64_t *offsets = call->scratch, size = p->inner * g->x.size;
    const ulna_even_rows x = {call->inputs[0]->data, p->length * size};
    const ulna_even_rows y = {call->outputs[0]->data, p->index_count * size};
    for (; first < end; first += TABLE_BATCH)
        for (int64_t i = 0; i < p->index_count; i++)
            g->copies->copy(ulna_even_rows_at(y, first * y.stride + i * size),
                            ulna_even_rows_at(x, first * x.stride + offsets[i]),
                            ulna_min(end - first, TABLE_BATCH), size);
}

static bool are_evenly_spaced(const int64_t *offsets, int64_t count) {
    for (int64_t i = 2; i < count; i++)
        if (offsets[i] - offsets[i - 1] != offsets[1] - offsets[0])
            return false;
    return true;
}

/* Two or more evenly spaced indices are a slice, whose neighbouring elements move together. */
static void copy_strided(const ulna_step_call *call) {
    const gatherer *g = call->compiled;
    const schedule *p = call->state;
    const int64_t *offsets = call->scratch, size = p->inner * g->x.size;
    const ulna_selection to = {0, {{p->index_count * size, size}}};
    const ulna_selection from = {offsets[0], {{p->length * size, offsets[1] - offsets[0]}}};
    ulna_move move;
    ulna_schedule_move(&move, &(ulna_shape){2, {p->outer, p->index_count}}, size, &to, &from);
    ulna_run_move(call, &(ulna_mover){.copies = g->copies}, &move, call->outputs[0]->data,
                  call->inputs[0]->data);
}

static ulna_status run(ulna_step_call *call) {
    const gatherer *g = call->compiled;
    const schedule p = *(const schedule *)call->state;
    const ulna_value *indices = call->inputs[1];
    const ulna_index_list list = ulna_index_list_of(indices);
    int64_t *offsets = call->scratch, size = p.inner * g->x.size;
    for (int64_t i = 0; i < p.index_count; i++) {
        int64_t index = ulna_load_index(list, i);
        if (index < 0 || index >= p.length)
            ULNA_TRY(ulna_read_index(indices, i, p.length, g->no_negatives, &index, call->error));
        offsets[i] = index * size;
    }
    const int64_t slices = p.outer * p.index_count;
    const double cycles = ulna_cycles_for_slices(slices, size);
    const bool moves_short_slices = !g->decodes && size < SHORT_SLICE;
    if (moves_short_slices && p.index_count < FEW_INDICES && p.outer > p.index_count)
        ulna_cpu_run_ranges(call, p.outer, cycles, gather_across_tables, call);
    else if (moves_short_slices && p.index_count >= FEW_INDICES &&
             are_evenly_spaced(offsets, p.index_count))
        copy_strided(call);
    else
        ulna_cpu_run_ranges(call, slices, cycles, gather_slices, call);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_gather(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_gather_attrs *attrs = node->attrs;
    const ulna_tensor *x = node->inputs[0], *y = node->outputs[0];
    gatherer g = {
        .copies = compiler->cpu->kernels.copy,
        .codings = compiler->cpu->kernels.coding,
        .axis = attrs->axis,
        .no_negatives = attrs->no_negatives,
        .decodes = !ulna_codings_match(x, y),
        .x = ulna_coding_of(x),
    };
    if (attrs->batch_dims != 0)
        return ulna_cpu_match_gather_list(compiler, node);
    if (g.decodes && !(ulna_holds_reals(x) && y->type == ULNA_FLOAT32))
        return ULNA_OK;
    ulna_step_desc step = {
        .kernel = "gather",
        .state_size = sizeof(schedule),
        .reshape = reshape,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, &g, sizeof g);
}
