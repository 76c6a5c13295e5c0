/* Every rule, by the file that defines it. passes.c says when each is tried. */
#ifndef ULNA_PASSES_RULES_H
#define ULNA_PASSES_RULES_H

#include "passes/support/rewriter.h"

/* fold_constants.c */
ulna_rule ulna_fold_constants, ulna_fold_weights;
/* absorb_operands.c */
ulna_rule ulna_absorb_weight_copies, ulna_absorb_matrix_transposes, ulna_reorder_flattened;
/* widen_16_bit_floats.c */
bool ulna_gains_from_widening(const ulna_graph *graph);
ulna_rule ulna_widen_16_bit_floats;
/* narrow_activations.c */
ulna_status ulna_narrow_activations(ulna_graph *graph, int64_t least_count, ulna_error *error);
/* inline_subgraphs.c */
ulna_rule ulna_inline_branch, ulna_inline_loop;
/* remove_identities.c */
ulna_rule ulna_remove_identity;
/* simplify_shapes.c */
ulna_rule ulna_simplify_shapes, ulna_infer_input_rank;
/* simplify_arithmetic.c */
ulna_rule ulna_simplify_arithmetic, ulna_merge_scalings;
/* merge_common_subexpressions.c */
ulna_rule ulna_merge_common_subexpression;
/* fold_quantization.c */
ulna_rule ulna_delay_dequantization, ulna_fold_quantization, ulna_absorb_dequantization;
/* recognize_activations.c */
ulna_rule ulna_recognize_activation;
/* recognize_normalizations.c */
ulna_rule ulna_recognize_normalization, ulna_recognize_softmax;
/* recognize_rearrangements.c */
ulna_rule ulna_recognize_rearrangement;
/* recognize_lookups.c */
ulna_rule ulna_recognize_lookup;
/* recognize_attention.c */
ulna_rule ulna_recognize_attention;
/* recognize_masks.c */
ulna_rule ulna_recognize_masks;
/* simplify_attention.c */
ulna_rule ulna_simplify_attention;
/* recognize_rotations.c */
ulna_rule ulna_recognize_rotation;
/* spell_out_rotations.c */
ulna_rule ulna_spell_out_rotation;
/* simplify_transposes.c */
ulna_rule ulna_merge_transposes, ulna_sink_transpose_past_reshape, ulna_transpose_to_reshape,
    ulna_transpose_before_widening;
/* merge_distant_transposes.c */
ulna_rule ulna_merge_distant_transposes;
/* choose_layout.c */
ulna_rule ulna_sink_transposes, ulna_permute_region;
/* fold_affine.c */
ulna_rule ulna_lower_batch_norm, ulna_fold_affine;
/* simplify_windows.c */
ulna_rule ulna_simplify_window;
/* sink_reshapes.c */
ulna_rule ulna_sink_reshape;
/* hoist_strides.c */
ulna_rule ulna_hoist_strides;
/* reorder_pointwise.c */
ulna_rule ulna_reorder_pointwise;

/* remove_dead_subgraphs.c, which works on a whole model */
ulna_status ulna_remove_dead_subgraphs(ulna_module *module, ulna_error *error);

#endif
