/* Telling a kernel where the elements of a view lie. */
#ifndef ULNA_OPENCL_STEPS_VIEWS_H
#define ULNA_OPENCL_STEPS_VIEWS_H

#include "backends/opencl/driver/launch.h"
#include "ops/support/walk.h"

/* Strides over a tensor's elements. There is room for each axis twice, as a TILE needs, and for
 * the words of an element. */
typedef struct ocl_view {
    int rank;
    struct {
        int64_t length, stride;
    } axes[2 * ULNA_MAX_RANK + 1];
    int64_t offset;
} ocl_view;

/* Adds an inner axis, and merges it with the one before if the strides allow. */
void ocl_view_add(ocl_view *view, int64_t length, int64_t stride);
ocl_view ocl_view_of(const ulna_shape *shape, ulna_strides strides, int64_t offset);
ocl_view ocl_dense_view(int64_t count);
/* A dense operand, as it broadcasts to `result`. */
ocl_view ocl_broadcast_view(const ulna_shape *operand, const ulna_shape *result);
int64_t ocl_view_count(const ocl_view *view);
/* Do all its strides and its offset keep vectors aligned? */
bool ocl_view_is_aligned(const ocl_view *view);

/* Defines `name`(i), the offset of the view's element i. */
void ocl_define_index(ocl_launch *launch, const char *name, const ocl_view *view);
/* Adds an operand, and defines FETCH_name(i): LANES elements of its view, from i on. Those must not
 * span two rows of the view. */
void ocl_add_view_operand(ocl_launch *launch, const char *name, ocl_operand operand,
                          const ocl_view *view);

#endif
