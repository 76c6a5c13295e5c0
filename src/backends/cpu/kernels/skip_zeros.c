#include "backends/cpu/kernels/skip_zeros.h"

#include "backends/cpu/kernels/vector.h"

#if defined(HAS_NONZERO_BITS)

enum {
    PANEL_VECTORS = REGISTERS / 8,
    MAX_PANELS = ULNA_MAX_SKIP_VECTORS / PANEL_VECTORS,
    PANEL_BLOCK_SIZE = ULNA_SKIP_BLOCK * PANEL_VECTORS * VECTOR_SIZE,
};

INLINE uint32_t mark_block(const float *x, int64_t count) {
    uint32_t bits = 0;
    UNROLLED
    for (int i = 0; i < ULNA_SKIP_BLOCK; i += LANES)
        if (i < count)
            bits |= vnonzero_bits(vload(x + i, lanes_at(i, count))) << i;
    return bits;
}

static int64_t mark(const ulna_gemm_job *job, uint32_t *marks) {
    const int64_t length = job->run_k_groups;
    int64_t count = 0;
    for (int64_t row = 0; row < job->row_count; row++) {
        for (int64_t run = 0; run < job->run_count; run++) {
            const float *x = (const float *)(ulna_row(&job->left, row) + job->runs[run]);
            for (int64_t i = 0; i < length; i += ULNA_SKIP_BLOCK) {
                *marks = length - i >= ULNA_SKIP_BLOCK ? mark_block(x + i, ULNA_SKIP_BLOCK)
                                                       : mark_block(x + i, length - i);
                count += __builtin_popcount(*marks++);
            }
        }
    }
    return count;
}

/* Only the last panel may be narrower. */
INLINE int width_of(int panel, int vectors) {
    return (int)ulna_min(vectors - panel * PANEL_VECTORS, PANEL_VECTORS);
}

#define FOR_EACH_PANEL(panel) UNROLLED for (int panel = 0; panel * PANEL_VECTORS < vectors; panel++)

/* One block of the depth. */
typedef struct block {
    int64_t left_offset;
    const uint32_t *marks;
    int64_t mark_stride;
    const char *weights[MAX_PANELS], *next[MAX_PANELS];
    const char *addends; /* the sums so far */
    int64_t addend_stride;
} block;

INLINE void multiply_row(const block *b, const float *left, uint32_t marks, const char *addends,
                         char *target, int vectors) {
    vfloat sums[ULNA_MAX_SKIP_VECTORS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        sums[v] = vload(addends + v * VECTOR_SIZE, LANES);
    for (; marks != 0; marks &= marks - 1) {
        int64_t k = __builtin_ctz(marks);
        vfloat factor = vsplat(left[k]);
        FOR_EACH_PANEL(p) {
            const char *weights = b->weights[p] + k * width_of(p, vectors) * VECTOR_SIZE;
            UNROLLED
            for (int v = 0; v < width_of(p, vectors); v++)
                sums[p * PANEL_VECTORS + v] += factor * vload(weights + v * VECTOR_SIZE, LANES);
        }
    }
    UNROLLED
    for (int v = 0; v < vectors; v++)
        vstore(target + v * VECTOR_SIZE, sums[v], LANES);
}

INLINE void multiply_block(const ulna_gemm_job *job, block b, char *sums, int vectors) {
    const ulna_rows left = job->left;
    const int64_t rows = job->row_count;
    const int64_t share =
        job->upcoming ? ulna_round_up(PANEL_BLOCK_SIZE / rows + 1, CACHE_LINE) : 0;
    for (int64_t row = 0, fetched = 0; row < rows; row++) {
        for (; fetched < ulna_min((row + 1) * share, PANEL_BLOCK_SIZE); fetched += CACHE_LINE) {
            FOR_EACH_PANEL(p)
            __builtin_prefetch(b.next[p] + fetched, 0, 2);
        }
        multiply_row(&b, (const float *)(ulna_row(&left, row) + b.left_offset),
                     b.marks[row * b.mark_stride], b.addends + row * b.addend_stride,
                     sums + row * vectors * VECTOR_SIZE, vectors);
    }
}

INLINE void multiply_panels(const ulna_gemm_job *job, const uint32_t *marks, char *sums,
                            int vectors) {
    const int64_t depth = job->run_count * job->run_k_groups;
    const int64_t panel_size = depth * PANEL_VECTORS * VECTOR_SIZE;
    block b = {.marks = marks,
               .mark_stride = job->run_count * ulna_divide_up(job->run_k_groups, ULNA_SKIP_BLOCK),
               .addends = job->start};
    for (int64_t run = 0; run < job->run_count; run++) {
        for (int64_t k = 0; k < job->run_k_groups; k += ULNA_SKIP_BLOCK, b.marks++) {
            int64_t done = run * job->run_k_groups + k;
            bool is_last = done + ULNA_SKIP_BLOCK >= depth && job->upcoming;
            FOR_EACH_PANEL(p) {
                int64_t stride = width_of(p, vectors) * VECTOR_SIZE;
                b.weights[p] = job->panel + p * panel_size + done * stride;
                b.next[p] = is_last ? job->upcoming + p * panel_size
                                    : b.weights[p] + ULNA_SKIP_BLOCK * stride;
            }
            b.left_offset = job->runs[run] + k * ULNA_K_GROUP_SIZE;
            multiply_block(job, b, sums, vectors);
            b.addends = sums;
            b.addend_stride = vectors * VECTOR_SIZE;
        }
    }
}

static void multiply(const ulna_gemm_job *job, const uint32_t *marks, char *sums) {
    UNROLLED
    for (int vectors = ULNA_MIN_SKIP_VECTORS; vectors <= ULNA_MAX_SKIP_VECTORS; vectors++)
        if (job->vectors == vectors)
            multiply_panels(job, marks, sums, vectors);
}

const ulna_skip_zeros_kernels ULNA_KERNELS(skip_zeros) = {PANEL_VECTORS, mark, multiply};

#else

const ulna_skip_zeros_kernels ULNA_KERNELS(skip_zeros) = {0};

#endif
