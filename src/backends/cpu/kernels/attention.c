/* Each query has a lane of its own. So the softmax needs no sums across lanes, and both products
 * only broadcast from the keys and values, which need no packing. Keys come in blocks that stay in
 * the nearest cache, and what has been summed shrinks when a block raises the largest score. */
#include "backends/cpu/kernels/attention.h"

#include <float.h>

#include "backends/cpu/kernels/functions.h"
#include "backends/cpu/kernels/thin.h"

enum {
    MAX_VECTORS = REGISTERS / 8,
    HEIGHT = 6,
    LOW_HEIGHT = 4,
    BLOCK_KEYS = (12 << 10) / (MAX_VECTORS * VECTOR_SIZE),
    FEW_QUERIES = LANES / 2, /* below this, each goes alone */
};

/* No score makes up for a mask this low. */
#define SWAMPING (-1e30F)

/* sums[row] = sums[row] * kept + the sum over i of left[row][i] * right[i], where each element of
 * `sums`, `kept` and `right` is some vectors. Without `kept`, the old sums are not read. */
typedef struct product {
    vfloat *sums;
    const vfloat *kept;
    const float *left;
    int64_t rows, row_step, depth, depth_step;
    const vfloat *right;
} product;

#define FOR_EACH_SUM(row, vector)                                                                  \
    UNROLLED for (int row = 0; row < height; row++)                                                \
        UNROLLED for (int vector = 0; vector < vectors; vector++)

INLINE void multiply_tile(const product *p, int64_t first, int height, int vectors) {
    vfloat tile[HEIGHT][MAX_VECTORS];
    FOR_EACH_SUM (r, v)
        tile[r][v] = (vfloat){0};
    const float *left = p->left + first * p->row_step;
    const vfloat *right = p->right;
    for (int64_t i = 0; i < p->depth; i++, right += vectors) {
        FOR_EACH_SUM (r, v)
            tile[r][v] = vdot_floats(tile[r][v], vsplat(left[i * p->depth_step + r * p->row_step]),
                                     right[v]);
    }
    vfloat *sums = p->sums + first * vectors;
    if (p->kept) {
        FOR_EACH_SUM (r, v)
            tile[r][v] += sums[r * vectors + v] * p->kept[v];
    }
    FOR_EACH_SUM (r, v)
        sums[r * vectors + v] = tile[r][v];
}

INLINE void multiply_rows(product p, int vectors) {
    int64_t row = 0;
    for (; p.rows - row >= HEIGHT && p.rows - row != 2 * LOW_HEIGHT; row += HEIGHT)
        multiply_tile(&p, row, HEIGHT, vectors);
    for (; p.rows - row >= LOW_HEIGHT; row += LOW_HEIGHT)
        multiply_tile(&p, row, LOW_HEIGHT, vectors);
    for (; row < p.rows; row++)
        multiply_tile(&p, row, 1, vectors);
}

static __attribute__((noinline)) void multiply(const product *p, int64_t vectors) {
    UNROLLED
    for (int count = 1; count <= MAX_VECTORS; count++)
        if (vectors == count)
            multiply_rows(*p, count);
}

/* Turns a row for each query into a lane for each. Spare lanes repeat the last query. */
static void rows_to_lanes(vfloat *target, ulna_tokens rows, int64_t queries, int64_t length,
                          float factor) {
    const int64_t vectors = ulna_divide_up(queries, LANES);
    for (int64_t v = 0; v < vectors; v++) {
        for (int64_t i = 0; i < length; i += LANES) {
            const int count = lanes_at(i, length);
            vint block[LANES];
            UNROLLED
            for (int lane = 0; lane < LANES; lane++) {
                int64_t row = ulna_min(v * LANES + lane, queries - 1);
                block[lane] = vload_words(rows.data + row * rows.stride + i, count);
            }
            vtranspose(block);
            UNROLLED
            for (int j = 0; j < LANES; j++)
                if (j < count)
                    target[(i + j) * vectors + v] = (vfloat)block[j] * factor;
        }
    }
}

