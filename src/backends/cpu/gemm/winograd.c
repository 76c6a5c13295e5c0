#include "backends/cpu/gemm/winograd.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/gemm/layer_step.h"
#include "backends/cpu/gemm/multiply.h"
#include "backends/cpu/gemm/pack_job.h"
#include "backends/cpu/gemm/schedule.h"
#include "backends/cpu/kernels/winograd.h"
#include "base/float_mode.h"

enum {
    MIN_BLOCK_TILES = 30, /* fewer would not repay reading the weights */
    MAX_BLOCK_TILES =
        ULNA_EVEN_PIXEL_COUNT - 4, /* whole GEMM tiles of 4 or 6 rows that the table has room for */
    STRIP_PIXELS = 48,             /* of results that wait for the epilogue: three 4 by 4 tiles */
    /* To transform one vector of inputs or of sums, at one point of a tile. */
    TRANSFORM_CYCLES = 5,
    POINT_CYCLES = 2,           /* to find one point of a tile */
    WEIGHT_BYTES_PER_CYCLE = 6, /* from beyond the core's cache */
    CACHE_LINE = 64,
};

/* Choosing */

static int64_t points_of(int64_t tile) {
    return (tile + 2) * (tile + 2);
}

static bool is_suitable(const ulna_layer *layer) {
    const ulna_window *window = ulna_layer_window(layer);
    const ulna_filters *filters = &layer->filters;
    ulna_type type = layer->input->type;
    bool is_exact = layer->epilogue.sums_are_integers && ulna_element_size(type) == 1;
    for (int axis = 0; axis < 2; axis++)
        if (window->strides[axis] > 1 || window->dilations[axis] > 1)
            return false;
    return layer->cpu->winograd && layer->weights->shape.rank == 4 && filters->sizes[1] == 3 &&
           filters->sizes[2] == 3 && filters->groups == 1 && !layer->gates && !layer->is_planar &&
           layer->dynamic_range == ULNA_DYNAMIC_NONE && (is_exact || type == ULNA_FLOAT32);
}

static ulna_gemm_type gemm_type_of(const ulna_layer *layer) {
    return layer->epilogue.sums_are_integers ? ULNA_GEMM_INT16 : ULNA_GEMM_F32;
}

/* Transformed filters must fit in int16, and the 4 by 4 transform scales a weight by up to 12 * 12.
 * Sums must fit in the bits of an int32 that the transforms' scale leaves. */
static bool is_exact_with(const ulna_layer *layer, int64_t tile) {
    const ulna_quant *quant = &layer->weights->quant;
    int32_t middle = layer->weights->type == ULNA_UINT8 ? 128 : 0;
    for (int64_t i = 0; i < quant->count && tile == 4; i++)
        if (12 * 12 * (128 + labs(quant->zero_points[i] - middle)) > INT16_MAX)
            return false;
    double limit = 0.99 * (tile == 4 ? 0x1p25 : 0x1p29);
    return 9.0 * UINT8_MAX * UINT8_MAX * (double)layer->filters.channels < limit ||
           ulna_layer_largest_sum(layer) < limit;
}

/* Arithmetic and the reading of weights overlap, but a quarter of the shorter one still shows. */
static double overlap(double multiplying, double weight_bytes) {
    double reading = weight_bytes / WEIGHT_BYTES_PER_CYCLE;
    return multiplying > reading ? multiplying + reading / 4 : reading + multiplying / 4;
}

