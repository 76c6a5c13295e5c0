/* DFT */
#include <math.h>

#include "ops/signal/fft.h"
#include "ops/signal/signal.h"
#include "ops/support/types.h"
#include "ops/support/walk.h"

/* A real signal of even length is transformed as half as many complex numbers. */
static bool is_packed(const ulna_shape *shape, int64_t length) {
    return ulna_shape_last(shape) == 1 && length % 2 == 0;
}

static ulna_status infer(ulna_call *call) {
    const ulna_dft_attrs *attrs = call->attrs;
    const ulna_shape *x = &call->inputs[0]->shape;
    int64_t parts = ulna_shape_last(x);
    int axis;
    ULNA_TRY(ulna_resolve_axis(attrs->axis, x->rank, &axis, call->error));
    if (axis == x->rank - 1 || parts == 0 || parts > 2)
        return ulna_refuse(call->error,
                           "cannot transform axis %d of %s: the last axis must hold a real part, "
                           "and perhaps an imaginary one",
                           axis, ulna_shape_text(x).text);
    int64_t length = x->dims[axis];
    if (length > ULNA_FFT_MAX_LENGTH)
        return ulna_fail(call->error, ULNA_ERROR_UNSUPPORTED, "length %" PRId64 " is too long",
                         length);
    ulna_shape *y = &call->outputs[0]->shape;
    *y = *x;
    y->dims[x->rank - 1] = 2;
    if (length <= 0)
        return ULNA_OK;
    if (attrs->one_sided)
        y->dims[axis] = length / 2 + 1;
    int64_t memory = is_packed(x, length) ? ulna_fft_memory(length / 2) + length / 4 + 1 + length
                                          : ulna_fft_memory(length);
    return ulna_reserve_scratch(call, memory, sizeof(ulna_complex));
}

/* Separates the spectra of the even and odd samples, and joins them into that of the signal. */
static void unpack(const ulna_complex *packed, int64_t half, const ulna_complex *roots,
                   bool one_sided, ulna_complex *spectrum) {
    for (int64_t k = 0; k <= half / 2; k++) {
        ulna_complex a = packed[k], b = ulna_conjugate(packed[k == 0 ? 0 : half - k]);
        ulna_complex even = (a + b) * 0.5, odd = ulna_complex_multiply(a - b, roots[k]);
        spectrum[k] = even + odd;
        spectrum[half - k] = ulna_conjugate(even - odd);
    }
    for (int64_t k = 1; !one_sided && k < half; k++)
        spectrum[half + k] = ulna_conjugate(spectrum[half - k]);
}

/* `first` and `stride` count complex numbers here. An inverse transform is a forward one that is
 * conjugated on both sides. */
static void load(const ulna_value *x, int64_t first, const ulna_lines *lines, bool conjugate,
                 ulna_complex *numbers) {
    int64_t parts = ulna_shape_last(&x->shape);
    for (int64_t i = 0; i < lines->length; i++) {
        double pair[2] = {0};
        ulna_value_get_many(x, (first + i * lines->stride) * parts, 1, parts, pair);
        numbers[i] = (ulna_complex){pair[0], conjugate ? -pair[1] : pair[1]};
    }
}

static void store(const ulna_value *y, int64_t first, const ulna_lines *lines, ulna_complex factors,
                  const ulna_complex *numbers) {
    float *floats = y->type == ULNA_FLOAT32 ? y->data : NULL;
    for (int64_t i = 0; i < lines->length; i++) {
        ulna_complex number = numbers[i] * factors;
        int64_t index = 2 * (first + i * lines->stride);
        if (floats) {
            floats[index] = (float)number[0];
            floats[index + 1] = (float)number[1];
        } else {
            ulna_value_set(y, index, number[0]);
            ulna_value_set(y, index + 1, number[1]);
        }
    }
}

static ulna_lines signals_of(const ulna_value *value, int32_t axis) {
    ulna_shape numbers = value->shape;
    int index = ulna_axis_index(axis, numbers.rank--);
    return ulna_lines_of(&numbers, index, index);
}

static ulna_status run(ulna_call *call) {
    const ulna_dft_attrs *attrs = call->attrs;
    const ulna_value *x = call->inputs[0], *y = call->outputs[0];
    ulna_lines in = signals_of(x, attrs->axis), out = signals_of(y, attrs->axis);
    bool packed = is_packed(&x->shape, in.length);
    ulna_fft fft = ulna_fft_set_up(packed ? in.length / 2 : in.length, call->scratch);
    ulna_complex *roots = fft.data + ulna_fft_memory(fft.length);
    ulna_complex *unpacked = packed ? roots + in.length / 4 + 1 : NULL;
    for (int64_t k = 0; packed && k <= in.length / 4; k++)
        roots[k] = ulna_complex_multiply(ulna_root_of_unity(k, in.length), (ulna_complex){0, -0.5});
    ulna_complex factors = {1, 1};
    if (attrs->inverse)
        factors = ulna_conjugate(factors) / (double)in.length;

    for (int64_t line = 0; line < in.count; line++) {
        int64_t first = ulna_line_start(&in, line);
        if (packed)
            ulna_value_get_many(x, first, in.stride, in.length, (double *)fft.data);
        else
            load(x, first, &in, attrs->inverse, fft.data);
        const ulna_complex *spectrum = ulna_fft_run(&fft);
        if (packed)
            unpack(spectrum, fft.length, roots, attrs->one_sided, unpacked);
        store(y, ulna_line_start(&out, line), &out, factors, packed ? unpacked : spectrum);
    }
    return ULNA_OK;
}

static double operations(const ulna_call *call) {
    const ulna_dft_attrs *attrs = call->attrs;
    double length = (double)signals_of(call->inputs[0], attrs->axis).length;
    return 2.5 * ulna_count_input_elements(call) * log2(fmax(length, 1));
}

static const ulna_attr_info attributes[] = {
    ULNA_INT_ATTR(ulna_dft_attrs, axis),
    ULNA_BOOL_ATTR(ulna_dft_attrs, inverse),
    ULNA_BOOL_ATTR(ulna_dft_attrs, one_sided),
    {0},
};

const ulna_op_def ulna_dft_op = {
    .op = ULNA_OP_DFT,
    .name = "dft",
    .min_inputs = 1,
    .max_inputs = 1,
    .min_outputs = 1,
    .max_outputs = 1,
    .attrs = attributes,
    .attrs_size = sizeof(ulna_dft_attrs),
    .check = ulna_check_signal,
    .infer = infer,
    .run = run,
    .operations = operations,
};
