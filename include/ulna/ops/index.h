/* Operators that pick or place elements by index. */
#ifndef ULNA_OPS_INDEX_H
#define ULNA_OPS_INDEX_H

#include <stdint.h>

/* A negative index counts from the end. One that is out of range is an error when the model runs,
 * unless the operator says otherwise. */
enum {
    /* GATHER(x, indices) -> y, as tf.gather. If y is declared as a float and x is quantized, the
     * elements are dequantized. */
    ULNA_OP_GATHER = 0x600,
    /* GATHER_ND(x, indices) -> y, as tf.gather_nd */
    ULNA_OP_GATHER_ND = 0x601,
    /* GATHER_ELEMENTS(x, indices) -> y, as torch.gather */
    ULNA_OP_GATHER_ELEMENTS = 0x602,
    /* SCATTER_ND(x, indices, updates) -> y: a copy of x, updated in order where GATHER_ND reads.
     * The updates may have another quantization than x. */
    ULNA_OP_SCATTER_ND = 0x603,
    /* SCATTER_ELEMENTS(x, indices, updates) -> y: likewise, where GATHER_ELEMENTS reads */
    ULNA_OP_SCATTER_ELEMENTS = 0x604,
    /* ONE_HOT(indices, depth, on, off) -> y, of the type of `on`. An index outside [0, depth)
     * turns nothing on. */
    ULNA_OP_ONE_HOT = 0x605,
    /* NONZERO(x) -> coordinates, int64 [count, rank] */
    ULNA_OP_NONZERO = 0x606,
    /* UNIQUE(x) -> values, inverse?, first_indices?, counts?: the distinct slices along `axis`.
     * All but `values` are vectors, int64 unless declared. */
    ULNA_OP_UNIQUE = 0x607,
    /* REVERSE_SEQUENCE(x, lengths) -> y, as tf.reverse_sequence */
    ULNA_OP_REVERSE_SEQUENCE = 0x608,
    /* FOREST(x, roots, branches, thresholds, leaves, targets, weights) -> y: each row of x goes
     * down every decision tree, and the weights of the leaves that it reaches are combined. x is
     * [rows, features], and y [rows, target_count], both float32 or float64. `thresholds` and
     * `weights` are float64 vectors, and the rest int32.
     * - A node is the index of a branch, or -1 - the index of a leaf. `roots` has one for each
     * tree.
     * - `branches` is [branches, 4]: a feature; the ULNA_OUTCOME_ bits for which comparing it with
     *   the branch's threshold counts as true; the next node if false; and the next if true.
     * - Leaf i has the entries of `targets` and `weights` from leaves[i] to before leaves[i + 1].
     * A target that gets no weight is 0. */
    ULNA_OP_FOREST = 0x609,
};

/* For the three gathers. */
typedef struct ulna_gather_attrs {
    int32_t axis;         /* not for GATHER_ND */
    int32_t batch_dims;   /* not for GATHER_ELEMENTS */
    int32_t no_negatives; /* a negative index is out of range */
} ulna_gather_attrs;

typedef enum ulna_scatter_kind {
    ULNA_SCATTER_REPLACE = 0,
    ULNA_SCATTER_ADD = 1,
    ULNA_SCATTER_SUB = 2,
    ULNA_SCATTER_MUL = 3,
    ULNA_SCATTER_MAX = 4,
    ULNA_SCATTER_MIN = 5,
} ulna_scatter_kind;

typedef struct ulna_scatter_attrs {
    ulna_scatter_kind kind;
    int32_t axis;         /* SCATTER_ELEMENTS only */
    int32_t no_negatives; /* a negative index is out of range */
} ulna_scatter_attrs;

typedef struct ulna_one_hot_attrs {
    int32_t axis; /* of y */
} ulna_one_hot_attrs;

typedef struct ulna_unique_attrs {
    int32_t axis;
    int32_t sorted; /* rather than in order of first appearance */
} ulna_unique_attrs;

typedef struct ulna_reverse_sequence_attrs {
    int32_t batch_axis;
    int32_t time_axis;
} ulna_reverse_sequence_attrs;

enum {
    ULNA_OUTCOME_NAN = 1,
    ULNA_OUTCOME_LESS = 2,
    ULNA_OUTCOME_GREATER = 4,
    ULNA_OUTCOME_EQUAL = 8,
};

typedef enum ulna_forest_combination {
    ULNA_FOREST_SUM = 0,
    ULNA_FOREST_MIN = 1,
    ULNA_FOREST_MAX = 2,
} ulna_forest_combination;

typedef struct ulna_forest_attrs {
    int32_t target_count;
    ulna_forest_combination combination;
} ulna_forest_attrs;

#endif
