#include "backends/cpu/gemm/winograd_block.h"

#include <stdalign.h>
#include <string.h>

#include "backends/cpu/gemm/multiply.h"
#include "backends/cpu/gemm/region.h"
#include "backends/cpu/gemm/winograd_filters.h"
#include "backends/cpu/kernels/fused_winograd.h"

enum {
    STRIP_PIXELS = 48, /* of results that wait for the epilogue: three 4 by 4 tiles */
    CACHE_LINE = 64,
};

/* An odd number of cache lines apart, the matrices do not compete for the same sets. */
static int64_t spacing_for(int64_t size) {
    return ulna_round_up(size, CACHE_LINE) | CACHE_LINE;
}

/* Of the input under a tile, with all its parts. */
static int64_t window_rows(const ulna_layer *layer, const ulna_winograd_tiling *t) {
    return t->tile_width > 1 ? t->point_rows
                             : t->tile_height + ulna_filters_taps(&layer->filters) - 1;
}

ulna_winograd_workspace ulna_lay_out_winograd(const ulna_layer *layer,
                                              const ulna_winograd_tiling *t, int64_t tiles,
                                              int64_t *size) {
    const int64_t row_size = ulna_panel_row_size(&layer->panels, 0);
    const int64_t halo = (t->parts - 1) * ulna_min(t->tiles_across, tiles);
    ulna_winograd_workspace w = {
        .input_spacing = spacing_for((tiles + halo) * t->input_stride),
        .sums_spacing = spacing_for(tiles * row_size),
        .filter_spacing =
            t->keeps_filters || t->is_fused ? 0 : spacing_for(t->chunk_k_groups * row_size),
    };
    w.inputs = ulna_reserve_part(size, t->points * w.input_spacing);
    w.sums = ulna_reserve_part(size, t->points * w.sums_spacing);
    w.filters = ulna_reserve_part(size, t->points * w.filter_spacing);
    w.window = ulna_reserve_part(size, window_rows(layer, t) * t->point_columns * t->input_stride);
    return w;
}

/* Some of a block's tiles. */
typedef struct tile_list {
    int64_t count;
    int64_t tiles[ULNA_EVEN_PIXEL_COUNT]; /* the others come after them */
} tile_list;

/* Which edges of the grid of points a point lies on, as bits. */
enum {
    LAST_COLUMN = 1,
    LAST_ROW = 2,
};

typedef struct block {
    const ulna_winograd_run *run;
    const ulna_layer *layer;
    const ulna_winograd_tiling *tiling;
    const ulna_winograd_kernels *kernels;
    char *workspace;
    int64_t first, count; /* of its tiles */
    ulna_matrices inputs, sums;
    int64_t parts[ULNA_MAX_WINDOW_PARTS]; /* where each one's inputs begin in a matrix */
    bool has_cached_filters;              /* so that its jobs are free to prefetch the next block */
    ulna_lookahead ahead;
    /* The last point along an axis serves only a tile's last output, which may lie beyond the
     * image. For each of the three kinds of such point, the tiles that need it. NULL if all do. */
    const tile_list *needs;
} block;

/* Finding tiles */

static bool is_dilated(const ulna_winograd_tiling *t) {
    return t->row_gap > 1 || t->column_gap > 1;
}

/* Where a tile's first output lies in its phase of an image, and where that phase begins. */
typedef struct place {
    int64_t row, column;
    int64_t image, top, left;
} place;

static place place_of(const ulna_winograd_tiling *t, int64_t tile) {
    const int64_t row = tile / t->tiles_across, phase = row / t->tiles_down;
    const int64_t phase_row = phase / t->column_gap;
    return (place){row % t->tiles_down * t->tile_height, tile % t->tiles_across * t->tile_width,
                   phase_row / t->row_gap, phase_row % t->row_gap, phase % t->column_gap};
}

/* To the place of `next`, from that of the tile before it. */
static void advance(const ulna_winograd_tiling *t, place *at, int64_t next) {
    if ((at->column += t->tile_width) == t->tiles_across * t->tile_width)
        *at = place_of(t, next);
}

/* In the image, so many rows or columns of the phase from a tile's first. */
static inline int64_t y_of(const ulna_winograd_tiling *t, place at, int64_t row) {
    return at.top + (at.row + row) * t->row_gap;
}

static inline int64_t x_of(const ulna_winograd_tiling *t, place at, int64_t column) {
    return at.left + (at.column + column) * t->column_gap;
}

