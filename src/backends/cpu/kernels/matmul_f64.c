#include "backends/cpu/kernels/matmul_f64.h"

#include "backends/cpu/kernels/vector.h"

typedef double vf64 __attribute__((vector_size(VECTOR_SIZE)));

enum {
    /* A tile takes three quarters of the registers, and leaves the rest for the operands. */
    TILE_ROWS = 6,
    TILE_VECTORS = REGISTERS / 8,
    PANEL_COLUMNS = TILE_VECTORS * VECTOR_SIZE / sizeof(double),
};

INLINE vf64 vload_f64(const void *row, int vector) {
    return (vf64)vload_int32((const char *)row + vector * VECTOR_SIZE, LANES);
}

INLINE void multiply_tile(const ulna_f64_job *job, int64_t first, int rows) {
    vf64 sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED
    for (int i = 0; i < rows * TILE_VECTORS; i++)
        sums[i / TILE_VECTORS][i % TILE_VECTORS] = vload_f64(job->start, i % TILE_VECTORS);
    const char *left = job->left + first * job->row_stride;
    for (int64_t k = 0; k < job->depth; k++, left += job->depth_stride) {
        UNROLLED
        for (int row = 0; row < rows; row++) {
            double a;
            memcpy(&a, left + row * job->row_stride, sizeof a);
            UNROLLED
            for (int v = 0; v < TILE_VECTORS; v++)
                sums[row][v] += a * vload_f64(ulna_even_row(job->panel, k), v);
        }
    }
    UNROLLED
    for (int row = 0; row < rows; row++) {
        double ragged[PANEL_COLUMNS];
        char *y = ulna_even_row(job->output, first + row);
        char *target = job->columns == PANEL_COLUMNS ? y : (char *)ragged;
        UNROLLED
        for (int v = 0; v < TILE_VECTORS; v++)
            vstore_int32(target + v * VECTOR_SIZE, (vint)sums[row][v], LANES);
        if (target != y)
            memcpy(y, ragged, (size_t)job->columns * sizeof(double));
    }
}

static void multiply(const ulna_f64_job *job) {
    int64_t row = 0;
    for (; row + TILE_ROWS <= job->rows; row += TILE_ROWS)
        multiply_tile(job, row, TILE_ROWS);
    for (; row + 2 <= job->rows; row += 2)
        multiply_tile(job, row, 2);
    if (row < job->rows)
        multiply_tile(job, row, 1);
}

const ulna_matmul_f64_kernels ULNA_KERNELS(matmul_f64) = {PANEL_COLUMNS, multiply};
