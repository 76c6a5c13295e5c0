/* READ_FRAME, a row of the result at a time, from tables of the samples that each column blends. */
#include "ops/sampling/read_frame.h"

#include <string.h>

#include "backends/cpu/codings.h"
#include "backends/cpu/kernels/blend.h"
#include "backends/cpu/kernels/pixel_row.h"
#include "backends/cpu/steps/sampling.h"
#include "graph/shape.h"

enum {
    CYCLES_PER_PIXEL = 4,
    TABLES = 5 /* in ulna_pixel_columns */
};

typedef struct reader {
    ulna_read_frame_attrs attrs;
    ulna_pixel_channel channels[ULNA_PIXEL_CHANNELS];
    const ulna_coding_kernels *kernels;
    const ulna_blend_kernels *blending;
    ulna_coding coding;
} reader;

typedef struct job {
    const ulna_step_call *call;
    const reader *reader;
    ulna_pixel_layout layout;
    int64_t width; /* of the result */
    /* The columns of the result that show the picture. */
    int64_t first_column, column_count;
} job;

static job job_of(const ulna_step_call *call) {
    const reader *r = call->compiled;
    job j = {call, r, ulna_pixel_layout_of(&r->attrs, &call->inputs[0]->shape),
             .width = call->outputs[0]->shape.dims[2]};
    j.first_column = ulna_max(j.layout.region.left, 0);
    j.column_count = ulna_min(j.layout.region.width, j.width);
    return j;
}

static int64_t padded_width(const job *j) {
    return ulna_round_up(j->width, ULNA_PIXEL_PADDING);
}

/* A row of the result before it is encoded, and then each plane's tables. */
static int64_t workspace_size(const job *j) {
    return (1 + TABLES) * ULNA_PIXEL_CHANNELS * padded_width(j) * (int64_t)sizeof(float);
}

/* A window must not reach beyond the row's last sample, which may be the frame's last byte. */
static bool find_windows(const ulna_pixel_columns *table, int64_t count, int64_t row_size) {
    for (int64_t group = 0; group < count; group += ULNA_PIXEL_GROUP) {
        const int32_t start = (int32_t)ulna_min(table->firsts[group], row_size - ULNA_PIXEL_WINDOW);
        if (start < 0 || table->seconds[group + ULNA_PIXEL_GROUP - 1] - start >= ULNA_PIXEL_WINDOW)
            return false;
        table->windows[group / ULNA_PIXEL_GROUP] = start;
        for (int64_t i = group; i < group + ULNA_PIXEL_GROUP; i++)
            table->picks[i] =
                (uint32_t)(table->firsts[i] - start) | (uint32_t)(table->seconds[i] - start) << 24;
    }
    return true;
}

static ulna_pixel_columns list_columns(const job *j, const ulna_pixel_plane *plane,
                                       int32_t *memory) {
    const int64_t count = padded_width(j);
    const int shift = plane->column_shift;
    ulna_pixel_columns table = {memory, memory + count, (float *)(memory + 2 * count),
                                memory + 3 * count, (uint32_t *)(memory + 4 * count)};
    for (int64_t i = 0; i < count; i++) {
        const ulna_pixel_taps taps =
            ulna_pixel_column_taps(&j->layout, j->first_column + ulna_min(i, j->column_count - 1));
        table.firsts[i] = (int32_t)((taps.first >> shift) * plane->column_stride);
        table.seconds[i] = (int32_t)((taps.second >> shift) * plane->column_stride);
        table.weights[i] = taps.weight;
    }
    if (!find_windows(&table, count, ((j->layout.width - 1) >> shift) * plane->column_stride + 1))
        table.windows = NULL;
    return table;
}

static ulna_pixel_row prepare_row(const job *j, int32_t *memory) {
    ulna_pixel_row row = {.plane_count = j->layout.plane_count,
                          .channel_count = j->reader->attrs.channel_count,
                          .count = j->column_count};
    for (int i = 0; i < row.plane_count; i++)
        row.columns[i] =
            list_columns(j, &j->layout.planes[i], memory + i * TABLES * padded_width(j));
    for (int i = 0; i < row.channel_count; i++)
        row.channels[i] = j->reader->channels[i];
    return row;
}

