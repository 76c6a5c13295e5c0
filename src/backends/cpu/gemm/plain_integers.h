/* Convolutions and matmuls of plain int32 whose operands are 8-bit integers less a zero point. They
 * run on the kernels of quantized layers, and store their exact sums. */
#ifndef ULNA_CPU_GEMM_PLAIN_INTEGERS_H
#define ULNA_CPU_GEMM_PLAIN_INTEGERS_H

#include "backends/cpu/step.h"

/* An int32 operand that is made as cast(stored) - zero point. */
typedef struct ulna_centred {
    const ulna_tensor *operand, *stored;
    int32_t zero_point;
    const ulna_tensor *computed_zero_point; /* in its place, or NULL */
} ulna_centred;

/* Are the operands and the result of a convolution or matmul plain int32, with no bias? */
bool ulna_sums_plain_int32(const ulna_node *node);
/* The zero point must be one number in the range of the stored type. */
bool ulna_match_centred(const ulna_tensor *operand, ulna_centred *c);
/* Lists the nodes that make the operand, as far as nothing else needs them. Gives their count,
 * which is 2 at most. */
size_t ulna_fuse_centring(const ulna_cpu_compiler *compiler, const ulna_centred *c,
                          const ulna_node **nodes);

ulna_cpu_matcher ulna_cpu_match_plain_integers;

#endif
