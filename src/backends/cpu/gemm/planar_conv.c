/* The lanes run along a row of the output, not along its channels. So each input row is packed as a
 * line for each channel and each phase of the stride, in which one tap's inputs are contiguous.
 *
 * A transposed convolution whose windows just touch is a pointwise one, with columns for each
 * tap. */
#include "backends/cpu/gemm/planar_conv.h"

#include <math.h>
#include <string.h>

#include "backends/cpu/gemm/layer_step.h"
#include "backends/cpu/gemm/workspace.h"
#include "backends/cpu/kernels/planar_conv.h"
#include "graph/element.h"

enum {
    DOWN = 1,
    ACROSS = 2,
    FLOAT_SIZE = sizeof(float),
    MAX_STRIDE = 8,      /* of strides and dilations */
    MAX_DEPTH = 1 << 14, /* taps times channels, each of which has an offset in the table */
    /* A band is kept within the core's cache, but not at the price of being narrower or lower than
     * this: the kernel would lack independent sums, and the halo would outweigh it. */
    MIN_BAND_VECTORS = 4,
    MIN_BAND_ROWS = 4,
    LIKELY_BAND_ROWS = 8,  /* for which the width is chosen */
    MAX_BAND_WIDTH = 1024, /* in pixels: a wider band gains nothing */
    LIKELY_WIDTH = 64,     /* a guess at a dynamic width */
    TRANSPOSING_COST = 10, /* of one vector, in vector multiply-adds */
};

typedef struct planar_conv {
    ulna_layer layer;
    const ulna_planar_conv_kernels *kernels;
    int64_t taps, columns;
    float *weights;
} planar_conv;

typedef struct schedule {
    ulna_layer_step step;
    ulna_window_axis down, across;
    int64_t images, output_width;
    int64_t band_rows, band_width, bands_down, bands_across;
    int64_t line_length, line_stride, packed_row_stride;
    int64_t planes_offset;
    ulna_workspaces spaces;
} schedule;

static bool is_transposed(const ulna_layer *layer) {
    return layer->node->op == ULNA_OP_CONV_TRANSPOSE;
}

/* The outputs that each pixel makes along an axis. */
static int64_t spread_of(const ulna_layer *layer, int axis) {
    return is_transposed(layer) ? layer->filters.sizes[axis] : 1;
}

static ulna_window_axis axis_of(const ulna_layer *layer, ulna_window_axis axis) {
    const ulna_window_axis pointwise = {axis.input, axis.input, 1, 1, 1, 0, 0};
    return is_transposed(layer) ? pointwise : axis;
}

static void set_band_width(schedule *p, int64_t pixels, int64_t lanes, int64_t channels) {
    p->band_width = ulna_round_up(pixels, lanes);
    p->line_length = ulna_round_up(
        ulna_divide_up(ulna_window_span(&p->across, p->band_width), p->across.stride), lanes);
    /* An odd number of vectors spreads the lines over the cache's sets. */
    p->line_stride = p->line_length | lanes;
    p->packed_row_stride = p->line_stride * p->across.stride * channels;
}

