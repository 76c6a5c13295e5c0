/* Describing a sliding window to kernels/window.cl. */
#ifndef ULNA_OPENCL_STEPS_WINDOW_H
#define ULNA_OPENCL_STEPS_WINDOW_H

#include "backends/opencl/step.h"
#include "ops/window/geometry.h"

/* One field of all three axes, as an array for ocl_define_extent(). */
#define OCL_EACH_AXIS(geometry, field)                                                             \
    ((int64_t[]){(geometry)->axes[0].field, (geometry)->axes[1].field, (geometry)->axes[2].field})

/* Declines a node whose window is outsize, since kernels index it in 32 bits. */
ulna_status ocl_check_window(const ulna_node *node, ulna_error *reason);
/* Gives the window of the step's node. */
ulna_window_geometry ocl_geometry_of(const ocl_launch_list *list);

/* Defines an int3 from the values for depth, height and width. */
void ocl_define_extent(ocl_launch *launch, const char *name, const int64_t values[3],
                       bool is_literal);
/* Defines INPUT, OUTPUT, SIZE, STRIDE, DILATION and PAD. STRIDE is always a literal for a kernel
 * that `unrolls_strides`. */
void ocl_define_window(ocl_launch *launch, const ulna_window_geometry *geometry,
                       bool unrolls_strides);

static inline int64_t ocl_volume_of(const int64_t extent[3]) {
    return extent[0] * extent[1] * extent[2];
}

#endif
