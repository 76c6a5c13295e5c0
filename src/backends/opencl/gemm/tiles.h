/* Tiles: how a GEMM's work is divided among threads. */
#ifndef ULNA_OPENCL_GEMM_TILES_H
#define ULNA_OPENCL_GEMM_TILES_H

#include "backends/opencl/driver/launch.h"

/* All that bears on the best tile. It has no padding, so that it can be hashed. */
typedef struct ocl_problem {
    int32_t batches, rows, columns, depth;
    int32_t k_block, taps;
    int32_t x_size, w_size; /* the bytes in an element */
    int32_t x_is_aligned, uses_tensor_cores;
    int32_t carries;    /* its sums are kept exact, in two floats each */
    int32_t normalizes; /* the rows of x */
} ocl_problem;

/* kernels/gemm_input.cl and stages.cl explain these. They are powers of two, but for a staged
 * tile's rows, vectors and stages. */
typedef enum ocl_tile_field {
    OCL_TILE_ROWS,
    OCL_TILE_VECTORS,
    OCL_TILE_ACROSS,
    OCL_TILE_DOWN,
    OCL_TILE_SPLIT,
    OCL_TILE_UNROLL,
    OCL_TILE_STAGES, /* 0 for a direct tile, whose threads load straight from global memory */
    OCL_TILE_FIELDS,
} ocl_tile_field;

typedef struct ocl_tile {
    uint8_t of[OCL_TILE_FIELDS];
} ocl_tile;

static inline bool ocl_is_staged(ocl_tile tile) {
    return tile.of[OCL_TILE_STAGES] > 0;
}

extern const ocl_kernel ocl_gemm_kernels[2][2];

/* Parses text such as "4,2,8,4,2,1". */
ulna_status ocl_parse_tile(const char *text, ocl_tile *tile, ulna_error *error);

/* Moves to the next tile that is worth considering, starting from one of all zeros. Gives false
 * after the last. */
bool ocl_next_tile(const ocl_device *device, const ocl_problem *problem, ocl_tile *tile);
/* Can the kernel and the device run it? */
bool ocl_tile_fits(const ocl_device *device, const ocl_problem *problem, ocl_tile tile);
/* Estimates the cycles that the GEMM takes with this tile. */
double ocl_estimate(const ocl_device *device, const ocl_problem *problem, ocl_tile tile);
ocl_tile ocl_default_tile(const ocl_device *device, const ocl_problem *problem);

/* Sets a launch's kernel, its grid and its tuned definitions. */
void ocl_apply_tile(ocl_launch *launch, const ocl_problem *problem, ocl_tile tile);

#endif
