/* FOREST. Threads share the rows. */
#include "ops/index/forest.h"

#include <stdatomic.h>

#include "backends/cpu/steps/steps.h"
#include "graph/shape.h"

enum {
    CYCLES_PER_TREE = 40
};

typedef struct job {
    ulna_call call;
    atomic_bool has_failed;
} job;

static double cycles_of(const ulna_step_call *call) {
    return (double)call->outputs[0]->shape.dims[0] *
           (double)ulna_shape_count(&call->inputs[1]->shape) * CYCLES_PER_TREE;
}

static ulna_status reshape(ulna_step_call *call) {
    ulna_cpu_ask_scratch(call, cycles_of(call),
                         ulna_forest_scratch_count(call->compiled) * (int64_t)sizeof(double));
    return ULNA_OK;
}

static void run_rows(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    job *j = context;
    if (!ulna_forest_predict(&j->call, first, end, thread.scratch))
        atomic_store(&j->has_failed, true);
}

static ulna_status run(ulna_step_call *call) {
    job j = {.call = {.attrs = call->compiled,
                      .inputs = ulna_inputs_of(call),
                      .outputs = call->outputs,
                      .interruption = call->interruption}};
    ulna_cpu_run_ranges(call, call->outputs[0]->shape.dims[0], cycles_of(call), run_rows, &j);
    return atomic_load(&j.has_failed) ? ulna_forest_refuse_trees(call->error) : ULNA_OK;
}

ulna_status ulna_cpu_match_forest(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_step_desc step = {.kernel = "forest", .reshape = reshape, .run = run};
    return ulna_cpu_add_node_step(compiler, node, step, node->attrs, sizeof(ulna_forest_attrs));
}
