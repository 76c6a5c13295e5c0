#include "ops/detection/boxes.h"

#include "ops/support/operands.h"

static float area(const ulna_box *box) {
    return (box->bottom - box->top) * (box->right - box->left);
}

static float shared_length(float a_start, float a_end, float b_start, float b_end) {
    float length = (a_end < b_end ? a_end : b_end) - (a_start > b_start ? a_start : b_start);
    return length > 0 ? length : 0;
}

float ulna_box_overlap(const ulna_box *a, const ulna_box *b) {
    if (area(a) <= 0 || area(b) <= 0)
        return 0;
    float shared = shared_length(a->top, a->bottom, b->top, b->bottom) *
                   shared_length(a->left, a->right, b->left, b->right);
    return shared / (area(a) + area(b) - shared);
}

static bool precedes(const ulna_candidate *a, const ulna_candidate *b) {
    return a->score > b->score || (a->score == b->score && a->index < b->index);
}

/* Puts a candidate in `place`, or as far below as it belongs. */
static void sink(ulna_candidates *queue, int64_t place, ulna_candidate candidate) {
    ulna_candidate *items = queue->items;
    for (int64_t child; (child = 2 * place + 1) < queue->count; place = child) {
        child += child + 1 < queue->count && precedes(&items[child + 1], &items[child]);
        if (!precedes(&items[child], &candidate))
            break;
        items[place] = items[child];
    }
    items[place] = candidate;
}

void ulna_candidates_arrange(ulna_candidates *queue) {
    for (int64_t place = queue->count / 2 - 1; place >= 0; place--)
        sink(queue, place, queue->items[place]);
}

ulna_candidate ulna_candidates_pop(ulna_candidates *queue) {
    ulna_candidate best = queue->items[0];
    queue->count--;
    sink(queue, 0, queue->items[queue->count]);
    return best;
}

void ulna_candidates_push(ulna_candidates *queue, ulna_candidate candidate) {
    int64_t place = queue->count++;
    for (; place > 0 && precedes(&candidate, &queue->items[(place - 1) / 2]);
         place = (place - 1) / 2)
        queue->items[place] = queue->items[(place - 1) / 2];
    queue->items[place] = candidate;
}

ulna_status ulna_candidates_reserve(ulna_call *call, int64_t boxes) {
    if (boxes > INT32_MAX)
        return ulna_fail(call->error, ULNA_ERROR_UNSUPPORTED, "cannot rank %" PRId64 " boxes",
                         boxes);
    return ulna_reserve_scratch(call, boxes, sizeof(ulna_candidate));
}
