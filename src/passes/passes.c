/* The passes, in order. Each is one sweep over a graph. */
#include "passes/passes.h"

#include "passes/rules.h"

/* Folding may add 256 MB of f32 constants, and take seconds on the reference kernels. */
#define MAX_FOLDED_ELEMENTS (INT64_C(1) << 26)
#define MAX_FOLDING_OPERATIONS 2e9
/* For each byte of a model's own constants it may add one more element, and do this much more. That
 * is enough to add a product of rank 64 to all of its float32 weights. */
#define FOLDING_OPERATIONS_PER_BYTE 40

/* Inlining and rewriting are linear in a model's size, with room to spare for real models. */
enum {
    BASE_BUDGET = 1024,
    INLINED_PER_TENSOR = 4,
    REWRITES_PER_TENSOR = 16,
};

#define RULES(...) ((ulna_rule *const[]){__VA_ARGS__, NULL})

/* These run in every pass, ahead of its own rules. Shapes and shape arithmetic depend on each
 * other, so they must be simplified together to settle in one sweep. */
static ulna_rule *const *const cleanup =
    RULES(ulna_remove_identity, ulna_fold_constants, ulna_inline_branch, ulna_simplify_shapes,
          ulna_merge_transposes, ulna_simplify_arithmetic, ulna_absorb_weight_copies);

/* This runs before all passes and without the cleanup rules, which later give convolutions and
 * matmuls their 16-bit weights back. */
static ulna_rule *const *const widening = RULES(ulna_remove_identity, ulna_widen_16_bit_floats);

/* One of these runs in every pass, after the cleanup rules. */
static ulna_rule *const *const with_rotate = RULES(ulna_recognize_rotation);
static ulna_rule *const *const without_rotate = RULES(ulna_spell_out_rotation);

static ulna_rule *const *const passes[] = {
    /* Quantization folds first, while the graph still shows which constants are quantized. */
    RULES(ulna_infer_input_rank, ulna_inline_loop, ulna_delay_dequantization,
          ulna_fold_quantization, ulna_merge_common_subexpression),
    RULES(ulna_fold_weights, ulna_recognize_activation, ulna_recognize_normalization,
          ulna_recognize_softmax, ulna_lower_batch_norm),

    /* Layout: cheap local moves settle most graphs, before whole regions are tried. */
    RULES(ulna_fold_weights, ulna_recognize_rearrangement, ulna_sink_transpose_past_reshape,
          ulna_sink_transposes),
    RULES(ulna_fold_weights, ulna_recognize_rearrangement, ulna_sink_transpose_past_reshape,
          ulna_sink_transposes, ulna_permute_region),

    /* Attention comes before its scale or mask can be folded into a matmul's weights or bias. */
    RULES(ulna_fold_weights, ulna_recognize_attention, ulna_recognize_masks,
          ulna_simplify_attention),

    /* Convolutions and matmuls absorb their neighbours... */
    RULES(ulna_fold_weights, ulna_transpose_to_reshape, ulna_absorb_matrix_transposes,
          ulna_reorder_flattened, ulna_sink_reshape, ulna_simplify_window, ulna_fold_affine,
          ulna_delay_dequantization, ulna_fold_quantization),
    /* ...and only then are they reordered, and the nodes between them merged. */
    RULES(ulna_fold_weights, ulna_absorb_dequantization, ulna_recognize_lookup,
          ulna_reorder_pointwise, ulna_hoist_strides, ulna_merge_scalings,
          ulna_transpose_before_widening, ulna_merge_distant_transposes),
    RULES(ulna_merge_common_subexpression),
};

void ulna_drop_unused_constants(const ulna_module *module) {
    for (size_t i = 0; i < module->graph_count; i++) {
        for (size_t id = 0; id < module->graphs[i]->tensor_count; id++) {
            ulna_tensor *tensor = module->graphs[i]->tensors[id];
            if (tensor->storage && tensor->use_count == 0 && tensor->output_count == 0)
                ulna_tensor_drop_data_and_scales(tensor);
        }
    }
}

