/* The GEMM micro-kernel for SME2. A block of rows is summed in streaming mode, with the four tiles
 * side by side, and is then stored by NEON as any other tile would be. Too few rows to repay the
 * change of mode stay with NEON altogether. */
#include "backends/cpu/kernels/gemm/gemm.h"
#include "backends/cpu/kernels/gemm/store.h"
#include "backends/cpu/kernels/sme.h"

enum {
    MIN_ROWS = 4,
    BLOCK_ROWS = 64,
    CHUNK_WORDS = 256, /* of each row are transposed at a time; a word has 32 bits */
    WORD_K_GROUPS = 4 / K_GROUP_SIZE,
    GROUP_VECTORS = 4, /* that NEON's code takes at a time */
    SPEED_UP = 16,     /* over one of NEON's instructions, roughly */
};

/* Products of f16 are summed in f32 here. */
#if defined(ULNA_FOR_INT8)
typedef int32_t sum;
#else
typedef float sum;
#endif

typedef sum row_of_sums[ULNA_NR];
typedef uint32_t transposed_word[MAX_SIDE];

/* The depth is cut into chunks, of which each is some whole runs or a piece of one. */
typedef struct chunk {
    int64_t run, run_count;
    int64_t k_group, k_groups; /* of each of those runs */
} chunk;

STREAMING_INLINE void transpose_chunk(const ulna_gemm_job *job, const char *const *rows,
                                      int64_t count, chunk c, transposed_word *words) STREAMING {
    const int64_t side = tile_side(), size = c.k_groups * K_GROUP_SIZE;
    const svbool_t used = svwhilelt_b32((int64_t)0, side);
    for (int64_t run = c.run; run < c.run + c.run_count; run++) {
        for (int64_t at = 0; at < size; at += 4 * side) {
            const int64_t length = size - at < 4 * side ? size - at : 4 * side;
            write_rows(rows, count, job->runs[run] + c.k_group * K_GROUP_SIZE + at, length);
            for (int64_t word = 0; 4 * word < length; word++)
                svst1_ver_za32(3, (uint32_t)word, used, *words++);
        }
    }
}

/* A tile can only be named by a literal. */
#define FOR_EACH_TILE(X) X(0) X(1) X(2) X(3)

/* The lanes of a tile that hold columns, if `count` are left from the first tile's first on. */
STREAMING_INLINE svbool_t columns_of(int tile_index, int64_t count) __arm_streaming {
    return svwhilelt_b32(tile_index * (int64_t)svcntw(), count);
}

#if defined(ULNA_FOR_F16)

/* Adds the products of a word of each row. It holds two K groups, or only a last one. */
STREAMING_INLINE void add_products(svuint32_t left, const char *panel, int64_t row_size,
                                   int64_t count, bool is_whole) STREAMING {
    const svcount_t columns = svwhilelt_c16((int64_t)0, count, 2);
    const svcount_t second = svwhilelt_c16((int64_t)0, is_whole ? count : 0, 2);
    const svfloat16x2_t upper = svld1_x2(columns, (const float16_t *)panel);
    const svfloat16x2_t lower = svld1_x2(second, (const float16_t *)(panel + row_size));
    const svfloat16x2_t low = svzip(svcreate2(svget2(upper, 0), svget2(lower, 0)));
    const svfloat16x2_t high = svzip(svcreate2(svget2(upper, 1), svget2(lower, 1)));
#define ADD(t)                                                                                     \
    svmopa_za32_m(t, svptrue_b16(), svptrue_b16(), svreinterpret_f16(left),                        \
                  svget2((t) < 2 ? low : high, (t) % 2));
    FOR_EACH_TILE(ADD)
}

#else

