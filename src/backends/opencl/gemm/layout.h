/* What the two kinds of tile, direct and staged, have in common. */
#ifndef ULNA_OPENCL_GEMM_LAYOUT_H
#define ULNA_OPENCL_GEMM_LAYOUT_H

#include "backends/opencl/gemm/tiles.h"
#include "base/numbers.h"

enum {
    WARP = 32,
    VECTOR_SIZE = 16,
    /* On tensor cores and in staged tiles, a warp's threads are arranged in this shape. */
    WARP_ACROSS = 4,
    WARP_DOWN = 8,
    /* The cost models count cycles of an H100, which has these in each compute unit. */
    SCHEDULERS_PER_UNIT = 4, /* each issues one warp's instruction in a cycle */
    REGISTERS_PER_UNIT = 65536,
};

/* A tile, and what follows from it for one problem. */
typedef struct ocl_layout {
    int rows, vectors, across, down, split, unroll, stages;
    int threads, group_rows, group_columns;
    int64_t groups[3];
} ocl_layout;

ocl_layout ocl_layout_of(const ocl_problem *problem, ocl_tile tile);

/* The functions of tiles.h, for each kind. They take only tiles whose fields are in range. */

extern const ocl_tile ocl_largest_direct_tile, ocl_largest_staged_tile;

bool ocl_direct_tile_fits(const ocl_device *device, const ocl_problem *problem, ocl_tile tile);
bool ocl_staged_tile_fits(const ocl_device *device, const ocl_problem *problem, ocl_tile tile);
bool ocl_next_direct_tile(const ocl_device *device, const ocl_problem *problem, ocl_tile *tile);
/* Starts from any direct tile. */
bool ocl_next_staged_tile(const ocl_device *device, const ocl_problem *problem, ocl_tile *tile);
double ocl_estimate_direct(const ocl_device *device, const ocl_problem *problem, ocl_tile tile);
double ocl_estimate_staged(const ocl_device *device, const ocl_problem *problem, ocl_tile tile);

/* In cycles; staged_tiles.c shows what each is for. */
typedef struct ocl_staged_costs {
    double start, stage, lone_stage, chained_sum, chained_copy, chained_gather, chained_store;
    double warp, sum, read, copy, gather, spill, byte;
    double unaligned; /* a chunk that is gathered element by element costs as much as so many */
} ocl_staged_costs;

double ocl_estimate_with_costs(const ocl_staged_costs *costs, int units, const ocl_problem *problem,
                               ocl_tile tile);

#endif