/* One of the pixels under a tile. */
static inline const char *input_at(const ulna_winograd_run *r, place at, int64_t row,
                                   int64_t column) {
    const ulna_winograd_tiling *t = &r->tiling;
    const int64_t x = x_of(t, at, column) - t->pad_left;
    const int64_t pixel = y_of(t, at, row) * t->input_width + x - t->pad_above;
    if ((uint64_t)x >= (uint64_t)t->input_width || (uint64_t)pixel >= (uint64_t)t->input_pixels)
        return r->padding;
    return r->operands.input + (at.image * t->input_pixels + pixel) * r->operands.input_stride;
}

static inline void find_inputs(const ulna_winograd_run *r, place at, const char **pixels) {
    const int64_t rows = r->tiling.point_rows, columns = r->tiling.point_columns;
    const char *first = input_at(r, at, 0, 0);
    if (first != r->padding && input_at(r, at, rows - 1, columns - 1) != r->padding) {
        const int64_t stride = r->tiling.column_gap * r->operands.input_stride;
        const int64_t pitch = r->tiling.row_gap * r->tiling.input_width * r->operands.input_stride;
        for (int64_t row = 0; row < rows; row++, first += pitch)
            for (int64_t column = 0; column < columns; column++)
                *pixels++ = first + column * stride;
        return;
    }
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            *pixels++ = input_at(r, at, row, column);
}

/* `height` stretches of `width` outputs, which are neighbours in a phase. */
typedef struct rectangle {
    place at;
    int64_t width, height;
} rectangle;

/* The outputs of the tiles from `*tile` on, as far as they make one rectangle. Moves `*tile` past
 * those. The rectangle may end below the image. */
static rectangle next_rectangle(const ulna_winograd_tiling *t, int64_t *tile, int64_t end) {
    const place at = place_of(t, *tile);
    const int64_t whole_rows =
        ulna_min((end - *tile) / t->tiles_across, t->tiles_down - at.row / t->tile_height);
    if (at.column == 0 && whole_rows > 0 && !is_dilated(t)) {
        *tile += whole_rows * t->tiles_across;
        return (rectangle){at, whole_rows * t->tile_height * t->output_width, 1};
    }
    const int64_t across = ulna_min(end - *tile, t->tiles_across - at.column / t->tile_width);
    const int64_t room =
        ulna_divide_up(ulna_max(t->output_width - x_of(t, at, 0), 0), t->column_gap);
    *tile += across;
    return (rectangle){at, ulna_min(across * t->tile_width, room), t->tile_height};
}

/* Gives false, and may leave the lists unfilled, if all tiles are whole. */
static bool list_needs(const block *b, tile_list needs[LAST_COLUMN | LAST_ROW]) {
    const ulna_winograd_tiling *t = b->tiling;
    if (t->tile_width == 1 || t->is_fused || b->count > ULNA_EVEN_PIXEL_COUNT ||
        t->tiles_down * t->tile_height * t->tiles_across * t->tile_width == t->output_pixels)
        return false;
    for (int edges = 1; edges <= (LAST_COLUMN | LAST_ROW); edges++)
        needs[edges - 1].count = 0;
    place at = place_of(t, b->first);
    for (int64_t i = 0; i < b->count; i++, advance(t, &at, b->first + i)) {
        const int beyond =
            (x_of(t, at, t->tile_width - 1) >= t->output_width ? LAST_COLUMN : 0) |
            (y_of(t, at, t->tile_height - 1) * t->output_width >= t->output_pixels ? LAST_ROW : 0);
        for (int edges = 1; edges <= (LAST_COLUMN | LAST_ROW); edges++) {
            tile_list *list = &needs[edges - 1];
            list->tiles[edges & beyond ? b->count - 1 - (i - list->count) : list->count++] = i;
        }
    }
    return true;
}

/* The input */

static void transform_tiles(const block *b, int64_t tile, int64_t count, char *target) {
    place at = place_of(b->tiling, tile);
    for (int64_t i = 0; i < count; i++, advance(b->tiling, &at, tile + i)) {
        const char *pixels[ULNA_MAX_WINOGRAD_POINTS];
        find_inputs(b->run, at, pixels);
        b->kernels->transform_input(
            &b->run->form, pixels, b->layer->filters.channels,
            (ulna_matrices){target + i * b->tiling->input_stride, b->inputs.spacing});
    }
}

/* Each part needs only the tiles that the part before it does not. */
static void transform_inputs(const block *b) {
    const ulna_winograd_tiling *t = b->tiling;
    for (int64_t part = 0; part < t->parts; part++) {
        const int64_t shared = part > 0 ? ulna_max(b->count - t->tiles_across, 0) : 0;
        transform_tiles(b, b->first + part * t->tiles_across + shared, b->count - shared,
                        b->inputs.first + b->parts[part] + shared * t->input_stride);
    }
}

