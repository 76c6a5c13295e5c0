/* The output is cut into bands of rows. Within a band, each panel of channels is expanded (or,
 * without an expansion, packed) into a padded plane and convolved from there; then the band is
 * projected. The rows that the next band shares are carried over, rather than expanded twice. */
#include "backends/cpu/gemm/bottleneck.h"

#include <stdio.h>
#include <string.h>

#include "backends/cpu/gemm/bottleneck_schedule.h"
#include "backends/cpu/gemm/depthwise.h"
#include "backends/cpu/gemm/skip_zeros.h"

/* Running */

typedef struct run {
    const ulna_bottleneck_schedule *schedule;
    ulna_operands operands;
    const int64_t *table;
    const ulna_interruption *interruption; /* NULL unless the schedule `is_slow` */
} run;

typedef struct band {
    const ulna_bottleneck_schedule *schedule;
    const ulna_operands *operands;
    const int64_t *table;
    const ulna_interruption *interruption;
    char *workspace;
    int64_t image;
    int64_t row, rows;           /* of the output */
    int64_t first_row, end_row;  /* of the depthwise input, which the plane holds */
    int64_t kept_rows, next_row; /* carried from the band before; where the next one starts */
    ulna_multiplication expansion;
} band;

/* The first row of the input that an output row needs, and the end of those. */
static int64_t first_input_row(const ulna_window_axis *down, int64_t row) {
    return ulna_clamp(row * down->stride - down->pad_before, 0, down->input);
}

static int64_t end_input_row(const ulna_window_axis *down, int64_t row) {
    return ulna_clamp(ulna_window_span(down, row + 1) - down->pad_before, 0, down->input);
}

static char *plane_row(const band *b, int64_t row) {
    return b->workspace + b->schedule->plane_offset + (row - b->first_row) * b->schedule->pitch;
}

static void clear_padding(const ulna_bottleneck_schedule *p, char *plane) {
    int padding = ulna_padding_byte(p->depthwise, NULL);
    int64_t left = p->across.pad_before * p->pixel_size;
    int64_t right = left + p->across.input * p->pixel_size;
    for (int64_t row = 0; row < p->plane_rows; row++, plane += p->pitch) {
        memset(plane, padding, (size_t)left);
        memset(plane + right, padding, (size_t)(p->pitch - right));
    }
}

static void prepare_expansion(band *b, bool is_packed) {
    const ulna_bottleneck_schedule *p = b->schedule;
    const int64_t *table = ulna_table_at(b->table, p->region_table_offset);
    int64_t first = b->first_row + b->kept_rows;
    ulna_region region = {
        .image = b->image, .row = first, .rows = b->end_row - first, .columns = p->across.input};
    char *packed = b->workspace + p->packed_offset;
    if (region.rows * region.columns == 0)
        return;
    if (!is_packed)
        ulna_pack_region(&p->layout, p->expand, b->operands, &region, packed);
    b->expansion = (ulna_multiplication){
        .layer = p->expand,
        .left = ulna_region_rows(&p->layout, b->operands, &region, packed, table),
        .row_count = region.rows * region.columns,
        .runs = ulna_region_runs(&p->layout, table),
        .output = {plane_row(b, first) + p->across.pad_before * p->pixel_size,
                   ulna_table_at(b->table, p->plane_table_offset), p->pixel_size},
        .ranges = ulna_range_at(b->operands, b->image, 0),
        .scratch = b->workspace + p->panel_offset,
        .interruption = b->interruption,
    };
    if (!is_packed)
        ulna_multiply_prepare(&b->expansion);
}

static void expand_plane(const band *b, ulna_column_range channels) {
    const ulna_bottleneck_schedule *p = b->schedule;
    char *carry = b->workspace + p->carry_offset +
                  channels.first / p->depthwise->panels.panel_columns * p->shared_rows * p->pitch;
    if (b->kept_rows > 0)
        memcpy(plane_row(b, b->first_row), carry, (size_t)(b->kept_rows * p->pitch));
    if (b->expansion.row_count > 0)
        ulna_multiply_columns(&b->expansion, channels.first, channels.end);
    if (b->next_row < b->end_row)
        memcpy(carry, plane_row(b, b->next_row), (size_t)((b->end_row - b->next_row) * p->pitch));
}

static void pack_plane(const band *b, ulna_column_range channels) {
    const ulna_bottleneck_schedule *p = b->schedule;
    ulna_input_part part = {
        .image = b->image,
        .pixel_stride = 1,
        .pixels = p->across.input,
        .channel = channels.first,
        .channels = channels.end - channels.first,
        .repeats = p->depthwise->panels.columns / p->depthwise->filters.groups,
        .target_stride = p->pixel_size,
    };
    for (int64_t row = b->first_row; row < b->end_row; row++) {
        part.pixel = row * p->across.input;
        part.target = plane_row(b, row) + p->across.pad_before * p->pixel_size;
        ulna_pack_input(p->depthwise, b->operands, &part);
    }
}

