/* Fourier transforms and audio features. Between these operators a complex number is one complex64,
 * and within them it is two f32. */
#include <math.h>

#include "formats/lowerings/lowering.h"

static ulna_tensor *as_pairs(const ulna_source_op *op) {
    ulna_builder *b = op->b;
    if (op->inputs[0]->type != ULNA_COMPLEX64)
        return ulna_build_fail(b, ULNA_ERROR_INVALID, "the input must be complex64, not %s",
                               ulna_type_name(op->inputs[0]->type));
    return bitcast(b, op->inputs[0], ULNA_FLOAT32, NULL);
}

enum {
    REAL_PART,
    IMAGINARY_PART
};

static void lower_part(ulna_source_op *op) {
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_GATHER,
                    &(ulna_gather_attrs){.axis = -1}, as_pairs(op),
                    integer(op->b, op->lowering->kind));
}

static void lower_complex_abs(ulna_source_op *op) {
    ULNA_BUILD_INTO(op->b, ulna_lowering_output(op, 0), ULNA_OP_MAGNITUDE, NULL, as_pairs(op));
}

/* Crops the last two axes of `x` to `lengths`, or pads them with zeros. */
static ulna_tensor *fit(const ulna_source_op *op, ulna_tensor *x, int rank, ulna_tensor *lengths) {
    ulna_builder *b = op->b;
    ulna_tensor *growth = subtract(b, lengths, dimensions(b, x, -2, ULNA_MAX_RANK));
    const int64_t zeros_around[] = {rank - 2, 0, 1, 0};
    ulna_tensor *pads =
        pad(b, ULNA_PAD_CONSTANT, unsqueeze(b, growth, 1),
            ulna_build_constant(b, ULNA_INT64, (ulna_shape){2, {2, 2}}, zeros_around), NULL);
    return pad(b, ULNA_PAD_CONSTANT, x, pads, NULL);
}

/* The one-sided spectrum along the last axis: the frequencies from 0 to half the sample rate. */
static ulna_tensor *real_spectrum(ulna_builder *b, ulna_tensor *x) {
    ulna_dft_attrs attrs = {.axis = -2, .one_sided = true};
    return ULNA_BUILD(b, ULNA_OP_DFT, &attrs, unsqueeze(b, x, -1));
}

static void lower_rfft_2d(ulna_source_op *op) {
    ulna_builder *b = op->b;
    ulna_tensor *x = op->inputs[0];
    ulna_tensor *lengths = JOIN_INTEGERS(b, op->inputs[1]);
    int rank = ulna_lowering_rank(op, x);
    if (rank < 2 || ulna_lowering_static_dim(op, lengths, 0) != 2)
        ulna_build_fail(b, ULNA_ERROR_INVALID, "it needs two lengths, and two axes to transform");
    ulna_tensor *y = real_spectrum(b, fit(op, x, rank, lengths));
    /* Converters write a one-dimensional transform as one of a single row. */
    double rows;
    if (!ulna_tensor_scalar(slice(b, lengths, 0, 0, 1), &rows) || rows != 1)
        y = ULNA_BUILD(b, ULNA_OP_DFT, &(ulna_dft_attrs){.axis = -3}, y);
    ULNA_BUILD_INTO(b, ulna_lowering_output(op, 0), ULNA_OP_BITCAST, NULL, y);
}

/* Audio features. Their tables are written as float64 nodes, which fold when they can. */

static int32_t count_option(const ulna_source_op *op, const char *name, int32_t fallback,
                            int32_t least) {
    int32_t count = ulna_option_int(op, name, fallback);
    if (count < least)
        ulna_build_fail(op->b, ULNA_ERROR_INVALID, "%s is %d, but must be at least %d", name, count,
                        least);
    return count < least ? least : count;
}

/* Makes the float64 vector first, first + 1, ... of `count` elements. */
static ulna_tensor *ramp(ulna_builder *b, double first, int64_t count) {
    ulna_tensor *indices = integer_range(b, 0, ULNA_INTEGERS(b, count));
    return with_number(b, ULNA_BINARY_ADD, cast(b, indices, ULNA_FLOAT64), first);
}

/* The periodic Hann window: sin^2(pi i / length). */
static ulna_tensor *hann_window(ulna_builder *b, int32_t length) {
    ulna_tensor *angles = with_number(b, ULNA_BINARY_MUL, ramp(b, 0, length), M_PI / length);
    ulna_tensor *sines = unary(b, ULNA_UNARY_SIN, angles);
    return cast(b, unary(b, ULNA_UNARY_SQUARE, sines), ULNA_FLOAT32);
}

/* From [samples, channels] to [channels, frames, length]. */
static ulna_tensor *cut_into_frames(const ulna_source_op *op, ulna_tensor *audio, int32_t length,
                                    int32_t stride) {
    ulna_builder *b = op->b;
    ulna_tensor *samples = squeeze_axes(b, dimensions(b, audio, 0, 1), NULL);
    ulna_tensor *end = subtract(b, samples, integer(b, length - 1));
    ulna_tensor *starts =
        ULNA_BUILD(b, ULNA_OP_RANGE, NULL, integer(b, 0), end, integer(b, stride));
    ulna_tensor *indices =
        add(b, unsqueeze(b, starts, 1), integer_range(b, 0, ULNA_INTEGERS(b, length)));
    ulna_tensor *channels = TRANSPOSE(b, audio, 1, 0);
    return gather(b, channels, 1, indices);
}

