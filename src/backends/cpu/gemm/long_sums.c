/* The depth is cut into chunks whose sums fit an int32, and those are added up as doubles. */
#include "backends/cpu/gemm/long_sums.h"

#include <stdalign.h>
#include <string.h>

#include "backends/cpu/gemm/multiply.h"

enum {
    /* A K group adds two products of an int16 and a centred 8-bit value. */
    CHUNK_K_GROUPS = INT32_MAX / (2 * -INT16_MIN * UINT8_MAX),
    BLOCK_ROWS = 24, /* a multiple of every tile's height */
};

/* Adds a chunk's sums, times `worth`, to the totals. */
static void add_chunk(void (*multiply)(const ulna_gemm_job *), ulna_gemm_job job, int64_t columns,
                      double worth, double *totals) {
    alignas(ULNA_ALIGNMENT) int32_t sums[BLOCK_ROWS * ULNA_MAX_PANEL_COLUMNS];
    job.output = (ulna_rows){(char *)sums, ulna_even_pixels, columns * ULNA_SUM_SIZE};
    multiply(&job);
    for (int64_t i = 0; i < job.row_count * columns; i++)
        totals[i] += sums[i] * worth;
}

/* Even two products of int16 can overflow, so the panel's high and low bytes are multiplied
 * separately. */
static void add_split_chunk(const ulna_gemm_kernels *kernels, ulna_gemm_job job, int64_t columns,
                            double *totals) {
    alignas(ULNA_ALIGNMENT) int16_t bytes[2 * CHUNK_K_GROUPS * ULNA_MAX_PANEL_COLUMNS];
    const int16_t *values = (const int16_t *)job.panel;
    const int64_t count = 2 * job.run_k_groups * columns;
    job.panel = (const char *)bytes;
    for (int64_t i = 0; i < count; i++)
        bytes[i] = (int16_t)(values[i] >> 8);
    add_chunk(kernels->multiply, job, columns, 1 << 8, totals);
    for (int64_t i = 0; i < count; i++)
        bytes[i] = (int16_t)(values[i] & UINT8_MAX);
    add_chunk(kernels->multiply, job, columns, 1, totals);
}

/* `job` has BLOCK_ROWS at most. */
static void add_block(const ulna_gemm_kernels *kernels, const ulna_gemm_job *job,
                      ulna_panel_values values, double *totals) {
    static const int32_t zeros[ULNA_MAX_PANEL_COLUMNS];
    const bool is_stored_as_int8 = values == ULNA_PANEL_INT8;
    const int64_t columns = job->vectors * kernels->lanes;
    int64_t offset;
    ulna_gemm_job chunk = *job;
    chunk.runs = &offset;
    chunk.run_count = 1;
    chunk.start = zeros;
    chunk.upcoming_size = 0;
    for (int64_t run = 0; run < job->run_count; run++) {
        for (int64_t k_group = 0; k_group < job->run_k_groups; k_group += CHUNK_K_GROUPS) {
            offset = job->runs[run] + k_group * ULNA_K_GROUP_SIZE;
            chunk.run_k_groups = ulna_min(job->run_k_groups - k_group, CHUNK_K_GROUPS);
            if (values == ULNA_PANEL_INT16)
                add_split_chunk(kernels, chunk, columns, totals);
            else
                add_chunk(is_stored_as_int8 ? kernels->multiply_int8_panel : kernels->multiply,
                          chunk, columns, 1, totals);
            chunk.panel +=
                chunk.run_k_groups * columns * ULNA_K_GROUP_SIZE / (is_stored_as_int8 ? 2 : 1);
        }
    }
}

void ulna_multiply_long(const ulna_gemm_kernels *kernels, const ulna_gemm_job *job,
                        ulna_panel_values values) {
    const int64_t columns = job->vectors * kernels->lanes;
    for (int64_t first = 0; first < job->row_count; first += BLOCK_ROWS) {
        ulna_gemm_job block = *job;
        block.left = ulna_rows_from(&job->left, first, 0);
        block.row_count = ulna_min(job->row_count - first, BLOCK_ROWS);
        double totals[BLOCK_ROWS * ULNA_MAX_PANEL_COLUMNS];
        memset(totals, 0, (size_t)(block.row_count * columns) * sizeof(double));
        add_block(kernels, &block, values, totals);
        for (int64_t row = 0; row < block.row_count; row++) {
            float *output = (float *)ulna_row(&job->output, first + row);
            for (int64_t column = 0; column < columns; column++)
                output[column] = (float)totals[row * columns + column];
        }
    }
}
