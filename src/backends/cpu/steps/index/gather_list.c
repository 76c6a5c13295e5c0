/* The gathers that use each index about once: GATHER_ELEMENTS, GATHER_ND, and GATHER with batch
 * axes. */
#include <stdatomic.h>

#include "backends/cpu/codings.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/steps/index/addresses.h"
#include "backends/cpu/steps/steps.h"
#include "base/status.h"

typedef struct gatherer {
    const ulna_copy_kernels *copies;
    ulna_addressing addressing;
} gatherer;

typedef struct job {
    const ulna_step_call *call;
    atomic_bool has_bad_index;
} job;

static ulna_status reshape(ulna_step_call *call) {
    ulna_schedule_addresses(call->state, call, &((const gatherer *)call->compiled)->addressing);
    return ULNA_OK;
}

static void gather_range(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    (void)thread;
    job *j = context;
    const ulna_step_call *call = j->call;
    const gatherer *g = call->compiled;
    const ulna_addresses *addresses = call->state;
    const ulna_even_rows y = {call->outputs[0]->data, addresses->slice_size};
    if (ulna_can_pick_elements(addresses, call->inputs[1])) {
        if (!ulna_pick_elements(addresses, call->inputs[1], first, end, call->inputs[0]->data,
                                y.data))
            j->has_bad_index = true;
        return;
    }
    int64_t offsets[ULNA_OFFSET_CHUNK];
    for (; first < end; first += ULNA_OFFSET_CHUNK) {
        const int64_t count = ulna_min(end - first, ULNA_OFFSET_CHUNK);
        if (!ulna_find_offsets(addresses, call->inputs[1], first, count, offsets)) {
            j->has_bad_index = true;
            return;
        }
        g->copies->gather(ulna_even_rows_at(y, first * y.stride), call->inputs[0]->data, offsets,
                          count, y.stride);
    }
}

static ulna_status run(ulna_step_call *call) {
    const ulna_addresses *addresses = call->state;
    const int64_t count = addresses->list.count;
    job j = {call, false};
    ulna_cpu_run_ranges(call, count, ulna_cycles_for_slices(count, addresses->slice_size),
                        gather_range, &j);
    return j.has_bad_index ? ulna_check_indices(call, addresses) : ULNA_OK;
}

ulna_status ulna_cpu_match_gather_list(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_gather_attrs *attrs = node->attrs;
    if (!ulna_codings_match(node->inputs[0], node->outputs[0]))
        return ULNA_OK;
    gatherer g = {compiler->cpu->kernels.copy,
                  {node->op, attrs->axis, attrs->batch_dims, attrs->no_negatives}};
    ulna_step_desc step = {
        .kernel = ulna_op_name(node->op),
        .state_size = sizeof(ulna_addresses),
        .reshape = reshape,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, &g, sizeof g);
}
