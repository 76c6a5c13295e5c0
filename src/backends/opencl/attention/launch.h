/* Launching an attention kernel, for ATTENTION and for CACHED_ATTENTION. */
#ifndef ULNA_OPENCL_ATTENTION_LAUNCH_H
#define ULNA_OPENCL_ATTENTION_LAUNCH_H

#include "backends/opencl/steps/sources.h"
#include "ops/matrix/attention.h"

/* The queries, the keys, the values or the result, as [batch, heads, tokens, depth]. */
typedef struct ocl_heads {
    ulna_shape shape;
    ocl_strided place; /* has no operand for the result */
} ocl_heads;

/* For a set that was described with its tokens first. */
void ocl_put_heads_first(ocl_heads *set);
/* Adds the operand, and defines START_name(head) and STRIDE_name. Where it has fewer heads than the
 * result, each serves several neighbours. */
void ocl_define_heads(ocl_launch *launch, const char *name, const ocl_heads *set,
                      const ulna_shape *result);

typedef struct ocl_attention {
    ulna_attention_attrs attrs;
    ocl_heads q, k, v, y;
    const ulna_tensor *masks[ULNA_ATTENTION_INPUTS]; /* from the bias on; any may be NULL */
    /* If so, the kernel reads a cache in place of `k` and `v`, which the caller defines. */
    bool is_cached;
    bool appends; /* its one token to that cache, before it attends */
} ocl_attention;

ulna_status ocl_add_attention(ocl_launch_list *list, const ocl_attention *attention,
                              ocl_launch **launch);

#endif