static void aim_at(ulna_pixel_row *row, const job *j, const uint8_t *frame, ulna_pixel_taps rows) {
    for (int i = 0; i < row->plane_count; i++) {
        const ulna_pixel_plane *plane = &j->layout.planes[i];
        row->upper[i] =
            frame + plane->offset + (rows.first >> plane->row_shift) * plane->row_stride;
        row->lower[i] =
            frame + plane->offset + (rows.second >> plane->row_shift) * plane->row_stride;
    }
    row->weight = rows.weight;
}

/* After the first pixel, it doubles what it has. */
static void fill_bar(const reader *r, float *row, int64_t first, int64_t end) {
    const int64_t depth = r->attrs.channel_count, length = (end - first) * depth;
    float *bar = row + first * depth;
    for (int64_t k = 0; k < depth && k < length; k++)
        bar[k] = r->channels[k].bar;
    for (int64_t done = depth; done < length; done *= 2)
        memcpy(bar + done, bar, (size_t)ulna_min(done, length - done) * sizeof(float));
}

static void read_rows(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    const job *j = context;
    const reader *r = j->reader;
    const ulna_value *y = j->call->outputs[0];
    const int64_t height = y->shape.dims[1], length = j->width * r->attrs.channel_count;
    ulna_pixel_row source =
        prepare_row(j, (int32_t *)thread.scratch + ULNA_PIXEL_CHANNELS * padded_width(j));
    for (int64_t index = first; index < end; index++) {
        const uint8_t *frame =
            (const uint8_t *)j->call->inputs[0]->data + index / height * j->layout.frame_size;
        const ulna_pixel_taps rows = ulna_pixel_row_taps(&j->layout, index % height);
        void *stored = (char *)y->data + index * length * r->coding.size;
        float *row = r->coding.type == ULNA_FLOAT32 ? stored : thread.scratch;
        const int64_t shown = rows.first < 0 ? 0 : j->column_count;
        fill_bar(r, row, 0, j->first_column);
        if (shown > 0) {
            aim_at(&source, j, frame, rows);
            r->blending->read_pixels(row + j->first_column * r->attrs.channel_count, &source);
        }
        fill_bar(r, row, j->first_column + shown, j->width);
        if (row != stored)
            r->kernels->encode(&r->coding, (ulna_even_rows){stored, 0}, row, 1, length);
    }
}

static double cycles_of(const ulna_step_call *call) {
    return (double)ulna_shape_span(&call->outputs[0]->shape, 0, 3) * CYCLES_PER_PIXEL;
}

static ulna_status reshape(ulna_step_call *call) {
    const job j = job_of(call);
    ulna_cpu_ask_scratch(call, cycles_of(call), workspace_size(&j));
    return ULNA_OK;
}

static ulna_status run(ulna_step_call *call) {
    job j = job_of(call);
    ulna_cpu_run_ranges(call, ulna_shape_span(&call->outputs[0]->shape, 0, 2), cycles_of(call),
                        read_rows, &j);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_read_frame(ulna_cpu_compiler *compiler, const ulna_node *node) {
    if (!ulna_holds_reals(node->outputs[0]))
        return ULNA_OK;
    reader r = {*(const ulna_read_frame_attrs *)node->attrs,
                .kernels = compiler->cpu->kernels.coding, .blending = compiler->cpu->kernels.blend,
                .coding = ulna_coding_of(node->outputs[0])};
    for (int i = 0; i < r.attrs.channel_count; i++)
        r.channels[i] = ulna_pixel_channel_of(&r.attrs, i);
    const ulna_step_desc step = {.kernel = "read_frame", .reshape = reshape, .run = run};
    return ulna_cpu_add_node_step(compiler, node, step, &r, sizeof r);
}
