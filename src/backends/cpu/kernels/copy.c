#include "backends/cpu/kernels/copy.h"

#include "backends/cpu/kernels/loops.h"

enum {
    LONG_ROW = 1024, /* from here on, the C library's copy repays its call */
    TILE = 64,       /* rows of a transposition's source that are read side by side */
};

/* Row i is at `offsets[i]`, or else at i strides. */
typedef struct source {
    ulna_even_rows rows;
    bool is_listed;
    const int64_t *offsets;
} source;

INLINE const char *source_row(source from, int64_t index) {
    return from.is_listed ? (char *)from.rows.data + from.offsets[index]
                          : ulna_even_row(from.rows, index);
}

/* Copies each row as one piece of a constant size, or as two such pieces that overlap. */
INLINE void move_short_rows(ulna_even_rows to, source from, int64_t count, int64_t size,
                            int piece) {
    if (size == piece) {
        for (int64_t i = 0; i < count; i++)
            memcpy(ulna_even_row(to, i), source_row(from, i), (size_t)piece);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        char *y = ulna_even_row(to, i);
        const char *x = source_row(from, i);
        memcpy(y, x, (size_t)piece);
        memcpy(y + size - piece, x + size - piece, (size_t)piece);
    }
}

INLINE void move_vectors(char *y, const char *x, int64_t size) {
    int64_t last = size - VECTOR_SIZE;
    for (int64_t i = 0; i < last; i += VECTOR_SIZE)
        vstore_bytes(y + i, vload_bytes(x + i, VECTOR_SIZE), VECTOR_SIZE);
    vstore_bytes(y + last, vload_bytes(x + last, VECTOR_SIZE), VECTOR_SIZE);
}

INLINE void move_rows(ulna_even_rows to, source from, int64_t count, int64_t size) {
    if (size >= LONG_ROW)
        for (int64_t i = 0; i < count; i++)
            memcpy(ulna_even_row(to, i), source_row(from, i), (size_t)size);
    else if (size >= VECTOR_SIZE)
        for (int64_t i = 0; i < count; i++)
            move_vectors(ulna_even_row(to, i), source_row(from, i), size);
    else if (size >= 32)
        move_short_rows(to, from, count, size, 32);
    else if (size >= 16)
        move_short_rows(to, from, count, size, 16);
    else if (size >= 8)
        move_short_rows(to, from, count, size, 8);
    else if (size >= 4)
        move_short_rows(to, from, count, size, 4);
    else if (size >= 2)
        move_short_rows(to, from, count, size, 2);
    else if (size == 1)
        move_short_rows(to, from, count, 1, 1);
}

__attribute__((noinline)) static void copy(ulna_even_rows to, ulna_even_rows from, int64_t count,
                                           int64_t size) {
    move_rows(to, (source){.rows = from}, count, size);
}

static void gather(ulna_even_rows to, const void *from, const int64_t *offsets, int64_t count,
                   int64_t size) {
    move_rows(to, (source){{(void *)from, 0}, true, offsets}, count, size);
}

static void fill(ulna_even_rows to, uint64_t pattern, int64_t count, int64_t size) {
    uint64_t patterns[VECTOR_SIZE / 8];
    for (size_t i = 0; i < ULNA_COUNT_OF(patterns); i++)
        patterns[i] = pattern;
    if (size < VECTOR_SIZE) {
        copy(to, (ulna_even_rows){patterns, 0}, count, size);
        return;
    }
    vuint8 x = vload_bytes(patterns, VECTOR_SIZE);
    int64_t last = size - VECTOR_SIZE;
    for (int64_t row = 0; row < count; row++) {
        char *y = ulna_even_row(to, row);
        for (int64_t i = 0; i < last; i += VECTOR_SIZE)
            vstore_bytes(y + i, x, VECTOR_SIZE);
        vstore_bytes(y + last, x, VECTOR_SIZE);
    }
}

