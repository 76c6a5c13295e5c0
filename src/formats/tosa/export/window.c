/* Pools and resizing. */
#include <math.h>
#include <stdlib.h>

#include "formats/tosa/export/lowering.h"
#include "ops/window/geometry.h"
#include "ops/window/resize.h"

tosa_window ulna_tosa_fit_window(tosa_program *p, const ulna_window_geometry *geometry, int axes,
                                 tosa_value *image) {
    tosa_window window = {0};
    ulna_shape whole = {axes + 2, {geometry->batch}};
    whole.dims[axes + 1] = geometry->input_channels;
    ulna_shape used = whole;
    for (int i = 0; i < axes; i++) {
        const ulna_window_axis *axis = &geometry->axes[3 - axes + i];
        int64_t end = ulna_window_span(axis, axis->output) - axis->pad_before;
        whole.dims[1 + i] = axis->input;
        used.dims[1 + i] = ulna_clamp(end, 0, axis->input);
        window.sizes[i] = (int32_t)axis->size;
        window.strides[i] = (int32_t)axis->stride;
        window.dilations[i] = (int32_t)axis->dilation;
        window.pads[i + i] = (int32_t)axis->pad_before;
        window.pads[i + i + 1] = (int32_t)ulna_max(end - axis->input, 0);
    }
    *image =
        ulna_tosa_slice(p, ulna_tosa_reshape(p, *image, whole), (int64_t[ULNA_MAX_RANK]){0}, used);
    return window;
}

/* TOSA's averages leave padding out, so padding that counts becomes part of the image. */
static tosa_value absorb_padding(tosa_program *p, tosa_value x, const ulna_window_geometry *g,
                                 tosa_window *window, int32_t zero) {
    int64_t amounts[8] = {0};
    for (int i = 0; i < 4; i++) {
        const ulna_window_axis *axis = &g->axes[1 + i / 2];
        amounts[2 + i] = ulna_min(window->pads[i], i % 2 ? axis->pad_after : axis->pad_before);
        window->pads[i] -= (int32_t)amounts[2 + i];
    }
    return ulna_tosa_pad(p, x, amounts, ulna_tosa_number(p, x.type, zero));
}

static tosa_value lower_pool(tosa_program *p, const ulna_node *node) {
    const ulna_pool_attrs *pool = node->attrs;
    const ulna_tensor *input = node->inputs[0], *y = node->outputs[0];
    ulna_window_geometry g = ulna_window_geometry_of(node, &input->shape, NULL, &y->shape);
    if (input->shape.rank > 4 || g.axes[1].dilation > 1 || g.axes[2].dilation > 1)
        return ulna_tosa_refuse(p, "TOSA's pools have two axes and no dilation");
    tosa_coding from = ulna_tosa_coding_of(p, input), to = ulna_tosa_coding_of(p, y);
    bool is_max = pool->kind == ULNA_POOL_MAX;
    bool in_integers = ulna_tosa_runs_in_integers(node, 1) &&
                       (is_max || (pool->kind == ULNA_POOL_AVERAGE && from.scale == to.scale));
    tosa_value x = in_integers ? ulna_tosa_stored(p, input) : ulna_tosa_real(p, input);
    tosa_window window = ulna_tosa_fit_window(p, &g, 2, &x);
    if (pool->kind == ULNA_POOL_L2)
        x = ulna_tosa_binary(p, TOSA_MUL, x, x);
    if (pool->count_padding && !is_max)
        x = absorb_padding(p, x, &g, &window, in_integers ? from.zero : 0);
    for (int i = 0; i < 4; i++)
        if (window.pads[i] >= window.sizes[i / 2])
            return ulna_tosa_refuse(p, "TOSA's pools have less padding than their size");

    tosa_attrs attrs = {{TOSA_INTS(window.sizes, 2),
                         TOSA_INTS(window.strides, 2),
                         TOSA_INTS(window.pads, 4),
                         {.scalar = is_max        ? TOSA_PROPAGATE_NAN
                                    : in_integers ? TOSA_INT32
                                                  : TOSA_FP32}}};
    ulna_shape shape = TOSA_DIMS(g.batch, g.axes[1].output, g.axes[2].output, g.input_channels);
    if (is_max) {
        x = TOSA_EMIT(p, TOSA_MAX_POOL2D, &attrs, x.type, shape, x);
        return in_integers ? ulna_tosa_requantize(p, x, from, to) : ulna_tosa_store(p, x, y);
    }
    x = TOSA_EMIT(p, TOSA_AVG_POOL2D, &attrs, x.type, shape, x,
                  ulna_tosa_number(p, x.type, in_integers ? from.zero : 0),
                  ulna_tosa_number(p, x.type, in_integers ? to.zero : 0));
    if (pool->kind == ULNA_POOL_L2)
        x = ulna_tosa_unary(p, TOSA_RECIPROCAL, ulna_tosa_unary(p, TOSA_RSQRT, x));
    return in_integers ? x : ulna_tosa_store(p, x, y);
}

