#include "backends/cpu/gemm/winograd_tiling.h"

#include <math.h>

#include "backends/cpu/gemm/inner_product.h"
#include "backends/cpu/gemm/multiply.h"
#include "backends/cpu/gemm/schedule.h"
#include "backends/cpu/kernels/fused_winograd.h"
#include "graph/element.h"
#include "ops/window/outsize.h"

enum {
    LINE_OUTPUTS = 4,        /* of a tile along a single axis */
    TILE_GRAIN = 12,         /* blocks are whole tiles of a GEMM, more or less */
    LEAST_GEMM_ROWS = 4,     /* fewer take as long, since their sums wait for each other */
    MANY_TILES = 50,         /* repay fetching or transforming the filters for each block */
    MIN_CHUNK_K_GROUPS = 32, /* repay reading and writing the sums for each chunk */
    /* Divided by a vector's size, the most bytes of transformed filters that are kept. They take
     * memory, and the wider the vectors are, the sooner reading them outlasts the arithmetic. */
    KEPT_SIZE_TIMES_VECTOR_SIZE = 288 << 20,
    MAX_BLOCK_TILES = ULNA_EVEN_PIXEL_COUNT / TILE_GRAIN * TILE_GRAIN,
    MAX_DILATION = 1024, /* each phase has tiles of its own, even if it is empty */
    /* Guesses at dynamic dimensions. A line of sound is far longer than an image is wide. */
    LIKELY_SIDE = 32,
    LIKELY_LENGTH = 256,
};

/* In cycles, for one vector at one point. */
#define TRANSFORM_CYCLES 4.0       /* of the input or the output */
#define FILTER_CYCLES 1.0          /* of the filters... */
#define FILTER_LANE_CYCLES 0.125   /* ...and for each lane that passes through the cache */
#define POINT_CYCLES 2.0           /* to find one point of a tile */
#define WEIGHT_BYTES_PER_CYCLE 6.0 /* from beyond the core's cache */
/* Of multiply-adds whose weights are transformed in registers, and of those that go by chunks. */
#define FUSED_SLOWDOWN 1.8
#define CHUNKED_SLOWDOWN 1.12
/* A plain GEMM wins a near tie, since it rounds less and needs less scratch memory. */
#define HANDICAP 0.9

ulna_gemm_type ulna_winograd_gemm_type(const ulna_layer *layer) {
    return layer->epilogue.sums_are_integers ? ULNA_GEMM_INT16 : ulna_layer_plain_real_type(layer);
}

static ulna_gemm_config kernels_of(const ulna_layer *layer) {
    return ulna_gemm_config_for(&layer->cpu->kernels, ulna_winograd_gemm_type(layer));
}

static bool has_two_axes(ulna_winograd_scheme scheme) {
    return scheme == ULNA_WINOGRAD_2X2_OF_3X3 || scheme == ULNA_WINOGRAD_4X4_OF_3X3;
}

/* The only axis along which the window has several taps, or -1. */
static int line_axis(const ulna_filters *filters) {
    for (int axis = 0; axis < 3; axis++)
        if (filters->sizes[axis] > 1)
            return filters->sizes[axis] == ulna_filters_taps(filters) ? axis : -1;
    return -1;
}

/* Tiling */

static ulna_winograd_tiling tile_image(int64_t side, const ulna_window_geometry *g) {
    const ulna_window_axis *down = &g->axes[1], *across = &g->axes[2];
    ulna_winograd_tiling t = {
        .tile_height = side,
        .tile_width = side,
        .point_rows = side + 2,
        .point_columns = side + 2,
        .parts = 1,
        .part_taps = 3 * 3,
        .input_width = across->input,
        .input_pixels = down->input * across->input,
        .output_width = across->output,
        .output_pixels = down->output * across->output,
        .row_gap = down->dilation,
        .column_gap = across->dilation,
        .pad_left = across->pad_before,
        .pad_above = down->pad_before * across->input,
        .tiles_down = ulna_divide_up(down->output, side * down->dilation),
        .tiles_across = ulna_divide_up(across->output, side * across->dilation),
    };
    t.tiles = g->batch * t.row_gap * t.column_gap * t.tiles_down * t.tiles_across;
    return t;
}

