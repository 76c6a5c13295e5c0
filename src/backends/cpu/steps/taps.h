/* What the steps that interpolate share: their types, and weighted sums of any number of taps. */
#ifndef ULNA_CPU_STEPS_TAPS_H
#define ULNA_CPU_STEPS_TAPS_H

#include "backends/cpu/kernels/blend.h"
#include "backends/cpu/step.h"

/* For applying one tap to one element, and for finding a tap. */
#define ULNA_TAP_ELEMENT_CYCLES 0.15
#define ULNA_TAP_CYCLES 6.0

/* A node that computes its output from its first input, in f32. */
typedef struct ulna_sampler {
    const ulna_kernel_set *kernels;
    const void *attrs;
    ulna_coding x, y;
} ulna_sampler;

/* Adds a step whose `compiled` is a ulna_sampler, unless f32 cannot hold the node's types. */
ulna_status ulna_add_sampler_step(ulna_cpu_compiler *compiler, const ulna_node *node,
                                  ulna_step_desc step);

/* Where to compute the outputs from `index` on: in their place if they are f32, else in `spare`. */
static inline float *ulna_sampler_results(const ulna_step_call *call, int64_t index, float *spare) {
    const ulna_value *y = call->outputs[0];
    return y->type == ULNA_FLOAT32 ? (float *)y->data + index : spare;
}

/* Stores `count` of those results, unless they are in place. */
void ulna_sampler_store(const ulna_step_call *call, int64_t index, const float *results,
                        int64_t count);

enum {
    ULNA_TAP_BATCH = 64 /* enough to make the cost of calling the kernel small */
};

/* One weighted sum of runs of the input, whose taps are applied in batches. */
typedef struct ulna_tap_sum {
    const ulna_step_call *call;
    ulna_tap_job job;
    int64_t count;
    ulna_tap taps[ULNA_TAP_BATCH];
} ulna_tap_sum;

void ulna_tap_sum_begin(ulna_tap_sum *sum, const ulna_step_call *call, float *y, int64_t length);
/* Applies the taps that wait, after which `y` is up to date. */
void ulna_tap_sum_flush(ulna_tap_sum *sum);

/* False if the run has been interrupted. */
static inline bool ulna_tap_sum_add(ulna_tap_sum *sum, int64_t offset, float weight) {
    sum->taps[sum->count++] = (ulna_tap){offset, weight};
    if (sum->count < ULNA_TAP_BATCH)
        return true;
    ulna_tap_sum_flush(sum);
    return !ulna_is_interrupted(sum->call->interruption);
}

#endif
