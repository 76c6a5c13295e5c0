/* Saturating sums are made in f32, which is exact within the bounds that they saturate at. */
#include "backends/cpu/kernels/integer_cells.h"

#include "backends/cpu/kernels/vector.h"

/* The fixed-point sigmoid and tanh work on vectors of int16. */
#define CURVE_LANES (2 * LANES)
#include "ops/recurrent/curves.h"

/* The vector form of ulna_shift_rounding(). */
INLINE vint shift_rounding(vint x, vint bits) {
    vint mask = (vint)(((vuint)vsplat_int(1) << bits) - 1);
    return (x >> bits) - ((x & mask) > (mask >> 1) - (x < 0));
}

/* The vector form of ulna_scale(). */
INLINE vfloat scale(vint x, vint mantissa, vint exponent) {
    vint left = exponent & (exponent > 0), raised = (vint)((vuint)x << left);
    vint fits = raised >> left == x;
    int32_t a[LANES], b[LANES], products[LANES];
    vstore_int32(a, (raised & fits) | ((x >> 31 ^ INT32_MAX) & ~fits), LANES);
    vstore_int32(b, mantissa, LANES);
    for (int lane = 0; lane < LANES; lane++)
        products[lane] = (int32_t)((uint64_t)((int64_t)a[lane] * b[lane] + (1 << 30)) >> 31);
    return vto_float(shift_rounding(vload_int32(products, LANES), left - exponent));
}

INLINE vfloat scale_all(vint x, ulna_multiplier by) {
    return scale(x, vsplat_int(by.mantissa), vsplat_int(by.exponent));
}

INLINE vfloat rescale(const ulna_gate_scaling *by, const int32_t *sums, int64_t i) {
    vuint biased = (vuint)vload_int32(sums + i, LANES) + (vuint)vload_int32(by->biases + i, LANES);
    return scale((vint)biased, vload_int32(by->mantissas + i, LANES),
                 vload_int32(by->exponents + i, LANES));
}

INLINE vfloat saturate(vfloat x, ulna_type type) {
    const float largest = type == ULNA_INT8 ? INT8_MAX : INT16_MAX;
    return vclamp(x, vsplat(-largest - 1), vsplat(largest));
}

INLINE vfloat clip(vfloat x, int64_t bound) {
    return bound > 0 ? vclamp(x, vsplat((float)-bound), vsplat((float)bound)) : x;
}

INLINE vint load_16(const int16_t *source) {
    return vload_widened(source, ULNA_INT16, LANES);
}

INLINE void store(void *target, vfloat x, ulna_type type) {
    vstore_narrowed(target, vto_int(saturate(x, type)), type, LANES);
}

INLINE int16_t *gate_row(const ulna_integer_cell *c, const ulna_integer_cell_rows *r, int gate) {
    return r->gates + gate * ulna_round_up(c->units, CURVE_LANES);
}

static void sum_gate(const ulna_integer_cell *c, const ulna_integer_cell_rows *r, int gate) {
    const int64_t units = c->units, first = gate * units;
    const int peephole = ulna_peephole_row(gate);
    int16_t *sums = gate_row(c, r, gate);
    for (int64_t i = 0; i < units; i += LANES) {
        vfloat sum = saturate(rescale(&c->from_x, r->fed, first + i), ULNA_INT16) +
                     rescale(&c->from_hidden, r->sums, first + i);
        if (c->peepholes && gate != ULNA_GATE_CANDIDATE)
            sum = saturate(sum, ULNA_INT16) +
                  scale_all(load_16(c->peepholes + peephole * units + i) * load_16(r->cell + i),
                            c->factors.peepholes[peephole]);
        store(sums + i, sum, ULNA_INT16);
    }
    if (c->norm_scales)
        ulna_lstm_normalize(&c->factors, gate, sums, c->norm_scales + first, c->norm_bias + first,
                            units);
}

static void update_cell(const ulna_integer_cell *c, const ulna_integer_cell_rows *r) {
    const bool is_coupled = c->attrs->input_from_forget;
    int16_t *input = gate_row(c, r, ULNA_GATE_INPUT), *forget = gate_row(c, r, ULNA_GATE_FORGET);
    int16_t *candidate = gate_row(c, r, ULNA_GATE_CANDIDATE);
    for (int gate = is_coupled ? ULNA_GATE_FORGET : ULNA_GATE_INPUT; gate < ULNA_GATE_OUTPUT;
         gate++)
        sum_gate(c, r, gate);
    if (!is_coupled)
        fixed_sigmoid(input, input, c->units);
    fixed_sigmoid(forget, forget, c->units);
    fixed_tanh(candidate, candidate, c->units, 3);
    for (int64_t i = 0; i < c->units; i += LANES) {
        vint share = is_coupled ? INT16_MAX - load_16(forget + i) : load_16(input + i);
        vint kept = shift_rounding(load_16(forget + i) * load_16(r->cell + i), vsplat_int(15));
        vint added = shift_rounding(share * load_16(candidate + i),
                                    vsplat_int(15 + c->factors.cell_integer_bits));
        store(r->cell + i, clip(vto_float(kept + added), c->factors.cell_bound), ULNA_INT16);
    }
}

static void lstm(const ulna_integer_cell *c, const ulna_integer_cell_rows *r) {
    int16_t *output = gate_row(c, r, ULNA_GATE_OUTPUT);
    int16_t *squashed = gate_row(c, r, ULNA_GATE_CANDIDATE);
    update_cell(c, r);
    sum_gate(c, r, ULNA_GATE_OUTPUT);
    fixed_sigmoid(output, output, c->units);
    fixed_tanh(squashed, r->cell, c->units, c->factors.cell_integer_bits);
    for (int64_t i = 0; i < c->units; i += LANES) {
        vfloat product = scale_all(load_16(output + i) * load_16(squashed + i), c->factors.product);
        store(r->hidden + i, product + (float)c->attrs->product_zero_point, ULNA_INT8);
    }
}

static void project(const ulna_integer_cell *c, const ulna_integer_cell_rows *r) {
    for (int64_t i = 0; i < c->outputs; i += LANES) {
        vfloat stored = rescale(&c->projection, r->sums, i) + (float)c->hidden_zero_point;
        store(r->hidden + i, clip(stored, c->factors.projection_bound), ULNA_INT8);
    }
}

const ulna_integer_cells_kernels ULNA_KERNELS(integer_cells) = {lstm, project};
