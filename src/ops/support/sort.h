/* Sorting for kernels, which may not allocate, as qsort() does. */
#ifndef ULNA_OPS_SUPPORT_SORT_H
#define ULNA_OPS_SUPPORT_SORT_H

#include <ulna/ulna.h>

/* Below zero if item `a` goes before item `b`, and zero if they are equal. */
typedef int ulna_order_fn(const void *context, int64_t a, int64_t b);

/* Lists the first `kept` of the items 0 to `count` - 1 in order, the lower first among equals.
 * `kept` is at most `count`. */
void ulna_sort_indices(int64_t *indices, int64_t kept, int64_t count, ulna_order_fn *order,
                       const void *context);

/* An item with a number that says where it goes: the lowest key first. */
typedef struct ulna_keyed {
    uint64_t key;
    int64_t index;
} ulna_keyed;

/* Adds an item to `count` sorted ones, after its equals. */
static inline void ulna_insert_keyed(ulna_keyed *items, int64_t count, ulna_keyed item) {
    for (; count > 0 && item.key < items[count - 1].key; count--)
        items[count] = items[count - 1];
    items[count] = item;
}

/* Sorts in linear time, and keeps equals in order. `spare` has room for as many items, and the two
 * pointers may be swapped. */
void ulna_sort_keyed(ulna_keyed **items, ulna_keyed **spare, int64_t count);

/* How stored numbers become keys, in the order of ulna_number_compare() or its reverse. */
typedef struct ulna_key_format {
    int size;          /* of an element */
    uint64_t sign;     /* the sign bit, or 0 if there is none */
    uint64_t infinity; /* its bits, or 0 for integers */
    uint64_t flip;     /* all ones for the reverse order */
} ulna_key_format;

/* Do the stored numbers have keys, which are ordered and equal just where the real numbers are? */
bool ulna_has_keys(ulna_type type, const ulna_quant *quant);
ulna_key_format ulna_key_format_of(ulna_type type, bool descending);

/* `size` and `is_float` repeat the format, so that a caller can give them as constants. */
static inline uint64_t ulna_key_of(ulna_key_format format, const void *element, int size,
                                   bool is_float) {
    const uint64_t bits = size == 4   ? *(const uint32_t *)element
                          : size == 8 ? *(const uint64_t *)element
                          : size == 2 ? *(const uint16_t *)element
                                      : *(const uint8_t *)element;
    if (!is_float)
        return bits ^ format.sign ^ format.flip;
    /* Both zeros have one key, and all NaNs another. Signs are too random to branch on. */
    const uint64_t magnitude = bits & ~format.sign, negative = -(uint64_t)(bits != magnitude);
    const uint64_t key = format.sign + ((magnitude ^ negative) - negative);
    return (magnitude > format.infinity ? format.sign + format.infinity + 1 : key) ^ format.flip;
}

#endif