static ulna_status reshape(ulna_step_call *call) {
    const planar_conv *s = call->compiled;
    const ulna_layer *layer = &s->layer;
    const ulna_window_geometry geometry = ulna_layer_geometry(layer, call);
    const int64_t lanes = s->kernels->lanes, channels = layer->filters.channels;
    schedule *p = call->state;
    ulna_layer_step_reshape(&p->step, call, layer, layer);
    p->down = axis_of(layer, geometry.axes[DOWN]);
    p->across = axis_of(layer, geometry.axes[ACROSS]);
    p->images = geometry.batch;
    p->output_width = geometry.axes[ACROSS].output;
    const int64_t height = ulna_max(p->down.output, 1), width = ulna_max(p->across.output, 1);
    const double pixel_cycles =
        (double)(s->taps * s->columns) / layer->kernels.speed + TRANSPOSING_COST;
    const int64_t shares =
        ulna_cpu_shares_for(call, (double)(p->images * height * width) * pixel_cycles);

    const int64_t pixel_size = p->across.stride * channels * FLOAT_SIZE;
    const int64_t budget = layer->cpu->cache_size / 4, narrowest = MIN_BAND_VECTORS * lanes;
    const int64_t widest =
        budget / pixel_size / ulna_window_span(&p->down, ulna_min(height, LIKELY_BAND_ROWS));
    set_band_width(p, ulna_even_length(width, ulna_clamp(widest, narrowest, MAX_BAND_WIDTH)), lanes,
                   channels);
    const int64_t packed_rows = budget / FLOAT_SIZE / p->packed_row_stride;
    const ulna_grid_work work = {
        .sheets = p->images * ulna_divide_up(width, p->band_width),
        .rows = height,
        .columns = p->band_width,
        .usual_rows =
            ulna_even_length(height, ulna_max(packed_rows / p->down.stride, MIN_BAND_ROWS)),
        .column_grain = narrowest,
        .cell = pixel_cycles,
        /* Two bands both transpose the input rows that they share. */
        .column =
            (double)(ulna_max(p->down.size - p->down.stride, 0) * channels * TRANSPOSING_COST) /
            (double)lanes,
    };
    const ulna_split split = ulna_choose_regular_split(&work, shares);
    set_band_width(p, ulna_divide_up(p->band_width, split.column_parts), lanes, channels);
    p->band_rows = split.part_rows;
    p->bands_down = ulna_divide_up(height, p->band_rows);
    p->bands_across = ulna_divide_up(width, p->band_width);

    p->spaces = (ulna_workspaces){split.shares, 0};
    ulna_reserve_part(&p->spaces.size, p->line_length * pixel_size + ULNA_MAX_VECTOR_SIZE);
    p->planes_offset = ulna_reserve_part(&p->spaces.size, ulna_window_span(&p->down, p->band_rows) *
                                                              p->packed_row_stride * FLOAT_SIZE);
    call->scratch_size += (size_t)ulna_workspaces_size(&p->spaces, call);
    call->table_size = (size_t)s->taps * sizeof(int64_t);
    return ULNA_OK;
}

static void fill_table(ulna_step_call *call) {
    const int64_t channels = ((const planar_conv *)call->compiled)->layer.filters.channels;
    const schedule *p = call->state;
    int64_t *offsets = call->table;
    for (int64_t y = 0; y < p->down.size; y++) {
        for (int64_t x = 0; x < p->across.size; x++) {
            const int64_t pixel = x * p->across.dilation, phase = pixel % p->across.stride;
            for (int64_t c = 0; c < channels; c++)
                *offsets++ = y * p->down.dilation * p->packed_row_stride +
                             (phase * channels + c) * p->line_stride + pixel / p->across.stride;
        }
    }
}

typedef struct planar_conv_run {
    const planar_conv *compiled;
    const schedule *schedule;
    ulna_operands operands;
    ulna_planar_conv_job job; /* without the fields that differ from band to band */
} planar_conv_run;

/* Copies `count` pixels of an input row from `first` on, with zeros for those outside it. */
static void copy_padded(const planar_conv_run *run, char *target, const char *row, int64_t first,
                        int64_t count, int64_t pixel_size) {
    const int64_t stride = run->operands.input_stride, start = ulna_clamp(-first, 0, count);
    const int64_t end = ulna_clamp(run->schedule->across.input - first, start, count);
    const int64_t run_pixels = stride == pixel_size ? end - start : 1;
    memset(target, 0, (size_t)(start * pixel_size));
    for (int64_t i = start; i < end; i += run_pixels)
        memcpy(target + i * pixel_size, row + (first + i) * stride,
               (size_t)(run_pixels * pixel_size));
    memset(target + end * pixel_size, 0, (size_t)((count - end) * pixel_size));
}

