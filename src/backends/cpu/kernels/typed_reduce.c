#include "backends/cpu/kernels/typed_reduce.h"

#include "backends/cpu/kernels/typed_loops.h"

/* Totals */

#define SUM(a, b) ((a) + (b))
#define PRODUCT(a, b) (1U * (a) * (b)) /* 1U keeps narrow integers from being promoted to int */

/* A long row is first folded into two vectors of partial totals, which do not wait for each other.
 */
#define FOLD(T, combine)                                                                           \
    for (int64_t row = 0; row < rows; row++) {                                                     \
        enum {                                                                                     \
            WIDTH = 2 * VECTOR_SIZE / sizeof(T)                                                    \
        };                                                                                         \
        const T *terms = (const T *)x + row * length;                                              \
        T total = terms[0];                                                                        \
        int64_t i = 1;                                                                             \
        if (length >= 2 * WIDTH) {                                                                 \
            T partial[WIDTH];                                                                      \
            for (int lane = 0; lane < WIDTH; lane++)                                               \
                partial[lane] = combine(terms[lane], terms[WIDTH + lane]);                         \
            for (i = 2 * WIDTH; i + WIDTH <= length; i += WIDTH)                                   \
                for (int lane = 0; lane < WIDTH; lane++)                                           \
                    partial[lane] = combine(partial[lane], terms[i + lane]);                       \
            total = partial[0];                                                                    \
            for (int lane = 1; lane < WIDTH; lane++)                                               \
                total = combine(total, partial[lane]);                                             \
        }                                                                                          \
        for (; i < length; i++)                                                                    \
            total = combine(total, terms[i]);                                                      \
        ((T *)y)[row] = total;                                                                     \
    }

/* U is the type in which sums and products wrap around. */
#define DEFINE_FOLD(name, T, U)                                                                    \
    static void fold_##name(ulna_binary_kind kind, void *y, const void *x, int64_t rows,           \
                            int64_t length) {                                                      \
        if (kind == ULNA_BINARY_ADD) {                                                             \
            FOLD(U, SUM)                                                                           \
        } else if (kind == ULNA_BINARY_MUL) {                                                      \
            FOLD(U, PRODUCT)                                                                       \
        } else if (kind == ULNA_BINARY_MIN) {                                                      \
            FOLD(T, LESSER)                                                                        \
        } else {                                                                                   \
            FOLD(T, GREATER)                                                                       \
        }                                                                                          \
    }
