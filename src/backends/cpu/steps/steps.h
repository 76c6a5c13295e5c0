/* The steps other than convolutions and products with constant weights. */
#ifndef ULNA_CPU_STEPS_STEPS_H
#define ULNA_CPU_STEPS_STEPS_H

#include "backends/cpu/step.h"

/* All but elementwise operators, some of which these steps take in. */
ulna_cpu_matcher ulna_cpu_match_step;
ulna_cpu_matcher ulna_cpu_match_elementwise;

/* What ulna_cpu_match_step() chooses among, by operator. */
ulna_cpu_matcher ulna_cpu_match_reduce; /* also for a pool whose window is the whole image */
ulna_cpu_matcher ulna_cpu_match_pool;
ulna_cpu_matcher ulna_cpu_match_softmax;
ulna_cpu_matcher ulna_cpu_match_normalize;
ulna_cpu_matcher ulna_cpu_match_arg_reduce;
ulna_cpu_matcher ulna_cpu_match_local_response;
ulna_cpu_matcher ulna_cpu_match_dft;
ulna_cpu_matcher ulna_cpu_match_magnitude;
ulna_cpu_matcher ulna_cpu_match_stack;
ulna_cpu_matcher ulna_cpu_match_layout;
ulna_cpu_matcher ulna_cpu_match_pad;
ulna_cpu_matcher ulna_cpu_match_resize;
ulna_cpu_matcher ulna_cpu_match_gather;

/* Adds a step that covers one node and has its operands. `compiled` is copied. */
ulna_status ulna_cpu_add_node_step(ulna_cpu_compiler *compiler, const ulna_node *node,
                                   ulna_step_desc step, const void *compiled, size_t size);

/* The operands as the helpers of the operator set take them. */
static inline const ulna_value *const *ulna_inputs_of(const ulna_step_call *call) {
    return (const ulna_value *const *)call->inputs;
}

/* Asks for `size` bytes of scratch memory for each thread, and finds one thread's. */
void ulna_cpu_ask_scratch(ulna_step_call *call, int64_t size);

static inline void *ulna_cpu_scratch_of(const ulna_step_call *call, size_t thread) {
    return (char *)call->scratch +
           (thread ? thread * (call->scratch_size / call->thread_count) : 0);
}

#endif
