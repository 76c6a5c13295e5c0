#include "backends/cpu/gemm/multiply.h"

#include <stdalign.h>

#include "backends/cpu/gemm/inner_product.h"
#include "backends/cpu/gemm/long_sums.h"
#include "backends/cpu/gemm/skip_zeros.h"
#include "backends/cpu/kernels/rescale.h"

enum {
    /* The rows of a strip: a multiple of every tile's height. The last strip also takes up to 8
     * rows that are left over. */
    STRIP_ROWS = 48,
    MAX_STRIP_ROWS = STRIP_ROWS + 8,
    STRIP_SIZE = MAX_STRIP_ROWS * ULNA_MAX_PANEL_SIZE,
    /* Several panels pass through the cache while such a strip fills, so it is kept smaller. */
    WIDE_STRIP_SIZE = STRIP_SIZE / 3,
    MAX_INT8_PANEL_ROWS = 2, /* with more, it pays to widen the panel to int16 first */
};

#define EIGHT_FROM(n) n, (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#define THIRTY_TWO_FROM(n)                                                                         \
    EIGHT_FROM(n), EIGHT_FROM((n) + 8), EIGHT_FROM((n) + 16), EIGHT_FROM((n) + 24)
const int64_t ulna_even_pixels[ULNA_EVEN_PIXEL_COUNT] = {THIRTY_TWO_FROM(0), THIRTY_TWO_FROM(32),
                                                         THIRTY_TWO_FROM(64), THIRTY_TWO_FROM(96)};

const ulna_bounds *ulna_bounds_to_apply(const ulna_epilogue *epilogue) {
    return ulna_clamps(epilogue) ? &epilogue->bounds : NULL;
}

int64_t ulna_multiply_scratch_size(const ulna_layer *layer, int64_t rows) {
    const ulna_panels *panels = &layer->panels;
    if (layer->is_balanced)
        return ulna_balancing_scratch_size(layer, rows);
    if (layer->skips_zeros)
        return ulna_skipping_scratch_size(layer, rows);
    if (layer->kernels.outliers)
        return (rows + 1) * (int64_t)sizeof(int32_t) +
               rows * panels->run_k_groups * (int64_t)sizeof(ulna_outlier);
    return panels->is_stored_as_int8 ? 2 * panels->column_size * panels->panel_columns
           : layer->excess_panel     ? rows * (int64_t)sizeof(int32_t)
                                     : 0;
}

static const int32_t *row_excess(const ulna_multiplication *m, int64_t row) {
    return m->layer->excess_panel ? (const int32_t *)m->scratch + row : NULL;
}

ulna_gemm_job ulna_job_for(const ulna_multiplication *m, int64_t row, int64_t count) {
    const ulna_layer *layer = m->layer;
    return (ulna_gemm_job){
        .left = ulna_rows_from(&m->left, row, 0),
        .row_count = count,
        .runs = m->runs,
        .run_count = layer->panels.run_count,
        .run_k_groups = layer->panels.run_k_groups,
        .row_excess = row_excess(m, row),
        .is_far = layer->panels.group_size > 2 * layer->cpu->cache_size,
    };
}

/* Finds what the weights' zero point adds to each row's sums: that zero point times the row's
 * sum. */
static void measure_excess(const ulna_multiplication *m) {
    static const int32_t zeros[ULNA_MAX_PANEL_COLUMNS];
    alignas(ULNA_ALIGNMENT) int32_t sums[STRIP_ROWS][ULNA_MAX_VECTOR_SIZE / ULNA_SUM_SIZE];
    for (int64_t row = 0; row < m->row_count && !ulna_gives_up(m); row += STRIP_ROWS) {
        ulna_gemm_job job = ulna_job_for(m, row, ulna_min(m->row_count - row, STRIP_ROWS));
        job.panel = job.upcoming = m->layer->excess_panel;
        job.vectors = 1;
        job.start = zeros;
        job.row_excess = NULL;
        job.output = (ulna_rows){(char *)sums, ulna_even_pixels, sizeof sums[0]};
        m->layer->kernels.gemm->multiply(&job);
        for (int64_t i = 0; i < job.row_count; i++)
            ((int32_t *)m->scratch)[row + i] = sums[i][0];
    }
}

