/* Copying a GEMM's operands to local memory, a stage at a time.
 *
 * A chunk is 16 bytes: four floats, or eight f16 for tensor cores. A stage holds STAGE_CHUNKS
 * chunks along the depth of each of the work group's rows of x, and then as much of its columns of
 * w. In a stage, each slice takes UNROLL steps along the depth. */

/* As macros, these would nest deeply enough to slow the build. */
enum {
    GROUP_ROWS = TILE_ROWS * THREADS_DOWN,
    GROUP_COLUMNS = 4 * TILE_VECTORS * THREADS_ACROSS,
    CHUNK = USES_TENSOR_CORES ? 8 : 4,
    STEP_CHUNKS = USES_TENSOR_CORES ? 2 : 1,
    STAGE_CHUNKS = SPLIT * UNROLL * STEP_CHUNKS,
    X_STAGE_SIZE = GROUP_ROWS * STAGE_CHUNKS,
    STAGE_SIZE = X_STAGE_SIZE + GROUP_COLUMNS * STAGE_CHUNKS,

    /* w is staged as it lies, in lines. A line is one of its rows, or for tensor cores eight. */
    W_COLUMNS_PER_CHUNK = USES_TENSOR_CORES ? 1 : 4,
    W_LINE_DEPTH = CHUNK / W_COLUMNS_PER_CHUNK,
    W_LINES = STAGE_CHUNKS * W_COLUMNS_PER_CHUNK,
    W_LINE_SIZE = GROUP_COLUMNS / W_COLUMNS_PER_CHUNK,

    /* A thread copies the same chunk of X_COPIES rows of x. Of w, W_COPIERS threads share a line.
     */
    X_ROWS_AT_ONCE = THREADS / STAGE_CHUNKS,
    X_COPIES = DIVIDE_UP(GROUP_ROWS, X_ROWS_AT_ONCE),
    W_POWER_OF_TWO = W_LINE_SIZE & -W_LINE_SIZE,
    W_COPIERS = W_POWER_OF_TWO < THREADS ? W_POWER_OF_TWO : THREADS,
    W_LINES_AT_ONCE = THREADS / W_COPIERS,
    W_COPIES_PER_LINE = W_LINE_SIZE / W_COPIERS,
    W_COPIES = DIVIDE_UP(W_LINES, W_LINES_AT_ONCE) * W_COPIES_PER_LINE,
};

typedef struct {
    int batch, row, column;
} group_tile;

/* Where a chunk of x lies in a stage. Each row has its chunks in another order, so that the same
 * chunk of eight neighbouring rows is in eight different banks. */
INLINE int x_place(uint row, uint chunk) {
    uint shuffle = STAGE_CHUNKS >= 8 ? row % 8 : row % 8 * STAGE_CHUNKS / 8;
    return row * STAGE_CHUNKS + (chunk ^ shuffle);
}

INLINE int w_place(uint line, uint chunk) {
    return X_STAGE_SIZE + line * W_LINE_SIZE + chunk;
}

/* These two give a thread's copy `n` as (row or line, chunk). */

INLINE uint2 x_copy(int n) {
    uint id = get_local_id(0);
    return (uint2)(id / STAGE_CHUNKS + n * X_ROWS_AT_ONCE, id % STAGE_CHUNKS);
}

INLINE uint2 w_copy(int n) {
    uint id = get_local_id(0);
    return (uint2)(id / W_COPIERS + n / W_COPIES_PER_LINE * W_LINES_AT_ONCE,
                   id % W_COPIERS + n % W_COPIES_PER_LINE * W_COPIERS);
}

#define IS_X_COPY(copy) (GROUP_ROWS % X_ROWS_AT_ONCE == 0 || copy.x < GROUP_ROWS)
#define IS_W_COPY(copy) (W_LINES % W_LINES_AT_ONCE == 0 || copy.x < W_LINES)

/* For NVIDIA's instructions. In this form, all but one addition moves out of the loop. */
INLINE uint address_of(const local uint4 *stage, int place) {
    return (uint)(size_t)stage + 16 * place;
}

/* NVIDIA's GPUs can copy in the background, what needs no conversion. Other chunks wait in
 * registers, while an earlier stage is multiplied. */
#if X_IS_ASYNCHRONOUS || W_IS_ASYNCHRONOUS
/* Writes zeros, and reads nothing, unless the chunk `is_there`. */
INLINE void copy_chunk(uint target, tensor t, int i, bool is_there) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target),
                 "l"((ulong)(t.bytes + (long)i * (16 / CHUNK))), "r"(is_there ? 16 : 0));
}