static void lower_spectrogram(ulna_source_op *op) {
    ulna_builder *b = op->b;
    int32_t length = count_option(op, "window_size", 0, 2);
    int32_t stride = count_option(op, "stride", 0, 1);
    int64_t padded = 2;
    while (padded < length)
        padded *= 2;
    ulna_tensor *frames = cut_into_frames(op, op->inputs[0], length, stride);
    frames = multiply(b, frames, hann_window(b, length));
    const int64_t pads[3][2] = {[2] = {0, padded - length}};
    frames = pad(b, ULNA_PAD_CONSTANT, frames,
                 ulna_build_constant(b, ULNA_INT64, (ulna_shape){2, {3, 2}}, pads), NULL);
    ulna_tensor *y = ULNA_BUILD(b, ULNA_OP_MAGNITUDE, NULL, real_spectrum(b, frames));
    if (ulna_option_bool(op, "magnitude_squared", false))
        y = unary(b, ULNA_UNARY_SQUARE, y);
    ulna_lowering_set_output(op, 0, y);
}

/* The mel scale is proportional to log(this + hertz). */
#define MEL_CORNER_HERTZ 700.0

/* [bins, bands]: triangles that are evenly spaced on the mel scale, each reaching the centres of
 * its neighbours. As in HTK, a bin counts only if all of it lies above the lower limit. */
static ulna_tensor *mel_filters(const ulna_source_op *op, int64_t bins, int32_t bands) {
    ulna_builder *b = op->b;
    double lower = ulna_option_float(op, "lower_frequency_limit", 20);
    double upper = ulna_option_float(op, "upper_frequency_limit", 4000);
    if (!(lower >= 0 && upper > lower) || bins < 2)
        return ulna_build_fail(b, ULNA_ERROR_INVALID, "%lld bins cannot span %g to %g Hz",
                               (long long)bins, lower, upper);
    ulna_tensor *rate = cast(b, JOIN_INTEGERS(b, op->inputs[1]), ULNA_FLOAT64);
    ulna_tensor *width = with_number(b, ULNA_BINARY_DIV, rate, 2 * (double)(bins - 1));
    ulna_tensor *edges = multiply(b, ramp(b, -0.5, bins), width);
    ulna_tensor *counts = with_number(b, ULNA_BINARY_GREATER, edges, lower);

    double origin = MEL_CORNER_HERTZ + lower;
    double spacing = log((MEL_CORNER_HERTZ + upper) / origin) / (bands + 1.0);
    ulna_tensor *places = multiply(b, ramp(b, 0, bins), width);
    places = with_number(b, ULNA_BINARY_ADD, places, MEL_CORNER_HERTZ);
    places = unary(b, ULNA_UNARY_LOG, with_number(b, ULNA_BINARY_DIV, places, origin));
    places = with_number(b, ULNA_BINARY_DIV, places, spacing);
    places = choose(b, counts, places, ulna_build_scalar(b, ULNA_FLOAT64, 0));

    ulna_tensor *offsets = subtract(b, unsqueeze(b, places, 1), ramp(b, 1, bands));
    ulna_tensor *weights = linear(b, unary(b, ULNA_UNARY_ABS, offsets), -1, 1);
    return cast(b, clamp(b, weights, 0, 1), ULNA_FLOAT32);
}

/* [length, kept]: the first columns of the cosine transform of type II. */
static ulna_tensor *cosine_basis(ulna_builder *b, int32_t length, int32_t kept) {
    ulna_tensor *angles = multiply(b, unsqueeze(b, ramp(b, 0.5, length), 1), ramp(b, 0, kept));
    angles = with_number(b, ULNA_BINARY_MUL, angles, M_PI / length);
    ulna_tensor *basis =
        with_number(b, ULNA_BINARY_MUL, unary(b, ULNA_UNARY_COS, angles), sqrt(2.0 / length));
    return cast(b, basis, ULNA_FLOAT32);
}

static void lower_mfcc(ulna_source_op *op) {
    const float least_energy = 1e-12F;
    ulna_builder *b = op->b;
    int32_t kept = count_option(op, "dct_coefficient_count", 13, 1);
    int32_t bands = count_option(op, "filterbank_channel_count", 40, kept);
    ulna_tensor *filters = mel_filters(op, ulna_lowering_static_dim(op, op->inputs[0], -1), bands);
    ulna_tensor *y = unary(b, ULNA_UNARY_SQRT, op->inputs[0]);
    y = matmul(b, y, filters, false);
    y = unary(b, ULNA_UNARY_LOG, clamp(b, y, least_energy, INFINITY));
    ULNA_BUILD_INTO(b, ulna_lowering_output(op, 0), ULNA_OP_MATMUL, NULL, y,
                    cosine_basis(b, bands, kept));
}

/* clang-format off */
const ulna_lowering ulna_signal_lowerings[] = {
    ULNA_LOWERING(COMPLEX_ABS, 1, 1, lower_complex_abs, 0),
    ULNA_LOWERING(IMAG, 1, 1, lower_part, IMAGINARY_PART),
    ULNA_LOWERING(REAL, 1, 1, lower_part, REAL_PART),
    ULNA_LOWERING(RFFT2D, 2, 1, lower_rfft_2d, 0),
    ULNA_CUSTOM_LOWERING("AudioSpectrogram", 1, 1, lower_spectrogram, 0),
    ULNA_CUSTOM_LOWERING("Mfcc", 2, 1, lower_mfcc, 0),
    {0},
};
/* clang-format on */
