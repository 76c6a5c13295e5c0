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

/* Indices of any integer type, which are quick to read and write in the two that models use. */
typedef struct ulna_index_list {
    const ulna_value *value;
    void *data; /* these two are copies, which can stay in registers while a loop stores bytes */
    ulna_type type;
} ulna_index_list;

static inline ulna_index_list ulna_index_list_of(const ulna_value *value) {
    return (ulna_index_list){value, value->data, value->type};
}

SPECIALIZED int64_t ulna_load_index(ulna_index_list list, int64_t entry) {
    return list.type == ULNA_INT64   ? ((const int64_t *)list.data)[entry]
           : list.type == ULNA_INT32 ? ((const int32_t *)list.data)[entry]
                                     : ulna_integer_at(list.value, entry);
}

SPECIALIZED void ulna_store_index(ulna_index_list list, int64_t entry, int64_t index) {
    if (list.type == ULNA_INT64)
        ((int64_t *)list.data)[entry] = index;
    else if (list.type == ULNA_INT32)
        ((int32_t *)list.data)[entry] = (int32_t)index;
    else
        ulna_value_set_integer(list.value, entry, index);
}

/* Can threads write neighbouring elements? Two of a 4-bit type share a byte. */
static inline bool ulna_has_whole_bytes(const ulna_tensor *tensor) {
    return ulna_type_bits(tensor->type) >= 8;
}

#endif
