/* The part of an epilogue that makes real results: scaling, residual, activation and bounds. Sums
 * that are floats have the type of reals.h. */
#ifndef ULNA_CPU_KERNELS_ACTIVATE_H
#define ULNA_CPU_KERNELS_ACTIVATE_H

#include "backends/cpu/activations.h"
#include "backends/cpu/kernels/epilogue.h"
#include "backends/cpu/kernels/functions.h"

/* Loops go down the rows, so that all that belongs to a column stays in registers. Strips are
 * copied, as the compiler must assume that any store changes the original. */

INLINE char *sums_at(const ulna_strip *strip, int64_t row, int64_t column) {
    return strip->sums + row * strip->stride + column * REAL_SIZE;
}

INLINE char *real_at(const ulna_rows *rows, int64_t row, int64_t column, ulna_type type) {
    return ulna_row(rows, row) + column * size_of(type);
}

/* The commonest cases have loops without a branch. */
typedef enum route {
    BARE,     /* from float sums to an output of their type */
    SCALED,   /* from unscaled integer sums to an output of float32 */
    IN_PLACE, /* from unscaled integer sums to floats that are yet to be quantized */
    GENERAL,
} route;

INLINE void activate_vector(const ulna_epilogue *e, ulna_strip strip, int64_t column, int count,
                            ulna_unary_kind kind, route way) {
    const int64_t index = strip.first_column + column;
    const ulna_residual_place place = way == GENERAL ? e->residual : ULNA_NO_RESIDUAL;
    const bool is_f16 = (way == GENERAL ? e->type : REAL_TYPE) == ULNA_FLOAT16;
    const ulna_type type = is_f16 ? ULNA_FLOAT16 : ULNA_FLOAT32;
    const bool stays = way == IN_PLACE || (way == GENERAL && e->is_quantized);
    const vreal low = vsplat_real(e->bounds.low), high = vsplat_real(e->bounds.high);
    const vreal alpha = e->slopes ? vload_reals(e->slopes + index, ULNA_FLOAT32, REAL_LANES)
                                  : vsplat_real(e->activation.alpha);
    const vreal beta = vsplat_real(e->activation.beta);
    const bool scales = way == SCALED || way == IN_PLACE;
    const vfloat scale = scales ? vload(e->scales + index, LANES) : (vfloat){0};
    const vfloat bias = scales ? vload(e->biases + index, LANES) : (vfloat){0};
    for (int64_t row = 0; row < strip.rows; row++) {
        vreal x = (vreal)vload(sums_at(&strip, row, column), LANES);
        if (scales)
            x = (vreal)(vto_float((vint)x) * scale + bias);
        if (place == ULNA_RESIDUAL_BEFORE)
            x += vload_reals(real_at(&strip.residual, row, column, type), type, count);
        x = vactivate(kind, x, alpha, beta);
        if (place == ULNA_RESIDUAL_AFTER)
            x += vload_reals(real_at(&strip.residual, row, column, type), type, count);
        if (stays)
            vstore(sums_at(&strip, row, column), (vfloat)x, LANES);
        else
            vstore_reals(real_at(&strip.output, row, column, type),
                         way == GENERAL ? vclamp_real(x, low, high) : x, type, count);
    }
}

/* Finding a row costs as much as a cheap activation, and a dear one is a long chain of steps that
 * wait for each other. So common epilogues go across several vectors at a time. */
enum {
    WIDE_VECTORS = REGISTERS / 8,
    WIDE = WIDE_VECTORS * REAL_LANES,
};

typedef struct wide_epilogue {
    bool scales, has_residual;
    bool activates; /* before the residual; if not, it clamps after that */
    ulna_unary_kind kind;
    ulna_type type;
} wide_epilogue;

/* For the columns from `column` on that fill groups of so many vectors. Gives the next. */
INLINE int64_t finish_wide(const ulna_epilogue *e, ulna_strip strip, int64_t column,
                           wide_epilogue how, int vectors) {
    const vreal alpha = vsplat_real(how.activates ? e->activation.alpha : e->bounds.low);
    const vreal beta = vsplat_real(how.activates ? e->activation.beta : e->bounds.high);
    const int size = REAL_LANES * size_of(how.type);
    for (; column + vectors * REAL_LANES <= strip.columns; column += vectors * REAL_LANES) {
        vfloat scale[WIDE_VECTORS], bias[WIDE_VECTORS];
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            const int64_t index = strip.first_column + column + v * LANES;
            scale[v] = how.scales ? vload(e->scales + index, LANES) : (vfloat){0};
            bias[v] = how.scales ? vload(e->biases + index, LANES) : (vfloat){0};
        }
        for (int64_t row = 0; row < strip.rows; row++) {
            vreal x[WIDE_VECTORS];
            UNROLLED
            for (int v = 0; v < vectors; v++) {
                x[v] = (vreal)vload(sums_at(&strip, row, column) + v * VECTOR_SIZE, LANES);
                if (how.scales)
                    x[v] = (vreal)(vto_float((vint)x[v]) * scale[v] + bias[v]);
                if (how.activates)
                    x[v] = vactivate(how.kind, x[v], alpha, beta);
            }
            if (how.has_residual) {
                const char *residual = real_at(&strip.residual, row, column, how.type);
                UNROLLED
                for (int v = 0; v < vectors; v++)
                    x[v] += vload_reals(residual + v * size, how.type, REAL_LANES);
            }
            char *output = real_at(&strip.output, row, column, how.type);
            UNROLLED
            for (int v = 0; v < vectors; v++)
                vstore_reals(output + v * size,
                             how.activates ? x[v] : vclamp_real(x[v], alpha, beta), how.type,
                             REAL_LANES);
        }
    }
    return column;
}

