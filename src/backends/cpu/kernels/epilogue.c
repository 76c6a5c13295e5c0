#include "backends/cpu/kernels/epilogue.h"

#include "backends/cpu/activations.h"
#include "backends/cpu/kernels/functions.h"
#include "backends/cpu/kernels/loops.h"
#include "base/float_mode.h"

/* Loops go down the rows, so that all that belongs to a column stays in registers. Strips are
 * copied, as the compiler must assume that any store changes the original. */

INLINE char *sums_at(const ulna_strip *strip, int64_t row, int64_t column) {
    return strip->sums + row * strip->stride + column * ULNA_K_GROUP_SIZE;
}

/* Real results */

INLINE void scale_sums_by(const ulna_epilogue *e, ulna_strip strip, bool are_integers,
                          bool has_weight_sums) {
    static const ulna_dynamic_quant unit_range = {1, 0};
    const ulna_dynamic_quant *ranges = strip.ranges ? strip.ranges : &unit_range;
    const int64_t range_stride = strip.ranges ? strip.range_stride : 0;
    const float *scales = e->scales + strip.first_column, *biases = e->biases + strip.first_column;
    const int32_t *weight_sums = has_weight_sums ? e->weight_sums + strip.first_column : NULL;
    for (int64_t row = 0; row < strip.rows; row++) {
        const ulna_dynamic_quant range = ranges[row * range_stride];
        const int32_t zero_point = range.zero_point - INT8_MIN + ULNA_LEFT_8BIT_MIN;
        for (int64_t column = 0; column < strip.columns; column += LANES) {
            vint sums = vload_int32(sums_at(&strip, row, column), LANES);
            if (has_weight_sums)
                sums -= vload_int32(weight_sums + column, LANES) * zero_point;
            vfloat x = are_integers ? vto_float(sums) : (vfloat)sums;
            vstore(sums_at(&strip, row, column),
                   x * (vload(scales + column, LANES) * range.scale) +
                       vload(biases + column, LANES),
                   LANES);
        }
    }
}

static void scale_sums(const ulna_epilogue *e, const ulna_strip *strip) {
    if (e->weight_sums)
        scale_sums_by(e, *strip, true, true);
    else if (e->sums_are_integers)
        scale_sums_by(e, *strip, true, false);
    else
        scale_sums_by(e, *strip, false, false);
}

/* The commonest cases have loops without a branch. */
typedef enum route {
    BARE,     /* from float sums to the output */
    IN_PLACE, /* from unscaled integer sums to floats that are yet to be quantized */
    GENERAL,
} route;

INLINE void activate_vector(const ulna_epilogue *e, ulna_strip strip, int64_t column, int count,
                            ulna_unary_kind kind, route way) {
    const int64_t index = strip.first_column + column;
    const ulna_residual_place place = way == GENERAL ? e->residual : ULNA_NO_RESIDUAL;
    const bool stays = way == IN_PLACE || (way == GENERAL && e->is_quantized);
    const vfloat low = vsplat(e->bounds.low), high = vsplat(e->bounds.high);
    const vfloat alpha = e->slopes ? vload(e->slopes + index, LANES) : vsplat(e->activation.alpha);
    const vfloat beta = vsplat(e->activation.beta);
    const vfloat scale = way == IN_PLACE ? vload(e->scales + index, LANES) : (vfloat){0};
    const vfloat bias = way == IN_PLACE ? vload(e->biases + index, LANES) : (vfloat){0};
    for (int64_t row = 0; row < strip.rows; row++) {
        vfloat x = vload(sums_at(&strip, row, column), LANES);
        if (way == IN_PLACE)
            x = vto_float((vint)x) * scale + bias;
        if (place == ULNA_RESIDUAL_BEFORE)
            x += vload((float *)ulna_row(&strip.residual, row) + column, count);
        x = vactivate(kind, x, alpha, beta);
        if (place == ULNA_RESIDUAL_AFTER)
            x += vload((float *)ulna_row(&strip.residual, row) + column, count);
        if (stays)
            vstore(sums_at(&strip, row, column), x, LANES);
        else
            vstore((float *)ulna_row(&strip.output, row) + column,
                   way == GENERAL ? vclamp(x, low, high) : x, count);
    }
}

