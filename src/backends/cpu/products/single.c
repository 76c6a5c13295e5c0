#include "backends/cpu/products/single.h"

#include "backends/cpu/products/chain.h"
#include "backends/cpu/products/direct.h"
#include "backends/cpu/products/skipping.h"
#include "graph/shape.h"

typedef struct plan {
    ulna_layer_chain chain;
    ulna_direct_plan direct;
} plan;

static ulna_status reshape(ulna_step_call *call) {
    const ulna_layer *layer = call->compiled;
    plan *p = call->state;
    ulna_layer_chain_reshape(&p->chain, call, layer, layer);
    const ulna_shape *x = &call->inputs[0]->shape;
    ulna_window_geometry geometry = layer->node->op == ULNA_OP_CONV
                                        ? ulna_layer_geometry(layer, call)
                                        : ulna_matrix_geometry(ulna_shape_span(x, 0, x->rank - 1));
    ULNA_TRY(ulna_direct_plan_for(&p->direct, p->chain.last, geometry, NULL, call));
    call->scratch_size += (size_t)ulna_workspaces_size(&p->direct.spaces, call);
    call->table_size = (size_t)p->direct.table_size;
    return ULNA_OK;
}

static void fill_table(ulna_step_call *call) {
    const plan *p = call->state;
    ulna_direct_fill_table(&p->direct, call->table);
}

static ulna_status run(ulna_step_call *call) {
    const plan *p = call->state;
    ulna_operands operands = ulna_layer_chain_begin(&p->chain, call);
    ulna_direct_run(&p->direct, &operands, call->table, call);
    ulna_layer_chain_end(&p->chain, call);
    return ULNA_OK;
}

ulna_status ulna_add_single_step(ulna_cpu_compiler *compiler, ulna_layer *layer) {
    ulna_layer_try_small_bytes(layer);
    ULNA_TRY(ulna_layer_pack(layer, compiler, 0, ulna_taps_per_run(layer)));
    ulna_allow_skipping(layer);
    return ulna_add_layer_chain(
        compiler, (const ulna_layer *[]){layer}, 1,
        (ulna_step_desc){.kernel = layer->node->op == ULNA_OP_CONV ? "conv" : "matmul",
                         .compiled = layer,
                         .state_size = sizeof(plan),
                         .reshape = reshape,
                         .fill_table = fill_table,
                         .run = run});
}
