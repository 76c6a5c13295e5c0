/* Multiplying rows that lie evenly apart with a panel that has just been made. */
#ifndef ULNA_CPU_MATRICES_STRIPS_H
#define ULNA_CPU_MATRICES_STRIPS_H

#include "backends/cpu/products/kernels.h"
#include "backends/cpu/products/long_sums.h"
#include "backends/cpu/step.h"

typedef struct ulna_panel_product {
    const ulna_product_kernels *kernels;
    const char *panel;
    int64_t words; /* of depth */
    /* For shorts whose sums could overflow an int32, and else NULL. The epilogue gets floats. */
    const ulna_panel_numbers *long_sums_of;
    int64_t rows, columns;
    const ulna_epilogue *epilogue;
    int64_t first_column; /* in the epilogue's arrays */
    /* These need no `pixels`. The last two start at the panel's first column. */
    ulna_rows left, output, residual;
    const ulna_dynamic_quant *ranges; /* as in ulna_strip */
    int64_t range_step;
    /* To fetch into the cache meanwhile. */
    const char *upcoming;
    int64_t upcoming_size;
} ulna_panel_product;

void ulna_multiply_panel(const ulna_panel_product *product);
/* Only the epilogue, for some rows of sums that were made otherwise. */
void ulna_finish_rows(const ulna_panel_product *product, int64_t first, int64_t count, char *sums,
                      int64_t stride);

/* The most columns that a panel of this depth should have, to stay in the core's cache. */
int64_t ulna_panel_width(const ulna_cpu *cpu, const ulna_multiply_kernels *kernels, int64_t words);

#endif