/* A query whose keys are all masked has a total of 0, and gives zeros. */
static void store_results(const ulna_attention_job *job, const vfloat *sums, const vfloat *totals) {
    const int64_t vectors = ulna_divide_up(job->queries, LANES), length = job->value_depth;
    for (int64_t v = 0; v < vectors; v++) {
        const vfloat share = 1 / totals[v];
        const vint has_keys = totals[v] != 0;
        const int rows = lanes_at(v * LANES, job->queries);
        float *y = job->y.data + v * LANES * job->y.stride;
        for (int64_t i = 0; i < length; i += LANES) {
            vint block[LANES];
            UNROLLED
            for (int j = 0; j < LANES; j++)
                block[j] =
                    (vint)(sums[ulna_min(i + j, length - 1) * vectors + v] * share) & has_keys;
            vtranspose(block);
            UNROLLED
            for (int row = 0; row < LANES; row++)
                if (row < rows)
                    vstore_words(y + row * job->y.stride + i, block[row], lanes_at(i, length));
        }
    }
}

static void load_mask(vfloat *scores, const ulna_attention_job *job, int64_t first, int64_t keys) {
    const int64_t vectors = ulna_divide_up(job->queries, LANES);
    const ulna_tokens mask = job->mask;
    if (!job->mask_has_keys) {
        rows_to_lanes(scores, mask, job->queries, 1, 1);
        for (int64_t i = vectors; i < keys * vectors; i++)
            scores[i] = scores[i - vectors];
    } else if (mask.stride == 0) {
        for (int64_t key = 0; key < keys; key++)
            for (int64_t v = 0; v < vectors; v++)
                scores[key * vectors + v] = vsplat(mask.data[first + key]);
    } else {
        rows_to_lanes(scores, (ulna_tokens){mask.data + first, mask.stride}, job->queries, keys, 1);
    }
}

/* Does the mask hide a whole block from queries that have all seen some key? Half of a causal
 * mask's blocks go this way, and those of padding. */
static bool hides_block(const ulna_attention_job *job, int64_t first, int64_t keys,
                        const vfloat *peaks) {
    if (!job->mask_has_keys)
        return false;
    for (int64_t v = 0; v * LANES < job->queries; v++)
        if (vlargest(-peaks[v]) > -SWAMPING / 2)
            return false;
    for (int64_t row = job->mask.stride ? job->queries - 1 : 0; row >= 0; row--) {
        const float *mask = job->mask.data + row * job->mask.stride + first;
        vfloat largest = vsplat(-INFINITY);
        FOR_EACH_VECTOR(i, lanes, keys,
                        largest = vmax(vpad(vload(mask + i, lanes), lanes, -INFINITY), largest));
        if (vlargest(largest) > SWAMPING)
            return false;
    }
    return true;
}

/* A softmax in progress. */
typedef struct softmax {
    vfloat peaks[MAX_VECTORS], totals[MAX_VECTORS];
    vfloat kept[MAX_VECTORS]; /* of what came before the last block */
} softmax;

