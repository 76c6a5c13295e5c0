/* Running one layer as a matrix product: shared among threads by regions, columns, or both. */
#ifndef ULNA_CPU_PRODUCTS_DIRECT_H
#define ULNA_CPU_PRODUCTS_DIRECT_H

#include "backends/cpu/products/region.h"
#include "backends/cpu/products/workspace.h"

/* Where the results go, in pixels of the output. */
typedef struct ulna_output_grid {
    int64_t first;
    int64_t image_step, steps[3];
} ulna_output_grid;

typedef struct ulna_direct_plan {
    const ulna_layer *layer;
    ulna_region_layout layout;
    ulna_output_grid grid;
    int64_t regions_down, regions_across, regions;
    int64_t column_parts;
    ulna_workspaces spaces;
    int64_t staged_offset, panel_offset;
    int64_t table_size;
} ulna_direct_plan;

/* A NULL `grid` means a dense output. */
ulna_status ulna_direct_plan_for(ulna_direct_plan *plan, const ulna_layer *layer,
                                 ulna_window_geometry geometry, const ulna_output_grid *grid,
                                 const ulna_step_call *call);
void ulna_direct_fill_table(const ulna_direct_plan *plan, void *table);
void ulna_direct_run(const ulna_direct_plan *plan, const ulna_operands *operands, const void *table,
                     const ulna_step_call *call);

/* Of a matrix product with so many rows. */
ulna_window_geometry ulna_matrix_geometry(int64_t rows);
/* Roughly, for so many pixels. */
double ulna_layer_cycles(const ulna_layer *layer, int64_t pixels);

#endif
