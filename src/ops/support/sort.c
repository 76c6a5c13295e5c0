#include "ops/support/sort.h"

#include <stdbool.h>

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
