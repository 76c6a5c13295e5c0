#include "runtime/memory/planner.h"

#include <string.h>

enum {
    /* Placing a block compares it with all others, which is affordable up to this many. */
    THOROUGH_LIMIT = 1500,
    /* With more, the planner remembers only this many live blocks, which keeps it linear. */
    REMEMBERED_LIMIT = 256,
    /* The comparisons that revising a wasteful plan may take: a few milliseconds' worth. */
    MOST_COMPARISONS = 2000000,
    /* Each revision is counted as at least this many, which bounds the rounds of small plans. */
    LEAST_COMPARISONS = 10000,
};

/* A block, with the offset that it has in the present trial. */
typedef struct ulna_trial_block {
    size_t size, first, last, offset;
    double rank;
    struct ulna_trial_block *above;
} ulna_trial_block;

typedef enum block_order {
    BY_SIZE,
    BY_AREA,
    BY_BIRTH,
    BY_DEATH,
    ORDER_COUNT
} block_order;

static void sift_down(ulna_trial_block **heap, size_t root, size_t count) {
    for (size_t child; (child = 2 * root + 1) < count; root = child) {
        child += child + 1 < count && heap[child + 1]->rank > heap[child]->rank;
        if (heap[root]->rank >= heap[child]->rank)
            return;
        ulna_trial_block *larger = heap[child];
        heap[child] = heap[root];
        heap[root] = larger;
    }
}

static double rank_of(const ulna_trial_block *block, block_order order) {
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
static void sort(ulna_trial_block **blocks, size_t count, block_order order) {
    for (size_t i = 0; i < count; i++)
        blocks[i]->rank = rank_of(blocks[i], order);
    for (size_t i = count / 2; i-- > 0;)
        sift_down(blocks, i, count);
    while (count > 1) {
        ulna_trial_block *largest = blocks[0];
        blocks[0] = blocks[--count];
        blocks[count] = largest;
        sift_down(blocks, 0, count);
    }
}

bool ulna_planner_workspace_init(ulna_planner_workspace *workspace, ulna_arena *arena,
                                 size_t capacity) {
    workspace->blocks = ULNA_NEW(arena, ulna_trial_block, capacity);
    workspace->order = ULNA_NEW(arena, ulna_trial_block *, capacity);
    return workspace->blocks && workspace->order;
}

static ulna_trial_block **load(ulna_planner_workspace workspace, const ulna_plan_block *blocks,
                               size_t count) {
    for (size_t i = 0; i < count; i++) {
        workspace.blocks[i] =
            (ulna_trial_block){blocks[i].size, blocks[i].first_step, .last = blocks[i].last_step};
        workspace.order[i] = &workspace.blocks[i];
    }
    return workspace.order;
}

size_t ulna_peak_of_blocks(ulna_planner_workspace workspace, const ulna_plan_block *blocks,
                           size_t count) {
    ulna_trial_block **order = load(workspace, blocks, count);
    sort(order, count, BY_DEATH);
    ulna_trial_block *dying = NULL;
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
    ulna_trial_block *lowest;
    size_t count;
    size_t floor; /* what lies below has been forgotten, and counts as taken */
    size_t top;
} skyline;

/* Takes the tightest gap among the blocks that live at the same time, or else goes above them. */
static void place(skyline *placed, ulna_trial_block *block) {
    size_t free_from = placed->floor, best_gap = SIZE_MAX;
    for (const ulna_trial_block *other = placed->lowest; other; other = other->above) {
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

    ulna_trial_block **link = &placed->lowest;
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
    for (ulna_trial_block **link = &placed->lowest; *link;) {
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
static void try_order(ulna_planner_workspace workspace, ulna_plan_block *blocks, size_t count,
                      size_t *best) {
    skyline placed = {0};
    for (size_t i = 0; i < count; i++) {
        if (count > THOROUGH_LIMIT)
            forget(&placed, workspace.order[i]->first);
        place(&placed, workspace.order[i]);
    }
    if (placed.top >= *best)
        return;
    *best = placed.top;
    for (size_t i = 0; i < count; i++)
        blocks[i].offset = workspace.blocks[i].offset;
}

/* Moves the block that reaches highest to an earlier place in the order, which `dice` picks. */
static void promote_highest(ulna_trial_block **order, size_t count, uint32_t dice) {
    size_t highest = 0;
    for (size_t i = 1; i < count; i++)
        if (order[i]->offset + order[i]->size > order[highest]->offset + order[highest]->size)
            highest = i;
    ulna_trial_block *promoted = order[highest];
    size_t turn = (size_t)((uint64_t)dice * highest >> 32);
    memmove(&order[turn + 1], &order[turn], (highest - turn) * sizeof *order);
    order[turn] = promoted;
}

size_t ulna_assign_offsets(ulna_planner_workspace workspace, ulna_plan_block *blocks, size_t count,
                           size_t peak) {
    load(workspace, blocks, count);
    size_t best = SIZE_MAX;
    for (block_order order = 0; order < ORDER_COUNT && best > peak; order++) {
        if (count > THOROUGH_LIMIT && order != BY_BIRTH)
            continue;
        sort(workspace.order, count, order);
        try_order(workspace, blocks, count, &best);
    }
    size_t revisions =
        count > THOROUGH_LIMIT ? 0 : MOST_COMPARISONS / (count * count + LEAST_COMPARISONS);
    const uint32_t golden_ratio = 0x9e3779b9; /* its multiples are spread evenly */
    for (uint32_t i = 0; i < revisions && best - peak > peak / ULNA_TOLERATED_WASTE_DIVISOR; i++) {
        if (i == 0)
            sort(workspace.order, count, BY_SIZE);
        else
            promote_highest(workspace.order, count, i * golden_ratio);
        try_order(workspace, blocks, count, &best);
    }
    return best;
}
