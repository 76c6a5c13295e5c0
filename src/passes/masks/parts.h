/* Taking the bias and the mask of an ATTENTION apart, into parts that are not length x length. */
#ifndef ULNA_PASSES_MASKS_PARTS_H
#define ULNA_PASSES_MASKS_PARTS_H

#include "ops/matrix/attention.h"
#include "passes/masks/outcomes.h"
#include "passes/support/extents.h"

/* Several times what exporters write. A mask with more stays as it is. */
enum {
    ULNA_MAX_MASK_BOUNDS = 4,
    ULNA_MAX_BOUND_TERMS = 6,
    ULNA_MAX_MASK_LEAVES = 8,
    ULNA_MAX_MASK_REPEATS = 12,
};

/* The length of an axis: entry `index` of the vector `source` if `is_list`, and else of its shape.
 * There is none if `source` is NULL. */
typedef struct ulna_length {
    ulna_tensor *source;
    bool is_list;
    int index;
    ulna_extent extent;
} ulna_length;

/* How a tensor's axes map to those of the scores. */
typedef struct ulna_mask_placement {
    uint32_t axes; /* bit i: one of its axes is axis i of the scores; they keep their order */
    ulna_length key_limit; /* only so many of its keys are used */
    /* For a constant: a SLICE whose entry `row_entry` picks the rows for the queries, or NULL. */
    const ulna_node *row_slice;
    int row_entry;
} ulna_mask_placement;

/* An axis along which a part of the mask was broadcast. Any length but 1 may enlarge the scores or
 * fail to fit them, so the length is kept even when the part is gone. */
typedef struct ulna_repeated_axis {
    int axis;
    ulna_length prefix, length, key_limit; /* min(prefix + length, key_limit) in all */
} ulna_repeated_axis;

typedef struct ulna_bound_term {
    ulna_tensor *tensor;
    uint32_t axes;
    bool is_subtracted;
} ulna_bound_term;

/* A bound on the keys that each query sees: the first of them, or their end if `is_end`. It is
 * `constant` plus the terms. */
typedef struct ulna_key_bound {
    ulna_repeated_axis keys; /* the mask's axis of keys, whose `prefix` is never hidden */
    bool is_end;
    int64_t constant;
    int term_count;
    ulna_bound_term terms[ULNA_MAX_BOUND_TERMS];
    /* Alternatively a constant table gives both bounds, as the run of `seen` values in each row. */
    const ulna_tensor *table;
    ulna_outcomes seen;
    ulna_mask_placement place;
} ulna_key_bound;

/* What cannot be taken apart: a condition that has to hold, or a term of the bias. */
typedef struct ulna_mask_leaf {
    ulna_tensor *tensor;
    ulna_mask_placement place;
    bool is_bias, is_negated;
    const ulna_node *broadcast; /* from whose result it is computed elementwise, or NULL */
} ulna_mask_leaf;

typedef struct ulna_mask_parts {
    int bound_count, leaf_count, repeat_count;
    ulna_key_bound bounds[ULNA_MAX_MASK_BOUNDS];
    ulna_mask_leaf leaves[ULNA_MAX_MASK_LEAVES];
    ulna_repeated_axis repeats[ULNA_MAX_MASK_REPEATS]; /* those that might not be the scores' own */
    float fill; /* the node's, or else that of a term of the bias */
} ulna_mask_parts;

/* Fills `parts`. False if they are no simpler than the masks. */
bool ulna_take_masks_apart(const ulna_rewriter *r, const ulna_node *attention,
                           ulna_mask_parts *parts);

/* Is a repeated axis sure to be as long as that axis of q k'? */
bool ulna_repeat_fits(const ulna_rewriter *r, const ulna_node *attention,
                      const ulna_repeated_axis *repeat);
/* Which axis of a tensor lies along an axis of the scores, or -1. */
int ulna_axis_along(uint32_t axes, int score_axis);
/* Finds the keys that a row of a bound's table lets through. False if they are not one run. */
bool ulna_span_in_table(const ulna_key_bound *bound, int64_t row, ulna_key_span *span);
/* Matches integers that rise by 1 along `axis`, which is their only axis longer than 1. They begin
 * with the tensor `*start` or, if that is NULL, the constant `*first`. */
bool ulna_match_indices(const ulna_tensor *tensor, int axis, ulna_tensor **start, int64_t *first);

#endif