/* The middle of a dense row is read where it lies, and the rest by way of a padded copy. */
static void pack_lines(const planar_conv_run *run, float *lines, int64_t line_stride, char *padded,
                       const char *row, int64_t x, int64_t channels) {
    const schedule *p = run->schedule;
    const ulna_planar_conv_kernels *kernels = run->compiled->kernels;
    const int64_t stride = p->across.stride, lanes = kernels->lanes, width = channels * stride;
    const int64_t pixel_size = channels * FLOAT_SIZE;
    int64_t cuts[] = {0, 0, 0, p->line_length};
    if (run->operands.input_stride == pixel_size) {
        const int64_t readable = ((p->across.input - x) * channels - lanes) / width;
        cuts[1] = ulna_min((ulna_divide_up(ulna_max(-x, 0), stride) + lanes - 1) & -lanes, cuts[3]);
        cuts[2] = ulna_clamp(readable & -lanes, cuts[1], cuts[3]);
    }
    for (int part = 0; part < 3; part++) {
        const int64_t first = x + cuts[part] * stride, count = cuts[part + 1] - cuts[part];
        if (count == 0)
            continue;
        if (part != 1)
            copy_padded(run, padded, row, first, count * stride, pixel_size);
        kernels->separate(lines + cuts[part], line_stride,
                          (const float *)(part == 1 ? row + first * pixel_size : padded), count,
                          width);
    }
}

static void pack_row(const planar_conv_run *run, float *lines, char *padded, int64_t image,
                     int64_t y, int64_t x) {
    const schedule *p = run->schedule;
    const ulna_operands *o = &run->operands;
    const ulna_layer *layer = &run->compiled->layer;
    if (y < 0 || y >= p->down.input) {
        memset(lines, 0, (size_t)p->packed_row_stride * sizeof(float));
        return;
    }
    const int64_t planes = layer->is_planar ? layer->filters.channels : 1;
    const int64_t channels = layer->is_planar ? 1 : layer->filters.channels;
    const char *row = o->input + image * o->image_stride + y * p->across.input * o->input_stride;
    for (int64_t plane = 0; plane < planes; plane++)
        pack_lines(run, lines + plane * p->line_stride, planes * p->line_stride, padded,
                   row + plane * o->channel_stride, x, channels);
}

static void run_band(void *context, size_t task, size_t thread) {
    const planar_conv_run *run = context;
    const schedule *p = run->schedule;
    const int64_t band = (int64_t)task / p->bands_across, image = band / p->bands_down;
    const int64_t row = band % p->bands_down * p->band_rows;
    const int64_t pixel = (int64_t)task % p->bands_across * p->band_width;
    char *workspace = ulna_workspace(&p->spaces, run->operands.scratch, thread);
    float *planes = (float *)(workspace + p->planes_offset);

    ulna_planar_conv_job job = run->job;
    job.planes = planes;
    job.rows = ulna_min(p->down.output - row, p->band_rows);
    job.pixels = ulna_min(p->across.output - pixel, p->band_width);
    job.output +=
        (image * p->down.output + row) * job.output_row_stride + pixel * job.output_pixel_stride;
    for (int64_t i = 0; i < ulna_window_span(&p->down, job.rows); i++)
        pack_row(run, planes + i * p->packed_row_stride, workspace, image,
                 row * p->down.stride - p->down.pad_before + i,
                 pixel * p->across.stride - p->across.pad_before);
    run->compiled->kernels->convolve(&job);
    if (!run->operands.epilogue)
        return;
    const ulna_layer *layer = &run->compiled->layer;
    const int64_t down = spread_of(layer, DOWN), across = spread_of(layer, ACROSS);
    ulna_result_tile tile = {
        .first = (image * p->down.output + row) * down * p->output_width + pixel * across,
        .width = job.pixels * across,
        .height = job.rows * down,
        .pixel_stride = 1,
        .line_stride = p->output_width,
        .row_length = layer->filters.columns,
        .columns = layer->filters.columns,
    };
    ulna_epilogue_run_tile(run->operands.epilogue, tile, thread);
}