/* Waits for all but the newest stages, and leaves one free. */
INLINE void await_chunks(void) {
    asm volatile("cp.async.commit_group; cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
}
#else
#define copy_chunk(target, t, i, is_there)
#define await_chunks()
#endif

/* Four of a row's elements from `k` on, of which each may be in another pixel. */
INLINE float4 gather_row(job j, patch p, uint k) {
    float x[4];
    FOR_UNROLLED (n, 4) {
        int offset = locate(j, p, (k + n) / K_BLOCK);
        bool is_there = !IS_PADDING(offset) & (k + n < DEPTH);
        x[n] = load1(j.x, is_there ? offset + (k + n) % K_BLOCK * X_CHANNEL_STRIDE : 0);
        x[n] = is_there ? x[n] : 0;
    }
    return (float4)(x[0], x[1], x[2], x[3]);
}

#if USES_TENSOR_CORES
#define load_chunk load_f16
#define gather_chunk(j, p, k) pack_eight(gather_row(j, p, k), gather_row(j, p, (k) + 4))
#else
#define load_chunk(t, i) as_uint4(load4(t, i))
#define gather_chunk(j, p, k) as_uint4(gather_row(j, p, k))
#endif

typedef struct {
    uint4 x[X_COPIES], w[W_COPIES];
} waiting_chunks;

/* Starts to fill a stage with the depth from `k` on. What lies past the end of that is zeros. */
INLINE void start_stage(job j, group_tile g, const patch *rows, uint k, local uint4 *stage,
                        waiting_chunks *waiting) {
    FOR_UNROLLED (n, X_COPIES) {
        uint2 copy = x_copy(n);
        uint first = k + copy.y * CHUNK;
#if X_IS_ALIGNED
        int offset = locate(j, rows[n], first / CHUNK);
        bool is_there = !IS_PADDING(offset) & (first < DEPTH) & (g.row + copy.x < ROWS);
        if (!X_IS_ASYNCHRONOUS) {
            uint4 chunk = load_chunk(j.x, is_there ? offset : 0);
            waiting->x[n] = is_there ? chunk : 0;
        } else if (IS_X_COPY(copy)) {
            copy_chunk(address_of(stage, x_place(copy.x, copy.y)), j.x, offset, is_there);
        }
#else
        waiting->x[n] = gather_chunk(j, rows[n], first);
#endif
    }
    FOR_UNROLLED (n, W_COPIES) {
        uint2 copy = w_copy(n);
        int first = k + copy.x * W_LINE_DEPTH, column = g.column + copy.y * W_COLUMNS_PER_CHUNK;
        int line = W_BATCH(g.batch) + first * W_DEPTH_STRIDE;
        int offset = line + column * W_LINE_DEPTH;
        bool is_there = (first < DEPTH) & (column < COLUMNS);
        if (!W_IS_ASYNCHRONOUS) {
            uint4 chunk = W_IS_ALIGNED ? load_chunk(j.w, is_there ? offset : 0)
                                       : as_uint4(load_columns(j, is_there ? line : 0, column));
            waiting->w[n] = is_there ? chunk : 0;
        } else if (IS_W_COPY(copy)) {
            copy_chunk(address_of(stage, w_place(copy.x, copy.y)), j.w, offset, is_there);
        }
    }
}

INLINE void finish_stage(local uint4 *stage, const waiting_chunks *waiting) {
    FOR_UNROLLED (n, X_IS_ASYNCHRONOUS ? 0 : X_COPIES) {
        uint2 copy = x_copy(n);
        if (IS_X_COPY(copy))
            stage[x_place(copy.x, copy.y)] = waiting->x[n];
    }
    FOR_UNROLLED (n, W_IS_ASYNCHRONOUS ? 0 : W_COPIES) {
        uint2 copy = w_copy(n);
        if (IS_W_COPY(copy))
            stage[w_place(copy.x, copy.y)] = waiting->w[n];
    }
}

/* A warp is 4 threads across and 8 down. This gives its first row, and its first column. */
INLINE uint2 warp_corner(void) {
    uint warp = (uint)get_local_id(0) % SLICE_THREADS / 32;
    return (uint2)(warp / (THREADS_ACROSS / 4) * 8, warp % (THREADS_ACROSS / 4) * 16);
}

INLINE uint own_slice(void) {
    return SPLIT > 1 ? (uint)get_local_id(0) / SLICE_THREADS : 0;
}
