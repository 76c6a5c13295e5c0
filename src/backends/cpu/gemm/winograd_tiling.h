/* How Winograd's convolution cuts a layer into tiles, and whether that pays.
 *
 * A dilated 3 by 3 window is a dense one on each phase: the pixels that lie so many apart.
 *
 * A window along a single axis is treated as one that goes down an image. That image is as wide as
 * its taps lie apart, so dilation needs no more thought, and its last row may be incomplete. A
 * window of more than five taps is cut into parts of four. Tiles have four outputs too, so a tile's
 * second part reads what the first part of the tile below it does. */
#ifndef ULNA_CPU_GEMM_WINOGRAD_TILING_H
#define ULNA_CPU_GEMM_WINOGRAD_TILING_H

#include "backends/cpu/gemm/layer.h"
#include "backends/cpu/kernels/winograd.h"

enum {
    ULNA_MAX_WINDOW_PARTS = 32
};

/* Lengths count pixels. */
typedef struct ulna_winograd_tiling {
    int64_t tile_height, tile_width;
    int64_t point_rows, point_columns, points;
    int64_t parts, part_taps;
    int64_t k_groups; /* of a pixel */
    int64_t lane_size;

    int64_t input_width, input_pixels, output_width, output_pixels; /* of one image */
    int64_t pad_left, pad_above;
    int64_t row_gap, column_gap; /* between the pixels of a phase */
    /* In each phase. Below each image but the last come rows of tiles that only later parts read.
     */
    int64_t tiles_down, tiles_across, tiles;

    int64_t input_stride; /* in bytes, from one tile's transformed input to the next */
    int64_t block_tiles;  /* that one task takes, unless threads need smaller ones */

    /* Small filters are transformed once, when compiling. Large ones would take too long to read
     * then, so each block transforms them anew, a chunk at a time. */
    bool keeps_filters;
    bool is_fused; /* the chunks are transformed in the registers of a kernel for few tiles */
    int64_t chunk_k_groups;
    bool has_cached_filters; /* from one block to the next, as they are kept or else as they were
                                packed */
} ulna_winograd_tiling;

/* The best scheme for the layer's likely shapes, which may be none. */
ulna_winograd_scheme ulna_choose_winograd(const ulna_layer *layer);
/* Only its outputs, sizes and dilations are set. */
ulna_window_geometry ulna_likely_geometry(const ulna_layer *layer);
/* The GEMM type that any scheme multiplies the layer in. */
ulna_gemm_type ulna_winograd_gemm_type(const ulna_layer *layer);

/* What it says of points and filters holds for any geometry. */
ulna_winograd_tiling ulna_tile_for_winograd(const ulna_layer *layer, ulna_winograd_scheme scheme,
                                            const ulna_window_geometry *geometry);

/* Roughly, in cycles. */
typedef struct ulna_winograd_costs {
    double result;  /* multiplying and transforming one column of one tile */
    double input;   /* transforming one tile */
    double filters; /* transforming one column's */
} ulna_winograd_costs;

ulna_winograd_costs ulna_winograd_costs_of(const ulna_layer *layer,
                                           const ulna_winograd_tiling *tiling);
/* Are there so few tiles that a plain GEMM on the same panels would be quicker? */
bool ulna_has_too_few_tiles(const ulna_layer *layer, const ulna_winograd_tiling *tiling,
                            int64_t pixels);

#endif