static ulna_status run(ulna_step_call *call) {
    const planar_conv *s = call->compiled;
    const ulna_layer *layer = &s->layer;
    const schedule *p = call->state;
    planar_conv_run r = {
        .compiled = s, .schedule = p, .operands = ulna_layer_step_begin(&p->step, call)};
    const int64_t stride = r.operands.output_stride / FLOAT_SIZE;
    const int64_t down = spread_of(layer, DOWN), across = spread_of(layer, ACROSS);
    const int64_t run_pixels = stride == layer->filters.columns ? across : 1;
    int64_t runs[ULNA_MAX_PLANAR_CONV_COLUMNS], count = 0;
    for (int64_t y = 0; y < down; y++)
        for (int64_t x = 0; x < across; x += run_pixels)
            runs[count++] = (y * p->output_width + x) * stride;
    r.job = (ulna_planar_conv_job){
        .row_stride = p->down.stride * p->packed_row_stride,
        .offsets = call->table,
        .taps = s->taps,
        .weights = s->weights,
        .columns = s->columns,
        .epilogue = &layer->epilogue,
        .output = (float *)r.operands.output,
        .output_row_stride = down * p->output_width * stride,
        .output_pixel_stride = across * stride,
        .runs = runs,
        .run_length = run_pixels * layer->filters.columns,
    };
    ulna_cpu_run_tasks(call, p->spaces.shares, p->images * p->bands_down * p->bands_across,
                       run_band, &r);
    ulna_layer_step_end(&p->step, call);
    return ULNA_OK;
}

/* Compiling */

static int64_t columns_of(const ulna_layer *layer) {
    return layer->filters.columns * spread_of(layer, DOWN) * spread_of(layer, ACROSS);
}

static int64_t taps_of(const ulna_layer *layer) {
    return layer->filters.channels *
           (is_transposed(layer) ? 1 : ulna_filters_taps(&layer->filters));
}

/* Of a transposed convolution: does each output along an axis come from exactly one tap? */
static bool windows_touch(const ulna_node *node, int axis, int64_t size) {
    const ulna_conv_attrs *attrs = node->attrs;
    const ulna_window *window = &attrs->window;
    const ulna_shape *x = &node->inputs[0]->shape, *y = &node->outputs[0]->shape;
    if (node->inputs[3] && (x->rank == ULNA_UNKNOWN || x->dims[axis + 1] == ULNA_UNKNOWN ||
                            y->dims[axis + 1] != x->dims[axis + 1] * size))
        return false;
    return ulna_max(window->strides[axis], 1) == size && window->dilations[axis] <= 1 &&
           !window->pads_before[axis] && !window->pads_after[axis] && !attrs->output_padding[axis];
}

static bool has_suitable_window(const ulna_layer *layer) {
    const ulna_window *window = ulna_layer_window(layer);
    const int axes = layer->weights->shape.rank - 2;
    for (int i = 0; i < axes; i++) {
        const int64_t size = layer->filters.sizes[3 - axes + i];
        if (window->strides[i] > ulna_min(size, MAX_STRIDE) || window->dilations[i] > MAX_STRIDE ||
            (is_transposed(layer) && !windows_touch(layer->node, i, size)))
            return false;
    }
    return axes <= 2;
}

