#include "backends/cpu/kernels/words/multiply.h"

#include "backends/cpu/kernels/words/sums.h"

enum {
    MAX_VECTORS = REGISTERS / 8,
    MAX_HEIGHT = 8, /* each row takes a general register for its address */
    TILE_REGISTERS = REGISTERS * 3 / 4,
    UNROLLING = 4,
    CACHE_LINE = 64,
    PREFETCHES = (UNROLLING * MAX_VECTORS * VECTOR_SIZE + 255) / 256, /* in each unrolled round */
};

/* The sums of `height` rows by `vectors` vectors, which stay in registers. */
typedef vsums tile[MAX_HEIGHT][MAX_VECTORS];

typedef struct prefetcher {
    const char *next;
    int64_t step;
} prefetcher;

INLINE int full_height(int vectors) {
    return TILE_REGISTERS / vectors < MAX_HEIGHT ? TILE_REGISTERS / vectors : MAX_HEIGHT;
}

#define FOR_EACH_SUM(row, vector)                                                                  \
    UNROLLED for (int row = 0; row < height; row++)                                                \
        UNROLLED for (int vector = 0; vector < vectors; vector++)

INLINE void start_tile(tile sums, const ulna_multiply_job *job, int height, int vectors) {
    FOR_EACH_SUM (r, v)
        sums[r][v] = (vsums)vload_vector((const char *)job->start + v * VECTOR_SIZE);
}

INLINE void store_tile(tile sums, const ulna_multiply_job *job, int64_t first, int height,
                       int vectors) {
#if defined(ULNA_FOR_FLOATS) || defined(ULNA_FOR_BFLOATS)
    if (job->residual.base) {
        FOR_EACH_SUM (r, v)
            sums[r][v] += vload(ulna_row(&job->residual, first + r) + v * VECTOR_SIZE, LANES);
    }
    if (job->bounds) {
        vfloat low = vsplat(job->bounds->low), high = vsplat(job->bounds->high);
        FOR_EACH_SUM (r, v)
            sums[r][v] = vclamp(sums[r][v], low, high);
    }
#endif
    const ulna_rows output = job->output;
    UNROLLED
    for (int r = 0; r < height; r++) {
        char *row = ulna_row(&output, first + r);
        UNROLLED
        for (int v = 0; v < vectors; v++)
            memcpy(row + v * VECTOR_SIZE, &sums[r][v], VECTOR_SIZE);
    }
}

/* Adds the products of one word of each row. */
INLINE void accumulate(tile sums, const char *const *rows, int64_t offset, const char *panel,
                       int height, int vectors) {
    vwords right[MAX_VECTORS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        right[v] = vload_vector(panel + v * VECTOR_SIZE);
    FOR_EACH_SUM (r, v)
        sums[r][v] = vmultiply_add(sums[r][v], vbroadcast_word(rows[r] + offset), right[v]);
}

INLINE void prefetch(prefetcher *ahead) {
    UNROLLED
    for (int line = 0; line < PREFETCHES; line++)
        __builtin_prefetch(ahead->next + line * CACHE_LINE, 0, 2);
    ahead->next += ahead->step;
}

INLINE void multiply_tile(const ulna_multiply_job *job, int64_t first, prefetcher *ahead,
                          int height, int vectors) {
    tile sums;
    start_tile(sums, job, height, vectors);
    const char *rows[MAX_HEIGHT];
    UNROLLED
    for (int r = 0; r < height; r++)
        rows[r] = ulna_row(&job->left, first + r);

    /* Lower tiles are rare, and not worth as much code. */
    const int unrolling = height == full_height(vectors) ? UNROLLING : 1;
    const char *panel = job->panel;
    for (int64_t run = 0; run < job->run_count; run++) {
        int64_t offset = job->runs[run], end = offset + job->run_words * ULNA_WORD_SIZE;
        for (; unrolling > 1 && offset <= end - unrolling * ULNA_WORD_SIZE;
             offset += unrolling * ULNA_WORD_SIZE) {
            prefetch(ahead);
            UNROLLED
            for (int i = 0; i < unrolling; i++, panel += vectors * VECTOR_SIZE)
                accumulate(sums, rows, offset + i * ULNA_WORD_SIZE, panel, height, vectors);
        }
        for (; offset < end; offset += ULNA_WORD_SIZE, panel += vectors * VECTOR_SIZE)
            accumulate(sums, rows, offset, panel, height, vectors);
    }
    store_tile(sums, job, first, height, vectors);
}

INLINE void accumulate_row(vsums *sums, const char *word, const char *panel, bool is_narrow,
                           int vectors) {
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        vwords right = is_narrow ? (vwords)vload_shorts(panel + v * 2 * LANES, ULNA_INT8, 2 * LANES)
                                 : vload_vector(panel + v * VECTOR_SIZE);
        sums[v] = vmultiply_add(sums[v], vbroadcast_word(word), right);
    }
}