/* Prefetching */

/* The next block's input, but for the rows that it shares with tiles above, and its output. */
static void look_at_next_block(block *b) {
    const ulna_winograd_tiling *t = b->tiling;
    const ulna_operands *o = &b->run->operands;
    const int64_t input_size = b->layer->filters.channels * ulna_element_size(b->run->form.type);
    const int64_t size = b->layer->panels.columns * ulna_element_size(b->layer->epilogue.type);
    const int64_t end = ulna_min(b->first + 2 * b->count, t->tiles);
    const int64_t shared_rows = window_rows(b->layer, t) - t->tile_height;
    for (int64_t tile = b->first + b->count; tile < end && !is_dilated(t);) {
        const rectangle next = next_rectangle(t, &tile, end);
        const place at = next.at;
        for (int64_t y = at.row; y < at.row + next.height; y++) {
            const int64_t input = (y + shared_rows) * t->input_width + at.column - t->pad_above;
            ulna_look_at_pixels(&b->ahead, o->input, o->input_stride,
                                at.image * t->input_pixels + input, next.width, input_size);
            ulna_look_at_output(&b->ahead, o,
                                at.image * t->output_pixels + y * t->output_width + at.column,
                                next.width, size);
        }
    }
}

/* The jobs of one chunk prefetch the next. After a layer's last come the next layer's weights. */
static void look_at_chunk(block *b, ulna_chunk c) {
    const ulna_panels *panels = &b->layer->panels;
    const int64_t row_size = ulna_panel_row_size(panels, c.column);
    ulna_begin_lookahead(&b->ahead, b->tiling->points * b->count);
    if (c.column >= panels->columns) {
        ulna_look_at_pixels(&b->ahead, ulna_panel_at(panels, 1, 0), row_size, 0,
                            b->tiling->part_taps * b->tiling->chunk_k_groups, row_size);
        return;
    }
    const ulna_chunk_taps taps = ulna_taps_of_chunk(b->layer, b->tiling, c);
    for (int64_t tap = 0; tap < taps.count; tap++)
        ulna_look_at_pixels(&b->ahead, taps.matrices.first + tap * taps.matrices.spacing, row_size,
                            0, taps.k_groups, row_size);
}

/* Multiplying */

/* Keeps a point's job to the tiles that need it, and clears the sums of the others. */
static void select_tiles(const block *b, int64_t point, ulna_gemm_job *job) {
    const int64_t side = b->tiling->point_columns;
    const int edges =
        (point % side == side - 1 ? LAST_COLUMN : 0) | (point / side == side - 1 ? LAST_ROW : 0);
    job->row_count = edges ? b->needs[edges - 1].count : b->count;
    job->left.pixels = job->output.pixels = edges ? b->needs[edges - 1].tiles : ulna_even_pixels;
    for (int64_t i = job->row_count; i < b->count; i++)
        memset(ulna_row(&job->output, i), 0, (size_t)job->output.stride);
}

/* `filters` hold so many parts, from that of the chunk on. */
static void multiply_points(block *b, ulna_chunk c, int64_t parts, ulna_matrices filters) {
    static const int32_t zeros[ULNA_MAX_PANEL_COLUMNS];
    ulna_gemm_job job = {
        .left = {b->inputs.first + c.k_group * b->tiling->lane_size, ulna_even_pixels,
                 b->tiling->input_stride},
        .runs = b->parts + c.part,
        .run_count = parts,
        .run_k_groups = ulna_chunk_length(b->tiling, c),
        .panel = filters.first,
        .vectors = ulna_panel_vectors(&b->layer->panels, c.column),
        .start = zeros,
        .output = {b->sums.first, ulna_even_pixels,
                   ulna_panel_row_size(&b->layer->panels, c.column)},
    };
    for (int64_t point = 0; point < b->tiling->points; point++) {
        job.row_count = b->count;
        ulna_share_lookahead(&b->ahead, &job);
        if (b->needs)
            select_tiles(b, point, &job);
        if (c.part > 0 || c.k_group > 0)
            job.residual = job.output; /* the sums of the chunks before */
        if (b->tiling->keeps_filters && !b->has_cached_filters) {
            job.upcoming = job.panel + filters.spacing;
            job.upcoming_size = filters.spacing;
        }
        b->layer->kernels.gemm->multiply(&job);
        job.panel += filters.spacing;
        job.left.base += b->inputs.spacing;
        job.output.base += b->sums.spacing;
    }
}

