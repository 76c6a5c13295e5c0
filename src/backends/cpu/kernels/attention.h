/* Attention for some queries of one head. Keys and values are read in place, without packing. */
#ifndef ULNA_CPU_KERNELS_ATTENTION_H
#define ULNA_CPU_KERNELS_ATTENTION_H

#include "backends/cpu/kernels/variant.h"
#include "ops/matrix/attention.h"

enum {
    ULNA_MAX_JOB_QUERIES = 64 /* on any instruction set */
};

/* A row for each token. The stride counts floats, and is 0 if one row serves all. */
typedef struct ulna_tokens {
    float *data;
    int64_t stride;
} ulna_tokens;

/* No element in a span of a head's keys or values is as large as `magnitude`. */
typedef struct ulna_rows_bound {
    const float *head; /* NULL if nothing has been measured */
    ulna_key_span span;
    float magnitude;
} ulna_rows_bound;

/* A thread keeps these from job to job, so that it measures each head only once. */
typedef struct ulna_head_bounds {
    ulna_rows_bound keys, values;
} ulna_head_bounds;

typedef struct ulna_attention_job {
    ulna_attention_attrs attrs;
    ulna_tokens q, k, v, y;
    ulna_tokens bias;    /* a row for each query; its data may be NULL */
    const uint8_t *mask; /* likewise */
    int64_t mask_stride;
    bool bias_has_keys, mask_has_keys; /* or else one element serves a whole row */
    const ulna_key_span *spans;        /* for each query, or NULL if all have all keys */
    int64_t queries, keys, depth, value_depth;
    ulna_head_bounds *bounds;
    void *scratch;
} ulna_attention_job;

typedef struct ulna_attention_kernels {
    int64_t lanes;
    int64_t query_vectors; /* the most that a job may have */
    int64_t (*scratch_size)(const ulna_attention_job *job);
    void (*attend)(const ulna_attention_job *job);
} ulna_attention_kernels;

#endif
