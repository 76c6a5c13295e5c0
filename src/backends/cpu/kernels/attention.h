/* Attention of some queries of one head. Keys and values are read where they lie. */
#ifndef ULNA_CPU_KERNELS_ATTENTION_H
#define ULNA_CPU_KERNELS_ATTENTION_H

#include "backends/cpu/isa.h"

/* A row for each token. The stride counts floats. */
typedef struct ulna_tokens {
    float *data;
    int64_t stride;
} ulna_tokens;

typedef struct ulna_attention_job {
    ulna_tokens q, k, v, y;
    ulna_tokens mask;   /* a row for each query; its data may be NULL, and its stride 0 */
    bool mask_has_keys; /* or else one number serves a whole row */
    int64_t queries, keys, depth, value_depth;
    float scale;
    void *scratch;
} ulna_attention_job;

typedef struct ulna_attention_kernels {
    int64_t lanes;
    int64_t query_vectors; /* the most that a job may have */
    int64_t (*scratch_size)(const ulna_attention_job *job);
    void (*attend)(const ulna_attention_job *job);
} ulna_attention_kernels;

ULNA_DECLARE_KERNELS(attention);

#endif
