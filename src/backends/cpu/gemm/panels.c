#include "backends/cpu/gemm/panels.h"

#include <stdalign.h>
#include <string.h>

enum {
    MAX_LANES = ULNA_MAX_VECTOR_SIZE / ULNA_K_GROUP_SIZE,
    ROW_SIZE = ULNA_MAX_FILTER_READ * ULNA_K_GROUP_SIZE +
               ULNA_MAX_VECTOR_SIZE, /* and what a read may spill */
};

ulna_panels ulna_panels_for(const ulna_filters *filters, ulna_gemm_type gemm_type, int64_t lanes,
                            int64_t panel_vectors, int64_t taps_per_run, bool is_stored_as_int8) {
    ulna_panels panels = {
        .gemm_type = gemm_type,
        .is_stored_as_int8 = is_stored_as_int8,
        .lanes = lanes,
        .panel_columns = lanes * panel_vectors,
        .columns = filters->columns,
        .part_columns = lanes * panel_vectors,
        .run_count = ulna_filters_taps(filters) / taps_per_run,
        .run_elements = taps_per_run * filters->channels,
    };
    panels.run_k_groups = ulna_divide_up(panels.run_elements, ulna_k_group_length(gemm_type));
    panels.column_size = panels.run_count * panels.run_k_groups * ulna_lane_size(gemm_type) /
                         (is_stored_as_int8 ? 2 : 1);
    panels.group_size = ulna_round_up(panels.columns, lanes) * panels.column_size;
    return panels;
}

/* A panel of floats needs no transposing if the columns are contiguous in the source. */
static void copy_panel(const ulna_panels *panels, const ulna_filters *filters,
                       const ulna_pack_kernels *kernels, int64_t group, int64_t column,
                       char *target) {
    const ulna_value *value = &filters->value;
    ulna_conversion conversion = {.type = value->type,
                                  .gemm_type = panels->gemm_type,
                                  .zero_point =
                                      filters->are_centred ? value->quant.zero_points[0] : 0};
    int64_t size = (int64_t)ulna_type_bits(value->type) / 8;
    ulna_pixel_copy copy = {
        .source_stride = filters->channel_stride * size,
        .target = target,
        .target_stride = ulna_panel_row_size(panels, column),
        .pixels = filters->channels,
        .channels = ulna_min(panels->columns - column, panels->panel_columns),
    };
    /* A conversion from f32 fills only half a vector of f16 at a time. */
    if (panels->gemm_type == ULNA_GEMM_F16 && copy.channels % panels->lanes)
        memset(target, 0, (size_t)(panels->run_count * panels->run_k_groups * copy.target_stride));
    for (int64_t tap = 0; tap < ulna_filters_taps(filters); tap++) {
        int64_t first = ulna_filters_locate(filters, group * filters->columns + column, tap);
        copy.source = (const char *)value->data + first * size;
        kernels->convert(&conversion, &copy);
        copy.target += copy.pixels * copy.target_stride;
    }
}

/* Nor does an int8 panel: each value only goes to its place in a K group. */
static void interleave_panel(const ulna_panels *panels, const ulna_filters *filters, int64_t group,
                             int64_t column, char *target) {
    const int64_t stride = ulna_panel_vectors(panels, column) * panels->lanes * ULNA_K_GROUP_SIZE;
    const int64_t count = ulna_min(panels->columns - column, panels->panel_columns);
    const uint8_t flip = filters->value.type == ULNA_UINT8 ? 128 : 0;
    memset(target, 0, (size_t)(panels->run_count * panels->run_k_groups * stride));
    for (int64_t tap = 0; tap < ulna_filters_taps(filters); tap++) {
        const uint8_t *source =
            (const uint8_t *)filters->value.data +
            ulna_filters_locate(filters, group * filters->columns + column, tap);
        int64_t run = tap * filters->channels / panels->run_elements;
        int64_t element = tap * filters->channels % panels->run_elements;
        for (int64_t c = 0; c < filters->channels;
             c++, element++, source += filters->channel_stride) {
            uint8_t *bytes = (uint8_t *)target +
                             (run * panels->run_k_groups + element / 4) * stride + element % 4;
            for (int64_t i = 0; i < count; i++)
                bytes[i * ULNA_K_GROUP_SIZE] = source[i] ^ flip;
        }
    }
}

static bool are_stored_as_k_groups(const ulna_panels *panels, const ulna_filters *filters) {
    ulna_type type = filters->value.type;
    return ulna_filters_are_contiguous(filters) &&
           ((panels->gemm_type == ULNA_GEMM_F32 && type == ULNA_FLOAT32) ||
            (panels->gemm_type == ULNA_GEMM_INT8 && type == ULNA_INT8));
}