static int64_t first_pixel(const band *b) {
    return (b->image * b->schedule->down.output + b->row) * b->schedule->across.output;
}

static ulna_rows middle_rows(const band *b, int64_t byte) {
    return (ulna_rows){b->workspace + b->schedule->middle_offset + byte, b->table,
                       b->schedule->middle_stride};
}

/* `job` is for the whole band, and is overwritten. */
static void convolve_by_strips(const band *b, ulna_column_range channels, ulna_depthwise_job *job,
                               const ulna_rows *output) {
    const ulna_bottleneck_schedule *p = b->schedule;
    const int64_t width = p->across.output;
    const char *plane = job->plane;
    job->output = b->workspace + p->strip_offset;
    job->output_stride = p->strip_stride;
    ulna_strip strip = {
        .sums = job->output,
        .stride = p->strip_stride,
        .columns = channels.end - channels.first,
        .first_column = channels.first,
        .ranges = p->expand ? NULL : ulna_range_at(b->operands, b->image, 0),
    };
    for (int64_t row = 0; row < b->rows; row += job->rows, job->top += job->rows * p->down.stride) {
        job->rows = ulna_min(p->strip_rows, b->rows - row);
        for (int64_t column = 0; column < width; column += job->columns) {
            if (b->interruption && ulna_is_interrupted(b->interruption))
                return;
            job->plane = plane + column * p->across.stride * p->pixel_size;
            job->columns = ulna_min(p->strip_columns, width - column);
            p->depthwise->kernels.depthwise->convolve(job);
            strip.rows = job->rows * job->columns;
            strip.output = ulna_rows_from(output, row * width + column, 0);
            ulna_layer_apply_epilogue(p->depthwise, &strip);
        }
    }
}

static void convolve_plane(const band *b, ulna_column_range channels) {
    const ulna_bottleneck_schedule *p = b->schedule;
    const ulna_layer *layer = p->depthwise;
    const ulna_epilogue *e = &layer->epilogue;
    int64_t byte = channels.first * ulna_element_size(e->type),
            count = channels.end - channels.first;
    ulna_rows output = p->project ? middle_rows(b, byte)
                                  : ulna_output_rows(b->operands, first_pixel(b), byte, b->table);
    ulna_depthwise_job job = {
        .plane = plane_row(b, b->first_row),
        .plane_rows = b->end_row - b->first_row,
        .pitch = p->pitch,
        .top = b->row * p->down.stride - p->down.pad_before - b->first_row,
        .padding = ulna_padding_byte(layer, NULL),
        .down = {p->down.size, p->down.stride, p->down.dilation},
        .across = {p->across.size, p->across.stride, p->across.dilation},
        .weights = ulna_panel_at(&layer->panels, 0, channels.first),
        .vectors = ulna_panel_vectors(&layer->panels, channels.first),
        .start = ulna_layer_start_at(layer, channels.first, false),
        .rows = b->rows,
        .columns = p->across.output,
    };
    const int64_t spare_lanes = job.vectors * layer->panels.lanes - count;
    if (ulna_layer_stores_directly(layer) && !p->is_slow &&
        (spare_lanes == 0 || layer->kernels.gemm->can_spare_lanes)) {
        job.spare_lanes = spare_lanes;
        job.output = output.base;
        job.output_stride = output.stride;
        job.bounds = ulna_bounds_to_apply(e);
        ulna_requantization requantization;
        if (e->is_quantized) {
            requantization = ulna_requantization_at(e, channels.first);
            job.start = ulna_layer_start_at(layer, channels.first, true);
            job.requantization = &requantization;
        }
        layer->kernels.depthwise->convolve(&job);
    } else {
        convolve_by_strips(b, channels, &job, &output);
    }
}

static void project_band(const band *b) {
    const ulna_bottleneck_schedule *p = b->schedule;
    ulna_multiplication m = {
        .layer = p->project,
        .left = middle_rows(b, 0),
        .row_count = b->rows * p->across.output,
        .runs = ulna_even_pixels,
        .output = ulna_output_rows(b->operands, first_pixel(b), 0, b->table),
        .residual = ulna_residual_rows(b->operands, first_pixel(b), 0, b->table),
        .scratch = b->workspace + p->panel_offset,
        .interruption = b->interruption,
    };
    ulna_multiply_prepare(&m);
    ulna_multiply_columns(&m, 0, p->project->panels.columns);
}