static ulna_status optimize(ulna_graph *graph, ulna_pass_options options, ulna_pass_budget *budget,
                            ulna_error *error) {
    ulna_rewriter r = {.b = {.graph = graph, .error = error},
                       .budget = budget,
                       .arena.runtime = graph->module->runtime};
    ulna_status status = ULNA_OK;
    ulna_graph_remove_dead_nodes(graph);
    if (options.widens_16_bit_floats && ulna_gains_from_widening(graph))
        status = ulna_sweep(&r, (ulna_rule *const *const[]){widening, NULL});
    ulna_rule *const *rotation = options.has_rotate ? with_rotate : without_rotate;
    for (size_t i = 0; i < ULNA_COUNT_OF(passes) && status == ULNA_OK; i++)
        status = ulna_sweep(&r, (ulna_rule *const *const[]){cleanup, rotation, passes[i], NULL});
    ulna_arena_release(&r.arena);
    return status;
}

/* Constants may overlap, so it is their storage that is counted. False if memory runs out. */
static bool count_stored_bytes(const ulna_module *module, int64_t *bytes) {
    ulna_arena arena = {.runtime = module->runtime};
    ulna_name_map seen = {0};
    bool has_memory = true;
    for (size_t i = 0; i < module->graph_count; i++) {
        for (size_t id = 0; id < module->graphs[i]->tensor_count && has_memory; id++) {
            ulna_tensor *tensor = module->graphs[i]->tensors[id];
            ulna_storage *const *storage = tensor->storage && tensor->storage->whole
                                               ? &tensor->storage->whole
                                               : &tensor->storage;
            if (!*storage || ulna_name_map_get(&seen, (const char *)storage, sizeof(void *)))
                continue;
            has_memory =
                ulna_name_map_set(&seen, &arena, (const char *)storage, sizeof(void *), tensor);
            *bytes += (int64_t)(*storage)->size;
        }
    }
    ulna_arena_release(&arena);
    return has_memory;
}

static ulna_status find_budget(const ulna_module *module, ulna_pass_budget *budget,
                               ulna_error *error) {
    int64_t bytes = 0;
    if (!count_stored_bytes(module, &bytes))
        return ulna_out_of_memory(error);
    *budget =
        (ulna_pass_budget){MAX_FOLDED_ELEMENTS + bytes,
                           MAX_FOLDING_OPERATIONS + FOLDING_OPERATIONS_PER_BYTE * (double)bytes,
                           BASE_BUDGET, BASE_BUDGET};
    for (size_t i = 0; i < module->graph_count; i++) {
        budget->tensors += INLINED_PER_TENSOR * (int64_t)module->graphs[i]->tensor_count;
        budget->rewrites += REWRITES_PER_TENSOR * (int64_t)module->graphs[i]->tensor_count;
    }
    return ULNA_OK;
}

ulna_status ulna_run_passes_on_subgraph(ulna_graph *graph, ulna_error *error) {
    ulna_pass_budget budget;
    ULNA_TRY(find_budget(graph->module, &budget, error));
    return optimize(graph, (ulna_pass_options){.has_rotate = true}, &budget, error);
}

ulna_status ulna_run_passes(ulna_graph *graph, ulna_pass_options options, ulna_error *error) {
    ulna_module *module = graph->module;
    ulna_pass_budget budget;
    ULNA_TRY(find_budget(module, &budget, error));
    for (size_t i = 0; i < module->graph_count; i++)
        ULNA_TRY(optimize(module->graphs[i], options, &budget, error));
    ULNA_TRY(ulna_remove_dead_subgraphs(module, error));
    ulna_drop_unused_constants(module);
    return ULNA_OK;
}

ulna_status ulna_run_narrowing(ulna_module *module, int64_t least_count, ulna_error *error) {
    ulna_pass_budget budget;
    ULNA_TRY(find_budget(module, &budget, error));
    for (size_t i = 0; i < module->graph_count; i++) {
        ULNA_TRY(ulna_narrow_activations(module->graphs[i], least_count, error));
        /* Conversions to and from the narrowed tensors now change nothing. */
        ulna_rewriter r = {.b = {.graph = module->graphs[i], .error = error},
                           .budget = &budget,
                           .arena.runtime = module->runtime};
        const ulna_status status =
            ulna_sweep(&r, (ulna_rule *const *const[]){RULES(ulna_remove_identity), NULL});
        ulna_arena_release(&r.arena);
        ULNA_TRY(status);
    }
    ulna_drop_unused_constants(module);
    return ULNA_OK;
}
