/* How a bottleneck is cut into bands of rows and shared among threads, and where its buffers
 * lie. */
#ifndef ULNA_CPU_GEMM_BOTTLENECK_SCHEDULE_H
#define ULNA_CPU_GEMM_BOTTLENECK_SCHEDULE_H

#include "backends/cpu/gemm/layer_step.h"
#include "backends/cpu/gemm/region.h"
#include "backends/cpu/gemm/workspace.h"

typedef struct ulna_bottleneck_schedule {
    ulna_layer_step step;
    const ulna_layer *expand, *depthwise, *project;
    ulna_window_axis down, across;
    int64_t images;
    ulna_split split; /* of the output into bands of rows, and of the depthwise channels */
    bool is_slow;     /* one band takes so long that a run must be able to end inside it */

    int64_t pixel_size, pitch; /* of the plane, in bytes */
    int64_t plane_rows, shared_rows;
    int64_t strip_rows, strip_columns, strip_stride; /* a strip is whole rows, or part of one */
    int64_t middle_stride; /* of the depthwise results that are to be projected */
    ulna_region_layout layout;

    ulna_workspaces spaces;
    int64_t plane_offset, carry_offset, strip_offset, middle_offset, packed_offset, panel_offset;
    int64_t plane_table_offset, region_table_offset; /* the band's pixels come first */
} ulna_bottleneck_schedule;

/* The reshape() and fill_table() of a step that has a ulna_bottleneck, and such a schedule as its
 * state. */
ulna_status ulna_reshape_bottleneck(ulna_step_call *call);
void ulna_fill_bottleneck_table(ulna_step_call *call);

/* `offset` is in bytes. */
static inline int64_t *ulna_table_at(const void *table, int64_t offset) {
    return (int64_t *)((char *)table + offset);
}

#endif