static double cycles_with(const ulna_layer *layer, int64_t tile) {
    const ulna_shape *shape = &layer->node->outputs[0]->shape;
    double channels = (double)layer->filters.channels, columns = (double)layer->filters.columns;
    double pixels = (double)ulna_layer_likely_rows(layer);
    if (tile == 0)
        return overlap(pixels * 9 * channels * columns / layer->kernels.speed,
                       9 * channels * columns * (layer->epilogue.sums_are_integers ? 1 : 4));

    for (int axis = 1; axis <= 2 && shape->rank == 4; axis++)
        if (shape->dims[axis] > 0)
            pixels *= (double)ulna_round_up(shape->dims[axis], tile) / (double)shape->dims[axis];
    ulna_gemm_type gemm_type = gemm_type_of(layer);
    ulna_gemm_config kernels = ulna_gemm_config_for(&layer->cpu->kernels, gemm_type);
    double points = (double)points_of(tile), rows = points * pixels / (double)(tile * tile);
    int64_t lanes = kernels.gemm->lanes;
    double input_vectors =
        (double)ulna_divide_up(layer->filters.channels, lanes * ulna_k_group_length(gemm_type));
    double output_vectors = (double)ulna_divide_up(layer->filters.columns, lanes);
    return rows * (TRANSFORM_CYCLES * (input_vectors + output_vectors) + POINT_CYCLES) +
           overlap(rows * channels * columns / kernels.speed,
                   points * channels * columns * (double)ulna_gemm_element_size(gemm_type));
}

int64_t ulna_winograd_tile(const ulna_layer *layer) {
    if (!is_suitable(layer))
        return 0;
    /* A plain GEMM wins a near tie, since it takes less memory and less time to start. */
    const double handicap = 0.9;
    double plain = handicap * cycles_with(layer, 0);
    int64_t best = cycles_with(layer, 4) < cycles_with(layer, 2) ? 4 : 2;
    for (int64_t tile = best; tile > 0; tile -= 2)
        if (cycles_with(layer, tile) < plain &&
            (gemm_type_of(layer) == ULNA_GEMM_F32 || is_exact_with(layer, tile)))
            return tile;
    return 0;
}

/* Packing: a panel holds one matrix for each point. */

typedef struct winograd {
    ulna_layer *layer;
    ulna_winograd_form form;
    const ulna_winograd_kernels *kernels;
    ulna_panels taps;    /* the layout of the filters before their transform */
    const char *padding; /* one pixel */
} winograd;

static int64_t matrix_size(const ulna_panels *panels, int64_t column) {
    return panels->run_k_groups * ulna_panel_vectors(panels, column) * panels->lanes *
           ULNA_K_GROUP_SIZE;
}

static void pack_panel(void *context, size_t index, size_t thread) {
    (void)thread;
    const winograd *w = context;
    const ulna_panels *panels = &w->layer->panels;
    int64_t column = (int64_t)index * panels->panel_columns, size = matrix_size(panels, column);
    char *panel = ulna_panel_at(panels, 0, column);
    ulna_pack_panel(&w->taps, &w->layer->filters, w->layer->kernels.pack, 0, column,
                    panel + (panels->run_count - w->taps.run_count) * size);
    ulna_float_mode usual = ulna_float_mode_flush();
    w->kernels->transform_filters(&w->form, panel, size);
    ulna_float_mode_restore(usual);
}

static ulna_status pack(winograd *w, const ulna_cpu_compiler *compiler) {
    ulna_layer *layer = w->layer;
    const ulna_gemm_kernels *kernel = layer->kernels.gemm;
    ULNA_TRY(ulna_layer_pack_epilogue(layer, compiler));
    w->taps = ulna_panels_for(&layer->filters, w->form.gemm_type, kernel->lanes,
                              kernel->panel_vectors, 1, false);
    ulna_panels *panels = &layer->panels;
    *panels = w->taps;
    panels->run_count = points_of(w->form.tile);
    panels->column_size = w->taps.column_size / w->taps.run_count * panels->run_count;
    panels->group_size = w->taps.group_size / w->taps.run_count * panels->run_count;

    size_t pixel_size = (size_t)(layer->filters.channels * ulna_element_size(w->form.type));
    char *padding = ulna_cpu_allocate(compiler, pixel_size);
    if (!padding)
        return ulna_out_of_memory(compiler->error);
    w->padding = memset(padding, w->form.zero_point, pixel_size);
    ulna_pack_job job = ulna_job_for_panels(layer->weights, &layer->filters, panels, pack_panel, w);
    job.method = ULNA_PACK_WINOGRAD;
    job.settings[0] = w->form.tile;
    job.settings[1] = w->form.type;
    job.settings[2] = w->form.zero_point;
    return ulna_run_pack_job(compiler, &job);
}

/* Running: a task transforms a block of tiles, and takes it through some of the panels. */