INLINE void activate(const ulna_epilogue *e, const ulna_strip *strip, ulna_unary_kind kind,
                     route way) {
    for (int64_t column = 0; column < strip->columns; column += LANES) {
        int count = lanes_at(column, strip->columns);
        if (way == IN_PLACE)
            activate_vector(e, *strip, column, LANES, kind, IN_PLACE);
        else if (way == BARE && count == LANES)
            activate_vector(e, *strip, column, LANES, kind, BARE);
        else if (count == LANES)
            activate_vector(e, *strip, column, LANES, kind, GENERAL);
        else
            activate_vector(e, *strip, column, count, kind, GENERAL);
    }
}

/* A ReLU, with or without a residual, has so little to do that finding a row would cost more. So it
 * goes across a panel's width at a time. */
enum {
    WIDE = REGISTERS / 8 * LANES
};

INLINE void add_and_clamp(ulna_bounds bounds, ulna_strip strip, bool has_residual) {
    const vfloat low = vsplat(bounds.low), high = vsplat(bounds.high);
    for (int64_t column = 0; column < strip.columns; column += WIDE) {
        for (int64_t row = 0; row < strip.rows; row++) {
            vfloat x[WIDE / LANES];
            UNROLLED
            for (int i = 0; i < WIDE; i += LANES) {
                x[i / LANES] = vload(sums_at(&strip, row, column + i), LANES);
                if (has_residual)
                    x[i / LANES] +=
                        vload((float *)ulna_row(&strip.residual, row) + column + i, LANES);
            }
            float *output = (float *)ulna_row(&strip.output, row) + column;
            UNROLLED
            for (int i = 0; i < WIDE; i += LANES)
                vstore(output + i, vclamp(x[i / LANES], low, high), LANES);
        }
    }
}

static route route_for(const ulna_epilogue *e, const ulna_strip *strip) {
    if (e->is_quantized)
        return e->sums_are_integers && !strip->ranges ? IN_PLACE : GENERAL;
    bool is_bounded = e->bounds.low > -INFINITY || e->bounds.high < INFINITY;
    return is_bounded || e->residual != ULNA_NO_RESIDUAL ? GENERAL : BARE;
}

__attribute__((noinline)) static void apply_to_reals(const ulna_epilogue *e,
                                                     const ulna_strip *strip) {
    route way = route_for(e, strip);
    if (e->scales && way != IN_PLACE)
        scale_sums(e, strip);
    if (!e->is_quantized && !ulna_activates(e) && strip->columns % WIDE == 0) {
        if (e->residual == ULNA_NO_RESIDUAL)
            add_and_clamp(e->bounds, *strip, false);
        else
            add_and_clamp(e->bounds, *strip, true);
        return;
    }
    switch (e->activation.kind) {
#define CASE(kind)                                                                                 \
    case kind:                                                                                     \
        activate(e, strip, kind, way);                                                             \
        break;
        ULNA_FOR_EACH_ACTIVATION(CASE)
#undef CASE
    default:
        break;
    }
}

/* Quantized results */

typedef struct recipe {
    ulna_type type;
    bool sums_are_integers, has_residual;
} recipe;

