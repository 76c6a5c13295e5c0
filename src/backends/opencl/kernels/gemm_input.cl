/* A GEMM's operands. The left one is a matrix, or the patches that a window sees in an image
 * (implicit im2col). Each row is read as K_BLOCKS blocks of K_BLOCK channels. A block lies within
 * one pixel. */

#define K_BLOCKS (DEPTH / K_BLOCK)

typedef struct {
    int offset;
    int3 corner;
    int batch;
} patch;

#ifdef SIZE

INLINE patch patch_of(job j, int batch, uint row) {
    int3 corner = position_of(row, OUTPUT) * STRIDE - PAD;
    int image = row / volume_of(OUTPUT);
    return (patch){X_BATCH(batch) + image * X_IMAGE_STRIDE + offset_of(corner, X_STRIDES), corner,
                   batch};
}

/* The phases of a transposed convolution share one window, which some of them do not fill. Their
 * weights are zeros there, but those would not keep a NaN out. */
INLINE bool has_tap(job j, int batch, int3 tap) {
#ifdef FILTER_SIZE
    int3 reach = tap * SCATTER + position_of(batch, SCATTER);
    return all(reach % FILTER_DILATION == 0) & all(reach / FILTER_DILATION < FILTER_SIZE);
#else
    return true;
#endif
}

/* The offset of a K block in x, or -1 if it is padding. */
INLINE int locate(job j, patch p, uint k_block) {
    int3 index = position_of(k_block / K_BLOCKS_PER_TAP, SIZE), tap = index * DILATION;
    int offset =
        offset_of(tap, X_STRIDES) + k_block % K_BLOCKS_PER_TAP * K_BLOCK * X_CHANNEL_STRIDE;
    return is_inside(p.corner + tap, INPUT) & has_tap(j, p.batch, index) ? p.offset + offset : -1;
}

#define IS_PADDING(offset) ((offset) < 0)

#else

INLINE patch patch_of(job j, int batch, uint row) {
    return (patch){X_BATCH(batch) + row * X_ROW_STRIDE};
}

INLINE int locate(job j, patch p, uint k_block) {
    return p.offset + k_block * K_BLOCK * X_CHANNEL_STRIDE;
}

#define IS_PADDING(offset) false

#endif

/* Loads four columns of w. What it gives past the last column is never stored. */
INLINE float4 load_columns(job j, int offset, int column) {
    if (W_IS_ALIGNED)
        return load4(j.w, offset + min(column, (COLUMNS - 1) & ~3));
    int4 at = offset + min(column + (int4)(0, 1, 2, 3), (int4)(COLUMNS - 1)) * W_COLUMN_STRIDE;
    return (float4)(load1(j.w, at.x), load1(j.w, at.y), load1(j.w, at.z), load1(j.w, at.w));
}

/* A thread's part of a tile: TILE_ROWS rows by TILE_VECTORS vectors of four columns. A work group
 * has SPLIT slices, which divide the depth among them (split-K). The THREADS_ACROSS by THREADS_DOWN
 * threads of a slice interleave their rows and columns. */
typedef struct {
    int batch, slice;
    int row, column; /* the first of each */
} thread_tile;

#define SLICE_THREADS (THREADS_ACROSS * THREADS_DOWN)
#define FOR_EACH_ROW(r) FOR_UNROLLED (r, TILE_ROWS)
#define FOR_EACH_VECTOR(v) FOR_UNROLLED (v, TILE_VECTORS)

INLINE int row_of(thread_tile s, int r) {
    return s.row + r * THREADS_DOWN;
}

INLINE int column_of(thread_tile s, int v) {
    return s.column + v * THREADS_ACROSS * 4;
}