INLINE void transpose_square(ulna_even_rows to, ulna_even_rows from, ulna_type type) {
    vint rows[LANES];
    UNROLLED
    for (int i = 0; i < LANES; i++)
        rows[i] = type == ULNA_INT32 ? vload_int32(ulna_even_row(from, i), LANES)
                                     : vload_widened(ulna_even_row(from, i), type, LANES);
    vtranspose(rows);
    UNROLLED
    for (int i = 0; i < LANES; i++) {
        if (type == ULNA_INT32)
            vstore_int32(ulna_even_row(to, i), rows[i], LANES);
        else
            vstore_narrowed(ulna_even_row(to, i), rows[i], type, LANES);
    }
}

/* Both sides are at least a vector long, so a ragged end can overlap the square before it. */
INLINE void transpose_squares(ulna_even_rows to, ulna_even_rows from, int64_t count, int64_t length,
                              ulna_type type) {
    for (int64_t tile = 0; tile < length; tile += TILE) {
        for (int64_t i = 0; i < count; i += LANES) {
            int64_t row = ulna_min(i, count - LANES);
            for (int64_t j = tile; j < ulna_min(tile + TILE, length); j += LANES) {
                int64_t column = ulna_min(j, length - LANES);
                transpose_square(
                    ulna_even_rows_at(to, row * to.stride + column * size_of(type)),
                    ulna_even_rows_at(from, column * from.stride + row * size_of(type)), type);
            }
        }
    }
}

/* For a matrix with a side shorter than a vector. It goes element by element along the longer side,
 * in chunks that stay in the first-level cache. */
static void transpose_by_elements(ulna_even_rows to, ulna_even_rows from, int64_t count,
                                  int64_t length, int size) {
    enum {
        CHUNK = 256
    };
    bool is_tall = count > length;
    int64_t across = is_tall ? length : count, along = is_tall ? count : length;
    ulna_even_rows y = {to.data, is_tall ? to.stride : size};
    ulna_even_rows x = {from.data, is_tall ? size : from.stride};
    int64_t y_across = is_tall ? size : to.stride, x_across = is_tall ? from.stride : size;
    for (int64_t first = 0; first < along; first += CHUNK)
        for (int64_t i = 0; i < across; i++)
            copy(ulna_even_rows_at(y, first * y.stride + i * y_across),
                 ulna_even_rows_at(x, first * x.stride + i * x_across),
                 ulna_min(along - first, CHUNK), size);
}

/* Two neighbouring elements, as one of twice the width with the first in its low half. */
INLINE vuint8 pairs(const char *first, const char *second, int size) {

    if (size == 1)
        return (vuint8)((vuint)vload_as_int16(first, ULNA_UINT8, 2 * LANES) |
                        (vuint)vload_as_int16(second, ULNA_UINT8, 2 * LANES) << 8);
    vhalf_uint low, high;
    memcpy(&low, first, sizeof low);
    memcpy(&high, second, sizeof high);
    return (vuint8)(__builtin_convertvector(low, vpair) | __builtin_convertvector(high, vpair)
                                                              << 32);
}

/* Two rows of at least half a vector, as in a channel shuffle. */
INLINE void interleave(char *to, ulna_even_rows from, int64_t count, int size) {
    const char *first = ulna_even_row(from, 0), *second = ulna_even_row(from, 1);
    int64_t last = count * size - VECTOR_SIZE / 2;
    for (int64_t i = 0; i < last; i += VECTOR_SIZE / 2)
        vstore_bytes(to + 2 * i, pairs(first + i, second + i, size), VECTOR_SIZE);
    vstore_bytes(to + 2 * last, pairs(first + last, second + last, size), VECTOR_SIZE);
}

static void transpose(ulna_even_rows to, ulna_even_rows from, int64_t count, int64_t length,
                      int size) {
    bool interleaves = length == 2 && to.stride == 2 * size && count * size >= VECTOR_SIZE / 2;
    if (interleaves && size == 1)
        interleave(to.data, from, count, 1);
    else if (interleaves && size == 4)
        interleave(to.data, from, count, 4);
    else if (count < LANES || length < LANES)
        transpose_by_elements(to, from, count, length, size);
    else if (size == 4)
        transpose_squares(to, from, count, length, ULNA_INT32);
    else if (size == 2)
        transpose_squares(to, from, count, length, ULNA_INT16);
    else
        transpose_squares(to, from, count, length, ULNA_UINT8);
}

const ulna_copy_kernels ULNA_KERNELS(copy) = {copy, gather, fill, transpose};