static void multiply_by_kept_filters(block *b, int64_t column) {
    multiply_points(b, (ulna_chunk){column, 0, 0}, b->tiling->parts,
                    ulna_kept_filters_at(b->layer, b->tiling, b->run->kept_filters, column));
}

static void multiply_in_chunks(block *b, int64_t column) {
    const ulna_winograd_workspace *w = &b->run->workspace;
    const ulna_matrices filters = {b->workspace + w->filters, w->filter_spacing};
    for (ulna_chunk c = {column, 0, 0}, next; c.column == column; c = next) {
        next = ulna_chunk_after(b->layer, b->tiling, c);
        ulna_transform_chunk(b->layer, &b->run->form, b->tiling, c, filters);
        if (!b->has_cached_filters)
            look_at_chunk(b, next);
        multiply_points(b, c, 1, filters);
    }
}

static void multiply_fused(block *b, int64_t column) {
    const ulna_layer *layer = b->layer;
    const ulna_winograd_tiling *t = b->tiling;
    for (ulna_chunk c = {column, 0, 0}, next; c.column == column; c = next) {
        next = ulna_chunk_after(layer, t, c);
        layer->cpu->kernels.fused_winograd[ULNA_GEMM_F32]->multiply(&(ulna_fused_winograd_job){
            .taps = ulna_taps_of_chunk(layer, t, c).matrices,
            .upcoming_taps =
                ulna_taps_of_chunk(layer, t, next.column < layer->panels.columns ? next : c)
                    .matrices,
            .depth = ulna_chunk_length(t, c),
            .vectors = ulna_panel_vectors(&layer->panels, column),
            .inputs = {b->inputs.first + c.k_group * ULNA_K_GROUP_SIZE, b->inputs.spacing},
            .input_stride = t->input_stride,
            .tiles = b->count,
            .sums = b->sums,
            .adds = c.k_group > 0,
        });
    }
}

/* The output */

/* A plain GEMM, which keeps an extreme input or weight out of the windows that it is not in. */
static void convolve_directly(const block *b, place at, int64_t column, char *const *outputs) {
    const ulna_winograd_tiling *t = b->tiling;
    const ulna_layer *layer = b->layer;
    const int64_t pixel_size = layer->filters.channels * t->lane_size;
    char *window = b->workspace + b->run->workspace.window, *pixel = window;
    for (int64_t row = 0; row < window_rows(layer, t); row++)
        for (int64_t x = 0; x < t->point_columns; x++, pixel += pixel_size)
            layer->kernels.pack->convert(&layer->conversion,
                                         &(ulna_pixel_copy){input_at(b->run, at, row, x), 0, pixel,
                                                            0, 1, layer->filters.channels});

    const int64_t pitch = t->point_columns * pixel_size, runs[] = {0, pitch, 2 * pitch};
    const int64_t run_count = t->tile_width > 1 ? 3 : 1, count = t->tile_height * t->tile_width;
    int64_t firsts[ULNA_MAX_WINOGRAD_POINTS], offsets[ULNA_MAX_WINOGRAD_POINTS];
    ulna_fill_grid(firsts, t->tile_height, t->point_columns, t->tile_width, 1);
    for (int64_t i = 0; i < count; i++)
        offsets[i] = outputs[i] - outputs[0];
    const char *panel = ulna_panel_at(&layer->panels, 0, column);
    layer->kernels.gemm->multiply(&(ulna_gemm_job){
        .left = {window, firsts, pixel_size},
        .row_count = count,
        .runs = runs,
        .run_count = run_count,
        .run_k_groups = ulna_filters_taps(&layer->filters) / run_count * layer->filters.channels,
        .panel = panel,
        .vectors = ulna_panel_vectors(&layer->panels, column),
        .start = ulna_layer_start_at(layer, column, false),
        .upcoming = panel,
        .output = {outputs[0], offsets, 1},
    });
}

