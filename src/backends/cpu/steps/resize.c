/* Nearest and linear resizing of any axes. A pixel is what lies inside the last axis that changes,
 * and a row is the pixels along that axis. Linear resizing blends whole rows first. */
#include "ops/window/resize.h"

#include <math.h>

#include "backends/cpu/codings.h"
#include "backends/cpu/kernels/blend.h"
#include "backends/cpu/kernels/copy.h"
#include "backends/cpu/steps/nest.h"
#include "backends/cpu/steps/sampling.h"
#include "backends/cpu/steps/steps.h"
#include "graph/shape.h"

enum {
    /* Linear resizing blends whole rows of the input. If those are longer than the output's by more
     * than this, they are the work that a deadline must be able to interrupt. */
    USUAL_SHRINKING = 16
};

/* For finding a pixel's sources, and for interpolating one element along all axes. */
#define PIXEL_CYCLES 2.0
#define BLENDING_CYCLES 0.5

typedef struct resizer {
    const ulna_copy_kernels *copies;
    const ulna_coding_kernels *codings;
    const ulna_blend_kernels *blends;
    const ulna_resize_attrs *attrs;
    bool is_linear;
    ulna_coding x, y;
} resizer;

typedef struct schedule {
    int row_axis;
    int64_t row_count, input_width, output_width;
    int64_t pixel;              /* in elements */
    int64_t pitch;              /* of the rows of floats in scratch memory */
    int64_t x_stride, y_stride; /* from pixel to pixel, in bytes */
    /* Where each index of each axis reads: ulna_blend, or for the nearest an int64_t offset. */
    void *sources[ULNA_MAX_RANK];
} schedule;

static ulna_resize_axis axis_of(const ulna_step_call *call, int axis) {
    const resizer *r = call->compiled;
    return ulna_resize_axis_of(r->attrs, ulna_inputs_of(call), &call->outputs[0]->shape, axis);
}

static size_t source_size(const resizer *r) {
    return r->is_linear ? sizeof(ulna_blend) : sizeof(int64_t);
}

static double cycles_of(const ulna_step_call *call) {
    const resizer *r = call->compiled;
    const schedule *p = call->state;
    const double element = r->is_linear ? BLENDING_CYCLES : ULNA_COPYING_CYCLES * r->x.size;
    int64_t width = ulna_max(p->output_width, r->is_linear ? p->input_width / USUAL_SHRINKING : 0);
    return (double)p->row_count * (double)width * (PIXEL_CYCLES + (double)p->pixel * element);
}

static ulna_status reshape(ulna_step_call *call) {
    const resizer *r = call->compiled;
    const ulna_shape *from = &call->inputs[0]->shape, *to = &call->outputs[0]->shape;
    /* Only the last axis is sure to be contiguous. */
    int axis = to->rank > 1 && axis_of(call, to->rank - 1).is_kept ? to->rank - 2 : to->rank - 1;
    schedule *p = call->state;
    *p = (schedule){axis, ulna_shape_span(to, 0, axis), from->dims[axis], to->dims[axis],
                    .pixel = ulna_shape_span(to, axis + 1, to->rank)};
    p->pitch = ulna_round_up(p->input_width * p->pixel, ULNA_ALIGNMENT / sizeof(float));
    int64_t rows = 1;
    for (int i = 0; i <= axis; i++) {
        call->table_size += (size_t)to->dims[i] * source_size(r);
        rows += i < axis && !axis_of(call, i).is_kept;
    }
    if (r->is_linear)
        ulna_cpu_ask_scratch(call, cycles_of(call),
                             (rows * p->pitch + p->output_width * p->pixel) *
                                 (int64_t)sizeof(float));
    return ULNA_OK;
}

static ulna_blend blend_at(const ulna_resize_attrs *attrs, const ulna_resize_axis *axis,
                           int64_t output, int64_t stride) {
    double source = axis->is_kept ? (double)output : ulna_resize_source(attrs, axis, output);
    source = fmin(fmax(source, 0), (double)(axis->input - 1));
    int64_t below = (int64_t)source;
    float share = (float)(source - (double)below);
    /* A share of 0 would make a NaN of an infinity. */
    if (share == 0)
        return (ulna_blend){below * stride, below * stride, 0.5F};
    return (ulna_blend){below * stride, (below + 1) * stride, share};
}

static void fill_sources(ulna_step_call *call) {
    const resizer *r = call->compiled;
    schedule *p = call->state;
    ulna_byte_strides strides = ulna_byte_strides_of(call->inputs[0]);
    p->x_stride = strides.of[p->row_axis];
    p->y_stride = ulna_byte_strides_of(call->outputs[0]).of[p->row_axis];
    if (r->is_linear)
        strides.of[p->row_axis] = p->pixel * (int64_t)sizeof(float);
    char *table = call->table;
    for (int i = 0; i <= p->row_axis; i++) {
        ulna_resize_axis axis = axis_of(call, i);
        p->sources[i] = table;
        for (int64_t output = 0; output < axis.output; output++, table += source_size(r)) {
            if (r->is_linear)
                *(ulna_blend *)table = blend_at(r->attrs, &axis, output, strides.of[i]);
            else
                *(int64_t *)table = ulna_resize_nearest(r->attrs, &axis, output) * strides.of[i];
        }
    }
}

