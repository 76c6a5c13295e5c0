/* How kernels are handed a block of a tensor. */
#ifndef ULNA_CPU_KERNELS_ROWS_H
#define ULNA_CPU_KERNELS_ROWS_H

#include <stdint.h>

/* Runs of neighbouring elements. The stride is in bytes, and may be 0 or negative. */
typedef struct ulna_even_rows {
    void *data;
    int64_t stride;
} ulna_even_rows;

static inline void *ulna_even_row(ulna_even_rows rows, int64_t index) {
    return (char *)rows.data + index * rows.stride;
}

/* The same rows, from `offset` bytes further on. */
static inline ulna_even_rows ulna_even_rows_at(ulna_even_rows rows, int64_t offset) {
    return (ulna_even_rows){(char *)rows.data + offset, rows.stride};
}

static inline ulna_even_rows ulna_float_rows(float *data, int64_t length) {
    return (ulna_even_rows){data, length * (int64_t)sizeof(float)};
}

#endif
