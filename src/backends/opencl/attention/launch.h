/* Launching an attention kernel, for ATTENTION and for CACHED_ATTENTION. */
#ifndef ULNA_OPENCL_ATTENTION_LAUNCH_H
#define ULNA_OPENCL_ATTENTION_LAUNCH_H

#include "backends/opencl/steps/sources.h"
#include "ops/matrix/attention.h"

/* The queries, the keys, the values or the result, as [batch, heads, tokens, depth]. */
typedef struct ocl_heads {
    ulna_shape shape;
    ocl_strided place; /* has no operand for the result, nor for what is in a cache */
} ocl_heads;

typedef struct ocl_attention {
    ulna_attention_attrs attrs;
    ocl_heads q, k, v, y;
    const ulna_tensor *masks[ULNA_ATTENTION_INPUTS]; /* from the bias on; any may be NULL */
    /* If so, the caller defines KEYS and the rest that kernels/kv_cache.cl needs. The number of
     * keys in `k` and `v` is then a guess. */
    bool is_cached;
} ocl_attention;

ulna_status ocl_add_attention(ocl_launch_list *list, const ocl_attention *attention,
                              ocl_launch **launch);

#endif
