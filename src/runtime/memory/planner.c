#include "runtime/memory/planner.h"

#include <string.h>

enum {
    /* Up to this many blocks, every pair may be compared. */
    THOROUGH_LIMIT = 1500,
    /* Beyond it, the planner remembers only this many live blocks, which keeps it linear. */
    REMEMBERED_LIMIT = 256,
    /* A plan that wastes more than this fraction is revised, with this much effort in all and in a
     * round. */
    WASTE_DIVISOR = 20,
    MOST_COMPARISONS = 2000000,
    LEAST_COMPARISONS = 10000,
};

/* A block, with the offset that it has in the present trial. */
typedef struct ulna_piece {
    size_t size, first, last, offset;
    double rank;
    struct ulna_piece *above;
} ulna_piece;

typedef enum block_order {
    BY_SIZE,
    BY_AREA,
    BY_BIRTH,
    BY_DEATH,
    ORDER_COUNT
} block_order;

static void sift_down(ulna_piece **heap, size_t root, size_t count) {
    for (size_t child; (child = 2 * root + 1) < count; root = child) {
        child += child + 1 < count && heap[child + 1]->rank > heap[child]->rank;
        if (heap[root]->rank >= heap[child]->rank)
            return;
        ulna_piece *larger = heap[child];
        heap[child] = heap[root];
        heap[root] = larger;
    }
}

static double rank_of(const ulna_piece *block, block_order order) {
    /* A fraction breaks ties by age, so that the equal blocks of a chain alternate. */
    double age = 0.5 - 0.5 / (double)(block->first + 1);
    switch (order) {
    case BY_SIZE:
        return age - (double)block->size;
    case BY_AREA:
        return age - (double)block->size * (double)(block->last - block->first + 1);
    case BY_BIRTH:
        return (double)block->first;
    default:
        return -(double)block->last;
    }
}

/* A heap sort, because qsort() may allocate. */
static void sort(ulna_piece **blocks, size_t count, block_order order) {
    for (size_t i = 0; i < count; i++)
        blocks[i]->rank = rank_of(blocks[i], order);
    for (size_t i = count / 2; i-- > 0;)
        sift_down(blocks, i, count);
    while (count > 1) {
        ulna_piece *largest = blocks[0];
        blocks[0] = blocks[--count];
        blocks[count] = largest;
        sift_down(blocks, 0, count);
    }
}

bool ulna_packer_init(ulna_packer *packer, ulna_arena *arena, size_t capacity) {
    packer->pieces = ULNA_NEW(arena, ulna_piece, capacity);
    packer->order = ULNA_NEW(arena, ulna_piece *, capacity);
    return packer->pieces && packer->order;
}

static ulna_piece **load(ulna_packer packer, const ulna_plan_block *blocks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        packer.pieces[i] =
            (ulna_piece){blocks[i].size, blocks[i].first_step, .last = blocks[i].last_step};
        packer.order[i] = &packer.pieces[i];
    }
    return packer.order;
}

size_t ulna_peak_of_blocks(ulna_packer packer, const ulna_plan_block *blocks, size_t count) {
    ulna_piece **order = load(packer, blocks, count);
    sort(order, count, BY_DEATH);
    ulna_piece *dying = NULL;
    for (size_t i = 0; i < count; i++) {
        order[i]->above = dying;
        dying = order[i];
    }
    sort(order, count, BY_BIRTH);
    size_t live = 0, peak = 0;
    for (size_t i = 0; i < count; i++) {
        for (; dying && dying->last < order[i]->first; dying = dying->above)
            live -= dying->size;
        live += order[i]->size;
        peak = live > peak ? live : peak;
    }
    return peak;
}

/* The placed blocks, from the lowest offset up. */
typedef struct skyline {
    ulna_piece *lowest;
    size_t count;
    size_t floor; /* what lies below has been forgotten, and counts as taken */
    size_t top;
} skyline;

/* Takes the tightest gap among the blocks that live at the same time, or else goes above them. */
static void place(skyline *placed, ulna_piece *block) {
    size_t free_from = placed->floor, best_gap = SIZE_MAX;
    for (const ulna_piece *other = placed->lowest; other; other = other->above) {
        if (other->last < block->first || other->first > block->last)
            continue;
        size_t gap = other->offset > free_from ? other->offset - free_from : 0;
        if (gap >= block->size && gap < best_gap) {
            best_gap = gap;
            block->offset = free_from;
        }
        size_t end = other->offset + other->size;
        free_from = end > free_from ? end : free_from;
    }
    if (best_gap == SIZE_MAX)
        block->offset = free_from;

    ulna_piece **link = &placed->lowest;
    while (*link && (*link)->offset < block->offset)
        link = &(*link)->above;
    block->above = *link;
    *link = block;
    placed->count++;
    size_t end = block->offset + block->size;
    placed->top = end > placed->top ? end : placed->top;
}

/* When blocks come in order of birth, those that died before `now` no longer matter. */
static void forget(skyline *placed, size_t now) {
    for (ulna_piece **link = &placed->lowest; *link;) {
        if ((*link)->last < now) {
            *link = (*link)->above;
            placed->count--;
        } else {
            link = &(*link)->above;
        }
    }
    if (placed->count > REMEMBERED_LIMIT && placed->lowest) {
        placed->floor = placed->lowest->offset + placed->lowest->size;
        placed->lowest = placed->lowest->above;
        placed->count--;
    }
}

/* Places the blocks in their present order, and keeps the offsets if they beat `*best`. */
static void try_order(ulna_packer packer, ulna_plan_block *blocks, size_t count, size_t *best) {
    skyline placed = {0};
    for (size_t i = 0; i < count; i++) {
        if (count > THOROUGH_LIMIT)
            forget(&placed, packer.order[i]->first);
        place(&placed, packer.order[i]);
    }
    if (placed.top >= *best)
        return;
    *best = placed.top;
    for (size_t i = 0; i < count; i++)
        blocks[i].offset = packer.pieces[i].offset;
}

/* Gives the block that reaches highest an earlier turn, which `dice` picks. */
static void promote_highest(ulna_piece **order, size_t count, uint32_t dice) {
    size_t highest = 0;
    for (size_t i = 1; i < count; i++)
        if (order[i]->offset + order[i]->size > order[highest]->offset + order[highest]->size)
            highest = i;
    ulna_piece *promoted = order[highest];
    size_t turn = (size_t)((uint64_t)dice * highest >> 32);
    memmove(&order[turn + 1], &order[turn], (highest - turn) * sizeof *order);
    order[turn] = promoted;
}

size_t ulna_pack_blocks(ulna_packer packer, ulna_plan_block *blocks, size_t count, size_t peak) {
    load(packer, blocks, count);
    size_t best = SIZE_MAX;
    for (block_order order = 0; order < ORDER_COUNT && best > peak; order++) {
        if (count > THOROUGH_LIMIT && order != BY_BIRTH)
            continue;
        sort(packer.order, count, order);
        try_order(packer, blocks, count, &best);
    }
    size_t revisions =
        count > THOROUGH_LIMIT ? 0 : MOST_COMPARISONS / (count * count + LEAST_COMPARISONS);
    const uint32_t golden_ratio = 0x9e3779b9; /* its multiples are spread evenly */
    for (uint32_t i = 0; i < revisions && best - peak > peak / WASTE_DIVISOR; i++) {
        if (i == 0)
            sort(packer.order, count, BY_SIZE);
        else
            promote_highest(packer.order, count, i * golden_ratio);
        try_order(packer, blocks, count, &best);
    }
    return best;
}