/* Resizing */

static int64_t common_divisor(int64_t a, int64_t b) {
    return b == 0 ? llabs(a) : common_divisor(b, a % b);
}

static ulna_tosa_sampling reduced(ulna_tosa_sampling s, const ulna_resize_axis *axis) {
    int64_t divisor = common_divisor(common_divisor(s.unit, s.stride), s.offset);
    s = (ulna_tosa_sampling){s.unit / divisor, s.stride / divisor, s.offset / divisor, 0};
    s.border = (axis->output - 1) * s.stride - (axis->input - 1) * s.unit + s.offset;
    return s;
}

/* TOSA's nearest pixel rounds halves up, so other roundings move the samples. */
static ulna_tosa_sampling propose_sampling(const ulna_resize_attrs *attrs,
                                           const ulna_resize_axis *axis) {
    int64_t in = axis->input, out = axis->output;
    ulna_tosa_sampling s = {2 * out, 2 * in, in - out, 0};
    if (axis->is_kept)
        return (ulna_tosa_sampling){1, 1, 0, 0};
    if (attrs->coordinates == ULNA_COORDINATES_ASYMMETRIC)
        s.offset = 0;
    else if (attrs->coordinates == ULNA_COORDINATES_PIXEL_CENTER)
        s.offset = in;
    else if (attrs->coordinates == ULNA_COORDINATES_ALIGN_CORNERS && in > 1 && out > 1)
        s = (ulna_tosa_sampling){2 * (out - 1), 2 * (in - 1), 0, 0};
    if (attrs->mode == ULNA_RESIZE_NEAREST) {
        const int64_t moves[] = {[ULNA_ROUND_FLOOR] = -s.unit / 2,
                                 [ULNA_ROUND_CEIL] = s.unit / 2 - 1,
                                 [ULNA_ROUND_HALF_DOWN] = -1,
                                 [ULNA_ROUND_HALF_UP] = 0};
        s.offset += moves[attrs->rounding];
    }
    return reduced(s, axis);
}

/* A stated scale need not be the ratio of the sizes: TFLite's for int8 has 10 bits of fraction. */
static ulna_tosa_sampling measure_sampling(const ulna_resize_attrs *attrs,
                                           const ulna_resize_axis *axis) {
    enum {
        /* The largest that TOSA's RESIZE allows. */
        FINEST_UNIT = 2048
    };
    double first = ulna_resize_source(attrs, axis, 0), second = ulna_resize_source(attrs, axis, 1);
    ulna_tosa_sampling s = {FINEST_UNIT, (int32_t)lrint((second - first) * FINEST_UNIT),
                            (int32_t)lrint(first * FINEST_UNIT), 0};
    return reduced(s, axis);
}

/* Does every output fall where it should? */
static bool is_faithful(const ulna_tosa_sampling *s, const ulna_resize_attrs *attrs,
                        const ulna_resize_axis *axis) {
    enum {
        MAX_SCALE = 256 /* at TOSA's level 8K */
    };
    if (!ulna_tosa_sampling_is_valid(s, axis->input, axis->output) ||
        s->unit > MAX_SCALE * s->stride)
        return false;
    /* The wanted positions are computed in f32, so they are off by a few of its roundings. */
    const double rounding = 1e-6;
    for (int64_t i = 0; i < axis->output && !axis->is_kept; i++) {
        ulna_tosa_sample at = ulna_tosa_sample_at(s, axis->input, i);
        double place =
            (double)at.before + (double)((at.after - at.before) * at.distance) / (double)s->unit;
        double wanted = fmin(fmax(ulna_resize_source(attrs, axis, i), 0), (double)axis->input - 1);
        if (attrs->mode == ULNA_RESIZE_NEAREST
                ? ulna_tosa_nearest(s, at) != ulna_resize_nearest(attrs, axis, i)
                : fabs(place - wanted) > rounding * (double)axis->input)
            return false;
    }
    return true;
}

