/* Totals and searches over elements in their own type. */
#ifndef ULNA_CPU_KERNELS_TYPED_REDUCE_H
#define ULNA_CPU_KERNELS_TYPED_REDUCE_H

#include <ulna/ops.h>
#include <ulna/ulna.h>

enum {
    ULNA_SEARCH_LINES = 512 /* at once, so that their best elements stay in the first-level cache */
};

/* Up to ULNA_SEARCH_LINES lines, each of `length` elements that lie `stride` apart. If that is 1,
 * the lines follow each other, and otherwise they lie side by side. */
typedef struct ulna_search {
    const void *x;
    int64_t count, length, stride;
} ulna_search;

typedef struct ulna_typed_reduce_kernels {
    /* Combines each of `rows` dense rows, which are not empty, into one element. The kind is ADD,
     * MUL, MIN or MAX, and the type a plain integer or float64. */
    void (*fold)(ulna_binary_kind kind, ulna_type type, void *y, const void *x, int64_t rows,
                 int64_t length);
    /* ARG_REDUCE of integers, bool, float32 or float64. ULNA_NAN_ONLY_FIRST skips every NaN. */
    void (*search)(const ulna_arg_reduce_attrs *attrs, ulna_type type, uint32_t *indices,
                   const ulna_search *lines);
} ulna_typed_reduce_kernels;

#endif