static ulna_winograd_tiling tile_line(int64_t part_taps, const ulna_window_geometry *g, int axis) {
    const ulna_window_axis *line = &g->axes[axis];
    int64_t images = g->batch, inner = 1;
    for (int other = 0; other < 3; other++)
        *(other < axis ? &images : &inner) *= other == axis ? 1 : g->axes[other].output;
    const int64_t width = line->dilation * inner;
    ulna_winograd_tiling t = {
        .tile_height = LINE_OUTPUTS,
        .tile_width = 1,
        .point_rows = LINE_OUTPUTS + part_taps - 1,
        .point_columns = 1,
        .parts = ulna_divide_up(line->size, part_taps),
        .part_taps = part_taps,
        .input_width = width,
        .input_pixels = line->input * inner,
        .output_width = width,
        .output_pixels = line->output * inner,
        .row_gap = 1,
        .column_gap = 1,
        .pad_above = line->pad_before * inner,
        .tiles_across = width,
    };
    t.tiles_down = ulna_divide_up(line->output, LINE_OUTPUTS * line->dilation) + t.parts - 1;
    t.tiles = ulna_max(images * t.tiles_down - (t.parts - 1), 0) * width;
    return t;
}

/* The bytes in one row of the widest panel. */
static int64_t panel_row_size(const ulna_layer *layer) {
    const ulna_gemm_kernels *gemm = kernels_of(layer).gemm;
    return ulna_min(gemm->panel_vectors, ulna_divide_up(layer->filters.columns, gemm->lanes)) *
           gemm->lanes * ulna_lane_size(ulna_winograd_gemm_type(layer));
}

static void choose_filters(ulna_winograd_tiling *t, const ulna_layer *layer,
                           ulna_winograd_scheme scheme) {
    const int64_t cache = layer->cpu->cache_size;
    const int64_t lanes = kernels_of(layer).gemm->lanes,
                  columns = ulna_round_up(layer->filters.columns, lanes);
    const int64_t size = t->points * t->parts * t->k_groups * columns * t->lane_size;
    const bool fits = size <= cache * 5 / 8;
    /* Along one axis, blocks are large and the transform is cheap. */
    t->keeps_filters = fits || (has_two_axes(scheme) &&
                                size <= KEPT_SIZE_TIMES_VECTOR_SIZE / (lanes * t->lane_size));
    t->has_cached_filters = t->keeps_filters ? fits : size <= cache;
    t->is_fused = !t->keeps_filters && scheme == ULNA_WINOGRAD_4X4_OF_3X3 &&
                  t->tiles <= ULNA_FUSED_TILES &&
                  layer->cpu->kernels.fused_winograd[ulna_winograd_gemm_type(layer)];
    const int64_t fitting =
        ulna_max(cache / 4 / (t->points * panel_row_size(layer)), MIN_CHUNK_K_GROUPS);
    t->chunk_k_groups =
        t->keeps_filters
            ? t->k_groups
            : ulna_even_length(t->k_groups, t->is_fused ? ULNA_MAX_FUSED_DEPTH : fitting);
}

/* A block's transformed input and its sums share the core's cache with the filters. If all of those
 * stay there, blocks are small. Otherwise they are large, since each fetches the filters again. */
static int64_t tiles_per_block(const ulna_winograd_tiling *t, const ulna_layer *layer) {
    const int64_t fitting =
        layer->cpu->cache_size / (t->points * (t->input_stride + panel_row_size(layer)));
    if (t->keeps_filters && t->has_cached_filters)
        return ulna_clamp(fitting / 8 / TILE_GRAIN * TILE_GRAIN, TILE_GRAIN, MAX_BLOCK_TILES);
    return ulna_even_length(ulna_max(t->tiles, 1),
                            ulna_clamp(fitting * 5 / 8, MANY_TILES, MAX_BLOCK_TILES));
}

ulna_winograd_tiling ulna_tile_for_winograd(const ulna_layer *layer, ulna_winograd_scheme scheme,
                                            const ulna_window_geometry *geometry) {
    ulna_winograd_tiling t =
        has_two_axes(scheme)
            ? tile_image(scheme == ULNA_WINOGRAD_2X2_OF_3X3 ? 2 : 4, geometry)
            : tile_line(3 + scheme - ULNA_WINOGRAD_4_OF_3, geometry, line_axis(&layer->filters));
    t.points = t.point_rows * t.point_columns;
    t.k_groups = ulna_divide_up(layer->filters.channels,
                                ulna_k_group_length(ulna_winograd_gemm_type(layer)));
    t.lane_size = ulna_lane_size(ulna_winograd_gemm_type(layer));
    t.input_stride = ulna_round_up(t.k_groups, kernels_of(layer).gemm->lanes) * t.lane_size;
    choose_filters(&t, layer, scheme);
    t.block_tiles = tiles_per_block(&t, layer);
    return t;
}

