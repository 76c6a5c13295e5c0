/* The multipliers that an INTEGER_LSTM's scales come to, and the normalization of its gates.
 * Factors are worked out in float wherever TFLite does so. */
#include <math.h>

#include "graph/element.h"
#include "ops/recurrent/integer_lstm.h"

/* The scale of Q3.12, which the gates' functions take. */
#define GATE_SCALE 0x1p-12F

int ulna_lstm_cell_integer_bits(const ulna_quant *quant) {
    double bits = log2f(quant->scales[0]) + 15;
    return fabs(bits - round(bits)) < 1e-3 && bits > -0.5 && bits < 6.5 ? (int)round(bits) : -1;
}

static float row_scale(const ulna_value *weights, int64_t row) {
    return weights->quant.scales[weights->quant.count > 1 ? row : 0];
}

static void set_multipliers(ulna_multiplier *multipliers, const ulna_value *weights, int64_t first,
                            int64_t rows, float vector_scale, float result_scale) {
    for (int64_t row = first; row < first + rows; row++) {
        float scale = row_scale(weights, row);
        multipliers[row] = row > first && scale == row_scale(weights, row - 1)
                               ? multipliers[row - 1]
                               : ulna_multiplier_of(scale * vector_scale / result_scale);
    }
}

static void set_up_gate(ulna_lstm_factors *f, const ulna_value *const *in, int gate, int64_t units,
                        float scale) {
    set_multipliers(f->from_x, in[ULNA_RECURRENT_WEIGHTS], gate * units, units,
                    in[ULNA_RECURRENT_X]->quant.scales[0], scale);
    set_multipliers(f->from_hidden, in[ULNA_RECURRENT_RECURRENT_WEIGHTS], gate * units, units,
                    in[ULNA_RECURRENT_HIDDEN]->quant.scales[0], scale);
    if (in[ULNA_RECURRENT_PEEPHOLES] && gate != ULNA_GATE_CANDIDATE) {
        int row = ulna_peephole_row(gate);
        double lsb = ldexp(row_scale(in[ULNA_RECURRENT_PEEPHOLES], row), f->cell_integer_bits - 15);
        f->peepholes[row] = ulna_multiplier_of((float)(lsb / scale));
    }
    if (in[ULNA_RECURRENT_NORM_SCALES]) {
        float lsb = row_scale(in[ULNA_RECURRENT_NORM_SCALES], gate);
        f->norms[gate] = ulna_multiplier_of(lsb / GATE_SCALE);
        /* TFLite's choice for a gate whose sums hardly vary. */
        f->stand_in_variances[gate] = (int32_t)fminf(fmaxf(10000 * lsb, 1), 0x1p30F);
    }
}

static int64_t bound_in_lsbs(float bound, const ulna_value *value) {
    return bound > 0
               ? (int64_t)fminf(bound / value->quant.scales[0], (float)ulna_type_max(value->type))
               : 0;
}

ulna_lstm_factors ulna_lstm_factors_of(const ulna_value *const *in,
                                       const ulna_integer_lstm_attrs *attrs,
                                       ulna_multiplier *multipliers) {
    const int64_t *dims = in[ULNA_RECURRENT_RECURRENT_WEIGHTS]->shape.dims;
    ulna_lstm_factors f = {
        .from_x = multipliers,
        .from_hidden = multipliers + dims[0],
        .projection = multipliers + 2 * dims[0],
        .product = ulna_multiplier_of((float)(0x1p-30 / attrs->product_scale)),
        .cell_integer_bits = ulna_lstm_cell_integer_bits(&in[ULNA_RECURRENT_CELL]->quant),
        .cell_bound = bound_in_lsbs(attrs->cell_clip, in[ULNA_RECURRENT_CELL]),
        .projection_bound = bound_in_lsbs(attrs->projection_clip, in[ULNA_RECURRENT_HIDDEN]),
    };
    for (int gate = attrs->input_from_forget ? 1 : 0; gate < ULNA_LSTM_GATES; gate++)
        set_up_gate(&f, in, gate, dims[0] / ULNA_LSTM_GATES,
                    in[ULNA_RECURRENT_NORM_SCALES] ? attrs->gate_scales[gate] : GATE_SCALE);
    if (in[ULNA_RECURRENT_PROJECTION])
        set_multipliers(f.projection, in[ULNA_RECURRENT_PROJECTION], 0, dims[1],
                        attrs->product_scale, in[ULNA_RECURRENT_HIDDEN]->quant.scales[0]);
    return f;
}

/* The mean and the normalized numbers have 10 fractional bits. */
void ulna_lstm_normalize(const ulna_lstm_factors *factors, int gate, int16_t *sums,
                         const int16_t *weights, const int32_t *bias, int64_t units) {
    int64_t total = 0, squares = 0;
    for (int64_t i = 0; i < units; i++) {
        total += sums[i];
        squares += (int64_t)sums[i] * sums[i];
    }
    int64_t mean = total * 1024 / units;
    int64_t variance = (squares * ((1 << 20) / units) - mean * mean) / (1 << 20);
    if (variance < 1)
        variance = factors->stand_in_variances[gate];
    ulna_multiplier inverse_deviation = ulna_inverse_sqrt((int32_t)variance);
    for (int64_t i = 0; i < units; i++) {
        int64_t normal = ulna_scale((int32_t)((int64_t)sums[i] * 1024 - mean), inverse_deviation);
        int64_t weighted = ulna_shift_rounding(normal * weights[i] + bias[i], 10);
        sums[i] = ulna_saturate_16(ulna_scale((int32_t)weighted, factors->norms[gate]));
    }
}
