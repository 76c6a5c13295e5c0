/* Resizing and Fourier transforms. */
#include "formats/tosa/import/lowering.h"

/* TOSA places pixels in exact fractions, so each axis is resized by gathering. Integers come out
 * multiplied by the unit. */
static ulna_tensor *resize_axis(const ulna_tosa_node *n, ulna_tensor *x, int32_t axis,
                                const ulna_tosa_sampling *sampling, bool interpolates) {
    ulna_builder *b = n->b;
    int64_t inputs = n->inputs[0]->shape.dims[axis];
    int64_t outputs = ulna_tosa_result(n)->shape.dims[axis];
    if (ulna_tosa_failed(n) || !ulna_tosa_sampling_is_valid(sampling, inputs, outputs))
        return ulna_tosa_invalid(n,
                                 "the scale, offset and border of axis %d are out of range, or "
                                 "do not give the output's size",
                                 axis);
    double unit = ulna_type_is_float(x->type) ? (double)sampling->unit : 1;
    ulna_tensor *sum = NULL;
    for (int side = 0; side < (interpolates ? 2 : 1); side++) {
        ulna_value indices, weights;
        ulna_tensor *where = ulna_tosa_blank(b, ULNA_INT32, (ulna_shape){1, {outputs}}, &indices);
        ulna_tensor *weight =
            ulna_tosa_blank(b, x->type, (ulna_shape){4 - axis, {outputs, 1, 1}}, &weights);
        for (int64_t i = 0; weight && i < outputs; i++) {
            ulna_tosa_sample at = ulna_tosa_sample_at(sampling, inputs, i);
            ulna_value_set_integer(&indices, i,
                                   !interpolates ? ulna_tosa_nearest(sampling, at)
                                   : side        ? at.after
                                                 : at.before);
            ulna_value_set(&weights, i,
                           (double)(side ? at.distance : sampling->unit - at.distance) / unit);
        }
        ulna_tensor *term = gather(b, x, axis, where);
        if (interpolates)
            term = multiply(b, term, weight);
        sum = side ? add(b, sum, term) : term;
    }
    return sum;
}

static ulna_tensor *lower_resize(ulna_tosa_node *n) {
    int64_t scale[4], offset[2], border[2];
    ulna_tosa_constants(n, 1, "the scale", 4, scale);
    ulna_tosa_constants(n, 2, "the offset", 2, offset);
    ulna_tosa_constants(n, 3, "the border", 2, border);
    bool interpolates = ulna_tosa_choice(n, 0, "the mode", TOSA_BILINEAR) == TOSA_BILINEAR;
    ulna_tensor *x = n->inputs[0];
    ulna_type type = ulna_tosa_result_type(n);
    if (!ulna_tosa_expect_rank(n, 0, 4) || ulna_tosa_result(n)->shape.rank != 4)
        return ulna_tosa_invalid(n, "the output must have rank 4");
    if (ulna_type_is_integer(type) && interpolates != (type != x->type))
        return ulna_tosa_invalid(n, "integers are widened by BILINEAR, and only by it");
    if (interpolates)
        x = cast(n->b, x, ulna_type_is_float(type) ? ULNA_FLOAT32 : type);
    for (size_t i = 0; i < 2; i++) {
        ulna_tosa_sampling sampling = {scale[2 * i], scale[2 * i + 1], offset[i], border[i]};
        x = resize_axis(n, x, 1 + (int32_t)i, &sampling, interpolates);
    }
    return cast(n->b, x, type);
}

/* TOSA's inverse does not divide: it is the forward transform with both parts swapped. */
static ulna_tensor *lower_fft(ulna_tosa_node *n) {
    ulna_builder *b = n->b;
    bool is_real = n->op == TOSA_RFFT2D, swaps = !is_real && ulna_tosa_flag(n, 0);
    ulna_shape shape = n->inputs[0]->shape;
    if (!ulna_tosa_expect_rank(n, 0, 3))
        return NULL;
    if ((shape.dims[1] & (shape.dims[1] - 1)) || (shape.dims[2] & (shape.dims[2] - 1)))
        return ulna_tosa_invalid(n, "the height and the width must be powers of two");
    ulna_tensor *last_axis = ULNA_INTEGERS(b, 3), *parts[2] = {0};
    for (size_t i = 0; i < n->input_count; i++)
        parts[i ^ swaps] = unsqueeze_axes(b, n->inputs[i], last_axis);
    ulna_tensor *x = concat_list(b, 3, parts, n->input_count);
    x = ULNA_BUILD(b, ULNA_OP_DFT, (&(ulna_dft_attrs){.axis = 2, .one_sided = is_real}), x);
    x = ULNA_BUILD(b, ULNA_OP_DFT, &(ulna_dft_attrs){.axis = 1}, x);
    for (int i = 0; i < 2; i++)
        n->outputs[i ^ swaps] = gather(b, x, 3, ulna_build_scalar(b, ULNA_INT32, i));
    return n->outputs[0];
}

const ulna_tosa_row ulna_tosa_sampling_rows[] = {
    {TOSA_FFT2D, lower_fft, 0, 0},
    {TOSA_RESIZE, lower_resize, 0, 0},
    {TOSA_RFFT2D, lower_fft, 0, 0},
    {0},
};