static void transform_outputs(const block *b, int64_t column) {
    const ulna_winograd_tiling t = *b->tiling; /* which no store can change */
    const ulna_layer *layer = b->layer;
    const int64_t size = ulna_panel_row_size(&layer->panels, column);
    const int64_t byte = column * ulna_element_size(layer->epilogue.type);
    const void *start = ulna_layer_start_at(layer, column, false);

    /* Pixels beyond the image go to a spare last row. */
    alignas(ULNA_ALIGNMENT) char results[(STRIP_PIXELS + 1) * ULNA_MAX_PANEL_SIZE];
    int64_t pixels[STRIP_PIXELS];
    ulna_strip strip = {
        .sums = results,
        .stride = size,
        .columns = ulna_min(layer->panels.columns - column, layer->panels.panel_columns),
        .first_column = column,
        .output = ulna_output_rows(&b->run->operands, 0, byte, pixels),
        .residual = ulna_residual_rows(&b->run->operands, 0, byte, pixels),
    };
    place at = place_of(&t, b->first);
    for (int64_t tile = 0, rows = 0; tile < b->count; tile++, advance(&t, &at, b->first + tile)) {
        char *outputs[ULNA_MAX_WINOGRAD_POINTS], **output = outputs;
        for (int64_t i = 0; i < t.tile_height; i++) {
            const int64_t y = y_of(&t, at, i);
            for (int64_t j = 0, x = x_of(&t, at, 0); j < t.tile_width; j++, x += t.column_gap) {
                const int64_t pixel = y * t.output_width + x;
                const bool is_inside = x < t.output_width && pixel < t.output_pixels;
                *output++ = results + (is_inside ? rows : STRIP_PIXELS) * size;
                if (is_inside)
                    pixels[rows++] = at.image * t.output_pixels + pixel;
            }
        }
        const ulna_matrices sums = {b->sums.first + tile * size, b->sums.spacing};
        if (!b->kernels->transform_output(&b->run->form, sums, size, start, outputs))
            convolve_directly(b, at, column, outputs);
        if (rows + t.tile_height * t.tile_width > STRIP_PIXELS || tile == b->count - 1) {
            strip.rows = rows;
            ulna_layer_apply_epilogue(layer, &strip);
            rows = 0;
        }
    }
}

static void run_epilogue_chain(const block *b, const ulna_block_task *task) {
    const ulna_winograd_tiling *t = b->tiling;
    ulna_result_tile stretch = {
        .height = 1,
        .pixel_stride = t->column_gap,
        .row_length = b->layer->panels.columns,
        .first_column = task->block.first_column,
        .columns = task->block.end_column - task->block.first_column,
    };
    for (int64_t tile = b->first; tile < b->first + b->count;) {
        const rectangle done = next_rectangle(t, &tile, b->first + b->count);
        for (int64_t i = 0; i < done.height; i++) {
            const int64_t first = y_of(t, done.at, i) * t->output_width + x_of(t, done.at, 0);
            stretch.first = done.at.image * t->output_pixels + first;
            stretch.width = ulna_min(done.width, t->output_pixels - first);
            if (stretch.width > 0)
                ulna_epilogue_run_tile(b->run->operands.epilogue, stretch, task->thread);
        }
    }
}

void ulna_run_winograd_block(void *context, const ulna_block_task *task) {
    const ulna_winograd_run *r = context;
    const ulna_winograd_tiling *t = &r->tiling;
    const ulna_winograd_workspace *w = &r->workspace;
    const ulna_panels *panels = &r->layer->panels;
    const ulna_column_range columns = {task->block.first_column, task->block.end_column};
    block b = {
        .run = r,
        .layer = r->layer,
        .tiling = t,
        .kernels = r->layer->kernels.winograd,
        .workspace = task->workspace,
        .first = task->block.first_row,
        .count = task->block.end_row - task->block.first_row,
        .inputs = {task->workspace + w->inputs, w->input_spacing},
        .sums = {task->workspace + w->sums, w->sums_spacing},
        .has_cached_filters = t->has_cached_filters && !task->is_first,
    };
    for (int64_t part = 0; part < t->parts; part++)
        b.parts[part] = part * ulna_min(t->tiles_across, b.count) * t->input_stride;
    tile_list needs[LAST_COLUMN | LAST_ROW];
    b.needs = list_needs(&b, needs) ? needs : NULL;
    if (!task->has_same_rows)
        transform_inputs(&b);
    if (b.has_cached_filters) {
        const int64_t panel_count =
            ulna_divide_up(columns.end - columns.first, panels->panel_columns);
        const int64_t chunks =
            t->keeps_filters ? 1 : t->parts * ulna_divide_up(t->k_groups, t->chunk_k_groups);
        ulna_begin_lookahead(&b.ahead, panel_count * chunks * t->points * b.count);
        look_at_next_block(&b);
    }
    for (int64_t column = columns.first; column < columns.end; column += panels->panel_columns) {
        (t->keeps_filters ? multiply_by_kept_filters
         : t->is_fused    ? multiply_fused
                          : multiply_in_chunks)(&b, column);
        transform_outputs(&b, column);
    }
    if (r->operands.epilogue)
        run_epilogue_chain(&b, task);
}
