#include "backends/cpu/matmul/panel_gemm.h"

#include <stdalign.h>

#include "backends/cpu/gemm/multiply.h"

enum {
    STRIP_ROWS = 48,                 /* a multiple of every tile's height */
    MAX_STRIP_ROWS = STRIP_ROWS + 8, /* the last strip also takes a few rows that are left over */
};

static ulna_rows rows_from(ulna_rows rows, int64_t first) {
    char *base = rows.base ? rows.base + first * rows.stride : NULL;
    return (ulna_rows){base, ulna_even_pixels, rows.stride};
}

void ulna_apply_epilogue_to_rows(const ulna_panel_gemm *gemm, int64_t first, int64_t count,
                                 char *sums, int64_t stride) {
    ulna_strip strip = {
        .stride = stride,
        .rows = count,
        .columns = gemm->columns,
        .first_column = gemm->first_column,
        .output = rows_from(gemm->output, first),
        .residual = rows_from(gemm->residual, first),
        .ranges = gemm->ranges ? gemm->ranges + first * gemm->range_stride : NULL,
        .range_stride = gemm->range_stride,
    };
    strip.sums = sums;
    gemm->kernels->epilogue->apply(gemm->epilogue, &strip);
}

static bool is_plain(const ulna_epilogue *e) {
    return !e->is_quantized && !e->scales && !e->slopes && e->residual == ULNA_NO_RESIDUAL &&
           !ulna_activates(e) && !ulna_bounds_to_apply(e);
}

void ulna_multiply_panel(const ulna_panel_gemm *gemm) {
    alignas(ULNA_ALIGNMENT) char sums[MAX_STRIP_ROWS * ULNA_MAX_PANEL_SIZE];
    static const int64_t one_run[] = {0};
    const ulna_gemm_kernels *kernels = gemm->kernels->gemm;
    ulna_gemm_job job = {
        .runs = one_run,
        .run_count = 1,
        .run_k_groups = gemm->k_groups,
        .panel = gemm->panel,
        .vectors = ulna_divide_up(gemm->columns, kernels->lanes),
        .start = (const int32_t *)gemm->epilogue->start + gemm->first_column,
        .upcoming = gemm->upcoming ? gemm->upcoming : gemm->panel,
        .upcoming_size = gemm->upcoming_size / ulna_max(gemm->rows / STRIP_ROWS, 1),
    };
    const int64_t width = job.vectors * kernels->lanes;
    const bool stores_directly = width == gemm->columns && is_plain(gemm->epilogue);
    for (int64_t row = 0; row < gemm->rows; row += job.row_count) {
        job.row_count = gemm->rows - row <= MAX_STRIP_ROWS ? gemm->rows - row : STRIP_ROWS;
        job.left = rows_from(gemm->left, row);
        job.output = stores_directly ? rows_from(gemm->output, row)
                                     : (ulna_rows){sums, ulna_even_pixels, width * ULNA_SUM_SIZE};
        if (gemm->long_sums_of)
            ulna_multiply_long(kernels, &job, *gemm->long_sums_of);
        else
            kernels->multiply(&job);
        if (row + 2 * STRIP_ROWS <= gemm->rows)
            job.upcoming += job.upcoming_size;
        if (!stores_directly)
            ulna_apply_epilogue_to_rows(gemm, row, job.row_count, sums, job.output.stride);
    }
}

int64_t ulna_panel_width(const ulna_cpu *cpu, const ulna_gemm_kernels *kernels, int64_t k_groups) {
    int64_t vector_size = ulna_max(k_groups, 1) * kernels->lanes * ULNA_K_GROUP_SIZE;
    return ulna_clamp(cpu->cache_size / 2 / vector_size, 2, kernels->panel_vectors) *
           kernels->lanes;
}
