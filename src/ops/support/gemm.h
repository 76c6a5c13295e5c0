/* The reference GEMM behind matmul and convolution: each result is the dot product of a row of the
 * input with a column of the weights, plus that column's bias. */
#ifndef ULNA_OPS_SUPPORT_GEMM_H
#define ULNA_OPS_SUPPORT_GEMM_H

#include "graph/op.h"
#include "ops/support/number.h"

typedef struct ulna_reference_gemm ulna_reference_gemm;

/* Writes the `depth` numbers of a row or column, with ulna_reference_gemm_load(). */
typedef void ulna_reference_gemm_fetch_fn(const ulna_reference_gemm *gemm, int64_t index,
                                          ulna_number *numbers);

/* The call's inputs are the input, the weights and the optional bias. */
struct ulna_reference_gemm {
    const ulna_call *call;
    ulna_domain domain;
    int64_t rows, columns, depth;
    ulna_reference_gemm_fetch_fn *fetch_row;
    ulna_reference_gemm_fetch_fn *fetch_column;
    const void *context;
    int64_t first_bias;
    int64_t first_output, output_row_stride;
};

/* The check of such an operator's types. */
ulna_status ulna_reference_gemm_check(const ulna_node *node, ulna_dynamic_range dynamic_range,
                                      ulna_error *error);
/* For its shape rule. `depth` may be unknown. */
ulna_status ulna_reference_gemm_reserve(ulna_call *call, int64_t depth);

ulna_domain ulna_reference_gemm_domain(const ulna_call *call);
/* Reads `count` elements that lie `stride` apart. */
void ulna_reference_gemm_load(const ulna_reference_gemm *gemm, const ulna_value *value,
                              int64_t first, int64_t stride, int64_t count, ulna_number *numbers);
void ulna_reference_gemm_run(const ulna_reference_gemm *gemm);

#endif