typedef struct schedule {
    ulna_layer_step step;
    ulna_window_axis down, across;
    int64_t tiles_down, tiles_across, tiles;
    ulna_split split;
    int64_t input_stride, input_spacing, sums_spacing;
    ulna_workspaces spaces;
    int64_t inputs_offset, sums_offset;
} schedule;

/* The rows of the grid are tiles. Every task transforms the inputs of its own, which costs no more
 * than fetching them from the core that had done so would. */
static ulna_grid_work work_of(const ulna_layer *layer, const schedule *p) {
    const ulna_panels *panels = &layer->panels;
    const ulna_layer_costs costs = ulna_layer_costs_of(layer);
    const double points = (double)panels->run_count, lanes = (double)panels->lanes;
    const double multiplying = points * (double)layer->filters.channels / layer->kernels.speed;
    const int64_t fitting = layer->cpu->cache_size / 2 / (panels->run_count * p->input_stride);
    return (ulna_grid_work){
        .sheets = 1,
        .rows = p->tiles,
        .columns = panels->columns,
        .usual_rows =
            ulna_even_length(p->tiles, ulna_clamp(fitting, MIN_BLOCK_TILES, MAX_BLOCK_TILES)),
        .least_rows = ULNA_LEAST_GEMM_ROWS,
        .column_grain = panels->part_columns,
        .lanes = panels->lanes,
        .cell = multiplying + points * TRANSFORM_CYCLES / lanes,
        .row = points * TRANSFORM_CYCLES * (double)panels->run_k_groups / lanes,
        .column = multiplying, /* a matrix for each point makes starting dearer than in a GEMM */
        .weights = costs.weights,
        .cached_columns = costs.cached_columns,
    };
}

static ulna_status reshape(ulna_step_call *call) {
    const winograd *w = call->compiled;
    const ulna_layer *layer = w->layer;
    const ulna_panels *panels = &layer->panels;
    schedule *p = call->state;
    ulna_window_geometry g = ulna_layer_geometry(layer, call);
    ulna_layer_step_reshape(&p->step, call, layer, layer);
    p->down = g.axes[1];
    p->across = g.axes[2];
    p->tiles_down = ulna_divide_up(p->down.output, w->form.tile);
    p->tiles_across = ulna_divide_up(p->across.output, w->form.tile);
    p->tiles = g.batch * p->tiles_down * p->tiles_across;
    p->input_stride = ulna_round_up(panels->run_k_groups, panels->lanes) * ULNA_K_GROUP_SIZE;

    const ulna_grid_work work = work_of(layer, p);
    const int64_t shares = ulna_cpu_shares_for(
        call, (double)work.rows * ((double)work.columns * work.cell + work.row));
    p->split = ulna_choose_split(&work, shares);

    /* An odd number of cache lines apart, the matrices do not compete for the same sets. */
    p->input_spacing =
        ulna_round_up(p->split.part_rows * p->input_stride, 2 * CACHE_LINE) + CACHE_LINE;
    p->sums_spacing =
        ulna_round_up(p->split.part_rows * panels->panel_columns * ULNA_SUM_SIZE, 2 * CACHE_LINE) +
        CACHE_LINE;
    p->spaces = (ulna_workspaces){p->split.shares, ULNA_NOTE_SIZE};
    p->inputs_offset = ulna_reserve_part(&p->spaces.size, panels->run_count * p->input_spacing);
    p->sums_offset = ulna_reserve_part(&p->spaces.size, panels->run_count * p->sums_spacing);
    call->scratch_size += (size_t)ulna_workspaces_size(&p->spaces, call);
    return ULNA_OK;
}

typedef struct run {
    const winograd *winograd;
    const schedule *schedule;
    ulna_operands operands;
} run;

/* The first output pixel of a tile. */
typedef struct place {
    int64_t image, row, column;
} place;

static place place_of(const run *r, int64_t tile) {
    const schedule *p = r->schedule;
    int64_t side = r->winograd->form.tile, row = tile / p->tiles_across;
    return (place){row / p->tiles_down, row % p->tiles_down * side, tile % p->tiles_across * side};
}