/* Packs one vector of columns, with `stride` bytes from one K group to the next. */
static void transpose_vector(const ulna_panels *panels, const ulna_filters *filters,
                             const ulna_pack_kernels *kernels, int64_t group, int64_t column,
                             char *target, int64_t stride) {
    alignas(ULNA_MAX_VECTOR_SIZE) char rows[MAX_LANES][ROW_SIZE];
    const int64_t size = ulna_gemm_element_size(panels->gemm_type);
    /* Runs that are whole K groups need no padding, and so can be read as one. */
    bool is_padded = panels->run_elements * size % ULNA_K_GROUP_SIZE != 0;
    int64_t depth = panels->run_count * panels->run_elements;
    int64_t run = is_padded ? panels->run_elements : depth;

    int64_t first = 0;
    if (!is_padded && column + panels->lanes <= panels->columns &&
        are_stored_as_k_groups(panels, filters)) {
        int64_t k_groups = depth * size / ULNA_K_GROUP_SIZE / panels->lanes * panels->lanes;
        int64_t start = ulna_filters_locate(filters, group * filters->columns + column, 0);
        kernels->transpose((const char *)filters->value.data + start * size,
                           filters->column_stride * size, k_groups, target, stride, false);
        first = k_groups * ULNA_K_GROUP_SIZE / size;
        target += k_groups * stride;
    }
    for (int64_t count; first < depth; first += count) {
        count = ulna_min(run - first % run, ULNA_MAX_FILTER_READ);
        int64_t k_groups = ulna_divide_up(count * size, ULNA_K_GROUP_SIZE);
        for (int64_t lane = 0; lane < panels->lanes; lane++) {
            if (column + lane >= panels->columns) {
                memset(rows[lane], 0, (size_t)k_groups * ULNA_K_GROUP_SIZE);
                continue;
            }
            ulna_filters_read(filters, kernels, group * filters->columns + column + lane, first,
                              count, panels->gemm_type, rows[lane]);
            memset(rows[lane] + count * size, 0, ULNA_K_GROUP_SIZE);
        }
        kernels->transpose(rows[0], ROW_SIZE, k_groups, target, stride, panels->is_stored_as_int8);
        target += k_groups * stride;
    }
}

/* The same for f16, whose K groups are too small for the kernel that transposes. */
static void transpose_f16_vector(const ulna_panels *panels, const ulna_filters *filters,
                                 const ulna_pack_kernels *kernels, int64_t group, int64_t column,
                                 uint16_t *target, int64_t stride) {
    const int64_t depth = panels->run_count * panels->run_elements;
    for (int64_t first = 0; first < depth; first += ULNA_MAX_FILTER_READ) {
        const int64_t count = ulna_min(depth - first, ULNA_MAX_FILTER_READ);
        for (int64_t lane = 0; lane < panels->lanes; lane++) {
            uint16_t row[ULNA_MAX_FILTER_READ + ULNA_MAX_VECTOR_SIZE];
            if (column + lane < panels->columns)
                ulna_filters_read(filters, kernels, group * filters->columns + column + lane, first,
                                  count, ULNA_GEMM_F16, (char *)row);
            else
                memset(row, 0, sizeof row);
            for (int64_t i = 0; i < count; i++)
                target[(first + i) * stride + lane] = row[i];
        }
    }
}

void ulna_pack_panel(const ulna_panels *panels, const ulna_filters *filters,
                     const ulna_pack_kernels *kernels, int64_t group, int64_t column,
                     char *target) {
    ulna_type type = filters->value.type;
    bool has_plain_8bit = filters->are_centred && filters->column_stride == 1 &&
                          ulna_type_bits(type) == 8 && ulna_filters_share_zero_point(filters);
    bool has_plain_floats =
        filters->column_stride == 1 && (type == ULNA_FLOAT32 || type == ULNA_FLOAT16);
    const bool is_f16 = panels->gemm_type == ULNA_GEMM_F16;
    if ((panels->gemm_type == ULNA_GEMM_F32 || is_f16) && (has_plain_floats || has_plain_8bit)) {
        copy_panel(panels, filters, kernels, group, column, target);
        return;
    }
    if (panels->gemm_type == ULNA_GEMM_INT8 && has_plain_8bit) {
        interleave_panel(panels, filters, group, column, target);
        return;
    }
    int64_t vectors = ulna_panel_vectors(panels, column);
    int64_t vector_size = panels->lanes * ULNA_K_GROUP_SIZE / (panels->is_stored_as_int8 ? 2 : 1);
    for (int64_t v = 0; v < vectors; v++, column += panels->lanes) {
        if (is_f16)
            transpose_f16_vector(panels, filters, kernels, group, column,
                                 (uint16_t *)target + v * panels->lanes, vectors * panels->lanes);
        else
            transpose_vector(panels, filters, kernels, group, column, target + v * vector_size,
                             vectors * vector_size);
    }
}
