/* How Ulna's tensors are held in TOSA, which has neither quantized nor unsigned types.
 *
 * A tensor is "stored" as its own elements, except that a uint8 is 128 less, as an INT8, and that
 * an int64 is narrowed to INT32. It is "real" as FP32.
 */
#ifndef ULNA_FORMATS_TOSA_EXPORT_CODING_H
#define ULNA_FORMATS_TOSA_EXPORT_CODING_H

#include "formats/tosa/export/operators.h"

/* real = scale * (stored - zero) */
typedef struct tosa_coding {
    ulna_tosa_type type;
    double scale;
    int32_t zero;
} tosa_coding;

/* What is subtracted from a tensor's elements to store them. */
static inline int32_t ulna_tosa_offset_of(const ulna_tensor *tensor) {
    return tensor->type == ULNA_UINT8 ? 128 : 0;
}

/* The tensor must be quantized per tensor at most. */
tosa_coding ulna_tosa_coding_of(tosa_program *p, const ulna_tensor *tensor);
/* Is it of 8 bits, with one positive scale? Such tensors are computed in integers. */
bool ulna_tosa_is_quantized(const ulna_tensor *tensor);

tosa_value ulna_tosa_stored(tosa_program *p, const ulna_tensor *tensor);
tosa_value ulna_tosa_real(tosa_program *p, const ulna_tensor *tensor);
/* The same real numbers, stored in another coding. */
tosa_value ulna_tosa_recoded(tosa_program *p, const ulna_tensor *tensor, tosa_coding to);
/* Real numbers as `tensor` stores them. */
tosa_value ulna_tosa_store(tosa_program *p, tosa_value real, const ulna_tensor *tensor);
/* A quantized tensor as INT32 multiples of `lsb`. */
tosa_value ulna_tosa_multiples(tosa_program *p, const ulna_tensor *tensor, double lsb);

/* Converts integers whose real values are lsb * (x - zero) to another coding. `lsbs` has one entry,
 * or one for each index of the last axis. */
tosa_value ulna_tosa_rescale(tosa_program *p, tosa_value x, int32_t zero, const double *lsbs,
                             int64_t lsb_count, tosa_coding to);
/* The same for a single scale, which costs nothing if the codings agree. */
tosa_value ulna_tosa_requantize(tosa_program *p, tosa_value x, tosa_coding from, tosa_coding to);
/* Between the bytes of a uint8 port, and the way that it is stored. */
tosa_value ulna_tosa_from_unsigned(tosa_program *p, tosa_value x);
tosa_value ulna_tosa_to_unsigned(tosa_program *p, tosa_value x);

#endif