static void run_epilogue_chain(const band *b, ulna_column_range channels, size_t thread) {
    const ulna_bottleneck_schedule *p = b->schedule;
    const int64_t length = (p->project ? p->project : p->depthwise)->panels.columns;
    if (p->project)
        channels = (ulna_column_range){0, length};
    ulna_epilogue_run_tile(b->operands->epilogue,
                           ulna_tile_of_rows(first_pixel(b), b->rows * p->across.output, length,
                                             channels.first, channels.end - channels.first),
                           thread);
}

static void run_band(void *context, const ulna_block_task *task) {
    const run *r = context;
    const ulna_bottleneck_schedule *p = r->schedule;
    const ulna_panels *panels = &p->depthwise->panels;
    band b = {
        .schedule = p,
        .operands = &r->operands,
        .table = r->table,
        .interruption = r->interruption,
        .workspace = task->workspace,
        .image = task->sheet,
        .row = task->block.first_row,
        .rows = task->block.end_row - task->block.first_row,
    };
    b.first_row = first_input_row(&p->down, b.row);
    b.end_row = end_input_row(&p->down, b.row + b.rows - 1);
    bool is_last = b.row + b.rows == p->down.output;
    b.next_row = is_last ? b.end_row : first_input_row(&p->down, b.row + b.rows);

    if (task->is_first)
        clear_padding(p, b.workspace + p->plane_offset);
    if (task->continues)
        b.kept_rows = ulna_max(end_input_row(&p->down, b.row - 1) - b.first_row, 0);
    /* Below the top, the band before may have packed only the rows that it did not keep. */
    if (p->expand)
        prepare_expansion(&b, task->has_same_rows && b.row == 0);

    ulna_column_range range = {task->block.first_column, task->block.end_column};
    for (int64_t first = range.first; first < range.end; first += panels->panel_columns) {
        ulna_column_range channels = {first, ulna_min(first + panels->panel_columns, range.end)};
        (p->expand ? expand_plane : pack_plane)(&b, channels);
        convolve_plane(&b, channels);
    }
    if (p->project)
        project_band(&b);
    if (r->operands.epilogue)
        run_epilogue_chain(&b, range, task->thread);
}

static ulna_status run_step(ulna_step_call *call) {
    const ulna_bottleneck_schedule *p = call->state;
    run r = {p, ulna_layer_step_begin(&p->step, call), call->table,
             p->is_slow ? call->interruption : NULL};
    ulna_run_split(&p->split, &p->spaces, call, r.operands.scratch, run_band, &r);
    ulna_layer_step_end(&p->step, call);
    return ULNA_OK;
}

/* Compiling */

ulna_status ulna_add_bottleneck_step(ulna_cpu_compiler *compiler,
                                     const ulna_bottleneck *bottleneck) {
    ulna_layer *layers[3];
    size_t count = 0;
    if (bottleneck->expand) {
        ulna_layer_try_saturating_int8(bottleneck->expand);
        /* A plane takes whole panels. */
        const ulna_gemm_config *plane = &bottleneck->depthwise->kernels;
        int64_t vectors = plane->depthwise->plane_vectors * plane->gemm->lanes /
                          bottleneck->expand->kernels.gemm->lanes;
        while (vectors > bottleneck->expand->kernels.gemm->panel_vectors)
            vectors /= 2;
        ULNA_TRY(ulna_layer_pack(bottleneck->expand, compiler, vectors,
                                 ulna_taps_per_run(bottleneck->expand)));
        ulna_layer_feed(bottleneck->expand, bottleneck->depthwise);
        layers[count++] = bottleneck->expand;
    }
    ULNA_TRY(ulna_pack_depthwise(bottleneck->depthwise, compiler));
    layers[count++] = bottleneck->depthwise;
    if (bottleneck->project) {
        ulna_layer_try_saturating_int8(bottleneck->project);
        ULNA_TRY(ulna_layer_pack(bottleneck->project, compiler, 0, 1));
        ulna_layer_feed(bottleneck->depthwise, bottleneck->project);
        ulna_allow_skipping(bottleneck->project);
        layers[count++] = bottleneck->project;
    }
    ulna_bottleneck *kept = ulna_cpu_allocate(compiler, sizeof *kept);
    if (!kept)
        return ulna_out_of_memory(compiler->error);
    *kept = *bottleneck;
    char name[64];
    snprintf(name, sizeof name, "%sdepthwise%s", bottleneck->expand ? "conv+" : "",
             bottleneck->project ? "+conv" : "");
    return ulna_add_layer_step(compiler, layers, count,
                               (ulna_step_desc){.kernel = name,
                                                .compiled = kept,
                                                .state_size = sizeof(ulna_bottleneck_schedule),
                                                .reshape = ulna_reshape_bottleneck,
                                                .fill_table = ulna_fill_bottleneck_table,
                                                .run = run_step});
}