/* The input's row as floats, blended along the axes from `axis` to that of the rows. It is in
 * `floats` if it had to be made, and the rows after that one are free to use. */
static const float *blended_row(const resizer *r, const schedule *p, char *x, int axis,
                                const int64_t *indices, float *floats) {
    if (axis == p->row_axis) {
        if (r->x.type == ULNA_FLOAT32 && p->x_stride == p->pixel * r->x.size)
            return (const float *)x;
        r->codings->decode(&r->x, floats, (ulna_even_rows){x, p->x_stride}, p->input_width,
                           p->pixel);
        return floats;
    }
    const ulna_blend *blend = (const ulna_blend *)p->sources[axis] + indices[axis];
    const float *a = blended_row(r, p, x + blend->first, axis + 1, indices, floats);
    if (blend->first == blend->second)
        return a;
    const float *b = blended_row(r, p, x + blend->second, axis + 1, indices, floats + p->pitch);
    r->blends->blend((ulna_even_rows){floats, 0}, a, b, &(ulna_blend){.share = blend->share}, 1,
                     p->input_width * p->pixel);
    return floats;
}

static void blend_row(const resizer *r, const schedule *p, ulna_even_rows y, char *x,
                      const int64_t *indices, float *floats) {
    const float *row = blended_row(r, p, x, 0, indices, floats + p->output_width * p->pixel);
    bool is_float = r->y.type == ULNA_FLOAT32;
    r->blends->blend(is_float ? y : ulna_float_rows(floats, p->pixel), row, row,
                     p->sources[p->row_axis], p->output_width, p->pixel);
    if (!is_float)
        r->codings->encode(&r->y, y, floats, p->output_width, p->pixel);
}

static void pick_row(const resizer *r, const schedule *p, ulna_even_rows y, const char *x,
                     const int64_t *indices) {
    for (int axis = 0; axis < p->row_axis; axis++)
        x += ((const int64_t *)p->sources[axis])[indices[axis]];
    r->copies->gather(y, x, p->sources[p->row_axis], p->output_width, p->pixel * r->x.size);
}

static void resize_rows(void *context, int64_t first, int64_t end, ulna_cpu_thread thread) {
    const ulna_step_call *call = context;
    const resizer *r = call->compiled;
    const schedule *p = call->state;
    const ulna_value *y = call->outputs[0];
    int64_t row_size = p->row_axis == y->shape.rank - 1 ? ulna_row_stride(y) * r->y.size
                                                        : p->output_width * p->y_stride;
    for (int64_t row = first; row < end; row++) {
        int64_t indices[ULNA_MAX_RANK] = {0}, rest = row;
        for (int axis = p->row_axis - 1; rest > 0; rest /= y->shape.dims[axis--])
            indices[axis] = rest % y->shape.dims[axis];
        ulna_even_rows pixels = {(char *)y->data + row * row_size, p->y_stride};
        if (r->is_linear)
            blend_row(r, p, pixels, call->inputs[0]->data, indices, thread.scratch);
        else
            pick_row(r, p, pixels, call->inputs[0]->data, indices);
    }
}

static ulna_status run(ulna_step_call *call) {
    const schedule *p = call->state;
    ulna_cpu_run_ranges(call, p->row_count, cycles_of(call), resize_rows, call);
    return ULNA_OK;
}

ulna_status ulna_cpu_match_resize(ulna_cpu_compiler *compiler, const ulna_node *node) {
    const ulna_resize_attrs *attrs = node->attrs;
    const ulna_tensor *x = node->inputs[0], *y = node->outputs[0];
    bool is_linear = attrs->mode == ULNA_RESIZE_LINEAR && !attrs->antialias &&
                     !attrs->exclude_outside && ulna_holds_reals(x) && ulna_holds_reals(y);
    bool is_nearest = attrs->mode == ULNA_RESIZE_NEAREST && ulna_codings_match(x, y);
    if (!(is_linear || is_nearest) || attrs->coordinates == ULNA_COORDINATES_CROP ||
        x->shape.rank < 1)
        return ulna_cpu_match_separable_resize(compiler, node);
    resizer r = {
        .copies = compiler->cpu->kernels.copy,
        .codings = compiler->cpu->kernels.coding,
        .blends = compiler->cpu->kernels.blend,
        .attrs = attrs,
        .is_linear = is_linear,
        .x = ulna_coding_of(x),
        .y = ulna_coding_of(y),
    };
    ulna_step_desc step = {
        .kernel = is_linear ? "resize_linear" : "resize_nearest",
        .strided_inputs = 1,
        .strided_outputs = 1,
        .state_size = sizeof(schedule),
        .reshape = reshape,
        .fill_table = fill_sources,
        .run = run,
    };
    return ulna_cpu_add_node_step(compiler, node, step, &r, sizeof r);
}
