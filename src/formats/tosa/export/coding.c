#include "formats/tosa/export/coding.h"

#include <math.h>

enum {
    /* The shifts that TOSA's RESCALE allows. */
    MIN_SHIFT = 2,
    MAX_SHIFT = 62,
};

static const tosa_coding reals = {TOSA_FP32, 1, 0};

static ulna_tosa_type stored_type(tosa_program *p, const ulna_tensor *tensor) {
    static const ulna_tosa_type types[] = {
        [ULNA_FLOAT32] = TOSA_FP32, [ULNA_FLOAT16] = TOSA_FP16, [ULNA_BOOL] = TOSA_BOOL,
        [ULNA_INT4] = TOSA_INT8,    [ULNA_UINT4] = TOSA_INT8,   [ULNA_INT8] = TOSA_INT8,
        [ULNA_UINT8] = TOSA_INT8,   [ULNA_INT16] = TOSA_INT16,  [ULNA_INT32] = TOSA_INT32,
        [ULNA_INT64] = TOSA_INT32,
    };
    bool is_packed = ulna_type_bits(tensor->type) < 8 && !tensor->is_constant;
    if (tensor->type < ULNA_COUNT_OF(types) && types[tensor->type] && !is_packed)
        return types[tensor->type];
    return ulna_tosa_refuse(p, "TOSA's profiles have no %s", ulna_type_name(tensor->type)).type;
}

tosa_coding ulna_tosa_coding_of(tosa_program *p, const ulna_tensor *tensor) {
    const ulna_quant *quant = &tensor->quant;
    if (quant->count > 1)
        ulna_tosa_refuse(p, "only weights can be quantized per axis or block");
    return (tosa_coding){stored_type(p, tensor), quant->count ? quant->scales[0] : 1,
                         (quant->count ? quant->zero_points[0] : 0) - ulna_tosa_offset_of(tensor)};
}

bool ulna_tosa_is_quantized(const ulna_tensor *tensor) {
    return (tensor->type == ULNA_INT8 || tensor->type == ULNA_UINT8) && tensor->quant.count == 1 &&
           tensor->quant.scales[0] > 0;
}

tosa_value ulna_tosa_stored(tosa_program *p, const ulna_tensor *tensor) {
    ulna_tosa_type type = stored_type(p, tensor);
    if (!tensor->data) {
        tosa_value x = p->values[tensor->id];
        /* Its producer may have been refused. */
        return x.type && p->status == ULNA_OK ? x : ulna_tosa_add_input(p, "", type, tensor->shape);
    }
    if (ulna_type_from_tosa(type) == tensor->type && type != TOSA_BOOL)
        return (tosa_value){type, tensor->shape, tensor->data, NULL};
    ulna_value source = ulna_tensor_value(tensor), view;
    tosa_value y = ulna_tosa_constant(p, type, tensor->shape, &view);
    for (int64_t i = 0; i < ulna_shape_count(&view.shape); i++) {
        int64_t integer = ulna_value_get_integer(&source, i) - ulna_tosa_offset_of(tensor);
        if (integer < INT32_MIN || integer > INT32_MAX)
            ulna_tosa_refuse(p, "constant '%s' does not fit in 32 bits", tensor->name);
        ulna_value_set_integer(&view, i, integer);
    }
    return y;
}

static tosa_value recode_constant(tosa_program *p, const ulna_tensor *tensor, tosa_coding to) {
    ulna_value source = ulna_tensor_value(tensor), view;
    tosa_value y = ulna_tosa_constant(p, to.type, tensor->shape, &view);
    bool rounds = ulna_type_is_integer(view.type);
    for (int64_t i = 0, count = ulna_shape_count(&view.shape); i < count; i++) {
        double real = ulna_value_get(&source, i);
        ulna_value_set(&view, i, rounds ? rint(real / to.scale) + to.zero : real);
    }
    return y;
}

static tosa_value encode(tosa_program *p, tosa_value real, tosa_coding to) {
    real = ulna_tosa_with(p, TOSA_ADD, ulna_tosa_with(p, TOSA_MUL, real, 1 / to.scale), to.zero);
    return ulna_tosa_cast(p, real, to.type);
}

static bool are_equal(tosa_coding a, tosa_coding b) {
    return a.type == b.type && a.scale == b.scale && a.zero == b.zero;
}

