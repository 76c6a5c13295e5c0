/* A RESCALE by constants, as a step of its own or fused into an integer GEMM. */
#ifndef ULNA_CPU_RESCALING_H
#define ULNA_CPU_RESCALING_H

#include "backends/cpu/kernels/rescale.h"
#include "backends/cpu/step.h"

/* Does the kernel take this node, which may be NULL or another operator? */
bool ulna_suits_rescaling(const ulna_node *node);
/* `bias`, which may be NULL, has an integer for each column that is added first. NULL if memory
 * runs out. */
ulna_rescaling *ulna_pack_rescaling(const ulna_cpu_compiler *compiler, const ulna_node *node,
                                    const ulna_tensor *bias, int64_t columns);

ulna_cpu_matcher ulna_cpu_match_rescale;

#endif
