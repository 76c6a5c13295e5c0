/* The tiles of kernels/staged_gemm.cl: which are worth considering, and what they cost. */
#include <math.h>
#include <string.h>

#include "backends/opencl/gemm/layout.h"

const ocl_tile ocl_largest_staged_tile = {{8, 8, 32, 64, 16, 8, 8}};

/* These lists are short, since layers with the same tile share a program. */
/* clang-format off */
static const ocl_tile plain_tiles[] = {
    {{2, 1, 4,  8, 8, 4, 3}}, /*  16 rows by 16 columns */
    {{4, 2, 4,  8, 4, 2, 4}}, /*  32 by 32 */
    {{8, 2, 8,  8, 2, 4, 3}}, /*  64 by 64 */
    {{8, 2, 8,  8, 1, 4, 3}}, /*  the same, in 24 KiB */
    {{4, 1, 4, 32, 1, 4, 3}}, /* 128 by 16 */
    {{0}},
};
static const ocl_tile tensor_core_tiles[] = {
    {{2, 1, 4,  8, 8, 2, 3}}, /*  16 by  16 */
    {{4, 2, 4,  8, 4, 2, 3}}, /*  32 by  32 */
    {{4, 2, 8,  8, 2, 2, 4}}, /*  32 by  64 */
    {{4, 2, 4, 16, 2, 2, 4}}, /*  64 by  32 */
    {{4, 2, 8, 16, 1, 4, 3}}, /*  64 by  64 */
    {{4, 3, 8, 16, 1, 2, 4}}, /*  64 by  96 */
    {{8, 2, 8, 16, 1, 2, 4}}, /* 128 by  64 */
    {{8, 4, 8, 16, 1, 2, 3}}, /* 128 by 128 */
    {{0}},
};
/* clang-format on */

/* bench/gpu/fit_tiles.py gives these, for plain OpenCL and for tensor cores. */
static const ocl_staged_costs fitted_costs[2] = {
    {2827.2889, 388.2709, 514.3014, 8.8221, 0.0068, 48.2809, 347.2205, 0.0077, 4.6274, 1.1052,
     0.8094, 11.4359, 19.1304, 0.0727, 6},
    {3375.3238, 216.7640, 666.5722, 0.0620, 0.0789, 68.9004, 239.5868, 0.5875, 0.8976, 2.4806,
     0.0720, 6.2566, 10.7885, 0.0525, 6},
};

enum {
    LOCAL_SIZE_PER_UNIT = 224 * 1024,
    OTHER_REGISTERS = 56, /* of a thread, beside its sums */
};

/* Along the depth, in a stage. */
static int chunks_of(const ocl_problem *p, const ocl_layout *l) {
    return l->split * l->unroll * (p->uses_tensor_cores ? 2 : 1);
}

/* As kernels/staged_gemm.cl has it. */
static int64_t local_size_of(const ocl_problem *p, const ocl_layout *l) {
    const int stages = l->stages * (l->group_rows + l->group_columns) * chunks_of(p, l);
    const int row_of_sums = l->split * l->down * (l->group_columns / 4 + 2);
    return ulna_max(stages, row_of_sums + (p->normalizes ? l->group_rows / 2 : 0)) * VECTOR_SIZE;
}

bool ocl_staged_tile_fits(const ocl_device *device, const ocl_problem *problem, ocl_tile tile) {
    const ocl_layout l = ocl_layout_of(problem, tile);
    return !problem->carries && l.across >= WARP_ACROSS && l.down >= WARP_DOWN &&
           (!problem->uses_tensor_cores || l.rows % 2 == 0) &&
           (!problem->normalizes || chunks_of(problem, &l) <= WARP) &&
           (cl_ulong)local_size_of(problem, &l) <= device->local_size;
}

/* A tall and narrow tile is for narrow layers. On others it gains too little for its programs. */
static bool suits_width(const ocl_problem *problem, ocl_tile tile) {
    const ocl_layout l = ocl_layout_of(problem, tile);
    return l.group_rows < 8 * l.group_columns || l.groups[1] <= 3;
}

bool ocl_next_staged_tile(const ocl_device *device, const ocl_problem *problem, ocl_tile *tile) {
    const ocl_tile *next = problem->uses_tensor_cores ? tensor_core_tiles : plain_tiles;
    for (bool is_past = !ocl_is_staged(*tile); ocl_is_staged(*next); next++) {
        if (is_past && suits_width(problem, *next) && ocl_tile_fits(device, problem, *next)) {
            *tile = *next;
            return true;
        }
        is_past |= memcmp(next, tile, sizeof *tile) == 0;
    }
    return false;
}

/* The work groups that a compute unit runs at once. */
static double count_residents(const ocl_problem *p, const ocl_layout *l) {
    const int registers = 4 * l->rows * l->vectors + 4 * l->rows + OTHER_REGISTERS;
    return (double)ulna_max(1, ulna_min(LOCAL_SIZE_PER_UNIT / local_size_of(p, l),
                                        REGISTERS_PER_UNIT / (l->threads * registers)));
}

/* Each part of a work group's time is a chain that others could overlap, and also takes up some of
 * the compute unit. Whichever is the longer decides, but near a tie both count. */
double ocl_estimate_with_costs(const ocl_staged_costs *c, int units, const ocl_problem *p,
                               ocl_tile tile) {
    const ocl_layout l = ocl_layout_of(p, tile);
    const double groups = ceil((double)l.groups[0] * (double)(l.groups[1] * l.groups[2]) / units);
    const double chunks = chunks_of(p, &l), warps = (double)l.threads / WARP;
    const double stages = ceil(p->depth / (chunks * (p->uses_tensor_cores ? 8 : 4)));
    const double slots = l.rows * l.vectors, results = l.group_rows * l.group_columns / 4.0;

    /* What a thread does in one stage. */
    const double sums = l.unroll * slots;
    const double reads = l.unroll * (l.rows + l.vectors * 4.0 / (p->uses_tensor_cores + 1));
    const double x_copies = ceil(l.group_rows * chunks / l.threads);
    const double copies = x_copies + l.group_columns * chunks / l.threads;
    const double gathers = !p->x_is_aligned ? c->unaligned * x_copies : p->taps > 1 ? x_copies : 0;

    const double stage_chain = c->stage + c->lone_stage / (l.stages - 1) + c->chained_sum * sums +
                               c->chained_copy * copies + c->chained_gather * gathers;
    const double chain = ceil(groups / count_residents(p, &l)) *
                         (stages * stage_chain + c->start + c->chained_store * results / l.threads);
    const double stage_load =
        warps * (c->sum * sums + c->read * reads + c->copy * copies + c->gather * gathers);
    const double load = groups * (stages * stage_load + warps * (c->warp + c->spill * slots));
    const double bytes = (double)p->batches * p->w_size *
                         ((double)p->depth * p->columns +
                          (double)p->rows * (p->columns + (double)p->depth / p->taps));
    return hypot(hypot(chain, load), c->byte * bytes / units);
}

double ocl_estimate_staged(const ocl_device *device, const ocl_problem *problem, ocl_tile tile) {
    return ocl_estimate_with_costs(&fitted_costs[problem->uses_tensor_cores != 0],
                                   (int)ulna_max(device->compute_units, 1), problem, tile);
}