/* For one vector with `count` columns, or two whole ones, which are narrowed quicker together. */
INLINE void quantize_vectors(const ulna_epilogue *e, ulna_strip strip, int64_t column, int vectors,
                             int count, recipe how) {
    const int size = size_of(how.type);
    const vfloat low = vsplat(e->bounds.low + e->zero_point);
    const vfloat high = vsplat(e->bounds.high + e->zero_point);
    const vfloat inner_low = vsplat(e->addition.bounds.low);
    const vfloat inner_high = vsplat(e->addition.bounds.high);
    const float inner_scale = e->addition.scale, residual_scale = e->addition.residual_scale;
    const float offset = e->zero_point - e->addition.residual_zero_point * residual_scale;
    vfloat scales[2], biases[2];
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        int64_t index = strip.first_column + column + v * LANES;
        scales[v] = e->output_scale ? vsplat(1 / e->output_scale) : vload(e->scales + index, LANES);
        biases[v] = e->output_scale ? vsplat(0) : vload(e->biases + index, LANES);
        biases[v] += how.has_residual ? 0 : e->zero_point;
    }
    for (int64_t row = 0; row < strip.rows; row++) {
        vfloat x[2];
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            vint sums = vload_int32(sums_at(&strip, row, column + v * LANES), LANES);
            x[v] = (how.sums_are_integers ? vto_float(sums) : (vfloat)sums) * scales[v] + biases[v];
            if (how.has_residual) {
                const char *other = ulna_row(&strip.residual, row) + (column + v * LANES) * size;
                x[v] = vround(vclamp(x[v], inner_low, inner_high)) * inner_scale +
                       (vload_numbers(other, how.type, count) * residual_scale + offset);
            }
            x[v] = vclamp(x[v], low, high);
        }
        char *output = ulna_row(&strip.output, row) + column * size;
        if (how.type == ULNA_FLOAT32) {
            UNROLLED
            for (int v = 0; v < vectors; v++)
                vstore(output + v * VECTOR_SIZE, vround(x[v]), count);
        } else if (vectors == 2) {
            vstore_narrowed_pair(output, vto_int(x[0]), vto_int(x[1]), how.type);
        } else {
            vstore_narrowed(output, vto_int(x[0]), how.type, count);
        }
    }
}

INLINE void quantize(const ulna_epilogue *e, const ulna_strip *strip, recipe how) {
    int64_t column = 0;
    for (; column + 2 * LANES <= strip->columns; column += 2 * LANES)
        quantize_vectors(e, *strip, column, 2, LANES, how);
    if (column + LANES <= strip->columns) {
        quantize_vectors(e, *strip, column, 1, LANES, how);
        column += LANES;
    }
    if (column < strip->columns)
        quantize_vectors(e, *strip, column, 1, (int)(strip->columns - column), how);
}

INLINE void quantize_to(const ulna_epilogue *e, const ulna_strip *strip, ulna_type type) {
    if (type != ULNA_FLOAT32 && e->residual != ULNA_NO_RESIDUAL)
        quantize(e, strip, (recipe){type, e->sums_are_integers, true});
    else if (e->sums_are_integers && !e->output_scale)
        quantize(e, strip, (recipe){type, true, false});
    else
        quantize(e, strip, (recipe){type, false, false});
}

static void store_quantized(const ulna_epilogue *e, const ulna_strip *strip) {
    if (e->type == ULNA_INT8)
        quantize_to(e, strip, ULNA_INT8);
    else if (e->type == ULNA_UINT8)
        quantize_to(e, strip, ULNA_UINT8);
    else if (e->type == ULNA_INT16)
        quantize_to(e, strip, ULNA_INT16);
    else
        quantize_to(e, strip, ULNA_FLOAT32);
}

/* A NaN becomes the zero point. That takes a pass of its own, which layers of integers are spared.
 */
static void store_without_nans(const ulna_epilogue *e, const ulna_strip *strip) {
    ulna_epilogue scaled = *e;
    if (!e->output_scale) {
        scale_sums(e, strip);
        scaled.output_scale = 1;
        scaled.sums_are_integers = false;
    }
    for (int64_t row = 0; row < strip->rows; row++) {
        float *x = (float *)sums_at(strip, row, 0);
        for (int64_t column = 0; column < strip->columns; column += LANES)
            vstore(x + column, vnan_to_zero(vload(x + column, LANES)), LANES);
    }
    store_quantized(&scaled, strip);
}

static void store_sums(const ulna_strip *strip) {
    for (int64_t row = 0; row < strip->rows; row++)
        memcpy(ulna_row(&strip->output, row), sums_at(strip, row, 0),
               (size_t)strip->columns * sizeof(int32_t));
}

static void apply(const ulna_epilogue *e, const ulna_strip *strip) {
    if (e->type == ULNA_INT32) {
        store_sums(strip);
    } else if (e->keeps_subnormals) {
        ulna_float_mode flushing = ulna_float_mode_enter();
        apply_to_reals(e, strip);
        ulna_float_mode_restore(flushing);
    } else if (!e->is_quantized || e->output_scale) {
        apply_to_reals(e, strip);
    }
    if (e->is_quantized)
        (e->may_meet_nan ? store_without_nans : store_quantized)(e, strip);
}

const ulna_epilogue_kernels ULNA_KERNELS(epilogue) = {apply};