/* Costs */

ulna_winograd_costs ulna_winograd_costs_of(const ulna_layer *layer, const ulna_winograd_tiling *t) {
    const ulna_gemm_config kernels = kernels_of(layer);
    const double points = (double)t->points, lanes = (double)kernels.gemm->lanes;
    const double input_vectors = (double)ulna_divide_up(t->k_groups, kernels.gemm->lanes);
    const bool is_chunked = !t->keeps_filters && !t->is_fused;
    const double slowdown = t->is_fused ? FUSED_SLOWDOWN : is_chunked ? CHUNKED_SLOWDOWN : 1;
    const double multiplying = (double)(t->parts * layer->filters.channels) / kernels.speed;
    const double filter_vectors = is_chunked ? (double)(t->parts * t->k_groups) / lanes : 0;
    return (ulna_winograd_costs){
        .result = points * (multiplying * slowdown + TRANSFORM_CYCLES / lanes),
        .input = points * (TRANSFORM_CYCLES * input_vectors + POINT_CYCLES),
        .filters = points * filter_vectors * (FILTER_CYCLES + FILTER_LANE_CYCLES * lanes),
    };
}

/* Arithmetic and the reading of weights overlap, but a quarter of the shorter one still shows. */
static double with_reading(const ulna_layer *layer, double cycles, int64_t taps,
                           ulna_gemm_type gemm_type) {
    const double size =
        (double)(taps * layer->filters.channels * ulna_gemm_element_size(gemm_type));
    const double reading = size * (double)layer->filters.columns / WEIGHT_BYTES_PER_CYCLE;
    return cycles > reading ? cycles + reading / 4 : reading + cycles / 4;
}

static double whole_vectors(const ulna_layer *layer) {
    return (double)ulna_round_up(layer->filters.columns, layer->kernels.gemm->lanes);
}

static double winograd_cycles(const ulna_layer *layer, const ulna_winograd_tiling *t) {
    const ulna_winograd_costs costs = ulna_winograd_costs_of(layer, t);
    const double tiles = (double)t->tiles, blocks = ceil(tiles / (double)t->block_tiles);
    const double halo = (double)((t->parts - 1) * ulna_min(t->tiles_across, t->block_tiles));
    const double cycles = (tiles + blocks * halo) * costs.input +
                          whole_vectors(layer) * (fmax(tiles, LEAST_GEMM_ROWS) * costs.result +
                                                  blocks * costs.filters);
    const int64_t taps =
        t->keeps_filters ? t->points * t->parts : ulna_filters_taps(&layer->filters);
    return with_reading(layer, cycles, taps, ulna_winograd_gemm_type(layer));
}

static double plain_cycles(const ulna_layer *layer, double pixels, double speed) {
    const double depth = (double)(ulna_filters_taps(&layer->filters) * layer->filters.channels);
    const bool has_8bit_weights = layer->epilogue.sums_are_integers;
    return with_reading(layer, pixels * depth * whole_vectors(layer) / speed,
                        ulna_filters_taps(&layer->filters),
                        has_8bit_weights ? ULNA_GEMM_INT8 : ulna_layer_plain_real_type(layer));
}

bool ulna_has_too_few_tiles(const ulna_layer *layer, const ulna_winograd_tiling *tiling,
                            int64_t pixels) {
    return winograd_cycles(layer, tiling) >
           plain_cycles(layer, (double)pixels, layer->kernels.speed);
}

/* Choosing */

static bool is_suitable(const ulna_layer *layer) {
    const ulna_window *window = ulna_layer_window(layer);
    const ulna_type type = layer->input->type;
    const bool is_exact = layer->epilogue.sums_are_integers && ulna_element_size(type) == 1;
    for (int axis = 0; axis < 3; axis++)
        if (window->strides[axis] > 1 || window->dilations[axis] > MAX_DILATION)
            return false;
    return layer->cpu->winograd && !ulna_window_is_outsize(layer->node) &&
           layer->filters.groups == 1 && !layer->gates && !layer->is_planar &&
           layer->dynamic_range == ULNA_DYNAMIC_NONE && (is_exact || ulna_type_is_float(type));
}