#define DEFINE_FOLDS(bits)                                                                         \
    DEFINE_FOLD(int##bits, int##bits##_t, uint##bits##_t)                                          \
    DEFINE_FOLD(uint##bits, uint##bits##_t, uint##bits##_t)
FOR_EACH_WIDTH(DEFINE_FOLDS)
DEFINE_FOLD(f64, double, double)

static void fold(ulna_binary_kind kind, ulna_type type, void *y, const void *x, int64_t rows,
                 int64_t length) {
    static void (*const folds[])(ulna_binary_kind, void *, const void *, int64_t, int64_t) = {
#define FOLD_ROWS(bits) [ULNA_INT##bits] = fold_int##bits, [ULNA_UINT##bits] = fold_uint##bits,
        [ULNA_FLOAT64] = fold_f64, FOR_EACH_WIDTH(FOLD_ROWS)};
    folds[type](kind, y, x, rows, length);
}

/* Searches. Each element has a key, a signed integer, and the largest key wins. */

enum {
    SEARCH_BLOCK = 32 /* elements of a row; only the best block is searched one by one */
};

/* The key of a float, from its bits. Both zeros have the same. */
#define DEFINE_FLOAT_KEY(bits, infinity)                                                           \
    INLINE int##bits##_t key_of_f##bits(int##bits##_t x, bool nan_is_lowest) {                     \
        const int##bits##_t magnitude = x & INT##bits##_MAX;                                       \
        const int##bits##_t nan_key = INT##bits##_MAX ^ -(int##bits##_t)nan_is_lowest;             \
        const int##bits##_t sign = x >> (bits - 1);                                                \
        return magnitude > (infinity) ? nan_key : (magnitude ^ sign) - sign;                       \
    }
DEFINE_FLOAT_KEY(32, 0x7f800000)
DEFINE_FLOAT_KEY(64, 0x7ff0000000000000)

#define LOWEST(K) ((K)(sizeof(K) == sizeof(int32_t) ? INT32_MIN : INT64_MIN))

/* Does a later key replace the best so far? `ties` is 1 if the last of equals is wanted. */
#define BEATS(key, best) (((key) > (best)) | (((key) == (best)) & ties))

/* `key` is the K for an element `a` of type T. Inverting its bits reverses the order. */
#define DEFINE_SEARCH(name, T, K, key)                                                             \
    INLINE K key_##name(T a, ulna_arg_reduce_attrs attrs) {                                        \
        return (K)(key) ^ -(K)(attrs.smallest != 0);                                               \
    }                                                                                              \
    INLINE uint32_t search_row_##name(ulna_arg_reduce_attrs attrs, const T *x, int64_t length) {   \
        const int ties = attrs.last_index != 0;                                                    \
        K best = key_##name(x[0], attrs);                                                          \
        int64_t index = 0, i = 0;                                                                  \
        for (; i + SEARCH_BLOCK <= length; i += SEARCH_BLOCK) {                                    \
            K top = key_##name(x[i], attrs);                                                       \
            for (int lane = 0; lane < SEARCH_BLOCK; lane++) {                                      \
                const K k = key_##name(x[i + lane], attrs);                                        \
                top = k > top ? k : top;                                                           \
            }                                                                                      \
            index = BEATS(top, best) ? i : index;                                                  \
            best = top > best ? top : best;                                                        \
        }                                                                                          \
        index += ties ? SEARCH_BLOCK - 1 : 0;                                                      \
        while (key_##name(x[index], attrs) != best)                                                \
            index += ties ? -1 : 1;                                                                \
        for (; i < length; i++) {                                                                  \
            const K k = key_##name(x[i], attrs);                                                   \
            index += (i - index) & -(int64_t)BEATS(k, best);                                       \
            best = k > best ? k : best;                                                            \
        }                                                                                          \
        return (uint32_t)index;                                                                    \
    }                                                                                              \
    static void search_##name(ulna_arg_reduce_attrs attrs, uint32_t *indices, ulna_search s) {     \
        const T *x = s.x;                                                                          \
        if (s.stride == 1 && s.length >= SEARCH_BLOCK) {                                           \
            for (int64_t line = 0; line < s.count; line++)                                         \
                indices[line] = search_row_##name(attrs, x + line * s.length, s.length);           \
            return;                                                                                \
        }                                                                                          \
        /* Each line has a SIMD lane. Short rows are transposed for that. */                       \
        const int ties = attrs.last_index != 0;                                                    \
        K best[ULNA_SEARCH_LINES];                                                                 \
        T column[ULNA_SEARCH_LINES];                                                               \
        FOR_EACH_ELEMENT(i, s.count, best[i] = LOWEST(K); indices[i] = 0);                         \
        for (uint32_t index = 0; index < s.length; index++) {                                      \
            for (int64_t i = 0; s.stride == 1 && i < s.count; i++)                                 \
                column[i] = x[i * s.length + index];                                               \
            const T *next = s.stride == 1 ? column : x + index * s.stride;                         \
            FOR_EACH_ELEMENT(i, s.count, const K k = key_##name(next[i], attrs), old = best[i];    \
                             indices[i] += (index - indices[i]) & -(uint32_t)BEATS(k, old);        \
                             best[i] = k > old ? k : old);                                         \
        }                                                                                          \
    }

#define NAN_IS_LOWEST (!attrs.smallest & (attrs.nan_rank != ULNA_NAN_LARGEST))
DEFINE_SEARCH(truth, uint8_t, int32_t, a != 0)
DEFINE_SEARCH(int8, int8_t, int32_t, a)
DEFINE_SEARCH(uint8, uint8_t, int32_t, a)
DEFINE_SEARCH(int16, int16_t, int32_t, a)
DEFINE_SEARCH(uint16, uint16_t, int32_t, a)
DEFINE_SEARCH(int32, int32_t, int32_t, a)
DEFINE_SEARCH(uint32, int32_t, int32_t, a ^ INT32_MIN)
DEFINE_SEARCH(int64, int64_t, int64_t, a)
DEFINE_SEARCH(uint64, int64_t, int64_t, a ^ INT64_MIN)
DEFINE_SEARCH(f32, int32_t, int32_t, key_of_f32(a, NAN_IS_LOWEST))
DEFINE_SEARCH(f64, int64_t, int64_t, key_of_f64(a, NAN_IS_LOWEST))

static void search(const ulna_arg_reduce_attrs *attrs, ulna_type type, uint32_t *indices,
                   const ulna_search *lines) {
    static void (*const searches[])(ulna_arg_reduce_attrs, uint32_t *, ulna_search) = {
#define SEARCH_ROWS(bits)                                                                          \
    [ULNA_INT##bits] = search_int##bits, [ULNA_UINT##bits] = search_uint##bits,
        [ULNA_BOOL] = search_truth,
        [ULNA_FLOAT32] = search_f32,
        [ULNA_FLOAT64] = search_f64,
        FOR_EACH_WIDTH(SEARCH_ROWS)};
    searches[type](*attrs, indices, *lines);
}

const ulna_typed_reduce_kernels ULNA_KERNELS(typed_reduce) = {fold, search};