/* Any axis can be resized by gathering. A linear one needs real numbers. */
static tosa_value gather_axis(tosa_program *p, tosa_value x, int index,
                              const ulna_resize_attrs *attrs, const ulna_resize_axis *axis) {
    ulna_shape list = TOSA_DIMS(axis->output),
               column = {x.shape.rank - index, {1, 1, 1, 1, 1, 1, 1, 1}};
    column.dims[0] = axis->output;
    ulna_value befores, afters, fractions;
    tosa_value before = ulna_tosa_constant(p, TOSA_INT32, list, &befores);
    tosa_value after = ulna_tosa_constant(p, TOSA_INT32, list, &afters);
    tosa_value fraction = ulna_tosa_constant(p, TOSA_FP32, column, &fractions);
    bool is_nearest = attrs->mode == ULNA_RESIZE_NEAREST;
    for (int64_t i = 0; fractions.data && i < axis->output; i++) {
        double place =
            is_nearest ? (double)ulna_resize_nearest(attrs, axis, i)
                       : fmin(fmax(ulna_resize_source(attrs, axis, i), 0), (double)axis->input - 1);
        ulna_value_set(&befores, i, floor(place));
        ulna_value_set(&afters, i, ceil(place));
        ulna_value_set(&fractions, i, place - floor(place));
    }
    before = ulna_tosa_take(p, x, index, before);
    if (is_nearest)
        return before;
    tosa_value rise = ulna_tosa_binary(p, TOSA_SUB, ulna_tosa_take(p, x, index, after), before);
    return ulna_tosa_binary(p, TOSA_ADD, before, ulna_tosa_binary(p, TOSA_MUL, rise, fraction));
}

static tosa_value resize_image(tosa_program *p, const ulna_node *node, tosa_value x,
                               const ulna_tosa_sampling *rows, const ulna_tosa_sampling *columns) {
    bool is_nearest = ((const ulna_resize_attrs *)node->attrs)->mode == ULNA_RESIZE_NEAREST;
    bool widens = !is_nearest && x.type == TOSA_INT8;
    tosa_attrs attrs = {{{.scalar = is_nearest ? TOSA_NEAREST : TOSA_BILINEAR}}};
    x = TOSA_EMIT(p, TOSA_RESIZE, &attrs, widens ? TOSA_INT32 : x.type, node->outputs[0]->shape, x,
                  ulna_tosa_shape(
                      p, (int64_t[]){rows->unit, rows->stride, columns->unit, columns->stride}, 4),
                  ulna_tosa_shape(p, (int64_t[]){rows->offset, columns->offset}, 2),
                  ulna_tosa_shape(p, (int64_t[]){rows->border, columns->border}, 2));
    if (!widens)
        return x;
    tosa_coding from = ulna_tosa_coding_of(p, node->inputs[0]);
    double unit = (double)(rows->unit * columns->unit);
    return ulna_tosa_from_multiples(p, ulna_tosa_with(p, TOSA_ADD, x, -from.zero * unit),
                                    from.scale / unit, node);
}

static tosa_value lower_resize(tosa_program *p, const ulna_node *node) {
    const ulna_resize_attrs *attrs = node->attrs;
    const ulna_tensor *input = node->inputs[0], *y = node->outputs[0];
    if (attrs->mode == ULNA_RESIZE_CUBIC || attrs->antialias ||
        attrs->coordinates == ULNA_COORDINATES_CROP)
        return ulna_tosa_refuse(p,
                                "TOSA resizes neither cubically, nor with antialiasing or a crop");
    tosa_operands operands;
    ulna_tosa_view_operands(node, &operands);
    ulna_resize_axis axes[ULNA_MAX_RANK];
    ulna_tosa_sampling samplings[ULNA_MAX_RANK];
    bool is_native = y->shape.rank == 4;
    for (int i = 0; i < y->shape.rank; i++) {
        axes[i] = ulna_resize_axis_of(attrs, operands.at, &y->shape, i);
        samplings[i] = propose_sampling(attrs, &axes[i]);
        if (!is_faithful(&samplings[i], attrs, &axes[i]))
            samplings[i] = measure_sampling(attrs, &axes[i]);
        is_native &=
            i == 1 || i == 2 ? is_faithful(&samplings[i], attrs, &axes[i]) : axes[i].is_kept;
    }
    bool is_nearest = attrs->mode == ULNA_RESIZE_NEAREST;
    bool stays_stored = is_nearest || (is_native && ulna_tosa_runs_in_integers(node, 1));
    tosa_value x = is_nearest     ? ulna_tosa_recoded(p, input, ulna_tosa_coding_of(p, y))
                   : stays_stored ? ulna_tosa_stored(p, input)
                                  : ulna_tosa_real(p, input);
    if (is_native && (x.type == TOSA_INT8 || x.type == TOSA_FP32)) {
        x = resize_image(p, node, x, &samplings[1], &samplings[2]);
    } else {
        for (int i = 0; i < y->shape.rank; i++)
            x = axes[i].is_kept ? x : gather_axis(p, x, i, attrs, &axes[i]);
    }
    return stays_stored ? x : ulna_tosa_store(p, x, y);
}

const tosa_row ulna_tosa_window_exports[] = {
    {ULNA_OP_POOL, lower_pool},
    {ULNA_OP_RESIZE, lower_resize},
    {0},
};
