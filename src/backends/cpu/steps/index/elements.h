/* Elements as bits. Each of these is one move where it is inlined with a constant size. */
#ifndef ULNA_CPU_STEPS_INDEX_ELEMENTS_H
#define ULNA_CPU_STEPS_INDEX_ELEMENTS_H

#include <string.h>

#include "ops/support/operands.h"

/* For a loop that is written once, and compiled for each constant that it is called with. */
#define SPECIALIZED static inline __attribute__((always_inline))

/* `size` is 1, 2, 4 or 8. */
SPECIALIZED void ulna_copy_element(void *to, const void *from, int64_t size) {
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 2)
        memcpy(to, from, 2);
    else
        memcpy(to, from, 1);
}

/* These take integers of any type, but are quick for the two that models use. */

SPECIALIZED int64_t ulna_load_index(const ulna_value *indices, ulna_type type, int64_t entry) {
    return type == ULNA_INT64   ? ((const int64_t *)indices->data)[entry]
           : type == ULNA_INT32 ? ((const int32_t *)indices->data)[entry]
                                : ulna_integer_at(indices, entry);
}

SPECIALIZED void ulna_store_index(const ulna_value *indices, int64_t entry, int64_t index) {
    if (indices->type == ULNA_INT64)
        ((int64_t *)indices->data)[entry] = index;
    else if (indices->type == ULNA_INT32)
        ((int32_t *)indices->data)[entry] = (int32_t)index;
    else
        ulna_value_set_integer(indices, entry, index);
}

/* Can threads write neighbouring elements? Two of a 4-bit type share a byte. */
static inline bool ulna_has_whole_bytes(const ulna_tensor *tensor) {
    return ulna_type_bits(tensor->type) >= 8;
}

#endif
