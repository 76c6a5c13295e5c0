#include "ops/support/sort.h"

#include <math.h>

#include "graph/element.h"

/* Its root is the item that goes last. */
typedef struct heap {
    int64_t *items;
    int64_t size;
    ulna_order_fn *order;
    const void *context;
} heap;

static bool goes_before(const heap *h, int64_t a, int64_t b) {
    int order = h->order(h->context, a, b);
    return order < 0 || (order == 0 && a < b);
}

/* Puts `item` at `slot`, or as far below as it belongs. */
static void sift_down(const heap *h, int64_t slot, int64_t item) {
    for (int64_t child = 2 * slot + 1; child < h->size; child = 2 * slot + 1) {
        if (child + 1 < h->size && goes_before(h, h->items[child], h->items[child + 1]))
            child++;
        if (!goes_before(h, item, h->items[child]))
            break;
        h->items[slot] = h->items[child];
        slot = child;
    }
    h->items[slot] = item;
}

void ulna_sort_indices(int64_t *indices, int64_t kept, int64_t count, ulna_order_fn *order,
                       const void *context) {
    if (kept == 0)
        return;
    heap h = {indices, kept, order, context};
    for (int64_t item = kept - 1; item >= 0; item--)
        sift_down(&h, item, item);
    for (int64_t item = kept; item < count; item++)
        if (goes_before(&h, item, indices[0]))
            sift_down(&h, 0, item);
    while (h.size > 1) {
        int64_t displaced = indices[--h.size];
        indices[h.size] = indices[0];
        sift_down(&h, 0, displaced);
    }
}

enum {
    DIGIT_BITS = 8,
    DIGIT_VALUES = 1 << DIGIT_BITS,
    MOST_INSERTED = 64, /* fewer items do not repay a table of digits */
};

/* One pass of a radix sort. */
static void sort_by_digit(ulna_keyed *to, const ulna_keyed *from, int64_t count, int shift) {
    int64_t places[DIGIT_VALUES] = {0};
    for (int64_t i = 0; i < count; i++)
        places[(from[i].key >> shift) % DIGIT_VALUES]++;
    for (int64_t digit = 0, before = 0; digit < DIGIT_VALUES; digit++) {
        const int64_t equals = places[digit];
        places[digit] = before;
        before += equals;
    }
    for (int64_t i = 0; i < count; i++)
        to[places[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
}

void ulna_sort_keyed(ulna_keyed **items, ulna_keyed **spare, int64_t count) {
    if (count <= MOST_INSERTED) {
        for (int64_t i = 1; i < count; i++)
            ulna_insert_keyed(*items, i, (*items)[i]);
        return;
    }
    uint64_t varying = 0;
    for (int64_t i = 1; i < count; i++)
        varying |= (*items)[i].key ^ (*items)[0].key;
    for (int shift = 0; varying != 0; shift += DIGIT_BITS, varying >>= DIGIT_BITS) {
        if (varying % DIGIT_VALUES == 0)
            continue;
        ulna_keyed *sorted = *spare;
        sort_by_digit(sorted, *items, count, shift);
        *spare = *items;
        *items = sorted;
    }
}

bool ulna_has_keys(ulna_type type, const ulna_quant *quant) {
    const size_t bits = ulna_type_bits(type);
    if (quant->count == 0)
        return bits >= 8 && (ulna_type_is_float(type) || ulna_type_is_integer(type));
    /* Wider numbers can round to one real number when they are scaled. */
    return (bits == 8 || bits == 16) && ulna_type_is_integer(type) && quant->count == 1 &&
           quant->scales[0] > 0 && isfinite(quant->scales[0]);
}

ulna_key_format ulna_key_format_of(ulna_type type, bool descending) {
    const size_t bits = ulna_type_bits(type);
    return (ulna_key_format){
        .size = (int)bits / 8,
        .sign = ulna_type_is_signed(type) ? UINT64_C(1) << (bits - 1) : 0,
        .infinity = type == ULNA_FLOAT16    ? 0x7c00
                    : type == ULNA_BFLOAT16 ? 0x7f80
                    : type == ULNA_FLOAT32  ? 0x7f800000
                    : type == ULNA_FLOAT64  ? UINT64_C(0x7ff0000000000000)
                                            : 0,
        .flip = descending ? UINT64_MAX : 0,
    };
}
