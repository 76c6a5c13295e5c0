#include "backends/cpu/products/panels.h"

#include <stdalign.h>
#include <string.h>

enum {
    MAX_LANES = ULNA_MAX_VECTOR_SIZE / ULNA_WORD_SIZE,
    ROW_SIZE = ULNA_MAX_FILTER_READ * ULNA_WORD_SIZE + ULNA_MAX_VECTOR_SIZE,
};

ulna_panels ulna_panels_for(const ulna_filters *filters, ulna_words words, int64_t lanes,
                            int64_t panel_vectors, int64_t taps_per_run, bool is_narrow) {
    ulna_panels panels = {
        .words = words,
        .is_narrow = is_narrow,
        .lanes = lanes,
        .panel_columns = lanes * panel_vectors,
        .columns = filters->columns,
        .part_columns = lanes * panel_vectors,
        .run_count = ulna_filters_taps(filters) / taps_per_run,
        .run_elements = taps_per_run * filters->channels,
    };
    panels.run_words = ulna_divide_up(panels.run_elements, ulna_elements_per_word(words));
    panels.column_size = panels.run_count * panels.run_words * ULNA_WORD_SIZE / (is_narrow ? 2 : 1);
    panels.group_size = ulna_round_up(panels.columns, lanes) * panels.column_size;
    return panels;
}

/* Floats whose columns are neighbours already need no transposing. */
static void copy_panel(const ulna_panels *panels, const ulna_filters *filters,
                       const ulna_stage_kernels *kernels, int64_t group, int64_t column,
                       char *target) {
    const ulna_value *value = &filters->value;
    ulna_staging staging = {.type = value->type,
                            .words = ULNA_FLOATS,
                            .zero_point = filters->are_steps ? value->quant.zero_points[0] : 0};
    int64_t size = (int64_t)ulna_type_bits(value->type) / 8;
    ulna_pixel_copy copy = {
        .source_stride = filters->channel_stride * size,
        .target = target,
        .target_stride = ulna_panel_vectors(panels, column) * panels->lanes * ULNA_WORD_SIZE,
        .pixels = filters->channels,
        .channels = ulna_min(panels->columns - column, panels->panel_columns),
    };
    for (int64_t tap = 0; tap < ulna_filters_taps(filters); tap++) {
        int64_t first = ulna_filters_locate(filters, group * filters->columns + column, tap);
        copy.source = (const char *)value->data + first * size;
        kernels->stage(&staging, &copy);
        copy.target += copy.pixels * copy.target_stride;
    }
}

/* Bytes whose columns are neighbours need only be spread over the words. */
static void interleave_panel(const ulna_panels *panels, const ulna_filters *filters, int64_t group,
                             int64_t column, char *target) {
    const int64_t stride = ulna_panel_vectors(panels, column) * panels->lanes * ULNA_WORD_SIZE;
    const int64_t count = ulna_min(panels->columns - column, panels->panel_columns);
    const uint8_t flip = filters->value.type == ULNA_UINT8 ? 128 : 0;
    memset(target, 0, (size_t)(panels->run_count * panels->run_words * stride));
    for (int64_t tap = 0; tap < ulna_filters_taps(filters); tap++) {
        const uint8_t *source =
            (const uint8_t *)filters->value.data +
            ulna_filters_locate(filters, group * filters->columns + column, tap);
        int64_t run = tap * filters->channels / panels->run_elements;
        int64_t element = tap * filters->channels % panels->run_elements;
        for (int64_t c = 0; c < filters->channels;
             c++, element++, source += filters->channel_stride) {
            uint8_t *bytes =
                (uint8_t *)target + (run * panels->run_words + element / 4) * stride + element % 4;
            for (int64_t i = 0; i < count; i++)
                bytes[i * ULNA_WORD_SIZE] = source[i] ^ flip;
        }
    }
}

static bool are_stored_as_words(const ulna_panels *panels, const ulna_filters *filters) {
    ulna_type type = filters->value.type;
    return ulna_filters_are_contiguous(filters) &&
           ((panels->words == ULNA_FLOATS && type == ULNA_FLOAT32) ||
            (panels->words == ULNA_BYTES && type == ULNA_INT8));
}

/* Packs one vector of columns, `stride` bytes from word to word. */
static void transpose_vector(const ulna_panels *panels, const ulna_filters *filters,
                             const ulna_stage_kernels *kernels, int64_t group, int64_t column,
                             char *target, int64_t stride) {
    alignas(ULNA_MAX_VECTOR_SIZE) char rows[MAX_LANES][ROW_SIZE];
    const int64_t size = ulna_element_size(panels->words);
    /* Runs that fill their words need no padding, and so can be read as one. */
    bool is_padded = panels->run_elements * size % ULNA_WORD_SIZE != 0;
    int64_t depth = panels->run_count * panels->run_elements;
    int64_t run = is_padded ? panels->run_elements : depth;

    int64_t first = 0;
    if (!is_padded && column + panels->lanes <= panels->columns &&
        are_stored_as_words(panels, filters)) {
        int64_t words = depth * size / ULNA_WORD_SIZE / panels->lanes * panels->lanes;
        int64_t start = ulna_filters_locate(filters, group * filters->columns + column, 0);
        kernels->transpose((const char *)filters->value.data + start * size,
                           filters->column_stride * size, words, target, stride, false);
        first = words * ULNA_WORD_SIZE / size;
        target += words * stride;
    }
    for (int64_t count; first < depth; first += count) {
        count = ulna_min(run - first % run, ULNA_MAX_FILTER_READ);
        int64_t words = ulna_divide_up(count * size, ULNA_WORD_SIZE);
        for (int64_t lane = 0; lane < panels->lanes; lane++) {
            if (column + lane >= panels->columns) {
                memset(rows[lane], 0, (size_t)words * ULNA_WORD_SIZE);
                continue;
            }
            ulna_filters_read(filters, kernels, group * filters->columns + column + lane, first,
                              count, panels->words, rows[lane]);
            memset(rows[lane] + count * size, 0, ULNA_WORD_SIZE);
        }
        kernels->transpose(rows[0], ROW_SIZE, words, target, stride, panels->is_narrow);
        target += words * stride;
    }
}

void ulna_pack_panel(const ulna_panels *panels, const ulna_filters *filters,
                     const ulna_stage_kernels *kernels, int64_t group, int64_t column,
                     char *target) {
    ulna_type type = filters->value.type;
    bool has_plain_bytes = filters->are_steps && filters->column_stride == 1 &&
                           ulna_type_bits(type) == 8 && ulna_filters_share_zero_point(filters);
    bool has_plain_floats =
        filters->column_stride == 1 && (type == ULNA_FLOAT32 || type == ULNA_FLOAT16);
    if (panels->words == ULNA_FLOATS && (has_plain_floats || has_plain_bytes)) {
        copy_panel(panels, filters, kernels, group, column, target);
        return;
    }
    if (panels->words == ULNA_BYTES && has_plain_bytes) {
        interleave_panel(panels, filters, group, column, target);
        return;
    }
    int64_t vectors = ulna_panel_vectors(panels, column);
    int64_t vector_size = panels->lanes * ULNA_WORD_SIZE / (panels->is_narrow ? 2 : 1);
    for (int64_t v = 0; v < vectors; v++)
        transpose_vector(panels, filters, kernels, group, column + v * panels->lanes,
                         target + v * vector_size, vectors * vector_size);
}