/* Turns a block's scores into their numerators. */
INLINE void weigh_vectors(softmax *s, vfloat *scores, int64_t keys, int vectors) {
    vfloat peaks[MAX_VECTORS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        peaks[v] = s->peaks[v];
    for (int64_t key = 0; key < keys; key++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            peaks[v] = vmax(scores[key * vectors + v], peaks[v]);
    }
    for (int v = 0; v < vectors; v++) {
        vfloat total = {0};
        for (vfloat *score = scores + v; score < scores + keys * vectors; score += vectors) {
            *score = vexp_of_negative(*score - peaks[v]);
            total += *score;
        }
        s->kept[v] = vexp_of_negative(s->peaks[v] - peaks[v]);
        s->totals[v] = s->totals[v] * s->kept[v] + total;
        s->peaks[v] = peaks[v];
    }
}

static void weigh(softmax *s, vfloat *scores, int64_t keys, int64_t vectors) {
    UNROLLED
    for (int count = 1; count <= MAX_VECTORS; count++)
        if (vectors == count)
            weigh_vectors(s, scores, keys, count);
}

static void attend_together(const ulna_attention_job *job) {
    const int64_t vectors = ulna_divide_up(job->queries, LANES);
    vfloat *scores = job->scratch, *queries = scores + BLOCK_KEYS * vectors;
    vfloat *sums = queries + job->depth * vectors;
    rows_to_lanes(queries, job->q, job->queries, job->depth, job->scale);
    softmax s = {0};
    vfloat ones[MAX_VECTORS];
    for (int v = 0; v < MAX_VECTORS; v++) {
        s.peaks[v] = vsplat(-FLT_MAX);
        ones[v] = vsplat(1);
    }

    for (int64_t first = 0; first < job->keys; first += BLOCK_KEYS) {
        const int64_t keys = ulna_min(job->keys - first, BLOCK_KEYS);
        if (job->mask.data) {
            if (hides_block(job, first, keys, s.peaks))
                continue;
            load_mask(scores, job, first, keys);
        }
        multiply(&(product){.sums = scores,
                            .kept = job->mask.data ? ones : NULL,
                            .left = job->k.data + first * job->k.stride,
                            .rows = keys,
                            .row_step = job->k.stride,
                            .depth = job->depth,
                            .depth_step = 1,
                            .right = queries},
                 vectors);
        weigh(&s, scores, keys, vectors);
        multiply(&(product){.sums = sums,
                            .kept = first > 0 ? s.kept : NULL,
                            .left = job->v.data + first * job->v.stride,
                            .rows = job->value_depth,
                            .row_step = 1,
                            .depth = keys,
                            .depth_step = job->v.stride,
                            .right = scores},
                 vectors);
    }
    store_results(job, sums, s.totals);
}

/* As in decoding. The lanes run along the depth, and for the softmax along the keys. */
static void attend_alone(const ulna_attention_job *job, int64_t query) {
    const float *mask = job->mask.data ? job->mask.data + query * job->mask.stride : NULL;
    float *scores = job->scratch, *y = job->y.data + query * job->y.stride;
    dot_rows(scores, job->q.data + query * job->q.stride, job->k.data, job->k.stride, job->keys,
             job->depth);

    vfloat peak = vsplat(-FLT_MAX), totals = {0};
    FOR_EACH_VECTOR(i, lanes, job->keys, {
        vfloat score = vload(scores + i, LANES) * job->scale;
        if (mask)
            score += job->mask_has_keys ? vload(mask + i, lanes) : vsplat(*mask);
        score = vpad(score, lanes, -INFINITY);
        vstore(scores + i, score, LANES);
        peak = vmax(score, peak);
    });
    peak = vsplat(vlargest(peak));
    for (int64_t i = 0; i < job->keys; i += LANES) {
        vfloat weight = vexp_of_negative(vload(scores + i, LANES) - peak);
        vstore(scores + i, weight, LANES);
        totals += weight;
    }

    const float total = vsum(totals), share = total != 0 ? 1 / total : 0;
    mix_rows(y, scores, job->v.data, job->v.stride, total != 0 ? job->keys : 0, job->value_depth);
    FOR_EACH_VECTOR(i, lanes, job->value_depth, vstore(y + i, vload(y + i, lanes) * share, lanes));
}

static int64_t scratch_size(const ulna_attention_job *job) {
    return ulna_max((BLOCK_KEYS + job->depth + job->value_depth) * MAX_VECTORS,
                    ulna_divide_up(job->keys, LANES)) *
           VECTOR_SIZE;
}

static void attend(const ulna_attention_job *job) {
    if (job->queries >= FEW_QUERIES) {
        attend_together(job);
        return;
    }
    for (int64_t query = 0; query < job->queries; query++)
        attend_alone(job, query);
}

const ulna_attention_kernels ULNA_KERNELS(attention) = {LANES, MAX_VECTORS, scratch_size, attend};