/* In scratch memory, the outliers come after the index of each row's first one. */
static ulna_outlier *outliers_of(const ulna_multiplication *m) {
    return (ulna_outlier *)((int32_t *)m->scratch + m->row_count + 1);
}

void ulna_multiply_prepare(const ulna_multiplication *m) {
    if (m->layer->kernels.outliers) {
        ulna_gemm_job job = ulna_job_for(m, 0, m->row_count);
        m->layer->kernels.outliers->extract(&job, outliers_of(m), (int32_t *)m->scratch);
    } else if (m->layer->excess_panel) {
        measure_excess(m);
    } else if (m->layer->skips_zeros) {
        ulna_skipping_prepare(m);
    } else if (m->layer->is_balanced) {
        ulna_balance_rows(m);
    }
}

static bool widens(const ulna_multiplication *m) {
    return m->layer->panels.is_stored_as_int8 && m->row_count > MAX_INT8_PANEL_ROWS;
}

/* Points a job at the panel that starts at `column`. Its output is left to the caller. */
static void load_panel(const ulna_multiplication *m, int64_t column, ulna_gemm_job *job) {
    const ulna_layer *layer = m->layer;
    const ulna_panels *panels = &layer->panels;
    job->panel = ulna_panel_at(panels, m->group, column);
    job->vectors = ulna_panel_vectors(panels, column);
    job->start = ulna_layer_start_at(layer, m->group * panels->columns + column, false);
    /* After a layer's last panel come the next layer's weights. */
    job->upcoming_size = job->vectors * panels->lanes * panels->column_size;
    job->upcoming = job->panel + job->upcoming_size;
    if (widens(m)) {
        static const ulna_conversion widening = {.type = ULNA_INT8, .gemm_type = ULNA_GEMM_INT16};
        ulna_pixel_copy copy = {job->panel, 0, m->scratch, 0, 1, job->upcoming_size};
        layer->kernels.pack->convert(&widening, &copy);
        job->panel = m->scratch;
    }
}

static void run_job(const ulna_multiplication *m, ulna_gemm_job *job, int64_t row, int64_t column) {
    if (m->lookahead)
        ulna_share_lookahead(m->lookahead, job);
    if (m->layer->is_balanced && ulna_multiply_balanced(m, job, row, column))
        return;
    const ulna_gemm_kernels *kernels = m->layer->kernels.gemm;
    const bool is_stored_as_int8 = m->layer->panels.is_stored_as_int8 && !widens(m);
    if (m->layer->has_long_sums)
        ulna_multiply_long(kernels, job,
                           is_stored_as_int8 ? ULNA_PANEL_INT8 : ULNA_PANEL_CENTRED_8BIT);
    else
        (is_stored_as_int8 ? kernels->multiply_int8_panel : kernels->multiply)(job);
    if (m->layer->kernels.outliers)
        m->layer->kernels.outliers->add(job, row, outliers_of(m), (const int32_t *)m->scratch);
}

void ulna_layer_apply_epilogue(const ulna_layer *layer, const ulna_strip *strip) {
    if (layer->rescaling) {
        ulna_type type = layer->epilogue.sums_are_integers ? ULNA_INT32 : ULNA_FLOAT32;
        ulna_rescale_job job = {strip->sums, strip->sums,    type,
                                type,        strip->stride,  strip->stride,
                                strip->rows, strip->columns, strip->first_column};
        layer->cpu->kernels.rescale->rescale(layer->rescaling, &job);
    }
    layer->kernels.epilogue->apply(&layer->epilogue, strip);
}

void ulna_apply_epilogue_to_strip(const ulna_multiplication *m, ulna_strip *strip, int64_t row,
                                  int64_t column, int64_t offset) {
    const ulna_layer *layer = m->layer;
    int64_t byte = offset * ulna_element_size(layer->epilogue.type);
    strip->first_column = m->group * layer->panels.columns + column;
    strip->output = ulna_rows_from(&m->output, row, byte);
    strip->residual = ulna_rows_from(&m->residual, row, byte);
    strip->ranges = m->ranges ? m->ranges + row * m->range_stride : NULL;
    strip->range_stride = m->range_stride;
    ulna_layer_apply_epilogue(layer, strip);
}

