/* Operators that combine the elements along some axes: reductions and normalizations. */
#ifndef ULNA_OPS_REDUCE_H
#define ULNA_OPS_REDUCE_H

#include <stdint.h>

enum {
    /* REDUCE(x, axes?) -> y. No `axes` means all, and an empty list none. Repeats are allowed.
     * The mean of plain integers is truncated. */
    ULNA_OP_REDUCE = 0x400,
    /* ARG_REDUCE(x, axis) -> indices, int64 unless declared */
    ULNA_OP_ARG_REDUCE = 0x401,
    /* CUMULATE(x, axis) -> y */
    ULNA_OP_CUMULATE = 0x402,
    /* TOP_K(x, k) -> values, indices (int64 unless declared): sorted, the lower index first among
     * equals. */
    ULNA_OP_TOP_K = 0x403,
    /* SOFTMAX(x) -> y */
    ULNA_OP_SOFTMAX = 0x404,
    /* NORMALIZE(x, scale?, bias?) -> y. `scale` and `bias` broadcast to x. Layer, instance and
     * group normalization differ only in their axes. */
    ULNA_OP_NORMALIZE = 0x405,
    /* BATCH_NORM(x, scale, bias, mean, variance) -> y, with one entry for each channel. */
    ULNA_OP_BATCH_NORM = 0x406,
    /* LOCAL_RESPONSE_NORM(x) -> y = x / (bias + alpha * sum of squares nearby) ^ beta */
    ULNA_OP_LOCAL_RESPONSE_NORM = 0x407,
};

typedef enum ulna_reduce_kind {
    ULNA_REDUCE_SUM = 0,
    ULNA_REDUCE_MEAN = 1,
    ULNA_REDUCE_MAX = 2, /* "any" on bool */
    ULNA_REDUCE_MIN = 3, /* "all" on bool */
    ULNA_REDUCE_PRODUCT = 4,
} ulna_reduce_kind;

typedef struct ulna_reduce_attrs {
    ulna_reduce_kind kind;
    int32_t keep_dims;
} ulna_reduce_attrs;

/* How ARG_REDUCE ranks a NaN. The formats' runtimes disagree. */
typedef enum ulna_nan_rank {
    ULNA_NAN_LARGEST = 0,    /* above every number, as in TOP_K */
    ULNA_NAN_SKIPPED = 1,    /* chosen only where there is no number */
    ULNA_NAN_ONLY_FIRST = 2, /* chosen if it is the first element, and otherwise skipped */
} ulna_nan_rank;

typedef struct ulna_arg_reduce_attrs {
    int32_t smallest;
    int32_t keep_dims;
    int32_t last_index; /* among equals */
    ulna_nan_rank nan_rank;
} ulna_arg_reduce_attrs;

typedef struct ulna_cumulate_attrs {
    int32_t product; /* rather than a sum */
    int32_t exclusive;
    int32_t reverse;
} ulna_cumulate_attrs;

typedef struct ulna_top_k_attrs {
    int32_t axis;
    int32_t smallest;
} ulna_top_k_attrs;

typedef struct ulna_softmax_attrs {
    int32_t axis;
    float beta; /* multiplies x; usually 1 */
    int32_t log;
} ulna_softmax_attrs;

typedef enum ulna_normalize_kind {
    ULNA_NORMALIZE_STANDARD = 0, /* (x - mean) / sqrt(variance + epsilon) */
    ULNA_NORMALIZE_RMS = 1,      /* x / sqrt(mean square + epsilon) */
    ULNA_NORMALIZE_L2 = 2,       /* x / max(sqrt(sum of squares), epsilon) */
} ulna_normalize_kind;

typedef struct ulna_normalize_attrs {
    ulna_normalize_kind kind;
    int32_t first_axis; /* statistics are taken over these two and the axes between */
    int32_t last_axis;
    float epsilon;
} ulna_normalize_attrs;

typedef struct ulna_batch_norm_attrs {
    float epsilon;
} ulna_batch_norm_attrs;

typedef struct ulna_local_response_norm_attrs {
    int32_t size;           /* the window reaches (size - 1) / 2 back and size / 2 ahead... */
    int32_t within_channel; /* ...along every spatial axis, rather than across channels */
    float bias;
    float alpha;
    float beta;
} ulna_local_response_norm_attrs;

#endif
