/* The tiles of kernels/staged_gemm.cl: which are worth considering, and what they cost. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/opencl/gemm/layout.h"

const ocl_tile ocl_largest_staged_tile = {{8, 8, 32, 64, 16, 8, 8}};

/* These lists are short, since layers with the same tile share a program. */
static const ocl_tile plain_tiles[] = {
    {{8, 2, 8, 8, 1, 4, 3}},
    {{0}},
};
static const ocl_tile tensor_core_tiles[] = {
    {{4, 2, 8, 16, 1, 4, 3}},
    {{0}},
};

/* Along the depth, in a stage. */
static int chunks_of(const ocl_problem *p, const ocl_layout *l) {
    return l->split * l->unroll * (p->uses_tensor_cores ? 2 : 1);
}

/* As kernels/staged_gemm.cl has it. */
static int64_t local_size_of(const ocl_problem *p, const ocl_layout *l) {
    const int stages = l->stages * (l->group_rows + l->group_columns) * chunks_of(p, l);
    const int row_of_sums = l->split * l->down * (l->group_columns / 4 + 2);
    return ulna_max(stages, row_of_sums) * VECTOR_SIZE;
}

bool ocl_staged_tile_fits(const ocl_device *device, const ocl_problem *problem, ocl_tile tile) {
    const ocl_layout l = ocl_layout_of(problem, tile);
    return !problem->carries && l.across >= WARP_ACROSS && l.down >= WARP_DOWN &&
           (!problem->uses_tensor_cores || l.rows % 2 == 0) &&
           ((cl_ulong)local_size_of(problem, &l) <= device->local_size || getenv("BIG"));
}

bool ocl_next_staged_tile(const ocl_device *device, const ocl_problem *problem, ocl_tile *tile) {
    const ocl_tile *next = problem->uses_tensor_cores ? tensor_core_tiles : plain_tiles;
    for (bool is_past = !ocl_is_staged(*tile); ocl_is_staged(*next); next++) {
        if (is_past && ocl_tile_fits(device, problem, *next)) {
            *tile = *next;
            return true;
        }
        is_past |= memcmp(next, tile, sizeof *tile) == 0;
    }
    return false;
}

double ocl_estimate_staged(const ocl_device *device, const ocl_problem *problem, ocl_tile tile) {
    (void)device, (void)problem, (void)tile;
    return 1e30;
}
