/* A key-value cache: the state of a CACHED_ATTENTION, which the session owns and kernels use in
 * place.
 *
 * It is a list of pages of 64 tokens, so that growing it moves nothing within it. A page has a
 * part for each head:
 *     keys [key depth][64], which lets a kernel score a vector of tokens at once;
 *     values [64][value depth];
 *     for int8, the keys' float scales [64] and then the values'.
 * The keys' slots that follow the last token hold any numbers, but are initialized. */
#ifndef ULNA_OPS_MATRIX_KV_CACHE_H
#define ULNA_OPS_MATRIX_KV_CACHE_H

#include "base/numbers.h"
#include "graph/element.h"

enum {
    ULNA_PAGE_TOKENS = 64,
    ULNA_MAX_KV_CACHES = 4096, /* in a model; far more than any has layers */
};

typedef struct ulna_kv_cache {
    ulna_type type; /* float32, float16 or int8 */
    int64_t heads, key_depth, value_depth;
    int64_t length; /* in tokens. While a kernel runs, those that came before its own. */
    uint8_t *pages;
    void *memory; /* has the pages in place of that, if they are in a memory domain */
} ulna_kv_cache;

/* One head's part of a page. */
typedef struct ulna_kv_page {
    void *keys, *values;
    float *key_scales, *value_scales; /* only for int8 */
} ulna_kv_page;

static inline int64_t ulna_kv_element_size(ulna_type type) {
    return type == ULNA_FLOAT32 ? 4 : type == ULNA_FLOAT16 ? 2 : 1;
}

static inline bool ulna_kv_shapes_match(const ulna_kv_cache *a, const ulna_kv_cache *b) {
    return a->heads == b->heads && a->key_depth == b->key_depth && a->value_depth == b->value_depth;
}

/* The bytes of one token in one head. */
static inline int64_t ulna_kv_token_size(const ulna_kv_cache *cache) {
    return (cache->key_depth + cache->value_depth) * ulna_kv_element_size(cache->type) +
           (cache->type == ULNA_INT8 ? 2 * (int64_t)sizeof(float) : 0);
}

/* The bytes of the pages that hold so many tokens. */
static inline int64_t ulna_kv_cache_size(const ulna_kv_cache *cache, int64_t tokens) {
    return ulna_round_up(tokens, ULNA_PAGE_TOKENS) * cache->heads * ulna_kv_token_size(cache);
}

static inline ulna_kv_page ulna_kv_page_of(const ulna_kv_cache *cache, int64_t head,
                                           int64_t token) {
    const int64_t part = token / ULNA_PAGE_TOKENS * cache->heads + head;
    const int64_t row_size = ULNA_PAGE_TOKENS * ulna_kv_element_size(cache->type);
    uint8_t *keys = cache->pages + part * ULNA_PAGE_TOKENS * ulna_kv_token_size(cache);
    uint8_t *values = keys + cache->key_depth * row_size;
    if (cache->type != ULNA_INT8)
        return (ulna_kv_page){keys, values, NULL, NULL};
    float *scales = (float *)(values + cache->value_depth * row_size);
    return (ulna_kv_page){keys, values, scales, scales + ULNA_PAGE_TOKENS};
}

/* Initializes what a head's page must have before its first token is written. */
void ulna_kv_begin_page(const ulna_kv_cache *cache, int64_t head, int64_t token);

/* Rounds a token's key and value to the cache's type, and stores them. In int8 each spans
 * [-max|x|, max|x|] in 254 LSBs. */
void ulna_kv_write(const ulna_kv_cache *cache, int64_t head, int64_t token, const float *key,
                   const float *value);
void ulna_kv_read(const ulna_kv_cache *cache, int64_t head, int64_t token, double *key,
                  double *value);
/* Copies the first `count` tokens of the page that begins with `token` to the first page of a cache
 * of the same type and shape. */
void ulna_kv_copy_page(const ulna_kv_cache *target, const ulna_kv_cache *source, int64_t head,
                       int64_t token, int64_t count);

#endif