static void advance(const run *r, place *at) {
    int64_t side = r->winograd->form.tile;
    if ((at->column += side) < r->schedule->across.output)
        return;
    at->column = 0;
    if ((at->row += side) >= r->schedule->down.output)
        *at = (place){at->image + 1, 0, 0};
}

static inline void find_inputs(const run *r, place at, const char **pixels) {
    const winograd *w = r->winograd;
    const schedule *p = r->schedule;
    const ulna_operands *o = &r->operands;
    const int64_t side = w->form.tile + 2, height = p->down.input, width = p->across.input;
    const char *image = o->input + at.image * o->image_stride;
    const int64_t top = at.row - p->down.pad_before, left = at.column - p->across.pad_before;
    for (int64_t y = top; y < top + side; y++)
        for (int64_t x = left; x < left + side; x++)
            *pixels++ = y >= 0 && y < height && x >= 0 && x < width
                            ? image + (y * width + x) * o->input_stride
                            : w->padding;
}

static void transform_inputs(const run *r, place at, int64_t tiles, char *inputs) {
    const winograd *w = r->winograd;
    const schedule *p = r->schedule;
    for (int64_t tile = 0; tile < tiles; tile++, advance(r, &at)) {
        const char *pixels[ULNA_MAX_WINOGRAD_INPUTS];
        find_inputs(r, at, pixels);
        w->kernels->transform_input(&w->form, pixels, w->layer->filters.channels,
                                    inputs + tile * p->input_stride, p->input_spacing);
    }
}

static void multiply_points(const run *r, int64_t tiles, int64_t column, char *inputs, char *sums) {
    static const int32_t zeros[ULNA_MAX_PANEL_COLUMNS];
    const ulna_layer *layer = r->winograd->layer;
    const ulna_panels *panels = &layer->panels;
    const schedule *p = r->schedule;
    ulna_gemm_job job = {
        .left = {inputs, ulna_even_pixels, p->input_stride},
        .row_count = tiles,
        .runs = ulna_even_pixels,
        .run_count = 1,
        .run_k_groups = panels->run_k_groups,
        .panel = ulna_panel_at(panels, 0, column),
        .vectors = ulna_panel_vectors(panels, column),
        .start = zeros,
        .upcoming_size = matrix_size(panels, column),
        .output = {sums, ulna_even_pixels, panels->panel_columns * ULNA_SUM_SIZE},
    };
    for (int64_t point = 0; point < panels->run_count; point++) {
        job.upcoming = job.panel + job.upcoming_size;
        layer->kernels.gemm->multiply(&job);
        job.panel = job.upcoming;
        job.left.base += p->input_spacing;
        job.output.base += p->sums_spacing;
    }
}

static void transform_outputs(const run *r, place at, int64_t tiles, int64_t column,
                              const char *sums) {
    const winograd *w = r->winograd;
    const schedule *p = r->schedule;
    const ulna_layer *layer = p->step.last;
    const ulna_panels *panels = &layer->panels;
    const int64_t side = w->form.tile, height = p->down.output, width = p->across.output;
    const int64_t size = ulna_panel_vectors(panels, column) * panels->lanes * ULNA_K_GROUP_SIZE;
    const int64_t byte = column * ulna_element_size(layer->epilogue.type);

    /* Pixels beyond the image go to a spare last row. */
    alignas(ULNA_ALIGNMENT) char results[(STRIP_PIXELS + 1) * ULNA_MAX_PANEL_SIZE];
    int64_t pixels[STRIP_PIXELS];
    ulna_strip strip = {
        .sums = results,
        .stride = size,
        .columns = ulna_min(panels->columns - column, panels->panel_columns),
        .first_column = column,
        .output = ulna_output_rows(&r->operands, 0, byte, pixels),
        .residual = ulna_residual_rows(&r->operands, 0, byte, pixels),
    };
    for (int64_t tile = 0; tile < tiles; tile++, advance(r, &at)) {
        char *rows[ULNA_MAX_WINOGRAD_INPUTS], **row = rows;
        for (int64_t y = at.row; y < at.row + side; y++) {
            for (int64_t x = at.column; x < at.column + side; x++) {
                bool is_inside = y < height && x < width;
                *row++ = results + (is_inside ? strip.rows : STRIP_PIXELS) * size;
                if (is_inside)
                    pixels[strip.rows++] = (at.image * height + y) * width + x;
            }
        }
        const char *points = sums + tile * panels->panel_columns * ULNA_SUM_SIZE;
        const float *start = (const float *)layer->epilogue.start + column;
        if (!w->kernels->transform_output(&w->form, points, p->sums_spacing, size, start, rows)) {
            const char *inputs[ULNA_MAX_WINOGRAD_INPUTS];
            find_inputs(r, at, inputs);
            w->kernels->convolve_directly(&w->form, inputs, layer->filters.channels,
                                          ulna_panel_at(panels, 0, column), size, start, rows);
        }
        if (strip.rows + side * side > STRIP_PIXELS || tile == tiles - 1) {
            ulna_layer_apply_epilogue(layer, &strip);
            strip.rows = 0;
        }
    }
}