ulna_window_geometry ulna_likely_geometry(const ulna_layer *layer) {
    const ulna_shape *shape = &layer->node->outputs[0]->shape;
    const int axes = layer->weights->shape.rank - 2, line = line_axis(&layer->filters);
    const bool has_rank = shape->rank == axes + 2;
    ulna_window_geometry g = ulna_matrix_geometry(1);
    g.batch = has_rank ? ulna_clamp(shape->dims[0], 1, INT16_MAX) : 1;
    for (int own = 0, axis = 3 - axes; own < axes; own++, axis++) {
        const int64_t size = has_rank ? shape->dims[own + 1] : ULNA_UNKNOWN;
        const int64_t guess = axis == line ? LIKELY_LENGTH : LIKELY_SIDE;
        g.axes[axis].output = size == ULNA_UNKNOWN ? guess : ulna_clamp(size, 1, INT16_MAX);
        g.axes[axis].size = layer->filters.sizes[axis];
        g.axes[axis].dilation = ulna_max(ulna_layer_window(layer)->dilations[own], 1);
    }
    return g;
}

/* Sums must fit in the bits of an int32 that the transforms' scale leaves. */
static bool is_exact_with(const ulna_layer *layer, ulna_winograd_scheme scheme) {
    const double limit = 0.99 * (scheme == ULNA_WINOGRAD_4X4_OF_3X3 ? 0x1p25 : 0x1p29);
    return 9.0 * UINT8_MAX * UINT8_MAX * (double)layer->filters.channels < limit ||
           ulna_layer_largest_sum(layer) < limit;
}

static bool pads_only_along(const ulna_layer *layer, int axis) {
    const ulna_window *window = ulna_layer_window(layer);
    const int axes = layer->weights->shape.rank - 2;
    for (int own = 0; own < axes; own++)
        if (own + 3 - axes != axis && (window->pads_before[own] || window->pads_after[own]))
            return false;
    return true;
}

/* The scheme with the largest tile for the layer's window. */
static ulna_winograd_scheme largest_scheme(const ulna_layer *layer, const ulna_window_geometry *g) {
    const int axis = line_axis(&layer->filters);
    /* The more points a scheme has, the more it magnifies rounding. That tells in f16. */
    const bool must_be_small = layer->may_use_f16 && !layer->cpu->fast_math;
    if (axis < 0) {
        if (layer->weights->shape.rank != 4 || g->axes[1].size != 3 || g->axes[2].size != 3)
            return ULNA_NO_WINOGRAD;
        return must_be_small ? ULNA_WINOGRAD_2X2_OF_3X3 : ULNA_WINOGRAD_4X4_OF_3X3;
    }
    const int64_t taps = g->axes[axis].size;
    const int64_t most_taps = layer->may_use_f16 ? 3 : LINE_OUTPUTS * ULNA_MAX_WINDOW_PARTS;
    if (layer->epilogue.sums_are_integers || must_be_small || taps < 3 || taps > most_taps ||
        !pads_only_along(layer, axis))
        return ULNA_NO_WINOGRAD;
    return taps == 3   ? ULNA_WINOGRAD_4_OF_3
           : taps == 5 ? ULNA_WINOGRAD_4_OF_5
                       : ULNA_WINOGRAD_4_OF_4;
}

ulna_winograd_scheme ulna_choose_winograd(const ulna_layer *layer) {
    if (!is_suitable(layer))
        return ULNA_NO_WINOGRAD;
    const ulna_window_geometry g = ulna_likely_geometry(layer);
    const double pixels =
        (double)(g.batch * g.axes[0].output) * (double)(g.axes[1].output * g.axes[2].output);
    double least = HANDICAP * plain_cycles(layer, pixels,
                                           layer->kernels.speed * ulna_inner_product_gain(layer));
    ulna_winograd_scheme best = ULNA_NO_WINOGRAD;
    for (ulna_winograd_scheme scheme = largest_scheme(layer, &g); scheme != ULNA_NO_WINOGRAD;
         scheme = scheme == ULNA_WINOGRAD_4X4_OF_3X3 ? ULNA_WINOGRAD_2X2_OF_3X3
                                                     : ULNA_NO_WINOGRAD) {
        const ulna_winograd_tiling tiling = ulna_tile_for_winograd(layer, scheme, &g);
        const double cycles = winograd_cycles(layer, &tiling);
        if (cycles < least &&
            (!layer->epilogue.sums_are_integers || is_exact_with(layer, scheme))) {
            least = cycles;
            best = scheme;
        }
    }
    return best;
}
