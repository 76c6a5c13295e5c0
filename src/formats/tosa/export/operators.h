/* TOSA's operators with the conveniences that they lack: broadcasting across ranks, defaults, and
 * constants that are rearranged at once. */
#ifndef ULNA_FORMATS_TOSA_EXPORT_OPERATORS_H
#define ULNA_FORMATS_TOSA_EXPORT_OPERATORS_H

#include "formats/tosa/export/program.h"

#define TOSA_DIMS(...)                                                                             \
    ((ulna_shape){sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

/* Movement */

tosa_value ulna_tosa_reshape(tosa_program *p, tosa_value x, ulna_shape shape);
tosa_value ulna_tosa_transpose(tosa_program *p, tosa_value x, const int32_t *order);
tosa_value ulna_tosa_slice(tosa_program *p, tosa_value x, const int64_t *starts, ulna_shape shape);
tosa_value ulna_tosa_slice_axis(tosa_program *p, tosa_value x, int axis, int64_t start,
                                int64_t count);
/* `amounts` has two for each axis. */
tosa_value ulna_tosa_pad(tosa_program *p, tosa_value x, const int64_t *amounts, tosa_value filling);
/* Repeats x until it has the shape, which may have more axes. */
tosa_value ulna_tosa_tile(tosa_program *p, tosa_value x, ulna_shape shape);
tosa_value ulna_tosa_concat(tosa_program *p, tosa_value *parts, size_t count, int axis);
/* The elements along an axis at a vector of INT32 indices. */
tosa_value ulna_tosa_take(tosa_program *p, tosa_value x, int axis, tosa_value indices);

/* Arithmetic */

tosa_value ulna_tosa_unary(tosa_program *p, ulna_tosa_op op, tosa_value x);
tosa_value ulna_tosa_binary(tosa_program *p, ulna_tosa_op op, tosa_value a, tosa_value b);
/* x op number */
tosa_value ulna_tosa_with(tosa_program *p, ulna_tosa_op op, tosa_value x, double number);
/* Rounds to nearest. */
tosa_value ulna_tosa_shift_right(tosa_program *p, tosa_value x, int bits);
tosa_value ulna_tosa_select(tosa_program *p, tosa_value condition, tosa_value a, tosa_value b);
tosa_value ulna_tosa_clamp(tosa_program *p, tosa_value x, double low, double high);
/* Floats are rounded to nearest, and saturated. */
tosa_value ulna_tosa_cast(tosa_program *p, tosa_value x, ulna_tosa_type type);
/* To a whole float, with ties to even, for magnitudes that fit an INT32. */
tosa_value ulna_tosa_round(tosa_program *p, tosa_value x);
/* Along the axes in `mask`, which stay with a size of 1. */
tosa_value ulna_tosa_reduce(tosa_program *p, ulna_tosa_op op, tosa_value x, uint32_t mask);
/* Of stacks of matrices, whose leading axes broadcast. */
tosa_value ulna_tosa_matmul(tosa_program *p, tosa_value a, tosa_value b, int32_t a_zero,
                            int32_t b_zero);
/* Exchanges the last two axes. */
tosa_value ulna_tosa_flip(tosa_program *p, tosa_value x);

#endif