/* The tiles that lie side by side make one rectangle of pixels. */
static void run_epilogue_chain(const run *r, int64_t first, int64_t count, ulna_column_range range,
                               size_t thread) {
    const schedule *p = r->schedule;
    const int64_t side = r->winograd->form.tile, height = p->down.output, width = p->across.output;
    for (int64_t tile = first, across; tile < first + count; tile += across) {
        const place at = place_of(r, tile);
        across = ulna_min(first + count - tile, p->tiles_across - at.column / side);
        ulna_result_tile pixels = {
            .first = (at.image * height + at.row) * width + at.column,
            .width = ulna_min(across * side, width - at.column),
            .height = ulna_min(side, height - at.row),
            .pixel_stride = 1,
            .line_stride = width,
            .row_length = r->winograd->layer->panels.columns,
            .first_column = range.first,
            .columns = range.end - range.first,
        };
        ulna_epilogue_run_tile(r->operands.epilogue, pixels, thread);
    }
}

static void run_block(void *context, const ulna_block_task *task) {
    const run *r = context;
    const schedule *p = r->schedule;
    const ulna_panels *panels = &r->winograd->layer->panels;
    const int64_t tiles = task->block.end_row - task->block.first_row;
    const place first = place_of(r, task->block.first_row);
    char *inputs = task->workspace + p->inputs_offset, *sums = task->workspace + p->sums_offset;
    if (!task->has_same_rows)
        transform_inputs(r, first, tiles, inputs);

    ulna_column_range range = {task->block.first_column, task->block.end_column};
    for (int64_t column = range.first; column < range.end; column += panels->panel_columns) {
        multiply_points(r, tiles, column, inputs, sums);
        transform_outputs(r, first, tiles, column, sums);
    }
    if (r->operands.epilogue)
        run_epilogue_chain(r, task->block.first_row, tiles, range, task->thread);
}

static ulna_status run_step(ulna_step_call *call) {
    const schedule *p = call->state;
    run r = {call->compiled, p, ulna_layer_step_begin(&p->step, call)};
    ulna_run_split(&p->split, &p->spaces, call, r.operands.scratch, run_block, &r);
    ulna_layer_step_end(&p->step, call);
    return ULNA_OK;
}

ulna_status ulna_add_winograd_step(ulna_cpu_compiler *compiler, ulna_layer *layer, int64_t tile) {
    winograd *w = ulna_cpu_allocate(compiler, sizeof *w);
    if (!w)
        return ulna_out_of_memory(compiler->error);
    ulna_layer_use_gemm_type(layer, gemm_type_of(layer));
    w->layer = layer;
    w->form = (ulna_winograd_form){tile, layer->conversion.gemm_type, layer->conversion.type,
                                   layer->conversion.zero_point};
    w->kernels = compiler->cpu->kernels.winograd;
    ULNA_TRY(pack(w, compiler));
    return ulna_add_layer_step(compiler, (ulna_layer *[]){layer}, 1,
                               (ulna_step_desc){.kernel = tile == 4 ? "winograd4x4" : "winograd2x2",
                                                .compiled = w,
                                                .state_size = sizeof(schedule),
                                                .reshape = reshape,
                                                .run = run_step});
}
