#include "backends/cpu/products/multiply.h"

#include <math.h>
#include <stdalign.h>

enum {
    /* A multiple of every tile's height. The last strip also takes a few rows that are left over.
     */
    STRIP_ROWS = 48,
    MAX_STRIP_ROWS = STRIP_ROWS + 8,
    STRIP_SIZE = MAX_STRIP_ROWS * ULNA_MAX_PANEL_SIZE,
    MAX_NARROW_ROWS = 2, /* more are worth widening a panel for */
};

#define EIGHT_FROM(n) n, (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
const int64_t ulna_even_pixels[ULNA_EVEN_PIXEL_COUNT] = {
    EIGHT_FROM(0),  EIGHT_FROM(8),  EIGHT_FROM(16), EIGHT_FROM(24),
    EIGHT_FROM(32), EIGHT_FROM(40), EIGHT_FROM(48), EIGHT_FROM(56),
};

const ulna_bounds *ulna_bounds_to_apply(const ulna_epilogue *epilogue) {
    const ulna_bounds *bounds = &epilogue->bounds;
    return bounds->low > -INFINITY || bounds->high < INFINITY ? bounds : NULL;
}

int64_t ulna_multiply_scratch_size(const ulna_layer *layer) {
    const ulna_panels *panels = &layer->panels;
    int64_t widened = 2 * panels->column_size * panels->panel_columns;
    return panels->is_narrow ? ulna_round_up(widened, ULNA_ALIGNMENT) : 0;
}

static bool widens(const ulna_multiplication *m) {
    return m->layer->panels.is_narrow && m->row_count > MAX_NARROW_ROWS;
}

/* All of a job but its output. */
static void load_panel(const ulna_multiplication *m, int64_t column, ulna_multiply_job *job) {
    const ulna_layer *layer = m->layer;
    const ulna_panels *panels = &layer->panels;
    job->panel = ulna_panel_at(panels, m->group, column);
    job->vectors = ulna_panel_vectors(panels, column);
    job->start = (const int32_t *)layer->epilogue.start + m->group * panels->columns + column;
    /* After a layer's last panel come the next layer's weights. */
    job->upcoming_size = job->vectors * panels->lanes * panels->column_size;
    job->upcoming = job->panel + job->upcoming_size;
    if (widens(m)) {
        static const ulna_staging widening = {.type = ULNA_INT8, .words = ULNA_SHORTS};
        ulna_pixel_copy copy = {job->panel, 0, m->scratch, 0, 1, job->upcoming_size};
        layer->kernels.stage->stage(&widening, &copy);
        job->panel = m->scratch;
    }
}

static void run_job(const ulna_multiplication *m, const ulna_multiply_job *job) {
    const ulna_multiply_kernels *kernels = m->layer->kernels.multiply;
    (m->layer->panels.is_narrow && !widens(m) ? kernels->multiply_narrow : kernels->multiply)(job);
}

/* `offset` counts the columns between the strip and the first that was asked for. */
static void finish(const ulna_multiplication *m, ulna_strip *strip, int64_t row, int64_t column,
                   int64_t offset) {
    const ulna_layer *layer = m->layer;
    int64_t byte = offset * ulna_size_of(layer->epilogue.type);
    strip->first_column = m->group * layer->panels.columns + column;
    strip->output = ulna_rows_from(&m->output, row, byte);
    strip->residual = ulna_rows_from(&m->residual, row, byte);
    strip->ranges = m->ranges ? m->ranges + row * m->range_step : NULL;
    strip->range_step = m->range_step;
    layer->kernels.finish->finish(&layer->epilogue, strip);
}

/* Many rows: each panel goes down them, strip by strip. */
static void multiply_tall(const ulna_multiplication *m, ulna_multiply_job *job, int64_t first,
                          int64_t column, int64_t end) {
    alignas(ULNA_ALIGNMENT) char sums[STRIP_SIZE];
    const ulna_panels *panels = &m->layer->panels;
    for (; column < end; column += panels->panel_columns) {
        load_panel(m, column, job);
        job->upcoming_size /= m->row_count / STRIP_ROWS;
        ulna_strip strip = {
            .sums = sums,
            .stride = job->vectors * panels->lanes * ULNA_WORD_SIZE,
            .columns = ulna_min(end - column, panels->panel_columns),
        };
        job->output = (ulna_rows){sums, ulna_even_pixels, strip.stride};
        for (int64_t row = 0; row < m->row_count; row += strip.rows) {
            strip.rows = m->row_count - row <= MAX_STRIP_ROWS ? m->row_count - row : STRIP_ROWS;
            job->left = ulna_rows_from(&m->left, row, 0);
            job->row_count = strip.rows;
            run_job(m, job);
            job->upcoming += job->upcoming_size;
            finish(m, &strip, row, column, column - first);
        }
    }
}

/* Few rows: one strip takes several panels side by side. */
static void multiply_wide(const ulna_multiplication *m, ulna_multiply_job *job, int64_t first,
                          int64_t column, int64_t end) {
    alignas(ULNA_ALIGNMENT) char sums[STRIP_SIZE];
    const ulna_panels *panels = &m->layer->panels;
    int64_t width = panels->panel_columns;
    while (column + width < end &&
           (width + panels->panel_columns) * m->row_count * ULNA_WORD_SIZE <= STRIP_SIZE / 3)
        width += panels->panel_columns;
    for (; column < end; column += width) {
        ulna_strip strip = {
            .sums = sums,
            .stride = width * ULNA_WORD_SIZE,
            .rows = m->row_count,
            .columns = ulna_min(end - column, width),
        };
        for (int64_t done = 0; done < strip.columns; done += panels->panel_columns) {
            load_panel(m, column + done, job);
            job->output = (ulna_rows){sums + done * ULNA_WORD_SIZE, ulna_even_pixels, strip.stride};
            run_job(m, job);
        }
        finish(m, &strip, 0, column, column - first);
    }
}

void ulna_multiply_columns(const ulna_multiplication *m, int64_t first, int64_t end) {
    const ulna_layer *layer = m->layer;
    const ulna_panels *panels = &layer->panels;
    ulna_multiply_job job = {
        .left = m->left,
        .row_count = m->row_count,
        .runs = m->runs,
        .run_count = panels->run_count,
        .run_words = panels->run_words,
    };
    int64_t column = first;
    if (ulna_layer_stores_directly(layer)) {
        ulna_multiply_job direct = job;
        direct.bounds = ulna_bounds_to_apply(&layer->epilogue);
        bool is_ragged = (end & (panels->lanes - 1)) != 0;
        for (; column < end - (is_ragged ? panels->panel_columns : 0);
             column += panels->panel_columns) {
            load_panel(m, column, &direct);
            direct.output = ulna_rows_from(&m->output, 0, (column - first) * ULNA_WORD_SIZE);
            direct.residual = ulna_rows_from(&m->residual, 0, (column - first) * ULNA_WORD_SIZE);
            run_job(m, &direct);
        }
    }
    if (m->row_count > MAX_STRIP_ROWS)
        multiply_tall(m, &job, first, column, end);
    else
        multiply_wide(m, &job, first, column, end);
}
