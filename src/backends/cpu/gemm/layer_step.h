/* The operands of a step that runs one to three layers in a row, from compiling to running. Only
 * its first layer may have fused a producer, and only its last a residual. */
#ifndef ULNA_CPU_GEMM_LAYER_STEP_H
#define ULNA_CPU_GEMM_LAYER_STEP_H

#include "backends/cpu/gemm/input.h"

/* `desc` lacks only its nodes and operands. */
ulna_status ulna_add_layer_step(ulna_cpu_compiler *compiler, ulna_layer *const *layers,
                                size_t count, ulna_step_desc desc);

/* Part of a step's state. */
typedef struct ulna_layer_step {
    const ulna_layer *first, *last;
    const ulna_epilogue_chain *epilogue; /* or NULL */
    /* If the residual turns out to be broadcast, `last` is this copy, which has no fast paths. */
    ulna_layer bare;
    int64_t range_count;
    int64_t reserved; /* bytes of scratch, before the step's own */
} ulna_layer_step;

/* Starts a reshape. The step then adds to call->scratch_size. */
void ulna_layer_step_reshape(ulna_layer_step *step, ulna_step_call *call, const ulna_layer *first,
                             const ulna_layer *last);
/* A run calls the first before its tasks, and the second after them. */
ulna_operands ulna_layer_step_begin(const ulna_layer_step *step, const ulna_step_call *call);
void ulna_layer_step_end(const ulna_layer_step *step, const ulna_step_call *call);

/* For a step of one layer that packs in its runs. */
ulna_computed_operands ulna_computed_operands_of(const ulna_step_call *call);

#endif