/* Many rows: each panel goes down them, strip by strip. */
static void multiply_tall(const ulna_multiplication *m, ulna_gemm_job *job, int64_t first,
                          int64_t column, int64_t end) {
    alignas(ULNA_ALIGNMENT) char sums[STRIP_SIZE];
    const ulna_panels *panels = &m->layer->panels;
    for (; column < end; column += panels->panel_columns) {
        load_panel(m, column, job);
        job->upcoming_size /= m->row_count / STRIP_ROWS;
        ulna_strip strip = {
            .sums = sums,
            .stride = ulna_panel_row_size(panels, column),
            .columns = ulna_min(end - column, panels->panel_columns),
        };
        job->output = (ulna_rows){sums, ulna_even_pixels, strip.stride};
        for (int64_t row = 0; row < m->row_count && !ulna_gives_up(m); row += strip.rows) {
            strip.rows = m->row_count - row <= MAX_STRIP_ROWS ? m->row_count - row : STRIP_ROWS;
            job->left = ulna_rows_from(&m->left, row, 0);
            job->row_count = strip.rows;
            job->row_excess = row_excess(m, row);
            run_job(m, job, row, column);
            job->upcoming += job->upcoming_size;
            ulna_apply_epilogue_to_strip(m, &strip, row, column, column - first);
        }
    }
}

/* Few rows: one strip takes several panels side by side. */
static void multiply_wide(const ulna_multiplication *m, ulna_gemm_job *job, int64_t first,
                          int64_t column, int64_t end) {
    alignas(ULNA_ALIGNMENT) char sums[STRIP_SIZE];
    const ulna_panels *panels = &m->layer->panels;
    const int64_t sum_size = ulna_lane_size(panels->gemm_type);
    int64_t width = panels->panel_columns;
    while (column + width < end &&
           (width + panels->panel_columns) * m->row_count * sum_size <= WIDE_STRIP_SIZE)
        width += panels->panel_columns;
    for (; column < end; column += width) {
        ulna_strip strip = {
            .sums = sums,
            .stride = width * sum_size,
            .rows = m->row_count,
            .columns = ulna_min(end - column, width),
        };
        for (int64_t done = 0; done < strip.columns; done += panels->panel_columns) {
            load_panel(m, column + done, job);
            job->output = (ulna_rows){sums + done * sum_size, ulna_even_pixels, strip.stride};
            run_job(m, job, 0, column + done);
        }
        ulna_apply_epilogue_to_strip(m, &strip, 0, column, column - first);
    }
}

/* Has the kernel store its results straight into the output, for the panels that are whole vectors.
 * Gives the first column that is left. */
static int64_t multiply_directly(const ulna_multiplication *m, ulna_gemm_job job, int64_t first,
                                 int64_t column, int64_t end) {
    const ulna_epilogue *e = &m->layer->epilogue;
    const ulna_panels *panels = &m->layer->panels;
    const int64_t size = ulna_element_size(e->type);
    const int64_t spare_lanes = -end & (panels->lanes - 1);
    const bool is_ragged = spare_lanes > 0 && !m->layer->kernels.gemm->can_spare_lanes;
    ulna_requantization requantization;
    job.bounds = ulna_bounds_to_apply(e);
    for (; column < end - (is_ragged ? panels->panel_columns : 0);
         column += panels->panel_columns) {
        load_panel(m, column, &job);
        job.spare_lanes = column + panels->panel_columns >= end ? spare_lanes : 0;
        job.output = ulna_rows_from(&m->output, 0, (column - first) * size);
        job.residual = ulna_rows_from(&m->residual, 0, (column - first) * size);
        if (e->is_quantized) {
            const int64_t index = m->group * panels->columns + column;
            requantization = ulna_requantization_at(e, index);
            job.start = ulna_layer_start_at(m->layer, index, true);
            job.requantization = &requantization;
        }
        run_job(m, &job, 0, column);
    }
    return column;
}

void ulna_multiply_columns(const ulna_multiplication *m, int64_t first, int64_t end) {
    ulna_gemm_job job = ulna_job_for(m, 0, m->row_count);
    int64_t column = m->layer->skips_zeros ? ulna_multiply_skipping(m, first, end) : first;
    if (ulna_layer_stores_directly(m->layer) && !m->interruption)
        column = multiply_directly(m, job, first, column, end);
    if (column >= end)
        return;
    if (m->row_count > MAX_STRIP_ROWS)
        multiply_tall(m, &job, first, column, end);
    else
        multiply_wide(m, &job, first, column, end);
}