/* Adds the products of a K group of each row. */
STREAMING_INLINE void add_products(svuint32_t left, const char *panel, int64_t row_size,
                                   int64_t count, bool is_whole) STREAMING {
    (void)row_size, (void)is_whole;
    const svuint32x4_t right =
        svld1_x4(svwhilelt_c32((int64_t)0, count, 4), (const uint32_t *)panel);
#if defined(ULNA_FOR_F32)
#define ADD(t)                                                                                     \
    svmopa_za32_m(t, svptrue_b32(), svptrue_b32(), svreinterpret_f32(left),                        \
                  svreinterpret_f32(svget4(right, t)));
#else
#define ADD(t)                                                                                     \
    svmopa_za32_m(t, svptrue_b8(), svptrue_b8(), svreinterpret_s8(left),                           \
                  svreinterpret_s8(svget4(right, t)));
#endif
    FOR_EACH_TILE(ADD)
}

#endif

/* For the columns from `column` on, as far as four tiles reach. */
STREAMING_INLINE void add_chunk(const ulna_gemm_job *job, chunk c, const transposed_word *words,
                                row_of_sums *sums, int64_t rows, int64_t column) STREAMING {
    const int64_t row_size = job->vectors * VECTOR_SIZE, lanes = (int64_t)svcntw();
    const int64_t count = job->vectors * SUM_LANES - column;
    const svbool_t used = svwhilelt_b32((int64_t)0, rows);
    svzero_za();
    for (int64_t r = 0; r < rows && (c.run > 0 || c.k_group > 0); r++) {
#define LOAD(t) svld1_hor_za32(t, (uint32_t)r, columns_of(t, count), &sums[r][column] + (t)*lanes);
        FOR_EACH_TILE(LOAD)
    }
    for (int64_t run = c.run; run < c.run + c.run_count; run++) {
        const char *panel =
            job->panel + (run * job->run_k_groups + c.k_group) * row_size + column * K_GROUP_SIZE;
        for (int64_t k = 0; k < c.k_groups; k += WORD_K_GROUPS, panel += WORD_K_GROUPS * row_size)
            add_products(svld1(used, *words++), panel, row_size, count,
                         k + WORD_K_GROUPS <= c.k_groups);
    }
    for (int64_t r = 0; r < rows; r++) {
#define STORE(t) svst1_hor_za32(t, (uint32_t)r, columns_of(t, count), &sums[r][column] + (t)*lanes);
        FOR_EACH_TILE(STORE)
    }
}

ENTERS_STREAMING static void sum_block(const ulna_gemm_job *job, const char *const *rows,
                                       int64_t count, row_of_sums *sums) {
    const int64_t side = tile_side(), most = CHUNK_WORDS * WORD_K_GROUPS;
    const int64_t run_words = (job->run_k_groups + WORD_K_GROUPS - 1) / WORD_K_GROUPS;
    const int64_t runs = run_words < CHUNK_WORDS ? CHUNK_WORDS / run_words : 1;
    transposed_word words[CHUNK_WORDS];
    for (int64_t first = 0; first < count; first += side) {
        const int64_t height = count - first < side ? count - first : side;
        for (int64_t run = 0; run < job->run_count; run += runs) {
            for (int64_t k_group = 0; k_group < job->run_k_groups; k_group += most) {
                const int64_t runs_left = job->run_count - run, left = job->run_k_groups - k_group;
                const chunk c = {run, runs_left < runs ? runs_left : runs, k_group,
                                 left < most ? left : most};
                transpose_chunk(job, rows + first, height, c, words);
                for (int64_t column = 0; column < job->vectors * SUM_LANES;
                     column += 4 * (int64_t)svcntw())
                    add_chunk(job, c, words, sums + first, height, column);
            }
        }
    }
}

/* NEON's part */

/* The job for the columns from vector `first` on. */
INLINE ulna_gemm_job job_from(const ulna_gemm_job *job, int64_t first, ulna_requantization *how) {
    ulna_gemm_job part = *job;
    part.start = (const char *)job->start + first * VECTOR_SIZE;
    part.residual = ulna_rows_from(&job->residual, 0, first * VECTOR_SIZE);
    part.output =
        ulna_rows_from(&job->output, 0, first * (job->requantization ? LANES : VECTOR_SIZE));
    if (job->requantization) {
        *how = *job->requantization;
        how->multipliers += first * LANES;
        part.requantization = how;
    }
    return part;
}