tosa_value ulna_tosa_recoded(tosa_program *p, const ulna_tensor *tensor, tosa_coding to) {
    if (tensor->data && !(tensor->type == ULNA_FLOAT32 && are_equal(to, reals)))
        return recode_constant(p, tensor, to);
    tosa_coding from = ulna_tosa_coding_of(p, tensor);
    tosa_value x = ulna_tosa_stored(p, tensor);
    if (are_equal(from, to))
        return x;
    bool are_integers = ulna_type_is_integer(tensor->type) && from.scale > 0 && to.scale > 0 &&
                        to.type >= TOSA_INT8 && to.type <= TOSA_INT32;
    if (are_integers && from.type == TOSA_INT8 && (to.type == TOSA_INT8 || to.zero == 0))
        return ulna_tosa_requantize(p, x, from, to);
    x = ulna_tosa_with(p, TOSA_ADD, ulna_tosa_cast(p, x, TOSA_FP32), -from.zero);
    return encode(p, ulna_tosa_with(p, TOSA_MUL, x, from.scale), to);
}

tosa_value ulna_tosa_real(tosa_program *p, const ulna_tensor *tensor) {
    return ulna_tosa_recoded(p, tensor, reals);
}

tosa_value ulna_tosa_store(tosa_program *p, tosa_value real, const ulna_tensor *tensor) {
    return encode(p, real, ulna_tosa_coding_of(p, tensor));
}

tosa_value ulna_tosa_multiples(tosa_program *p, const ulna_tensor *tensor, double lsb) {
    return ulna_tosa_recoded(p, tensor, (tosa_coding){TOSA_INT32, lsb, 0});
}

/* factor = multiplier / 2 ^ shift, with 31 bits in the multiplier where the shift allows. */
static void split_factor(tosa_program *p, double factor, int64_t *multiplier, int64_t *shift) {
    int exponent;
    frexp(factor, &exponent);
    *shift = ulna_min(31 - exponent, MAX_SHIFT);
    if (*shift < MIN_SHIFT || !(factor >= 0) || isinf(factor)) {
        ulna_tosa_refuse(p, "TOSA cannot rescale by %g", factor);
        factor = 0;
    }
    *multiplier = ulna_min(llround(ldexp(factor, (int)*shift)), INT32_MAX);
}

static tosa_value rescale(tosa_program *p, tosa_value x, int32_t zero, const double *lsbs,
                          int64_t count, tosa_coding to, bool from_unsigned, bool to_unsigned) {
    ulna_value multipliers, shifts;
    tosa_value multiplier = ulna_tosa_constant(p, TOSA_INT32, TOSA_DIMS(count), &multipliers);
    tosa_value shift = ulna_tosa_constant(p, TOSA_INT8, TOSA_DIMS(count), &shifts);
    for (int64_t i = 0; shifts.data && i < count; i++) {
        int64_t whole, bits;
        split_factor(p, lsbs[i] / to.scale, &whole, &bits);
        ulna_value_set_integer(&multipliers, i, whole);
        ulna_value_set_integer(&shifts, i, bits);
    }
    tosa_attrs attrs = {{
        [TOSA_RESCALE_SCALE32].scalar = true,
        [TOSA_RESCALE_ROUNDING].scalar = TOSA_SINGLE_ROUND,
        [TOSA_RESCALE_PER_CHANNEL].scalar = count > 1,
        [TOSA_RESCALE_INPUT_UNSIGNED].scalar = from_unsigned,
        [TOSA_RESCALE_OUTPUT_UNSIGNED].scalar = to_unsigned,
    }};
    return TOSA_EMIT(p, TOSA_RESCALE, &attrs, to.type, x.shape, x, multiplier, shift,
                     ulna_tosa_number(p, x.type, zero), ulna_tosa_number(p, to.type, to.zero));
}

tosa_value ulna_tosa_rescale(tosa_program *p, tosa_value x, int32_t zero, const double *lsbs,
                             int64_t lsb_count, tosa_coding to) {
    return rescale(p, x, zero, lsbs, lsb_count, to, false, false);
}

tosa_value ulna_tosa_requantize(tosa_program *p, tosa_value x, tosa_coding from, tosa_coding to) {
    return are_equal(from, to) ? x : ulna_tosa_rescale(p, x, from.zero, &from.scale, 1, to);
}

/* An unsigned zero point of 128 has the byte of INT8_MIN. */

tosa_value ulna_tosa_from_unsigned(tosa_program *p, tosa_value x) {
    return rescale(p, x, INT8_MIN, &reals.scale, 1, (tosa_coding){TOSA_INT8, 1, 0}, true, false);
}

tosa_value ulna_tosa_to_unsigned(tosa_program *p, tosa_value x) {
    return rescale(p, x, 0, &reals.scale, 1, (tosa_coding){TOSA_INT8, 1, INT8_MIN}, false, true);
}
