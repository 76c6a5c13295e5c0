/* Copying elements. Between values of one type and one per-tensor quantization these move bytes;
 * otherwise they keep the real numbers, as nearly as the destination allows. */
#ifndef ULNA_OPS_SUPPORT_COPY_H
#define ULNA_OPS_SUPPORT_COPY_H

#include "graph/op.h"
#include "ops/support/walk.h"

/* The value's stored numbers: the same data with no quantization. */
static inline ulna_value ulna_stored_numbers(const ulna_value *value) {
    ulna_value stored = *value;
    stored.quant = (ulna_quant){0};
    return stored;
}

void ulna_copy_elements(const ulna_value *to, int64_t to_first, const ulna_value *from,
                        int64_t from_first, int64_t count);
/* Repeats the first element of `filler`, or a real zero if that is NULL. */
void ulna_fill_elements(const ulna_value *to, int64_t first, int64_t count,
                        const ulna_value *filler);
/* Eight bytes of such a filling, for a value of whole bytes with one scale at most. */
uint64_t ulna_fill_pattern(const ulna_value *to, const ulna_value *filler);
/* Copies an element for each position of a walk, whose first operand is `to`, and second `from`. */
void ulna_copy_walk(const ulna_value *to, const ulna_value *from, ulna_walk walk);
/* Fills `to` with the elements of `from`, seen with `shape` and then transposed by `order`. */
void ulna_copy_transposed(const ulna_value *to, const ulna_value *from, const ulna_shape *shape,
                          const int *order);

/* The kernel of an operator whose output has the bytes of its first input. */
ulna_status ulna_run_view(ulna_call *call);

#endif