INLINE void add_and_clamp(const ulna_epilogue *e, const ulna_strip *strip, bool scales,
                          ulna_type type) {
    if (e->residual == ULNA_NO_RESIDUAL)
        finish_wide(e, *strip, 0, (wide_epilogue){scales, false, .type = type}, WIDE_VECTORS);
    else
        finish_wide(e, *strip, 0, (wide_epilogue){scales, true, .type = type}, WIDE_VECTORS);
}

INLINE bool only_adds_and_clamps(const ulna_epilogue *e, const ulna_strip *strip) {
    return !e->is_quantized && !ulna_activates(e) && strip->columns % WIDE == 0;
}

/* For sums that are real already. */
INLINE void clamp_floats(const ulna_epilogue *e, const ulna_strip *strip) {
    if (e->type == ULNA_FLOAT16)
        add_and_clamp(e, strip, false, ULNA_FLOAT16);
    else
        add_and_clamp(e, strip, false, ULNA_FLOAT32);
}

/* Half of a panel of f16 is a common width too. */
INLINE int64_t finish_widest(const ulna_epilogue *e, const ulna_strip *strip, wide_epilogue how) {
    const int64_t column = finish_wide(e, *strip, 0, how, WIDE_VECTORS);
    return REAL_TYPE == ULNA_FLOAT16 ? finish_wide(e, *strip, column, how, WIDE_VECTORS / 2)
                                     : column;
}

/* Gives the first column that it has left. Wider vectors have no need of this. */
INLINE int64_t activate_wide(const ulna_epilogue *e, const ulna_strip *strip,
                             ulna_unary_kind kind) {
    if (LANES > 4 || e->is_quantized || e->type != REAL_TYPE || e->slopes || ulna_clamps(e) ||
        e->residual == ULNA_RESIDUAL_BEFORE)
        return 0;
    if (e->residual == ULNA_NO_RESIDUAL)
        return finish_widest(e, strip, (wide_epilogue){false, false, true, kind, REAL_TYPE});
    /* A residual seldom follows any other activation. */
    return kind == ULNA_UNARY_SILU
               ? finish_widest(e, strip, (wide_epilogue){false, true, true, kind, REAL_TYPE})
               : 0;
}

INLINE void activate_by(const ulna_epilogue *e, const ulna_strip *strip, ulna_unary_kind kind,
                        route way) {
    int64_t column = way == BARE || way == GENERAL ? activate_wide(e, strip, kind) : 0;
    for (; column < strip->columns; column += REAL_LANES) {
        const int count = (int)ulna_min(strip->columns - column, REAL_LANES);
        if (way == IN_PLACE)
            activate_vector(e, *strip, column, REAL_LANES, kind, IN_PLACE);
        else if (way == SCALED)
            activate_vector(e, *strip, column, REAL_LANES, kind, SCALED);
        else if (way == BARE && count == REAL_LANES)
            activate_vector(e, *strip, column, REAL_LANES, kind, BARE);
        else if (count == REAL_LANES)
            activate_vector(e, *strip, column, REAL_LANES, kind, GENERAL);
        else
            activate_vector(e, *strip, column, count, kind, GENERAL);
    }
}

INLINE void activate(const ulna_epilogue *e, const ulna_strip *strip, route way) {
    switch (e->activation.kind) {
#define CASE(kind)                                                                                 \
    case kind:                                                                                     \
        activate_by(e, strip, kind, way);                                                          \
        break;
        ULNA_FOR_EACH_ACTIVATION(CASE)
#undef CASE
    default:
        break;
    }
}

INLINE bool only_activates(const ulna_epilogue *e) {
    return e->type == REAL_TYPE && !ulna_clamps(e) && e->residual == ULNA_NO_RESIDUAL;
}

#endif
