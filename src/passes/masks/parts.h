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
    ULNA_MAX_MASK_SPREADS = 12,
};

/* The length of an axis: entry `index` of a list, or of a tensor's shape. Absent without `source`.
 */
typedef struct ulna_length {
    ulna_tensor *source;
    bool is_list;
    int index;
    ulna_extent extent;
} ulna_length;

/* How a tensor lies among the scores. */
typedef struct ulna_place {
    uint32_t axes;   /* bit i: one of its axes is axis i of the scores; they keep their order */
    ulna_length cut; /* only so many of its keys are used */
    /* For a constant: a SLICE whose entry `row_entry` picks the rows for the queries, or NULL. */
    const ulna_node *row_slice;
    int row_entry;
} ulna_place;

/* An axis along which a part of the mask was repeated. A length of 1 broadcasts, and any other may
 * enlarge the scores or fail to fit them, so it has to outlast the part. */
typedef struct ulna_spread {
    int axis;
    ulna_length lead, length, cut; /* it is min(lead + length, cut) long */
} ulna_spread;

typedef struct ulna_bound_term {
    ulna_tensor *tensor;
    uint32_t axes;
    bool is_subtracted;
} ulna_bound_term;

/* For each query, the first key that it sees, or the end of those. */
typedef struct ulna_key_bound {
    ulna_spread keys; /* that the mask has; it hides none of their `lead` */
    bool is_end;
    int64_t constant;
    int term_count;
    ulna_bound_term terms[ULNA_MAX_BOUND_TERMS];
    /* Or else both, as the run of `seen` values in each row of a constant. */
    const ulna_tensor *table;
    ulna_outcomes seen;
    ulna_place place;
} ulna_key_bound;

/* What cannot be taken apart: a condition that has to hold, or a term of the bias. */
typedef struct ulna_mask_leaf {
    ulna_tensor *tensor;
    ulna_place place;
    bool is_bias, is_negated;
    const ulna_node *broadcast; /* from whose result it is computed elementwise, or NULL */
} ulna_mask_leaf;

typedef struct ulna_mask_parts {
    int bound_count, leaf_count, spread_count;
    ulna_key_bound bounds[ULNA_MAX_MASK_BOUNDS];
    ulna_mask_leaf leaves[ULNA_MAX_MASK_LEAVES];
    ulna_spread spreads[ULNA_MAX_MASK_SPREADS]; /* those that might not be the scores' own */
    float fill;                                 /* the node's, or else that of a term of the bias */
} ulna_mask_parts;

/* False if nothing is gained. */
bool ulna_take_masks_apart(const ulna_rewriter *r, const ulna_node *attention,
                           ulna_mask_parts *parts);

/* Is it sure that a spread is as long as that axis of the products of queries and keys? */
bool ulna_spread_fits(const ulna_rewriter *r, const ulna_node *attention,
                      const ulna_spread *spread);
/* Which axis of a tensor lies along an axis of the scores, or -1. */
int ulna_axis_along(uint32_t axes, int score_axis);
/* Finds the keys that a row of a bound's table lets through. False if they are not one run. */
bool ulna_span_in_table(const ulna_key_bound *bound, int64_t row, ulna_key_span *span);
/* Matches integers that rise by 1 along `axis`, their only long one. They begin with `*start`, or
 * else with the constant `*first`. */
bool ulna_match_indices(const ulna_tensor *tensor, int axis, ulna_tensor **start, int64_t *first);

#endif
