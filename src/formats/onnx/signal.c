/* Spectra, and the windows and filters that go with them. */
#include "formats/onnx/lowering.h"

static ulna_tensor *as_size(ulna_builder *b, ulna_tensor *x) {
    return as_vector(b, cast(b, x, ULNA_INT64));
}

/* The whole spectrum of a real signal, from its first half. Frequencies are the next to last axis.
 */
static ulna_tensor *mirror(ulna_builder *b, ulna_tensor *half, ulna_tensor *length) {
    ulna_tensor *kept = plus(b, with_number(b, ULNA_BINARY_DIV, length, 2), 1);
    half = pad_or_crop(b, half, ULNA_INTEGERS(b, -2, -1), CONCAT(b, 0, kept, ULNA_INTEGERS(b, 2)),
                       NULL);
    ulna_tensor *sources =
        subtract(b, subtract(b, length, kept), integer_range(b, 0, subtract(b, length, kept)));
    ulna_tensor *conjugates =
        multiply(b, gather(b, half, -2, sources), cast_like(b, ULNA_INTEGERS(b, 1, -1), half));
    return CONCAT(b, -2, half, conjugates);
}

/* Swaps an axis, which may be computed, with the next to last. */
static ulna_tensor *swap_axis(ulna_builder *b, ulna_tensor *x, ulna_tensor *axis) {
    ulna_tensor *order = integer_range(b, 0, rank_of(b, x)), *target = ULNA_INTEGERS(b, -2);
    order = override_axes(b, order, CONCAT(b, 0, axis, target),
                          gather(b, order, 0, CONCAT(b, 0, target, axis)));
    return transpose(b, x, order);
}

static ulna_tensor *lower_dft(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_dft_attrs attrs = {-2, ulna_onnx_flag(n, "inverse", false),
                            ulna_onnx_flag(n, "onesided", false)};
    ulna_tensor *axis = n->inputs[2]
                            ? as_size(b, n->inputs[2])
                            : ULNA_INTEGERS(b, ulna_onnx_int(n, "axis", n->opset < 20 ? 1 : -2));
    ulna_tensor *x = swap_axis(b, n->inputs[0], axis);
    ulna_tensor *length = n->inputs[1] ? as_size(b, n->inputs[1]) : NULL;
    bool gives_real = attrs.inverse && attrs.one_sided;
    if (gives_real) {
        x = mirror(b, x, length ? length : times(b, plus(b, dimension(b, x, -2), -1), 2));
        attrs.one_sided = false;
    } else if (length) {
        x = pad_or_crop(b, x, ULNA_INTEGERS(b, -2), length, NULL);
    }
    ulna_tensor *y = ULNA_BUILD(b, ULNA_OP_DFT, &attrs, x);
    return swap_axis(b, gives_real ? slice(b, y, -1, 0, 1) : y, axis);
}

static ulna_tensor *lower_stft(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *x = n->inputs[0], *step = as_size(b, n->inputs[1]), *window = n->inputs[2];
    if (x->shape.rank == 2) /* as PyTorch exports a real signal */
        x = unsqueeze(b, x, 2);
    ulna_tensor *samples = dimension(b, x, 1);
    ulna_tensor *length = n->inputs[3] ? as_size(b, n->inputs[3])
                          : window     ? shape_of(b, window)
                                       : samples;
    ulna_tensor *count = divide(b, add(b, subtract(b, samples, length), step), step);
    ulna_tensor *starts = unsqueeze(b, multiply(b, integer_range(b, 0, count), step), 1);
    ulna_tensor *frames = gather(b, x, 1, add(b, starts, integer_range(b, 0, length)));
    if (window)
        frames = multiply(b, frames, unsqueeze(b, window, 1));
    ulna_dft_attrs attrs = {.axis = 2, .one_sided = ulna_onnx_flag(n, "onesided", true)};
    return ULNA_BUILD(b, ULNA_OP_DFT, &attrs, frames);
}

static ulna_tensor *as_f64(ulna_builder *b, ulna_tensor *x) {
    return cast(b, x, ULNA_FLOAT64);
}

static ulna_tensor *in_output_type(const ulna_onnx_node *n, ulna_tensor *y) {
    return cast(n->b, y, ulna_onnx_type(n, "output_datatype", ULNA_FLOAT32));
}

