/* Packing filters into panels. A panel holds a few vectors of columns, K group after K group along
 * the depth. */
#ifndef ULNA_CPU_GEMM_PANELS_H
#define ULNA_CPU_GEMM_PANELS_H

#include "backends/cpu/gemm/filters.h"
#include "backends/cpu/step.h"

/* Each group of a convolution has its own panels, of which only the last may be narrower. Runs are
 * padded with zeros to whole K groups, and columns to whole vectors. */
typedef struct ulna_panels {
    char *memory;
    ulna_gemm_type gemm_type;
    bool is_stored_as_int8; /* for an int16 GEMM, which widens them before use */
    int64_t lanes, panel_columns;
    int64_t columns;      /* of one group */
    int64_t part_columns; /* threads share them in multiples of this */
    int64_t run_count, run_elements, run_k_groups;
    int64_t column_size, group_size; /* in bytes */
} ulna_panels;

/* Lays out panels, and leaves it to the caller to find them memory. */
ulna_panels ulna_panels_for(const ulna_filters *filters, ulna_gemm_type gemm_type, int64_t lanes,
                            int64_t panel_vectors, int64_t taps_per_run, bool is_stored_as_int8);

static inline char *ulna_panel_at(const ulna_panels *panels, int64_t group, int64_t column) {
    return panels->memory + group * panels->group_size + column * panels->column_size;
}

static inline int64_t ulna_panel_vectors(const ulna_panels *panels, int64_t column) {
    int64_t vectors = 1;
    while (vectors * panels->lanes < ulna_min(panels->columns - column, panels->panel_columns))
        vectors++;
    return vectors;
}

/* The bytes that one K group of all its columns takes, or a sum for each. */
static inline int64_t ulna_panel_row_size(const ulna_panels *panels, int64_t column) {
    return ulna_panel_vectors(panels, column) * panels->lanes * ulna_lane_size(panels->gemm_type);
}

static inline int64_t ulna_panel_count(const ulna_panels *panels) {
    return ulna_divide_up(panels->columns, panels->panel_columns);
}

typedef struct ulna_column_range {
    int64_t first, end;
} ulna_column_range;

/* Writes the panel that starts at `column` to `target`. */
void ulna_pack_panel(const ulna_panels *panels, const ulna_filters *filters,
                     const ulna_pack_kernels *kernels, int64_t group, int64_t column, char *target);

#endif