INLINE vsums finished_sums(const sum *sums, const char *start) {
#if defined(ULNA_FOR_F16)
    const vreal first = vload_vector(start);
    return vjoin_halves(vload(sums, LANES) + vwiden_half(first, 0),
                        vload(sums + LANES, LANES) + vwiden_half(first, 1));
#else
    return vadd_sums((vsums)vload_vector((const char *)sums), (vsums)vload_vector(start));
#endif
}

INLINE void store_group(const ulna_gemm_job *job, row_of_sums *sums, int64_t first_row,
                        int64_t count, int64_t first_vector, int vectors) {
    ulna_requantization how;
    const ulna_gemm_job part = job_from(job, first_vector, &how);
    for (int64_t r = 0; r < count; r++) {
        tile results;
        UNROLLED
        for (int v = 0; v < vectors; v++)
            results[0][v] = finished_sums(&sums[r][(first_vector + v) * SUM_LANES],
                                          (const char *)part.start + v * VECTOR_SIZE);
        store_tile(results, &part, first_row + r, 1, vectors);
    }
}

/* All of a panel's vectors fit in the registers. */
INLINE void sum_row(const ulna_gemm_job *job, const char *row, sum *target, int vectors) {
    enum {
        PARTS = SUM_LANES / LANES /* of a vector, once it is f32 */
    };
    typedef sum vsum_part __attribute__((vector_size(VECTOR_SIZE)));
    vsum_part sums[ULNA_NR / LANES] = {{0}};
    const char *panel = job->panel;
    for (int64_t run = 0; run < job->run_count; run++) {
        const char *k_group = row + job->runs[run];
        for (int64_t k = 0; k < job->run_k_groups;
             k++, k_group += K_GROUP_SIZE, panel += vectors * VECTOR_SIZE) {
            const vk_groups left = vbroadcast_k_group(k_group);
            UNROLLED
            for (int i = 0; i < ULNA_NR / LANES; i++) {
                if (i >= vectors * PARTS)
                    continue;
                const vk_groups right = vload_vector(panel + i / PARTS * VECTOR_SIZE);
#if defined(ULNA_FOR_F16)
                sums[i] += vwiden_half(left, 0) * vwiden_half(right, i % PARTS);
#else
                sums[i] = vmultiply_add(sums[i], left, right);
#endif
            }
        }
    }
    memcpy(target, sums, sizeof sums);
}

static void multiply(const ulna_gemm_job *job) {
    row_of_sums sums[BLOCK_ROWS];
    const char *rows[BLOCK_ROWS];
    for (int64_t first = 0; first < job->row_count; first += BLOCK_ROWS) {
        const int64_t count = ulna_min(job->row_count - first, BLOCK_ROWS);
        for (int64_t r = 0; r < count; r++)
            rows[r] = ulna_row(&job->left, first + r);
        if (count >= MIN_ROWS && job->run_k_groups > 0)
            sum_block(job, rows, count, sums);
        else if (job->vectors == MAX_VECTORS)
            for (int64_t r = 0; r < count; r++)
                sum_row(job, rows[r], sums[r], MAX_VECTORS);
        else
            for (int64_t r = 0; r < count; r++)
                sum_row(job, rows[r], sums[r], (int)job->vectors);
        int64_t v = 0;
        for (; v + GROUP_VECTORS <= job->vectors; v += GROUP_VECTORS)
            store_group(job, sums, first, count, v, GROUP_VECTORS);
        for (; v < job->vectors; v++)
            store_group(job, sums, first, count, v, 1);
    }
}

ENTERS_STREAMING static int64_t run_at_peak(int64_t rounds) {
    static const row_of_sums zeros[2];
    for (int64_t round = 0; round < rounds; round++)
        add_products(svdup_u32(0), (const char *)zeros, sizeof zeros[0], ULNA_NR, true);
    return rounds * 4 * (int64_t)(svcntw() * svcntw()) * KR * WORD_K_GROUPS;
}

const ulna_gemm_kernels ULNA_KERNELS(gemm) = {
    .lanes = SUM_LANES,
    .panel_vectors = MAX_VECTORS,
    .multiply_adds = SPEED_UP * SUM_LANES * KR,
    .multiply = multiply,
    .run_at_peak = run_at_peak,
};
