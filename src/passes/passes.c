/* The passes, in order. Each is one sweep over a graph. */
#include "passes/passes.h"

#include "passes/rules.h"

#define RULES(...) ((ulna_rule *const[]){__VA_ARGS__, NULL})

/* These take part in every pass, ahead of its own rules. Shapes depend on shape arithmetic and
 * shape arithmetic on shapes, so only together do they settle in one sweep. */
static ulna_rule *const *const tidying =
    RULES(ulna_remove_identity, ulna_fold_constants, ulna_inline_branch, ulna_simplify_shapes,
          ulna_merge_transposes, ulna_simplify_arithmetic, ulna_absorb_weight_copies);

/* Ahead of all passes and without their tidying, which gives products their narrow weights back. */
static ulna_rule *const *const widening = RULES(ulna_remove_identity, ulna_widen_16_bit_floats);

static ulna_rule *const *const passes[] = {
    /* First, while it still shows which constants are quantised. */
    RULES(ulna_settle_input_rank, ulna_inline_loop, ulna_delay_dequantisation,
          ulna_fold_quantisation, ulna_share_expression),
    RULES(ulna_fold_weights, ulna_recognise_activation, ulna_recognise_normalisation,
          ulna_recognise_softmax, ulna_lower_batch_norm),

    /* Layout: the cheap, local moves settle most graphs before whole regions are weighed. */
    RULES(ulna_fold_weights, ulna_recognise_rearrangement, ulna_sink_transpose_past_reshape,
          ulna_sink_transposes),
    RULES(ulna_fold_weights, ulna_recognise_rearrangement, ulna_sink_transpose_past_reshape,
          ulna_sink_transposes, ulna_permute_region),

    /* Before a scale or a mask is taken for a product's weights or bias. */
    RULES(ulna_fold_weights, ulna_recognise_attention, ulna_recognise_masks,
          ulna_simplify_attention),

    /* Products take in their neighbours... */
    RULES(ulna_fold_weights, ulna_transpose_to_reshape, ulna_absorb_matrix_transposes,
          ulna_reorder_flattened, ulna_sink_reshape, ulna_simplify_window, ulna_fold_affine,
          ulna_delay_dequantisation, ulna_fold_quantisation),
    /* ...and only then is work taken from them, or from what is left between them. */
    RULES(ulna_fold_weights, ulna_absorb_dequantisation, ulna_recognise_lookup,
          ulna_reorder_pointwise, ulna_skip_pixels, ulna_merge_scalings),
    RULES(ulna_share_expression),
};

static void drop_unused_constants(const ulna_graph *graph) {
    for (size_t id = 0; id < graph->tensor_count; id++) {
        ulna_tensor *tensor = graph->tensors[id];
        if (tensor->storage && tensor->use_count == 0 && tensor->output_count == 0)
            ulna_tensor_drop_data(tensor);
    }
}

static ulna_status optimise(ulna_graph *graph, bool widens_16_bit_floats, ulna_allowance *allowance,
                            ulna_error *error) {
    ulna_rewriter r = {.b = {.graph = graph, .error = error},
                       .allowance = allowance,
                       .arena.runtime = graph->module->runtime};
    ulna_status status = ULNA_OK;
    ulna_graph_remove_dead_nodes(graph);
    if (widens_16_bit_floats && ulna_has_16_bit_gemms(graph))
        status = ulna_sweep(&r, (ulna_rule *const *const[]){widening, NULL});
    for (size_t i = 0; i < ULNA_COUNT_OF(passes) && status == ULNA_OK; i++)
        status = ulna_sweep(&r, (ulna_rule *const *const[]){tidying, passes[i], NULL});
    ulna_arena_release(&r.arena);
    return status;
}

ulna_status ulna_run_passes(ulna_graph *graph, bool widens_16_bit_floats, ulna_error *error) {
    ulna_module *module = graph->module;
    ulna_allowance allowance = {
        .elements = INT64_C(1) << 26, .operations = 2e9, .tensors = 1024, .rewrites = 1024};
    for (size_t i = 0; i < module->graph_count; i++) {
        allowance.tensors += 4 * (int64_t)module->graphs[i]->tensor_count;
        allowance.rewrites += 16 * (int64_t)module->graphs[i]->tensor_count;
    }
    for (size_t i = 0; i < module->graph_count; i++)
        ULNA_TRY(optimise(module->graphs[i], widens_16_bit_floats, &allowance, error));
    ULNA_TRY(ulna_remove_dead_subgraphs(module, error));
    for (size_t i = 0; i < module->graph_count; i++)
        drop_unused_constants(module->graphs[i]);
    return ULNA_OK;
}