/* One row has too few sums to hide an instruction's latency, so it spreads them over a tile. */
INLINE void multiply_row(const ulna_multiply_job *job, int64_t index, bool is_narrow, int vectors) {
    const int step = vectors * VECTOR_SIZE / (is_narrow ? 2 : 1), height = UNROLLING;
    tile sums;
    FOR_EACH_SUM (r, v)
        sums[r][v] = (vsums){0};
    start_tile(sums, job, 1, vectors);

    const char *panel = job->panel;
    for (int64_t run = 0; run < job->run_count; run++) {
        const char *word = ulna_row(&job->left, index) + job->runs[run];
        int64_t left = job->run_words;
        for (; left >= height; left -= height) {
            UNROLLED
            for (int r = 0; r < height; r++, word += ULNA_WORD_SIZE, panel += step)
                accumulate_row(sums[r], word, panel, is_narrow, vectors);
        }
        for (; left > 0; left--, word += ULNA_WORD_SIZE, panel += step)
            accumulate_row(sums[0], word, panel, is_narrow, vectors);
    }
    FOR_EACH_SUM (r, v)
        if (r > 0)
            sums[0][v] = vadd_sums(sums[0][v], sums[r][v]);
    store_tile(sums, job, index, 1, vectors);
}

INLINE void multiply_low_tile(const ulna_multiply_job *job, int64_t first, int64_t count,
                              int vectors) {
    if (count == 1)
        multiply_row(job, first, false, vectors);
    UNROLLED
    for (int height = 2; height < full_height(vectors); height++)
        if (count == height)
            multiply_tile(job, first, NULL, height, vectors);
}

INLINE void multiply_panel(const ulna_multiply_job *job, int vectors) {
    const int height = full_height(vectors);
    /* Two tiles of middling height are quicker than a full one and a very low one. */
    int64_t full_tiles = job->row_count / height, rest = job->row_count % height;
    if (rest > 0 && rest <= height / 2 && full_tiles > 0)
        full_tiles--;

    prefetcher ahead = {job->upcoming, 0};
    int64_t rounds = full_tiles * job->run_count * (job->run_words / UNROLLING);
    if (job->upcoming_size > 0 && rounds > 0)
        ahead.step = ulna_min(job->upcoming_size / rounds, PREFETCHES * CACHE_LINE);

    int64_t first = 0;
    for (; first < full_tiles * height; first += height)
        multiply_tile(job, first, &ahead, height, vectors);
    while (first < job->row_count) {
        int64_t left = job->row_count - first, count = left < height ? left : left / 2;
        multiply_low_tile(job, first, count, vectors);
        first += count;
    }
}

static void multiply(const ulna_multiply_job *job) {
    UNROLLED
    for (int vectors = 1; vectors <= MAX_VECTORS; vectors++)
        if (job->vectors == vectors)
            multiply_panel(job, vectors);
}

#if defined(ULNA_FOR_SHORTS)
static void multiply_narrow(const ulna_multiply_job *job) {
    for (int64_t row = 0; row < job->row_count; row++) {
        UNROLLED
        for (int vectors = 1; vectors <= MAX_VECTORS; vectors++)
            if (job->vectors == vectors)
                multiply_row(job, row, true, vectors);
    }
}
#endif

static int64_t saturate(int64_t rounds) {
    volatile vwords unknown = {0};
    vsums sums[TILE_REGISTERS];
    UNROLLED
    for (int i = 0; i < TILE_REGISTERS; i++)
        sums[i] = (vsums)unknown;
    for (int64_t round = 0; round < rounds; round++) {
        vwords factor = unknown;
        UNROLLED
        for (int i = 0; i < TILE_REGISTERS; i++)
            sums[i] = vmultiply_add(sums[i], factor, factor);
    }
    UNROLLED
    for (int i = 0; i < TILE_REGISTERS; i++)
        unknown = (vwords)sums[i];
    return rounds * TILE_REGISTERS * LANES;
}

const ulna_multiply_kernels ULNA_KERNELS(multiply) = {
    .lanes = LANES,
    .panel_vectors = MAX_VECTORS,
    .multiply = multiply,
#if defined(ULNA_FOR_SHORTS)
    .multiply_narrow = multiply_narrow,
#endif
    .saturate = saturate,
};