bool ulna_prefers_planar_conv(const ulna_layer *layer, double advantage) {
    const ulna_filters *filters = &layer->filters;
    if (layer->input->type != ULNA_FLOAT32 || layer->epilogue.type != ULNA_FLOAT32 ||
        layer->epilogue.keeps_subnormals || layer->gates || layer->residual ||
        layer->dynamic_range != ULNA_DYNAMIC_NONE || filters->groups > 1 ||
        columns_of(layer) > ULNA_MAX_PLANAR_CONV_COLUMNS || taps_of(layer) > MAX_DEPTH ||
        !has_suitable_window(layer))
        return false;
    const ulna_window *window = ulna_layer_window(layer);
    const ulna_shape *shape = &(is_transposed(layer) ? layer->input : layer->output)->shape;
    const int axes = layer->weights->shape.rank - 2;
    const int64_t lanes = layer->cpu->kernels.gemm[ULNA_GEMM_F32]->lanes,
                  columns = columns_of(layer);
    const int64_t across = is_transposed(layer) ? 1 : ulna_max(window->strides[axes - 1], 1);
    const int64_t down = is_transposed(layer) || axes == 1 ? 1 : ulna_max(window->strides[0], 1);
    int64_t width = shape->rank == axes + 2 ? shape->dims[axes] : ULNA_UNKNOWN;
    width = width > 0 ? width : LIKELY_WIDTH;

    /* The costs of one pixel, in vector multiply-adds. A GEMM gathers a channels-first input
     * element by element, pays for a last vector that is not whole, and is slowed by a panel of
     * only one vector. */
    const double lone_vector_slowdown = 1.3, gathering_cost = 2;
    const int64_t vectors = ulna_divide_up(filters->columns, layer->kernels.gemm->lanes);
    const int64_t gathered = layer->is_planar ? down * across * filters->channels : 0;
    const int64_t phases = spread_of(layer, DOWN) * spread_of(layer, ACROSS);
    const double panels = (double)phases * ((double)(taps_of(layer) * vectors) *
                                                (vectors == 1 ? lone_vector_slowdown : 1) +
                                            (filters->columns % lanes ? TRANSPOSING_COST : 0)) +
                          gathering_cost * (double)gathered;
    const int64_t packed = layer->is_planar ? across : across * filters->channels;
    const int64_t transposed = down * (layer->is_planar ? filters->channels : 1) *
                                   (packed > 2 ? ulna_divide_up(packed, lanes) : 0) +
                               spread_of(layer, DOWN) * ulna_divide_up(columns, lanes);
    const double own = (double)(taps_of(layer) * ulna_max(columns, 2)) / (double)lanes +
                       (double)(transposed * TRANSPOSING_COST);
    return own * (double)ulna_round_up(width, lanes) / (double)width * advantage < panels;
}

static void pack(planar_conv *s) {
    const ulna_filters *filters = &s->layer.filters;
    const bool has_column_taps = is_transposed(&s->layer);
    for (int64_t tap = 0; tap < ulna_filters_taps(filters); tap++) {
        float *weights =
            s->weights + tap * filters->columns * (has_column_taps ? 1 : filters->channels);
        for (int64_t column = 0; column < filters->columns; column++) {
            const int64_t first = ulna_filters_locate(filters, column, tap);
            for (int64_t c = 0; c < filters->channels; c++)
                weights[c * s->columns + column] =
                    (float)ulna_value_get(&filters->value, first + c * filters->channel_stride);
        }
    }
    /* The epilogue's arrays have a panel's worth to spare. */
    float *start = (float *)s->layer.epilogue.start, *slopes = (float *)s->layer.epilogue.slopes;
    for (int64_t column = filters->columns; column < s->columns; column++) {
        start[column] = start[column - filters->columns];
        if (slopes)
            slopes[column] = slopes[column - filters->columns];
    }
}

ulna_status ulna_add_planar_conv_step(ulna_cpu_compiler *compiler, const ulna_layer *layer) {
    planar_conv *s = ulna_cpu_allocate(compiler, sizeof *s);
    if (!s)
        return ulna_out_of_memory(compiler->error);
    *s = (planar_conv){.layer = *layer,
                       .kernels = compiler->cpu->kernels.planar_conv,
                       .taps = taps_of(layer),
                       .columns = columns_of(layer)};
    ulna_layer_use_gemm_type(&s->layer, ULNA_GEMM_F32);
    ULNA_TRY(ulna_layer_pack_epilogue(&s->layer, compiler));
    s->weights = compiler->cpu->host->allocate_weights(
        compiler->host_compiler, (size_t)(s->taps * s->columns) * sizeof(float));
    if (!s->weights)
        return ulna_out_of_memory(compiler->error);
    pack(s);
    return ulna_add_layer_step(compiler, (ulna_layer *[]){&s->layer}, 1,
                               (ulna_step_desc){.kernel = "conv_slim",
                                                .compiled = s,
                                                .state_size = sizeof(schedule),
                                                .reshape = reshape,
                                                .fill_table = fill_table,
                                                .run = run});
}
