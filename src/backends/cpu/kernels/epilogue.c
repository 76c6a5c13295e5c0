#include "backends/cpu/kernels/epilogue.h"

#include "backends/cpu/kernels/activate.h"
#include "backends/cpu/kernels/loops.h"
#include "base/float_mode.h"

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

/* Is a multiplication and an addition all that it takes to make them real? */
static bool are_plain_integers(const ulna_epilogue *e, const ulna_strip *strip) {
    return e->sums_are_integers && !strip->ranges;
}

static void clamp_reals(const ulna_epilogue *e, const ulna_strip *strip) {
    if (are_plain_integers(e, strip) && e->type == ULNA_FLOAT32) {
        add_and_clamp(e, strip, true, ULNA_FLOAT32);
        return;
    }
    if (e->scales)
        scale_sums(e, strip);
    clamp_floats(e, strip);
}

static route route_for(const ulna_epilogue *e, const ulna_strip *strip) {
    if (e->is_quantized)
        return are_plain_integers(e, strip) ? IN_PLACE : GENERAL;
    if (!only_activates(e))
        return GENERAL;
    return are_plain_integers(e, strip) && strip->columns % LANES == 0 ? SCALED : BARE;
}

__attribute__((noinline)) static void apply_to_reals(const ulna_epilogue *e,
                                                     const ulna_strip *strip) {
    if (only_adds_and_clamps(e, strip)) {
        clamp_reals(e, strip);
        return;
    }
    route way = route_for(e, strip);
    if (e->scales && way != SCALED && way != IN_PLACE)
        scale_sums(e, strip);
    activate(e, strip, way);
}

/* Quantized results */

typedef struct recipe {
    ulna_type type;
    bool sums_are_integers, has_residual;
    bool may_meet_nan; /* which becomes the zero point */
} recipe;

/* Have the sums been through their scales and biases, before they come to be quantized? */
INLINE bool are_scaled(const ulna_epilogue *e, const ulna_strip *strip) {
    return e->quantizes_reals || strip->ranges;
}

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
        scales[v] = e->quantizes_reals ? vload(e->lsbs_per_unit + index, LANES)
                    : strip.ranges     ? vsplat(1)
                                       : vload(e->scales + index, LANES);
        biases[v] = are_scaled(e, &strip) ? vsplat(0) : vload(e->biases + index, LANES);
        biases[v] += how.has_residual ? 0 : e->zero_point;
    }
    for (int64_t row = 0; row < strip.rows; row++) {
        vfloat x[2];
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            vint sums = vload_int32(sums_at(&strip, row, column + v * LANES), LANES);
            x[v] = (how.sums_are_integers ? vto_float(sums) : (vfloat)sums) * scales[v] + biases[v];
            if (how.may_meet_nan)
                x[v] = vselect(vis_nan(x[v]), vsplat(how.has_residual ? 0 : e->zero_point), x[v]);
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
    const bool are_integers = e->sums_are_integers && !are_scaled(e, strip);
    const bool has_residual = type != ULNA_FLOAT32 && e->residual != ULNA_NO_RESIDUAL;
    if (e->may_meet_nan)
        quantize(e, strip, (recipe){type, are_integers, has_residual, true});
    else if (has_residual)
        quantize(e, strip, (recipe){type, are_integers, true, false});
    else if (are_integers)
        quantize(e, strip, (recipe){type, true, false, false});
    else
        quantize(e, strip, (recipe){type, false, false, false});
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

/* Activations that become bytes, in one pass. Four rows are narrowed together. */

INLINE void activate_to_bytes(const ulna_epilogue *e, ulna_strip strip, ulna_unary_kind kind,
                              bool are_integers) {
    const ulna_requantization how = ulna_requantization_at(e, 0);
    const vfloat low = vsplat(how.low), high = vsplat(how.high);
    const vfloat offset = vsplat(how.offset), beta = vsplat(e->activation.beta);
    for (int64_t column = 0; column < strip.columns; column += LANES) {
        const int64_t index = strip.first_column + column;
        const vfloat alpha =
            e->slopes ? vload(e->slopes + index, LANES) : vsplat(e->activation.alpha);
        const vfloat scale = are_integers ? vload(e->scales + index, LANES) : (vfloat){0};
        const vfloat bias = are_integers ? vload(e->biases + index, LANES) : (vfloat){0};
        const vfloat lsbs = vload(e->lsbs_per_unit + index, LANES);
        for (int64_t next = 0; next < strip.rows; next += 4) {
            const int64_t first = ulna_min(next, strip.rows - 4); /* some may be done twice */
            vint four[4];
            UNROLLED
            for (int i = 0; i < 4; i++) {
                vfloat x = vload(sums_at(&strip, first + i, column), LANES);
                if (are_integers)
                    x = vto_float((vint)x) * scale + bias;
                x = vactivate(kind, x, alpha, beta);
                x = (are_integers ? x : vnan_to_zero(x)) * lsbs + offset;
                four[i] = vto_int(vclamp(x, low, high));
            }
            const vuint8 bytes = vpack_uint8(four) ^ how.flip;
            UNROLLED
            for (int i = 0; i < 4; i++)
                memcpy(ulna_row(&strip.output, first + i) + column, (char *)&bytes + i * LANES,
                       LANES);
        }
    }
}

/* Takes the whole vectors of columns off the strip, if they suit that. */
__attribute__((noinline)) static void take_bytes(const ulna_epilogue *e, ulna_strip *strip) {
    const bool are_integers = are_plain_integers(e, strip) && !e->may_meet_nan;
    ulna_strip whole = *strip;
    whole.columns -= whole.columns % LANES;
    if (size_of(e->type) != 1 || whole.rows < 4 || whole.columns == 0)
        return;
    if (e->scales && !are_integers)
        scale_sums(e, &whole);
    switch (e->activation.kind) {
#define CASE(kind)                                                                                 \
    case kind:                                                                                     \
        if (are_integers)                                                                          \
            activate_to_bytes(e, whole, kind, true);                                               \
        else                                                                                       \
            activate_to_bytes(e, whole, kind, false);                                              \
        break;
        ULNA_FOR_EACH_ACTIVATION(CASE)
#undef CASE
    default:
        break;
    }
    strip->sums = sums_at(strip, 0, whole.columns);
    strip->columns -= whole.columns;
    strip->first_column += whole.columns;
    strip->output = ulna_rows_from(&strip->output, 0, whole.columns);
}

static void quantize_reals(const ulna_epilogue *e, ulna_strip strip) {
    take_bytes(e, &strip);
    if (strip.columns == 0)
        return;
    apply_to_reals(e, &strip);
    store_quantized(e, &strip);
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
    } else if (!e->is_quantized) {
        apply_to_reals(e, strip);
    } else if (e->quantizes_reals) {
        quantize_reals(e, *strip);
    } else {
        if (strip->ranges)
            scale_sums(e, strip);
        store_quantized(e, strip);
    }
}

const ulna_epilogue_kernels ULNA_KERNELS(epilogue) = {apply};
