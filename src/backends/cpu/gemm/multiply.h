/* Multiplying some packed rows with a layer's panels, and applying its epilogue. The sums pass
 * through a strip: a buffer of a few tiles that stays in the first-level cache. */
#ifndef ULNA_CPU_GEMM_MULTIPLY_H
#define ULNA_CPU_GEMM_MULTIPLY_H

#include "backends/cpu/gemm/layer.h"
#include "backends/cpu/gemm/lookahead.h"

typedef struct ulna_multiplication {
    const ulna_layer *layer;
    int64_t group;
    ulna_rows left;
    int64_t row_count;
    const int64_t *runs;
    /* These start at the first column that ulna_multiply_columns() is asked for. */
    ulna_rows output, residual;
    const ulna_dynamic_quant *ranges; /* as in ulna_strip */
    int64_t range_stride;
    char *scratch;
    ulna_lookahead *lookahead; /* NULL unless the weights are in the core's cache */
    /* NULL unless there are so many rows that it must be able to give up between strips. */
    const ulna_interruption *interruption;
} ulna_multiplication;

static inline bool ulna_gives_up(const ulna_multiplication *m) {
    return m->interruption && ulna_is_interrupted(m->interruption);
}

int64_t ulna_multiply_scratch_size(const ulna_layer *layer, int64_t rows);
/* Must be called once for the rows, before any of their columns are multiplied. */
void ulna_multiply_prepare(const ulna_multiplication *m);
/* `first` must be the first column of a panel. */
void ulna_multiply_columns(const ulna_multiplication *m, int64_t first, int64_t end);

/* A job for some of the rows. It has no panel or output yet. */
ulna_gemm_job ulna_job_for(const ulna_multiplication *m, int64_t row, int64_t count);
/* `offset` counts the columns between the strip and the first that was asked for. */
void ulna_apply_epilogue_to_strip(const ulna_multiplication *m, ulna_strip *strip, int64_t row,
                                  int64_t column, int64_t offset);

/* The epilogue's bounds, or NULL if they are infinite. */
const ulna_bounds *ulna_bounds_to_apply(const ulna_epilogue *epilogue);

#endif