/* a0 - a1 cos(angle) + a2 cos(2 angle) */
static ulna_tensor *cosine_window(const ulna_onnx_node *n, double a0, double a1, double a2) {
    ulna_builder *b = n->b;
    ulna_tensor *period = plus(b, as_f64(b, n->inputs[0]), ulna_onnx_flag(n, "periodic", true) - 1);
    ulna_tensor *angles =
        divide(b, times(b, as_f64(b, integer_range(b, 0, n->inputs[0])), 2 * M_PI), period);
    ulna_tensor *first = times(b, unary(b, ULNA_UNARY_COS, angles), -a1);
    ulna_tensor *second = times(b, unary(b, ULNA_UNARY_COS, times(b, angles, 2)), a2);
    return in_output_type(n, plus(b, add(b, first, second), a0));
}

static ulna_tensor *lower_hann(ulna_onnx_node *n) {
    return cosine_window(n, 0.5, 0.5, 0);
}

static ulna_tensor *lower_hamming(ulna_onnx_node *n) {
    if (n->opset < 29)
        return cosine_window(n, 25.0 / 46, 21.0 / 46, 0);
    return cosine_window(n, ulna_onnx_float(n, "alpha", 0.54F), ulna_onnx_float(n, "beta", 0.46F),
                         0);
}

static ulna_tensor *lower_blackman(ulna_onnx_node *n) {
    return cosine_window(n, 0.42, 0.5, 0.08);
}

/* The mel scale is about linear below this frequency, and logarithmic above. */
#define MEL_CORNER_HERTZ 700

/* The mel scale, but for a constant factor. */
static ulna_tensor *pitch_of(ulna_builder *b, ulna_tensor *hertz) {
    return unary(b, ULNA_UNARY_LOG, plus(b, times(b, as_f64(b, hertz), 1.0 / MEL_CORNER_HERTZ), 1));
}

/* One side of a triangle, which is 1 at a distance of 0 and may have no width. */
static ulna_tensor *slope(ulna_builder *b, ulna_tensor *distance, ulna_tensor *width) {
    return plus(b, divide(b, distance, with_number(b, ULNA_BINARY_MAX, width, 1)), 1);
}

static ulna_tensor *lower_mel_weight_matrix(ulna_onnx_node *n) {
    ulna_builder *b = n->b;
    ulna_tensor *point_count = plus(b, n->inputs[0], 2), *length = n->inputs[1];
    ulna_tensor *low = pitch_of(b, n->inputs[3]);
    ulna_tensor *step =
        divide(b, subtract(b, pitch_of(b, n->inputs[4]), low), as_f64(b, point_count));
    ulna_tensor *pitches =
        add(b, multiply(b, as_f64(b, integer_range(b, 0, point_count)), step), low);
    ulna_tensor *hertz = times(b, plus(b, unary(b, ULNA_UNARY_EXP, pitches), -1), MEL_CORNER_HERTZ);
    ulna_tensor *points =
        binary(b, ULNA_BINARY_FLOOR_DIV, multiply(b, hertz, as_f64(b, plus(b, length, 1))),
               as_f64(b, n->inputs[2]));

    ulna_tensor *bin_count = plus(b, with_number(b, ULNA_BINARY_DIV, length, 2), 1);
    ulna_tensor *bins = unsqueeze(b, as_f64(b, integer_range(b, 0, bin_count)), 1);
    ulna_tensor *peaks = slice(b, points, 0, 1, -1);
    ulna_tensor *rise =
        slope(b, subtract(b, bins, peaks), subtract(b, peaks, slice(b, points, 0, 0, -2)));
    ulna_tensor *fall =
        slope(b, subtract(b, peaks, bins), subtract(b, slice(b, points, 0, 2, INT64_MAX), peaks));
    return in_output_type(n, clamp(b, minimum(b, rise, fall), 0, 1));
}

const ulna_onnx_row ulna_onnx_signal_rows[] = {
    {"BlackmanWindow", lower_blackman, 1, 1, 0},
    {"DFT", lower_dft, 1, 3, 0},
    {"HammingWindow", lower_hamming, 1, 1, 0},
    {"HannWindow", lower_hann, 1, 1, 0},
    {"MelWeightMatrix", lower_mel_weight_matrix, 5, 5, 0},
    {"STFT", lower_stft, 2, 4, 0},
    {0},
};
